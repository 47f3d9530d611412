#include "runtime/bytecode/select_outputs.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "runtime/tensor_specs.h"

namespace tenon {
namespace {

// Tells which instructions write or check something, and so run though nothing reads their results.
class Obligations {
 public:
  Obligations(const Program& program, const OpRegistry& ops)
      : program_(program), ops_(ops), of_function_(program.functions.size()) {
    std::vector<std::vector<uint32_t>> callers(of_function_.size());
    std::vector<uint32_t> obliged;
    for (uint32_t i = 0; i < callers.size(); ++i) {
      for (const Instruction& instruction : program.functions[i].instructions) {
        for (uint32_t callee : CalleesOf(instruction)) callers[callee].push_back(i);
        if (HasEffects(instruction)) obliged.push_back(i);
      }
    }
    while (!obliged.empty()) {
      const uint32_t function = obliged.back();
      obliged.pop_back();
      if (of_function_[function]) continue;
      of_function_[function] = true;
      obliged.insert(obliged.end(), callers[function].begin(), callers[function].end());
    }
  }

  bool MustRun(const Instruction& instruction) const {
    return HasEffects(instruction) ||
           std::ranges::any_of(CalleesOf(instruction),
                               [&](uint32_t callee) { return of_function_[callee]; });
  }

 private:
  const Node* NodeOf(const Instruction& instruction) const {
    const bool runs_op =
        instruction.opcode == Opcode::kExecuteOp || instruction.opcode == Opcode::kAsyncExecuteOp;
    return runs_op ? &program_.nodes[instruction.immediates[0]] : nullptr;
  }

  bool HasEffects(const Instruction& instruction) const {
    const Node* node = NodeOf(instruction);
    const auto def = node == nullptr ? nullptr : ops_.Find(node->op);
    return def != nullptr && def->effects() >= Effects::kChecks;
  }

  std::vector<uint32_t> CalleesOf(const Instruction& instruction) const {
    if (instruction.opcode == Opcode::kConstant) return {};
    const Node* node = NodeOf(instruction);
    if (node == nullptr) return instruction.immediates;
    std::vector<uint32_t> callees;
    for (const Attribute& attribute : node->attributes) {
      const auto* function = std::get_if<FunctionId>(&attribute.value);
      if (function != nullptr && function->index < of_function_.size()) {
        callees.push_back(function->index);
      }
    }
    return callees;
  }

  const Program& program_;
  const OpRegistry& ops_;
  std::vector<bool> of_function_;
};

// Whether other streams, or the caller, may be waiting for such an instruction.
bool Coordinates(Opcode opcode) {
  using enum Opcode;
  return opcode == kReturn || opcode == kAsync || opcode == kAllocateFutures || opcode == kPromise;
}

// Drops unneeded work from a function and the streams that it starts. The streams, their promises
// and their awaits all stay, but a promise whose value nobody reads only signals.
class Pruner {
 public:
  Pruner(Program& program, const OpRegistry& ops) : program_(program), obligations_(program, ops) {}

  uint32_t AddPruned(Function root) {
    const auto first = static_cast<uint32_t>(program_.functions.size());
    streams_.push_back({std::move(root)});
    for (size_t i = 0; i < streams_.size(); ++i) TraceChannels(streams_[i], first);
    // A value that one stream reads makes work in another.
    for (int64_t before = -1; std::exchange(before, CountRead()) != CountRead();) {
      for (const Stream& stream : streams_) Sweep(stream);
    }
    for (const Stream& stream : streams_) program_.functions.push_back(Sweep(stream));
    return first;
  }

 private:
  // A promise and its future. The first two channels stand for other things, and are always read.
  using Channel = uint32_t;
  static constexpr Channel kOther = 0;
  static constexpr Channel kOptional = 1;  // The future of an op that need not run.

  struct Stream {
    Function function;
    std::vector<Channel> parameters;
    std::vector<std::vector<Channel>> operands;  // By instruction.
  };

  int64_t CountRead() const { return std::count(is_read_.begin(), is_read_.end(), true); }

