// The passes from the functional tf dialect down to tf_mlrt. pipeline.cc orders and describes them.
#ifndef TENON_COMPILER_LOWER_LOWER_H_
#define TENON_COMPILER_LOWER_LOWER_H_

#include <optional>

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

inline constexpr llvm::StringLiteral kOpKey = "__op_key";

absl::Status LowerLoops(mlir::ModuleOp module);
absl::Status Schedule(mlir::ModuleOp module);
absl::Status AssignOpKeys(mlir::ModuleOp module);
// `cost_threshold` overrides the module's and the functions' own.
absl::Status CutStreams(mlir::ModuleOp module, std::optional<int64_t> cost_threshold);
absl::Status LowerToMlrt(mlir::ModuleOp module);
absl::Status FuseAwaits(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_LOWER_LOWER_H_
