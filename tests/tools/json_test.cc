#include <algorithm>
#include <cmath>
#include <complex>
#include <random>
#include <sstream>
#include <string>

#include "tests/support/testing.h"
#include "tools/tensor_files/input_file.h"
#include "tools/tensor_files/json_output.h"

namespace tenon {
namespace {

using namespace std::string_view_literals;

absl::StatusOr<std::vector<Tensor>> Read(std::string_view json, std::vector<TensorSpec> inputs) {
  const Signature signature{.name = "main", .inputs = std::move(inputs)};
  RequestInputs request(signature);
  TENON_ASSIGN_OR_RETURN(const InputFile file, InputFile::Parse(json, "in.json"));
  TENON_RETURN_IF_ERROR(file.AddTo(request));
  return std::move(request).Finish();
}

absl::StatusOr<Tensor> ReadOne(std::string_view json, DType dtype, PartialShape shape = {}) {
  TENON_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                         Read(json, {{"x", dtype, std::move(shape)}}));
  return inputs.front();
}

absl::StatusOr<std::vector<Tensor>> ReadTwo(std::string_view json) {
  return Read(json, {{"x", DType::kInt32, Shape{-1, 2}}, {"id", DType::kString, Shape{-1}}});
}

template <typename T>
testing::AssertionResult Refused(const absl::StatusOr<T>& result, std::string_view text) {
  return FailsWith(result, absl::StatusCode::kInvalidArgument, text);
}

std::string Print(const Tensor& tensor) {
  std::ostringstream out;
  EXPECT_OK(PrintJson({{{"x", tensor}}}, out));
  return out.str();
}

TEST(JsonRequest, TakesRowsOrColumns) {
  for (const char* json : {
           R"({"instances": [{"x": [1, 2], "id": "a"}, {"id": {"b64": "Yg=="}, "x": [3, 4]}]})",
           R"({"signature_name": "main", "inputs": {"x": [[1, 2], [3, 4]], "id": ["a", "b"]}})",
           R"({"id": ["a", "b"], /* typed */ "x": [[1, 2], [3, 4],],})",
       }) {
    const std::vector<Tensor> inputs = ReadTwo(json).value();
    EXPECT_TRUE(Same(inputs[0], MakeTensor({2, 2}, {1, 2, 3, 4}))) << json;
    EXPECT_TRUE(Same(inputs[1], Vector({"a"sv, "b"sv}))) << json;
  }
}

TEST(JsonRequest, NeedsNoNameForTheOnlyInput) {
  for (const char* json :
       {R"({"instances": [{"b64": "YQ"}]})", R"({"inputs": ["a"]})", R"(["a"])"}) {
    EXPECT_TRUE(Same(ReadOne(json, DType::kString).value(), Vector({"a"sv}))) << json;
  }
  EXPECT_TRUE(Refused(ReadTwo("[1]"), "main takes x: int32[?,2], id: string[?]"));
}

TEST(JsonRequest, AllowsAnInputCalledInputs) {
  for (const char* json :
       {R"({"inputs": 1, "mask": 2})", R"({"inputs": {"inputs": 1, "mask": 2}})"}) {
    const auto inputs = Read(json, {{"inputs", DType::kInt32}, {"mask", DType::kInt32}});
    EXPECT_TRUE(Same(inputs.value()[0], Tensor::Scalar(1))) << json;
  }
}

TEST(JsonRequest, NamesTheInputAtFault) {
  EXPECT_TRUE(Refused(ReadTwo(R"({"y": 1})"), R"(no input "y"; main takes x: int32[?,2], id:)"));
  EXPECT_TRUE(Refused(ReadTwo("{}"), "missing the inputs x: int32[?,2], id: string[?]"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"x": 1, "x": 1})"), R"(input "x" is given twice)"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"instances": [{"x": 1, "id": "a"}, {"x": 1}]})"),
                      R"(input "id" is not in instance 1)"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"instances": [{"x": 1}, {"x": 1, "id": "a", "id": "b"}]})"),
                      R"(input "id" is not in instance 0)"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"x": [[1, 2], [3]]})"),
                      "[0] is an array of 2, but [1] is an array of 1"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"x": [[1, "2"]]})"),
                      R"(input "x": at [0][1]: expected int32, but got the string "2")"));
  EXPECT_TRUE(Refused(ReadTwo(R"({"instances": [], "inputs": {}})"), "not both"));
}

