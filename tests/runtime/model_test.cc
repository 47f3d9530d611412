// What the public API promises.
#include "tenon/model.h"

#include <cfloat>
#include <future>

#include "tenon/op_registry.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;

// (a, b) gives (a - b, a), for vectors.
Program Difference() {
  Program program;
  FunctionBuilder main(program, {kFloat32, kFloat32});
  main.ReturnFromMain({main.Op("Sub", {main.parameter(0), main.parameter(1)}), main.parameter(0)});
  program.entry_points[0].inputs[1].shape = Shape{kUnknownSize};
  return program;
}

TEST(Model, FindsSignaturesByNameOrByDefault) {
  Program program = Difference();
  program.entry_points[0].name = "first";
  EXPECT_EQ(LoadProgram(program)->FindSignature().value()->name, "first");
  program.entry_points.push_back(program.entry_points[0]);
  program.entry_points[1].name = "second";
  EXPECT_TRUE(FailsWith(LoadProgram(program)->FindSignature(), kNotFound, "first, second"));
  EXPECT_TRUE(FailsWith(LoadProgram(program)->FindSignature("third"), kNotFound, "first, second"));
  program.entry_points[1].name = "serving_default";
  EXPECT_EQ(LoadProgram(program)->FindSignature().value()->name, "serving_default");
}

TEST(Model, FindsInputsAndOutputsByName) {
  const Signature signature{"rank", {{"item"}, {"user"}}, {{"score"}}};
  EXPECT_EQ(signature.FindInput("user").value(), 1);
  EXPECT_EQ(signature.FindOutput("score").value(), 0);
  EXPECT_TRUE(FailsWith(signature.FindInput("score"), kNotFound, "inputs of rank: item, user"));
}

TEST(Model, SaysWhatIsWrongWithTheInputs) {
  const Model model = LoadProgram(Difference()).value();
  const Tensor good = Vector({1.f});
  EXPECT_TRUE(FailsWith(RunMain(model, {good}), kInvalidArgument, "2 inputs (x0, x1), but got 1"));
  EXPECT_TRUE(FailsWith(RunMain(model, {good, Vector({1})}), kInvalidArgument,
                        "input \"x1\" must be float32[?], but is int32[1]"));
  EXPECT_TRUE(
      FailsWith(RunMain(model, {good, Tensor::Scalar(1.f)}), kInvalidArgument, "float32[]"));
  EXPECT_TRUE(FailsWith(RunMain(model, {good, Tensor::Borrow(kFloat32, {4}, nullptr)}),
                        kInvalidArgument, "has no data"));
  const Signature copy = model.signatures()[0];
  EXPECT_TRUE(
      FailsWith(model.Run(copy, std::vector{good, good}), kInvalidArgument, "own Signature"));
}

TEST(Model, ReusesOnlyOutputsThatNobodyElseHolds) {
  const Model model = LoadProgram(Difference()).value();
  std::mt19937 random(1);
  const std::vector inputs = {RandomTensor({64}, random), RandomTensor({64}, random)};
  std::vector<Tensor> outputs;
  for (int call = 0; call < 3; ++call) ASSERT_OK(model.Run(model.signatures()[0], inputs, outputs));
  const std::byte* memory = outputs[0].data();
  ASSERT_OK(model.Run(model.signatures()[0], inputs, outputs));
  EXPECT_EQ(outputs[0].data(), memory);
  const Tensor kept = outputs[0];
  ASSERT_OK(model.Run(model.signatures()[0], std::vector{inputs[1], inputs[0]}, outputs));
  EXPECT_TRUE(Same(kept, Apply("Sub", inputs)));
}

TEST(Model, OutputsCanBeFedBackAsTheInputs) {
  const Model model = LoadProgram(Difference()).value();
  std::mt19937 random(2);
  for (int64_t size : {1, 100}) {
    std::vector state = {RandomTensor({size}, random), RandomTensor({size}, random)};
    for (int call = 0; call < 5; ++call) {
      const std::vector want = {Apply("Sub", state), state[0].Clone().value()};
      ASSERT_OK(model.Run(model.signatures()[0], state, state));
      ASSERT_TRUE(Same(state[0], want[0]));
      ASSERT_TRUE(Same(state[1], want[1]));
    }
  }
}

