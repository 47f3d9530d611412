#include "compiler/pipeline.h"

#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/lower/lower.h"
#include "compiler/notices.h"
#include "compiler/passes/passes.h"
#include "compiler/quant/quant.h"

namespace tenon::compiler {
namespace {

using enum When;

absl::Status RemoveUnreachable(mlir::ModuleOp module) {
  RemoveUnreachableFunctions(module);
  return absl::OkStatus();
}

absl::Status CutStreamsByDefault(mlir::ModuleOp module) { return CutStreams(module, std::nullopt); }

constexpr Pass kSimplify = {"tenon-simplify", kOptimizing, Simplify,
                            "Infer shapes, fold constants and simplify, until nothing changes"};

// From tenon-inline to tenon-outline, control flow is in regions and unknown sizes have names.
// clang-format off
constexpr Pass kTfPasses[] = {
    {"tenon-inline-seeded", kAlways, InlineSeeded, "Give each call its own seeded random ops"},
    {"tenon-inline", kOptimizing, Inline, "Inline calls, and give control flow its region form"},
    {"tenon-infer-shapes", kNever, InferShapesAndSizes, "Infer shapes, and name unknown sizes"},
    kSimplify,
    {"tenon-freeze-variables", kOptimizing, FreezeVariables, "Make unwritten variables constants"},
    {"tenon-require-ranks", kOptimizing, RequireRanks, "Give operands the one rank that can work"},
    {"tenon-recognize-idioms", kFusing, RecognizeIdioms, "Find the ops that XLA programs spell out"},
    {"tenon-lower-einsums", kFusing, LowerEinsums, "Make plain products of Einsums with weights"},

    // Features. Sparse tensors hide that examples are independent, so they go before that proof.
    {"tenon-split-parsing", kFusing, SplitParsing, "Parse tf.Examples in steps that can be planned"},
    {"tenon-fuse-bags", kFusing, FuseBags, "Turn each embedding bag into one op"},
    {"tenon-find-independent-rows", kOptimizing, FindIndependentRows, "Mark what is safe to batch"},

    // Loops, and doing less work.
    {"tenon-optimize-loops", kOptimizing, OptimizeLoops, "Take work and lists out of loops"},
    {"tenon-push-slices", kOptimizing, PushSlices, "Compute only the rows that a slice reads"},
    {"tenon-simplify-windows", kFusing, SimplifyWindows, "Absorb padding and batch norms"},
    {"tenon-push-strides-up", kFusing, PushStridesUp, "Compute only the pixels that a stride reads"},

    // 8-bit weights.
    {"tenon-narrow-products", kFusing, quant::NarrowProducts, "Multiply 8-bit operands as they are"},

    // Sideways fusion.
    {"tenon-widen-columns", kFusing, WidenColumns, "Join like columns before they are transformed"},
    {"tenon-fuse-gathers", kFusing, FuseGathers, "Turn sibling embedding lookups into one op"},

    // Matmul and convolution: epilogues and packing.
    {"tenon-fuse-matmuls", kFusing, FuseMatMuls, "Pack constant weights, and fuse dense layers"},
    {"tenon-merge-matmuls", kFusing, MergeMatMuls, "Merge dense layers that lie side by side"},
    {"tenon-absorb-matmul-transposes", kFusing, AbsorbMatMulTransposes,
     "Make the transposes around a batched product its strides"},
    {"tenon-fuse-convolutions", kFusing, FuseConvolutions, "Pack filters, and fuse what follows"},
    {"tenon-widen-weights-at-load", kFusing, quant::WidenWeightsAtLoad, "Dequantize weights once"},

    // Elementwise fusion.
    {"tenon-respell-arithmetic", kFusing, RespellArithmetic, "Expand powers, PReLUs and pooling"},
    {"tenon-fuse-elementwise", kFusing, FuseElementwise, "Turn runs of float ops into _Fused ops"},

    kSimplify,
    {"tf-mlrt-while-to-map-fn", kOptimizing, WhileToMapFn, "Make maps of independent trips"},
    {"tenon-outline", kAlways, Outline, "Turn regions into functions"},
};

constexpr Pass kLoweringPasses[] = {
    {"tenon-lower-loops", kAlways, LowerLoops, "Move each loop's condition to the end of its body"},
    {"tenon-remove-unreachable", kAlways, RemoveUnreachable, "Drop functions that nothing calls"},
    {"tenon-schedule", kOptimizing, Schedule, "Order ops so that runs of planned ops are long"},
    {"tf-mlrt-assign-op-key", kAlways, AssignOpKeys, "Number the nodes"},
    {"tf-mlrt-parallelization", kOptimizing, CutStreamsByDefault, "Cut functions into streams"},
    {"tf-to-mlrt", kAlways, LowerToMlrt, "Lower the tf dialect to tf_mlrt and mlrt"},
    {"tf-mlrt-fuse", kOptimizing, FuseAwaits, "Merge adjacent awaits"},
};
// clang-format on

// What --emit=tf_mlrt prints has had its passes, and its order of ops means something.
bool IsLowered(mlir::ModuleOp module) {
  bool lowered = false;
  module.walk([&](mlir::Operation* op) {
    const llvm::StringRef name = op->getName().getStringRef();
    lowered |= name.contains("mlrt.") && name != "tf_mlrt.tf_map_fn";
  });
  return lowered;
}

}  // namespace

std::span<const Pass> TfPasses() { return kTfPasses; }
std::span<const Pass> LoweringPasses() { return kLoweringPasses; }

absl::Status RunPipeline(mlir::ModuleOp module, MlirStage stage, const CompileOptions& options) {
  const When most = !options.optimize || IsLowered(module) ? kAlways
                    : options.fuse                         ? kFusing
                                                           : kOptimizing;
  const auto run = [&](std::span<const Pass> passes) {
    for (const Pass& pass : passes) {
      if (pass.when > most) continue;
      Announce(options, pass.summary);
      TENON_RETURN_IF_ERROR(pass.run(module));
      ReleaseUnusedConstants(module);
    }
    return absl::OkStatus();
  };
  TENON_RETURN_IF_ERROR(run(kTfPasses));
  return stage == MlirStage::kTf ? absl::OkStatus() : run(kLoweringPasses);
}

}  // namespace tenon::compiler
