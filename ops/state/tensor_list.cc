#include "ops/state/tensor_list.h"

#include <algorithm>
#include <limits>

namespace tenon {
namespace {

// A vector of sizes, or the scalar -1 for an unknown rank.
absl::StatusOr<PartialShape> DecodeShape(const Tensor& operand) {
  if (operand.rank() > 1 || operand.num_elements() > Shape::kMaxRank) {
    return InvalidArgument("element_shape must be a short vector, but is ", operand);
  }
  Ints sizes = IntsOf(operand);
  if (operand.rank() == 0) {
    if (sizes[0] == kUnknownSize) return PartialShape();
    return InvalidArgument("a scalar element_shape must be -1, not ", sizes[0]);
  }
  for (int64_t size : sizes) {
    if (size < kUnknownSize) return InvalidArgument("element_shape holds the size ", size);
  }
  return PartialShape(Shape(std::move(sizes)));
}

TensorList* SetListOutput(ComputeContext& c, Ref<TensorList> list) {
  TensorList* pointer = list.get();
  c.SetOutput(0, Tensor::Handle(DType::kVariant, std::move(list)));
  return pointer;
}

}  // namespace

TensorList::TensorList(const TensorList& other)
    : Container(other),
      element_shape_(other.element_shape_),
      max_size_(other.max_size_),
      dtype_(other.dtype_) {}

absl::StatusOr<Ref<TensorList>> TensorList::Clone(Allocator* allocator) const {
  auto copy = Ref<TensorList>::Adopt(new TensorList(*this));
  TENON_RETURN_IF_ERROR(copy->Resize(size(), allocator));
  std::ranges::copy(items_, copy->items_.begin());
  return copy;
}

absl::Status TensorList::Resize(int64_t size, Allocator* allocator) {
  if (size < 0 || size > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("a list cannot have ", size, " items");
  }
  if (std::cmp_greater(size, items_.capacity())) {
    const size_t capacity = std::max<size_t>(size, 2 * items_.capacity());
    TENON_RETURN_IF_ERROR(slots_.GrowTo(capacity * sizeof(Tensor), allocator));
    items_.reserve(capacity);
  }
  items_.resize(size);
  return absl::OkStatus();
}

absl::Status TensorList::Set(int64_t index, Tensor item, Allocator* allocator) {
  TENON_RETURN_IF_ERROR(CheckType(item.dtype()));
  if (element_shape_ && !MayBeEqual(*element_shape_, item.shape())) {
    return InvalidArgument("the item ", item, " does not fit the element shape ", *element_shape_);
  }
  TENON_RETURN_IF_ERROR(Admit(item, allocator));
  dtype_ = item.dtype();
  items_[index] = std::move(item);
  return absl::OkStatus();
}

absl::Status TensorList::PushBack(Tensor item, Allocator* allocator) {
  if (max_size_ != kUnlimited && size() >= max_size_) {
    return InvalidArgument("the list is full: its max_num_elements is ", max_size_);
  }
  TENON_RETURN_IF_ERROR(Resize(size() + 1, allocator));
  return Set(size() - 1, std::move(item), allocator);
}

absl::StatusOr<const TensorList*> ListOf(const Tensor& handle) {
  if (const TensorList* list = handle.object<TensorList>()) return list;
  return InvalidArgument("the handle is not that of a tensor list");
}

absl::StatusOr<TensorList*> ForwardList(ComputeContext& c) {
  Tensor handle = c.TakeInput(0);
  TensorList* list = handle.object<TensorList>();
  if (list == nullptr) return ListOf(handle).status();
  if (list->unique()) {
    c.SetOutput(0, std::move(handle));
    return list;
  }
  TENON_ASSIGN_OR_RETURN(Ref<TensorList> copy, list->Clone(c.allocator()));
  return SetListOutput(c, std::move(copy));
}

absl::StatusOr<TensorList*> NewList(ComputeContext& c, int shape_operand, int64_t max_size) {
  TENON_ASSIGN_OR_RETURN(PartialShape shape, DecodeShape(c.input(shape_operand)));
  return SetListOutput(c, MakeRef<TensorList>(std::move(shape), max_size));
}

absl::StatusOr<const TensorList*> VariantsOf(const Tensor& handle) {
  const TensorList* list = handle.object<TensorList>();
  if (list != nullptr && handle.shape() == Shape{list->size()}) return list;
  return InvalidArgument("needs a vector of variants, not ", handle);
}

absl::StatusOr<TensorList*> NewVariants(ComputeContext& c, int64_t size) {
  const Ref<TensorList> list = MakeRef<TensorList>(Shape{});
  TENON_RETURN_IF_ERROR(list->Resize(size, c.allocator()));
  c.SetOutput(0, Tensor::Wrap(DType::kVariant, {size}, nullptr, list));
  return list.get();
}

absl::Status RefineShape(PartialShape& shape, const Shape& more) {
  if (shape == more) return absl::OkStatus();
  if (shape && !MayBeEqual(*shape, more)) {
    return InvalidArgument("the element shapes ", *shape, " and ", more, " differ");
  }
  shape = shape ? MergeShapes(*shape, more) : more;
  return absl::OkStatus();
}

absl::StatusOr<PartialShape> ElementShapeOf(const TensorList& list, const Tensor& operand) {
  TENON_ASSIGN_OR_RETURN(PartialShape shape, DecodeShape(operand));
  if (list.element_shape()) TENON_RETURN_IF_ERROR(RefineShape(shape, *list.element_shape()));
  return shape;
}

absl::Status CheckFullyKnown(const PartialShape& element_shape) {
  if (element_shape && element_shape->IsFullyKnown()) return absl::OkStatus();
  return InvalidArgument("no item is set, and the element shape ", element_shape,
                         " is not fully known");
}

}  // namespace tenon
