#include <cmath>

#include "tests/features/examples.h"

namespace tenon {
namespace {

using enum DType;

constexpr auto kBadInput = absl::StatusCode::kInvalidArgument;

Tensor Ints64(const std::vector<int64_t>& values) {
  return Tensor::FromValues<int64_t>({std::ssize(values)}, values).value();
}

TEST(SparseFillEmptyRows, SortsByRowAndFills) {
  const auto fill = [](int64_t rows) {
    return RunOp(
        "SparseFillEmptyRows",
        {Ints64({2, 1, 0, 3}).View({2, 2}), Vector({5, 6}), Ints64({rows, 4}), Tensor::Scalar(9)},
        {.output_types = {kInt64, kInt32, kBool, kInt64}});
  };
  const std::vector<Tensor> results = fill(3).value();
  EXPECT_TRUE(Same(results[0], Ints64({0, 3, 1, 0, 2, 1}).View({3, 2})));
  EXPECT_TRUE(Same(results[1], Vector({6, 9, 5})));
  EXPECT_TRUE(Same(results[2], Vector({false, true, false})));
  EXPECT_TRUE(Same(results[3], Ints64({2, 0})));
  EXPECT_TRUE(FailsWith(fill(2), kBadInput, "entry 0 is in row 2"));
}

TEST(SparseReshape, InfersOneSize) {
  const auto reshape = [](const std::vector<int64_t>& shape) {
    return RunOp("SparseReshape", {Ints64({1, 2}).View({1, 2}), Ints64({2, 3}), Ints64(shape)},
                 {.output_types = {kInt64, kInt64}});
  };
  const std::vector<Tensor> results = reshape({-1, 1, 2}).value();
  EXPECT_TRUE(Same(results[0], Ints64({2, 0, 1}).View({1, 3})));
  EXPECT_TRUE(Same(results[1], Ints64({3, 1, 2})));
  EXPECT_TRUE(FailsWith(reshape({-1, 4}), kBadInput, "cannot reshape [2,3] to [-1,4]"));
}

TEST(SparseSegment, CombinesSortedSegments) {
  const Tensor data = Vector({1.F, 2.F, 4.F});
  const std::vector<Tensor> operands{data, Vector({2, 1, 0}), Vector({0, 0, 2})};
  EXPECT_TRUE(Same(Apply("SparseSegmentSum", operands), Vector({6.F, 0.F, 1.F})));
  EXPECT_TRUE(Same(Apply("SparseSegmentMean", operands), Vector({3.F, 0.F, 1.F})));
  EXPECT_TRUE(Near(Apply("SparseSegmentSqrtN", operands), Vector({4.2426F, 0.F, 1.F}), 1e-4));
  EXPECT_TRUE(Same(
      Apply("SparseSegmentSumWithNumSegments", {data, Vector({1}), Vector({0}), Tensor::Scalar(2)}),
      Vector({2.F, 0.F})));
  EXPECT_TRUE(FailsWith(RunOp("SparseSegmentSum", {data, Vector({0, 1}), Vector({1, 0})}),
                        kBadInput, "out of order"));
}

// The hashes are TensorFlow's.
TEST(StringToHashBucketFast, IsFarmHash) {
  const Tensor buckets = Apply("StringToHashBucketFast", {Texts({"a", "b", "c", "d"})},
                               {{{"num_buckets", int64_t{10}}}, {kInt64}});
  EXPECT_TRUE(Same(buckets, Ints64({9, 2, 2, 5})));
}

// Random bags of ids, some negative and some empty, over a table of random width.
struct BagTrial {
  static constexpr int64_t kRows = 9;

  explicit BagTrial(int seed) : random(seed), bags(1 + random() % (seed % 4 == 0 ? 300 : 5)) {
    table = RandomTensor({kRows, 1 + static_cast<int64_t>(random() % 70)}, random);
    for (std::vector<int64_t>& bag : bags) {
      for (int n = random() % 5; n > 0; --n) bag.push_back(int64_t(random() % (kRows + 1)) - 1);
    }
    options = {{{"combiner", std::string("mean")}, {"default_id", int64_t{seed % 3 - 1}}}, {}, 2};
    default_id = seed % 3 - 1;
  }

  Tensor Want() const {
    const int64_t width = table.shape()[1];
    Tensor want = Tensor::Allocate(kFloat32, {std::ssize(bags), width}).value();
    float* out = want.mutable_data<float>();
    for (std::vector<int64_t> bag : bags) {
      std::erase(bag, -1);
      if (bag.empty() && default_id >= 0) bag = {default_id};
      for (int64_t column = 0; column < width; ++column) {
        float sum = 0;
        for (int64_t id : bag) sum += table.data<float>()[id * width + column];
        *out++ = bag.empty() ? 0 : sum / static_cast<float>(bag.size());
      }
    }
    return want;
  }

