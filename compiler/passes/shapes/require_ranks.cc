// Old graphs seldom declare their inputs' shapes, and nothing is fused where a rank is unknown. But
// most ops take only one rank: the image of a convolution has four axes, or the model fails. Where
// an op's shape rule refuses every other rank, an EnsureShape before it says so.
#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

// Every combination of their ranks is tried.
constexpr size_t kMaxUnranked = 2;

Shape UnknownSizes(int rank) { return Shape(Ints(rank, kUnknownSize)); }

// For each operand in `unranked`, the ranks under which the op can succeed. It stops looking once
// each has two.
llvm::SmallVector<llvm::SmallDenseSet<int>> AcceptedRanks(mlir::Operation* op, const BoundOp& bound,
                                                          llvm::ArrayRef<unsigned> unranked) {
  constexpr int kRanks = Shape::kMaxRank + 1;
  auto operands = llvm::map_to_vector<4>(op->getOperands(), StaticOperandOf);
  llvm::SmallVector<llvm::SmallDenseSet<int>> accepted(unranked.size());
  const auto is_open = [](const llvm::SmallDenseSet<int>& ranks) { return ranks.size() < 2; };
  const int combinations = unranked.size() == 1 ? kRanks : kRanks * kRanks;
  for (int i = 0; i < combinations && llvm::any_of(accepted, is_open); ++i) {
    const int ranks[kMaxUnranked] = {i % kRanks, i / kRanks};
    for (const auto [index, rank] : llvm::zip(unranked, ranks)) {
      operands[index].shape = UnknownSizes(rank);
    }
    if (!InferShapes(bound, operands).ok()) continue;
    for (auto [set, rank] : llvm::zip(accepted, ranks)) set.insert(rank);
  }
  return accepted;
}

bool RequireRanksOf(mlir::Operation* op) {
  if (DefOf(op) == nullptr || op->getNumRegions() > 0 || IsElementwise(op) ||
      Is(op, "EnsureShape")) {
    return false;
  }
  llvm::SmallVector<unsigned> unranked;
  for (mlir::OpOperand& operand : op->getOpOperands()) {
    if (RankOf(operand.get()) < 0) unranked.push_back(operand.getOperandNumber());
  }
  if (unranked.empty() || unranked.size() > kMaxUnranked) return false;
  const absl::StatusOr<std::unique_ptr<BoundOp>> bound = Bind(op);
  if (!bound.ok()) return false;
  Rewriter rewriter(op);
  bool changed = false;
  for (const auto& [index, ranks] : llvm::zip(unranked, AcceptedRanks(op, **bound, unranked))) {
    if (ranks.size() != 1) continue;
    op->setOperand(index, rewriter.Build("EnsureShape", op->getOperand(index),
                                         {{"shape", PartialShape(UnknownSizes(*ranks.begin()))}}));
    changed = true;
  }
  return changed;
}

}  // namespace

absl::Status RequireRanks(mlir::ModuleOp module) {
  // The ranks from one round can leave an op with few enough unknown ones for the next.
  constexpr int kMaxRounds = 3;
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed = false;
    module.walk([&](mlir::Operation* op) { changed |= RequireRanksOf(op); });
    if (!changed) break;
    TENON_RETURN_IF_ERROR(Simplify(module));
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
