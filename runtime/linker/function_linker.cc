#include "runtime/linker/function_linker.h"

#include <algorithm>
#include <span>

#include "runtime/flat_map.h"

namespace tenon {
namespace {

using internal::Knowledge;

constexpr uint32_t kNone = UINT32_MAX;

// What a register holds, from the instruction that sets it to the last one that reads it.
struct Value {
  const Tensor* constant = nullptr;
  uint32_t defined_at = kNone;  // Not for parameters.
  uint32_t last_read_at = kNone;
  bool moved = false;  // That read is marked as a last use.
  bool returned = false;
  bool follows_from_shapes = false;  // Within its segment.
  uint32_t slot = kNone;
};

// An instruction, over values instead of registers.
struct Statement {
  const Instruction* instruction;
  std::vector<uint32_t> operands;
  uint32_t first_result;
};

class FunctionLinker {
 public:
  FunctionLinker(const Function& function, LinkedProgram& program) : program_(program) {
    TraceValues(function);
    linked_.num_parameters = linked_.num_slots = function.num_parameters;
    for (uint32_t i = 0; i < function.num_parameters; ++i) values_[i].slot = i;
  }

  LinkedFunction Link() && {
    for (uint32_t at = 0; at < statements_.size();) {
      if (PlannedNode(at) == nullptr) {
        LinkInstruction(at++);
      } else {
        const uint32_t end = FindSegmentEnd(at);
        LinkSegment(std::exchange(at, end), end);
      }
    }
    NoteWhatIsLeft();
    return std::move(linked_);
  }

 private:
  void TraceValues(const Function& function) {
    values_.resize(function.num_parameters);
    std::vector<uint32_t> held(function.num_registers);
    for (uint32_t i = 0; i < function.num_parameters; ++i) held[i] = i;
    for (const Instruction& instruction : function.instructions) {
      const auto at = static_cast<uint32_t>(statements_.size());
      Statement statement{&instruction, {}, static_cast<uint32_t>(values_.size())};
      for (const Operand& operand : instruction.operands) {
        Value& value = values_[statement.operands.emplace_back(held[operand.reg])];
        value.last_read_at = at;
        value.returned = instruction.opcode == Opcode::kReturn;
        value.moved = operand.last_use || value.returned;
      }
      for (uint32_t result : instruction.results) {
        held[result] = static_cast<uint32_t>(values_.size());
        values_.push_back({.defined_at = at});
      }
      if (instruction.opcode == Opcode::kConstant) {
        values_.back().constant = &program_.constants[instruction.immediates[0]];
      } else {
        statements_.push_back(std::move(statement));
      }
    }
  }

  std::span<Value> ResultsOf(const Statement& statement) {
    return {values_.data() + statement.first_result, statement.instruction->results.size()};
  }

  static bool ExpiresBefore(const Value& value, uint32_t end) {
    return value.constant == nullptr && value.moved && value.last_read_at < end;
  }

  const LinkedNode* PlannedNode(uint32_t at) const {
    const Instruction& instruction = *statements_[at].instruction;
    if (instruction.opcode != Opcode::kExecuteOp) return nullptr;
    const LinkedNode& node = program_.nodes[instruction.immediates[0]];
    return node.def->kind() == OpKind::kPlanned ? &node : nullptr;
  }

  // An op may take an operand that it reads last, and only once.
  std::unique_ptr<bool[]> ExpiringOperands(uint32_t at) const {
    const std::vector<uint32_t>& operands = statements_[at].operands;
    FlatMap<uint32_t, int> reads;
    for (uint32_t operand : operands) ++reads[operand];
    auto expiring = std::make_unique<bool[]>(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      expiring[i] = ExpiresBefore(values_[operands[i]], at + 1) && reads[operands[i]] == 1;
    }
    return expiring;
  }

  uint32_t GiveSlot(Value& value) {
    if (value.returned || free_slots_.empty()) return value.slot = linked_.num_slots++;
    value.slot = free_slots_.back();
    free_slots_.pop_back();
    return value.slot;
  }

  void FreeSlot(uint32_t slot) {
    if (slot >= linked_.num_parameters) free_slots_.push_back(slot);
  }

  void LinkInstruction(uint32_t at) {
    const Statement& statement = statements_[at];
    const Instruction& instruction = *statement.instruction;
    LinkedInstruction& out = linked_.instructions.emplace_back();
    out.opcode = instruction.opcode;
    if (out.opcode == Opcode::kExecuteOp || out.opcode == Opcode::kAsyncExecuteOp) {
      out.node = &program_.nodes[instruction.immediates[0]];
      out.expiring = ExpiringOperands(at);
    } else {
      for (uint32_t callee : instruction.immediates) {
        out.callees.push_back(&program_.functions[callee]);
      }
    }
    for (Value& result : ResultsOf(statement)) out.results.push_back(GiveSlot(result));
    // Backwards, so that of several reads of one value the last is the move.
    out.operands.resize(statement.operands.size());
    FlatMap<uint32_t, int> reads;
    for (size_t i = out.operands.size(); i-- > 0;) {
      const Value& value = values_[statement.operands[i]];
      const bool expires = ExpiresBefore(value, at + 1) && ++reads[statement.operands[i]] == 1;
      out.operands[i] = {value.constant, value.slot, expires};
      if (expires) FreeSlot(value.slot);
    }
  }

