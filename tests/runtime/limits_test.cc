// Programs that pass the verifier, but would take the host's time, memory or stack.
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;

// Passes many values on, so that each frame is large.
Program WideRecursion(Opcode opcode) {
  Program program;
  const std::vector<DType> types(500, kInt32);
  FunctionBuilder wide(program, types);
  FunctionBuilder::Values parameters;
  parameters.reserve(types.size());
  for (int i = 0; i < std::ssize(types); ++i) parameters.push_back(wide.parameter(i));
  if (opcode == Opcode::kAsync) {
    wide.Emit(Opcode::kAwait, {}, wide.Emit(opcode, {wide.id()}, parameters, {kResource}));
  } else {
    wide.Emit(opcode, {wide.id()}, parameters);
  }
  wide.Return({});
  FunctionBuilder main(program, {});
  main.Emit(Opcode::kCall, {wide.id()}, FunctionBuilder::Values(types.size(), main.Scalar(1)));
  main.ReturnFromMain({});
  return program;
}

TEST(Limits, FramesCountAgainstTheMemoryLimitAndAreGivenBack) {
  for (const Opcode opcode : {Opcode::kCall, Opcode::kAsync}) {
    const Model model = LoadProgram(WideRecursion(opcode), {.memory_limit = 4 << 20}).value();
    const size_t before = model.memory_in_use();
    EXPECT_TRUE(FailsWith(RunMain(model, {}), kResourceExhausted, "LoadOptions::memory_limit"));
    EXPECT_EQ(model.memory_in_use(), before);
  }
}

TEST(Limits, TheCallDepthNamesItsOption) {
  const Model model = LoadProgram(WideRecursion(Opcode::kCall), {.max_call_depth = 10}).value();
  EXPECT_TRUE(FailsWith(RunMain(model, {}), kResourceExhausted,
                        "more than 10 deep (LoadOptions::max_call_depth"));
}

TEST(Limits, AnEndlessInitializerFailsTheLoad) {
  Program program;
  FunctionBuilder body(program, {});
  body.Return({body.Scalar(true)});
  FunctionBuilder initializer(program, {});
  initializer.Emit(Opcode::kWhile, {body.id()}, {initializer.Scalar(true)});
  program.initializers.push_back(initializer.Return({}));
  EXPECT_TRUE(FailsWith(LoadProgram(program, {.initializer_timeout = absl::Milliseconds(1)}),
                        kDeadlineExceeded, "1ms (LoadOptions::initializer_timeout"));
}

TEST(Limits, AFutureCannotHoldAFuture) {
  Program program;
  FunctionBuilder main(program, {});
  main.Emit(Opcode::kPromise, {},
            main.Emit(Opcode::kAllocateFutures, {}, {}, {kResource, kResource}));
  main.ReturnFromMain({});
  EXPECT_TRUE(FailsWith(RunMain(LoadProgram(program).value(), {}), kDataLoss, "with a future"));
}

TEST(Limits, ASmallFileCannotDeclareCountlessParameters) {
  Program program;
  program.functions.assign(300, {"wide", 1 << 16, 1 << 16, {Instruction{Opcode::kReturn}}});
  EXPECT_TRUE(FailsWith(LoadProgram(program), kDataLoss, "parameters in all"));
}

}  // namespace
}  // namespace tenon
