#include "ops/engines/bag.h"

#include <cmath>

#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"

namespace tenon {
namespace {

// Sums kColumns columns. Their fixed number keeps the sums in registers.
template <int kColumns, typename T>
void CombineColumns(const T* table, int64_t width, std::span<const int64_t> rows, const T* weights,
                    double divisor, T* out) {
  using Sum = decltype(Wrapping(ComputeType<T>{}));
  Sum sums[kColumns] = {};
  for (size_t i = 0; i < rows.size(); ++i) {
    const T* row = table + rows[i] * width;
    const Sum weight = weights == nullptr ? Sum{1} : static_cast<Sum>(weights[i]);
#pragma GCC unroll 32
    for (int j = 0; j < kColumns; ++j) sums[j] += static_cast<Sum>(row[j]) * weight;
  }
#pragma GCC unroll 32
  for (int j = 0; j < kColumns; ++j) out[j] = static_cast<T>(sums[j] / static_cast<Sum>(divisor));
}

template <typename T>
void CombineRows(Pacer& pacer, const std::byte* table, int64_t width, std::span<const int64_t> rows,
                 const std::byte* weights, Combiner combiner, std::byte* out) {
  double divisor =
      combiner == Combiner::kSum || rows.empty() ? 1 : static_cast<double>(rows.size());
  if (combiner == Combiner::kSqrtN) divisor = std::sqrt(divisor);
  int64_t column = 0;
  const auto in_bands_of = [&]<int kColumns>() {
    for (; column + kColumns <= width; column += kColumns) {
      pacer.Spend(std::ssize(rows), 2);
      CombineColumns<kColumns>(reinterpret_cast<const T*>(table) + column, width, rows,
                               reinterpret_cast<const T*>(weights), divisor,
                               reinterpret_cast<T*>(out) + column);
    }
  };
  if constexpr (std::same_as<T, float>) {
    in_bands_of.template operator()<32>();
    in_bands_of.template operator()<16>();
  }
  in_bands_of.template operator()<4>();
  in_bands_of.template operator()<1>();
}

}  // namespace

Bags::Bags(DType dtype, int64_t width, Combiner combiner)
    : width_(width), row_bytes_(width * SizeOf(dtype)), combiner_(combiner) {
  VisitType<kRealTypes>(dtype, [&]<typename T>() {
    combine_ = CombineRows<T>;
    return absl::OkStatus();
  }).IgnoreError();  // The op's signature has checked the type.
}

void Bags::CombineAll(const Parallelism& threads, const std::byte* table,
                      std::span<const int64_t> rows, std::span<const int64_t> starts,
                      std::byte* out) const {
  const int64_t count = std::ssize(starts) - 1;
  if (count == 0) return;
  const double mean_size = static_cast<double>(rows.size()) / static_cast<double>(count);
  threads.ParallelFor(count, Nanos(mean_size), [&](int64_t begin, int64_t end, int) {
    Pacer pacer(threads);
    for (int64_t i = begin; i < end; ++i) {
      Combine(pacer, table, rows.subspan(starts[i], starts[i + 1] - starts[i]), nullptr,
              out + i * row_bytes_);
    }
  });
}

}  // namespace tenon
