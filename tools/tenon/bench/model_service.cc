#include "tools/tenon/bench/model_service.h"

#include <utility>

namespace tenon {

ModelService::ModelService(Model model, const Signature& signature,
                           std::span<const std::vector<Tensor>> requests, RequestSettings settings)
    : Service(requests.size()),
      model_(std::move(model)),
      signature_(signature),
      settings_(settings) {
  for (const std::vector<Tensor>& request : requests) {
    std::vector<Tensor>& borrowed = requests_.emplace_back();
    for (const Tensor& input : request) {
      borrowed.push_back(kHandleTypes.contains(input.dtype())
                             ? input
                             : Tensor::Borrow(input.dtype(), input.shape(), input.data()));
    }
  }
}

absl::Status ModelService::Run(size_t request, std::vector<Tensor>& outputs) {
  return model_.Run(signature_, requests_[request], outputs, settings_.Start());
}

absl::Status ModelService::WarmUp(size_t request) {
  // It may run a batch of every allowed size, which no real request has to wait for.
  constexpr int kTimeoutsAllowed = 16;
  RequestSettings settings = settings_;
  if (settings.timeout && !batch_stats().empty()) *settings.timeout *= kTimeoutsAllowed;
  RunOptions options = settings.Start();
  options.warm_up = true;
  return model_.Run(signature_, requests_[request], options).status();
}

void ModelService::RunAsync(size_t request, Model::Callback done) {
  model_.RunAsync(signature_, requests_[request], std::move(done), settings_.Start());
}

}  // namespace tenon
