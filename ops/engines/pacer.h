// How a deadline or a cancellation reaches inside a long loop.
#ifndef TENON_OPS_ENGINES_PACER_H_
#define TENON_OPS_ENGINES_PACER_H_

#include <algorithm>
#include <cstdint>

#include "tenon/op_context.h"

namespace tenon {

// Adds up the rough time of one thread's work, and calls Checkpoint after each millisecond of it,
// so any method may leave by an exception. A ParallelFor does that between its items. A Pacer is
// for serial loops and for the inside of an item, wherever they can take much longer than a pass
// over their operands. Estimates may be off by a factor of ten either way.
class Pacer {
 public:
  static constexpr double kNanosPerCheckpoint = 1e6;

  explicit Pacer(const Parallelism& threads) : threads_(threads) {}

  void Spend(int64_t count, double nanos_each) {
    nanos_left_ -= static_cast<double>(count) * nanos_each;
    if (nanos_left_ > 0) [[likely]] {
      return;
    }
    nanos_left_ = kNanosPerCheckpoint;
    threads_.Checkpoint();
  }

  // Covers the items from 0 up to `count` with calls of `body(begin, end)`: one, if they are quick.
  template <typename Body>
  void InPieces(int64_t count, double nanos_each, const Body& body) {
    const bool is_quick = static_cast<double>(count) * nanos_each <= kNanosPerCheckpoint;
    const int64_t piece =
        is_quick ? count : static_cast<int64_t>(kNanosPerCheckpoint / nanos_each) + 1;
    for (int64_t begin = 0; begin < count; begin += piece) {
      const int64_t end = std::min(count, begin + piece);
      Spend(end - begin, nanos_each);
      body(begin, end);
    }
  }

  // The same order, for a sort or a heap that is to be interrupted from within.
  template <typename Less>
  auto Paced(Less less) {
    return [this, less](const auto& a, const auto& b) {
      Spend(1, 5);
      return less(a, b);
    };
  }

 private:
  const Parallelism& threads_;
  double nanos_left_ = kNanosPerCheckpoint;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_PACER_H_
