// Fused recurrent cells and beam search, against plain definitions; and the rarer window ops.
#include <cmath>
#include <map>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

using namespace std::string_literals;
using enum DType;
using testing::ElementsAre;

Tensor Layer(const Tensor& x, const Tensor& state, const Tensor& weights, const Tensor& bias) {
  return Apply(
      "BiasAdd",
      {Apply("MatMul", {Apply("ConcatV2", {x, state, Tensor::Scalar(1)}), weights}), bias});
}

std::vector<Tensor> Gates(const Tensor& all, size_t count) {
  return RunOp("Split", {Tensor::Scalar(1), all}, {{}, std::vector(count, kFloat32)}).value();
}

Tensor Gated(const Tensor& gate, const Tensor& x) {
  return Apply("Mul", {Apply("Sigmoid", {gate}), x});
}

using RecurrentTest = OnEveryTarget;

TEST_P(RecurrentTest, BlockLstmIsItsDefinition) {
  const Tensor x = RandomTensor({3, 2, 5}, random_);
  Tensor cell = RandomTensor({2, 19}, random_);
  Tensor hidden = RandomTensor({2, 19}, random_);
  const Tensor weights = RandomTensor({24, 76}, random_);
  const Tensor bias = RandomTensor({76}, random_);
  const Tensor peep = bias.View({19});
  std::vector<Tensor> operands = {
      Tensor::Scalar(int64_t{2}), x, cell, hidden, weights, peep, peep, peep, bias};
  const OpTestOptions seven{{}, std::vector(7, kFloat32)};
  const Tensor all = RunOp("BlockLSTMV2", operands, seven).value()[6];
  for (int64_t step = 0; step < 2; ++step) {
    const auto gates = Gates(Layer(x.View({2, 5}, 10 * step), hidden, weights, bias), 4);
    cell = Apply("AddV2", {Gated(gates[0], Apply("Tanh", {gates[2]})), Gated(gates[1], cell)});
    hidden = Gated(gates[3], Apply("Tanh", {cell}));
    EXPECT_TRUE(Near(all.View({2, 19}, 38 * step), hidden, 1e-4));
  }
  EXPECT_THAT(ValuesOf<float>(RowOf(all, 2)), testing::Each(0));
  operands[0] = Tensor::Scalar(int64_t{4});
  EXPECT_TRUE(Refuses("BlockLSTMV2", operands, "seq_len_max 4", seven));
}

TEST_P(RecurrentTest, GruIsItsDefinition) {
  std::vector<Tensor> in;
  for (const Shape& shape : {Shape{2, 5}, {2, 7}, {12, 14}, {12, 7}, {14}, {7}})
    in.push_back(RandomTensor(shape, random_));
  const auto gates = Gates(Layer(in[0], in[1], in[2], in[4]), 2);
  const Tensor candidate = Apply("Tanh", {Layer(in[0], Gated(gates[0], in[1]), in[3], in[5])});
  EXPECT_TRUE(Near(RunOp("GRUBlockCell", in, {{}, std::vector(4, kFloat32)}).value()[3],
                   Apply("AddV2", {Gated(gates[1], Apply("Sub", {in[1], candidate})), candidate}),
                   1e-5));
}

TEST_P(RecurrentTest, AWideBeamFindsTheLikeliestLabels) {
  constexpr int kSteps = 5;
  const Tensor logits = RandomTensor({kSteps, 1, 3}, random_);
  const std::vector<float> odds = ValuesOf<float>(Apply("Softmax", {logits}));
  std::map<std::vector<int64_t>, double> totals;
  for (int alignment = 0; alignment < 243; ++alignment) {
    std::vector<int64_t> labels;
    double product = 1;
    for (int step = 0, rest = alignment, last = 2; step < kSteps;
         ++step, last = rest % 3, rest /= 3) {
      product *= odds[3 * step + rest % 3];
      if (rest % 3 != 2 && rest % 3 != last) labels.push_back(rest % 3);
    }
    totals[labels] += product;
  }
  const auto best =
      *std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second; });
  const auto got = RunOp("CTCBeamSearchDecoder", {logits, Vector({kSteps})},
                         {{{"beam_width", int64_t{100}}, {"merge_repeated", false}},
                          {kInt64, kInt64, kInt64, kFloat32}})
                       .value();
  EXPECT_EQ(ValuesOf<int64_t>(got[1]), best.first);
  EXPECT_NEAR(*got[3].data<float>(), std::log(best.second), 1e-5);
}

TENON_TEST_ON_EVERY_TARGET(RecurrentTest);

TEST(WindowMaximaTest, GiveWeightedMaximaAndPlaces) {
  const Tensor image = MakeTensor<float>({2, 1, 3, 1}, {5, 5, 1, 0, 2, 7});
  const std::vector<int64_t> ones(4, 1);
  const Attributes window = {{"strides", ones},
                             {"rates", ones},
                             {"padding", "SAME"s},
                             {"ksize", std::vector<int64_t>{1, 1, 2, 1}},
                             {"include_batch_in_index", true}};
  EXPECT_THAT(
      ValuesOf<float>(Apply("Dilation2D", {image, MakeTensor<float>({1, 2, 1}, {0, 1})}, {window})),
      ElementsAre(6, 5, 1, 3, 8, 7));
  const auto pooled = RunOp("MaxPoolWithArgmax", {image}, {window, {kFloat32, kInt64}}).value();
  EXPECT_THAT(ValuesOf<float>(pooled[0]), ElementsAre(5, 5, 1, 2, 7, 7));
  EXPECT_THAT(ValuesOf<int64_t>(pooled[1]), ElementsAre(0, 1, 2, 4, 5, 5));
}

TEST(AnyConvTest, TakesSeveralBatchAxes) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const Tensor images = RandomTensor({2, 3, 4, 4, 2}, random);
  const Tensor filter = RandomTensor({2, 2, 2, 5}, random);
  const OpTestOptions options{
      {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "SAME"s}, {"batch_dims", int64_t{2}}}};
  EXPECT_TRUE(
      Same(Apply("Conv", {images, filter}, options),
           Apply("Conv2D", {images.View({6, 4, 4, 2}), filter}, options).View({2, 3, 4, 4, 5})));
}

TEST(OlderFormsTest, GlobalBatchNormMayLeaveOutItsScale) {
  const auto normalize = [](bool scales) {
    return ValuesOf<float>(
        Apply("BatchNormWithGlobalNormalization",
              {MakeTensor<float>({1, 1, 2, 1}, {3, 7}), Vector({1.0f}), Vector({3.0f}),
               Vector({10.0f}), Vector({2.0f})},
              {{{"variance_epsilon", 1.0f}, {"scale_after_normalization", scales}}}));
  };
  EXPECT_THAT(normalize(true), ElementsAre(12, 16));
  EXPECT_THAT(normalize(false), ElementsAre(11, 13));
}

TEST(ApproxTopKTest, IsExactAndSaysWhatItLacks) {
  OpTestOptions options{{{"k", int64_t{2}}}, {kFloat32, kInt32}};
  const Tensor scores = Vector<float>({1, 9, 3});
  EXPECT_THAT(ValuesOf<float>(Apply("ApproxTopK", {scores}, options)), ElementsAre(9, 3));
  options.attributes.push_back({"is_max_k", false});
  EXPECT_TRUE(FailsWith(RunOp("ApproxTopK", {scores}, options), absl::StatusCode::kUnimplemented,
                        "largest"));
}

}  // namespace
}  // namespace tenon