  // Each bag as a feature of words, which spell its ids.
  Tensor Found() const {
    std::vector<std::string> examples;
    for (const std::vector<int64_t>& bag : bags) {
      std::vector<std::string> words;
      words.reserve(bag.size());
      for (int64_t id : bag) words.push_back(std::to_string(id));
      examples.push_back(Example(Words("w", words)));
    }
    return Apply("_FindFeatures", {Texts(examples)},
                 {{{"keys", std::vector<std::string>{"w"}}, {"types", std::vector{kString}}}});
  }

  std::mt19937 random;
  std::vector<std::vector<int64_t>> bags;
  Tensor table;
  OpTestOptions options;
  int64_t default_id;
};

TEST(EmbeddingBags, SparseIdsMatchAPlainLoop) {
  for (int seed = 0; seed < 40; ++seed) {
    const BagTrial t(seed);
    std::vector<int64_t> rows;
    std::vector<int64_t> ids;
    for (int64_t row = std::ssize(t.bags) - 1; row >= 0; --row) {  // Rows need not be sorted.
      rows.insert(rows.end(), t.bags[row].size(), row);
      ids.insert(ids.end(), t.bags[row].begin(), t.bags[row].end());
    }
    const Tensor got = Apply("_SparseBag",
                             {t.table, Ints64(rows).View({std::ssize(rows), 1}), Ints64(ids),
                              Ints64({std::ssize(t.bags)})},
                             t.options);
    EXPECT_TRUE(Same(got, t.Want())) << seed;
  }
}

TEST(EmbeddingBags, WordsMatchAPlainLoop) {
  const Tensor vocabulary =
      Apply("HashTableV2", {}, {{{"key_dtype", kString}, {"value_dtype", kInt64}}, {kResource}});
  ASSERT_OK(
      RunOp("InitializeTableV2", {vocabulary, Texts({"8", "7", "6", "5", "4", "3", "2", "1", "0"}),
                                  Ints64({8, 7, 6, 5, 4, 3, 2, 1, 0})}));
  for (int seed = 0; seed < 40; ++seed) {
    BagTrial t(seed);
    const Tensor found = t.Found();
    EXPECT_TRUE(Same(Apply("_VocabularyFeatureBag",
                           {t.table, found, vocabulary, Tensor::Scalar<int64_t>(-1)}, t.options),
                     t.Want()))
        << seed;

    t.options.attributes.push_back({"num_buckets", BagTrial::kRows});
    for (std::vector<int64_t>& bag : t.bags) {
      for (int64_t& id : bag) {
        id = *Apply("StringToHashBucketFast", {Texts({std::to_string(id)})},
                    {t.options.attributes, {kInt64}})
                  .data<int64_t>();
      }
    }
    EXPECT_TRUE(Same(Apply("_HashedFeatureBag", {t.table, found}, t.options), t.Want())) << seed;
  }
}

TEST(EmbeddingBags, DenseIdsMatchGatherMulSum) {
  std::mt19937 random(1);
  for (const int64_t width : {1, 7, 16, 53}) {
    const Tensor table = RandomTensor({11, width}, random);
    Tensor ids = Tensor::Allocate(kInt32, {200, 6}).value();
    for (int32_t& id : ids.mutable_values<int32_t>()) id = static_cast<int32_t>(random() % 11);
    const Tensor weights = RandomTensor({200, 6, 1}, random);
    const Tensor rows = Apply("Gather", {table, ids});
    EXPECT_TRUE(Near(Apply("_DenseBag", {table, ids, weights}, {.threads = 2}),
                     Apply("Sum", {Apply("Mul", {rows, weights}), Tensor::Scalar(1)}), 1e-5));
    EXPECT_TRUE(Near(Apply("_DenseBag", {table, ids}, {{{"combiner", std::string("mean")}}}),
                     Apply("Mean", {rows, Tensor::Scalar(1)}), 1e-5));
  }
}

TEST(EmbeddingBags, RefuseAnIdPastTheTable) {
  EXPECT_TRUE(FailsWith(
      RunOp("_SparseBag", {Vector({1.F}), Ints64({0}).View({1, 1}), Ints64({1}), Ints64({1})}),
      kBadInput, "row 0 has the id 1, outside [0, 1)"));
}

}  // namespace
}  // namespace tenon
