// The cases in which XLA's answer is not TensorFlow's, and the ops that have no twin there.
#include <cmath>
#include <complex>
#include <limits>

#include "tenon/op_registry.h"
#include "tests/hlo/programs.h"

namespace tenon {
namespace {

constexpr int32_t kLowest = std::numeric_limits<int32_t>::min();
constexpr int32_t kHighest = std::numeric_limits<int32_t>::max();

TEST(HloSemantics, IntegersDivideByAnything) {
  const std::vector<Tensor> operands = {Vector({7, -7, 5, kLowest}), Vector({-2, 2, 0, -1})};
  ExpectOpGives("divide", "", operands, {Vector({-3, -3, -1, kLowest})});
  ExpectOpGives("remainder", "", operands, {Vector({1, -1, 5, 0})});
  ExpectOpGives("power", "", {Vector({2, 1, -1, 3}), Vector({-1, -5, -3, 4})},
                {Vector({0, 1, -1, 81})});
}

TEST(HloSemantics, LongShiftsLeaveNoBits) {
  const std::vector<Tensor> operands = {Vector<int8_t>({-8, -8, -8}), Vector<int8_t>({1, 8, -1})};
  ExpectOpGives("shift_left", "", operands, {Vector<int8_t>({-16, 0, 0})});
  ExpectOpGives("shift_right_logical", "", operands, {Vector<int8_t>({124, 0, 0})});
  ExpectOpGives("shift_right_arithmetic", "", operands, {Vector<int8_t>({-4, -1, -1})});
}

TEST(HloSemantics, ConversionSaturates) {
  const Tensor x = Vector<float>({NAN, 3e9, -3e9, -1.9F});
  ExpectOpGives("convert", "", {x}, {Vector({0, kHighest, kLowest, -1})});
  ExpectOpGives("convert", "", {x}, {Vector<uint8_t>({0, 255, 0, 0})});
}

TEST(HloSemantics, TotalOrderPlacesZerosAndNans) {
  ExpectOpGives("compare",
                "{comparison_direction = #stablehlo<comparison_direction LT>, "
                "compare_type = #stablehlo<comparison_type TOTALORDER>}",
                {Vector<float>({-0.0F, INFINITY, -NAN, 2}), Vector<float>({0, NAN, -INFINITY, 1})},
                {Vector({true, true, true, false})});
}

TEST(HloSemantics, ReducePrecisionRoundsToEven) {
  ExpectOpGives("reduce_precision", "{exponent_bits = 5, mantissa_bits = 2}",
                {Vector<float>({1.125F, 1.375F, 70000, 1e-6F})},
                {Vector<float>({1, 1.5F, INFINITY, 0})});
}

TEST(HloSemantics, MaxPoolKeepsNanAndInfinity) {
  ExpectOpGives("reduce_window",
                Cat('(', Region("%r = stablehlo.maximum %a, %b : tensor<f32>"),
                    ") {window_dimensions = [2], window_strides = [2]}"),
                {Vector<float>({1, NAN, -INFINITY, -INFINITY, 2, 3})},
                {Vector<float>({NAN, -INFINITY, 3})}, {"0xFF800000"});
}

// The region keeps the last element that is not zero, so its order matters.
TEST(HloSemantics, LongRunningTotalsTakeAnyAssociativeRegion) {
  constexpr int64_t kLength = 300;
  std::vector<float> x(kLength);
  for (int64_t i = 5; i < kLength - 20; i += 37) x[i] = static_cast<float>(i);
  std::vector<float> so_far = x;
  std::vector<float> to_come = x;
  for (int64_t i = 1; i < kLength; ++i) {
    if (x[i] == 0) so_far[i] = so_far[i - 1];
    if (to_come[kLength - i] != 0) to_come[kLength - i - 1] = to_come[kLength - i];
  }
  const auto line = [](std::span<const float> values) {
    return Tensor::FromValues(Shape{kLength}, values).value();
  };
  const std::string region = Region(R"(%zero = stablehlo.constant dense<0.0> : tensor<f32>
      %skips = stablehlo.compare EQ, %b, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %r = stablehlo.select %skips, %a, %b : tensor<i1>, tensor<f32>)");
  for (const bool reverse : {false, true}) {
    ExpectOpGives("reduce_window",
                  Cat('(', region, ") {window_dimensions = [300], padding = [",
                      reverse ? "[0, 299]" : "[299, 0]", "]}"),
                  {line(x)}, {line(reverse ? to_come : so_far)}, {"0.0"});
  }
}

TEST(HloSemantics, StridesMayOutrunTheirAxis) {
  ExpectOpGives("reduce_window",
                Cat('(', Region("%r = stablehlo.minimum %a, %b : tensor<f32>"),
                    ") {window_dimensions = [2], window_strides = [1000000000000]}"),
                {Vector<float>({3, 2, 1})}, {Vector<float>({2})}, {"9.0"});
}

TEST(HloSemantics, ComplexNumbersHaveAnglesAndCubeRoots) {
  using Complex = std::complex<float>;
  const auto got = RunText(R"(!z = tensor<1xcomplex<f32>>
    func.func @main(%y: !z, %x: !z) -> (!z, !z) {
      %0 = stablehlo.atan2 %y, %x : !z
      %1 = stablehlo.cbrt %y : !z
      return %0, %1 : !z, !z
    })",
                           {Vector({Complex(2, 11)}), Vector({Complex(20, 0)})});
  ASSERT_OK(got);
  EXPECT_TRUE(Near((*got)[0], Vector({std::atan(Complex(0.1F, 0.55F))}), 1e-5));
  EXPECT_TRUE(Near((*got)[1], Vector({Complex(2, 1)}), 1e-5));
}

TEST(HloSemantics, DynamicSlicesClampTheirStarts) {
  const Tensor x = Vector({1, 2, 3, 4});
  ExpectOpGives("dynamic_slice", "{slice_sizes = [2]}", {x, Tensor::Scalar(~uint64_t{0})},
                {Vector({3, 4})});
  ExpectOpGives("dynamic_update_slice", "", {x, Vector({8, 9}), Tensor::Scalar(-5)},
                {Vector({8, 9, 3, 4})});
}

TEST(HloSemantics, SelectAndScatterSendsEachSourceToItsWindowsChoice) {
  ExpectOpGives(
      "select_and_scatter",
      Cat('(',
          Region("%r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>",
                 "i1"),
          ", ", Region("%r = stablehlo.add %a, %b : tensor<f32>"),
          ") {window_dimensions = [2], padding = [[1, 0]]}"),
      {Vector<float>({-1, 5, 2, 2}), Vector<float>({1, 10, 100, 1000})},
      {Vector<float>({1, 110, 1000, 0})}, {"0.0"});
}

TEST(HloSemantics, SolversReadOneTriangle) {
  ExpectOpGives("cholesky", "{lower = false}", {MakeTensor<float>({2, 2}, {4, 2, 99, 10})},
                {MakeTensor<float>({2, 2}, {2, 1, 0, 3})});
  ExpectOpGives("triangular_solve",
                "{left_side = false, lower = true, unit_diagonal = true, "
                "transpose_a = #stablehlo<transpose NO_TRANSPOSE>}",
                {MakeTensor<float>({2, 2}, {9, 9, 2, 9}), MakeTensor<float>({1, 2}, {7, 3})},
                {MakeTensor<float>({1, 2}, {1, 3})});
}

TEST(HloSemantics, BatchNormTrainingGivesItsStatistics) {
  ExpectOpGives(
      "batch_norm_training", "{epsilon = 0.0 : f32, feature_index = 0}",
      {MakeTensor<float>({2, 2}, {1, 3, 0, 8}), Vector<float>({2, 1}), Vector<float>({0, 5})},
      {MakeTensor<float>({2, 2}, {-2, 2, 4, 6}), Vector<float>({2, 4}), Vector<float>({1, 16})});
}

// The first known-answer vectors of both generators in Random123.
TEST(HloSemantics, GeneratorsGiveTheirKnownAnswers) {
  ExpectOpGives("rng_bit_generator", "{rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}",
                {Vector<uint64_t>({0, 0})},
                {Vector<uint64_t>({0, 1}), Vector<uint32_t>({0x6b200159, 0x99ba4efe})});
  ExpectOpGives(
      "rng_bit_generator", "{rng_algorithm = #stablehlo<rng_algorithm PHILOX>}",
      {Vector<uint64_t>({0, 0, 0})},
      {Vector<uint64_t>({0, 1, 0}), Vector<uint32_t>({0x6627e8d5, 0xe169c58d, 0xbc57ac4c})});
}

TEST(HloSemantics, AliasesCannotSpellEndlessTuples) {
  std::string text = "!t0 = tensor<f32>\n";
  for (int i = 1; i < 15; ++i) text += Cat("!t", i, " = tuple<!t", i - 1, ", !t", i - 1, ">\n");
  text += "func.func @main(%x: !t14) {\n";
  for (int i = 0; i < 100; ++i) text += Cat("%y", i, " = stablehlo.tuple %x : tuple<!t14>\n");
  EXPECT_TRUE(FailsWith(RunText(text + "return\n}", {}), absl::StatusCode::kInvalidArgument,
                        "parts in all"));
}

TEST(HloSemantics, CustomCallReachesARegisteredOp) {
  struct Constant {
    absl::Status Prepare(PrepareContext& c) const {
      c.SetOutput(0, {});
      return c.Run([this](const RunContext& io) { *io.out<int64_t>(0) = answer; });
    }
    int64_t answer = 0;
  };
  OpRegistry ops = BuiltinOps();
  ops.Add("my.constant", "-> int64", Constant{}).Attr("answer", &Constant::answer);
  CompileOptions options;
  options.ops = &ops;
  const auto got = RunText(R"(func.func @main() -> tensor<i64> {
      %0 = stablehlo.custom_call @my.constant() {backend_config = {answer = 42}} : () -> tensor<i64>
      return %0 : tensor<i64>
    })",
                           {}, options);
  ASSERT_OK(got);
  EXPECT_TRUE(Same(got->front(), Tensor::Scalar(int64_t{42})));
}

}  // namespace
}  // namespace tenon
