// Makes the transposes around a product of two variable operands, as in attention, its strides.
#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

using Axes = std::vector<int64_t>;

Axes Identity(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

struct Operand {
  mlir::Value value;
  Axes axes;
};

// A Transpose stays if it takes the last axis out of the matrices, whose elements would then be
// gathered one by one.
Operand LookThroughTranspose(mlir::Value value, bool adjoint) {
  const int rank = RankOf(value);
  Operand operand = {value, Identity(rank)};
  mlir::Operation* transpose = FusibleProducer(value, "Transpose");
  if (const std::optional<Ints> axes = PermutationOf(transpose);
      axes && std::max((*axes)[rank - 1], (*axes)[rank - 2]) == rank - 1) {
    operand = {transpose->getOperand(0), Axes(axes->begin(), axes->end())};
  }
  if (adjoint) std::swap(operand.axes[rank - 1], operand.axes[rank - 2]);
  return operand;
}

bool AbsorbTransposes(mlir::Operation* op, Rewriter& rewriter) {
  const std::optional<MatrixProduct> product = MatrixProductOf(op);
  if (!product || !product->broadcasts || DTypeOf(product->a) != DType::kFloat32) return false;
  const int rank = RankOf(op->getResult(0));
  if (rank < 2 || RankOf(product->a) != rank || RankOf(product->b) != rank) return false;
  const Operand a = LookThroughTranspose(product->a, product->transposes_a);
  const Operand b = LookThroughTranspose(product->b, product->transposes_b);

  mlir::Operation* last = op;
  Axes result_axes = Identity(rank);
  mlir::Operation* user = SoleUser(op->getResult(0));
  if (const std::optional<Ints> axes = PermutationOf(user); axes && axes->back() == rank - 1) {
    last = user;
    result_axes.assign(axes->begin(), axes->end());
  }
  if (last == op && a.value == product->a && b.value == product->b) return false;
  return rewriter.Replace(
      last, rewriter.Build("_TransposedMatMul", {a.value, b.value},
                           {{"a_axes", a.axes}, {"b_axes", b.axes}, {"result_axes", result_axes}}));
}

}  // namespace

absl::Status AbsorbMatMulTransposes(mlir::ModuleOp module) {
  ApplyRules(module, {AbsorbTransposes});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
