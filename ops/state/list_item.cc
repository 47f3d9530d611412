// Ops that make a tensor list, ask about one, or touch one item of it.
#include <cstring>

#include "ops/operands.h"
#include "ops/results.h"
#include "ops/state/state_ops.h"
#include "ops/state/tensor_list.h"

namespace tenon {
namespace {

absl::Status Empty(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const int32_t max_size, ScalarOf<int32_t>("max_num_elements", c.input(1)));
  return NewList(c, 0, max_size).status();
}

absl::Status Reserve(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const int32_t size, ScalarOf<int32_t>("num_elements", c.input(1)));
  TENON_ASSIGN_OR_RETURN(TensorList* const list, NewList(c, 0));
  return list->Resize(size, c.allocator());
}

absl::Status Resize(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const int32_t size, ScalarOf<int32_t>("size", c.input(1)));
  TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
  return list->Resize(size, c.allocator());
}

absl::Status Length(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
  c.SetOutput(0, Tensor::Scalar(static_cast<int32_t>(list->size())));
  return absl::OkStatus();
}

absl::Status ElementShape(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
  const PartialShape& known = list->element_shape();
  return SetIndexOutput(c, 0, known.value_or(Shape{kUnknownSize}), /*is_scalar=*/!known);
}

// Sets result `output` to an item. If that is unset, its shape comes from the last operand, from
// the list, or else from the other items.
absl::Status ReadItem(ComputeContext& c, const TensorList& list, int64_t index, int output) {
  TENON_RETURN_IF_ERROR(list.CheckType(c.output_type(output)));
  TENON_RETURN_IF_ERROR(list.CheckIndex(index));
  if (TensorList::IsSet(list[index])) [[likely]] {
    c.SetOutput(output, list[index]);
    return absl::OkStatus();
  }
  TENON_ASSIGN_OR_RETURN(PartialShape shape, ElementShapeOf(list, c.input(c.num_inputs() - 1)));
  if (!shape || !shape->IsFullyKnown()) {
    for (int64_t i = 0; i < list.size(); ++i) {
      if (TensorList::IsSet(list[i])) TENON_RETURN_IF_ERROR(RefineShape(shape, list[i].shape()));
    }
    TENON_RETURN_IF_ERROR(CheckFullyKnown(shape));
  }
  TENON_ASSIGN_OR_RETURN(Tensor* const zeros, c.AllocateOutput(output, *std::move(shape)));
  std::memset(zeros->mutable_data(), 0, zeros->num_bytes());
  return absl::OkStatus();
}

absl::Status GetItem(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const TensorList* list, ListOf(c.input(0)));
  TENON_ASSIGN_OR_RETURN(const int32_t index, ScalarOf<int32_t>("index", c.input(1)));
  return ReadItem(c, *list, index, 0);
}

struct SetItem {
  bool grows = false;

  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreScalars(c); }
  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const int64_t index, ScalarOf<int32_t>("index", c.input(1)));
    Tensor item = c.TakeInput(2);
    TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
    if (grows && index >= list->size()) {
      TENON_RETURN_IF_ERROR(list->Resize(index + 1, c.allocator()));
    }
    TENON_RETURN_IF_ERROR(list->CheckIndex(index));
    return list->Set(index, std::move(item), c.allocator());
  }
};

absl::Status PushBack(ComputeContext& c) {
  Tensor item = c.TakeInput(1);
  TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
  return list->PushBack(std::move(item), c.allocator());
}

absl::Status PopBack(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(TensorList* const list, ForwardList(c));
  if (list->size() == 0) return InvalidArgument("cannot pop from an empty list");
  TENON_RETURN_IF_ERROR(ReadItem(c, *list, list->size() - 1, 1));
  return list->Resize(list->size() - 1, c.allocator());
}

}  // namespace

void RegisterListItemOps(OpRegistry& ops) {
  ops.Add("EmptyTensorList", "index, int32 -> variant", Empty, ResultsAreScalars);
  ops.Add("TensorListReserve", "index, int32 -> variant", Reserve, ResultsAreScalars);
  ops.Add("TensorListResize", "variant, int32 -> variant", Resize, ResultsAreScalars);
  ops.Add("TensorListLength", "variant -> int32", Length, ResultsAreScalars);
  ops.Add("TensorListElementShape", "variant -> index(shape_type)", ElementShape);
  ops.Add("TensorListGetItem", "variant, int32, index -> T(element_dtype)", GetItem)
      .Where("T", kStorableTypes);
  ops.Add("TensorListSetItem", "variant, int32, T -> variant", SetItem{})
      .Where("T", kStorableTypes)
      .Attr("resize_if_index_out_of_bounds", &SetItem::grows);
  ops.Add("TensorListPushBack", "variant, T -> variant", PushBack, ResultsAreScalars)
      .Where("T", kStorableTypes);
  ops.Add("TensorListPopBack", "variant, index -> output_handle: variant, tensor: T(element_dtype)",
          PopBack)
      .Where("T", kStorableTypes);
}

}  // namespace tenon
