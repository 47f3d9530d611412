// Checks a program's structure, so that the linker and the interpreter need not.
#ifndef TENON_RUNTIME_BYTECODE_VERIFIER_H_
#define TENON_RUNTIME_BYTECODE_VERIFIER_H_

#include "runtime/bytecode/program.h"

namespace tenon {

// Every index is in range, every register holds a value when it is read, and every instruction has
// as many operands and results as its op or callee. A fault is kDataLoss, and says where.
//
// Nodes are checked against their ops when they are bound, and values' types where they are used.
absl::Status VerifyProgram(const Program& program);

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_VERIFIER_H_
