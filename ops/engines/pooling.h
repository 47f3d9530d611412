// Pooling of images whose channels come last.
#ifndef TENON_OPS_ENGINES_POOLING_H_
#define TENON_OPS_ENGINES_POOLING_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "ops/engines/pacer.h"
#include "ops/engines/window.h"
#include "ops/simd/pooling.h"
#include "tenon/op_context.h"

namespace tenon {

// A pool of fixed sizes. Make it in Prepare, and copy it into the kernel.
template <typename T>
class Pool {
 public:
  // A maximum is at least `lowest`, and passes over NaN, as TensorFlow's does. Padding is left out
  // unless `pads_with_zeros`.
  Pool(const Window& window, PoolKind kind, T lowest, bool pads_with_zeros)
      : window_(window), kind_(kind), lowest_(lowest), pads_with_zeros_(pads_with_zeros) {
    if constexpr (std::is_same_v<T, float>) {
      reduce_ = simd::ChoosePoolKernel(kind);
    } else {
      reduce_ = kind == PoolKind::kMax ? Reduce<PoolKind::kMax> : Reduce<PoolKind::kAverage>;
    }
  }

  void Run(const Parallelism& parallelism, const T* input, T* output) const {
    const int64_t row_elements = window_.width.output * window_.channels;
    const double nanos = static_cast<double>(row_elements) * AllTaps() / kElementsPerNano;
    parallelism.ParallelFor(window_.OutputRows(), nanos, [&](int64_t row, int64_t end, int) {
      Pacer pacer(parallelism);
      for (; row < end; ++row) {
        RunRow(pacer, input, RowPosition(window_, row), output + row * row_elements);
      }
    });
  }

 private:
  static constexpr double kElementsPerNano = 10;

  // As a double, because a window may be far larger than its input.
  double AllTaps() const {
    return static_cast<double>(window_.depth.taps * window_.height.taps) *
           static_cast<double>(window_.width.taps);
  }

  void RunRow(Pacer& pacer, const T* input, const RowPosition& at, T* output) const {
    const Interval planes = window_.depth.TapsInside(at.z);
    const Interval rows = window_.height.TapsInside(at.y);
    PoolBox box{.channels = window_.channels,
                .planes = planes.size(),
                .rows = rows.size(),
                .row_step = window_.width.input * window_.channels};
    box.plane_step = window_.height.input * box.row_step;
    const int64_t corner = at.SourceRow(window_, planes.begin, rows.begin) * box.row_step;
    const double all_taps = AllTaps();

    for (int64_t x = 0; x < window_.width.output; ++x, output += box.channels) {
      const Interval columns = window_.width.TapsInside(x);
      box.columns = columns.size();
      const double taps = static_cast<double>(box.planes * box.rows * box.columns);
      pacer.Spend(box.channels, taps * (1 / kElementsPerNano));
      const bool counts_padding = pads_with_zeros_ && taps < all_taps;
      const T parameter = kind_ != PoolKind::kAverage
                              ? (counts_padding ? T{0} : lowest_)
                              : static_cast<T>(counts_padding ? all_taps : taps);
      const int64_t first = corner + window_.width.Source(x, columns.begin) * box.channels;
      reduce_(taps == 0 ? input : input + first, box, parameter, output);
    }
  }

  // A PoolKernel for any type.
  template <PoolKind kKind>
  static void Reduce(const T* first, const PoolBox& box, T parameter, T* output) {
    std::fill_n(output, box.channels, kKind == PoolKind::kMax ? parameter : T{0});
    box.ForEachPixel([&](int64_t offset) {
      for (int64_t c = 0; c < box.channels; ++c) {
        const T value = first[offset + c];
        output[c] = kKind == PoolKind::kMax ? std::max(output[c], value) : output[c] + value;
      }
    });
    if constexpr (kKind == PoolKind::kAverage) {
      for (int64_t c = 0; c < box.channels; ++c) output[c] /= parameter;
    }
  }

  Window window_;
  PoolKind kind_;
  T lowest_;
  bool pads_with_zeros_;
  PoolKernel<T>* reduce_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_POOLING_H_
