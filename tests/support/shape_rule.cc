#include "tests/support/shape_rule.h"

#include <algorithm>
#include <vector>

#include "runtime/evaluate.h"

namespace tenon {

absl::Status CheckShapeRule(const BoundOp& op, std::span<const Tensor> inputs,
                            std::span<const Tensor> outputs) {
  for (const int hidden_axes : {Shape::kMaxRank, 1}) {
    std::vector<int64_t> named_sizes;
    std::vector<StaticOperand> operands;
    for (const Tensor& input : inputs) {
      StaticOperand& operand = operands.emplace_back(StaticOperand{input.shape()});
      if (op.reads_value(static_cast<int>(operands.size()) - 1)) {
        operand.value = input;
        continue;
      }
      for (int axis = 0; axis < std::min(hidden_axes, input.rank()); ++axis) {
        (*operand.shape)[axis] = kFirstSymbol - std::ssize(named_sizes);
        named_sizes.push_back(input.shape()[axis]);
      }
    }
    const absl::StatusOr<Inference> inference = InferShapes(op, operands);
    if (!inference.ok()) {
      return Internal("the shape rule of ", op.def().name(),
                      " refuses unknown sizes: ", inference.status().message());
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!inference->shapes[i]) continue;
      Shape shape = *inference->shapes[i];
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] <= kFirstSymbol) shape[axis] = named_sizes.at(kFirstSymbol - shape[axis]);
      }
      if (!MayBeEqual(shape, outputs[i].shape())) {
        return Internal("the shape rule of ", op.def().name(), " gives ", shape, " for ",
                        outputs[i]);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon
