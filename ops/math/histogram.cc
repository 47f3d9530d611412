// Counting values into bins.
#include <algorithm>
#include <cmath>

#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/strided_copy.h"
#include "ops/math/math_ops.h"
#include "ops/operands.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Each of `rows` rows of values has `size` bins. Values past the last bin are dropped.
template <typename Index>
struct BincountKernel {
  int64_t rows;
  int64_t columns;
  int64_t size;
  Scatter scatter;
  Element one = StartOf(Update::kMul, scatter.dtype);

  absl::Status operator()(const RunContext& io) const {
    FillElements(io, scatter.dtype, kZeroElement, rows * size, io.out(0));
    const Index* values = io.in<Index>(0);
    constexpr int64_t kChunk = 512;
    int64_t bins[kChunk];
    for (int64_t first = 0, row = 0; first < rows * columns;) {
      const int64_t count = std::min(kChunk, (row + 1) * columns - first);
      const Index least = simd::WithWideVectors(
          [count, from = values + first, to = &bins[0], limit = size, base = row * size] {
            Index lowest = 0;
            for (int64_t i = 0; i < count; ++i) {
              lowest = std::min(lowest, from[i]);
              to[i] = from[i] < limit ? base + from[i] : kNoRow;
            }
            return lowest;
          });
      if (least < 0) return InvalidArgument("cannot count the negative value ", least);
      scatter.Run(io, scatter.one_update ? one.bytes : io.in(2) + first * SizeOf(scatter.dtype),
                  std::span(bins, count), io.out(0));
      first += count;
      if (first == (row + 1) * columns) ++row;
    }
    return absl::OkStatus();
  }
};

struct Bincount {
  bool by_rows;
  bool binary_output = false;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& values = c.shape(0);
    const Shape& weights = c.shape(2);
    TENON_RETURN_IF_ERROR(CheckRank("size", c.shape(1), 0));
    if (by_rows && values.rank() > 2) return InvalidArgument("input ", values, " has rank over 2");
    if (weights.num_elements() > 0 && !MayBeEqual(weights, values)) {
      return InvalidArgument("weights ", weights, " must be empty or have the shape ", values);
    }
    const bool has_rows = by_rows && values.rank() == 2;
    const int64_t rows = has_rows ? values[0] : 1;
    c.SetOutput(0, has_rows ? Shape{rows, kUnknownSize} : Shape{kUnknownSize});
    TENON_ASSIGN_OR_RETURN(const int64_t size, c.ReadInt(1));
    if (size < 0) return InvalidArgument("size ", size, " is negative");
    c.SetOutput(0, has_rows ? Shape{rows, size} : Shape{size});
    if (!NeedsCheckingKernel(c)) return absl::OkStatus();

    const Scatter scatter{c.output_type(0), 1, binary_output || weights.num_elements() == 0,
                          binary_output ? Update::kReplace : Update::kAdd};
    return VisitType<kIndexTypes>(c.input_type(0), [&]<typename Index>() {
      return c.Run(
          BincountKernel<Index>{rows, has_rows ? values[1] : values.num_elements(), size, scatter});
    });
  }
};

// Values outside the range go to the first or the last bin.
template <typename T, typename Count>
absl::Status CountEvenBins(std::span<const T> values, const T* range, std::span<Count> bins) {
  const auto low = static_cast<double>(range[0]);
  const auto high = static_cast<double>(range[1]);
  const auto count = static_cast<double>(bins.size());
  if (!(low < high)) return InvalidArgument("value_range [", low, ",", high, "] does not rise");
  const double width = high / count - low / count;
  std::ranges::fill(bins, 0);
  for (const T value : values) {
    const double bin = (std::max(static_cast<double>(value), low) - low) / width;
    if (std::isnan(bin)) return InvalidArgument("no bin holds ", static_cast<double>(value));
    ++bins[static_cast<size_t>(std::min(bin, count - 1))];
  }
  return absl::OkStatus();
}

absl::Status HistogramFixedWidth(PrepareContext& c) {
  if (!MayBeEqual(c.shape(1), {2})) {
    return InvalidArgument("value_range must be a pair, but has the shape ", c.shape(1));
  }
  TENON_RETURN_IF_ERROR(CheckRank("nbins", c.shape(2), 0));
  c.SetOutput(0, {kUnknownSize});
  TENON_ASSIGN_OR_RETURN(const int64_t bins, c.ReadInt(2));
  if (bins < 1) return InvalidArgument("nbins ", bins, " is not positive");
  c.SetOutput(0, {bins});
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([bins, count = c.shape(0).num_elements(),
                  narrow = c.output_type(0) == DType::kInt32](const RunContext& io) {
      const std::span values(io.in<T>(0), count);
      return narrow ? CountEvenBins(values, io.in<T>(1), std::span(io.out<uint32_t>(0), bins))
                    : CountEvenBins(values, io.in<T>(1), std::span(io.out<int64_t>(0), bins));
    });
  });
}

}  // namespace

void RegisterHistograms(OpRegistry& ops) {
  ops.Add("Bincount", "int32, const int32, T -> T", Bincount{/*by_rows=*/false})
      .Where("T", kNumberTypes);
  ops.Add("DenseBincount", "Tidx, const Tidx, T -> T", Bincount{/*by_rows=*/true})
      .Where("Tidx", kIndexTypes)
      .Where("T", kNumberTypes)
      .Attr("binary_output", &Bincount::binary_output);
  ops.Add("HistogramFixedWidth", "T, T, const int32 -> index(dtype=int32)", HistogramFixedWidth)
      .Where("T", kRealTypes);
}

}  // namespace tenon
