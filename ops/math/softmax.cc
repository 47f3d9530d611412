// Softmax and its logarithm, along the last axis.
#include "ops/math/softmax.h"

#include <algorithm>
#include <cmath>

#include "ops/engines/scalar.h"
#include "ops/math/register.h"
#include "ops/simd/float_function.h"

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

template <bool kLogarithm>
absl::Status PrepareSoftmax(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  if (shape.rank() == 0) return InvalidArgument("the logits must have at least one axis");
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.MayOverwrite(0, 0);
  const DType dtype = c.input_type(0);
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
