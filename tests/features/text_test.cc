#include "re2/re2.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using Text = std::string_view;
using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

Tensor Scalar(Text text) { return MakeTensor({}, {text}); }

std::vector<std::string> TextsOf(const Tensor& tensor) {
  return {tensor.values<Text>().begin(), tensor.values<Text>().end()};
}

TEST(Text, ChangesCaseByTheEncoding) {
  const Tensor words = Vector<Text>({"@Az[", "Straße", ""});
  EXPECT_THAT(TextsOf(Apply("StringLower", {words})), ElementsAre("@az[", "straße", ""));
  EXPECT_THAT(TextsOf(Apply("StringUpper", {words}, {{{"encoding", std::string("utf-8")}}})),
              ElementsAre("@AZ[", "STRASSE", ""));
}

TEST(Text, TakesParts) {
  EXPECT_THAT(TextsOf(Apply("StringStrip", {Scalar("\t a b\r\n")})), ElementsAre("a b"));
  EXPECT_THAT(TextsOf(Apply("Substr", {Scalar("aé日b"), Vector({1, -1}), Vector({2, 9})},
                            {{{"unit", std::string("UTF8_CHAR")}}})),
              ElementsAre("é日", "b"));
  EXPECT_TRUE(FailsWith(RunOp("Substr", {Scalar("ab"), Tensor::Scalar(3), Tensor::Scalar(1)}),
                        kInvalidArgument, "pos 3"));
}

TEST(Regex, DeletesAClassAsTheAutomatonDoes) {
  std::mt19937 random(1);
  for (const char* pattern : {"[[:punct:]]", "[^a-z]+", R"([\]\d])", "[a]|[b]c", "[^]a]"}) {
    for (int trial = 0; trial < 20; ++trial) {
      std::string text = trial % 4 == 0 ? "é" : "bc";
      for (int i = 0; i < 30; ++i) text += static_cast<char>(random() % 128);
      const Attributes attributes{{"pattern", std::string(pattern)}, {"rewrite", std::string()}};
      EXPECT_EQ(TextsOf(Apply("StaticRegexReplace", {Scalar(text)}, {attributes})),
                TextsOf(Apply("RegexReplace", {Scalar(text), Scalar(pattern), Scalar("")})));
    }
  }
}

TEST(Regex, MatchesWholeStringsAndNamesABadPattern) {
  const Tensor words = Vector<Text>({"ab", "abc"});
  EXPECT_THAT(ValuesOf<bool>(Apply("RegexFullMatch", {words, Scalar("a.")}, {{}, {kBool}})),
              ElementsAre(true, false));
  EXPECT_TRUE(FailsWith(RunOp("RegexFullMatch", {words, Scalar("(a")}, {{}, {kBool}}),
                        kInvalidArgument, "\"(a\" is invalid"));
}

TEST(Tokens, AreSplitAndJoined) {
  const OpTestOptions sparse{{}, {kInt64, kString, kInt64}};
  const Tensor lines = Vector<Text>({" a  b,c", ""});
  const auto split = [&](Text op, Text separator) {
    return TextsOf(RunOp(op, {lines, Scalar(separator)}, sparse).value()[1]);
  };
  EXPECT_THAT(split("StringSplit", ", "), ElementsAre("a", "b", "c"));
  EXPECT_THAT(split("StringSplitV2", ""), ElementsAre("a", "b,c"));
  EXPECT_THAT(split("StringSplitV2", "  "), ElementsAre(" a", "b,c", ""));

  const OpTestOptions bigrams{{{"ngram_widths", std::vector<int64_t>{2}},
                               {"separator", std::string("|")},
                               {"left_pad", std::string("<")},
                               {"right_pad", std::string(">")},
                               {"pad_width", int64_t{-1}}},
                              {kString, kInt32}};
  const Tensor words = Vector<Text>({"a", "bb", "c"});
  EXPECT_THAT(TextsOf(Apply("StringNGrams", {words, Vector({0, 2, 3})}, bigrams)),
              ElementsAre("<|a", "a|bb", "bb|>", "<|c", "c|>"));
  EXPECT_TRUE(FailsWith(RunOp("StringNGrams", {words, Vector({0, 4})}, bigrams), kInvalidArgument,
                        "end at 4"));
}

