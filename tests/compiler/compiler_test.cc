#include "tenon/compiler.h"

#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using absl::StatusCode;

constexpr std::string_view kNegate = R"(func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
)";

absl::StatusOr<std::string> CompileText(std::string_view mlir, std::string name = "model.mlir") {
  return Compile(ModelSource::Text(std::string(mlir), std::move(name)));
}

absl::StatusOr<std::vector<Tensor>> CompileAndRun(const std::string& mlir, const Tensor& input) {
  TENON_ASSIGN_OR_RETURN(const std::string bytes, CompileText(mlir));
  TENON_ASSIGN_OR_RETURN(const Model model, Model::LoadFromMemory(bytes));
  return model.Run(model.signatures()[0], {&input, 1});
}

TEST(CompilerTest, TheBytesDoNotDependOnTheFolderOrTheEncoding) {
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : kNegate) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  const std::string want = CompileText(kNegate).value();
  EXPECT_EQ(CompileText(kNegate, "elsewhere/model.mlir").value(), want);
  EXPECT_EQ(CompileText(windows).value(), want);
  EXPECT_EQ(CompileText(utf16).value(), want);
}

TEST(CompilerTest, RefusesTextThatIsNoModel) {
  EXPECT_TRUE(FailsWith(CompileText(""), StatusCode::kInvalidArgument, "no public function"));
  EXPECT_TRUE(FailsWith(CompileText({"a\0b", 3}), StatusCode::kInvalidArgument, "binary"));
  EXPECT_TRUE(FailsWith(CompileText("#a = " + std::string(100'000, '[')),
                        StatusCode::kInvalidArgument, "nested"));
  EXPECT_TRUE(
      FailsWith(Compile(ModelSource::File("absent.mlir")), StatusCode::kNotFound, "absent"));
}

TEST(CompilerTest, AFailingOpNamesItsNode) {
  const std::string mlir = R"(func.func @main(%x: tensor<?xf32>) -> tensor<2xf32> {
    %two = arith.constant dense<2> : tensor<1xi32>
    %0 = "tf.Reshape"(%x, %two) : (tensor<?xf32>, tensor<1xi32>) -> tensor<2xf32>
        loc(fused["Reshape:", callsite("head/pair@f"("model.py":3:0) at "train.py":9:0)])
    return %0 : tensor<2xf32>
  })";
  EXPECT_TRUE(
      FailsWith(CompileAndRun(mlir, Vector({1.f})), StatusCode::kInvalidArgument, "\"head/pair\""));
}

TEST(CompilerTest, RunsRecursion) {
  const std::string mlir = R"(!t = tensor<i32>
    func.func @main(%n: !t) -> !t {
      %0 = "tf.If"(%n, %n) {then_branch = @more, else_branch = @done} : (!t, !t) -> !t
      return %0 : !t
    }
    func.func private @done(%n: !t) -> !t {
      return %n : !t
    }
    func.func private @more(%n: !t) -> !t {
      %one = arith.constant dense<1> : !t
      %0 = "tf.Sub"(%n, %one) : (!t, !t) -> !t
      %1 = func.call @main(%0) : (!t) -> !t
      %2 = "tf.AddV2"(%n, %1) : (!t, !t) -> !t
      return %2 : !t
    })";
  EXPECT_TRUE(Same(CompileAndRun(mlir, Tensor::Scalar(10)).value()[0], Tensor::Scalar(55)));
}

TEST(CompilerTest, CallsThatDoubleAtEachLevelAreNotAllInlined) {
  constexpr int kLevels = 60;
  std::string mlir = "!t = tensor<f32>\n";
  for (int level = 0; level < kLevels; ++level) {
    mlir += Cat("func.func ", level == 0 ? "" : "private ", "@f", level, "(%x: !t) -> !t {\n",
                "%0 = func.call @f", level + 1, "(%x) : (!t) -> !t\n", "%1 = func.call @f",
                level + 1, "(%0) : (!t) -> !t\n", "return %1 : !t\n}\n");
  }
  EXPECT_OK(
      CompileText(Cat(mlir, "func.func private @f", kLevels, "(%x: !t) -> !t { return %x : !t }")));
}

TEST(CompilerTest, AHugeSplatIsNotStored) {
  GraphText g;
  const std::string mlir = g.Returning({g.Constant("1.0", "100000x100000xf32")});
  EXPECT_LT(CompileText(mlir).value().size(), 10'000);
}

}  // namespace
}  // namespace tenon
