// Running one op without a plan.
#ifndef TENON_RUNTIME_OP_RUNNER_H_
#define TENON_RUNTIME_OP_RUNNER_H_

#include <cstddef>
#include <memory_resource>
#include <span>

#include "absl/container/inlined_vector.h"
#include "runtime/op_environment.h"
#include "tenon/op_registry.h"

namespace tenon {

// The operands and results of one op. No result is also an operand.
struct OpCall {
  OpTypes types;
  const Tensor* const* inputs;
  const internal::Knowledge* knowledge;
  const bool* expiring;  // Whether the op may take each operand. It appears only once if so.
  Tensor* const* outputs;
};

// What a Prepare step decided.
struct PreparedOp {
  internal::Kernel kernel;
  std::span<const internal::ResultSpec> results;
  size_t scratch_bytes;
  double flops;
  double nanos;
};

// Keeps the kernels that an OpRunner would throw away.
class KernelRecorder {
 public:
  virtual std::pmr::memory_resource& kernel_memory() = 0;
  // Called before the kernel runs. The recorder must destroy it.
  virtual void Record(const OpCall& call, const PreparedOp& prepared) = 0;

 protected:
  ~KernelRecorder() = default;
};

// One runner can run many ops, one after the other.
class OpRunner {
 public:
  using PrepareStep = absl::FunctionRef<absl::Status(PrepareContext&)>;

  explicit OpRunner(OpEnvironment& environment, KernelRecorder* recorder = nullptr)
      : environment_(environment), recorder_(recorder) {}

  // Prepares, allocates the results and runs the kernel.
  absl::Status RunPlanned(PrepareStep prepare, const OpCall& call);

  double last_flops() const { return last_flops_; }

  static absl::Status RunDynamic(const BoundOp& op, const OpCall& call, OpEnvironment& environment);

  // Runs only the shape rule, and gives the op's flops. Results that it cannot tell stay unset.
  static absl::StatusOr<double> RunShapeRule(const BoundOp& op, const Tensor* const* inputs,
                                             const internal::Knowledge* knowledge,
                                             internal::ResultSpec* results);

 private:
  friend class PrepareContext;

  void* RoomForKernel(size_t size, size_t alignment);
  absl::Status MakeResult(const OpCall& call, int output, absl::Span<const Tensor*> inputs);
  absl::Status RunKernel(const OpCall& call, const PrepareContext& prepared);

  OpEnvironment& environment_;
  KernelRecorder* recorder_;
  double last_flops_ = 0;
  absl::InlinedVector<internal::ResultSpec, 2> results_;
  alignas(64) std::byte kernel_room_[1024];
  Ref<Object> large_kernel_room_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_OP_RUNNER_H_
