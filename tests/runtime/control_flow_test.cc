#include "tests/support/program_builder.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;
using Value = FunctionBuilder::Value;

uint32_t Adder(Program& program, int amount) {
  FunctionBuilder f(program, {kInt32});
  return f.Return({f.Op("AddV2", {f.parameter(0), f.Scalar(amount)})});
}

int RunForInt(const Model& model, const std::vector<Tensor>& inputs, int output = 0) {
  return *RunMain(model, inputs).value()[output].data<int>();
}

TEST(ControlFlow, CondFollowsTensorFlowsRuleForTruth) {
  Program program;
  const std::vector<uint32_t> branches = {Adder(program, 1), Adder(program, 0)};
  FunctionBuilder main(program, {kFloat32});
  main.ReturnFromMain(
      main.Emit(Opcode::kCond, branches, {main.parameter(0), main.Scalar(0)}, {kInt32}));
  const Model model = LoadProgram(program).value();
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(2.f)}), 1);
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(-0.f)}), 0);
  EXPECT_EQ(RunForInt(model, {Vector({0.f})}), 1);
  EXPECT_EQ(RunForInt(model, {Vector<float>({})}), 0);
}

TEST(ControlFlow, CaseTakesTheLastBranchOutOfRange) {
  Program program;
  const std::vector<uint32_t> branches = {Adder(program, 10), Adder(program, 11),
                                          Adder(program, 12)};
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain(
      main.Emit(Opcode::kCase, branches, {main.parameter(0), main.Scalar(0)}, {kInt32}));
  const Model model = LoadProgram(program).value();
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(1)}), 11);
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(-1)}), 12);
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(3)}), 12);
  EXPECT_TRUE(FailsWith(RunMain(model, {Vector({0})}), kInvalidArgument, "int32[1]"));
}

// (n, a, b) becomes (n - 1, b, a + b), so a parameter changes places.
Model Fibonacci() {
  Program program;
  FunctionBuilder body(program, {kInt32, kInt32, kInt32});
  const Value n = body.Op("Sub", {body.parameter(0), body.Scalar(1)});
  const Value sum = body.Op("AddV2", {body.parameter(1), body.parameter(2)});
  body.Return({n, body.parameter(2), sum, n});
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain(
      main.Emit(Opcode::kWhile, {body.id()},
                {main.parameter(0), main.parameter(0), main.Scalar(0), main.Scalar(1)},
                {kInt32, kInt32, kInt32}));
  return LoadProgram(program).value();
}

TEST(ControlFlow, WhileCarriesValuesThatChangePlaces) {
  EXPECT_EQ(RunForInt(Fibonacci(), {Tensor::Scalar(0)}, 1), 0);
  EXPECT_EQ(RunForInt(Fibonacci(), {Tensor::Scalar(20)}, 1), 6765);
}

TEST(ControlFlow, ADeadlineStopsALoopAndTheModelGoesOn) {
  const Model model = Fibonacci();
  const RunOptions options{.deadline = absl::Now() + absl::Milliseconds(5)};
  EXPECT_TRUE(FailsWith(RunMain(model, {Tensor::Scalar(-1)}, options), kDeadlineExceeded, "main"));
  EXPECT_EQ(RunForInt(model, {Tensor::Scalar(10)}, 1), 55);
}

TEST(ControlFlow, CancellingStopsALoop) {
  const CancelHandle cancel;
  const std::jthread canceller([&] { cancel.Cancel(); });
  EXPECT_EQ(RunMain(Fibonacci(), {Tensor::Scalar(-1)}, {.cancel = cancel}).status().code(),
            kCancelled);
}

TEST(ControlFlow, EndlessRecursionIsRefused) {
  Program program;
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain(main.Emit(Opcode::kCall, {main.id()}, {main.parameter(0)}, {kInt32}));
  EXPECT_TRUE(FailsWith(RunMain(LoadProgram(program).value(), {Tensor::Scalar(0)}),
                        kResourceExhausted, "nested"));
}

// Stacks Tanh(table[i]) for the first n rows.
Model MapOverRows(Executor& executor) {
  Program program;
  FunctionBuilder body(program, {kInt32, kFloat32});
  body.Return({body.Op(
      "Tanh", {body.Op("GatherV2", {body.parameter(1), body.parameter(0), body.Scalar(0)})})});
  FunctionBuilder main(program, {kInt32, kFloat32});
  main.ReturnFromMain(
      main.Emit(Opcode::kMapFn, {body.id()}, {main.parameter(0), main.parameter(1)}, {kFloat32}));
  return LoadProgram(program, {.executor = &executor}).value();
}

TEST(ControlFlow, MapStacksItsTripsAndReportsTheFirstFailure) {
  ThreadPool pool(2);
  const Model model = MapOverRows(pool);
  std::mt19937 random(3);
  const Tensor table = RandomTensor({500, 1000}, random);
  EXPECT_TRUE(
      Same(RunMain(model, {Tensor::Scalar(500), table}).value()[0], Apply("Tanh", {table})));
  EXPECT_GT(pool.posted(), 0);
  EXPECT_TRUE(FailsWith(RunMain(model, {Tensor::Scalar(900), table}), kInvalidArgument, "= 500"));
}

}  // namespace
}  // namespace tenon
