#include "ops/state/tensor_list.h"
#include "runtime/op_runner.h"
#include "tenon/builtin_ops.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

Tensor AnyShape() { return Tensor::Scalar(-1); }

Tensor MakeList(std::string_view op, const std::vector<Tensor>& operands) {
  return Apply(op, operands, {.output_types = {DType::kVariant}});
}

absl::StatusOr<std::vector<Tensor>> ReadInts(std::string_view op,
                                             const std::vector<Tensor>& operands) {
  return RunOp(op, operands, {.output_types = {DType::kInt32}});
}

std::vector<int32_t> Stacked(const Tensor& list) {
  return ValuesOf<int32_t>(ReadInts("TensorListStack", {list, AnyShape()}).value()[0]);
}

TEST(TensorList, AChangeLeavesEarlierListsAlone) {
  const Tensor first = MakeList("TensorListFromTensor", {Vector({1, 2}), AnyShape()});
  const Tensor second =
      MakeList("TensorListSetItem", {first, Tensor::Scalar(0), Tensor::Scalar(7)});
  const Tensor third = MakeList("TensorListPushBack", {second, Tensor::Scalar(8)});
  const auto popped = RunOp("TensorListPopBack", {third, AnyShape()},
                            {.output_types = {DType::kVariant, DType::kInt32}});
  EXPECT_TRUE(Same(popped.value()[1], Tensor::Scalar(8)));
  EXPECT_THAT(Stacked(popped.value()[0]), ElementsAre(7, 2));
  EXPECT_THAT(Stacked(first), ElementsAre(1, 2));
  EXPECT_THAT(Stacked(third), ElementsAre(7, 2, 8));
}

TEST(TensorList, GathersItemsThatAreLists) {
  const Tensor inner = MakeList("TensorListFromTensor", {Vector({1, 2}), AnyShape()});
  const Tensor empty = MakeList("EmptyTensorList", {AnyShape(), Tensor::Scalar(-1)});
  const Tensor outer = MakeList("TensorListPushBack", {empty, inner});
  const Tensor twice = MakeList("TensorListGather", {outer, Vector({0, 0}), AnyShape()});
  EXPECT_THAT(Stacked((*VariantsOf(twice).value())[1]), ElementsAre(1, 2));
}

TEST(TensorList, ChangesInPlaceAtItsLastUse) {
  Tensor list = MakeList("TensorListFromTensor", {Vector({1, 2}), AnyShape()});
  const TensorList* before = list.object<TensorList>();
  Tensor item = Tensor::Scalar(3);
  ResourceTable resources;
  const auto push = BuiltinOps()
                        .Find("TensorListPushBack")
                        ->Bind({}, {DType::kVariant, DType::kInt32}, {DType::kVariant}, resources)
                        .value();
  const Tensor* const inputs[] = {&list, &item};
  const bool expiring[] = {true, true};
  Tensor longer;
  Tensor* const output = &longer;
  OpEnvironment environment(nullptr, resources);
  ASSERT_OK(OpRunner::RunDynamic(*push, {push->types(), inputs, nullptr, expiring, &output},
                                 environment));
  EXPECT_EQ(longer.object<TensorList>(), before);
  EXPECT_THAT(Stacked(longer), ElementsAre(1, 2, 3));
}

TEST(TensorList, UnsetItemsAreZerosShapedLikeTheOthers) {
  Tensor list = MakeList("TensorListReserve", {AnyShape(), Tensor::Scalar(2)});
  EXPECT_TRUE(
      FailsWith(ReadInts("TensorListStack", {list, AnyShape()}), kInvalid, "not fully known"));
  list = MakeList("TensorListSetItem", {list, Tensor::Scalar(1), Vector({3, 4})});
  EXPECT_THAT(Stacked(list), ElementsAre(0, 0, 3, 4));
  EXPECT_TRUE(Same(ReadInts("TensorListGetItem", {list, Tensor::Scalar(0), AnyShape()}).value()[0],
                   Vector({0, 0})));
}

