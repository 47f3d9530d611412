#include "tests/support/testing.h"

namespace tenon {
namespace {

using Text = std::string_view;

constexpr auto kFailedPrecondition = absl::StatusCode::kFailedPrecondition;

Tensor NewTable(DType key, DType value) {
  return Apply("HashTableV2", {},
               {{{"key_dtype", key}, {"value_dtype", value}}, {DType::kResource}});
}

absl::StatusOr<std::vector<Tensor>> Find(const Tensor& table, const Tensor& keys,
                                         const Tensor& fallback) {
  return RunOp("LookupTableFindV2", {table, keys, fallback}, {.output_types = {fallback.dtype()}});
}

TEST(HashTable, FindsWhatItWasGivenOrTheDefault) {
  const Tensor table = NewTable(DType::kString, DType::kInt32);
  std::string key = "ab";
  const Text keys[] = {key, "c", key};
  ASSERT_OK(RunOp("LookupTableImportV2",
                  {table, Tensor::Borrow(DType::kString, {3}, keys), Vector({1, 2, 1})}));
  key[0] = 'x';
  EXPECT_TRUE(Same(Find(table, Vector<Text>({"c", "xb", "ab"}), Tensor::Scalar(-1)).value()[0],
                   Vector({2, -1, 1})));
  EXPECT_TRUE(Same(Apply("LookupTableSizeV2", {table}, {.output_types = {DType::kInt64}}),
                   Tensor::Scalar<int64_t>(2)));
}

TEST(HashTable, EveryByteOfAKeyCounts) {
  std::vector<std::string> keys;
  for (size_t size = 0; size < 40; ++size) {
    keys.emplace_back(size, '\0');
    for (size_t i = 0; i < size; ++i) keys.emplace_back(size, '\0')[i] = '\xff';
  }
  const std::vector<Text> views(keys.begin(), keys.end());
  const Tensor texts = Tensor::FromValues<Text>({std::ssize(views)}, views).value();
  const Tensor table = NewTable(DType::kString, DType::kString);
  ASSERT_OK(RunOp("InitializeTableV2", {table, texts, texts}));
  EXPECT_TRUE(
      Same(Find(table, texts.Clone().value(), MakeTensor<Text>({}, {"?"})).value()[0], texts));
}

TEST(HashTable, FoundTextOutlivesTheTable) {
  Tensor table = NewTable(DType::kInt32, DType::kString);
  ASSERT_OK(RunOp("InitializeTableV2", {table, Vector({7}), Vector<Text>({"seven"})}));
  const Tensor found = Find(table, Vector({7, 8}), MakeTensor<Text>({}, {"?"})).value()[0];
  table.Reset();
  EXPECT_TRUE(Same(found, Vector<Text>({"seven", "?"})));
}

TEST(HashTable, IsFilledOnceAndWholly) {
  const Tensor table = NewTable(DType::kInt32, DType::kInt32);
  EXPECT_TRUE(FailsWith(RunOp("InitializeTableV2", {table, Vector({1, 1}), Vector({2, 3})}),
                        kFailedPrecondition, "the key 1 has different values"));
  EXPECT_TRUE(FailsWith(Find(table, Vector({1}), Tensor::Scalar(0)), kFailedPrecondition,
                        "not initialized"));
  ASSERT_OK(RunOp("InitializeTableV2", {table, Vector({1}), Vector({2})}));
  EXPECT_OK(RunOp("InitializeTableV2", {table, Vector({1}), Vector({2})}));
  EXPECT_TRUE(FailsWith(RunOp("InitializeTableV2", {table, Vector({1, 2}), Vector({2, 3})}),
                        kFailedPrecondition, "already initialized"));
  EXPECT_TRUE(FailsWith(Find(table, Vector({1}), Tensor::Scalar(0.F)),
                        absl::StatusCode::kInvalidArgument, "maps int32 to int32"));
}

TEST(HashTable, ADenseOneImportsBucketsAndReservesTwoKeys) {
  const Tensor table =
      Apply("AnonymousMutableDenseHashTable", {Tensor::Scalar(-1), Tensor::Scalar(-2)},
            {{{"key_dtype", DType::kInt32}, {"value_dtype", DType::kInt32}}, {DType::kResource}});
  ASSERT_OK(RunOp("LookupTableImportV2",
                  {table, MakeTensor({4, 1}, {-1, 5, -2, -1}), MakeTensor({4, 1}, {0, 50, 9, 0})}));
  EXPECT_TRUE(Same(Find(table, Vector({5, 6}), Tensor::Scalar(7)).value()[0], Vector({50, 7})));
  EXPECT_TRUE(Same(Apply("LookupTableExportV2", {table}, {{}, {DType::kInt32, DType::kInt32}}),
                   MakeTensor({1, 1}, {5})));
  EXPECT_TRUE(FailsWith(Find(table, Vector({-2}), Tensor::Scalar(7)),
                        absl::StatusCode::kInvalidArgument, "deleted_key"));
}

}  // namespace
}  // namespace tenon