TEST(DecodeCsv, UnquotesAndFillsDefaults) {
  const auto decode = [](Text record) {
    return RunOp("DecodeCSV", {Scalar(record), Vector<Text>({}), Vector({7})},
                 {{}, {kString, kInt32}});
  };
  const std::vector<Tensor> fields = decode(R"("a,""b""",)").value();
  EXPECT_THAT(TextsOf(fields[0]), ElementsAre("a,\"b\""));
  EXPECT_THAT(ValuesOf<int32_t>(fields[1]), ElementsAre(7));
  EXPECT_TRUE(FailsWith(decode("a,1x"), kInvalidArgument, "field 1: \"1x\" is not a valid int32"));
  EXPECT_TRUE(FailsWith(decode("\"a,1"), kInvalidArgument, "not closed"));
  EXPECT_TRUE(FailsWith(decode("a,1,"), kInvalidArgument, "more than 2 fields"));
}

TEST(Bytes, AreDecoded) {
  EXPECT_THAT(TextsOf(Apply("EncodeBase64", {Scalar("\xFF")}, {{{"pad", true}}})),
              ElementsAre("_w=="));
  EXPECT_THAT(TextsOf(Apply("DecodeBase64", {Vector<Text>({"_w==", "_w"})})),
              ElementsAre("\xFF", "\xFF"));
  EXPECT_TRUE(FailsWith(RunOp("DecodeBase64", {Scalar("QU J")}), kInvalidArgument, "not base64"));
  EXPECT_THAT(ValuesOf<int16_t>(
                  Apply("DecodeRaw", {Scalar("\1\2")}, {{{"little_endian", false}}, {kInt16}})),
              ElementsAre(0x102));
}

TEST(Unicode, ReplacesEachMalformedSequenceOnce) {
  const std::vector<Tensor> decoded =
      RunOp("UnicodeDecodeWithOffsets", {Scalar("\xE2\x82z€")}, {{}, {kInt64, kInt32, kInt64}})
          .value();
  EXPECT_THAT(ValuesOf<int32_t>(decoded[1]), ElementsAre(0xFFFD, 'z', 0x20AC));
  EXPECT_THAT(ValuesOf<int64_t>(decoded[2]), ElementsAre(0, 2, 3));
  EXPECT_THAT(TextsOf(Apply("UnicodeEncode", {decoded[1], decoded[0]}, {{}, {kString}})),
              ElementsAre("\uFFFDz€"));
}

TEST(StringFormat, ShowsTheEdgesOfATensor) {
  EXPECT_THAT(TextsOf(Apply("StringFormat", {MakeTensor({2, 3}, {1, 2, 3, 4, 5, 6})},
                            {{{"summarize", int64_t{1}}}, {kString}})),
              ElementsAre("[[1 ... 3]\n [4 ... 6]]"));
}

TEST(TensorProto, ComesBackAndRefusesDamage) {
  for (const Tensor& tensor : {Vector<Text>({"a", ""}), MakeTensor<double>({1, 2}, {1, 2})}) {
    const Tensor message = Apply("SerializeTensor", {tensor}, {{}, {kString}});
    EXPECT_TRUE(Same(Apply("ParseTensor", {message}, {{}, {tensor.dtype()}}), tensor));
    const Text bytes = *message.data<Text>();
    EXPECT_TRUE(FailsWith(
        RunOp("ParseTensor", {Scalar(bytes.substr(0, bytes.size() - 1))}, {{}, {tensor.dtype()}}),
        kInvalidArgument, "not a serialized TensorProto"));
  }
}

TEST(Hashes, StrongOneIsSipHash) {
  constexpr uint64_t kPublishedForEmptyText = 0x726FDB47DD0E0E31;
  const Attributes attributes{
      {"num_buckets", int64_t{INT64_MAX}},
      {"key", std::vector<int64_t>{0x0706050403020100, 0x0F0E0D0C0B0A0908}}};
  EXPECT_THAT(
      ValuesOf<int64_t>(Apply("StringToHashBucketStrong", {Scalar("")}, {attributes, {kInt64}})),
      ElementsAre(kPublishedForEmptyText));
}

TEST(ParseSequenceExample, ReadsARaggedList) {
  // The list "k" has the steps [5] and [].
  const Text example("\x12\x10\x0A\x0E\x0A\x01k\x12\x09\x0A\x05\x1A\x03\x0A\x01\x05\x0A\x00", 18);
  const Tensor none = Vector<Text>({});
  const std::vector<Tensor> results =
      RunOp("ParseSequenceExampleV2",
            {Vector({example, Text()}), none, none, none, none, none, none, Vector<Text>({"k"}),
             Vector<bool>({})},
            {{{"feature_list_ragged_value_types", std::vector{kInt64}}}, {kInt64, kInt32, kInt32}})
          .value();
  EXPECT_THAT(ValuesOf<int64_t>(results[0]), ElementsAre(5));
  EXPECT_THAT(ValuesOf<int32_t>(results[1]), ElementsAre(0, 2, 2));
  EXPECT_THAT(ValuesOf<int32_t>(results[2]), ElementsAre(0, 1, 1));
}

TEST(RegexReplace, ReplacesEveryMatchAsRe2Does) {
  std::mt19937 random(1);
  const std::string pieces[] = {"a", "b", "ab", " ", "\u00e9", "\xFF", "\n"};
  const auto scalar = [](std::string_view text) { return MakeTensor({}, {text}); };
  for (const char* pattern : {"", "a*", "(a)(b)?", "^a", "\\b", "$", "a*b|a", ".", "(?m)^"}) {
    for (const char* rewrite : {"", "<\\0>", "\\2\\1", "x\\"}) {
      for (int length = 0; length < 8; ++length) {
        std::string text;
        for (int i = 0; i < length; ++i) text += pieces[random() % std::size(pieces)];
        std::string want = text;
        RE2::GlobalReplace(&want, RE2(pattern, RE2::Quiet), rewrite);
        EXPECT_TRUE(Same(Apply("RegexReplace", {scalar(text), scalar(pattern), scalar(rewrite)}),
                         scalar(want)))
            << pattern << " by " << rewrite << " in " << text;
      }
    }
  }
}

}  // namespace
}  // namespace tenon
