#include <thread>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

Tensor NewVariable() {
  return Apply("VarHandleOp", {}, {{{"shared_name", std::string("weights")}}, {DType::kResource}});
}

Tensor VariableOf(const Tensor& value) {
  Tensor variable = NewVariable();
  EXPECT_OK(RunOp("AssignVariableOp", {variable, value}));
  return variable;
}

template <typename T>
Tensor Read(const Tensor& variable) {
  return Apply("ReadVariableOp", {variable}, {.output_types = {kDTypeOf<T>}});
}

TEST(Variable, MustBeAssignedBeforeItIsRead) {
  const Tensor variable = NewVariable();
  const OpTestOptions to_bool{.output_types = {DType::kBool}};
  EXPECT_TRUE(FailsWith(RunOp("ReadVariableOp", {variable}, to_bool),
                        absl::StatusCode::kFailedPrecondition, "\"weights\""));
  ASSERT_OK(RunOp("AssignVariableOp", {variable, Tensor::Scalar(1)}));
  EXPECT_TRUE(Same(Apply("VarIsInitializedOp", {variable}, to_bool), Tensor::Scalar(true)));
  ASSERT_OK(RunOp("DestroyResourceOp", {variable}));
  EXPECT_TRUE(Same(Apply("VarIsInitializedOp", {variable}, to_bool), Tensor::Scalar(false)));
}

TEST(Variable, CopiesOnlyWhileAReadIsAlive) {
  const Tensor ones = Vector<float>({1, 1, 1, 1, 1});
  const Tensor variable = VariableOf(ones);
  ASSERT_OK(RunOp("AssignAddVariableOp", {variable, ones}));
  EXPECT_THAT(ValuesOf<float>(ones), ::testing::Each(1));
  const std::byte* place = Read<float>(variable).data();
  ASSERT_OK(RunOp("AssignAddVariableOp", {variable, ones}));
  const Tensor threes = Read<float>(variable);
  EXPECT_EQ(threes.data(), place);
  ASSERT_OK(RunOp("ResourceScatterSub", {variable, Vector({0, 0}), Tensor::Scalar(1.F)}));
  EXPECT_THAT(ValuesOf<float>(threes), ::testing::Each(3));
  EXPECT_THAT(ValuesOf<float>(Read<float>(variable)), ElementsAre(1, 3, 3, 3, 3));
}

TEST(Variable, KeepsNothingBorrowed) {
  std::string text = "mine";
  const std::string_view view = text;
  const Tensor borrowed = Tensor::Borrow(DType::kString, {1}, &view);
  const Tensor assigned = VariableOf(borrowed);
  const Tensor scattered = VariableOf(Vector<std::string_view>({"a", "b"}));
  ASSERT_OK(RunOp("ResourceScatterUpdate", {scattered, Vector({1}), borrowed}));
  text[0] = 'f';
  EXPECT_THAT(ValuesOf<std::string_view>(Read<std::string_view>(assigned)), ElementsAre("mine"));
  EXPECT_THAT(ValuesOf<std::string_view>(Read<std::string_view>(scattered)),
              ElementsAre("a", "mine"));
}

TEST(Variable, AFailedUpdateChangesNothing) {
  const Tensor variable = VariableOf(Vector({4, 6}));
  EXPECT_TRUE(FailsWith(RunOp("ResourceScatterAdd", {variable, Vector({0, 2}), Vector({1, 1})}),
                        kInvalid, "indices[1] = 2"));
  EXPECT_TRUE(FailsWith(RunOp("ResourceScatterDiv", {variable, Vector({0, 1}), Vector({2, 0})}),
                        kInvalid, "zero"));
  EXPECT_TRUE(FailsWith(RunOp("AssignSubVariableOp", {variable, Vector({1})}), kInvalid, "[2]"));
  EXPECT_TRUE(FailsWith(RunOp("AssignVariableOp", {variable, Vector({1.F})}), kInvalid, "int32"));
  EXPECT_THAT(ValuesOf<int32_t>(Read<int32_t>(variable)), ElementsAre(4, 6));
}

TEST(Variable, ConcurrentUpdatesAreAllCounted) {
  constexpr int kUpdates = 500;
  const Tensor variable = VariableOf(Vector<int64_t>({0, 0, 0}));
  const auto update = [&] {
    for (int i = 0; i < kUpdates; ++i) {
      EXPECT_OK(RunOp("AssignAddVariableOp", {variable, Vector<int64_t>({1, 1, 1})}));
      const std::vector<int64_t> seen = ValuesOf<int64_t>(Read<int64_t>(variable));
      EXPECT_THAT(seen, ::testing::Each(seen[0]));
    }
  };
  std::thread other(update);
  update();
  other.join();
  EXPECT_THAT(ValuesOf<int64_t>(Read<int64_t>(variable)), ::testing::Each(2 * kUpdates));
}

