// Small tensors that are known at compile time, perhaps only as the names of unknown sizes.
#ifndef TENON_COMPILER_PASSES_SHAPES_SYMBOLIC_VALUES_H_
#define TENON_COMPILER_PASSES_SHAPES_SYMBOLIC_VALUES_H_

#include <span>
#include <vector>

#include "mlir/IR/Operation.h"
#include "runtime/evaluate.h"

namespace tenon::compiler {

// Fills in the values of `results`, whose shapes are set, as far as they follow from `operands`.
// Sizes are followed from Shape and its kin through ops that only move elements, by running their
// kernels on the names.
void InferValues(mlir::Operation* op, std::span<const StaticOperand> operands,
                 std::span<StaticOperand> results);

inline bool HasValue(const StaticOperand& operand) {
  return operand.value.dtype() != DType::kInvalid;
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_SHAPES_SYMBOLIC_VALUES_H_
