#include "runtime/interpreter/interpreter.h"

#include "absl/container/fixed_array.h"
#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/check_numerics.h"
#include "runtime/interpreter/profiler.h"
#include "runtime/interpreter/request.h"
#include "runtime/op_runner.h"
#include "runtime/system/flush_denormals.h"

namespace tenon {
namespace {

// What a call, a trip of a loop or a dynamic op counts for in OpEnvironment::Spend.
constexpr double kInstructionNanos = 30;

absl::StatusOr<bool> TakeCondition(const Source& source, Tensor* frame) {
  const Tensor& condition = source.Peek(frame);
  absl::StatusOr<bool> is_true = condition.dtype() == DType::kBool && condition.rank() == 0
                                     ? *condition.data<bool>()
                                     : IsTrue(condition);
  source.Drop(frame);
  return is_true;
}

// Which of a control instruction's callees to run; null for a loop with no trips.
absl::StatusOr<const LinkedFunction*> ChooseCallee(const LinkedInstruction& instruction,
                                                   Tensor* frame) {
  const std::vector<const LinkedFunction*>& callees = instruction.callees;
  if (instruction.opcode == Opcode::kCall) return callees[0];
  if (instruction.opcode == Opcode::kCase) {
    const Tensor& index = instruction.operands[0].Peek(frame);
    if (index.dtype() != DType::kInt32 || index.rank() != 0) {
      return InvalidArgument("tf.Case: the branch index must be an int32 scalar, but is ", index);
    }
    const auto branch = static_cast<uint32_t>(*index.data<int32_t>());
    instruction.operands[0].Drop(frame);
    return callees[std::min<size_t>(branch, callees.size() - 1)];
  }
  TENON_ASSIGN_OR_RETURN(const bool is_true, TakeCondition(instruction.operands[0], frame));
  if (instruction.opcode == Opcode::kCond) return callees[is_true ? 0 : 1];
  return is_true ? callees[0] : nullptr;
}

void DropLeftovers(const LinkedFunction& function, Tensor* frame) {
  for (uint32_t slot : function.leftovers) frame[slot].Reset();
}

// Makes a loop body's results its parameters again, all but the last, which is the condition.
void RecycleFrame(CallStack& stack) {
  CallStack::Frame& top = stack.top();
  const LinkedFunction& body = *top.function;
  const std::vector<Source>& returned = body.returned();
  Tensor* parked = body.shuffles_parameters ? stack.Spare(body.num_parameters) : nullptr;
  Tensor* frame = stack.SlotsOf(top);
  for (uint32_t i = 0; i < body.num_parameters; ++i) {
    if (parked != nullptr) {
      returned[i].DeliverTo(parked[i], frame);
    } else if (returned[i].slot != i) {
      returned[i].DeliverTo(frame[i], frame);
    }
  }
  returned.back().Drop(frame);
  if (parked != nullptr) std::move(parked, parked + body.num_parameters, frame);
  top.next = body.instructions.data();
}

std::vector<Tensor> TakeOperands(const LinkedInstruction& instruction, Tensor* frame) {
  std::vector<Tensor> operands(instruction.operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    instruction.operands[i].DeliverTo(operands[i], frame);
  return operands;
}

Ref<Future> NewFuture(Tensor& handle) {
  Ref<Future> future = MakeRef<Future>();
  handle = Future::HandleOf(future);
  return future;
}

absl::Status NotAFuture() { return DataLoss("the bytecode uses a value as a future"); }

}  // namespace

absl::Status Interpreter::Run(CallStack& stack) {
  const FlushDenormals flush_denormals;
  absl::Status status = CatchExceptions([&] { return Dispatch(stack); });
  if (!stop_reason_.ok()) [[unlikely]]
    return stop_reason_;
  return status;
}

inline absl::Status Interpreter::Dispatch(CallStack& stack) {
  const bool is_watched = request_ != nullptr || limits_.any();
  while (true) {
    if (is_watched) {
      if (!MayGoOn()) return Stopped();
      if (request_ != nullptr) awaited_ = request_->PauseForMove();
      if (awaited_ != nullptr) return absl::OkStatus();
    }
    CallStack::Frame& top = stack.top();
    Tensor* frame = stack.SlotsOf(top);
    const LinkedInstruction& instruction = *top.next++;
    const std::vector<uint32_t>& results = instruction.results;
    switch (instruction.opcode) {
      case Opcode::kExecuteOp:
        TENON_RETURN_IF_ERROR(instruction.segment != nullptr
                                  ? workspace_.RunSegment(*instruction.segment, frame, *this)
                                  : RunDynamicOp(instruction, frame));
        break;
      case Opcode::kReturn:
        if (stack.depth() == 1) return absl::OkStatus();
        TENON_RETURN_IF_ERROR(Return(stack));
        break;
      case Opcode::kCall:
      case Opcode::kCond:
      case Opcode::kCase:
      case Opcode::kWhile:
        TENON_RETURN_IF_ERROR(Enter(instruction, stack));
        break;
      case Opcode::kAsync:
        TENON_RETURN_IF_ERROR(request_->Launch(*instruction.callees[0],
                                               TakeOperands(instruction, frame),
                                               NewFuture(frame[results[0]])));
        break;
      case Opcode::kAsyncExecuteOp: {
        Request::Futures futures;
        for (uint32_t slot : results) futures.push_back(NewFuture(frame[slot]));
        request_->StartOp(*instruction.node, TakeOperands(instruction, frame), std::move(futures));
        break;
      }
      case Opcode::kAllocateFutures:
        for (size_t i = 0, half = results.size() / 2; i < half; ++i) {
          frame[results[i]] = Future::HandleOf(NewFuture(frame[results[half + i]]));
        }
        break;
      case Opcode::kPromise:
        TENON_RETURN_IF_ERROR(KeepPromise(instruction, frame));
        break;
      case Opcode::kAwait:
        TENON_RETURN_IF_ERROR(Await(instruction, frame));
        if (awaited_ == nullptr) break;
        --top.next;
        return absl::OkStatus();
      case Opcode::kMapFn:
        TENON_RETURN_IF_ERROR(Map(instruction, frame));
        break;
      case Opcode::kConstant:
        break;
    }
  }
}

absl::Status Interpreter::RunDynamicOp(const LinkedInstruction& instruction, Tensor* frame) {
  if (!Spend(kInstructionNanos)) return Stopped();
  absl::FixedArray<const Tensor*, 16> inputs(instruction.operands.size());
  absl::FixedArray<Tensor*, 16> outputs(instruction.results.size());
  std::ranges::transform(instruction.operands, inputs.begin(),
                         [&](const Source& source) { return &source.Peek(frame); });
  std::ranges::transform(instruction.results, outputs.begin(),
                         [&](uint32_t slot) { return &frame[slot]; });
  const LinkedNode& node = *instruction.node;
  std::optional<NumericsCheck> numerics;
  if (checks_numerics_) [[unlikely]]
    numerics.emplace(inputs);
  if (profiler_ != nullptr) profiler_->BeginNode();
  is_writing_ = node.def->effects() == Effects::kWrites;
  absl::Status status = OpRunner::RunDynamic(
      *node.op,
      {node.op->types(), inputs.data(), nullptr, instruction.expiring.get(), outputs.data()},
      *this);
  is_writing_ = false;
  if (numerics && status.ok()) [[unlikely]]
    status = numerics->Judge(outputs);
  if (!status.ok()) [[unlikely]]
    return node.Blame(status, inputs);
  if (profiler_ != nullptr) profiler_->EndNode(node, 0);
  for (const Source& source : instruction.operands) source.Drop(frame);
  return absl::OkStatus();
}

absl::Status Interpreter::Enter(const LinkedInstruction& instruction, CallStack& stack) {
  if (!Spend(kInstructionNanos)) return Stopped();
  if (stack.depth() >= engine_.max_call_depth) {
    return ResourceExhausted("calls are nested more than ", engine_.max_call_depth,
                             " deep (LoadOptions::max_call_depth, or --max-call-depth)");
  }
  Tensor* frame = stack.SlotsOf(stack.top());
  TENON_ASSIGN_OR_RETURN(const LinkedFunction* callee, ChooseCallee(instruction, frame));
  const Source* argument =
      instruction.operands.data() + (instruction.opcode == Opcode::kCall ? 0 : 1);
  if (callee == nullptr) {
    for (uint32_t slot : instruction.results) argument++->DeliverTo(frame[slot], frame);
    return absl::OkStatus();
  }
  if (!stack.HasRoomFor(*callee)) [[unlikely]] {
    TENON_RETURN_IF_ERROR(stack.MakeRoomFor(*callee, allocator()));
  }
  Tensor* parameters = stack.Push(*callee);
  frame = stack.SlotsOf(stack.caller());
  for (uint32_t i = 0; i < callee->num_parameters; ++i) argument[i].DeliverTo(parameters[i], frame);
  return absl::OkStatus();
}

absl::Status Interpreter::Return(CallStack& stack) {
  const LinkedFunction& function = *stack.top().function;
  const LinkedInstruction& call = stack.caller().next[-1];
  Tensor* frame = stack.SlotsOf(stack.top());
  DropLeftovers(function, frame);
  const bool is_loop = call.opcode == Opcode::kWhile;
  if (is_loop) {
    // The condition may also be a loop value, so it is dropped only after them.
    Source condition = function.returned().back();
    condition.expires = false;
    TENON_ASSIGN_OR_RETURN(const bool goes_on, TakeCondition(condition, frame));
    if (goes_on) {
      RecycleFrame(stack);
      return Spend(kInstructionNanos) ? absl::OkStatus() : Stopped();
    }
  }
  Tensor* caller_frame = stack.SlotsOf(stack.caller());
  const Source* returned = function.returned().data();
  for (uint32_t slot : call.results) returned++->DeliverTo(caller_frame[slot], frame);
  if (is_loop) returned->Drop(frame);
  stack.Pop();
  return absl::OkStatus();
}

absl::Status Interpreter::Await(const LinkedInstruction& instruction, Tensor* frame) {
  for (const Source& source : instruction.operands) {
    const Future* future = source.Peek(frame).object<Future>();
    if (future == nullptr) return NotAFuture();
    if (!future->ready()) {
      awaited_ = future;
      return absl::OkStatus();
    }
  }
  for (size_t i = 0; i < instruction.results.size(); ++i) {
    const Source& source = instruction.operands[i];
    frame[instruction.results[i]] = source.Peek(frame).object<Future>()->Get(source.expires);
  }
  for (const Source& source : instruction.operands) source.Drop(frame);
  return absl::OkStatus();
}

absl::Status Interpreter::KeepPromise(const LinkedInstruction& instruction, Tensor* frame) {
  Tensor promise;
  Tensor value;
  instruction.operands[0].DeliverTo(promise, frame);
  if (instruction.operands.size() == 2) instruction.operands[1].DeliverTo(value, frame);
  Future* future = promise.object<Future>();
  if (future == nullptr) return NotAFuture();
  // A future that held another could hold itself, or a chain too long to destroy.
  if (value.dtype() == DType::kResource && value.object<Future>() != nullptr) {
    return DataLoss("the bytecode keeps a promise with a future");
  }
  if (!future->Set(std::move(value))) return DataLoss("the bytecode keeps a promise twice");
  promise.Reset();
  request_->OnFutureSet();
  return absl::OkStatus();
}

absl::Status Interpreter::TakeResults(CallStack& stack, std::vector<Tensor>& results,
                                      Allocator* allocator) {
  const LinkedFunction& function = *stack.top().function;
  const std::vector<Source>& returned = function.returned();
  Tensor* owned = stack.Spare(returned.size());
  Tensor* frame = stack.SlotsOf(stack.top());
  DropLeftovers(function, frame);
  // Whatever is shared or borrowed is copied before `results` changes.
  for (size_t i = 0; i < returned.size(); ++i) {
    const Tensor& result = returned[i].Peek(frame);
    if (!returned[i].expires || !result.unique() || result.dtype() == DType::kString) [[unlikely]] {
      returned[i].DeliverTo(owned[i], frame);
      if (kDataTypes.contains(owned[i].dtype()) && !owned[i].unique()) {
        TENON_ASSIGN_OR_RETURN(owned[i], owned[i].Clone(allocator));
      }
      TENON_RETURN_IF_ERROR(owned[i].Own(allocator));
    }
  }
  results.resize(returned.size());
  for (size_t i = 0; i < returned.size(); ++i) {
    results[i] =
        std::move(owned[i].dtype() != DType::kInvalid ? owned[i] : frame[returned[i].slot]);
  }
  stack.Pop();
  return absl::OkStatus();
}

void Interpreter::Checkpoint() const {
  if (is_writing_ || !limits_.any()) return;
  if (absl::Status reason = limits_.Check(); !reason.ok()) throw Interruption{std::move(reason)};
}

void Interpreter::ParallelFor(int64_t count, double nanos_each, Parallelism::Body body) {
  constexpr double kNanosPerCheckpoint = 1e6;
  if (!limits_.any() || static_cast<double>(count) * nanos_each < kNanosPerCheckpoint) {
    return Share(count, nanos_each, body);
  }
  const auto piece = static_cast<int64_t>(kNanosPerCheckpoint / nanos_each) + 1;
  Share(count, nanos_each, [&](int64_t begin, int64_t end, int worker) {
    for (; begin < end; begin += piece) {
      Checkpoint();
      body(begin, std::min(end, begin + piece), worker);
    }
  });
}

void Interpreter::Share(int64_t count, double nanos_each, Parallelism::Body body) {
  if (works_alone_) return body(0, count, 0);
  if (member_.seat != 0 && request_ != nullptr) request_->WakeCaller();
  OpEnvironment::ParallelFor(count, nanos_each, body);
}

bool Interpreter::OnLongWork() {
  if (request_ != nullptr) request_->OnLongWork();
  return MayGoOn();
}

bool Interpreter::SiblingFailed() const {
  return outer_ != nullptr ? outer_->SiblingFailed() : request_ != nullptr && request_->stopped();
}

bool Interpreter::MayGoOn() {
  stop_reason_ = SiblingFailed() ? Stopped() : limits_.Check();
  return stop_reason_.ok();
}

}  // namespace tenon
