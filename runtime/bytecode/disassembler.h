// Bytecode as text, for people.
#ifndef TENON_RUNTIME_BYTECODE_DISASSEMBLER_H_
#define TENON_RUNTIME_BYTECODE_DISASSEMBLER_H_

#include <string>

#include "runtime/bytecode/program.h"

namespace tenon {

// Every function of a verified program, an instruction a line. A "!" marks a last use.
std::string Disassemble(const Program& program);

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_DISASSEMBLER_H_
