#include "ops/nn/matmul_other_types.h"

#include <algorithm>
#include <complex>
#include <type_traits>

#include "ops/engines/integer_gemm.h"
#include "ops/simd/half.h"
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
  if constexpr (simd::kHalfTypes.contains(kDTypeOf<From>)) {
    simd::Widen(kDTypeOf<From>, from, count, static_cast<float*>(to));
  } else if constexpr (simd::kHalfTypes.contains(kDTypeOf<To>)) {
    simd::Narrow(kDTypeOf<To>, static_cast<const float*>(from), count, to);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      To value = static_cast<To>(static_cast<const From*>(from)[i]);
      if constexpr (std::is_same_v<To, Complex>) value = conjugate ? std::conj(value) : value;
      static_cast<To*>(to)[i] = value;
    }
  }
}

// With one sum, each addition would wait for the one before.
template <typename Wide>
Wide DotProduct(const Wide* a, int64_t a_step, const Wide* b, int64_t b_step, int64_t count) {
  constexpr int kSums = 4;
  Wide sums[kSums] = {};
  int64_t k = 0;
  for (; k + kSums <= count; k += kSums) {
    for (int i = 0; i < kSums; ++i) sums[i] += a[(k + i) * a_step] * b[(k + i) * b_step];
  }
  for (; k < count; ++k) sums[0] += a[k * a_step] * b[k * b_step];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <typename Wide>
void MultiplyRows(const ProductLayout& layout, const Wide* a, const Wide* b, Wide* c, int64_t begin,
                  int64_t end) {
  for (int64_t index = begin; index < end; ++index) {
    const ProductLayout::Offsets offsets = layout.OffsetsOf(index / layout.m);
    const int64_t row = index % layout.m;
    Wide* sums = c + offsets.c + row * layout.c_row;
    if (layout.n == 1) {
      *sums = DotProduct(a + offsets.a + row * layout.a_row, layout.a_column, b + offsets.b,
                         layout.b_row, layout.k);
      continue;
    }
    std::fill_n(sums, layout.n, Wide{0});
    for (int64_t k = 0; k < layout.k; ++k) {
      const Wide factor = a[offsets.a + row * layout.a_row + k * layout.a_column];
      const Wide* others = b + offsets.b + k * layout.b_row;
      for (int64_t j = 0; j < layout.n; ++j) sums[j] += factor * others[j * layout.b_column];
    }
  }
}

// `multiply(threads, a, b, c, scratch)` works on the wide copies, and has the first `scratch_bytes`
// to itself.
template <typename Wide, typename Multiply>
absl::StatusOr<ProductKernel> Widened(ProductTensor a, ProductTensor b, ProductTensor c,
                                      size_t scratch_bytes, const Multiply& multiply) {
  Conversion widen[2];
  for (int i = 0; i < 2; ++i) {
    TENON_RETURN_IF_ERROR(VisitType<kTypes<Wide>>((i == 0 ? a : b).dtype, [&]<typename T>() {
      widen[i] = &Convert<T, Wide>;
      return absl::OkStatus();
    }));
  }
  Conversion narrow = nullptr;
  TENON_RETURN_IF_ERROR(VisitType<kTypes<Wide>>(c.dtype, [&]<typename T>() {
    narrow = &Convert<Wide, T>;
    return absl::OkStatus();
  }));
  return ProductKernel{scratch_bytes + (a.elements + b.elements + c.elements) * sizeof(Wide),
                       [=](const Parallelism& threads, const std::byte* from_a,
                           const std::byte* from_b, std::byte* to, std::byte* scratch) {
                         auto* wide_a = reinterpret_cast<Wide*>(scratch + scratch_bytes);
                         Wide* wide_b = wide_a + a.elements;
                         Wide* product = wide_b + b.elements;
                         widen[0](from_a, a.elements, a.conjugate, wide_a);
                         widen[1](from_b, b.elements, b.conjugate, wide_b);
                         multiply(threads, wide_a, wide_b, product, scratch);
                         narrow(product, c.elements, false, to);
                       }};
}

template <typename Wide>
absl::StatusOr<ProductKernel> PlainLoops(const ProductLayout& layout, ProductTensor a,
                                         ProductTensor b, ProductTensor c) {
  const double nanos_per_row = static_cast<double>(layout.k) * static_cast<double>(layout.n) / 2;
  return Widened<Wide>(a, b, c, 0,
                       [=](const Parallelism& threads, const Wide* wide_a, const Wide* wide_b,
                           Wide* product, std::byte* /*scratch*/) {
                         threads.ParallelFor(layout.count() * layout.m, nanos_per_row,
                                             [&](int64_t begin, int64_t end, int) {
                                               MultiplyRows(layout, wide_a, wide_b, product, begin,
                                                            end);
                                             });
                       });
}

}  // namespace

absl::StatusOr<ProductKernel> ChooseProduct(const ProductLayout& layout, ProductTensor a,
                                            ProductTensor b, ProductTensor c, int threads) {
  if (kByteTypes.contains(a.dtype) && kByteTypes.contains(b.dtype) && c.dtype == DType::kInt32) {
    const BatchedIntegerGemm gemm(layout, a.dtype, b.dtype, /*b_is_packed=*/false, threads);
    return ProductKernel{
        gemm.scratch_bytes(), [gemm](const Parallelism& parallelism, const std::byte* from_a,
                                     const std::byte* from_b, std::byte* to, std::byte* scratch) {
          gemm.Run(parallelism, from_a, from_b, {}, reinterpret_cast<int32_t*>(to), scratch);
        }};
  }
  if (kTypes<double>.contains(c.dtype)) return PlainLoops<double>(layout, a, b, c);
  if (kTypes<Complex>.contains(c.dtype)) return PlainLoops<Complex>(layout, a, b, c);
  if (!kTypes<float>.contains(c.dtype)) return PlainLoops<uint64_t>(layout, a, b, c);
  const BatchedGemm gemm(layout, threads);
  const auto multiply = [gemm](const Parallelism& parallelism, const void* from_a,
                               const void* from_b, void* to, void* scratch) {
    gemm.Run(parallelism, static_cast<const float*>(from_a), static_cast<const float*>(from_b),
             static_cast<float*>(to), static_cast<float*>(scratch));
  };
  if (a.dtype == DType::kFloat32 && b.dtype == a.dtype && c.dtype == a.dtype) {
    return ProductKernel{gemm.scratch_bytes(), multiply};
  }
  return Widened<float>(a, b, c, gemm.scratch_bytes(), multiply);
}

absl::Status MultiplyWidened(PrepareContext& c, const ProductLayout& layout, bool conjugate_a,
                             bool conjugate_b) {
  TENON_ASSIGN_OR_RETURN(
      ProductKernel kernel,
      ChooseProduct(layout, {c.input_type(0), c.shape(0).num_elements(), conjugate_a},
                    {c.input_type(1), c.shape(1).num_elements(), conjugate_b},
                    {c.output_type(0), c.output_shape(0).num_elements()}, c.threads()));
  c.SetScratch(kernel.scratch_bytes);
  return c.Run([run = std::move(kernel.run)](const RunContext& io) {
    run(io, io.in(0), io.in(1), io.out(0), io.scratch());
  });
}

}  // namespace tenon
