#include "ops/nn/matmul_other_types.h"

#include <algorithm>
#include <complex>
#include <type_traits>

#include "ops/visit_type.h"

namespace tenon {
namespace {

using Complex = std::complex<double>;

// Sums are kept in `Wide`, for results of the types in kTypes. Unsigned sums wrap around.
template <typename Wide>
constexpr TypeSet kTypes = kIntegerTypes;
template <>
constexpr TypeSet kTypes<float> = kFloatTypes - TypeSet{DType::kFloat64};
template <>
constexpr TypeSet kTypes<double> = {DType::kFloat64};
template <>
constexpr TypeSet kTypes<Complex> = kComplexTypes;

using Conversion = void (*)(const void* from, int64_t count, bool conjugate, void* to);

template <typename From, typename To>
void Convert(const void* from, int64_t count, [[maybe_unused]] bool conjugate, void* to) {
  for (int64_t i = 0; i < count; ++i) {
    To value = static_cast<To>(static_cast<const From*>(from)[i]);
    if constexpr (std::is_same_v<To, Complex>) value = conjugate ? std::conj(value) : value;
    static_cast<To*>(to)[i] = value;
  }
}

template <typename Wide>
void MultiplyRows(const ProductLayout& layout, const Wide* a, const Wide* b, Wide* c, int64_t begin,
                  int64_t end) {
  for (int64_t index = begin; index < end; ++index) {
    const ProductLayout::Offsets offsets = layout.OffsetsOf(index / layout.m);
    const int64_t row = index % layout.m;
    Wide* sums = c + offsets.c + row * layout.c_row;
    std::fill_n(sums, layout.n, Wide{0});
    for (int64_t k = 0; k < layout.k; ++k) {
      const Wide factor = a[offsets.a + row * layout.a_row + k * layout.a_column];
      const Wide* others = b + offsets.b + k * layout.b_row;
      for (int64_t j = 0; j < layout.n; ++j) sums[j] += factor * others[j * layout.b_column];
    }
  }
}

// `multiply(io, a, b, c)` works on the wide copies, and has the first `scratch_bytes` to itself.
template <typename Wide, typename Multiply>
absl::Status RunWidened(PrepareContext& c, bool conjugate_a, bool conjugate_b, size_t scratch_bytes,
                        Multiply multiply) {
  Conversion widen[2];
  for (int i = 0; i < 2; ++i) {
    TENON_RETURN_IF_ERROR(VisitType<kTypes<Wide>>(c.input_type(i), [&]<typename T>() {
      widen[i] = &Convert<T, Wide>;
      return absl::OkStatus();
    }));
  }
  Conversion narrow = nullptr;
  TENON_RETURN_IF_ERROR(VisitType<kTypes<Wide>>(c.output_type(0), [&]<typename T>() {
    narrow = &Convert<Wide, T>;
    return absl::OkStatus();
  }));
  const int64_t a_size = c.shape(0).num_elements();
  const int64_t b_size = c.shape(1).num_elements();
  const int64_t c_size = c.output_shape(0).num_elements();
  c.SetScratch(scratch_bytes + (a_size + b_size + c_size) * sizeof(Wide));
  return c.Run([=](const RunContext& io) {
    Wide* a = io.scratch<Wide>() + scratch_bytes / sizeof(Wide);
    Wide* b = a + a_size;
    Wide* product = b + b_size;
    widen[0](io.in(0), a_size, conjugate_a, a);
    widen[1](io.in(1), b_size, conjugate_b, b);
    multiply(io, a, b, product);
    narrow(product, c_size, false, io.out(0));
  });
}

template <typename Wide>
absl::Status RunPlainLoops(PrepareContext& c, const ProductLayout& layout, bool conjugate_a,
                           bool conjugate_b) {
  const double nanos_per_row = static_cast<double>(layout.k) * static_cast<double>(layout.n) / 2;
  return RunWidened<Wide>(c, conjugate_a, conjugate_b, 0,
                          [=](const RunContext& io, const Wide* a, const Wide* b, Wide* product) {
                            io.ParallelFor(layout.count() * layout.m, nanos_per_row,
                                           [&](int64_t begin, int64_t end, int) {
                                             MultiplyRows(layout, a, b, product, begin, end);
                                           });
                          });
}

}  // namespace

absl::Status MultiplyWidened(PrepareContext& c, const ProductLayout& layout, bool conjugate_a,
                             bool conjugate_b) {
  const DType dtype = c.output_type(0);
  if (kTypes<float>.contains(dtype)) {
    const BatchedGemm gemm(layout, c.threads());
    return RunWidened<float>(
        c, false, false, gemm.scratch_bytes(),
        [=](const RunContext& io, const float* a, const float* b, float* product) {
          gemm.Run(io, a, b, product, io.scratch<float>());
        });
  }
  if (kTypes<double>.contains(dtype)) return RunPlainLoops<double>(c, layout, false, false);
  if (kTypes<Complex>.contains(dtype)) {
    return RunPlainLoops<Complex>(c, layout, conjugate_a, conjugate_b);
  }
  return RunPlainLoops<uint64_t>(c, layout, false, false);
}

}  // namespace tenon
