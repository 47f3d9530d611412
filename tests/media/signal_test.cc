#include <cmath>
#include <complex>
#include <numbers>

#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using Complex = std::complex<float>;
using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

// The first `bins` of each row's spectrum, by the definition.
Tensor PlainDft(const Tensor& rows, int64_t bins) {
  const int64_t length = rows.shape()[1];
  Tensor spectra = Tensor::Allocate(kComplex64, {rows.shape()[0], bins}).value();
  for (int64_t i = 0; i < spectra.num_elements(); ++i) {
    std::complex<double> sum;
    for (int64_t j = 0; j < length; ++j) {
      const int64_t at = i / bins * length + j;
      const Complex point =
          rows.dtype() == kFloat32 ? rows.data<float>()[at] : rows.data<Complex>()[at];
      const double turns = static_cast<double>(i % bins * j) / static_cast<double>(length);
      sum += std::complex<double>(point) * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    spectra.mutable_data<Complex>()[i] = Complex(sum);
  }
  return spectra;
}

TEST(Fft, MatchesTheDefinitionAndInverts) {
  std::mt19937 random(1);
  for (const simd::Target target : simd::SupportedTargets()) {
    const simd::ScopedTarget scope(target);
    for (const int32_t length : {1, 2, 3, 8, 30, 31, 37, 74, 128}) {
      SCOPED_TRACE(Cat(simd::NameOf(target), ' ', length));
      const Tensor reals = RandomTensor({21, length}, random);
      const Tensor half = Apply("RFFT", {reals, Vector({length})}, {{}, {kComplex64}, 2});
      EXPECT_TRUE(Near(half, PlainDft(reals, length / 2 + 1), 1e-4));
      EXPECT_TRUE(Near(Apply("IRFFT", {half, Vector({length})}, {{}, {kFloat32}}), reals, 1e-5));

      const Tensor parts = RandomTensor({5, length, 2}, random);
      const Tensor points = Tensor::Borrow(kComplex64, {5, length}, parts.data());
      const Tensor whole = Apply("FFT", {points});
      EXPECT_TRUE(Near(whole, PlainDft(points, length), 1e-4));
      EXPECT_TRUE(Near(Apply("IFFT", {whole}), points, 1e-5));
    }
  }
}

TEST(Fft, CropsALongerInputAndRefusesAShorterOne) {
  const Tensor input = MakeTensor<float>({2, 3}, {1, 2, 9, 3, 4, 9});
  EXPECT_THAT(ValuesOf<Complex>(Apply("RFFT2D", {input, Vector({2, 2})}, {{}, {kComplex64}})),
              ElementsAre(Complex(10), Complex(-2), Complex(-4), Complex(0)));
  EXPECT_TRUE(FailsWith(RunOp("RFFT", {input, Vector({4})}, {{}, {kComplex64}}), kInvalidArgument,
                        "smaller than [2,4]"));
}

TEST(AudioSpectrogram, SpreadsAConstantOverTheWindowsTwoBins) {
  const Tensor ones = MakeTensor<float>({6, 1}, {1, 1, 1, 1, 1, 1});
  const Attributes attributes{{"window_size", int64_t{4}}, {"stride", int64_t{2}}};
  EXPECT_TRUE(Near(Apply("AudioSpectrogram", {ones}, {attributes}),
                   MakeTensor<float>({1, 2, 3}, {2, 1, 0, 2, 1, 0}), 1e-6));
}

TEST(Mfcc, GivesOnlyALevelForSilence) {
  const Tensor silence = MakeTensor<float>({1, 1, 3}, {0, 0, 0});
  const Attributes attributes{{"filterbank_channel_count", int64_t{2}},
                              {"dct_coefficient_count", int64_t{2}}};
  EXPECT_TRUE(Near(Apply("Mfcc", {silence, Tensor::Scalar(8000)}, {attributes}),
                   MakeTensor<float>({1, 1, 2}, {2 * std::log(1e-12F), 0}), 1e-6));
}

TEST(Wav, ComesBackPaddedAndRefusesEveryTruncation) {
  const Tensor file = Apply(
      "EncodeWav", {MakeTensor<float>({2, 1}, {0.5, -2}), Tensor::Scalar(8000)}, {{}, {kString}});
  const OpTestOptions options{{{"desired_samples", int64_t{3}}, {"desired_channels", int64_t{2}}},
                              {kFloat32, kInt32}};
  EXPECT_THAT(ValuesOf<float>(Apply("DecodeWav", {file}, options)),
              ElementsAre(0.5, 0.5, -1, -1, 0, 0));
  const std::string_view bytes = *file.data<std::string_view>();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(FailsWith(RunOp("DecodeWav", {MakeTensor({}, {bytes.substr(0, size)})}, options),
                          kInvalidArgument, "WAV"));
  }
}

}  // namespace
}  // namespace tenon
