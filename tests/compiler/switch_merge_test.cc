// Graphs of Switches and Merges that are far longer or deeper than people write.
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

// Conditional i takes v{i}, compares it with x, and gives m{i}.
std::string Open(int i) {
  return Cat("%p", i, R"(:2 = tf_executor.island wraps "tf.Less"(%v)", i,
             "#0, %x) : (!i, !i) -> tensor<i1>\n%s", i, ":3 = tf_executor.Switch %v", i, "#0, %p",
             i, "#0 : !i\n%n", i, R"(:2 = tf_executor.island wraps "tf.AddV2"(%s)", i,
             "#1, %one#0) : (!i, !i) -> !i\n");
}

// Each counts from 0 up to x, or to `count` if that is less.
std::string Chain(int count) {
  std::string nodes;
  for (int i = 0; i < count; ++i) {
    nodes += Cat(Open(i), "%v", i + 1, ":3 = tf_executor.Merge %s", i, "#0, %n", i, "#0 : !i\n");
  }
  return Cat(nodes, "tf_executor.fetch %v", count, "#0 : !i\n");
}

std::string Nest(int count) {
  std::string nodes;
  for (int i = 0; i < count; ++i) {
    nodes += Cat(Open(i), "%v", i + 1, R"(:2 = tf_executor.island wraps "tf.Identity"(%n)", i,
                 "#0) : (!i) -> !i\n");
  }
  for (int i = count - 1; i >= 0; --i) {
    nodes += Cat("%m", i, ":3 = tf_executor.Merge %s", i, i + 1 == count ? "#0, %v" : "#0, %m",
                 i + 1, "#0 : !i\n");
  }
  return nodes + "tf_executor.fetch %m0#0 : !i\n";
}

absl::StatusOr<int32_t> Count(const std::string& nodes, int32_t x, bool optimize) {
  const std::string mlir = Cat(R"(!i = tensor<i32>
      func.func @main(%x: !i) -> !i {
        %0 = tf_executor.graph {
          %v0:2 = tf_executor.island wraps "tf.Const"() {value = dense<0> : !i} : () -> !i
          %one:2 = tf_executor.island wraps "tf.Const"() {value = dense<1> : !i} : () -> !i
      )",
                               nodes, "}\nreturn %0 : !i\n}");
  TENON_ASSIGN_OR_RETURN(const std::string bytes,
                         Compile(ModelSource::Text(mlir), {.optimize = optimize}));
  TENON_ASSIGN_OR_RETURN(const Model model, Model::LoadFromMemory(bytes));
  TENON_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                         model.Run(model.signatures()[0], std::vector{Tensor::Scalar(x)}));
  return *outputs[0].data<int32_t>();
}

TEST(SwitchMergeTest, RunsALongChainOfConditionals) {
  EXPECT_EQ(Count(Chain(2000), 1234, false), absl::StatusOr<int32_t>(1234));
  EXPECT_EQ(Count(Chain(200), 1234, true), absl::StatusOr<int32_t>(200));
}

TEST(SwitchMergeTest, NestsConditionalsUpToTheLimit) {
  EXPECT_EQ(Count(Nest(1000), 900, false), absl::StatusOr<int32_t>(900));
  EXPECT_EQ(Count(Nest(100), 900, true), absl::StatusOr<int32_t>(100));
  EXPECT_TRUE(FailsWith(Count(Nest(1001), 1, true), absl::StatusCode::kInvalidArgument,
                        "nested more than 1000 deep"));
}

}  // namespace
}  // namespace tenon