TEST(TensorList, ScattersAndGathers) {
  const Tensor list = MakeList("TensorListScatter", {Vector({5, 6}), Vector({3, 1}), AnyShape()});
  EXPECT_THAT(Stacked(list), ElementsAre(0, 6, 0, 5));
  EXPECT_TRUE(Same(ReadInts("TensorListGather", {list, Vector({3, 3, 1}), AnyShape()}).value()[0],
                   Vector({5, 5, 6})));
  EXPECT_THAT(Stacked(MakeList("TensorListConcatLists", {list, list})),
              ElementsAre(0, 6, 0, 5, 0, 6, 0, 5));
}

TEST(TensorList, SplitsAndConcatenatesBorrowedText) {
  std::string text = "abc";
  const std::string_view views[] = {{&text[0], 1}, {&text[1], 1}, {&text[2], 1}};
  const Tensor lengths = Vector<int64_t>({2, 0, 1});
  const Tensor list = MakeList("TensorListSplit",
                               {Tensor::Borrow(DType::kString, {3}, views), AnyShape(), lengths});
  text.assign("xyz");
  const auto joined = RunOp("TensorListConcatV2", {list, AnyShape(), Vector<int64_t>({})},
                            {.output_types = {DType::kString, DType::kInt64}});
  EXPECT_THAT(ValuesOf<std::string_view>(joined.value()[0]), ElementsAre("a", "b", "c"));
  EXPECT_TRUE(Same(joined.value()[1], lengths));
}

TEST(TensorList, NamesWhatItRefuses) {
  const Tensor list = MakeList("EmptyTensorList", {Vector({2}), Tensor::Scalar(1)});
  EXPECT_TRUE(FailsWith(RunOp("TensorListPushBack", {list, Vector({1})}), kInvalid, "shape [2]"));
  const Tensor full = MakeList("TensorListPushBack", {list, Vector({1.F, 2.F})});
  EXPECT_TRUE(FailsWith(RunOp("TensorListPushBack", {full, Vector({1.F, 2.F})}), kInvalid, "full"));
  EXPECT_TRUE(FailsWith(ReadInts("TensorListStack", {full, AnyShape()}), kInvalid, "float32"));
  EXPECT_TRUE(FailsWith(RunOp("TensorListSetItem", {full, Tensor::Scalar(-1), Vector({1.F, 2.F})}),
                        kInvalid, "index -1"));
}

TEST(TensorList, SlotsCountAgainstTheBudget) {
  const Allocator::Owner allocator = Allocator::Create(100 * sizeof(Tensor));
  {
    const Ref<TensorList> list = MakeRef<TensorList>(std::nullopt);
    EXPECT_OK(list->Resize(50, allocator.get()));
    EXPECT_EQ(list->Resize(200, allocator.get()).code(), absl::StatusCode::kResourceExhausted);
  }
  EXPECT_EQ(allocator->bytes_in_use(), 0);
}

TEST(Optional, HoldsATupleOrNothing) {
  const Tensor some = MakeList("OptionalFromValue", {Vector({1, 2})});
  const Tensor none = MakeList("OptionalNone", {});
  const OpTestOptions to_bool{.output_types = {DType::kBool}};
  EXPECT_TRUE(Same(Apply("OptionalHasValue", {some}, to_bool), Tensor::Scalar(true)));
  EXPECT_TRUE(Same(Apply("OptionalHasValue", {none}, to_bool), Tensor::Scalar(false)));
  EXPECT_TRUE(Same(ReadInts("OptionalGetValue", {some}).value()[0], Vector({1, 2})));
  EXPECT_TRUE(FailsWith(ReadInts("OptionalGetValue", {none}), kInvalid, "no value"));
  EXPECT_TRUE(
      FailsWith(ReadInts("TensorListLength", {some}), kInvalid, "not that of a tensor list"));
}

TEST(Optional, NestsOnlySoDeep) {
  Tensor nested = MakeList("OptionalNone", {});
  for (int depth = 1; depth < 64; ++depth) nested = MakeList("OptionalFromValue", {nested});
  EXPECT_TRUE(FailsWith(RunOp("OptionalFromValue", {nested}), kInvalid, "64 deep"));
}

}  // namespace
}  // namespace tenon
