// Streams, futures and async ops.
#include <atomic>
#include <future>
#include <latch>

#include "tenon/async_op.h"
#include "tenon/op_registry.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;
using Value = FunctionBuilder::Value;
using Answer = absl::StatusOr<std::vector<Tensor>>;
using Branch = std::function<Value(FunctionBuilder&, Value)>;

// child(x) + root(x), with the child in a stream of its own.
Program TwoBranches(const Branch& child_branch, const Branch& root_branch) {
  Program program;
  FunctionBuilder child(program, {kFloat32, kResource});
  const Value result = child_branch(child, child.parameter(0));
  child.Emit(Opcode::kPromise, {}, {child.parameter(1), result});
  child.Return({});
  FunctionBuilder main(program, {kFloat32});
  const auto pair = main.Emit(Opcode::kAllocateFutures, {}, {}, {kResource, kResource});
  const auto handle =
      main.Emit(Opcode::kAsync, {child.id()}, {main.parameter(0), pair[0]}, {kResource});
  const Value own = root_branch(main, main.parameter(0));
  const Value theirs = main.Emit(Opcode::kAwait, {}, {pair[1]}, {kFloat32})[0];
  main.Emit(Opcode::kAwait, {}, handle);
  main.ReturnFromMain({main.Op("AddV2", {theirs, own})});
  return program;
}

Branch Unary(const std::string& op) {
  return [=](FunctionBuilder& f, Value x) { return f.Op(op, {x}); };
}

// Claims to be long work, and then waits until another thread is in it too.
struct Rendezvous {
  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, {});
    c.SetFlops(1e9);
    return c.Run([this](const RunContext& io) {
      latch->arrive_and_wait();
      *io.out<float>(0) = 1;
    });
  }
  std::latch* latch;
};

// Hands its context to the test.
struct Later {
  void Start(AsyncContext context) const { (*on_start)(std::move(context)); }
  const std::function<void(AsyncContext)>* on_start;
};

Value AwaitLater(FunctionBuilder& f, Value x) {
  return f.Emit(Opcode::kAwait, {}, f.Ops("Later", {x}, {}, {kFloat32}, Opcode::kAsyncExecuteOp),
                {kFloat32})[0];
}

class Streams : public ::testing::Test {
 protected:
  Model Load(const Program& program, Executor& executor, int threads = 0) {
    OpRegistry ops = BuiltinOps();
    ops.Add("Rendezvous", "float32 -> float32", Rendezvous{&latch_});
    ops.Add("Later", "T -> T", Later{&on_start_});
    return LoadProgram(program, {.threads = threads, .executor = &executor}, ops).value();
  }

  static std::future<Answer> Start(const Model& model, const RunOptions& options = {}) {
    std::promise<Answer> promise;
    std::future<Answer> answer = promise.get_future();
    model.RunAsync(
        model.signatures()[0], {Tensor::Scalar(3.f)},
        [promise = std::move(promise)](Answer outputs) mutable {
          promise.set_value(std::move(outputs));
        },
        options);
    return answer;
  }

  static float ValueOf(const Answer& answer) { return *answer.value()[0].data<float>(); }

  std::latch latch_{2};
  std::function<void(AsyncContext)> on_start_;
  ThreadPool pool_{2};
  ThreadPool stalled_{0};
};

TEST_F(Streams, LightOnesStayOnTheCallersThread) {
  const Model model = Load(TwoBranches(Unary("Neg"), Unary("Square")), pool_);
  for (int call = 0; call < 4; ++call) EXPECT_EQ(ValueOf(RunMain(model, {Tensor::Scalar(3.f)})), 6);
  EXPECT_EQ(ValueOf(Start(model).get()), 6);
  EXPECT_EQ(pool_.posted(), 0);
}

TEST_F(Streams, HeavyOnesRunAtOnce) {
  const Model model = Load(TwoBranches(Unary("Rendezvous"), Unary("Rendezvous")), pool_);
  EXPECT_EQ(ValueOf(RunMain(model, {Tensor::Scalar(0.f)})), 2);
}

TEST_F(Streams, NeedNoHelpToFinish) {
  std::mt19937 random(1);
  const Tensor x = RandomTensor({1 << 20}, random);
  const Program program = TwoBranches(Unary("Tanh"), Unary("Exp"));
  const Tensor alone = RunMain(Load(program, stalled_, 1), {x}).value()[0];
  EXPECT_EQ(stalled_.posted(), 0);
  EXPECT_TRUE(Same(RunMain(Load(program, stalled_), {x}).value()[0], alone));
  EXPECT_GT(stalled_.posted(), 0);
}

