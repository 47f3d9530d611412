// Python's indexing, for the ops that read or write through it.
#ifndef TENON_OPS_ARRAY_STRIDED_SLICE_H_
#define TENON_OPS_ARRAY_STRIDED_SLICE_H_

#include <cstdint>
#include <string_view>

#include "tenon/op_registry.h"

namespace tenon {

struct SliceMasks {
  absl::Status Check() const;

  int64_t begin_mask = 0;
  int64_t end_mask = 0;
  int64_t ellipsis_mask = 0;
  int64_t new_axis_mask = 0;
  int64_t shrink_axis_mask = 0;
};

// Takes a tensor, begin, end and strides, and gives the slice. With a fifth operand, it gives the
// tensor with that in place of the slice. The masks must have passed Check.
absl::Status PrepareStridedSlice(PrepareContext& c, const SliceMasks& masks);

// Adds an op that derives from SliceMasks.
template <typename Op>
OpBuilder<Op> AddStridedSlice(OpRegistry& ops, std::string_view name, std::string_view signature) {
  return ops.Add(name, signature, Op{})
      .Where("Index", kIndexTypes | TypeSet{DType::kInt16})
      .Attr("begin_mask", &SliceMasks::begin_mask)
      .Attr("end_mask", &SliceMasks::end_mask)
      .Attr("ellipsis_mask", &SliceMasks::ellipsis_mask)
      .Attr("new_axis_mask", &SliceMasks::new_axis_mask)
      .Attr("shrink_axis_mask", &SliceMasks::shrink_axis_mask);
}

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_STRIDED_SLICE_H_
