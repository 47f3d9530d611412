// Serves a batched model from many threads. Each sends one row at a time and waits for its own
// answer; the model joins the rows into batches.
//
//   tenon compile examples/batched.mlir -o batched.tnb
//   serve batched.tnb
#include <future>
#include <iostream>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "tenon/model.h"

namespace {

constexpr int kClients = 32;
constexpr int kRequestsEach = 100;

absl::Status BeClient(const tenon::Model& model, const tenon::Signature& signature, int client) {
  std::vector<tenon::Tensor> outputs;  // Kept, so that Run can reuse their memory.
  for (int request = 0; request < kRequestsEach; ++request) {
    const float row[] = {static_cast<float>(client), static_cast<float>(request), 1};
    const tenon::Tensor inputs[] = {tenon::Tensor::Borrow(tenon::DType::kFloat32, {1, 3}, row)};
    TENON_RETURN_IF_ERROR(
        model.Run(signature, inputs, outputs, {.deadline = absl::Now() + absl::Seconds(30)}));
    if (outputs[0].values<float>()[0] != row[0] + 2 * row[1] + 3 * row[2]) {
      return absl::InternalError("the score is not that of this request's row");
    }
  }
  return absl::OkStatus();
}

absl::Status Serve(const std::string& path) {
  // The host has the last word on any of the model's batching attributes.
  tenon::LoadOptions options;
  options.batching.overrides = {{"max_batch_size", int64_t{16}}};
  TENON_ASSIGN_OR_RETURN(const tenon::Model model, tenon::Model::Load(path, options));
  TENON_ASSIGN_OR_RETURN(const tenon::Signature* signature, model.FindSignature());

  std::vector<std::future<absl::Status>> clients(kClients);
  for (int client = 0; client < kClients; ++client) {
    clients[client] =
        std::async(std::launch::async, [=] { return BeClient(model, *signature, client); });
  }
  for (std::future<absl::Status>& client : clients) TENON_RETURN_IF_ERROR(client.get());

  for (const tenon::BatchStats& queue : model.batch_stats()) {
    std::cout << queue.admitted << " requests ran in " << queue.batch_rows.count << " batches\n";
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Serve(argc > 1 ? argv[1] : "batched.tnb");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
