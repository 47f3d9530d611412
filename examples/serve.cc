// Serves a batched model from many threads, and swaps it under that traffic. Each thread sends one
// row at a time and waits for its own answer; the model joins the rows into batches.
//
//   tenon compile examples/batched.mlir -o batched.tnb
//   serve batched.tnb
#include <atomic>
#include <future>
#include <iostream>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "tenon/model.h"
#include "tenon/model_slot.h"

namespace {

constexpr int kClients = 32;
constexpr int kSwaps = 5;

absl::StatusOr<tenon::Model> Load(const std::string& path) {
  tenon::LoadOptions options;
  // The host has the last word on any of the model's batching attributes.
  options.batching.overrides = {{"max_batch_size", int64_t{16}}};
  // So the first real requests are as fast as the later ones.
  options.warm_up = {tenon::WarmUpRequest{}};
  return tenon::Model::Load(path, options);
}

absl::Status Ask(const tenon::ModelSlot& slot, float a, float b,
                 std::vector<tenon::Tensor>& outputs) {
  const tenon::Model model = slot.Get();
  TENON_ASSIGN_OR_RETURN(const tenon::Signature* signature, model.FindSignature());
  const float row[] = {a, b, 1};
  const tenon::Tensor inputs[] = {tenon::Tensor::Borrow(tenon::DType::kFloat32, {1, 3}, row)};
  TENON_RETURN_IF_ERROR(
      model.Run(*signature, inputs, outputs, {.deadline = absl::Now() + absl::Seconds(30)}));
  if (outputs[0].values<float>()[0] == a + 2 * b + 3) return absl::OkStatus();
  return absl::InternalError("the score is not that of this request's row");
}

absl::Status BeClient(const tenon::ModelSlot& slot, int client, const std::atomic<bool>& stop) {
  std::vector<tenon::Tensor> outputs;  // Kept, so that Run can reuse their memory.
  for (int request = 0; !stop; ++request) {
    TENON_RETURN_IF_ERROR(Ask(slot, client, request % 1000, outputs));
  }
  return absl::OkStatus();
}

// A real service would do this when a new version appears.
absl::Status SwapRepeatedly(tenon::ModelSlot& slot, const std::string& path) {
  for (int version = 1; version <= kSwaps; ++version) {
    absl::SleepFor(absl::Milliseconds(20));
    // If loading fails, the old model goes on serving.
    TENON_ASSIGN_OR_RETURN(tenon::Model next, Load(path));
    const tenon::Model old = slot.Swap(std::move(next));
    for (const tenon::BatchStats& queue : old.batch_stats()) {
      std::cout << "version " << version << " ran " << queue.admitted << " requests in "
                << queue.batch_rows.count << " batches\n";
    }
  }
  return absl::OkStatus();
}

absl::Status Serve(const std::string& path) {
  TENON_ASSIGN_OR_RETURN(tenon::Model first, Load(path));
  tenon::ModelSlot slot(std::move(first));

  std::atomic<bool> stop = false;
  std::vector<std::future<absl::Status>> clients(kClients);
  for (int client = 0; client < kClients; ++client) {
    clients[client] =
        std::async(std::launch::async, [&, client] { return BeClient(slot, client, stop); });
  }
  absl::Status status = SwapRepeatedly(slot, path);
  stop = true;
  for (std::future<absl::Status>& client : clients) status.Update(client.get());
  if (status.ok()) std::cout << "no request failed\n";
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Serve(argc > 1 ? argv[1] : "batched.tnb");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
