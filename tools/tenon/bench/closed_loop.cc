// Loads in which each answer brings the next request.
#include <array>
#include <vector>

#include "tools/tenon/bench/trial.h"

namespace tenon {
namespace {

// One request after another. It touches nothing shared but once in kLogSize answers, and one
// reading of the clock ends a request and starts the next.
class alignas(64) Chain {
 public:
  Chain(Trial& trial, size_t index)
      : trial_(trial),
        request_(index % trial.service().num_requests()),
        sent_(trial.machine().Now()) {}

  Trial& trial() const { return trial_; }
  size_t request() const { return request_; }

  // Says whether there is time for another request.
  bool Continues(const absl::Status& answer) {
    const Instant now = trial_.machine().Now();
    log_[logged_] = now - std::exchange(sent_, now);
    if (answer.ok()) [[likely]] {
      ++logged_;
    } else {
      trial_.RecordFailure(answer);
    }
    const bool continues = now < trial_.end();
    if (logged_ == kLogSize || !continues) [[unlikely]] {
      trial_.Record({log_.data(), std::exchange(logged_, 0)});
      sent_ = trial_.machine().Now();
    }
    request_ = trial_.service().After(request_);
    return continues;
  }

 private:
  static constexpr size_t kLogSize = 256;

  Trial& trial_;
  size_t request_;
  Instant sent_;
  size_t logged_ = 0;
  std::array<std::chrono::nanoseconds, kLogSize> log_;
};

void PostNext(Chain& chain, bool batches);

// A request that only joins a batch queue starts right in the last one's callback. Any other would
// run there, ahead of those that have waited, so it goes to the back of the executor's queue. So
// does one after a failure, which can come before RunAsync returns and would recurse.
void SendNext(Chain& chain, bool batches) {
  chain.trial().service().RunAsync(
      chain.request(), [&chain, batches](const absl::StatusOr<std::vector<Tensor>>& answer) {
        if (!chain.Continues(answer.status())) return chain.trial().Release();
        batches&& answer.ok() ? SendNext(chain, batches) : PostNext(chain, batches);
      });
}

void PostNext(Chain& chain, bool batches) {
  chain.trial().machine().executor().Post([&chain, batches] { SendNext(chain, batches); });
}

}  // namespace

Measurement Drive(Trial& trial, Clients clients, bool /*batches*/) {
  trial.Run(clients.count, [&](int client) {
    std::vector<Tensor> outputs;
    Chain chain(trial, client);
    while (chain.Continues(trial.service().Run(chain.request(), outputs))) {
    }
  });
  return trial.Finish();
}

Measurement Drive(Trial& trial, InFlight in_flight, bool batches) {
  std::vector<Chain> chains;
  chains.reserve(in_flight.count);
  trial.Run(1, [&](int) {
    for (int i = 0; i < in_flight.count; ++i) {
      trial.Hold();
      chains.emplace_back(trial, i);
    }
    for (Chain& chain : chains) PostNext(chain, batches);
  });
  return trial.Finish();
}

}  // namespace tenon
