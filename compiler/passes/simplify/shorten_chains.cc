// Two ops that one can do.
#include "compiler/ir/slices.h"
#include "compiler/passes/patterns/spellings.h"
#include "compiler/passes/simplify/simplify.h"

namespace tenon::compiler {
namespace {

// Whether the op only gives its operand another shape, and cannot fail.
bool OnlyReshapes(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Reshape", "ExpandDims", "Squeeze"}) ||
      !llvm::all_of(op->getOperands().drop_front(), IsConstant)) {
    return false;
  }
  return HaveSameCount(op->getOperand(0), op->getResult(0));
}

bool JoinReshapes(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"Reshape", "ExpandDims", "Squeeze"})) return false;
  mlir::Operation* first = op->getOperand(0).getDefiningOp();
  if (!OnlyReshapes(first)) return false;
  const mlir::Value input = first->getOperand(0);
  if (Is(op, "Reshape")) {
    return rewriter.Replace(op, rewriter.Rebuild(op, {input, op->getOperand(1)})->getResults());
  }
  return OnlyReshapes(op) && HaveSameShape(input, op->getResult(0)) && rewriter.Replace(op, input);
}

bool JoinTransposes(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<Ints> joined = PermutationOf(op);
  if (!joined) return false;
  mlir::Operation* first = op->getOperand(0).getDefiningOp();
  const std::optional<Ints> earlier = PermutationOf(first);
  if (!earlier) return false;
  for (int64_t& axis : *joined) axis = (*earlier)[axis];
  return rewriter.Replace(op, rewriter.Transpose(first->getOperand(0), *joined));
}

// Shape arithmetic packs sizes only to pick them out again.
bool PickFromPack(mlir::Operation* op, Rewriter& rewriter) {
  mlir::Operation* pack = op->getNumOperands() > 0 ? Producer(op->getOperand(0), "Pack") : nullptr;
  const std::optional<AxisSlice> slice = pack != nullptr ? AxisSliceOf(op) : std::nullopt;
  if (!slice || !slice->drops_axis) return false;
  const int rank = RankOf(pack->getResult(0));
  const auto matches = [&](mlir::Value part) { return HaveSameShape(part, pack->getOperand(0)); };
  return (Attr<int64_t>(pack, "axis") + rank) % rank == slice->axis &&
         llvm::all_of(pack->getOperands(), matches) &&
         rewriter.Replace(op, pack->getOperand(slice->first));
}

// A loop with maximum_iterations tests its counter against two limits.
bool JoinLimits(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "LogicalAnd")) return false;
  mlir::Operation* a = FusibleProducer(op->getOperand(0), "Less");
  mlir::Operation* b = FusibleProducer(op->getOperand(1), "Less");
  if (a == nullptr || b == nullptr || a->getOperand(0) != b->getOperand(0) ||
      !kIndexTypes.contains(DTypeOf(a->getOperand(0)))) {
    return false;
  }
  const mlir::Value limit = rewriter.Build("Minimum", {a->getOperand(1), b->getOperand(1)});
  return rewriter.Replace(op, rewriter.Rebuild(a, {a->getOperand(0), limit})->getResults());
}

// Moving the indices is less work than moving the rows that they look up.
bool TransposeIndices(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<Ints> permutation = PermutationOf(op);
  mlir::Operation* gather = permutation ? FusibleProducer(op->getOperand(0), "GatherV2") : nullptr;
  if (gather == nullptr || ConstantInt(gather->getOperand(2)) != 0 ||
      Attr<int64_t>(gather, "batch_dims") != 0) {
    return false;
  }
  const int index_rank = RankOf(gather->getOperand(1));
  if (index_rank < 2) return false;
  for (int axis = index_rank; axis < std::ssize(*permutation); ++axis) {
    if ((*permutation)[axis] != axis) return false;
  }
  permutation->resize(index_rank);
  const mlir::Value indices = rewriter.Transpose(gather->getOperand(1), *permutation);
  return rewriter.Replace(
      op, rewriter.Rebuild(gather, {gather->getOperand(0), indices, gather->getOperand(2)})
              ->getResults());
}

}  // namespace

bool ShortenChains(mlir::Operation* op, Rewriter& rewriter) {
  return JoinReshapes(op, rewriter) || JoinTransposes(op, rewriter) || PickFromPack(op, rewriter) ||
         JoinLimits(op, rewriter) || TransposeIndices(op, rewriter);
}

}  // namespace tenon::compiler