TEST(Variable, ScattersWideRowsInOrderOnSeveralThreads) {
  constexpr int64_t kWidth = 30'001;
  std::mt19937 random(1);
  const Tensor start = RandomTensor({3, kWidth}, random);
  const Tensor updates = RandomTensor({3, kWidth}, random);
  const Tensor indices = Vector<int64_t>({2, 0, 2});
  const Tensor variable = VariableOf(start);
  ASSERT_OK(RunOp("ResourceScatterAdd", {variable, indices, updates}, {.threads = 2}));
  Tensor want = start.Clone().value();
  for (int64_t i = 0; i < updates.num_elements(); ++i) {
    want.mutable_data<float>()[indices.data<int64_t>()[i / kWidth] * kWidth + i % kWidth] +=
        updates.data<float>()[i];
  }
  EXPECT_TRUE(Same(Read<float>(variable), want));
  EXPECT_TRUE(Same(
      Apply("ResourceGather", {variable, Tensor::Scalar(2)}, {.output_types = {DType::kFloat32}}),
      want.View({kWidth}, 2 * kWidth)));
}

TEST(Optimizers, TakeOneStep) {
  const auto scalar = [](double value) { return Tensor::Scalar(value); };
  const Tensor weight = VariableOf(scalar(1));
  ASSERT_OK(RunOp("ResourceApplyGradientDescent", {weight, scalar(0.25), scalar(2)}));
  EXPECT_TRUE(Same(Read<double>(weight), scalar(0.5)));

  // Adam's first step is the learning rate, whatever the gradient's size.
  const Tensor mean = VariableOf(scalar(0));
  ASSERT_OK(
      RunOp("ResourceApplyAdam", {weight, mean, VariableOf(scalar(0)), scalar(0.9), scalar(0.99),
                                  scalar(0.1), scalar(0.9), scalar(0.99), scalar(0), scalar(7)}));
  EXPECT_TRUE(Near(Read<double>(weight), scalar(0.4), 1e-12));
  EXPECT_TRUE(Near(Read<double>(mean), scalar(0.7), 1e-12));
}

TEST(Variable, ScattersByCoordinates) {
  for (const auto& [suffix, want] : {std::pair<std::string, int>("Update", 2),
                                     {"Add", 14},
                                     {"Sub", -6},
                                     {"Min", 2},
                                     {"Max", 8}}) {
    const Tensor variable = VariableOf(MakeTensor({2, 2}, {1, 2, 4, 3}));
    const std::string op = "ResourceScatterNd" + suffix;
    ASSERT_OK(RunOp(op, {variable, MakeTensor({2, 2}, {1, 0, 1, 0}), Vector({8, 2})}));
    EXPECT_TRUE(FailsWith(RunOp(op, {variable, MakeTensor({2, 2}, {0, 0, 0, 2}), Vector({8, 2})}),
                          kInvalid, "indices[1]"));
    EXPECT_THAT(ValuesOf<int32_t>(Read<int32_t>(variable)), ElementsAre(1, 2, want, 3)) << op;
  }
}

TEST(Variable, AssignsToASliceOrKeepsItsValue) {
  const Tensor variable = VariableOf(Vector({1, 2, 3, 4, 5}));
  const auto assign = [&](const Tensor& value) {
    return RunOp("ResourceStridedSliceAssign",
                 {variable, Vector({1}), Vector({5}), Vector({2}), value});
  };
  const Tensor before = Read<int32_t>(variable);
  ASSERT_OK(assign(Vector({8, 9})));
  EXPECT_TRUE(FailsWith(assign(Vector({1, 2, 3})), kInvalid, "cannot broadcast"));
  EXPECT_THAT(ValuesOf<int32_t>(Read<int32_t>(variable)), ElementsAre(1, 8, 3, 9, 5));
  EXPECT_THAT(ValuesOf<int32_t>(before), ElementsAre(1, 2, 3, 4, 5));
}

TEST(Variable, HoldsAGeneratorsCounter) {
  const Tensor state = Vector<int64_t>({-1, 0, 7});
  const Tensor variable = VariableOf(state);
  EXPECT_TRUE(
      Same(Apply("RngReadAndSkip", {variable, Tensor::Scalar(1), Tensor::Scalar(uint64_t{2})},
                 {{}, {DType::kInt64}}),
           state));
  EXPECT_THAT(ValuesOf<int64_t>(Read<int64_t>(variable)), ElementsAre(511, 1, 7));
}

}  // namespace
}  // namespace tenon