TEST(Model, ARequestPastTheBudgetFailsAloneAndLeavesNothingBehind) {
  const Model model = LoadProgram(Difference(), {.memory_limit = 100'000}).value();
  const size_t at_rest = model.memory_in_use();
  std::mt19937 random(3);
  EXPECT_TRUE(FailsWith(RunMain(model, {RandomTensor({50'000}, random), Vector({1.f})}),
                        kResourceExhausted, "the memory limit is 100000"));
  EXPECT_EQ(model.memory_in_use(), at_rest);
  EXPECT_OK(RunMain(model, {RandomTensor({5000}, random), Vector({1.f})}));
}

TEST(Model, ARequestThatFitsWithoutAPlanGoesOnFitting) {
  Program program;
  FunctionBuilder main(program, {kFloat32});
  const auto axis = main.Constant(Vector({0}));
  const auto reversed = main.Op("ReverseV2", {main.Op("Neg", {main.parameter(0)}), axis});
  main.ReturnFromMain({main.Op("ReverseV2", {reversed, axis})});
  const Model model = LoadProgram(program, {.memory_limit = 100'000}).value();
  std::mt19937 random(4);
  for (int call = 0; call < 4; ++call) EXPECT_OK(RunMain(model, {RandomTensor({10'000}, random)}));
}

TEST(Model, AnIdleArenaMakesWayForARequest) {
  Program program;
  FunctionBuilder main(program, {kFloat32});
  const auto axis = main.Constant(Vector({0}));
  main.ReturnFromMain({main.Op("Sum", {main.Op("ReverseV2", {main.parameter(0), axis}), axis})});
  // It has a future, so its result is copied with no workspace on lease.
  FunctionBuilder echo(program, {kFloat32});
  echo.Emit(Opcode::kAllocateFutures, {}, {});
  echo.ReturnFromMain({echo.parameter(0)});
  program.entry_points[1].name = "echo";
  const Model model = LoadProgram(program, {.memory_limit = 100'000}).value();
  std::mt19937 random(4);
  const Tensor input = RandomTensor({15'000}, random);
  for (int call = 0; call < 3; ++call) EXPECT_OK(RunMain(model, {input}));
  ASSERT_GT(model.memory_in_use(), input.num_bytes());
  EXPECT_OK(model.Run(model.signatures()[1], {&input, 1}));
}

// Says for how many threads it was prepared.
absl::Status CountThreads(PrepareContext& c) {
  c.SetOutput(0, {});
  return c.Run([threads = c.threads()](const RunContext& io) { *io.out<int>(0) = threads; });
}

TEST(Model, KeepsNoPlanThatItsInitializersMadeForOneThread) {
  Program program;
  FunctionBuilder main(program, {});
  main.ReturnFromMain({main.Op("CountThreads", {}, {}, kInt32)});
  FunctionBuilder init(program, {});
  for (int call = 0; call < 3; ++call) init.Emit(Opcode::kCall, {main.id()}, {}, {kInt32});
  program.initializers = {init.Return({})};
  OpRegistry ops;
  ops.Add("CountThreads", "-> int32", CountThreads);
  ThreadPool pool(2);
  const Model model = LoadProgram(program, {.executor = &pool}, ops).value();
  EXPECT_EQ(*RunMain(model, {}).value()[0].data<int>(), 2);
}

TEST(Model, FlushesDenormalsOnlyWhileItRuns) {
  const Model model = LoadProgram(Difference()).value();
  const Tensor difference =
      RunMain(model, {Vector({1.5f * FLT_MIN}), Vector({FLT_MIN})}).value()[0];
  EXPECT_EQ(*difference.data<float>(), 0);
  const volatile float smallest = FLT_MIN;
  EXPECT_GT(smallest / 2, 0);
}

TEST(Model, AnExpiredOrCancelledRequestDoesNotStart) {
  const Model model = LoadProgram(Difference()).value();
  const std::vector inputs = {Vector({1.f}), Vector({1.f})};
  EXPECT_EQ(RunMain(model, inputs, {.deadline = absl::InfinitePast()}).status().code(),
            kDeadlineExceeded);
  const CancelHandle cancel;
  cancel.Cancel();
  EXPECT_EQ(RunMain(model, inputs, {.cancel = cancel}).status().code(), kCancelled);
}

TEST(Model, RunAsyncStartsWhereItIsTold) {
  ThreadPool pool(1);
  const Model model = LoadProgram(Difference(), {.executor = &pool}).value();
  for (const bool on_executor : {false, true}) {
    std::promise<std::thread::id> thread;
    model.RunAsync(model.signatures()[0], {Vector({3.f}), Vector({1.f})},
                   [&](const absl::StatusOr<std::vector<Tensor>>& outputs) {
                     EXPECT_TRUE(Same(outputs.value()[0], Vector({2.f})));
                     thread.set_value(std::this_thread::get_id());
                   },
                   {.start_on_executor = on_executor});
    EXPECT_EQ(thread.get_future().get() != std::this_thread::get_id(), on_executor);
  }
}

// The later requests are refused.
TEST(Model, ACallbackCanStartTheNextRequestWithoutEnd) {
  ThreadPool pool(1);
  const Model model = LoadProgram(Difference(), {.executor = &pool}).value();
  std::promise<void> finished;
  std::function<void(int)> send = [&](int left) {
    if (left == 0) return finished.set_value();
    model.RunAsync(model.signatures()[0], {Vector({3.f}), left > 50'000 ? Vector({1.f}) : Tensor()},
                   [&, left](const absl::StatusOr<std::vector<Tensor>>&) { send(left - 1); });
  };
  send(100'000);
  finished.get_future().wait();
  EXPECT_GT(pool.posted(), 0);
}

}  // namespace
}  // namespace tenon
