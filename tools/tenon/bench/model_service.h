// A real model for the load generator to send to.
#ifndef TENON_TOOLS_TENON_BENCH_MODEL_SERVICE_H_
#define TENON_TOOLS_TENON_BENCH_MODEL_SERVICE_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/time/clock.h"
#include "tools/tenon/bench/service.h"

namespace tenon {

// What every request asks for.
struct RequestSettings {
  // For a request that starts now.
  RunOptions Start() const {
    return {.deadline = timeout ? absl::Now() + *timeout : absl::InfiniteFuture(),
            .priority = priority};
  }

  std::optional<absl::Duration> timeout;
  Priority priority = Priority::kNormal;
};

class ModelService final : public Service {
 public:
  // `signature` is the model's. `requests` must outlive the service.
  ModelService(Model model, const Signature& signature,
               std::span<const std::vector<Tensor>> requests, RequestSettings settings = {});

  absl::Status Run(size_t request, std::vector<Tensor>& outputs) override;
  absl::Status WarmUp(size_t request) override;
  void RunAsync(size_t request, Model::Callback done) override;
  std::vector<BatchStats> batch_stats() const override { return model_.batch_stats(); }

 private:
  const Model model_;
  const Signature& signature_;
  const RequestSettings settings_;
  // They borrow their elements, so that threads which copy them share no reference count.
  std::vector<std::vector<Tensor>> requests_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_MODEL_SERVICE_H_
