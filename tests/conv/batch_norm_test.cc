#include "tests/support/testing.h"

namespace tenon {
namespace {

// Two channels, with scales 1 and 2 and offsets 0 and 10.
absl::StatusOr<std::vector<Tensor>> Normalize(const Tensor& x, const Tensor& mean,
                                              const Tensor& variance, Attributes attributes) {
  attributes.push_back({"epsilon", 0.0f});
  return RunOp("FusedBatchNormV3", {x, Vector({1.0f, 2.0f}), Vector({0.0f, 10.0f}), mean, variance},
               {attributes, std::vector(6, DType::kFloat32)});
}

TEST(FusedBatchNormTest, UsesTheGivenStatistics) {
  const auto results =
      Normalize(MakeTensor<float>({1, 1, 2, 2}, {1, 2, 5, 8}), Vector({1.0f, 5.0f}),
                Vector({4.0f, 9.0f}), {{"is_training", false}});
  ASSERT_OK(results);
  EXPECT_TRUE(Near(results->at(0), MakeTensor<float>({1, 1, 2, 2}, {0, 8, 2, 12}), 1e-6));
  EXPECT_TRUE(Same(results->at(2), Vector({4.0f, 9.0f})));
}

TEST(FusedBatchNormTest, TrainsByDefault) {
  const auto results = Normalize(MakeTensor<float>({1, 2, 2, 1}, {1, 5, 2, 8}), Vector<float>({}),
                                 Vector<float>({}), {{"data_format", "NCHW"}});
  ASSERT_OK(results);
  EXPECT_TRUE(Near(results->at(0), MakeTensor<float>({1, 2, 2, 1}, {-1, 1, 8, 12}), 1e-6));
  EXPECT_TRUE(Same(results->at(1), Vector({3.0f, 5.0f})));
  EXPECT_TRUE(Same(results->at(2), Vector({8.0f, 18.0f})));  // Unbiased.
  EXPECT_TRUE(Same(results->at(4), Vector({4.0f, 9.0f})));
}

TEST(FusedBatchNormTest, BlendsRunningStatistics) {
  const auto results =
      Normalize(MakeTensor<float>({1, 1, 2, 2}, {1, 2, 5, 8}), Vector({1.0f, 1.0f}),
                Vector({2.0f, 2.0f}), {{"exponential_avg_factor", 0.5f}});
  ASSERT_OK(results);
  EXPECT_TRUE(Same(results->at(1), Vector({2.0f, 3.0f})));
  EXPECT_TRUE(Same(results->at(2), Vector({5.0f, 10.0f})));
}

TEST(FusedBatchNormTest, NamesTheVectorThatDoesNotMatch) {
  EXPECT_TRUE(FailsWith(Normalize(MakeTensor<float>({1, 1, 1, 2}, {1, 2}), Vector({1.0f}),
                                  Vector({1.0f, 1.0f}), {{"is_training", false}}),
                        absl::StatusCode::kInvalidArgument, "mean [1] does not match axis 3"));
}

}  // namespace
}  // namespace tenon
