#include "tools/tensor_files/npy.h"

#include <cmath>
#include <complex>
#include <string>

#include "tests/support/testing.h"
#include "tools/tensor_files/npz.h"
#include "tools/tensor_files/numbers.h"

namespace tenon {
namespace {

using namespace std::string_view_literals;
using absl::StatusCode;

absl::StatusOr<Tensor> Parse(std::string_view type, std::string_view shape,
                             std::string_view elements, std::string_view fortran_order = "False") {
  const std::string header = Cat("{'descr': '", type, "', 'fortran_order': ", fortran_order,
                                 ", 'shape': ", shape, ", }\n");
  return ParseNpy(Cat("\x93NUMPY\1\0"sv, static_cast<char>(header.size()), '\0', header, elements));
}

absl::StatusOr<std::string> Archive(const std::vector<NamedTensor>& tensors) {
  std::string bytes;
  TENON_RETURN_IF_ERROR(WriteNpz(tensors, [&](std::string_view more) {
    bytes += more;
    return absl::OkStatus();
  }));
  return bytes;
}

TEST(Npy, ReadsBigEndian) {
  EXPECT_TRUE(Same(Parse(">i2", "(2,)", "\1\2\xff\xfe").value(), Vector<int16_t>({258, -2})));
  EXPECT_TRUE(Same(Parse(">c8", "()", "\x3f\x80\0\0\x40\0\0\0"sv).value(),
                   Tensor::Scalar(std::complex<float>(1, 2))));
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_TRUE(Same(Parse("|u1", "(2, 1, 3)", "\1\4\2\5\3\6", "True").value(),
                   MakeTensor<uint8_t>({2, 1, 3}, {1, 2, 3, 4, 5, 6})));
}

TEST(Npy, ReadsStringsWithoutTheirPadding) {
  EXPECT_THAT(ValuesOf<std::string_view>(Parse("|S3", "(3,)", "a\0bc\0\0\0\0\0"sv).value()),
              testing::ElementsAre("a\0b"sv, "c", ""));
  EXPECT_TRUE(Same(Parse(">U2", "(1,)", "\0\0\x20\xac\0\0\0\0"sv).value(), Vector({"€"sv})));
  EXPECT_TRUE(FailsWith(Parse("<U1", "()", "\0\0\x11\0"sv), StatusCode::kInvalidArgument,
                        "no Unicode character"));
}

TEST(Npy, TakesV2ForBfloat16) {
  const Tensor tensor = Parse("|V2", "()", "\xc0\x3f").value();
  EXPECT_EQ(tensor.dtype(), DType::kBfloat16);
  EXPECT_EQ(GetNumber(tensor, 0), Number(1.5));
}

TEST(Npy, MakesEveryTrueByteOne) {
  EXPECT_EQ(Parse("|b1", "(1L,)", "\7").value().data<char>()[0], 1);
}

TEST(Npy, NamesWhatItCannotRead) {
  EXPECT_TRUE(FailsWith(Parse("|O", "(1,)", "x"), StatusCode::kInvalidArgument, "pickled"));
  EXPECT_TRUE(FailsWith(Parse("<M8[s]", "()", ""), StatusCode::kInvalidArgument, "'<M8[s]'"));
  EXPECT_TRUE(FailsWith(Parse("<f4", "(-1,)", ""), StatusCode::kDataLoss, "garbled"));
}

TEST(Npy, RefusesSizesThatTheFileDoesNotBack) {
  EXPECT_TRUE(FailsWith(Parse("<f4", "(1000000000000,)", "abcd"), StatusCode::kDataLoss,
                        "float32[1000000000000], but 4 bytes"));
  EXPECT_TRUE(
      FailsWith(Parse("|S1073741824", "(17179869184,)", ""), StatusCode::kDataLoss, "but 0 bytes"));
  EXPECT_TRUE(FailsWith(Parse("|S0", "(1000000000,)", ""), StatusCode::kInvalidArgument, "S0"));
  EXPECT_TRUE(FailsWith(Parse("|u1", "(4294967296, 4294967296)", ""), StatusCode::kInvalidArgument,
                        "past the limits"));
}

TEST(Npz, RoundTripsEveryTypeAndAnyName) {
  std::vector<NamedTensor> tensors = {
      {"dense/BiasAdd:0", Vector({true, false})},
      {"größe.npy", Vector({"a\0b"sv, ""sv})},
      {"", MakeTensor<float>({2, 0}, {})},
      {"folder/", Tensor::Scalar(1)},
  };
  for (int number = 0; number < kNumDTypes; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (!kNumberTypes.contains(dtype)) continue;
    tensors.push_back({Cat(dtype), ConvertTensor(Vector({1, 2, 100}), dtype).value()});
  }
  const std::vector<NamedTensor> read = ParseNpz(Archive(tensors).value()).value();
  ASSERT_EQ(read.size(), tensors.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].name, tensors[i].name);
    EXPECT_TRUE(Same(read[i].tensor, tensors[i].tensor)) << tensors[i].name;
  }
}

TEST(Npz, RoundTripsAnEmptyArchive) {
  const std::string bytes = Archive({}).value();
  EXPECT_TRUE(LooksLikeNpz(bytes));
  EXPECT_THAT(ParseNpz(bytes).value(), testing::IsEmpty());
}

TEST(Npz, RefusesAStringThatItWouldCut) {
  EXPECT_TRUE(FailsWith(Archive({{"s", Vector({"a\0"sv})}}), StatusCode::kInvalidArgument,
                        "output \"s\": a string ends in a NUL"));
}

TEST(Npz, DamageNeverChangesAValue) {
  const Tensor original = Vector({1.0f, 2.0f, 3.0f});
  const std::string bytes = Archive({{"x", original}}).value();
  for (size_t i = 1; i < bytes.size(); ++i) {
    EXPECT_EQ(ParseNpz(bytes.substr(0, i)).status().code(), StatusCode::kDataLoss) << i;
    for (const char flipped : {'\1', '\x80', '\xff'}) {
      std::string damaged = bytes;
      damaged[i] ^= flipped;
      for (const NamedTensor& read : ParseNpz(damaged).value_or(std::vector<NamedTensor>())) {
        EXPECT_TRUE(Same(read.tensor, original)) << i;
      }
    }
  }
}

TEST(ConvertTensor, KeepsValuesOrRefuses) {
  EXPECT_TRUE(
      Same(ConvertTensor(Vector({-1.0, 7.0}), DType::kInt8).value(), Vector<int8_t>({-1, 7})));
  EXPECT_TRUE(Same(ConvertTensor(Vector({0.1}), DType::kFloat32).value(), Vector({0.1f})));
  const std::pair<Tensor, DType> changes[] = {
      {Vector({1.5}), DType::kInt32},
      {Vector({-1}), DType::kUint64},
      {Vector({256}), DType::kUint8},
      {Vector({16777217}), DType::kFloat32},
      {Vector({INT64_MAX}), DType::kFloat64},
      {Vector({0x1p63}), DType::kInt64},
      {Vector({NAN}), DType::kInt32},
      {Vector({1e39}), DType::kFloat32},
      {Vector({0.1f}), DType::kFloat16},
      {Vector({std::complex<float>(1, 1)}), DType::kFloat32},
      {Vector({true}), DType::kInt32},
      {Vector({"1"sv}), DType::kFloat32},
  };
  for (const auto& [tensor, dtype] : changes) {
    EXPECT_TRUE(FailsWith(ConvertTensor(tensor, dtype), StatusCode::kInvalidArgument,
                          Cat("expected ", dtype, ", but got ", tensor)));
  }
}

}  // namespace
}  // namespace tenon
