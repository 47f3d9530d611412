#include "runtime/bytecode/disassembler.h"

#include "absl/strings/str_join.h"

namespace tenon {
namespace {

constexpr const char* kMnemonics[] = {
    "return", "constant", "executeop",        "async_executeop", "call",  "cond",  "case",
    "while",  "async",    "allocate_futures", "promise",         "await", "map_fn"};
static_assert(std::size(kMnemonics) == kNumOpcodes);

template <typename Items, typename Speller>
std::string Join(const Items& items, const Speller& spell) {
  return absl::StrJoin(items, ", ",
                       [&](std::string* out, const auto& item) { *out += spell(item); });
}

std::string SpellImmediates(const Program& program, const Instruction& instruction) {
  if (instruction.immediates.empty()) return "";
  const uint32_t first = instruction.immediates[0];
  switch (instruction.opcode) {
    case Opcode::kConstant:
      return Cat(" #", first, ' ', program.constants[first]);
    case Opcode::kExecuteOp:
    case Opcode::kAsyncExecuteOp:
      return Cat(" #", first, ' ', program.nodes[first].op);
    default:
      return " " + Join(instruction.immediates,
                        [&](uint32_t callee) { return "@" + program.functions[callee].name; });
  }
}

std::string SpellNode(const Node& node) {
  const std::string attributes = Join(node.attributes, [](const Attribute& attribute) {
    return Cat(attribute.name, " = ", ToString(attribute.value));
  });
  return (attributes.empty() ? "" : " {" + attributes + "}") +
         (node.name.empty() ? "" : "  // " + node.name);
}

std::string Spell(const Program& program, const Instruction& instruction) {
  std::string line = Join(instruction.results, [](uint32_t reg) { return Cat('r', reg); });
  line += Cat(line.empty() ? "" : " = ", kMnemonics[static_cast<int>(instruction.opcode)],
              SpellImmediates(program, instruction));
  if (!instruction.operands.empty()) {
    const auto spell = [](Operand o) { return Cat('r', o.reg, o.last_use ? "!" : ""); };
    line += " (" + Join(instruction.operands, spell) + ")";
  }
  if (instruction.opcode == Opcode::kExecuteOp || instruction.opcode == Opcode::kAsyncExecuteOp) {
    line += SpellNode(program.nodes[instruction.immediates[0]]);
  }
  return line;
}

}  // namespace

std::string Disassemble(const Program& program) {
  std::string text;
  for (const Function& function : program.functions) {
    text += Cat("function @", function.name, ": ", function.num_parameters, " parameters, ",
                function.num_registers, " registers\n");
    for (const Instruction& instruction : function.instructions) {
      text += "  " + Spell(program, instruction) + "\n";
    }
  }
  return text;
}

}  // namespace tenon
