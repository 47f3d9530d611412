// A service on a bad day: too many requests of every kind and shape, some of them bad, late or
// cancelled, while the model is swapped. TENON_SOAK_SECONDS makes it last, and adds a report.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "tests/support/program_builder.h"
#include "tests/support/service.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum absl::StatusCode;
using Answer = absl::StatusOr<std::vector<Tensor>>;

constexpr int kClients = 64;

double ResidentMegabytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize() / 1e6;
}

// Unlike the resident size, this leaves out what the system allocator keeps after a burst.
double HeapMegabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

// Runs tasks late, and in any order.
class ShufflingExecutor final : public Executor {
 public:
  void Post(Task task) override {
    std::unique_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    pool_.Post([this] { RunOne(); });
  }
  int Concurrency() const override { return pool_.Concurrency(); }

 private:
  void RunOne() {
    std::unique_lock lock(mutex_);
    std::swap(tasks_[random_() % tasks_.size()], tasks_.back());
    Task task = std::move(tasks_.back());
    tasks_.pop_back();
    const absl::Duration delay = absl::Microseconds(random_() % 8 == 0 ? random_() % 2000 : 0);
    lock.unlock();
    absl::SleepFor(delay);
    task();
  }

  std::mutex mutex_;
  std::mt19937 random_{1};
  std::vector<Task> tasks_;
  ThreadPool pool_{3};
};

class Traffic {
 public:
  explicit Traffic(Executor* executor) : executor_(executor) {
    std::mt19937 random(1);
    for (int i = 0; i < 500; ++i) {
      calls_.emplace_back(kServiceSignatures[i % std::size(kServiceSignatures)], 1 + random() % 64,
                          random, /*bad=*/random() % 20 == 0);
    }
    Swap();
  }

  // Clients send `rate` requests a second in all, or with no rate wait for each answer. Gives the
  // rate that they managed.
  double Run(absl::Duration duration, std::optional<double> rate = std::nullopt) {
    const int64_t sent_before = sent_;
    const absl::Time start = absl::Now();
    std::vector<std::jthread> clients(kClients);
    for (std::jthread& client : clients) {
      client = std::jthread([&, seed = ++seeds_] {
        std::mt19937 random(seed);
        for (double count = 0; absl::Now() < start + duration; ++count) {
          if (rate) absl::SleepFor(start + absl::Seconds(count * kClients / *rate) - absl::Now());
          Send(random, /*blocks=*/!rate);
        }
      });
    }
    for (; absl::Now() < start + duration; Swap()) absl::SleepFor(absl::Milliseconds(50));
    clients.clear();
    const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
    while (answered_ < sent_) absl::SleepFor(absl::Milliseconds(1));
    return static_cast<double>(sent_ - sent_before) / seconds;
  }

  void ExpectEveryKindOfAnswer() const {
    EXPECT_EQ(answered_, sent_);
    for (absl::StatusCode code : {kOk, kInvalidArgument, kCancelled, kDeadlineExceeded}) {
      EXPECT_GT(outcomes_[static_cast<int>(code)], 0) << "no request ended with " << code;
    }
  }

  void Report() const {
    for (size_t code = 0; code < outcomes_.size(); ++code) {
      if (outcomes_[code] == 0) continue;
      std::cout << static_cast<absl::StatusCode>(code) << ": " << outcomes_[code] << '\n';
    }
  }

 private:
  struct Version {
    Model model;
    float factor;
  };

  void Swap() {
    const auto factor = static_cast<float>(1 + ++swaps_ % 7);
    const LoadOptions options{.executor = executor_, .max_queued_requests = 500};
    std::optional next = Version{LoadProgram(ServiceProgram(factor), options).value(), factor};
    const std::lock_guard lock(mutex_);
    current_.swap(next);
  }

