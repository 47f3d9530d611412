// Signatures that give only some of their outputs, and do only the work that those need.
#ifndef TENON_RUNTIME_BYTECODE_SELECT_OUTPUTS_H_
#define TENON_RUNTIME_BYTECODE_SELECT_OUTPUTS_H_

#include <span>
#include <string>

#include "runtime/bytecode/program.h"
#include "tenon/op_registry.h"

namespace tenon {

// Like `entry`, but with these outputs in this order. Its functions are added to `program`, which
// must be verified. Ops that write or check something still run, and so does all of a call, a loop
// or a batch that gives any value that is needed.
absl::StatusOr<EntryPoint> SelectOutputs(const EntryPoint& entry,
                                         std::span<const std::string> outputs,
                                         const OpRegistry& ops, Program& program);

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_SELECT_OUTPUTS_H_