  void TraceChannels(Stream& stream, uint32_t first_function) {
    std::vector<Channel> held = stream.parameters;
    held.resize(stream.function.num_registers);
    for (Instruction& instruction : stream.function.instructions) {
      std::vector<Channel>& channels = stream.operands.emplace_back();
      for (const Operand& operand : instruction.operands) channels.push_back(held[operand.reg]);
      const bool is_optional =
          instruction.opcode == Opcode::kAsyncExecuteOp && !obligations_.MustRun(instruction);
      for (uint32_t result : instruction.results) held[result] = is_optional ? kOptional : kOther;
      if (instruction.opcode == Opcode::kAllocateFutures) {
        for (size_t i = 0, half = instruction.results.size() / 2; i < half; ++i) {
          held[instruction.results[i]] = held[instruction.results[half + i]] = is_read_.size();
          is_read_.push_back(false);
        }
      } else if (instruction.opcode == Opcode::kAsync &&
                 streams_.size() < program_.functions.size()) {  // Streams may start themselves.
        streams_.push_back({program_.functions[instruction.immediates[0]], channels});
        instruction.immediates[0] = first_function + streams_.size() - 1;
      } else if (instruction.opcode != Opcode::kAwait) {
        const size_t understood = instruction.opcode == Opcode::kPromise ? 1 : 0;
        for (size_t i = understood; i < channels.size(); ++i) is_read_[channels[i]] = true;
      }
    }
  }

  // The stream without what is not yet known to be needed. It notes the channels that are.
  Function Sweep(const Stream& stream) {
    Function kept = stream.function;
    std::vector<Instruction> all = std::exchange(kept.instructions, {});
    std::vector<bool> is_live(kept.num_registers);
    for (size_t at = all.size(); at-- > 0;) {
      Instruction& instruction = all[at];
      const std::vector<Channel>& channels = stream.operands[at];
      if (instruction.opcode == Opcode::kAwait) SweepAwait(instruction, channels, is_live);
      bool is_needed = instruction.opcode == Opcode::kAwait
                           ? !instruction.operands.empty()
                           : Coordinates(instruction.opcode) || obligations_.MustRun(instruction);
      for (uint32_t result : instruction.results) {
        is_needed |= is_live[result];
        is_live[result] = false;
      }
      if (!is_needed) continue;
      if (instruction.opcode == Opcode::kPromise && !is_read_[channels[0]]) {
        instruction.operands.resize(1);
      }
      for (size_t i = instruction.operands.size(); i-- > 0;) {
        Operand& operand = instruction.operands[i];
        operand.last_use = !is_live[operand.reg];
        is_live[operand.reg] = true;
      }
      kept.instructions.push_back(std::move(instruction));
    }
    std::ranges::reverse(kept.instructions);
    return kept;
  }

  void SweepAwait(Instruction& await, const std::vector<Channel>& channels,
                  const std::vector<bool>& is_live) {
    for (size_t i = await.results.size(); i-- > 0;) {
      if (is_live[await.results[i]]) {
        is_read_[channels[i]] = true;
      } else if (channels[i] == kOptional) {
        await.operands.erase(await.operands.begin() + i);
        await.results.erase(await.results.begin() + i);
      }
    }
  }

  Program& program_;
  const Obligations obligations_;
  std::deque<Stream> streams_;
  std::vector<bool> is_read_ = {true, true};  // By channel.
};

}  // namespace

absl::StatusOr<EntryPoint> SelectOutputs(const EntryPoint& entry,
                                         std::span<const std::string> outputs,
                                         const OpRegistry& ops, Program& program) {
  EntryPoint selected = entry;
  selected.outputs.clear();
  Function function = program.functions[entry.function];
  std::vector<Operand>& returned = function.instructions.back().operands;
  const std::vector<Operand> all = std::exchange(returned, {});
  for (const std::string& name : outputs) {
    TENON_ASSIGN_OR_RETURN(const size_t index,
                           FindSpec(entry.outputs, name, "outputs", entry.name));
    selected.outputs.push_back(entry.outputs[index]);
    returned.push_back(all[index]);
  }
  selected.function = Pruner(program, ops).AddPruned(std::move(function));
  return selected;
}

}  // namespace tenon
