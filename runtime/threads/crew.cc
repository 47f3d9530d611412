#include "runtime/threads/crew.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "runtime/catch_exceptions.h"
#include "runtime/op_environment.h"
#include "runtime/prefetch.h"
#include "runtime/system/clock.h"
#include "runtime/system/flush_denormals.h"
#include "runtime/system/machine.h"

namespace tenon {
namespace {

// Long enough to bridge the serial ops between a model's parallel ones, and the gap between
// back-to-back requests.
constexpr int64_t kLingerNanos = 100'000;

// The least work taken at once, against about 20 ns to take it.
constexpr double kGrainNanos = 500;

// Reading the clock would slow every loop by several percent.
constexpr unsigned kLoopsPerTiming = 16;
constexpr int64_t kAskTime = INT64_MAX;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// Paces a loop that polls for work, and tells it when to give up.
class Patience {
 public:
  void Renew() { polls_ = 0; }

  bool Wait() {
    constexpr int kPollsPerLook = 256;  // A few microseconds.
    Pause();
    if (++polls_ % kPollsPerLook != 0) return true;
    const int64_t before = NowNanos();
    if (polls_ == kPollsPerLook) idle_since_ = before;
    std::this_thread::yield();  // Whoever we wait for may be waiting for this core.
    const int64_t after = NowNanos();
    lost_core_ = after - before > kLingerNanos;
    return after - idle_since_ < kLingerNanos;
  }

  // Whether another thread had work for this core when it was last offered.
  bool lost_core() const { return lost_core_; }

