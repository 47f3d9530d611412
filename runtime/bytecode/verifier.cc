#include "runtime/bytecode/verifier.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr size_t kMaxParameters = 1 << 16;
// A parameter takes no room in the file, but some in the linker.
constexpr size_t kMaxParametersInAll = 1 << 24;

absl::Status ExpectCount(const char* what, size_t actual, size_t expected) {
  if (actual == expected) return absl::OkStatus();
  return DataLoss("it has ", actual, ' ', what, " instead of ", expected);
}

absl::Status ExpectIndex(const char* what, size_t index, size_t count) {
  return index < count ? absl::OkStatus() : DataLoss(what, ' ', index, " does not exist");
}

absl::Status ExpectArity(const Instruction& instruction, size_t operands, size_t results) {
  TENON_RETURN_IF_ERROR(ExpectCount("operands", instruction.operands.size(), operands));
  return ExpectCount("results", instruction.results.size(), results);
}

absl::Status ExpectCallee(const Program& program, uint32_t index, size_t arguments,
                          size_t results) {
  TENON_RETURN_IF_ERROR(ExpectIndex("function", index, program.functions.size()));
  const Function& callee = program.functions[index];
  TENON_RETURN_IF_ERROR(ExpectCount("arguments", arguments, callee.num_parameters));
  return ExpectCount("results", results, callee.instructions.back().operands.size());
}

size_t NumImmediates(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::kReturn:
    case Opcode::kAllocateFutures:
    case Opcode::kPromise:
    case Opcode::kAwait:
      return 0;
    case Opcode::kCond:
      return 2;
    case Opcode::kCase:
      return std::max<size_t>(1, instruction.immediates.size());
    default:
      return 1;
  }
}

absl::Status VerifyArity(const Program& program, const Instruction& instruction) {
  const std::vector<uint32_t>& immediates = instruction.immediates;
  TENON_RETURN_IF_ERROR(ExpectCount("immediates", immediates.size(), NumImmediates(instruction)));
  const size_t operands = instruction.operands.size();
  const size_t results = instruction.results.size();
  switch (instruction.opcode) {
    case Opcode::kReturn:
      return ExpectArity(instruction, operands, 0);
    case Opcode::kConstant:
      TENON_RETURN_IF_ERROR(ExpectIndex("constant", immediates[0], program.constants.size()));
      return ExpectArity(instruction, 0, 1);
    case Opcode::kExecuteOp:
    case Opcode::kAsyncExecuteOp: {
      TENON_RETURN_IF_ERROR(ExpectIndex("op key", immediates[0], program.nodes.size()));
      const Node& node = program.nodes[immediates[0]];
      return ExpectArity(instruction, node.input_types.size(), node.output_types.size());
    }
    case Opcode::kCall:
      return ExpectCallee(program, immediates[0], operands, results);
    case Opcode::kMapFn:
      if (operands == 0) return DataLoss("it has no count");
      return ExpectCallee(program, immediates[0], operands, results);
    case Opcode::kCond:
    case Opcode::kCase:
      if (operands == 0) return DataLoss("it has no condition");
      for (uint32_t branch : immediates) {
        TENON_RETURN_IF_ERROR(ExpectCallee(program, branch, operands - 1, results));
      }
      return absl::OkStatus();
    case Opcode::kWhile:
      TENON_RETURN_IF_ERROR(ExpectArity(instruction, results + 1, results));
      return ExpectCallee(program, immediates[0], results, results + 1);
    case Opcode::kAsync:
      TENON_RETURN_IF_ERROR(ExpectArity(instruction, operands, 1));
      return ExpectCallee(program, immediates[0], operands, 0);
    case Opcode::kAllocateFutures:
      return ExpectArity(instruction, 0, results + results % 2);
    case Opcode::kPromise:
      return ExpectArity(instruction, std::clamp<size_t>(operands, 1, 2), 0);
    case Opcode::kAwait:
      return ExpectArity(instruction, operands, results == 0 ? 0 : operands);
  }
  return DataLoss("its opcode does not exist");
}