  // A segment ends before an op whose Prepare step reads data that the segment itself computes.
  uint32_t FindSegmentEnd(uint32_t begin) {
    const auto is_inside = [&](const Value& value) {
      return value.constant == nullptr && value.defined_at != kNone && value.defined_at >= begin;
    };
    uint32_t at = begin;
    for (const LinkedNode* node = nullptr; (node = PlannedNode(at)) != nullptr; ++at) {
      bool operands_follow = true;
      for (size_t i = 0; i < statements_[at].operands.size(); ++i) {
        const Value& value = values_[statements_[at].operands[i]];
        if (node->op->reads_value(i) && is_inside(value) && !value.follows_from_shapes) return at;
        operands_follow &=
            value.constant != nullptr || (is_inside(value) && value.follows_from_shapes);
      }
      for (Value& result : ResultsOf(statements_[at])) {
        result.follows_from_shapes = node->def->effects() == Effects::kNone &&
                                     (operands_follow || node->def->reads_only_shapes());
      }
    }
    return at;
  }

  // The segment's own numbers for values, and where its inputs are listed.
  struct SegmentNames {
    FlatMap<uint32_t, uint32_t> numbers;
    FlatMap<uint32_t, size_t> inputs;
  };

  void LinkSegment(uint32_t begin, uint32_t end) {
    auto segment = std::make_unique<Segment>();
    segment->id = program_.num_segments++;
    SegmentNames names;
    for (uint32_t at = begin; at < end; ++at) LinkSegmentOp(at, end, *segment, names);
    for (const Segment::Input& input : segment->inputs) {
      if (input.expires) FreeSlot(input.slot);
    }
    segment->plans.SizeFor(segment->ops.size());
    LinkedInstruction& out = linked_.instructions.emplace_back();
    out.opcode = Opcode::kExecuteOp;
    out.segment = std::move(segment);
  }

  void LinkSegmentOp(uint32_t at, uint32_t end, Segment& segment, SegmentNames& names) {
    const Statement& statement = statements_[at];
    Segment::Op op{.node = PlannedNode(at), .expiring = ExpiringOperands(at)};
    for (uint32_t operand : statement.operands) {
      const Value& value = values_[operand];
      const auto [entry, is_new] = names.numbers.try_emplace(operand, segment.num_values);
      const uint32_t number = entry->second;
      if (is_new && value.constant != nullptr) {
        segment.constants.push_back({segment.num_values++, value.constant});
      } else if (is_new) {
        names.inputs[operand] = segment.inputs.size();
        segment.inputs.push_back(
            {segment.num_values++, value.slot, ExpiresBefore(value, end), false});
      }
      const bool is_read = op.node->op->reads_value(static_cast<int>(op.inputs.size()));
      if (const auto input = names.inputs.find(operand); is_read && input != names.inputs.end()) {
        segment.inputs[input->second].keyed = true;
      }
      op.inputs.push_back(number);
      op.knowledge.push_back(value.constant != nullptr ? Knowledge::kConstant
                             : is_read                 ? Knowledge::kValue
                                                       : Knowledge::kShape);
      const bool is_temporary = value.constant == nullptr && value.slot == kNone;
      if (value.last_read_at == at && (is_temporary || ExpiresBefore(value, end))) {
        op.dying.push_back(number);
      }
    }
    op.first_output = segment.num_values;
    for (Value& result : ResultsOf(statement)) {
      const uint32_t number = names.numbers[&result - values_.data()] = segment.num_values++;
      if (result.last_read_at == kNone) {
        op.dying.push_back(number);
      } else if (result.last_read_at >= end) {
        segment.outputs.push_back({number, GiveSlot(result)});
      }
    }
    segment.ops.push_back(std::move(op));
  }

  void NoteWhatIsLeft() {
    for (const Value& value : values_) {
      if (value.slot != kNone && !value.moved) linked_.leftovers.push_back(value.slot);
    }
    const std::vector<uint32_t>& returned = statements_.back().operands;
    for (uint32_t i = 0; i < returned.size(); ++i) {
      const Value& value = values_[returned[i]];
      if (value.constant != nullptr) continue;
      if (value.defined_at == kNone) {
        linked_.shuffles_parameters |= value.slot != i;
      } else if (PlannedNode(value.defined_at) != nullptr) {
        linked_.reusable_results.push_back(i);
      }
    }
  }

  LinkedProgram& program_;
  std::vector<Value> values_;
  std::vector<Statement> statements_;
  std::vector<uint32_t> free_slots_;
  LinkedFunction linked_;
};

}  // namespace

LinkedFunction LinkFunction(const Function& function, LinkedProgram& program) {
  return FunctionLinker(function, program).Link();
}

}  // namespace tenon
