// Tensors whose elements all differ, and plain references for ops that move them.
#ifndef TENON_TESTS_ARRAY_NUMBERED_H_
#define TENON_TESTS_ARRAY_NUMBERED_H_

#include <cstring>
#include <functional>
#include <random>
#include <string>

#include "tests/support/testing.h"

namespace tenon {

inline int64_t Between(int64_t low, int64_t high, std::mt19937& random) {
  return std::uniform_int_distribution<int64_t>(low, high)(random);
}

// One type for each size of element.
inline DType RandomType(std::mt19937& random) {
  constexpr DType kTypes[] = {DType::kUint8, DType::kInt16, DType::kInt32,
                              DType::kInt32, DType::kInt64, DType::kString};
  return kTypes[Between(0, std::ssize(kTypes) - 1, random)];
}

// Mostly tiny or empty, but now and then large enough for tiles and threads.
inline Shape RandomShape(int rank, std::mt19937& random) {
  const bool large = Between(0, 11, random) == 0;
  constexpr int64_t kLargeSizes[] = {0, 60000, 300, 50, 20};
  Shape shape;
  while (shape.rank() < rank) {
    const int64_t least = Between(0, 19, random) == 0 ? 0 : 1;
    shape.Append(Between(least, large ? kLargeSizes[rank] : 6, random));
  }
  return shape;
}

inline Tensor Numbered(DType dtype, const Shape& shape, int64_t first = 1) {
  Tensor tensor = Tensor::Allocate(dtype, shape).value();
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const uint64_t number = static_cast<uint64_t>(first + i) * 0x9E3779B97F4A7C15;
    if (dtype == DType::kString) {
      EXPECT_OK(tensor.SetString(i, std::to_string(first + i)));
    } else {
      std::memcpy(tensor.mutable_data() + i * SizeOf(dtype), &number, SizeOf(dtype));
    }
  }
  return tensor;
}

inline Tensor IntVector(const Ints& values) {
  return Tensor::FromValues<int64_t>({std::ssize(values)}, values).value();
}

// A tensor of `shape` whose element at each position is that of `source` at `locate(position)`, or
// zero if that lies outside it.
inline Tensor Rearranged(const Tensor& source, const Shape& shape,
                         const std::function<Ints(Ints)>& locate) {
  Tensor result = Tensor::Allocate(source.dtype(), shape).value();
  result.KeepTextOf(source);
  const size_t size = SizeOf(source.dtype());
  std::memset(result.mutable_data(), 0, result.num_bytes());
  for (int64_t i = 0; i < result.num_elements(); ++i) {
    Ints position(shape.rank());
    for (int64_t axis = shape.rank() - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
      position[axis] = rest % shape[axis];
    }
    position = locate(std::move(position));
    int64_t offset = 0;
    bool inside = true;
    for (int axis = 0; axis < source.rank(); ++axis) {
      inside &= position[axis] >= 0 && position[axis] < source.shape()[axis];
      offset = offset * source.shape()[axis] + position[axis];
    }
    if (inside) std::memcpy(result.mutable_data() + i * size, source.data() + offset * size, size);
  }
  return result;
}

}  // namespace tenon

#endif  // TENON_TESTS_ARRAY_NUMBERED_H_
