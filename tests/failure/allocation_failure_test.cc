// Fails each allocation in turn.
#include <atomic>
#include <functional>
#include <optional>
#include <thread>

#include "tests/heap/rigged_heap.h"
#include "tests/support/program_builder.h"
#include "tests/support/service.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using Answer = absl::StatusOr<std::vector<Tensor>>;
using Failing = std::function<void(absl::FunctionRef<void()>)>;

// Runs `trial` again and again. What it passes to `failing` loses its first allocation, then its
// second, and so on: first only that one, and then all from that one on.
void FailEachAllocation(const std::function<void(const Failing& failing)>& trial) {
  trial([](absl::FunctionRef<void()> work) { work(); });  // Makes what a process keeps.
  for (const bool persistent : {false, true}) {
    heap::keeps_failing = persistent;
    bool has_failed = true;
    int64_t successes = 0;
    const Failing failing = [&](absl::FunctionRef<void()> work) {
      heap::successes_left = successes;
      work();
      has_failed = heap::successes_left.exchange(heap::kNever) < 0;
    };
    for (; has_failed && !::testing::Test::HasFailure(); ++successes) {
      const int64_t before = heap::live_blocks;
      trial(failing);
      // The timer's thread may still be letting go of a request.
      for (int i = 0; i < 10'000 && heap::live_blocks > before; ++i)
        absl::SleepFor(absl::Milliseconds(1));
      EXPECT_LE(heap::live_blocks, before) << "a leak";
    }
    EXPECT_FALSE(::testing::Test::HasFailure())
        << "at allocation " << successes - 1 << (persistent ? " and all after it" : "");
    EXPECT_GT(successes, 1);
  }
}

void ExpectRightOrOutOfMemory(const ServiceCall& call, const Answer& answer) {
  if (absl::IsResourceExhausted(answer.status())) return;
  if (call.bad && absl::IsInvalidArgument(answer.status())) return;
  ASSERT_OK(answer);
  EXPECT_TRUE(call.IsRight(*answer));
}

void ExpectToServe(const Model& model, const ServiceCall& call) {
  const Answer answer = model.Run(call.SignatureIn(model), call.inputs);
  ASSERT_OK(answer);
  EXPECT_TRUE(call.IsRight(*answer));
}

TEST(AllocationFailure, InLoading) {
  std::mt19937 random(1);
  const std::string bytes = BytesOf(ServiceProgram());
  const ServiceCall call("words", 2, random);
  const LoadOptions options{.threads = 1,
                            .selections = {{"streams", {"y0"}, "selected"}},
                            .warm_up = {{"words", call.inputs}}};
  FailEachAllocation([&](const Failing& failing) {
    std::optional<absl::StatusOr<Model>> model;
    failing([&] { model.emplace(Model::LoadFromMemory(bytes, options)); });
    if (absl::IsResourceExhausted(model->status())) return;
    ASSERT_OK(*model);
    ExpectToServe(**model, call);
  });
}

class RequestFailure : public ::testing::TestWithParam<std::string_view> {
 protected:
  Model Load(Executor& executor) const {
    return Model::LoadFromMemory(bytes_, {.executor = &executor}).value();
  }

  std::mt19937 random_{1};
  const std::string bytes_ = BytesOf(ServiceProgram());
  const ServiceCall large_{GetParam(), 40, random_};  // It is shared, or split into two batches.
  const ServiceCall small_{GetParam(), 3, random_};
  const ServiceCall bad_{GetParam(), 2, random_, /*bad=*/true};
};

// Three calls see the shapes, record a plan and replay it.
TEST_P(RequestFailure, WhileBlocking) {
  FailEachAllocation([&](const Failing& failing) {
    ThreadPool pool(1);
    const Model model = Load(pool);
    const Signature& signature = large_.SignatureIn(model);
    const RunOptions options{.deadline = absl::Now() + absl::Hours(1), .cancel = CancelHandle()};
    std::optional<Answer> answers[3];
    failing([&] {
      for (auto& answer : answers) answer.emplace(model.Run(signature, large_.inputs, options));
    });
    for (const auto& answer : answers) ExpectRightOrOutOfMemory(large_, *answer);
    ExpectToServe(model, large_);
  });
}

TEST_P(RequestFailure, WithCallbacks) {
  const ServiceCall* const calls[] = {&small_, &bad_, &small_, &large_};
  FailEachAllocation([&](const Failing& failing) {
    ThreadPool pool(1);
    const Model model = Load(pool);
    const Signature& signature = small_.SignatureIn(model);
    RunOptions options{.deadline = absl::Now() + absl::Hours(1), .cancel = CancelHandle()};
    std::optional<Answer> answers[std::size(calls)];
    std::atomic<size_t> answered = 0;
    std::vector<std::pair<std::vector<Tensor>, Model::Callback>> requests;
    requests.reserve(std::size(calls));
    for (size_t i = 0; i < std::size(calls); ++i) {
      requests.emplace_back(calls[i]->inputs, [&, i](Answer answer) {
        answers[i].emplace(std::move(answer));
        ++answered;
      });
    }
    failing([&] {
      for (auto& [inputs, done] : requests) {
        model.RunAsync(signature, std::move(inputs), std::move(done), options);
        options.start_on_executor = !options.start_on_executor;
      }
      while (answered < std::size(calls)) std::this_thread::yield();
    });
    for (size_t i = 0; i < std::size(calls); ++i) ExpectRightOrOutOfMemory(*calls[i], *answers[i]);
    ExpectToServe(model, large_);
    EXPECT_EQ(answered, std::size(calls));
  });
}

INSTANTIATE_TEST_SUITE_P(Signatures, RequestFailure, ::testing::ValuesIn(kServiceSignatures),
                         [](const auto& param_info) { return std::string(param_info.param); });

}  // namespace
}  // namespace tenon
