#include "compiler/passes/simplify.h"

#include "compiler/passes/passes.h"

namespace tenon::compiler {

absl::Status InferShapesOnce(mlir::ModuleOp module) {
  InferShapesAndSizes(module);
  return absl::OkStatus();
}

absl::Status Simplify(mlir::ModuleOp module) {
  // Shapes make constants and constants make shapes, but real models settle in a few rounds.
  constexpr int kMaxRounds = 12;
  InferShapesAndSizes(module);
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed =
        ApplyRules(module, {RemoveNoOps, FoldConstants, ShortenChains, SimplifyControlFlow});
    changed |= MergeTwins(module);
    if (!changed) break;
    InferShapesAndSizes(module);
    ReleaseUnusedConstants(module);
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
