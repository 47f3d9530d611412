// The engine of embedding bags and sparse segment reductions: sums of a table's rows.
#ifndef TENON_OPS_ENGINES_BAG_H_
#define TENON_OPS_ENGINES_BAG_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "ops/engines/pacer.h"
#include "tenon/op_context.h"

namespace tenon {

// What a sum is divided by: one, the number of its rows, or the square root of that.
enum class Combiner : uint8_t { kSum, kMean, kSqrtN };

inline constexpr std::pair<std::string_view, Combiner> kCombiners[] = {
    {"sum", Combiner::kSum}, {"mean", Combiner::kMean}, {"sqrtn", Combiner::kSqrtN}};

// Rows are added in the order given, and an empty bag gives zeros.
class Bags {
 public:
  // The table has rows of `width` elements, of one of kRealTypes.
  Bags(DType dtype, int64_t width, Combiner combiner);

  // Writes one row. `rows` must exist. `weights`, if there are any, scale the rows.
  void Combine(Pacer& pacer, const std::byte* table, std::span<const int64_t> rows,
               const std::byte* weights, std::byte* out) const {
    combine_(pacer, table, width_, rows, weights, combiner_, out);
  }

  // Writes a row for each bag. Bag i is the `rows` from starts[i] up to starts[i + 1].
  void CombineAll(const Parallelism& threads, const std::byte* table, std::span<const int64_t> rows,
                  std::span<const int64_t> starts, std::byte* out) const;

  int64_t row_bytes() const { return row_bytes_; }
  // A rough time for a bag of `size` rows, for ParallelFor.
  double Nanos(double size) const {
    return (size + 1) * (2 + static_cast<double>(row_bytes_) / 32);
  }

 private:
  void (*combine_)(Pacer&, const std::byte*, int64_t, std::span<const int64_t>, const std::byte*,
                   Combiner, std::byte*) = nullptr;
  int64_t width_;
  int64_t row_bytes_;
  Combiner combiner_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BAG_H_
