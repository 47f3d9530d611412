// Short sources that would take the compiler's stack, memory or time.
#include "compiler/compile_program.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum absl::StatusCode;

absl::StatusOr<Program> CompileText(const std::string& mlir) {
  return CompileProgram(ModelSource::Text(mlir));
}

// Aliases #a0 to #a<count>, each of which names the one before `uses` times, and their user.
std::string AliasChain(int count, int uses) {
  std::string text = "#a0 = 1\n";
  for (int i = 1; i <= count; ++i) {
    text += Cat("#a", i, " // A comment.\n = {");
    for (int use = 0; use < uses; ++use) text += Cat(use > 0 ? "," : "", "k", use, "=#a", i - 1);
    text += "}\n";
  }
  return Cat(text, "func.func @main() attributes {tf.a = #a", count, "} { return }");
}

TEST(CompilerLimits, BracketsAndAliasesNestOnlySoDeep) {
  EXPECT_TRUE(FailsWith(CompileText("\n#a = " + std::string(100'000, '[')), kInvalidArgument,
                        "model.mlir:2: brackets are nested more than 256 deep"));
  EXPECT_OK(CompileText(AliasChain(500, 1)));
  EXPECT_TRUE(FailsWith(CompileText(AliasChain(50'000, 1)), kInvalidArgument, "2048 deep"));
  EXPECT_TRUE(FailsWith(CompileText(AliasChain(60, 2)), kInvalidArgument, "4194304 others"));
}

TEST(CompilerLimits, StringsCommentsAndNamesAreNotScreened) {
  const std::string brackets(300, '[');
  EXPECT_OK(CompileText(Cat("// ", brackets, "\nfunc.func @affine_map(%i1000: tensor<f32>) ",
                            R"(attributes {tf.a = "\\", tf.b = "\")", brackets, "\"} { return }")));
}

TEST(CompilerLimits, WhatNoModelHasIsRefusedBeforeParsing) {
  EXPECT_TRUE(FailsWith(CompileText("#a = affine_map<(d) -> (" + std::string(100'000, '-') + "d)>"),
                        kUnimplemented, "affine_map"));
  EXPECT_TRUE(FailsWith(CompileText("#a = dense<[0, 0]> : tensor<2xi16777215>"), kUnimplemented,
                        "too wide"));
}

TEST(CompilerLimits, WhatMlirLetsThroughIsRefused) {
  EXPECT_TRUE(FailsWith(CompileText("#a = array< index>"), kInvalidArgument, "array's elements"));
  EXPECT_TRUE(FailsWith(CompileText(R"(func.func @main() { "mhlo.last"() : () -> () })"),
                        kInvalidArgument, "does not end with a return"));
  EXPECT_TRUE(FailsWith(CompileText(R"(func.func @main() {
                                         "shape.assuming"() ({ ^bb0: }) : () -> ()
                                         return
                                       })"),
                        kInvalidArgument, "empty block"));
}

TEST(CompilerLimits, AHugeSplatOfTextIsFilledWhenItRuns) {
  const absl::StatusOr<Program> program = CompileText(R"(
    !many = tensor<4000000000x!tf_type.string>
    func.func @main() -> !many {
      %0 = "tf.Const"() {value = dense<"text"> : !many} : () -> !many
      return %0 : !many
    })");
  ASSERT_OK(program);
  EXPECT_EQ(program->nodes.at(0).op, "Fill");
}

TEST(CompilerLimits, AHugeResultIsNotFolded) {
  const absl::StatusOr<Program> program = CompileText(R"(
    func.func @main() -> tensor<?xi64> {
      %one = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %far = "tf.Const"() {value = dense<2000000000> : tensor<i64>} : () -> tensor<i64>
      %0:2 = "tf.RaggedRange"(%one, %far, %one)
        : (tensor<i64>, tensor<i64>, tensor<i64>) -> (tensor<?xi64>, tensor<?xi64>)
      return %0#1 : tensor<?xi64>
    })");
  ASSERT_OK(program);
  EXPECT_EQ(program->nodes.at(0).op, "RaggedRange");
}

}  // namespace
}  // namespace tenon