absl::Status VerifyRegisters(const Instruction& instruction, std::vector<bool>& holds_value) {
  for (const Operand& operand : instruction.operands) {
    TENON_RETURN_IF_ERROR(ExpectIndex("register", operand.reg, holds_value.size()));
    if (!holds_value[operand.reg]) return DataLoss("register ", operand.reg, " is empty");
    holds_value[operand.reg] = !operand.last_use;
  }
  for (uint32_t result : instruction.results) {
    TENON_RETURN_IF_ERROR(ExpectIndex("register", result, holds_value.size()));
    holds_value[result] = true;
  }
  return absl::OkStatus();
}

// What callers rely on, before any of them is checked.
absl::Status VerifyOutline(const Function& function) {
  const auto returns = [](const Instruction& i) { return i.opcode == Opcode::kReturn; };
  if (function.instructions.end() - std::ranges::find_if(function.instructions, returns) != 1) {
    return DataLoss("it does not end at its only return");
  }
  size_t values = function.num_parameters;
  for (const Instruction& instruction : function.instructions) values += instruction.results.size();
  if (function.num_parameters > kMaxParameters || function.num_registers > values ||
      function.num_registers < function.num_parameters) {
    return DataLoss("it cannot have ", function.num_parameters, " parameters and ",
                    function.num_registers, " registers");
  }
  return absl::OkStatus();
}

absl::Status VerifyBody(const Program& program, const Function& function) {
  std::vector<bool> holds_value(function.num_parameters, true);
  holds_value.resize(function.num_registers, false);
  for (size_t i = 0; i < function.instructions.size(); ++i) {
    absl::Status status = VerifyArity(program, function.instructions[i]);
    if (status.ok()) status = VerifyRegisters(function.instructions[i], holds_value);
    if (!status.ok()) return Annotate(status, "instruction ", i);
  }
  return absl::OkStatus();
}

absl::Status Within(const char* kind, const std::string& name, const absl::Status& status) {
  return status.ok() ? status : Annotate(status, kind, " \"", name, '"');
}

// Their types and shapes are checked on each call, like any input's.
absl::Status VerifyDefaults(const Program& program, const EntryPoint& entry) {
  if (!entry.defaults.empty() && entry.defaults.size() != entry.inputs.size()) {
    return DataLoss("it has ", entry.defaults.size(), " defaults for ", entry.inputs.size(),
                    " inputs");
  }
  for (const int64_t constant : entry.defaults) {
    if (constant < -1 || constant >= std::ssize(program.constants)) {
      return DataLoss("there is no constant ", constant, " to be a default");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifyProgram(const Program& program) {
  size_t parameters = 0;
  for (const Function& function : program.functions) {
    TENON_RETURN_IF_ERROR(Within("function", function.name, VerifyOutline(function)));
    parameters += function.num_parameters;
  }
  if (parameters > kMaxParametersInAll) {
    return DataLoss("its functions have more than ", kMaxParametersInAll, " parameters in all");
  }
  for (const Function& function : program.functions) {
    TENON_RETURN_IF_ERROR(Within("function", function.name, VerifyBody(program, function)));
  }
  for (const Node& node : program.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (const auto* function = std::get_if<FunctionId>(&attribute.value)) {
        TENON_RETURN_IF_ERROR(Within(
            "node", node.name, ExpectIndex("function", function->index, program.functions.size())));
      }
    }
  }
  for (const EntryPoint& entry : program.entry_points) {
    TENON_RETURN_IF_ERROR(
        Within("signature", entry.name,
               ExpectCallee(program, entry.function, entry.inputs.size(), entry.outputs.size())));
    TENON_RETURN_IF_ERROR(Within("signature", entry.name, VerifyDefaults(program, entry)));
  }
  for (uint32_t initializer : program.initializers) {
    TENON_RETURN_IF_ERROR(
        Within("initializer", Cat(initializer), ExpectCallee(program, initializer, 0, 0)));
  }
  return absl::OkStatus();
}

}  // namespace tenon
