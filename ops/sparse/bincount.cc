// Histograms of each row of a ragged or a sparse tensor.
#include <algorithm>

#include "ops/engines/element_math.h"
#include "ops/operands.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/sparse/sparse_tensor.h"

namespace tenon {
namespace {

constexpr TypeSet kWeightTypes = kIndexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

// Operand 1 holds the values, and the last two the number of bins and the weights, if any.
struct RowBincount {
  bool is_sparse;
  bool binary_output = false;

  absl::StatusOr<RowSplits> ReadRows(const ComputeContext& c) const {
    const int64_t count = c.input(1).num_elements();
    if (!is_sparse) return RowSplits::Of(c, 0, count);
    TENON_ASSIGN_OR_RETURN(const int64_t rows, CountSparseRows(c.input(0), c.input(1), c.input(2)));
    if (c.input(2).num_elements() == 1) return RowSplits::Uniform(1, count, c.allocator());
    return RowSplits::OfRowIds(c, 0, rows);
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& size = c.input(c.num_inputs() - 2);
    const Tensor& weights = c.input(c.num_inputs() - 1);
    TENON_RETURN_IF_ERROR(CheckRank("size", size.shape(), 0));
    const int64_t bins = IntsOf(size)[0];
    const bool is_weighted = weights.num_elements() > 0;
    if (is_weighted && weights.shape() != c.input(1).shape()) {
      return InvalidArgument("weights ", weights.shape(), " do not match values ",
                             c.input(1).shape());
    }
    TENON_ASSIGN_OR_RETURN(const RowSplits rows, ReadRows(c));
    TENON_ASSIGN_OR_RETURN(const Tensor values, Int64Operand(c, 1));
    const bool is_vector = is_sparse && c.input(2).num_elements() == 1;
    TENON_ASSIGN_OR_RETURN(
        Tensor* const result,
        c.AllocateOutput(0, is_vector ? Shape{bins} : Shape{rows.count(), bins}));
    return VisitType<kWeightTypes>(weights.dtype(), [&]<typename T>() {
      std::ranges::fill(result->mutable_values<T>(), T{0});
      for (int64_t row = 0; row < rows.count(); ++row) {
        T* counts = result->mutable_data<T>() + row * bins;
        for (int64_t i = rows[row]; i < rows[row + 1]; ++i) {
          const int64_t bin = values.data<int64_t>()[i];
          if (bin < 0) return InvalidArgument("values[", i, "] = ", bin, " is negative");
          if (bin >= bins) continue;
          const T weight = is_weighted ? weights.data<T>()[i] : 1;
          counts[bin] =
              binary_output ? 1 : static_cast<T>(Wrapping(counts[bin]) + Wrapping(weight));
        }
      }
      return absl::OkStatus();
    });
  }
};

}  // namespace

void RegisterRowBincountOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, bool is_sparse) {
    ops.Add(name, signature, RowBincount{is_sparse})
        .Where("Tidx", kIndexTypes)
        .Where("T", kWeightTypes)
        .Attr("binary_output", &RowBincount::binary_output);
  };
  add("RaggedBincount", "int64, Tidx, Tidx, T -> T", false);
  add("SparseBincount", "int64, Tidx, int64, Tidx, T -> T", true);
}

}  // namespace tenon
