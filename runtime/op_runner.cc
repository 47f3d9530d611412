#include "runtime/op_runner.h"

#include <bit>
#include <new>

#include "absl/cleanup/cleanup.h"
#include "absl/container/fixed_array.h"
#include "runtime/allocator.h"
#include "runtime/tensor_internals.h"

namespace tenon {
namespace {

using internal::ResultSpec;

absl::Status CheckOperandTypes(const OpCall& call) {
  for (int i = 0; i < call.types.num_inputs(); ++i) {
    if (call.inputs[i]->dtype() != call.types.input_type(i)) [[unlikely]] {
      return InvalidArgument("operand ", i, " is ", call.inputs[i]->dtype(), ", not ",
                             call.types.input_type(i));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckResult(const ResultSpec& result, const OpCall& call, int output) {
  if (!result.is_set) return Internal("the op did not set result ", output);
  if (!result.shape.IsValid()) return Tensor::Allocate(DType::kBool, result.shape).status();
  if (result.alias_of == ResultSpec::kNone) {
    if (kDataTypes.contains(call.types.output_type(output))) return absl::OkStatus();
    return Unimplemented("tensors of several ", call.types.output_type(output), " handles");
  }
  const Tensor& source = *call.inputs[result.alias_of];
  const size_t element_size = SizeOf(call.types.output_type(output));
  const size_t end =
      result.alias_offset * SizeOf(source.dtype()) + result.shape.num_elements() * element_size;
  if (result.alias_offset < 0 || end > source.num_bytes()) {
    return Internal("result ", output, " reaches past the operand that it views");
  }
  return absl::OkStatus();
}

absl::Status InheritText(Tensor& result, absl::Span<const Tensor* const> inputs,
                         Allocator* allocator) {
  for (const Tensor* input : inputs) result.KeepTextOf(*input);
  return TensorInternals::TidyText(result, allocator);
}

}  // namespace

absl::Status OpRunner::RunPlanned(PrepareStep prepare, const OpCall& call) {
  TENON_RETURN_IF_ERROR(CheckOperandTypes(call));
  results_.resize(call.types.num_outputs());
  for (ResultSpec& result : results_) {
    result.is_set = false;
    result.alias_of = ResultSpec::kNone;
    result.may_overwrite = 0;
  }
  PrepareContext context(call.types, call.inputs, call.knowledge, results_.data(), this);
  absl::Cleanup destroy_kernel = [&kernel = context.kernel_] {
    if (kernel.destroy != nullptr) kernel.destroy(kernel.closure);
  };
  TENON_RETURN_IF_ERROR(prepare(context));

  size_t bytes = 0;
  for (int i = 0; i < call.types.num_outputs(); ++i) {
    const ResultSpec& result = results_.data()[i];
    TENON_RETURN_IF_ERROR(CheckResult(result, call, i));
    if (result.alias_of != ResultSpec::kNone) continue;
    bytes += result.shape.num_elements() * SizeOf(call.types.output_type(i));
  }
  if (bytes > 0 && context.kernel_.run == nullptr) return Internal("the op gave no kernel");
  // A gather reads little of its table, so the results stand for the bytes read as well.
  const double nanos = EstimateNanos(context.flops_, 2 * static_cast<double>(bytes));
  if (recorder_ != nullptr) {
    recorder_->Record(call,
                      {context.kernel_, results_, context.scratch_bytes_, context.flops_, nanos});
    context.kernel_.destroy = nullptr;
  }
  if (!environment_.Spend(nanos)) return OpEnvironment::Stopped();
  last_flops_ = context.flops_;
  return RunKernel(call, context);
}

// An operand that the result takes over is found in the result from then on.
absl::Status OpRunner::MakeResult(const OpCall& call, int output,
                                  absl::Span<const Tensor*> inputs) {
  ResultSpec& spec = results_.data()[output];
  Tensor& result = *call.outputs[output];
  const DType dtype = call.types.output_type(output);
  if (spec.alias_of != ResultSpec::kNone) {
    const Tensor& source = *inputs[spec.alias_of];
    result = TensorInternals::ViewBytes(source, spec.alias_offset * SizeOf(source.dtype()), dtype,
                                        std::move(spec.shape));
    return absl::OkStatus();
  }
  const size_t bytes = spec.shape.num_elements() * SizeOf(dtype);
  for (uint32_t offers = spec.may_overwrite; offers != 0; offers &= offers - 1) {
    const int input = std::countr_zero(offers);
    const Tensor& operand = *call.inputs[input];
    if (call.expiring[input] && dtype != DType::kString &&
        SizeOf(operand.dtype()) == SizeOf(dtype) && TensorInternals::CanRecycle(operand, bytes)) {
      result = std::move(const_cast<Tensor&>(operand));
      TensorInternals::Retype(result, dtype, std::move(spec.shape));
      inputs[input] = &result;
      return absl::OkStatus();
    }
  }
  Allocator* allocator = environment_.allocator();
  if (TensorInternals::Allocate(result, dtype, std::move(spec.shape), bytes, allocator)) {
    return absl::OkStatus();
  }
  return Buffer::Refusal(bytes, allocator);
}

absl::Status OpRunner::RunKernel(const OpCall& call, const PrepareContext& prepared) {
  const int num_inputs = call.types.num_inputs();
  const int num_outputs = call.types.num_outputs();
  Ref<Buffer> scratch;
  if (prepared.scratch_bytes_ > 0) {
    scratch = Buffer::Allocate(prepared.scratch_bytes_, environment_.allocator());
    if (!scratch) return Buffer::Refusal(prepared.scratch_bytes_, environment_.allocator());
  }
  absl::FixedArray<const Tensor*, 16> inputs(call.inputs, call.inputs + num_inputs);
  // Views first: an operand that one of them shares is then no longer unique.
  for (const bool views : {true, false}) {
    for (int i = 0; i < num_outputs; ++i) {
      if ((results_.data()[i].alias_of != ResultSpec::kNone) != views) continue;
      TENON_RETURN_IF_ERROR(MakeResult(call, i, absl::MakeSpan(inputs)));
    }
  }
  if (prepared.kernel_.run == nullptr) return absl::OkStatus();

  const auto absolute = [](const std::byte* data) {
    return internal::Address{0, reinterpret_cast<uintptr_t>(data)};
  };
  absl::FixedArray<internal::Address, 16> addresses(num_outputs + 1 + num_inputs);
  internal::Address* origin = addresses.data() + num_outputs + 1;
  for (int i = 0; i < num_inputs; ++i) origin[i] = absolute(inputs.data()[i]->data());
  for (int i = 0; i < num_outputs; ++i) origin[-2 - i] = absolute(call.outputs[i]->data());
  // Kernels add offsets even to empty scratch, which a null pointer would not allow.
  alignas(Buffer::kAlignment) static constexpr std::byte kNoScratch{};
  origin[-1] = absolute(scratch ? scratch->data() : &kNoScratch);
  static constexpr uintptr_t kNoBase = 0;
  RunContext context(environment_, &kNoBase);
  context.addresses_ = origin;
  if (!prepared.kernel_.run(prepared.kernel_.closure, context)) return std::move(context.failure_);

  for (int i = 0; i < num_outputs; ++i) {
    if (call.types.output_type(i) == DType::kString && results_[i].alias_of == ResultSpec::kNone) {
      TENON_RETURN_IF_ERROR(InheritText(*call.outputs[i], inputs, environment_.allocator()));
    }
  }
  return absl::OkStatus();
}

void* OpRunner::RoomForKernel(size_t size, size_t alignment) {
  if (recorder_ != nullptr) return recorder_->kernel_memory().allocate(size, alignment);
  if (size <= sizeof kernel_room_) return kernel_room_;
  Ref<Buffer> room = Buffer::Allocate(size, nullptr);
  if (!room) throw std::bad_alloc();
  large_kernel_room_ = room;
  return room->data();
}

absl::Status OpRunner::RunDynamic(const BoundOp& op, const OpCall& call,
                                  OpEnvironment& environment) {
  TENON_RETURN_IF_ERROR(CheckOperandTypes(call));
  ComputeContext context(call.types, environment, call.inputs, call.expiring, call.outputs);
  TENON_RETURN_IF_ERROR(op.Compute(context));
  for (int i = 0; i < call.types.num_outputs(); ++i) {
    if (call.outputs[i]->dtype() != call.types.output_type(i)) [[unlikely]] {
      return InvalidArgument("result ", i, " is ", call.outputs[i]->dtype(), ", not ",
                             call.types.output_type(i));
    }
  }
  for (int64_t output : context.string_outputs_) {
    TENON_RETURN_IF_ERROR(InheritText(*call.outputs[output],
                                      absl::MakeConstSpan(call.inputs, call.types.num_inputs()),
                                      environment.allocator()));
  }
  return absl::OkStatus();
}

absl::StatusOr<double> OpRunner::RunShapeRule(const BoundOp& op, const Tensor* const* inputs,
                                              const internal::Knowledge* knowledge,
                                              ResultSpec* results) {
  PrepareContext context(op.types(), inputs, knowledge, results, nullptr);
  if (absl::Status status = op.Prepare(context); !status.ok() && !context.lacked_value_) {
    return status;
  }
  return context.flops_;
}

}  // namespace tenon
