// Sets, joined groups, scripts and encodings, and ragged tensors as variants.
#include "tests/math/helpers.h"

namespace tenon {
namespace {

using namespace std::string_literals;
using enum DType;
using testing::ElementsAre;
using Text = std::string_view;

TEST(SetsTest, ResultsAreSortedAndHaveNoRepeats) {
  const auto combine = [](const std::string& how) {
    return RunOp("DenseToDenseSetOperation",
                 {MakeTensor({2, 3}, {3, -1, 3, 4, 5, 6}), MakeTensor({2, 1}, {3, 7})},
                 {{{"set_operation", how}}, {kInt64, kInt32, kInt64}})
        .value();
  };
  EXPECT_THAT(ValuesOf<int32_t>(combine("union")[1]), ElementsAre(-1, 3, 4, 5, 6, 7));
  EXPECT_THAT(ValuesOf<int64_t>(combine("union")[2]), ElementsAre(2, 4));
  EXPECT_THAT(ValuesOf<int32_t>(combine("intersection")[1]), ElementsAre(3));
  EXPECT_THAT(ValuesOf<int64_t>(combine("b-a")[0]), ElementsAre(1, 0));
  EXPECT_TRUE(Refuses("SetSize",
                      {MakeTensor<int64_t>({1, 2}, {2, 0}), Vector({1}), Vector<int64_t>({2, 2})},
                      "2", {{}, {kInt32}}));
}

TEST(JoinGroupsTest, JoinsInOrder) {
  const Tensor parts = Vector<Text>({"a", "", "bc"});
  EXPECT_THAT(ValuesOf<Text>(Apply("_AddStrings", {parts, Vector<Text>({"!"})})),
              ElementsAre("a!", "!", "bc!"));
  EXPECT_THAT(
      ValuesOf<Text>(Apply("UnsortedSegmentJoin", {parts, Vector({2, 2, 0}), Tensor::Scalar(3)},
                           {{{"separator", "-"s}}})),
      ElementsAre("bc", "", "a-"));
  EXPECT_THAT(
      ValuesOf<Text>(Apply("_ScatterStrings", {MakeTensor({3, 1}, {1, 0, 1}), parts, Vector({2})},
                           {{}, {kString}})),
      ElementsAre("", "abc"));
}

TEST(UnicodeScriptTest, GivesIcusNumbers) {
  EXPECT_THAT(ValuesOf<int32_t>(
                  Apply("UnicodeScript", {Vector({0x41, 0x4E00, 0x430, 0x20, 0x301, 0x378, -1})})),
              ElementsAre(25, 17, 8, 0, 1, 103, -1));
}

TEST(UnicodeEncodingTest, ReadsMarksAndOlderEncodings) {
  const auto decode = [](Text text, const std::string& encoding) {
    return ValuesOf<int32_t>(
        RunOp("UnicodeDecode", {Vector({text})}, {{{"input_encoding", encoding}}, {kInt64, kInt32}})
            .value()[1]);
  };
  EXPECT_THAT(decode("\xFF\xFE\x01\x02", "UTF-16"), ElementsAre(0x201));
  EXPECT_THAT(decode("\x01\x02", "utf16"), ElementsAre(0x102));
  EXPECT_THAT(decode("\x80z", "windows-1252"), ElementsAre(0x20AC, 'z'));
  EXPECT_THAT(decode("\x82\xA0z\x82", "Shift_JIS"), ElementsAre(0x3042, 'z', 0xFFFD));
}

TEST(RaggedVariantTest, RowsComeApartAndJoinAgain) {
  const std::vector<Tensor> parts = {Vector<int64_t>({0, 2, 2, 3}), Vector<int64_t>({0, 1, 2, 4}),
                                     Vector<Text>({"a", "b", "c", "d"})};
  const Tensor rows =
      Apply("RaggedTensorToVariant", parts, {{{"batched_input", true}}, {kVariant}});
  const auto joined =
      RunOp("RaggedTensorFromVariant", {rows}, {{}, {kInt64, kInt64, kString}}).value();
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(Same(joined[i], parts[i]));

  const Tensor any = Tensor::Scalar(-1);
  const Tensor last = Apply("TensorListGetItem",
                            {Apply("TensorListFromTensor", {rows, any}), Tensor::Scalar(2), any});
  const auto row = RunOp("RaggedTensorFromVariant", {last}, {{}, {kInt32, kString}}).value();
  EXPECT_THAT(ValuesOf<int32_t>(row[0]), ElementsAre(0, 2));
  EXPECT_THAT(ValuesOf<Text>(row[1]), ElementsAre("c", "d"));
  EXPECT_TRUE(Refuses("RaggedTensorFromVariant", {last}, "ragged rank 1", {{}, {kString}}));
}

TEST(RaggedFillEmptyRowsTest, GivesEachEmptyRowTheDefault) {
  const auto filled = RunOp("RaggedFillEmptyRows",
                            {Vector<int64_t>({1, 1}), Vector({5, 6}), Tensor::Scalar(int64_t{3}),
                             Tensor::Scalar(9)},
                            {{}, {kInt64, kInt32, kBool, kInt64}})
                          .value();
  EXPECT_TRUE(Same(filled[0], Vector<int64_t>({0, 1, 1, 2})));
  EXPECT_THAT(ValuesOf<int32_t>(filled[1]), ElementsAre(9, 5, 6, 9));
}

TEST(OlderSequenceParsersTest, FindTheirKeysInAttributesOrOperands) {
  // The list "k", with the one step [7].
  const Tensor example =
      Vector<Text>({"\x12\x0E\x0A\x0C\x0A\x01k\x12\x07\x0A\x05\x1A\x03\x0A\x01\x07"});
  const Tensor key = MakeTensor<Text>({}, {"k"});
  const Tensor none = MakeTensor<Text>({0}, {});
  const Attributes attributes = {{"feature_list_dense_keys", std::vector{"k"s}},
                                 {"feature_list_dense_shapes", std::vector<PartialShape>{Shape{}}}};
  EXPECT_TRUE(Same(Apply("ParseSequenceExample", {example, none}, {attributes, {kInt64, kInt64}}),
                   MakeTensor<int64_t>({1, 1}, {7})));
  const OpTestOptions single{attributes, {kInt64}};
  EXPECT_TRUE(Same(Apply("ParseSingleSequenceExample", {example.View({}), none, key, key}, single),
                   Vector<int64_t>({7})));
  const Tensor blank = MakeTensor<Text>({}, {""});
  EXPECT_TRUE(Refuses("ParseSingleSequenceExample", {blank, none, key, key}, "is missing", single));
  EXPECT_EQ(
      Apply("ParseSingleSequenceExample", {blank, key.View({1}), key, key}, single).num_elements(),
      0);
}

}  // namespace
}  // namespace tenon
