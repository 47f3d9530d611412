// What one op does, whichever of TensorFlow's names and attributes spell it. Each function takes a
// null op too. For slices and joins, see ir/slices.h and ir/columns.h.
#ifndef TENON_COMPILER_PASSES_PATTERNS_SPELLINGS_H_
#define TENON_COMPILER_PASSES_PATTERNS_SPELLINGS_H_

#include <optional>

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

// A MatMul or any BatchMatMul, whose operands and result have one element type.
struct MatrixProduct {
  mlir::Value a;
  mlir::Value b;
  bool transposes_a;  // A batched product of complex numbers also conjugates.
  bool transposes_b;
  bool broadcasts;  // It takes operands of different ranks.
};
std::optional<MatrixProduct> MatrixProductOf(mlir::Operation* op);

// Nothing unless `op` is a Transpose, by constant axes from 0 up, that is sure to succeed.
std::optional<Ints> PermutationOf(mlir::Operation* op);

// table[ids], along the first axis.
struct RowGather {
  mlir::Value table;
  mlir::Value ids;  // Of int32 or int64.
};
std::optional<RowGather> RowGatherOf(mlir::Value value);

// shape(tensor)[axis], as a scalar.
struct Measurement {
  mlir::Value tensor;
  int axis;
};
std::optional<Measurement> MeasurementOf(mlir::Value value);

// A BiasAdd along the last axis. It is a sum that refuses to broadcast its bias.
bool IsLastAxisBiasAdd(mlir::Operation* op);

// A random op with a seed, whose generator belongs to its node. A copy repeats its numbers.
bool IsSeeded(mlir::Operation* op);

inline bool IsScalar(mlir::Value value, double number) {
  return RankOf(value) == 0 && UniformValue(value) == number;
}

// Of an op's two operands, one of which is `x`.
inline mlir::Value OtherOperand(mlir::Operation* op, mlir::Value x) {
  return op->getOperand(op->getOperand(0) == x ? 1 : 0);
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PATTERNS_SPELLINGS_H_
