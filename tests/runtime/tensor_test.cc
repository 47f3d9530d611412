#include "tenon/tensor.h"

#include "runtime/allocator.h"
#include "runtime/tensor_internals.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;

TEST(Shape, ProductsKeepTheNameOfALoneUnknownSize) {
  EXPECT_EQ(Shape({1, kFirstSymbol, 1}).num_elements(), kFirstSymbol);
  EXPECT_EQ(Shape({2, kFirstSymbol}).num_elements(), kUnknownSize);
  EXPECT_EQ(Shape({kFirstSymbol, 0}).num_elements(), 0);
}

TEST(Tensor, RefusesShapesWhoseSizeOverflows) {
  EXPECT_TRUE(FailsWith(Tensor::Allocate(DType::kFloat32, {1LL << 40, 1LL << 40}),
                        absl::StatusCode::kInvalidArgument, "limits"));
}

TEST(Tensor, SmallOnesSurviveMovesAndViews) {
  Tensor source = Vector({1, 2, 3});
  const Tensor moved = std::move(source);
  EXPECT_THAT(ValuesOf<int>(moved.View({2}, 1)), ElementsAre(2, 3));
}

TEST(Tensor, IsUniqueUntilShared) {
  const Tensor tensor = Tensor::Allocate(DType::kFloat32, {100}).value();
  EXPECT_TRUE(tensor.unique());
  const Tensor view = tensor.View({10}, 5);
  EXPECT_FALSE(tensor.unique());
  EXPECT_FALSE(Tensor::Borrow(DType::kFloat32, {100}, tensor.data()).unique());
}

TEST(Tensor, OwnCopiesBorrowedText) {
  std::string text = "the host's own text";
  const std::string_view view = text;
  const Tensor borrowed = Tensor::Borrow(DType::kString, {}, &view);
  Tensor derived = Tensor::Allocate(DType::kString, {}).value();
  *derived.mutable_data<std::string_view>() = view.substr(4, 4);
  derived.KeepTextOf(borrowed);
  ASSERT_OK(derived.Own());
  text.assign(text.size(), '?');
  EXPECT_THAT(ValuesOf<std::string_view>(derived), ElementsAre("host"));
}

TEST(Tensor, TextFromALongChainOfOpsIsLetGo) {
  const Allocator::Owner allocator = Allocator::Create(1 << 20);
  Tensor latest = Tensor::Allocate(DType::kString, {}).value();
  for (int i = 0; i < 10'000; ++i) {
    Tensor next = Tensor::Allocate(DType::kString, {}, allocator.get()).value();
    ASSERT_OK(next.SetString(0, std::string(1000, 'x'), allocator.get()));
    next.KeepTextOf(latest);
    ASSERT_OK(TensorInternals::TidyText(next, allocator.get()));
    latest = std::move(next);
  }
}

TEST(Allocator, SaysNoPastItsLimitAndOutlivesItsOwner) {
  Allocator::Owner allocator = Allocator::Create(10'000);
  const absl::StatusOr<Tensor> first = Tensor::Allocate(DType::kInt8, {6000}, allocator.get());
  ASSERT_OK(first);
  EXPECT_TRUE(FailsWith(Tensor::Allocate(DType::kInt8, {6000}, allocator.get()),
                        absl::StatusCode::kResourceExhausted, "the memory limit is 10000"));
  allocator.reset();
}

}  // namespace
}  // namespace tenon
