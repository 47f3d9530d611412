// The lists behind tf.TensorArray, tf.map_fn and recurrent layers.
#ifndef TENON_OPS_STATE_TENSOR_LIST_H_
#define TENON_OPS_STATE_TENSOR_LIST_H_

#include <cstdint>
#include <vector>

#include "ops/state/container.h"
#include "runtime/allocator.h"
#include "tenon/op_context.h"

namespace tenon {

// Items that were never set hold nothing, and read as zeros.
class TensorList final : public Container {
 public:
  static constexpr int64_t kUnlimited = -1;

  // The items take the type of the first one stored.
  explicit TensorList(PartialShape element_shape, int64_t max_size = kUnlimited)
      : element_shape_(std::move(element_shape)), max_size_(max_size) {}

  const PartialShape& element_shape() const { return element_shape_; }
  int64_t size() const { return std::ssize(items_); }
  const Tensor& operator[](int64_t index) const { return items_[index]; }
  static bool IsSet(const Tensor& item) { return item.dtype() != DType::kInvalid; }

  absl::Status CheckType(DType dtype) const {
    if (dtype == dtype_ || dtype_ == DType::kInvalid) return absl::OkStatus();
    return InvalidArgument("the list holds ", dtype_, ", not ", dtype);
  }
  absl::Status CheckIndex(int64_t index) const {
    if (index >= 0 && index < size()) return absl::OkStatus();
    return InvalidArgument("index ", index, " is outside a list of ", size(), " items");
  }

  absl::StatusOr<Ref<TensorList>> Clone(Allocator* allocator) const;
  absl::Status Resize(int64_t size, Allocator* allocator);
  // `index` must exist.
  absl::Status Set(int64_t index, Tensor item, Allocator* allocator);
  absl::Status PushBack(Tensor item, Allocator* allocator);

 private:
  TensorList(const TensorList& other);  // Without the items.

  PartialShape element_shape_;
  int64_t max_size_;
  DType dtype_ = DType::kInvalid;
  Reservation slots_;
  std::vector<Tensor> items_;
};

absl::StatusOr<const TensorList*> ListOf(const Tensor& handle);

// Makes operand 0 result 0, and gives its list to be changed: in place if nothing else has it.
absl::StatusOr<TensorList*> ForwardList(ComputeContext& c);

// Makes result 0 a new list, whose element shape is in operand `shape_operand`.
absl::StatusOr<TensorList*> NewList(ComputeContext& c, int shape_operand,
                                    int64_t max_size = TensorList::kUnlimited);

// A vector of variants is a handle of the shape [size] to a list of them. Only the ops that call
// these two can make or read one.
absl::StatusOr<const TensorList*> VariantsOf(const Tensor& handle);
absl::StatusOr<TensorList*> NewVariants(ComputeContext& c, int64_t size);  // As result 0.

// Adds what `more` says to `shape`.
absl::Status RefineShape(PartialShape& shape, const Shape& more);

// What the list and an element_shape operand together say about items.
absl::StatusOr<PartialShape> ElementShapeOf(const TensorList& list, const Tensor& operand);

// Fails unless all of it is known.
absl::Status CheckFullyKnown(const PartialShape& element_shape);

}  // namespace tenon

#endif  // TENON_OPS_STATE_TENSOR_LIST_H_
