#include "runtime/plans/plan_recorder.h"

#include <algorithm>

namespace tenon {
namespace {

using internal::ResultSpec;

// Enough for shape arithmetic. Larger results are computed again, so that plans stay small.
constexpr int64_t kMaxFoldedElements = 256;

}  // namespace

PlanRecorder::PlanRecorder(const Segment& segment, const Tensor* frame)
    : segment_(segment), plan_(MakeRef<Plan>(segment, frame)), values_(segment.num_values) {
  for (int i = 0; i < std::ssize(segment.inputs); ++i) {
    const Tensor& tensor = frame[segment.inputs[i].slot];
    Define(segment.inputs[i].value, tensor.dtype(), tensor.shape(),
           {.kind = Block::Kind::kInput, .input = i});
  }
  for (const auto& [value, tensor] : segment.constants) {
    Define(value, tensor->dtype(), tensor->shape(), {.kind = Block::Kind::kFixed, .fixed = tensor});
  }
}

void PlanRecorder::Define(uint32_t value, DType dtype, const Shape& shape, Block block) {
  values_[value] = {static_cast<int>(blocks_.size()), 0, dtype, shape};
  block.bytes = values_[value].bytes();
  blocks_.push_back(block);
}

bool PlanRecorder::CanFold(const Segment::Op& op, const PreparedOp& prepared) {
  const auto is_fixed = [&](uint32_t value) { return BlockOf(value).kind == Block::Kind::kFixed; };
  const auto is_small = [](const ResultSpec& result) {
    return result.shape.num_elements() <= kMaxFoldedElements;
  };
  return op.node->def->effects() == Effects::kNone &&
         (op.node->def->reads_only_shapes() || std::ranges::all_of(op.inputs, is_fixed)) &&
         std::ranges::all_of(prepared.results, is_small);
}

void PlanRecorder::Record(const OpCall& call, const PreparedOp& prepared) {
  const Segment::Op& op = segment_.ops[ops_run_];
  folding_ = CanFold(op, prepared);
  Step step{&op, {}, prepared.scratch_bytes};
  for (int i = 0; i < call.types.num_outputs(); ++i) {
    const ResultSpec& result = prepared.results[i];
    const DType dtype = call.types.output_type(i);
    if (result.alias_of == ResultSpec::kNone) {
      Define(op.first_output + i, dtype, result.shape, {.kind = Block::Kind::kComputed});
    } else {
      const Value& source = values_[op.inputs[result.alias_of]];
      const size_t offset = source.offset + result.alias_offset * SizeOf(source.dtype);
      values_[op.first_output + i] = {source.block, offset, dtype, result.shape};
    }
    step.may_overwrite.push_back(result.alias_of == ResultSpec::kNone ? result.may_overwrite : 0);
  }

  if (!folding_ && prepared.kernel.run != nullptr) {
    const int index = static_cast<int>(steps_.size());
    steps_.push_back(std::move(step));
    plan_->steps_.push_back({prepared.kernel.run, prepared.kernel.closure, nullptr});
    plan_->notes_.push_back(
        {op.node, prepared.nanos, prepared.flops, plan_->operand_shapes_.size()});
    plan_->nanos_ += prepared.nanos;
    for (uint32_t input : op.inputs) {
      BlockOf(input).last_step = index;
      const Shape& shape = values_[input].shape;
      plan_->operand_shapes_.push_back(shape.rank());
      plan_->operand_shapes_.insert(plan_->operand_shapes_.end(), shape.begin(), shape.end());
    }
    for (int i = 0; i < call.types.num_outputs(); ++i) {
      BlockOf(op.first_output + i).last_step = index;
    }
  }
  // Last, so that the kernel is still the runner's if anything above throws.
  if (prepared.kernel.destroy != nullptr) plan_->kernels_to_destroy_.push_back(prepared.kernel);
}

void PlanRecorder::Ran(Tensor* const* results) {
  const Segment::Op& op = segment_.ops[ops_run_++];
  for (int i = 0; folding_ && i < op.node->op->types().num_outputs(); ++i) {
    Block& block = BlockOf(op.first_output + i);
    if (block.kind != Block::Kind::kComputed) continue;
    block.kind = Block::Kind::kFixed;
    block.fixed = &plan_->folded_.emplace_back(*results[i]);
  }
}

Ref<Plan> PlanRecorder::Finish() {
  ChooseWrittenOutputs();
  size_t num_addresses = 0;
  for (const Step& step : steps_) {
    num_addresses += step.may_overwrite.size() + 1 + step.op->inputs.size();
  }
  plan_->addresses_.reserve(num_addresses);  // Steps point into it.
  for (int i = 0; i < std::ssize(steps_); ++i) PlaceStep(i);
  for (const Segment::Output& output : segment_.outputs) DeriveOutput(output);
  plan_->arena_bytes_ = arena_.size();
  plan_->needs_finishing_ |= !plan_->derived_.empty();
  return std::move(plan_);
}

// A computed block that leaves the segment whole is written straight into that output.
void PlanRecorder::ChooseWrittenOutputs() {
  for (size_t i = 0; i < segment_.outputs.size(); ++i) {
    const Value& value = values_[segment_.outputs[i].value];
    Block& block = blocks_[value.block];
    block.escapes = true;
    if (block.kind != Block::Kind::kComputed || block.written != kNone ||
        value.bytes() != block.bytes) {
      continue;
    }
    block.written = static_cast<int>(plan_->written_.size());
    plan_->written_.push_back({segment_.outputs[i].slot,
                               Plan::kFirstInputBase + segment_.inputs.size() + i, value.dtype,
                               value.shape, block.bytes});
    plan_->needs_finishing_ |= value.dtype == DType::kString;
  }
}

void PlanRecorder::PlaceStep(int index) {
  const Step& step = steps_[index];
  const int num_results = static_cast<int>(step.may_overwrite.size());
  for (int i = 0; i < num_results; ++i) PlaceResult(index, i);
  const size_t scratch = arena_.Place(step.scratch_bytes);

  std::vector<internal::Address>& addresses = plan_->addresses_;
  for (int i = num_results - 1; i >= 0; --i) {
    addresses.push_back(AddressOf(step.op->first_output + i));
  }
  addresses.push_back({Plan::kArenaBase, scratch});
  plan_->steps_[index].addresses = addresses.data() + addresses.size();
  for (uint32_t input : step.op->inputs) addresses.push_back(AddressOf(input));

  arena_.Free(scratch, step.scratch_bytes);
  const auto free_if_done = [&](uint32_t value) {
    Block& block = BlockOf(value);
    if (block.last_step == index && !block.escapes && std::exchange(block.holds_arena, false)) {
      arena_.Free(block.arena_offset, block.bytes);
    }
  };
  std::ranges::for_each(step.op->inputs, free_if_done);
  for (int i = 0; i < num_results; ++i) free_if_done(step.op->first_output + i);
}

void PlanRecorder::PlaceResult(int index, int result) {
  Block& block = BlockOf(steps_[index].op->first_output + result);
  if (block.kind != Block::Kind::kComputed || std::exchange(block.placed, true)) return;
  Block* donor = OverwritableOperand(index, result);
  if (block.written != kNone) {
    if (donor == nullptr) return;
    plan_->written_[block.written].donor = donor->input;
    donor->escapes = true;  // So it is given away only once.
    return;
  }
  block.holds_arena = true;
  if (donor != nullptr) {
    block.arena_offset = donor->arena_offset;
    donor->holds_arena = false;
  } else {
    block.arena_offset = arena_.Place(block.bytes);
  }
}

// An output can take over an input of the segment, and a temporary another temporary.
PlanRecorder::Block* PlanRecorder::OverwritableOperand(int index, int result) {
  const Step& step = steps_[index];
  const std::vector<uint32_t>& inputs = step.op->inputs;
  const Value& target = values_[step.op->first_output + result];
  const auto is_offered = [&](size_t i) {
    const Value& operand = values_[inputs[i]];
    return i < 32 && (step.may_overwrite[result] >> i & 1) != 0 &&
           operand.bytes() == target.bytes() && SizeOf(operand.dtype) == SizeOf(target.dtype) &&
           operand.dtype != DType::kString && target.dtype != DType::kString;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    Block& block = BlockOf(inputs[i]);
    const bool is_available = blocks_[target.block].written == kNone
                                  ? block.holds_arena
                                  : block.input != kNone && segment_.inputs[block.input].expires;
    if (!is_offered(i) || !is_available || block.last_step != index || block.escapes ||
        block.bytes != target.bytes()) {
      continue;
    }
    bool read_otherwise = false;
    for (size_t j = 0; j < inputs.size(); ++j) {
      read_otherwise |= &BlockOf(inputs[j]) == &block && !is_offered(j);
    }
    if (!read_otherwise) return &block;
  }
  return nullptr;
}

internal::Address PlanRecorder::AddressOf(uint32_t value) {
  const Block& block = BlockOf(value);
  const size_t offset = values_[value].offset;
  if (block.kind == Block::Kind::kInput) return {Plan::kFirstInputBase + block.input, offset};
  if (block.kind == Block::Kind::kFixed) {
    return {Plan::kZeroBase, reinterpret_cast<uintptr_t>(block.fixed->data()) + offset};
  }
  if (block.written != kNone) return {plan_->written_[block.written].base, offset};
  return {Plan::kArenaBase, block.arena_offset + offset};
}

void PlanRecorder::DeriveOutput(const Segment::Output& output) {
  using From = Plan::Derived::From;
  const Value& value = values_[output.value];
  const Block& block = blocks_[value.block];
  Plan::Derived derived{output.slot,  From::kSlot, block.fixed, 0,
                        value.offset, value.dtype, value.shape};
  if (block.kind == Block::Kind::kFixed) {
    derived.from = From::kFixed;
  } else if (block.kind == Block::Kind::kInput) {
    derived.source_slot = segment_.inputs[block.input].slot;
  } else if (block.written != kNone) {
    derived.source_slot = plan_->written_[block.written].slot;
    if (derived.source_slot == output.slot) return;
  } else {
    derived.from = From::kArena;
    derived.offset += block.arena_offset;
  }
  plan_->derived_.push_back(std::move(derived));
}

}  // namespace tenon
