#include "tools/tenon/bench/load_generator.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <utility>
#include <vector>

#include "tests/support/testing.h"
#include "tools/tenon/bench/report.h"
#include "tools/tenon/bench/trial.h"

namespace tenon {
namespace {

using namespace std::chrono_literals;

// One core, whose time passes only while it works or sleeps.
class FakeMachine final : public Machine, public Executor {
 public:
  Instant Now() override { return Instant(std::chrono::nanoseconds(nanos_)); }
  void SleepUntil(Instant time) override {
    nanos_ = time.time_since_epoch().count();
    if (on_wake) on_wake();
  }
  Seconds CpuTime() override { return std::chrono::nanoseconds(cpu_nanos_); }
  Executor& executor() override { return *this; }

  void Post(Task task) override { DefaultExecutor().Post(std::move(task)); }
  int Concurrency() const override { return 1; }

  void Work(std::chrono::nanoseconds time) {
    nanos_ += time.count();
    cpu_nanos_ += time.count();
  }

  std::function<void()> on_wake;

 private:
  std::atomic<int64_t> nanos_ = 0;
  std::atomic<int64_t> cpu_nanos_ = 0;
};

// Each request is a call of `serve`, and is answered at once unless `holds_answers`.
class FakeService final : public Service {
 public:
  FakeService(size_t num_requests, std::function<absl::Status(size_t)> serve)
      : Service(num_requests), serve_(std::move(serve)) {}

  absl::Status Run(size_t request, std::vector<Tensor>&) override { return Serve(request); }
  absl::Status WarmUp(size_t request) override {
    ++warm_ups;
    return Serve(request);
  }
  void RunAsync(size_t request, Model::Callback done) override {
    if (holds_answers) return held.push_back(std::move(done));
    const absl::Status status = Serve(request);
    status.ok() ? done(std::vector<Tensor>()) : done(status);
  }
  std::vector<BatchStats> batch_stats() const override {
    if (!counts_in_a_queue) return {};
    return {{.admitted = served_}};
  }

  int warm_ups = 0;
  bool counts_in_a_queue = false;
  bool holds_answers = false;
  std::vector<Model::Callback> held;

 private:
  absl::Status Serve(size_t request) {
    ++served_;
    return serve_(request);
  }

  std::function<absl::Status(size_t)> serve_;
  std::atomic<int64_t> served_ = 0;
};

class LoadGeneratorTest : public testing::Test {
 protected:
  std::function<absl::Status(size_t)> Taking(std::chrono::nanoseconds time) {
    return [this, time](size_t) {
      machine_.Work(time);
      return absl::OkStatus();
    };
  }

  Measurement Measure(Service& service, const Load& load, Seconds duration = 1s) {
    return LoadGenerator(service, machine_, duration).Measure(load);
  }

  FakeMachine machine_;
};

TEST_F(LoadGeneratorTest, TakesRequestsInTurnAndLeavesOutTheWarmUp) {
  std::vector<size_t> sent;
  FakeService service(3, [&](size_t request) {
    sent.push_back(request);
    machine_.Work(sent.size() <= 6 ? 100ms : 1ms);
    return absl::OkStatus();
  });
  service.counts_in_a_queue = true;
  const Measurement measurement = Measure(service, Clients{1});
  EXPECT_EQ(service.warm_ups, 2);
  sent.resize(10);
  EXPECT_THAT(sent, testing::ElementsAre(0, 0, 1, 1, 2, 2, 0, 1, 2, 0));
  EXPECT_EQ(measurement.latencies->max, 1ms);
  EXPECT_EQ(measurement.batches[0].admitted, 1000);
  EXPECT_THAT(ToJson(measurement).ToString(),
              testing::AllOf(
                  testing::StartsWith(
                      R"({"requests": 1000, "failures": 0, "seconds": 1.000000000, "qps": 1000.0)"),
                  testing::HasSubstr(R"("cpu_us": 1000.000)")));
}

TEST_F(LoadGeneratorTest, CountsFailuresApart) {
  FakeService service(2, [&](size_t request) {
    machine_.Work(request == 0 ? 10ms : 40ms);
    return request == 0 ? absl::OkStatus() : Unavailable("full");
  });
  const Measurement measurement = Measure(service, Clients{1});
  EXPECT_EQ(measurement.requests, 20);
  EXPECT_EQ(measurement.latencies->max, 10ms);
  EXPECT_EQ(measurement.failures, 26);  // Six in the warm-up.
  EXPECT_EQ(measurement.first_failure, Unavailable("full"));
}

TEST_F(LoadGeneratorTest, CountsEveryAnswerOfConcurrentLoads) {
  for (const Load& load : {Load(Clients{8}), Load(InFlight{8})}) {
    FakeService service(3, Taking(100us));
    Trial trial(service, machine_, 1s);
    const Measurement measurement =
        std::visit([&](auto kind) { return Drive(trial, kind, /*batches=*/false); }, load);
    EXPECT_GE(measurement.requests, 10000);
    EXPECT_LT(measurement.requests, 10008);
    EXPECT_NEAR(measurement.elapsed / 100us, measurement.requests, 1e-6);
  }
}

// An M/D/1 queue at half its capacity waits half a service time on average. Timing from the sending
// would see no wait at all.
TEST_F(LoadGeneratorTest, TimesPoissonArrivalsFromWhenTheyWereDue) {
  FakeService service(1, Taking(1ms));
  const Measurement measurement = Measure(service, Rate{500}, 40s);
  EXPECT_NEAR(measurement.qps(), 500, 15);
  EXPECT_NEAR(measurement.latencies->mean / 1ms, 1.5, 0.06);
  EXPECT_NEAR((measurement.latencies->mean - measurement.mean_lateness) / 1ms, 1, 1e-6);
  EXPECT_EQ(measurement.unsent, 0);
}

TEST_F(LoadGeneratorTest, GivesUpOnAnOverloadAndSaysHowMuchWasLeft) {
  FakeService service(1, Taking(1ms));
  const Measurement measurement = Measure(service, Rate{1e9});
  EXPECT_EQ(measurement.requests, 2000);
  EXPECT_NEAR(measurement.latencies->max / 1s, 2, 0.01);
  EXPECT_NEAR(measurement.unsent, 1e9, 1e4);
  EXPECT_FALSE(measurement.Meets(1h));
}

TEST_F(LoadGeneratorTest, BoundsTheRequestsThatAwaitAnswers) {
  FakeService service(1, Taking(1ms));
  service.holds_answers = true;
  machine_.on_wake = [&] {
    if (machine_.Now() < Instant(2s)) return;
    for (Model::Callback& done : std::exchange(service.held, {})) done(std::vector<Tensor>());
  };
  Trial trial(service, machine_, 1s);
  EXPECT_EQ(Drive(trial, Rate{1e6}, /*batches=*/false).requests, 1024);
}

}  // namespace
}  // namespace tenon
