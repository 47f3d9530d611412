#include "absl/strings/escaping.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

// Files of two pixels, in hex. They are (1,2,3) and (4,5,6), or mid-gray in the JPEG.
constexpr char kPng[] =
    "89504e470d0a1a0a0000000d49484452000000020000000108020000007b40e8dd0000000f49444154789c63"
    "6064626661650300003f001621bad4540000000049454e44ae426082";
constexpr char kBmp[] =
    "424d000000000000000036000000280000000200000001000000010018000000000000000000000000000000"
    "000000000000000000000302010605040000";
constexpr char kGif[] =
    "474946383961020001008000000102030405062c000000000200010000070480000181003b";
constexpr char kJpeg[] =
    "ffd8ffdb00430001010101010101010101010101010101010101010101010101010101010101010101010101"
    "010101010101010101010101010101010101010101010101010101ffc0000b080001000201011100ffc40014"
    "000100000000000000000000000000000000ffc40014100100000000000000000000000000000000ffda0008"
    "010100003f003fffd9";

absl::StatusOr<std::vector<Tensor>> Decode(std::string_view file) {
  return RunOp("DecodeImage", {MakeTensor({}, {file})}, {{}, {kUint8}});
}

TEST(DecodeImage, ReadsEachFormat) {
  for (const char* hex : {kPng, kBmp, kGif, kJpeg}) {
    const auto results = Decode(absl::HexStringToBytes(hex));
    ASSERT_OK(results);
    const std::vector<uint8_t> pixels =
        hex == kJpeg ? std::vector<uint8_t>{128, 128} : std::vector<uint8_t>{1, 2, 3, 4, 5, 6};
    EXPECT_EQ(ValuesOf<uint8_t>(results->front()), pixels);
  }
}

TEST(DecodeImage, RefusesEveryTruncationInSilence) {
  ::testing::internal::CaptureStderr();
  for (const char* hex : {kPng, kBmp, kGif, kJpeg}) {
    const std::string file = absl::HexStringToBytes(hex);
    for (size_t size = 0; size < file.size(); ++size) {
      EXPECT_EQ(Decode(file.substr(0, size)).status().code(), kInvalidArgument)
          << hex << ' ' << size;
    }
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(DecodeImage, ChargesTheBudgetForWhatTheHeaderClaims) {
  std::string file = absl::HexStringToBytes(kJpeg);
  file.replace(file.find("\xFF\xC0") + 5, 4, "\x70\x70\x70\x70");
  Program program;
  FunctionBuilder main(program, {kString});
  main.ReturnFromMain({main.Op("DecodeJpeg", {main.parameter(0)}, {}, kUint8)});
  const Model model = LoadProgram(program, {.memory_limit = 1 << 20}).value();
  EXPECT_EQ(RunMain(model, {MakeTensor<std::string_view>({}, {file})}).status().code(),
            absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace tenon
