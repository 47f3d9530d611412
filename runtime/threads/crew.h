// The threads that help a model's requests.
#ifndef TENON_RUNTIME_THREADS_CREW_H_
#define TENON_RUNTIME_THREADS_CREW_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "runtime/threads/handoff_cost.h"
#include "tenon/executor.h"
#include "tenon/op_context.h"

namespace tenon {

// Up to `threads - 1` helpers, each a task on the executor that holds a numbered seat. A helper
// lingers after its work, so the next kernel reaches it in a fraction of a microsecond.
//
// Help is only ever offered: whoever has work does all of it that nobody takes. So a busy or slow
// executor costs speed but never progress. Thread-safe.
class Crew : public std::enable_shared_from_this<Crew> {
 public:
  static constexpr int kMaxThreads = 63;

  // A thread at work. Threads that are not helpers have seat 0.
  struct Member {
    int seat = 0;
    const void* request = nullptr;
  };

  using Errand = absl::AnyInvocable<void(int seat)>;

  // Null for one thread, which needs no crew.
  static std::shared_ptr<Crew> Create(Executor& executor, int threads);
  Crew(Executor& executor, int threads);

  int threads() const { return threads_; }

  // See Parallelism::ParallelFor. What `body` throws on any thread is thrown again here.
  void ParallelFor(Member owner, int64_t count, double nanos_each, Parallelism::Body body);

  // Has a helper run `errand`, unless too many are waiting already.
  bool Offer(Errand errand);

  // Lends a blocked caller to the loops of its own request, until `stop` holds or they have let it
  // idle for a while.
  void Assist(const void* request, absl::FunctionRef<bool()> stop);

  // Counts the model's requests in the executor's queue, which helpers must not keep waiting.
  void CountQueuedRequests(int change);

 private:
  // One seat's share of a loop. It works there first, then on the others' shares.
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  struct Loop {
    alignas(64) std::atomic<bool> taken = false;
    unsigned uses = 0;
    alignas(64) std::atomic<uint64_t> gate = 0;  // kOpen, and a bit for each seat inside.
    std::atomic<const void*> request = nullptr;
    std::optional<Parallelism::Body> body;
    std::atomic<int64_t> joined_at = 0;  // kAskTime, until a helper writes the time.
    int64_t grain = 1;
    int num_shares = 0;
    // The rest is seldom written, so only one line crosses to a helper with the gate.
    alignas(64) std::unique_ptr<Share[]> shares;
    std::atomic<bool> failed = false;
    std::exception_ptr failure;  // The first that the body threw.
  };

  static constexpr uint64_t kOpen = uint64_t{1} << 63;

  bool IsWorthHelp(double nanos);
  Loop* TakeLoop();
  void Recruit(int helpers);
  bool TakeSeat(int seat);
  void FreeSeatsAfterFork();
  void Help(int seat);
  bool MakesWay(bool lost_core);
  bool RunErrand(int seat);
  static bool Join(Loop& loop, int seat);
  static bool Work(Loop& loop, int seat);

  Executor& executor_;
  const int threads_;
  std::vector<Loop> loops_;

  alignas(64) std::atomic<uint64_t> seated_ = 0;
  std::atomic<int> num_errands_ = 0;
  std::atomic<int> queued_requests_ = 0;
  std::atomic<int64_t> queued_since_ = 0;
  std::atomic<int64_t> crowded_until_ = 0;

  alignas(64) std::atomic<int> owners_ = 0;  // Threads inside ParallelFor.
  HandoffCost handoff_cost_;
  std::atomic<int64_t> unhelped_nanos_ = 0;
  std::atomic<int64_t> unhelped_until_ = 0;

  std::atomic<int> process_;

  std::mutex errands_mutex_;
  std::deque<Errand> errands_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_THREADS_CREW_H_
