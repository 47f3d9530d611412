// Lets kernels for channels-last images serve channels-first ones, and float32 kernels serve the
// 16-bit floats, by way of copies in scratch memory.
#ifndef TENON_OPS_NN_IMAGE_STAGING_H_
#define TENON_OPS_NN_IMAGE_STAGING_H_

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "ops/engines/element_math.h"
#include "ops/engines/tiling.h"
#include "ops/engines/window.h"
#include "ops/simd/half.h"
#include "tenon/op_context.h"

namespace tenon {

// One operand or result of element type T, and its copy if it needs one.
template <typename T>
class StagedImages {
 public:
  // The copy lies `offset` bytes into the scratch.
  StagedImages(const Shape& shape, ImageLayout layout, size_t offset)
      : offset_(offset), elements_(shape.num_elements()) {
    if (layout == ImageLayout::kChannelsFirst) channels_ = shape[1];
    pixels_ = layout == ImageLayout::kChannelsFirst ? shape.Product(2, shape.rank()) : elements_;
  }

  // Where the scratch is free again.
  size_t end() const {
    return offset_ +
           (IsCopied() ? RoundUp(elements_ * sizeof(ComputeType<T>), kCacheLineBytes) : 0);
  }

  const ComputeType<T>* Read(const RunContext& io, int input) const {
    if (!IsCopied()) return io.in<ComputeType<T>>(input);
    Transpose(io.in<T>(input), channels_, pixels_, Copy(io));
    return Copy(io);
  }

  // `compute` is given the place to write.
  template <typename F>
  void Write(const RunContext& io, int output, const F& compute) const {
    compute(IsCopied() ? Copy(io) : io.out<ComputeType<T>>(output));
    if (IsCopied()) Transpose(Copy(io), pixels_, channels_, io.out<T>(output));
  }

 private:
  bool IsCopied() const { return channels_ > 1 || !std::is_same_v<T, ComputeType<T>>; }
  ComputeType<T>* Copy(const RunContext& io) const {
    return reinterpret_cast<ComputeType<T>*>(io.scratch() + offset_);
  }

  // Transposes and converts each [rows, columns] matrix, a few rows at a time for the cache's sake.
  template <typename From, typename To>
  void Transpose(const From* from, int64_t rows, int64_t columns, To* to) const {
    if constexpr (!std::is_same_v<From, To>) {
      if (channels_ == 1) {
        if constexpr (std::is_same_v<To, float>) {
          return simd::Widen(kDTypeOf<From>, from, elements_, to);
        } else {
          return simd::Narrow(kDTypeOf<To>, from, elements_, to);
        }
      }
    }
    constexpr int64_t kBand = 16;
    for (int64_t start = 0; start < elements_; start += rows * columns) {
      for (int64_t band = 0; band < rows; band += kBand) {
        for (int64_t column = 0; column < columns; ++column) {
          for (int64_t row = band; row < std::min(rows, band + kBand); ++row) {
            to[start + column * rows + row] = static_cast<To>(from[start + row * columns + column]);
          }
        }
      }
    }
  }

  size_t offset_;
  int64_t elements_;
  int64_t channels_ = 1;  // Those that have to move behind the pixels.
  int64_t pixels_;
};

}  // namespace tenon

#endif  // TENON_OPS_NN_IMAGE_STAGING_H_
