// Using one op outside any program, as constant folding, shape inference and tests do.
#ifndef TENON_RUNTIME_EVALUATE_H_
#define TENON_RUNTIME_EVALUATE_H_

#include <span>
#include <vector>

#include "runtime/op_environment.h"
#include "tenon/op_registry.h"

namespace tenon {

// Runs a planned or dynamic op on `inputs`, which it treats as constants.
absl::StatusOr<std::vector<Tensor>> Evaluate(const BoundOp& op, std::span<const Tensor> inputs,
                                             OpEnvironment& environment);

// What the compiler knows of an operand.
struct StaticOperand {
  PartialShape shape;
  Tensor value;              // Holds nothing if it is unknown.
  bool has_symbols = false;  // The value is integers, and those below -1 name unknown sizes.
};

struct Inference {
  std::vector<PartialShape> shapes;
  double flops = 0;  // As the op states them; meaningful only if all sizes were known.
};

// Runs the op's shape rule. An error means that the op would fail on any such operands.
absl::StatusOr<Inference> InferShapes(const BoundOp& op, std::span<const StaticOperand> operands);

}  // namespace tenon

#endif  // TENON_RUNTIME_EVALUATE_H_
