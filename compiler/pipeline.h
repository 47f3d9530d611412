// The order of the passes.
#ifndef TENON_COMPILER_PIPELINE_H_
#define TENON_COMPILER_PIPELINE_H_

#include <span>
#include <string_view>

#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

enum class When : uint8_t {
  kAlways,
  kOptimizing,
  kFusing,  // And optimizing.
  kNever,   // Only in tenon-opt.
};

struct Pass {
  std::string_view flag;  // In tenon-opt.
  When when;
  absl::Status (*run)(mlir::ModuleOp module);
  std::string_view summary;
};

// From an imported module to the optimized, functional tf dialect.
std::span<const Pass> TfPasses();

// From there to the tf_mlrt and mlrt dialects.
std::span<const Pass> LoweringPasses();

// Takes an imported module to `stage`.
absl::Status RunPipeline(mlir::ModuleOp module, MlirStage stage, const CompileOptions& options);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PIPELINE_H_
