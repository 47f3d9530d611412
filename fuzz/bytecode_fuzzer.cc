// A .tnb whose size and checksum have been made right: it is verified, linked and run. Most
// mutations edit the decoded program, so that they get past the FlatBuffer's own checks.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "fuzz/support/calls.h"
#include "fuzz/support/harness.h"
#include "runtime/bytecode/file_layout.h"
#include "runtime/bytecode/program_file.h"

namespace tenon::fuzz {
namespace {

std::string Sealed(std::string_view bytes) {
  std::string file(bytes);
  if (file.size() < sizeof(FileHeader) + sizeof(FileChecksum)) return file;
  const uint64_t size = file.size();
  std::memcpy(file.data() + offsetof(FileHeader, file_size), &size, sizeof size);
  const FileChecksum checksum = XXH3_64bits(file.data(), size - sizeof checksum);
  std::memcpy(file.data() + size - sizeof checksum, &checksum, sizeof checksum);
  return file;
}

class ProgramMutator {
 public:
  ProgramMutator(Program& program, Dice& dice) : program_(program), dice_(dice) {}

  void Mutate() {
    const size_t choice = dice_.Below(20);
    if (choice < 4 && !program_.nodes.empty()) {
      ChangeAttribute(dice_.Pick(program_.nodes), dice_);
    } else if (choice < 5 && !program_.nodes.empty()) {
      ChangeOp(dice_.Pick(program_.nodes), dice_);
    } else if (choice < 8 && !program_.constants.empty()) {
      dice_.Change(dice_.Pick(program_.constants));
    } else if (choice < 10 && !program_.entry_points.empty()) {
      ChangeEntryPoint(dice_.Pick(program_.entry_points));
    } else if (choice < 11) {
      ChangeOutline();
    } else if (!program_.functions.empty()) {
      ChangeCode(dice_.Pick(program_.functions));
    }
  }

 private:
  uint32_t AnyFunction() { return dice_.Below(program_.functions.size()); }

  void ChangeEntryPoint(EntryPoint& entry) {
    if (dice_.OneIn(4) || entry.inputs.empty()) {
      entry.rows_independent = dice_.OneIn(2);
      entry.has_side_effects = dice_.OneIn(2);
    } else if (TensorSpec& input = dice_.Pick(entry.inputs); dice_.OneIn(6)) {
      dice_.Change(input.dtype);
    } else {
      dice_.Change(input.shape);
    }
  }

  void ChangeOutline() {
    if (dice_.OneIn(2) || program_.functions.empty()) {
      dice_.ChangeList(program_.initializers, [&](uint32_t& index) { index = AnyFunction(); });
    } else {
      program_.functions.push_back(Function(dice_.Pick(program_.functions)));
    }
  }

  // An instruction with the counts that its opcode needs. Its registers are yet to be chosen.
  Instruction NewInstruction() {
    const auto opcode = static_cast<Opcode>(1 + dice_.Below(kNumOpcodes - 1));
    const auto make = [opcode](std::vector<uint32_t> immediates, size_t operands, size_t results) {
      return Instruction{opcode, std::move(immediates), std::vector<Operand>(operands),
                         std::vector<uint32_t>(results)};
    };
    const uint32_t callee = AnyFunction();
    const size_t parameters = program_.functions[callee].num_parameters;
    const std::vector<Instruction>& body = program_.functions[callee].instructions;
    const size_t returned = body.empty() ? 0 : body.back().operands.size();
    const size_t count = 1 + dice_.Below(2);
    const auto key = static_cast<uint32_t>(dice_.Below(program_.nodes.size()));
    switch (opcode) {
      case Opcode::kExecuteOp:
      case Opcode::kAsyncExecuteOp:
        if (program_.nodes.empty()) break;
        return make({key}, program_.nodes[key].input_types.size(),
                    program_.nodes[key].output_types.size());
      case Opcode::kCall:
      case Opcode::kMapFn:
        return make({callee}, parameters, returned);
      case Opcode::kCond:
      case Opcode::kCase:
        return make({callee, dice_.OneIn(2) ? callee : AnyFunction()}, parameters + 1, returned);
      case Opcode::kWhile:
        return make({callee}, parameters + 1, parameters);
      case Opcode::kAsync:
        return make({callee}, parameters, 1);
      case Opcode::kAllocateFutures:
        return make({}, 0, 2 * count);
      case Opcode::kPromise:
        return make({}, count, 0);
      case Opcode::kAwait:
        return make({}, count, dice_.OneIn(2) ? count : 0);
      default:
        break;
    }
    return make({static_cast<uint32_t>(dice_.Below(program_.constants.size()))}, 0, 1);
  }

  // Mostly a register that was set shortly before instruction `at`.
  uint32_t RecentRegister(const Function& function, size_t at) {
    while (at-- > 0) {
      const std::vector<uint32_t>& results = function.instructions[at].results;
      if (!results.empty() && dice_.OneIn(2)) return dice_.Pick(results);
    }
    return dice_.Below(function.num_parameters);
  }

  void ChangeCode(Function& function) {
    std::vector<Instruction>& code = function.instructions;
    if (code.empty()) return;
    const size_t at = dice_.Below(code.size());
    const size_t choice = dice_.Below(8);
    const auto rewire = [&](Operand& operand) {
      operand = {RecentRegister(function, at), dice_.OneIn(4)};
    };
    if (choice < 3) {
      Instruction added = NewInstruction();
      std::ranges::for_each(added.operands, rewire);
      for (uint32_t& result : added.results) {
        result = dice_.OneIn(4) ? RecentRegister(function, at) : function.num_registers++;
      }
      code.insert(code.begin() + at, std::move(added));
    } else if (choice < 6) {
      dice_.ChangeList(code[at].operands, rewire);
    } else {
      dice_.ChangeList(code, [&](Instruction& instruction) {
        dice_.ChangeList(dice_.OneIn(2) ? instruction.results : instruction.immediates,
                         [&](uint32_t& index) { index = dice_.Below(index + 3); });
      });
    }
    if (!dice_.OneIn(8)) MendLastUses(function);
  }

  // Unmarks each last use that is followed by another use.
  static void MendLastUses(Function& function) {
    std::vector<bool> is_needed(function.num_registers);
    for (auto code = function.instructions.rbegin(); code != function.instructions.rend(); ++code) {
      for (uint32_t result : code->results) {
        if (result < is_needed.size()) is_needed[result] = false;
      }
      for (auto operand = code->operands.rbegin(); operand != code->operands.rend(); ++operand) {
        if (operand->reg >= is_needed.size()) continue;
        operand->last_use = operand->last_use && !is_needed[operand->reg];
        is_needed[operand->reg] = true;
      }
    }
  }

  Program& program_;
  Dice& dice_;
};

}  // namespace
}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tenon::fuzz::LoadAndRun(tenon::fuzz::Sealed(tenon::fuzz::TextOf(data, size)));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  tenon::fuzz::Dice dice(seed);
  auto file = tenon::ReadProgram(tenon::fuzz::Sealed(tenon::fuzz::TextOf(data, size)));
  if (!file.ok() || dice.OneIn(5)) return LLVMFuzzerMutate(data, size, std::max<size_t>(size, 1));
  do {
    tenon::fuzz::ProgramMutator(file->program, dice).Mutate();
  } while (dice.OneIn(2));
  return tenon::fuzz::Replace(data, size, max_size, file->program);
}
