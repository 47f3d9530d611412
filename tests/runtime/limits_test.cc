// Programs that pass the verifier, but would take the host's time, memory or stack.
#include "runtime/allocator.h"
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

TEST(Limits, EachRequestHasItsOwnAllowanceOfMemory) {
  for (const bool may_suspend : {false, true}) {
    Program program;
    FunctionBuilder main(program, {kInt32});
    if (may_suspend) main.Emit(Opcode::kAllocateFutures, {}, {});
    main.ReturnFromMain({main.Op("Fill", {main.parameter(0), main.Scalar(1)})});
    std::vector<std::vector<Tensor>> kept;  // They outlive the model too.
    const Model model = LoadProgram(program, {.request_memory_limit = 100'000}).value();
    for (int call = 0; call < 4; ++call) {
      const size_t before = model.memory_in_use();
      EXPECT_TRUE(FailsWith(RunMain(model, {Vector({30'000})}), kResourceExhausted,
                            "100000 bytes (LoadOptions::request_memory_limit"));
      EXPECT_LT(model.memory_in_use(), before + 1000);
      kept.push_back(RunMain(model, {Vector({20'000})}).value());
    }
    EXPECT_GT(model.memory_in_use(), 4 * 80'000);
  }
}

TEST(Limits, WhatSeveralRequestsHaveGrownCountsAgainstTheModelAlone) {
  const Allocator::Owner model = Allocator::Create(1000);
  const Allocator::Owner first = model->CreateAllowance(100);
  const Allocator::Owner second = model->CreateAllowance(100);
  {
    Reservation table;
    EXPECT_OK(table.GrowTo(80, first.get()));
    EXPECT_FALSE(table.GrowTo(160, first.get()).ok());
    EXPECT_OK(table.GrowTo(160, second.get()));
    EXPECT_EQ(first->bytes_in_use(), 0);
    EXPECT_EQ(model->bytes_in_use(), 160);
    EXPECT_FALSE(table.GrowTo(1001, second.get()).ok());
  }
  EXPECT_EQ(model->bytes_in_use(), 0);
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
