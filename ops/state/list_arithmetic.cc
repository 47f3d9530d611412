// The ops on lists that gradients of loops have, and the shapes of vectors of variants. The
// compiler gives the names with an underscore to TensorFlow's ops when their operands are variants.
#include <algorithm>

#include "ops/math/arithmetic.h"
#include "ops/results.h"
#include "ops/state/state_ops.h"
#include "ops/state/tensor_list.h"

namespace tenon {
namespace {

// Lists nest only to a limited depth, which bounds the recursion here and below.
absl::StatusOr<Tensor> ZerosLike(ComputeContext& c, const Tensor& value) {
  if (value.dtype() != DType::kVariant) {
    TENON_ASSIGN_OR_RETURN(Tensor zeros,
                           Tensor::Allocate(value.dtype(), value.shape(), c.allocator()));
    std::fill_n(zeros.mutable_data(), zeros.num_bytes(), std::byte{0});
    return zeros;
  }
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(value));
  TENON_ASSIGN_OR_RETURN(Ref<TensorList> zeros, list->Clone(c.allocator()));
  for (int64_t i = 0; i < list->size(); ++i) {
    if (!TensorList::IsSet((*list)[i])) continue;
    c.Checkpoint();
    TENON_ASSIGN_OR_RETURN(Tensor item, ZerosLike(c, (*list)[i]));
    TENON_RETURN_IF_ERROR(zeros->Set(i, std::move(item), c.allocator()));
  }
  return Tensor::Wrap(DType::kVariant, value.shape(), nullptr, std::move(zeros));
}

// An item that is unset adds nothing.
absl::StatusOr<Tensor> Sum(ComputeContext& c, const Tensor& a, const Tensor& b) {
  if (!TensorList::IsSet(a) || !TensorList::IsSet(b)) return TensorList::IsSet(a) ? a : b;
  if (a.dtype() != b.dtype() || a.shape() != b.shape())
    return InvalidArgument("cannot add ", a, " and ", b);
  if (a.dtype() != DType::kVariant) {
    Tensor operands[] = {a, b};
    return c.Apply(PrepareAdd, operands, a.dtype());
  }
  TENON_ASSIGN_OR_RETURN(const TensorList* first, ListOf(a));
  TENON_ASSIGN_OR_RETURN(const TensorList* second, ListOf(b));
  if (first->size() != second->size()) {
    return InvalidArgument("cannot add lists of ", first->size(), " and ", second->size(),
                           " items");
  }
  TENON_ASSIGN_OR_RETURN(Ref<TensorList> sum, first->Clone(c.allocator()));
  for (int64_t i = 0; i < sum->size(); ++i) {
    if (!TensorList::IsSet((*second)[i])) continue;
    c.Checkpoint();
    TENON_ASSIGN_OR_RETURN(Tensor item, Sum(c, (*first)[i], (*second)[i]));
    TENON_RETURN_IF_ERROR(sum->Set(i, std::move(item), c.allocator()));
  }
  return Tensor::Wrap(DType::kVariant, a.shape(), nullptr, std::move(sum));
}

absl::Status ZerosLikeList(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(Tensor zeros, ZerosLike(c, c.input(0)));
  c.SetOutput(0, std::move(zeros));
  return absl::OkStatus();
}

absl::Status AddLists(ComputeContext& c) {
  Tensor sum = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    TENON_ASSIGN_OR_RETURN(sum, Sum(c, sum, c.input(i)));
  }
  c.SetOutput(0, std::move(sum));
  return absl::OkStatus();
}

absl::Status PushBackBatch(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* lists, VariantsOf(c.input(0)));
  const Tensor& rows = c.input(1);
  if (rows.rank() == 0 || rows.shape()[0] != lists->size()) {
    return InvalidArgument(rows, " must have a row for each of ", lists->size(), " lists");
  }
  TENON_ASSIGN_OR_RETURN(TensorList* const results, NewVariants(c, lists->size()));
  const Shape row = rows.shape().Slice(1);
  for (int64_t i = 0; i < lists->size(); ++i) {
    TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf((*lists)[i]));
    TENON_ASSIGN_OR_RETURN(Ref<TensorList> longer, list->Clone(c.allocator()));
    TENON_RETURN_IF_ERROR(longer->PushBack(rows.View(row, i * row.num_elements()), c.allocator()));
    TENON_RETURN_IF_ERROR(
        results->Set(i, Tensor::Handle(DType::kVariant, std::move(longer)), c.allocator()));
  }
  return absl::OkStatus();
}

enum class Measure : uint8_t { kShape, kSize, kRank };

// Unlike Shape, Size and Rank this is dynamic, since the compiler takes every handle for a scalar.
template <Measure kMeasure>
absl::Status MeasureVariants(ComputeContext& c) {
  const Shape& shape = c.input(0).shape();
  if (kMeasure == Measure::kShape) return SetIndexOutput(c, 0, shape);
  const int64_t count[] = {kMeasure == Measure::kSize ? shape.num_elements() : shape.rank()};
  return SetIndexOutput(c, 0, count, /*is_scalar=*/true);
}

}  // namespace

void RegisterListArithmetic(OpRegistry& ops) {
  ops.Add("TensorListPushBackBatch", "variant, T -> variant", PushBackBatch);
  ops.Add("_ZerosLikeList", "variant -> variant", ZerosLikeList, ResultsAreScalars);
  ops.Add("_AddLists", "variant, variant... -> variant", AddLists, ResultsAreScalars);
  ops.Add("_VariantShape", "variant -> index", MeasureVariants<Measure::kShape>);
  ops.Add("_VariantSize", "variant -> index", MeasureVariants<Measure::kSize>, ResultsAreScalars);
  ops.Add("_VariantRank", "variant -> int32", MeasureVariants<Measure::kRank>, ResultsAreScalars);
}

}  // namespace tenon
