// Telling users which of their nodes an op is.
#ifndef TENON_COMPILER_IR_LOCATIONS_H_
#define TENON_COMPILER_IR_LOCATIONS_H_

#include <string>

#include "mlir/IR/Operation.h"
#include "tenon/status.h"

namespace tenon::compiler {

// The name that the node has in TensorFlow; empty if the location holds none.
std::string UserNameOf(mlir::Location location);

// For a .tnb: the user's name, else "file:line:column" without the file's folder.
std::string NodeNameOf(mlir::Location location);

// For a message: "path:line:column", or `node "name"`, or both.
std::string PlaceOf(mlir::Location location);

// `status` with the op's place and name before its message, unless it is OK.
absl::Status At(mlir::Operation* op, const absl::Status& status);

// A type as MLIR prints it.
std::string Spell(mlir::Type type);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_LOCATIONS_H_
