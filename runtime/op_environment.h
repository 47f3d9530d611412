// What the runtime lends to a running op.
#ifndef TENON_RUNTIME_OP_ENVIRONMENT_H_
#define TENON_RUNTIME_OP_ENVIRONMENT_H_

#include "runtime/resource_table.h"
#include "runtime/threads/crew.h"
#include "tenon/op_context.h"

namespace tenon {

class Profiler;

// Used by one thread at a time.
class OpEnvironment {
 public:
  // A null allocator has no budget, and a null crew means one thread.
  OpEnvironment(Allocator* allocator, const ResourceTable& resources, Crew* crew = nullptr)
      : allocator_(allocator), resources_(resources), crew_(crew) {}

  virtual ~OpEnvironment() = default;

  Allocator* allocator() const { return allocator_; }
  const ResourceTable& resources() const { return resources_; }
  Profiler* profiler() const { return profiler_; }  // Null unless the request is profiled.
  bool checks_numerics() const { return checks_numerics_; }
  int threads() const { return crew_ == nullptr ? 1 : crew_->threads(); }

  virtual void ParallelFor(int64_t count, double nanos_each, Parallelism::Body body) {
    if (crew_ == nullptr) return body(0, count, 0);
    crew_->ParallelFor(member_, count, nanos_each, body);
  }

  // See Parallelism::Checkpoint. Unlike the rest, it is thread-safe.
  virtual void Checkpoint() const {}

  // Announces work that is about to start. Once enough has added up, the interpreter looks at the
  // deadline and offers waiting streams to other threads. False if the request is to stop.
  bool Spend(double nanos) {
    nanos_spent_ += nanos;
    if (nanos_spent_ < next_report_) [[likely]] {
      return true;
    }
    next_report_ = nanos_spent_ + kNanosPerReport;
    return OnLongWork();
  }

  double nanos_spent() const { return nanos_spent_; }

  // What to return when Spend says no. The request knows the real reason.
  static absl::Status Stopped() { return absl::CancelledError(); }

  // About what it costs to wake a sleeping thread.
  static constexpr double kNanosPerReport = 15'000;

 protected:
  virtual bool OnLongWork() { return true; }

  Crew::Member member_;
  Profiler* profiler_ = nullptr;
  bool checks_numerics_ = false;

 private:
  Allocator* allocator_;
  const ResourceTable& resources_;
  Crew* crew_;
  double nanos_spent_ = 0;
  double next_report_ = kNanosPerReport;
};

// A rough time for an op on one core. Decisions about threads need no more than that.
constexpr double EstimateNanos(double flops, double bytes) {
  constexpr double kFlopsPerNano = 100;
  constexpr double kBytesPerNano = 50;
  constexpr double kOverheadNanos = 5;
  return kOverheadNanos + flops / kFlopsPerNano + bytes / kBytesPerNano;
}

}  // namespace tenon

#endif  // TENON_RUNTIME_OP_ENVIRONMENT_H_
