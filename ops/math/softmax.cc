// Softmax and its logarithm, along the last axis.
#include "ops/math/softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/engines/element_math.h"
#include "ops/math/math_ops.h"
#include "ops/simd/float_function.h"
#include "ops/simd/half.h"

namespace tenon {
namespace {

template <typename T, bool kLogarithm>
const char* PlainSoftmax(const Block& block) {
  for (int64_t row = 0; row < block.rows; ++row) {
    const T* in = static_cast<const T*>(block.in[0].data) + row * block.in[0].row_stride;
    T* out = static_cast<T*>(block.out) + row * block.out_stride;
    const auto largest = static_cast<double>(*std::max_element(in, in + block.columns));
    const auto shifted = [&](int64_t i) { return static_cast<double>(in[i]) - largest; };
    double sum = 0;
    for (int64_t i = 0; i < block.columns; ++i) sum += std::exp(shifted(i));
    const double log_sum = std::log(sum);
    for (int64_t i = 0; i < block.columns; ++i) {
      out[i] = static_cast<T>(kLogarithm ? shifted(i) - log_sum : std::exp(shifted(i)) / sum);
    }
  }
  return nullptr;
}

// The softmax of float64, where the exponential has a vector loop.
const char* DoubleSoftmax(const Block& block) {
  const BlockLoop exponentiate = simd::DoubleLoop(simd::FloatFunction::kExp);
  if (exponentiate == nullptr) return PlainSoftmax<double, false>(block);
  for (int64_t row = 0; row < block.rows; ++row) {
    const Eigen::Map<const Eigen::ArrayXd> in(
        static_cast<const double*>(block.in[0].data) + row * block.in[0].row_stride, block.columns);
    double* first = static_cast<double*>(block.out) + row * block.out_stride;
    Eigen::Map<Eigen::ArrayXd> out(first, block.columns);
    out = in - in.maxCoeff();
    exponentiate({1, block.columns, first, 0, {{first, 0, 1}}});
    // Unlike Eigen's sum, this order does not depend on where the row lies.
    out *= 1 / std::reduce(first, first + block.columns);
  }
  return nullptr;
}

// Each worker takes a few rows at a time through a float32 copy.
absl::Status RunHalfSoftmax(PrepareContext& c, bool logarithm) {
  const int64_t length = c.shape(0).back();
  const int64_t tile = std::max<int64_t>(1, 2048 / length) * length;
  c.SetScratch(c.threads() * tile * sizeof(float));
  return c.Run([=, loop = SoftmaxLoop(DType::kFloat32, logarithm), dtype = c.input_type(0),
                rows = c.shape(0).num_elements() / length](const RunContext& io) {
    io.ParallelFor(rows, static_cast<double>(length) / 3,
                   [&](int64_t begin, int64_t end, int worker) {
                     float* wide = io.scratch<float>() + worker * tile;
                     for (int64_t first = begin * length; first < end * length; first += tile) {
                       const int64_t count = std::min(tile, end * length - first);
                       simd::Widen(dtype, io.in<uint16_t>(0) + first, count, wide);
                       loop({count / length, length, wide, length, {{wide, length, 1}}});
                       simd::Narrow(dtype, wide, count, io.out<uint16_t>(0) + first);
                     }
                   });
  });
}

template <bool kLogarithm>
absl::Status PrepareSoftmax(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  if (shape.rank() == 0) return InvalidArgument("the logits must have at least one axis");
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.MayOverwrite(0, 0);
  const DType dtype = c.input_type(0);
  if (simd::kHalfTypes.contains(dtype)) return RunHalfSoftmax(c, kLogarithm);
  const double nanos =
      dtype == DType::kFloat32 ? simd::InfoOf(simd::FloatFunction::kSoftmax).nanos : 10;
  return c.Run([loop = SoftmaxLoop(dtype, kLogarithm), nanos, bytes = SizeOf(dtype),
                rows = shape.Product(0, shape.rank() - 1),
                length = shape.back()](const RunContext& io) {
    io.ParallelFor(rows, nanos * static_cast<double>(length), [&](int64_t begin, int64_t end, int) {
      const size_t first = begin * length * bytes;
      loop({end - begin, length, io.out(0) + first, length, {{io.in(0) + first, length, 1}}});
    });
  });
}

}  // namespace

BlockLoop SoftmaxLoop(DType dtype, bool logarithm) {
  using enum simd::FloatFunction;
  if (dtype == DType::kFloat32) return simd::RowLoop(logarithm ? kLogSoftmax : kSoftmax);
  if (dtype == DType::kFloat64 && !logarithm) return DoubleSoftmax;
  BlockLoop loop = nullptr;
  VisitType<kFloatTypes - TypeSet{DType::kFloat32}>(dtype, [&]<typename T>() {
    loop = logarithm ? &PlainSoftmax<T, true> : &PlainSoftmax<T, false>;
    return absl::OkStatus();
  }).IgnoreError();
  return loop;
}

void RegisterSoftmax(OpRegistry& ops) {
  ops.Add("Softmax", "T -> T", PrepareSoftmax<false>).Where("T", kFloatTypes);
  ops.Add("LogSoftmax", "T -> T", PrepareSoftmax<true>).Where("T", kFloatTypes);
}

}  // namespace tenon
