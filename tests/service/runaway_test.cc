// Requests that would never end, or would take all memory, in a process that may not have much.
#include <sys/resource.h>

#include <cstdlib>

#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;
using Value = FunctionBuilder::Value;

// Each of these gives 0 for the input 0, and runs away for the input -1.

// Counts down to zero.
Program Loop() {
  Program program;
  FunctionBuilder body(program, {kInt64});
  const Value left = body.Op("Sub", {body.parameter(0), body.Scalar(int64_t{1})});
  body.Return({left, left});
  FunctionBuilder main(program, {kInt64});
  main.ReturnFromMain(
      main.Emit(Opcode::kWhile, {body.id()}, {main.parameter(0), main.parameter(0)}, {kInt64}));
  return program;
}

Program Recursion() {
  Program program;
  FunctionBuilder same(program, {kInt64});
  same.Return({same.parameter(0)});
  FunctionBuilder main(program, {kInt64});
  const Value x = main.parameter(0);
  main.ReturnFromMain(main.Emit(Opcode::kCond, {main.id(), same.id()}, {x, x}, {kInt64}));
  return program;
}

// Sums as many ones as fill `bytes`.
Program Fill(int64_t bytes) {
  Program program;
  FunctionBuilder main(program, {kInt64});
  const Value size = main.Op("Mul", {main.parameter(0), main.Constant(Vector({-bytes / 8}))});
  const Value ones = main.Op("Fill", {size, main.Scalar(int64_t{1})});
  main.ReturnFromMain({main.Op("Sum", {ones, main.Scalar(0)})});
  return program;
}

bool EndsWithAndGoesOn(const Program& program, absl::StatusCode code, absl::Duration timeout) {
  const Model model = LoadProgram(program).value();
  const RunOptions options{.deadline = absl::Now() + timeout};
  const Tensor zero = Tensor::Scalar(int64_t{0});
  return RunMain(model, {Tensor::Scalar(int64_t{-1})}, options).status().code() == code &&
         Same(RunMain(model, {zero}).value()[0], zero);
}

[[noreturn]] void RunAwayInTwoGigabytes() {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They map terabytes.
  const rlimit cap{rlim_t{2} << 30, rlim_t{2} << 30};
  if (setrlimit(RLIMIT_AS, &cap) != 0) std::_Exit(1);
  // Within the model's budget on most machines, so that the system is the one to refuse.
  if (!EndsWithAndGoesOn(Fill(int64_t{3} << 30), kResourceExhausted, absl::Hours(1))) std::_Exit(2);
#endif
  if (!EndsWithAndGoesOn(Loop(), kDeadlineExceeded, absl::Milliseconds(20))) std::_Exit(3);
  if (!EndsWithAndGoesOn(Recursion(), kResourceExhausted, absl::Hours(1))) std::_Exit(4);
  if (!EndsWithAndGoesOn(Fill(int64_t{1} << 40), kResourceExhausted, absl::Hours(1))) std::_Exit(5);
  std::_Exit(0);
}

TEST(RunawayDeathTest, IsStoppedAndTheModelGoesOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(RunAwayInTwoGigabytes(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tenon
