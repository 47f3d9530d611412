#include "runtime/plans/plan.h"

#include "runtime/interpreter/profiler.h"
#include "runtime/tensor_internals.h"

namespace tenon {
namespace {

uintptr_t AddressOf(const std::byte* data) { return reinterpret_cast<uintptr_t>(data); }

}  // namespace

Plan::~Plan() {
  for (const internal::Kernel& kernel : kernels_to_destroy_) kernel.destroy(kernel.closure);
}

absl::Status Plan::Replay(Tensor* frame, std::byte* arena, uintptr_t* bases,
                          OpEnvironment& environment) const {
  bases[kZeroBase] = 0;
  bases[kArenaBase] = AddressOf(arena);
  uintptr_t* input_base = bases + kFirstInputBase;
  for (const Segment::Input& input : segment_.inputs) {
    *input_base++ = AddressOf(frame[input.slot].data());
  }
  for (const Written& output : written_) {
    if (!MakeRoom(output, frame, bases, environment.allocator())) [[unlikely]] {
      return Buffer::Refusal(output.bytes, environment.allocator());
    }
  }

  RunContext context(environment, bases);
  if (nanos_ >= OpEnvironment::kNanosPerReport || environment.profiler() != nullptr) {
    TENON_RETURN_IF_ERROR(RunWatched(context, environment));
  } else {
    if (!environment.Spend(nanos_)) return OpEnvironment::Stopped();
    for (const Step& step : steps_) {
      context.addresses_ = step.addresses;
      if (!step.run(step.closure, context)) [[unlikely]] {
        return Blame(&step - steps_.data(), context.failure_);
      }
    }
  }

  if (needs_finishing_) TENON_RETURN_IF_ERROR(FinishOutputs(frame, arena, environment.allocator()));
  for (const Segment::Input& input : segment_.inputs) {
    if (input.expires) frame[input.slot].Reset();
  }
  return absl::OkStatus();
}

inline bool Plan::MakeRoom(const Written& output, Tensor* frame, uintptr_t* bases,
                           Allocator* allocator) const {
  Tensor& tensor = frame[output.slot];
  if (output.donor != Written::kNoDonor) {
    Tensor& donor = frame[segment_.inputs[output.donor].slot];
    if (donor.unique()) {
      tensor = std::move(donor);
      bases[kFirstInputBase + output.donor] = AddressOf(tensor.data());
    }
  }
  if (output.dtype != DType::kString && TensorInternals::CanRecycle(tensor, output.bytes) &&
      SizeOf(tensor.dtype()) == SizeOf(output.dtype)) {
    TensorInternals::Retype(tensor, output.dtype, output.shape);
  } else if (!TensorInternals::Allocate(tensor, output.dtype, output.shape, output.bytes,
                                        allocator)) {
    return false;
  }
  bases[output.base] = AddressOf(tensor.data());
  return true;
}

absl::Status Plan::RunWatched(RunContext& context, OpEnvironment& environment) const {
  Profiler* profiler = environment.profiler();
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!environment.Spend(notes_[i].nanos)) return OpEnvironment::Stopped();
    if (profiler != nullptr) profiler->BeginNode();
    context.addresses_ = steps_[i].addresses;
    if (!steps_[i].run(steps_[i].closure, context)) return Blame(i, context.failure_);
    if (profiler != nullptr) profiler->EndNode(*notes_[i].node, notes_[i].flops);
  }
  return absl::OkStatus();
}

absl::Status Plan::Blame(size_t step, const absl::Status& failure) const {
  const LinkedNode& node = *notes_[step].node;
  const OpTypes types = node.op->types();
  std::deque<Tensor> outlines;
  std::vector<const Tensor*> operands;
  const int64_t* next = operand_shapes_.data() + notes_[step].first_shape;
  for (int i = 0; i < types.num_inputs(); ++i, next += 1 + *next) {
    operands.push_back(&outlines.emplace_back(
        Tensor::Borrow(types.input_type(i), Shape(next + 1, next + 1 + *next), nullptr)));
  }
  return node.Blame(failure, operands);
}

absl::Status Plan::FinishOutputs(Tensor* frame, const std::byte* arena,
                                 Allocator* allocator) const {
  for (const Written& output : written_) {
    if (output.dtype == DType::kString) {
      TENON_RETURN_IF_ERROR(KeepText(frame[output.slot], frame, allocator));
    }
  }
  for (const Derived& output : derived_) {
    if (output.from == Derived::From::kArena) {
      TENON_ASSIGN_OR_RETURN(
          frame[output.slot],
          Tensor::Borrow(output.dtype, output.shape, arena + output.offset).Clone(allocator));
    } else {
      const Tensor& source =
          output.from == Derived::From::kFixed ? *output.fixed : frame[output.source_slot];
      frame[output.slot] =
          TensorInternals::ViewBytes(source, output.offset, output.dtype, output.shape);
    }
  }
  return absl::OkStatus();
}

// Planned ops make no text, so all of it came into the segment.
absl::Status Plan::KeepText(Tensor& output, const Tensor* frame, Allocator* allocator) const {
  for (const Segment::Input& input : segment_.inputs) output.KeepTextOf(frame[input.slot]);
  for (const Segment::Constant& constant : segment_.constants) output.KeepTextOf(*constant.tensor);
  for (const Tensor& folded : folded_) output.KeepTextOf(folded);
  return TensorInternals::TidyText(output, allocator);
}

}  // namespace tenon
