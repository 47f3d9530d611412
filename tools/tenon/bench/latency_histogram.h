// Latency statistics in fixed memory.
#ifndef TENON_TOOLS_TENON_BENCH_LATENCY_HISTOGRAM_H_
#define TENON_TOOLS_TENON_BENCH_LATENCY_HISTOGRAM_H_

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <vector>

namespace tenon {

using Microseconds = std::chrono::duration<double, std::micro>;

// Buckets are 1 ns wide up to 2 µs, and a thousandth of their value or less beyond that.
class LatencyHistogram {
 public:
  // `latency` is not negative.
  void Record(std::chrono::nanoseconds latency) {
    const auto nanos = static_cast<uint64_t>(latency.count());
    const int shift = std::bit_width(nanos >> (kPrecisionBits + 1));
    ++counts_[(static_cast<uint64_t>(shift) << kPrecisionBits) + (nanos >> shift)];
    ++count_;
    total_ += latency;
    max_ = std::max(max_, latency);
  }

  int64_t count() const { return count_; }

  // These need count() > 0.
  Microseconds mean() const { return Microseconds(total_) / count_; }
  Microseconds max() const { return max_; }
  // The least latency that `fraction` of the samples do not exceed.
  Microseconds Quantile(double fraction) const;

 private:
  static constexpr int kPrecisionBits = 10;

  std::vector<int64_t> counts_ = std::vector<int64_t>((64 - kPrecisionBits) << kPrecisionBits);
  int64_t count_ = 0;
  std::chrono::nanoseconds total_{0};
  std::chrono::nanoseconds max_{0};
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_LATENCY_HISTOGRAM_H_