TEST(JsonTensor, KeepsIntegersExact) {
  EXPECT_THAT(
      ValuesOf<int64_t>(
          ReadOne("[9007199254740993, -9223372036854775808, 1e3, 2.0]", DType::kInt64).value()),
      testing::ElementsAre(9007199254740993, INT64_MIN, 1000, 2));
  for (const char* json : {"9223372036854775808", "-9223372036854775809", "0.5", "NaN", "NInf"}) {
    EXPECT_TRUE(Refused(ReadOne(json, DType::kInt64), "which it cannot hold")) << json;
  }
}

TEST(JsonTensor, RoundsFloatsOnce) {
  // By way of a double, the first would round to its neighbour.
  EXPECT_TRUE(Same(ReadOne("[7.038531e-26, NaN, -Infinity]", DType::kFloat32).value(),
                   Vector({7.038531e-26f, NAN, -INFINITY})));
  EXPECT_TRUE(Refused(ReadOne("1e39", DType::kFloat32), "1e39"));
  EXPECT_TRUE(Refused(ReadOne("70000", DType::kFloat16), "70000"));
  // As floats, these two would be ties.
  EXPECT_EQ(*ReadOne("1.00048829", DType::kFloat16)->data<uint16_t>(), 0x3C01);
  EXPECT_EQ(*ReadOne("65519.999", DType::kFloat16)->data<uint16_t>(), 0x7BFF);
}

TEST(JsonTensor, TakesTheSizesThatAnEmptyArrayHides) {
  EXPECT_EQ(ReadOne("[]", DType::kFloat32, Shape{-1, 4, -1}).value().shape(), Shape({0, 4, 0}));
}

TEST(Json, ReadsEveryUnicodeEncoding) {
  for (std::string_view json :
       {"\xef\xbb\xbf[1]\r\n"sv, "\xff\xfe[\0001\0]\0"sv, "\0[\0001\0]"sv}) {
    EXPECT_TRUE(Same(ReadOne(json, DType::kInt32).value(), Vector({1})));
  }
  EXPECT_TRUE(Refused(ReadOne("[\"caf\xe9\"]", DType::kString), "save JSON as UTF-8"));
  EXPECT_TRUE(Refused(ReadOne("[1234]\0[2]"sv, DType::kInt32), "in.json:1:7"));
}

TEST(Json, GivesThePlaceOfASyntaxError) {
  EXPECT_TRUE(
      Refused(ReadOne("[\"a\\n\",\n \"b\" \"c\"]", DType::kString), "in.json:2:6: bad JSON"));
}

TEST(Json, RefusesDeepNesting) {
  EXPECT_TRUE(Refused(ReadOne(std::string(1000000, '['), DType::kInt32), "nest 64 levels"));
}

TEST(JsonOutput, SpellsEachKindOfElement) {
  EXPECT_EQ(Print(MakeTensor({2, 2}, {1.0f, 0.1f, NAN, -INFINITY})),
            "{\n  \"x\": [[1.0, 0.1], [NaN, -Infinity]]\n}\n");
  EXPECT_THAT(Print(Vector({"é\"\n\0"sv, "\xff"sv})),
              testing::HasSubstr(R"(["é\"\n\u0000", {"b64": "/w=="}])"));
  EXPECT_THAT(Print(Tensor::Scalar(std::complex<float>(1, -2))),
              testing::HasSubstr(R"({"real": 1.0, "imag": -2.0})"));
}

TEST(JsonOutput, ReadsBackToTheSameValues) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int number = 0; number < kNumDTypes; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (!kNumberTypes.contains(dtype)) continue;
    Tensor tensor = Tensor::Allocate(dtype, {20, 10}).value();
    std::generate_n(tensor.mutable_data<uint8_t>(), tensor.num_bytes(), std::ref(random));
    const std::string printed = Print(tensor);
    const Tensor read = ReadOne(printed, dtype).value();
    EXPECT_EQ(Print(read), printed) << dtype;
    if (!kComplexTypes.contains(dtype)) {
      EXPECT_TRUE(Same(read, tensor)) << dtype;
    }
  }
}

}  // namespace
}  // namespace tenon