TEST_F(Streams, ManyCallersShareOneModel) {
  const Model model = Load(TwoBranches(Unary("Neg"), Unary("Square")), pool_);
  std::jthread callers[8];
  for (unsigned seed = 0; seed < 8; ++seed) {
    callers[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (int call = 0; call < 40; ++call) {
        const Tensor x = RandomTensor({int64_t{1} << random() % 18}, random);
        const Tensor want = Apply("AddV2", {Apply("Neg", {x}), Apply("Square", {x})});
        ASSERT_TRUE(Same(RunMain(model, {x}).value()[0], want));
      }
    });
  }
}

TEST_F(Streams, AFailureStopsASiblingsEndlessLoop) {
  Program program = TwoBranches(
      [](FunctionBuilder& f, Value x) { return f.Op("Reshape", {x, f.Constant(Vector({7}))}); },
      [](FunctionBuilder& f, Value x) {
        return f.Emit(Opcode::kWhile, {2}, {f.Scalar(true), x}, {kFloat32})[0];
      });
  FunctionBuilder body(program, {kFloat32});
  body.Return({body.parameter(0), body.Scalar(true)});
  EXPECT_TRUE(FailsWith(RunMain(Load(program, pool_), {Tensor::Scalar(1.f)}), kInvalidArgument,
                        "tf.Reshape"));
}

TEST_F(Streams, APromiseThatNobodyKeepsIsAnError) {
  Program program;
  FunctionBuilder main(program, {});
  const auto pair = main.Emit(Opcode::kAllocateFutures, {}, {}, {kResource, kResource});
  main.ReturnFromMain(main.Emit(Opcode::kAwait, {}, {pair[1]}, {kFloat32}));
  EXPECT_TRUE(FailsWith(RunMain(Load(program, pool_), {}), kDataLoss, "nobody keeps"));
}

TEST_F(Streams, ASuspendedRequestHoldsNoThreadButKeepsItsModel) {
  std::vector<AsyncContext> waiting;
  on_start_ = [&](AsyncContext context) { waiting.push_back(std::move(context)); };
  std::future<Answer> answer = Start(Load(TwoBranches(AwaitLater, Unary("Square")), stalled_));
  ASSERT_EQ(waiting.size(), 1);
  EXPECT_EQ(answer.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  waiting[0].Finish(std::vector{Tensor::Scalar(100.f)});
  EXPECT_EQ(ValueOf(answer.get()), 109);
  EXPECT_EQ(stalled_.posted(), 0);
}

TEST_F(Streams, AlarmsRunOnABlockedCallerOrElseOnTheExecutor) {
  std::thread::id rung_on;
  on_start_ = [&](const AsyncContext& context) {
    context.CallAt(std::chrono::steady_clock::now() + std::chrono::microseconds(200), [&, context] {
      rung_on = std::this_thread::get_id();
      context.Finish(std::vector{context.inputs()[0]});
    });
  };
  const Model model = Load(TwoBranches(AwaitLater, Unary("Square")), pool_);
  EXPECT_EQ(ValueOf(RunMain(model, {Tensor::Scalar(3.f)})), 12);
  EXPECT_EQ(rung_on, std::this_thread::get_id());
  EXPECT_EQ(pool_.posted(), 0);
  EXPECT_EQ(ValueOf(Start(model).get()), 12);
}

TEST_F(Streams, DeadlinesAndCancellationReachAWaitingOp) {
  on_start_ = [](const AsyncContext& context) {
    context.OnStop([context] { context.Finish(absl::AbortedError("told to stop")); });
  };
  const Model model = Load(TwoBranches(AwaitLater, Unary("Square")), pool_);
  const auto soon = [] { return RunOptions{.deadline = absl::Now() + absl::Milliseconds(2)}; };
  EXPECT_EQ(RunMain(model, {Tensor::Scalar(3.f)}, soon()).status().code(), kDeadlineExceeded);
  EXPECT_EQ(Start(model, soon()).get().status().code(), kDeadlineExceeded);
  const CancelHandle cancel;
  std::future<Answer> answer = Start(model, {.cancel = cancel});
  cancel.Cancel();
  EXPECT_EQ(answer.get().status().code(), kCancelled);
}

TEST_F(Streams, AnOpThatThrowsOrForgetsFailsItsRequest) {
  const Model model = Load(TwoBranches(AwaitLater, Unary("Square")), pool_);
  on_start_ = [](const AsyncContext&) {};
  EXPECT_TRUE(FailsWith(Start(model).get(), kInternal, "never finished"));
  on_start_ = [](const AsyncContext&) { throw std::runtime_error("out of luck"); };
  EXPECT_TRUE(FailsWith(RunMain(model, {Tensor::Scalar(3.f)}), kInternal, "out of luck"));
}

}  // namespace
}  // namespace tenon
