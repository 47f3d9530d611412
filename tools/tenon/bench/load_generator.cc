#include "tools/tenon/bench/load_generator.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr Seconds kUsualWarmUp(0.25);
// A plan is recorded when its shapes are seen a second time.
constexpr size_t kWarmUpRounds = 2;

}  // namespace

Measurement MeasureOneClient(Send send, size_t num_requests, Seconds duration, ReadClock now) {
  Measurement measurement;
  size_t next = 0;
  const auto send_next = [&] {
    const absl::Status status = send(next);
    if (++next == num_requests) next = 0;
    if (!status.ok() && measurement.failures++ == 0) measurement.first_failure = status;
    return status.ok();
  };

  auto start = now();
  const Seconds shortest_warm_up = std::min(kUsualWarmUp, duration / 5);
  for (size_t sent = 1;; ++sent) {
    send_next();
    const Seconds spent = now() - start;
    const bool warm = sent >= kWarmUpRounds * num_requests && spent >= shortest_warm_up;
    if (warm || spent >= duration) break;
  }

  start = now();
  auto last = start;
  do {
    const bool succeeded = send_next();
    const auto answered = now();
    if (succeeded) measurement.latencies.Record(answered - last);
    last = answered;
  } while (last - start < std::chrono::duration<double, std::nano>(duration));
  measurement.elapsed = last - start;
  return measurement;
}

}  // namespace tenon
