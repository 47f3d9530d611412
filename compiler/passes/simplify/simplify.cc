#include "compiler/passes/simplify/simplify.h"

#include "compiler/passes/passes.h"

namespace tenon::compiler {

absl::Status Simplify(mlir::ModuleOp module) {
  // Shapes make constants and constants make shapes, but real models settle in a few rounds.
  constexpr int kMaxRounds = 12;
  TENON_RETURN_IF_ERROR(InferShapesAndSizes(module));
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed =
        ApplyRules(module, {RemoveNoOps, FoldConstants, ShortenChains, SimplifyControlFlow});
    changed |= MergeTwins(module);
    if (!changed) break;
    TENON_RETURN_IF_ERROR(InferShapesAndSizes(module));
    ReleaseUnusedConstants(module);
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
