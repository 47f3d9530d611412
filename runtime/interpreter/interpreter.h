// The register machine.
#ifndef TENON_RUNTIME_INTERPRETER_INTERPRETER_H_
#define TENON_RUNTIME_INTERPRETER_INTERPRETER_H_

#include <vector>

#include "runtime/engine.h"
#include "runtime/interpreter/call_stack.h"
#include "runtime/interpreter/future.h"
#include "runtime/interpreter/run_limits.h"
#include "runtime/op_environment.h"

namespace tenon {

class Request;

// Runs one stream on this thread, until it returns, fails or has to wait. It knows no op by name.
class Interpreter final : public OpEnvironment {
 public:
  static constexpr int kMaxMapNesting = 32;  // These nest on the thread's own stack.

  // `request` may be null if the function cannot suspend.
  Interpreter(const Engine& engine, Workspace& workspace, Allocator* allowance,
              const RunLimits& limits, Profiler* profiler, Request* request = nullptr, int seat = 0)
      : OpEnvironment(allowance, engine.resources, engine.crew.get()),
        engine_(engine),
        workspace_(workspace),
        limits_(limits),
        request_(request) {
    member_ = {seat, request};
    profiler_ = profiler;
    checks_numerics_ = limits.check_numerics;
  }

  // On success, either awaited() is set or the bottom frame stands at its return.
  absl::Status Run(CallStack& stack);

  // What the stream waits for. It goes on from the same instruction.
  const Future* awaited() const { return awaited_; }

  // Empties a stack that stands at its last return. `results` may hold what its frame borrows.
  static absl::Status TakeResults(CallStack& stack, std::vector<Tensor>& results,
                                  Allocator* allocator);

  // The other threads have their own parts of the request, so its loops are not shared.
  void WorkAlone() { works_alone_ = true; }

  void ParallelFor(int64_t count, double nanos_each, Parallelism::Body body) override;
  void Checkpoint() const override;

 private:
  void Share(int64_t count, double nanos_each, Parallelism::Body body);
  bool OnLongWork() override;
  bool MayGoOn();
  bool SiblingFailed() const;

  absl::Status Dispatch(CallStack& stack);
  absl::Status RunDynamicOp(const LinkedInstruction& instruction, Tensor* frame);
  absl::Status Enter(const LinkedInstruction& instruction, CallStack& stack);
  absl::Status Return(CallStack& stack);
  absl::Status Await(const LinkedInstruction& instruction, Tensor* frame);
  absl::Status KeepPromise(const LinkedInstruction& instruction, Tensor* frame);

  using TripSink = absl::FunctionRef<absl::Status(int64_t, const std::vector<Tensor>&)>;
  absl::Status Map(const LinkedInstruction& map, Tensor* frame);
  absl::StatusOr<double> RunTrips(const LinkedInstruction& map, const Tensor* frame, int64_t begin,
                                  int64_t end, int seat, TripSink store) const;

  const Engine& engine_;
  Workspace& workspace_;
  const RunLimits& limits_;
  Request* const request_;
  const Interpreter* outer_ = nullptr;  // Whose kMapFn this runs trips of.
  const Future* awaited_ = nullptr;
  bool works_alone_ = false;
  bool is_writing_ = false;  // To stop the running op would leave state half written.
  absl::Status stop_reason_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_INTERPRETER_H_
