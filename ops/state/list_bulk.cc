// Ops that cut a tensor into the items of a list, or join items into a tensor.
#include <algorithm>
#include <cstring>

#include "ops/engines/block_copy.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/state/state_ops.h"
#include "ops/state/tensor_list.h"

namespace tenon {
namespace {

// The operand that is about to be cut up. It is owned once, so that the items can all view it.
absl::StatusOr<Tensor> TakeRows(ComputeContext& c, int operand) {
  Tensor rows = c.TakeInput(operand);
  TENON_RETURN_IF_ERROR(CheckHasAxes("the tensor", rows.shape()));
  TENON_RETURN_IF_ERROR(rows.Own(c.allocator()));
  return rows;
}

// Stores each row i at `index_of(i)`, which must exist.
template <typename IndexOf>
absl::Status StoreRows(ComputeContext& c, const Tensor& rows, TensorList& list, IndexOf index_of) {
  const Shape row = rows.shape().Slice(1);
  const int64_t row_elements = row.num_elements();
  for (int64_t i = 0; i < rows.shape()[0]; ++i) {
    TENON_RETURN_IF_ERROR(list.Set(index_of(i), rows.View(row, i * row_elements), c.allocator()));
  }
  return absl::OkStatus();
}

absl::Status FromTensor(ComputeContext& c) {
  if (c.input_type(0) == DType::kVariant) {
    TENON_RETURN_IF_ERROR(VariantsOf(c.input(0)).status());
    c.SetOutput(0, Tensor::Handle(DType::kVariant,
                                  Ref<TensorList>::Share(c.input(0).object<TensorList>())));
    return absl::OkStatus();
  }
  TENON_ASSIGN_OR_RETURN(TensorList* const list, NewList(c, 1));
  TENON_ASSIGN_OR_RETURN(const Tensor rows, TakeRows(c, 0));
  TENON_RETURN_IF_ERROR(list->Resize(rows.shape()[0], c.allocator()));
  return StoreRows(c, rows, *list, [](int64_t i) { return i; });
}

// The indices follow the tensor among the operands. A list that `grows` makes room for them.
absl::Status ScatterRows(ComputeContext& c, int operand, TensorList& list, bool grows) {
  const Tensor indices = c.input(operand + 1);
  TENON_ASSIGN_OR_RETURN(const Tensor rows, TakeRows(c, operand));
  if (indices.shape() != Shape{rows.shape()[0]}) {
    return InvalidArgument("indices ", indices.shape(), " must be one for each row of ", rows);
  }
  for (const int64_t index : indices.values<int32_t>()) {
    if (grows && index >= list.size()) TENON_RETURN_IF_ERROR(list.Resize(index + 1, c.allocator()));
    TENON_RETURN_IF_ERROR(list.CheckIndex(index));
  }
  return StoreRows(c, rows, list, [&](int64_t i) { return indices.data<int32_t>()[i]; });
}

absl::Status ScatterIntoNewList(ComputeContext& c) {
  int32_t size = -1;
  if (c.num_inputs() > 3) {
    TENON_ASSIGN_OR_RETURN(size, ScalarOf<int32_t>("num_elements", c.input(3)));
  }
  TENON_ASSIGN_OR_RETURN(TensorList* const list, NewList(c, 2));
  if (size != -1) TENON_RETURN_IF_ERROR(list->Resize(size, c.allocator()));
  return ScatterRows(c, 0, *list, size == -1);
}

absl::Status ScatterIntoExistingList(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
  return ScatterRows(c, 1, *list, true);
}

absl::Status Split(ComputeContext& c) {
  const Tensor lengths = c.input(2);
  TENON_RETURN_IF_ERROR(CheckRank("lengths", lengths.shape(), 1));
  TENON_ASSIGN_OR_RETURN(TensorList* const list, NewList(c, 1));
  TENON_ASSIGN_OR_RETURN(const Tensor rows, TakeRows(c, 0));
  Shape piece = rows.shape();
  const int64_t total = piece[0];
  const int64_t row_elements = piece.Product(1, piece.rank());
  int64_t first = 0;
  for (const int64_t length : lengths.values<int64_t>()) {
    if (length < 0 || length > total - first) {
      return InvalidArgument("the length ", length, " from row ", first, " is outside ", rows);
    }
    piece[0] = length;
    TENON_RETURN_IF_ERROR(list->PushBack(rows.View(piece, first * row_elements), c.allocator()));
    first += length;
  }
  if (first == total) return absl::OkStatus();
  return InvalidArgument("the lengths add up to ", first, ", not to the rows of ", rows);
}

absl::Status ConcatLists(ComputeContext& c) {
  const Tensor second = c.input(1);
  TENON_ASSIGN_OR_RETURN(const TensorList* more, ListOf(second));
  TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
  const int64_t first = list->size();
  TENON_RETURN_IF_ERROR(list->Resize(first + more->size(), c.allocator()));
  for (int64_t i = 0; i < more->size(); ++i) {
    if (!TensorList::IsSet((*more)[i])) continue;
    TENON_RETURN_IF_ERROR(list->Set(first + i, (*more)[i], c.allocator()));
  }
  return absl::OkStatus();
}

// Writes the `count` elements of `item` into `whole`, from the element at `offset`.
void WriteItem(const Tensor& item, int64_t count, Tensor& whole, int64_t offset) {
  const size_t element_bytes = SizeOf(whole.dtype());
  std::byte* to = whole.mutable_data() + offset * element_bytes;
  if (TensorList::IsSet(item)) {
    CopyBytes(item.data(), to, count * element_bytes);
    if (whole.dtype() == DType::kString) whole.KeepTextOf(item);
  } else {
    std::memset(to, 0, count * element_bytes);
  }
}

template <typename IndexOf>
absl::Status StackVariants(ComputeContext& c, const TensorList& list, int64_t count,
                           IndexOf index_of) {
  TENON_ASSIGN_OR_RETURN(TensorList* const variants, NewVariants(c, count));
  for (int64_t i = 0; i < count; ++i) {
    TENON_RETURN_IF_ERROR(list.CheckIndex(index_of(i)));
    const Tensor& item = list[index_of(i)];
    if (TensorList::IsSet(item)) TENON_RETURN_IF_ERROR(variants->Set(i, item, c.allocator()));
  }
  return absl::OkStatus();
}

// The result stacks the `count` items at `index_of(i)`. The last operand is an element shape.
template <typename IndexOf>
absl::Status StackItems(ComputeContext& c, const TensorList& list, int64_t count,
                        IndexOf index_of) {
  TENON_RETURN_IF_ERROR(list.CheckType(c.output_type(0)));
  if (c.output_type(0) == DType::kVariant) return StackVariants(c, list, count, index_of);
  TENON_ASSIGN_OR_RETURN(PartialShape shape, ElementShapeOf(list, c.input(c.num_inputs() - 1)));
  for (int64_t i = 0; i < count; ++i) {
    TENON_RETURN_IF_ERROR(list.CheckIndex(index_of(i)));
    const Tensor& item = list[index_of(i)];
    if (TensorList::IsSet(item)) TENON_RETURN_IF_ERROR(RefineShape(shape, item.shape()));
  }
  TENON_RETURN_IF_ERROR(CheckFullyKnown(shape));
  const int64_t item_elements = shape->num_elements();
  shape->Insert(0, count);
  TENON_ASSIGN_OR_RETURN(Tensor* const whole, c.AllocateOutput(0, *std::move(shape)));
  for (int64_t i = 0; i < count; ++i) {
    WriteItem(list[index_of(i)], item_elements, *whole, i * item_elements);
  }
  return absl::OkStatus();
}

struct Stack {
  int64_t num_elements = -1;

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
    if (num_elements != -1 && num_elements != list->size()) {
      return InvalidArgument("the list has ", list->size(), " items, not ", num_elements);
    }
    return StackItems(c, *list, list->size(), [](int64_t i) { return i; });
  }
};

absl::Status GatherItems(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
  const std::span<const int32_t> indices = c.input(1).values<int32_t>();
  return StackItems(c, *list, std::ssize(indices), [&](int64_t i) { return indices[i]; });
}

// What items have in common: all sizes but the first, and that too if it is known or they agree.
absl::StatusOr<Shape> CommonShape(const TensorList& list, const PartialShape& declared) {
  PartialShape row;
  int64_t length = kUnknownSize;
  if (declared) {
    TENON_RETURN_IF_ERROR(CheckHasAxes("each item", *declared));
    row = declared->Slice(1);
    length = (*declared)[0];
  }
  // As in TensorFlow, the items lend their length only when the other sizes are open too.
  bool infers_length = !IsKnown(length) && !(row && row->IsFullyKnown());
  for (int64_t i = 0; i < list.size(); ++i) {
    if (!TensorList::IsSet(list[i])) continue;
    const Shape& item = list[i].shape();
    TENON_RETURN_IF_ERROR(CheckHasAxes("each item", item));
    TENON_RETURN_IF_ERROR(RefineShape(row, item.Slice(1)));
    if (!infers_length) continue;
    infers_length = MayBeEqual(length, item[0]);
    length = infers_length ? item[0] : kUnknownSize;
  }
  TENON_RETURN_IF_ERROR(CheckFullyKnown(row));
  row->Insert(0, length);
  return *std::move(row);
}

// The results are the items end to end, and their lengths.
absl::Status ConcatItems(ComputeContext& c, const TensorList& list, const PartialShape& declared,
                         std::span<const int64_t> leading_dims) {
  TENON_RETURN_IF_ERROR(list.CheckType(c.output_type(0)));
  TENON_ASSIGN_OR_RETURN(Shape shape, CommonShape(list, declared));
  TENON_ASSIGN_OR_RETURN(Tensor* const lengths_result, c.AllocateOutput(1, {list.size()}));
  const std::span<int64_t> lengths = lengths_result->mutable_values<int64_t>();
  int64_t total = 0;
  for (int64_t i = 0; i < list.size(); ++i) {
    lengths[i] = TensorList::IsSet(list[i]) ? list[i].shape()[0] : shape[0];
    if (!IsKnown(lengths[i]) && i < std::ssize(leading_dims)) lengths[i] = leading_dims[i];
    if (!IsKnown(lengths[i])) return InvalidArgument("item ", i, " is unset, and has no length");
    total = AddSizes(total, lengths[i]);
  }
  shape[0] = total;
  const int64_t row_elements = shape.Product(1, shape.rank());
  TENON_ASSIGN_OR_RETURN(Tensor* const whole, c.AllocateOutput(0, std::move(shape)));
  for (int64_t i = 0, first = 0; i < list.size(); first += lengths[i++]) {
    WriteItem(list[i], lengths[i] * row_elements, *whole, first * row_elements);
  }
  return absl::OkStatus();
}

struct ConcatV1 {
  PartialShape element_shape;

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
    return ConcatItems(c, *list, element_shape, {});
  }
};

