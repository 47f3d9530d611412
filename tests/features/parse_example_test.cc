#include "tests/features/examples.h"

namespace tenon {
namespace {

using enum DType;
using Shapes = std::vector<PartialShape>;

constexpr auto kBadInput = absl::StatusCode::kInvalidArgument;

// Sparse "words", dense "pair" and padded "steps", and ragged "ids".
absl::StatusOr<std::vector<Tensor>> Parse(const Tensor& examples,
                                          const Tensor& pair_default = Vector({8.F, 9.F})) {
  return RunOp("ParseExampleV2",
               {examples, Texts({}), Texts({"words"}), Texts({"pair", "steps"}), Texts({"ids"}),
                pair_default, Tensor::Scalar<int64_t>(-1)},
               {{{"num_sparse", int64_t{1}}, {"dense_shapes", Shapes{Shape{2}, Shape{-1}}}},
                {kInt64, kString, kInt64, kFloat32, kInt64, kInt64, kInt32}});
}

Tensor TwoExamples() {
  return Texts({Example(Words("words", {"a"}) + PackedFloats("pair", {1, 2}) +
                        UnpackedInts("ids", {-5}) + Words("unread", {"x"})),
                Example(Words("words", {"overridden"}) + UnpackedInts("steps", {3, 4})) +
                    Example(Words("words", {"b", ""}))});
}

TEST(ParseExample, ReadsEveryKindOfFeature) {
  const Tensor examples = TwoExamples();
  const std::vector<Tensor> results = Parse(examples).value();
  EXPECT_TRUE(Same(results[0], MakeTensor<int64_t>({3, 2}, {0, 0, 1, 0, 1, 1})));
  EXPECT_TRUE(Same(results[1], Texts({"a", "b", ""})));
  EXPECT_TRUE(Same(results[2], Vector<int64_t>({2, 2})));
  EXPECT_TRUE(Same(results[3], MakeTensor<float>({2, 2}, {1, 2, 8, 9})));
  EXPECT_TRUE(Same(results[4], MakeTensor<int64_t>({2, 2}, {-1, -1, 3, 4})));
  EXPECT_TRUE(Same(results[5], Vector<int64_t>({-5})));
  EXPECT_TRUE(Same(results[6], Vector({0, 1, 1})));

  const std::string_view first = examples.data<std::string_view>()[0];
  const char* word = results[1].data<std::string_view>()->data();
  EXPECT_TRUE(word >= first.data() && word < first.data() + first.size()) << "it was copied";
}

TEST(ParseExample, AScalarHasNoBatchAxis) {
  const std::vector<Tensor> results = Parse(TwoExamples().View({})).value();
  EXPECT_TRUE(Same(results[0], MakeTensor<int64_t>({1, 1}, {0})));
  EXPECT_TRUE(Same(results[3], Vector({1.F, 2.F})));
}

TEST(ParseExample, ReadsWhatAnyWriterMayWrite) {
  const std::string long_word(300, 'w');
  std::string unpacked;
  protozero::pbf_writer(unpacked).add_float(1, 3);
  protozero::pbf_writer(unpacked).add_float(1, 4);
  const std::string value_first = Field(1, Field(2, Field(2, unpacked)) + Field(1, "pair"));
  const std::string unknown = Field(7, "?");
  const std::vector<Tensor> results =
      Parse(Texts({unknown + Example(value_first + unknown + Words("words", {long_word, "a"}))}))
          .value();
  EXPECT_TRUE(Same(results[1], Texts({long_word, "a"})));
  EXPECT_TRUE(Same(results[3], MakeTensor<float>({1, 2}, {3, 4})));
}

TEST(ParseExample, NamesTheExampleAndTheFeature) {
  EXPECT_TRUE(FailsWith(Parse(TwoExamples(), Vector<float>({})), kBadInput,
                        "example 1: feature \"pair\" is missing"));
  EXPECT_TRUE(FailsWith(Parse(Texts({Example(PackedFloats("pair", {1, 2, 3}))})), kBadInput,
                        "\"pair\" has 3 values, not 2"));
  EXPECT_TRUE(FailsWith(Parse(Texts({Example(Words("ids", {"7"}))})), kBadInput,
                        "\"ids\" is not a list of int64"));
}

TEST(ParseExample, RefusesEveryTruncation) {
  const std::string whole(TwoExamples().data<std::string_view>()[0]);
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_TRUE(FailsWith(Parse(Texts({whole.substr(0, size)})), kBadInput, "tf.Example")) << size;
  }
}

TEST(ParseExample, ADamagedByteIsAtWorstInvalid) {
  const std::string whole(TwoExamples().data<std::string_view>()[0]);
  for (size_t i = 0; i < whole.size() * 8; ++i) {
    std::string damaged = whole;
    damaged[i / 8] ^= static_cast<char>(1 << i % 8);
    EXPECT_THAT(Parse(Texts({damaged})).status().code(),
                ::testing::AnyOf(absl::StatusCode::kOk, kBadInput));
  }
}

TEST(ParseExample, TheOlderOpTakesScalarKeys) {
  const auto results =
      RunOp("ParseExample",
            {TwoExamples(), Texts({}), Texts({"words"}).View({}), Texts({"pair"}).View({}),
             Vector({8.F, 9.F})},
            {{{"dense_shapes", Shapes{Shape{2}}}}, {kInt64, kString, kInt64, kFloat32}});
  const std::vector<Tensor> want = Parse(TwoExamples()).value();
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(Same(results.value()[i], want[i]));
}

TEST(ParseSteps, MatchTheWholeOpOnSeveralThreads) {
  std::mt19937 random(1);
  std::vector<std::string> texts(700);
  std::vector<std::string> names;
  for (std::string& text : texts) {
    names.push_back(random() % 3 == 0 ? "none" : std::to_string(random()));
    if (names.back() != "none") text += Words("name", {names.back()});
    if (random() % 2 == 0) text += PackedFloats("pair", {static_cast<float>(random()), 1});
    if (random() % 4 != 0) text += Words("words", {random() % 4, std::to_string(random())});
    text = Example(text);
  }
  const Tensor examples = Texts(texts);
  const std::vector<Tensor> want = Parse(examples).value();
  const Tensor found = Apply("_FindFeatures", {examples},
                             {{{"keys", std::vector<std::string>{"pair", "name", "words"}},
                               {"types", std::vector{kFloat32, kString, kString}}},
                              {},
                              2});
  const auto dense = RunOp("_DenseFeatures", {found, Vector({8.F, 9.F}), Texts({"none"}).View({})},
                           {{{"keys", std::vector<std::string>{"pair", "name"}},
                             {"shapes", Shapes{Shape{2}, Shape{}}},
                             {"num_buckets", std::vector<int64_t>{0, 1000}}},
                            {kFloat32, kInt64},
                            2});
  EXPECT_TRUE(Same(dense.value()[0], want[3]));
  EXPECT_TRUE(Same(dense.value()[1], Apply("StringToHashBucketFast", {Texts(names)},
                                           {{{"num_buckets", int64_t{1000}}}, {kInt64}})));
  const auto words =
      RunOp("_SparseFeature", {found}, {{{"column", int64_t{2}}}, {kInt64, kString, kInt64}});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(Same(words.value()[i], want[i]));
}

}  // namespace
}  // namespace tenon
