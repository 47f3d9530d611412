// Mapping elements by a function whose parameters belong to the tensor or to each of its channels.
#ifndef TENON_OPS_QUANTIZED_CHANNELS_H_
#define TENON_OPS_QUANTIZED_CHANNELS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "ops/simd/wide_vectors.h"
#include "tenon/op_context.h"

namespace tenon {

// As an axis: one set of parameters for the whole tensor.
inline constexpr int64_t kNoAxis = -1;

inline constexpr TypeSet kStorageTypes{DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint16,
                                       DType::kInt32};

// Checks that each of the `parameters` operands has one entry, or one for each place along `axis`
// of operand 0, and gives that operand's shape with what they say of it.
inline absl::StatusOr<Shape> CheckChannels(const PrepareContext& c, int64_t axis,
                                           std::initializer_list<int> parameters) {
  Shape shape = c.shape(0);
  if (axis < kNoAxis || axis >= shape.rank()) {
    return InvalidArgument("axis ", axis, " is neither -1 nor an axis of ", shape);
  }
  for (int operand : parameters) {
    const Shape& given = c.shape(operand);
    if (axis == kNoAxis) {
      if (MayBeEqual(given.num_elements(), 1)) continue;
      return InvalidArgument("operand ", operand, " must be a scalar, but has the shape ", given);
    }
    int64_t& size = shape[static_cast<int>(axis)];
    if (!MayBeEqual(given, Shape{size})) {
      return InvalidArgument("operand ", operand, " must have an entry for each place along axis ",
                             axis, " of ", shape, ", but has the shape ", given);
    }
    size = MergeSizes(size, given[0]);
  }
  return shape;
}

// A tensor seen as [outer, count, inner].
struct Channels {
  Channels(const Shape& shape, int64_t axis)
      : elements(shape.num_elements()),
        count(axis == kNoAxis ? 1 : shape[static_cast<int>(axis)]),
        inner(count == 1 ? elements : shape.Product(static_cast<int>(axis) + 1, shape.rank())) {}

  // `function_of(channel)` gives the function for that channel's elements. It should be cheap, and
  // capture by value, so that the loop becomes vector code even where channels are the last axis.
  template <typename In, typename Out, typename F>
  void Map(const Parallelism& threads, const In* in, Out* out, F function_of) const {
    constexpr double kNanos = 0.2;
    threads.ParallelFor(elements, kNanos, [&](int64_t begin, int64_t end, int) {
      simd::WithWideVectors([=, channels = count, run = inner] {
        for (int64_t i = begin, length = 0; i < end; i += length) {
          const int64_t channel = i / run % channels;
          length = std::min(end - i, run == 1 ? channels - channel : run - i % run);
          if (run == 1) {
            for (int64_t j = 0; j < length; ++j) out[i + j] = function_of(channel + j)(in[i + j]);
          } else {
            const auto function = function_of(channel);
            for (int64_t j = 0; j < length; ++j) out[i + j] = function(in[i + j]);
          }
        }
      });
    });
  }

  int64_t elements;
  int64_t count;
  int64_t inner;
};

template <typename T>
struct Bounds {
  T low = 0;
  T high = 0;

  // Widens them to hold `values`, but for NaNs.
  void Cover(std::span<const T> values) {
    constexpr size_t kLanes = 16;  // Independent chains, which the compiler makes a vector.
    T lows[kLanes];
    T highs[kLanes];
    std::fill_n(lows, kLanes, low);
    std::fill_n(highs, kLanes, high);
    const size_t whole = values.size() / kLanes * kLanes;
    for (size_t i = 0; i < whole; i += kLanes) {
      for (size_t j = 0; j < kLanes; ++j) {
        lows[j] = std::min(lows[j], values[i + j]);
        highs[j] = std::max(highs[j], values[i + j]);
      }
    }
    if (whole > 0) *this = {std::ranges::min(lows), std::ranges::max(highs)};
    for (T value : values.subspan(whole)) *this = {std::min(low, value), std::max(high, value)};
  }

  // A NaN stays one.
  T Clamp(T x) const { return std::max(std::min(x, high), low); }
  // A NaN becomes `low`, so that the result can be made an integer.
  T Saturate(T x) const { return std::min(high, std::max(low, x)); }
};

// A float type that holds every value of the integer type T.
template <typename T>
using ExactFloat = std::conditional_t<(sizeof(T) < 4), float, double>;

// For a whole number that T can hold.
template <typename T, typename Float>
T ToStorage(Float x) {
  return static_cast<T>(static_cast<int32_t>(x));
}

enum class Rounding : uint8_t { kHalfUp, kHalfToEven, kHalfAwayFromZero };

template <typename T>
T Round(T x, Rounding rounding) {
  if (rounding == Rounding::kHalfUp) return std::floor(x + T{0.5});
  return rounding == Rounding::kHalfToEven ? std::rint(x) : std::round(x);
}

}  // namespace tenon

#endif  // TENON_OPS_QUANTIZED_CHANNELS_H_
