// Makes the transposes around a product of two variable operands, as in attention, its strides.
#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"

namespace tenon::compiler {
namespace {

using Axes = std::vector<int64_t>;

Axes Identity(int rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// Nothing unless `op` is a Transpose by a constant permutation of `rank` axes.
std::optional<Axes> PermutationOf(mlir::Operation* op, int rank) {
  if (!Is(op, "Transpose") || RankOf(op->getOperand(1)) != 1) return std::nullopt;
  const std::optional<Ints> axes = ConstantInts(op->getOperand(1));
  if (!axes || !std::ranges::is_permutation(*axes, Identity(rank))) return std::nullopt;
  return Axes(axes->begin(), axes->end());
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
  if (const std::optional<Axes> axes = PermutationOf(transpose, rank);
      axes && std::max((*axes)[rank - 1], (*axes)[rank - 2]) == rank - 1) {
    operand = {transpose->getOperand(0), *axes};
  }
  if (adjoint) std::swap(operand.axes[rank - 1], operand.axes[rank - 2]);
  return operand;
}

bool AbsorbTransposes(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"BatchMatMulV2", "BatchMatMulV3"})) return false;
  const int rank = RankOf(op->getOperand(0));
  const auto fits = [&](mlir::Value value) {
    return DTypeOf(value) == DType::kFloat32 && RankOf(value) == rank;
  };
  if (rank < 2 || !llvm::all_of(op->getOperands(), fits) || !fits(op->getResult(0))) return false;
  const Operand a = LookThroughTranspose(op->getOperand(0), Attr<bool>(op, "adj_x"));
  const Operand b = LookThroughTranspose(op->getOperand(1), Attr<bool>(op, "adj_y"));

  mlir::Operation* last = SoleUser(op->getResult(0));
  std::optional<Axes> result_axes = PermutationOf(last, rank);
  if (!result_axes || result_axes->back() != rank - 1) {
    if (a.value == op->getOperand(0) && b.value == op->getOperand(1)) return false;
    last = op;
    result_axes = Identity(rank);
  }
  return rewriter.Replace(
      last,
      rewriter.Build("_TransposedMatMul", {a.value, b.value},
                     {{"a_axes", a.axes}, {"b_axes", b.axes}, {"result_axes", *result_axes}}));
}

}  // namespace

absl::Status AbsorbMatMulTransposes(mlir::ModuleOp module) {
  ApplyRules(module, {AbsorbTransposes});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