absl::Status ConcatV2(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
  TENON_ASSIGN_OR_RETURN(const PartialShape declared, ElementShapeOf(*list, c.input(1)));
  return ConcatItems(c, *list, declared, c.input(2).values<int64_t>());
}

}  // namespace

void RegisterListBulkOps(OpRegistry& ops) {
  ops.Add("TensorListFromTensor", "T, index -> variant", FromTensor, ResultsAreScalars)
      .Where("T", kStorableTypes);
  ops.Add("TensorListScatter", "T, int32, index -> variant", ScatterIntoNewList, ResultsAreScalars);
  ops.Add("TensorListScatterV2", "T, int32, index, int32 -> variant", ScatterIntoNewList,
          ResultsAreScalars);
  ops.Add("TensorListScatterIntoExistingList", "variant, T, int32 -> variant",
          ScatterIntoExistingList, ResultsAreScalars);
  ops.Add("TensorListSplit", "T, index, int64 -> variant", Split, ResultsAreScalars);
  ops.Add("TensorListConcatLists", "variant, variant -> variant", ConcatLists, ResultsAreScalars);
  ops.Add("TensorListStack", "variant, index -> T(element_dtype)", Stack{})
      .Where("T", kStorableTypes)
      .Attr("num_elements", &Stack::num_elements);
  ops.Add("TensorListGather", "variant, int32, index -> T(element_dtype)", GatherItems)
      .Where("T", kStorableTypes);
  ops.Add("TensorListConcat", "variant -> tensor: T(element_dtype), lengths: int64", ConcatV1{})
      .Attr("element_shape", &ConcatV1::element_shape);
  ops.Add("TensorListConcatV2", "variant, index, int64 -> tensor: T(element_dtype), lengths: int64",
          ConcatV2);
}

}  // namespace tenon
