// Bytecode as text, for people.
#ifndef TENON_RUNTIME_DISASSEMBLER_H_
#define TENON_RUNTIME_DISASSEMBLER_H_

#include <string>

#include "runtime/program.h"

namespace tenon {

// Every function of a verified program, an instruction a line. A "!" marks a last use.
std::string Disassemble(const Program& program);

}  // namespace tenon

#endif  // TENON_RUNTIME_DISASSEMBLER_H_