 private:
  uint64_t polls_ = 0;
  int64_t idle_since_ = 0;
  bool lost_core_ = false;
};

constexpr uint64_t Bit(int seat) { return uint64_t{1} << seat; }

}  // namespace

std::shared_ptr<Crew> Crew::Create(Executor& executor, int threads) {
  threads = std::min({threads, executor.Concurrency() + 1, kMaxThreads});
  return threads > 1 ? std::make_shared<Crew>(executor, threads) : nullptr;
}

Crew::Crew(Executor& executor, int threads)
    : executor_(executor), threads_(threads), loops_(threads / 2), process_(getpid()) {
  for (Loop& loop : loops_) loop.shares = std::make_unique<Share[]>(threads);
}

void Crew::ParallelFor(Member owner, int64_t count, double nanos_each, Parallelism::Body body) {
  const double nanos = static_cast<double>(count) * nanos_each;
  if (!handoff_cost_.IsRepaidBy(nanos)) return body(0, count, owner.seat);
  const bool has_idle_core = owners_.fetch_add(1, std::memory_order_relaxed) + 1 < threads_;
  const absl::Cleanup leave = [this] { owners_.fetch_sub(1, std::memory_order_relaxed); };
  Loop* loop = has_idle_core && IsWorthHelp(nanos) ? TakeLoop() : nullptr;
  if (loop == nullptr) {
    body(0, count, owner.seat);
  } else {
    const double most_shares = std::min<double>(threads_, 2 * nanos / Parallelism::kMinSharedNanos);
    const int shares = static_cast<int>(std::clamp<int64_t>(most_shares, 1, count));
    const bool is_timed = ++loop->uses % kLoopsPerTiming == 0 && seated_.load() != 0;
    const int64_t opened_at = is_timed ? NowNanos() : 0;
    for (int i = 0; i < shares; ++i) {
      loop->shares[i].next.store(count * i / shares, std::memory_order_relaxed);
      loop->shares[i].end = count * (i + 1) / shares;
    }
    loop->num_shares = shares;
    loop->grain = std::max<int64_t>(1, static_cast<int64_t>(kGrainNanos / nanos_each));
    loop->body.emplace(body);
    loop->request.store(owner.request, std::memory_order_relaxed);
    loop->joined_at.store(is_timed ? kAskTime : 0, std::memory_order_relaxed);
    loop->gate.store(kOpen | Bit(owner.seat), std::memory_order_release);
    Recruit(shares - 1);
    Work(*loop, owner.seat);
    loop->gate.fetch_and(~(kOpen | Bit(owner.seat)), std::memory_order_relaxed);
    for (Patience patience; loop->gate.load(std::memory_order_acquire) != 0;) patience.Wait();
    if (is_timed) {
      const int64_t joined_at = loop->joined_at.load();
      handoff_cost_.Observe(static_cast<double>(joined_at - opened_at));
      if (joined_at == kAskTime) FreeSeatsAfterFork();
    }
    std::exception_ptr failure;
    if (loop->failed.load(std::memory_order_relaxed)) [[unlikely]] {
      failure = std::exchange(loop->failure, nullptr);
      loop->failed.store(false, std::memory_order_relaxed);
    }
    loop->taken.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
  }
}

// Waking a helper pays only for a long loop, or for short ones in quick succession.
bool Crew::IsWorthHelp(double nanos) {
  if (seated_.load(std::memory_order_relaxed) != 0) return true;
  const int64_t now = NowNanos();
  if (now < crowded_until_.load(std::memory_order_relaxed)) return false;
  const int64_t work = static_cast<int64_t>(nanos);
  const bool follows_closely =
      now - unhelped_until_.exchange(now + work, std::memory_order_relaxed) < kLingerNanos;
  const int64_t total =
      work + (follows_closely ? unhelped_nanos_.load(std::memory_order_relaxed) : 0);
  const bool worth_it = total >= 2 * static_cast<int64_t>(OpEnvironment::kNanosPerReport);
  unhelped_nanos_.store(worth_it ? 0 : total, std::memory_order_relaxed);
  return worth_it;
}

Crew::Loop* Crew::TakeLoop() {
  for (Loop& loop : loops_) {
    if (!loop.taken.exchange(true, std::memory_order_acquire)) return &loop;
  }
  return nullptr;
}

bool Crew::Offer(Errand errand) {
  int waiting = 0;
  {
    const std::lock_guard lock(errands_mutex_);
    if (std::ssize(errands_) >= threads_) return false;
    if (!Attempted([&] { errands_.push_back(std::move(errand)); }).ok()) return false;
    waiting = ++num_errands_;
  }
  Recruit(std::popcount(seated_.load()) + waiting);
  return true;
}

// Fills the seats from 1 to `helpers`.
void Crew::Recruit(int helpers) {
  for (int seat = 1; seat <= std::min(helpers, threads_ - 1); ++seat) {
    if (!TakeSeat(seat)) continue;
    const absl::Status posted = Attempted([&] {
      executor_.Post([crew = shared_from_this(), seat, owners_core = sched_getcpu()] {
        // In a virtual machine, Linux may wake a thread on the waker's core while another idles.
        StepOffCore(owners_core);
        crew->Help(seat);
      });
    });
    if (!posted.ok()) seated_.fetch_and(~Bit(seat));
  }
}

bool Crew::TakeSeat(int seat) {
  return (seated_.load() & Bit(seat)) == 0 && (seated_.fetch_or(Bit(seat)) & Bit(seat)) == 0;
}

// Helpers that were lingering when the host forked are not in the child.
void Crew::FreeSeatsAfterFork() {
  const int process = getpid();
  if (process_.exchange(process) != process) seated_.fetch_and(0);
}

void Crew::Help(int seat) {
  do {
    Patience patience;
    bool is_patient = true;
    do {
      for (Loop& loop : loops_) {
        if (Join(loop, seat)) patience.Renew();
      }
      if (RunErrand(seat)) patience.Renew();
      is_patient = patience.Wait();
    } while (!MakesWay(patience.lost_core()) && is_patient);
    seated_.fetch_and(~Bit(seat));
  } while (num_errands_.load() > 0 && TakeSeat(seat));  // One came while the seat looked taken.
}

// Under load, a core does more for requests of its own than as a helper.
bool Crew::MakesWay(bool lost_core) {
  constexpr int64_t kCrowdedNanos = 4'000'000;
  if (!lost_core && queued_requests_.load(std::memory_order_relaxed) == 0) return false;
  const int64_t now = NowNanos();
  // An idle thread of the executor would have woken by then.
  if (!lost_core && now - queued_since_.load(std::memory_order_relaxed) < kLingerNanos / 2) {
    return false;
  }
  crowded_until_.store(now + kCrowdedNanos, std::memory_order_relaxed);
  return true;
}

void Crew::CountQueuedRequests(int change) {
  if (queued_requests_.fetch_add(change, std::memory_order_relaxed) == 0) {
    queued_since_.store(NowNanos(), std::memory_order_relaxed);
  }
}

void Crew::Assist(const void* request, absl::FunctionRef<bool()> stop) {
  for (Patience patience; !stop() && patience.Wait();) {
    for (Loop& loop : loops_) {
      if (loop.request.load(std::memory_order_relaxed) == request && Join(loop, 0)) {
        patience.Renew();
      }
    }
  }
}

bool Crew::RunErrand(int seat) {
  if (num_errands_.load(std::memory_order_relaxed) == 0) return false;
  std::unique_lock lock(errands_mutex_);
  if (errands_.empty()) return false;
  Errand errand = std::move(errands_.front());
  errands_.pop_front();
  --num_errands_;
  lock.unlock();
  errand(seat);
  return true;
}

// True if the loop had work left. Whoever finds it spent closes it, so nobody comes back.
bool Crew::Join(Loop& loop, int seat) {
  uint64_t gate = loop.gate.load(std::memory_order_relaxed);
  if ((gate & kOpen) == 0 || (gate & Bit(seat)) != 0) return false;
  PrefetchToWrite(&loop.shares[seat]);  // So that it and the gate cross between cores together.
  if (!loop.gate.compare_exchange_strong(gate, gate | Bit(seat), std::memory_order_acquire)) {
    return false;
  }
  if (loop.joined_at.load(std::memory_order_relaxed) == kAskTime) {
    loop.joined_at.store(NowNanos(), std::memory_order_relaxed);
  }
  __builtin_prefetch(&loop.shares[0]);
  const FlushDenormals flush_denormals;
  const bool worked = Work(loop, seat);
  loop.gate.fetch_and(~(kOpen | Bit(seat)), std::memory_order_release);
  return worked;
}

bool Crew::Work(Loop& loop, int seat) {
  bool worked = false;
  for (int i = 0; i < loop.num_shares; ++i) {
    Share& share = loop.shares[(seat + i) % loop.num_shares];
    int64_t begin = share.next.load(std::memory_order_relaxed);
    while (begin < share.end) {
      // Pieces shrink toward the end, where they decide how long the others wait.
      const int64_t end =
          std::min(share.end, begin + std::max(loop.grain, (share.end - begin) / 3));
      if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
      try {
        (*loop.body)(begin, end, seat);
      } catch (...) {
        if (!loop.failed.exchange(true)) loop.failure = std::current_exception();
        return true;
      }
      begin = end;
      worked = true;
    }
  }
  return worked;
}

}  // namespace tenon
