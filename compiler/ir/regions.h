// Questions about regions that have not been checked yet.
#ifndef TENON_COMPILER_IR_REGIONS_H_
#define TENON_COMPILER_IR_REGIONS_H_

#include "compiler/ir/ops.h"

namespace tenon::compiler {

inline bool IsOneBlockEndingWith(mlir::Region& region, llvm::StringRef terminator) {
  return region.hasOneBlock() && !region.front().empty() &&
         YieldOf(region)->getName().getStringRef() == terminator;
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_REGIONS_H_
