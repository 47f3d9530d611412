// Reading MLIR text.
#ifndef TENON_COMPILER_SOURCE_PARSE_H_
#define TENON_COMPILER_SOURCE_PARSE_H_

#include <optional>
#include <string>

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tenon/status.h"

namespace tenon::compiler {

// A syntax error gives its file, line and column, which count from the start of the whole text even
// if `section` picks a part. A NUL must follow `text`.
absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> Parse(llvm::StringRef text,
                                                        const std::string& path,
                                                        std::optional<int> section,
                                                        mlir::MLIRContext& context);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_SOURCE_PARSE_H_