  void Send(std::mt19937& random, bool blocks) {
    const ServiceCall& call = calls_[random() % calls_.size()];
    RunOptions options{.start_on_executor = random() % 16 != 0};
    if (random() % 10 == 0) options.deadline = absl::Now() + absl::Microseconds(random() % 5000);
    std::optional<CancelHandle> earlier;
    if (random() % 10 == 0) earlier = options.cancel.emplace();
    std::unique_lock lock(mutex_);
    const Version version = *current_;
    if (earlier) std::swap(earlier, to_cancel_);
    lock.unlock();
    if (earlier) earlier->Cancel();

    auto check = [this, &call, options, factor = version.factor](const Answer& answer) {
      const absl::StatusCode code = answer.status().code();
      EXPECT_TRUE(code == kOk                 ? call.IsRight(*answer, factor)
                  : code == kInvalidArgument  ? call.bad
                  : code == kDeadlineExceeded ? options.deadline != absl::InfiniteFuture()
                  : code == kCancelled        ? options.cancel && options.cancel->cancelled()
                                              : code == kUnavailable)
          << call.signature << ": " << answer.status();
      ++outcomes_.at(static_cast<int>(code));
      ++answered_;
    };
    ++sent_;
    const Signature& signature = call.SignatureIn(version.model);
    if (blocks) return check(version.model.Run(signature, call.inputs, options));
    version.model.RunAsync(signature, call.inputs, std::move(check), options);
  }

  Executor* const executor_;
  std::vector<ServiceCall> calls_;
  int swaps_ = 0;
  int seeds_ = 0;
  std::atomic<int64_t> sent_ = 0;
  std::atomic<int64_t> answered_ = 0;
  std::array<std::atomic<int64_t>, 17> outcomes_ = {};
  std::mutex mutex_;
  std::optional<Version> current_;
  std::optional<CancelHandle> to_cancel_;
};

TEST(Traffic, GetsRightAnswersFromAnExecutorThatIsLateAndOutOfOrder) {
  ShufflingExecutor executor;
  Traffic traffic(&executor);
  traffic.Run(absl::Seconds(0.5));
  traffic.Run(absl::Seconds(1), 5000);
  traffic.ExpectEveryKindOfAnswer();
}

TEST(Traffic, GetsRightAnswersAtTwiceTheSustainableLoad) {
  constexpr int kRounds = 10;
  const char* wanted = std::getenv("TENON_SOAK_SECONDS");
  const absl::Duration round = absl::Seconds(wanted ? std::strtod(wanted, nullptr) : 2) / kRounds;
  Traffic traffic(nullptr);
  const double sustainable = traffic.Run(std::min(round, absl::Seconds(5)));
  std::vector<double> in_use;
  std::vector<double> resident;
  for (int i = 0; i < kRounds; ++i) {
    const double offered = traffic.Run(round, 2 * sustainable);
    in_use.push_back(HeapMegabytes());
    resident.push_back(ResidentMegabytes());
    if (wanted == nullptr) continue;
    std::cout << "offered " << offered << "/s, of " << sustainable << "/s sustainable; "
              << in_use.back() << " MB in use, " << resident.back() << " MB resident\n"
              << std::flush;
  }
  traffic.ExpectEveryKindOfAnswer();
  if (wanted == nullptr) return;  // The heap takes longer than a short run to reach its size.
  traffic.Report();
  malloc_trim(0);
  std::cout << ResidentMegabytes()
            << " MB resident once the allocator has given back what is free\n";
  EXPECT_LT(resident.back(), 1.25 * resident[2]);
  // One reading can be high, but a leak raises the lowest too.
  const std::span<const double> readings = in_use;
  EXPECT_LT(std::ranges::min(readings.last(3)), 1.05 * std::ranges::min(readings.first(3)));
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They hold on to memory.
TEST(Unloading, GivesTheMemoryBack) {
  std::mt19937 random(1);
  const std::string bytes = BytesOf(ServiceProgram());
  const auto load_and_unload = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const Model model = Model::LoadFromMemory(bytes).value();
      const ServiceCall call(kServiceSignatures[i % std::size(kServiceSignatures)], 8, random);
      for (int run = 0; run < 3; ++run) EXPECT_OK(model.Run(call.SignatureIn(model), call.inputs));
    }
    return ResidentMegabytes();
  };
  const double settled = load_and_unload(50);
  EXPECT_LT(load_and_unload(1000), settled + 10);  // A model is over 1 MB.
}
#endif

}  // namespace
}  // namespace tenon
