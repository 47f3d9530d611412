// Color spaces, and adjusting the colors of images.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/engines/element_math.h"
#include "ops/image/image_ops.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

template <typename T>
using Pixel = std::array<T, 3>;

// The hue is in turns, and the chroma is the distance from the least to the greatest channel.
template <typename T>
struct Color {
  [[gnu::always_inline]] static Color Of(Pixel<T> rgb) {
    const auto [red, green, blue] = rgb;
    const T value = std::max(red, std::max(green, blue));
    const T chroma = value - std::min(red, std::min(green, blue));
    const T rise = red == value ? green - blue : green == value ? blue - red : red - green;
    const T start = red == value ? T{0} : green == value ? T{2} : T{4};
    const T hue = (start + rise / chroma) * (T{1} / 6);
    return {chroma > 0 ? (hue < 0 ? hue + 1 : hue) : 0, chroma, value};
  }

  T Saturation() const { return value > 0 ? chroma / value : 0; }

  [[gnu::always_inline]] Pixel<T> Rgb() const {
    const auto channel = [&](T level) {
      return value - chroma + chroma * std::min(std::max(level, T{0}), T{1});
    };
    return {channel(std::abs(6 * hue - 3) - 1), channel(2 - std::abs(6 * hue - 2)),
            channel(2 - std::abs(6 * hue - 4))};
  }

  T hue;
  T chroma;
  T value;
};

struct ToHsv {
  template <typename T>
  [[gnu::always_inline]] Pixel<T> operator()(Pixel<T> rgb, float /*amount*/) const {
    const auto color = Color<T>::Of(rgb);
    return {color.hue, color.Saturation(), color.value};
  }
};

struct ToRgb {
  template <typename T>
  [[gnu::always_inline]] Pixel<T> operator()(Pixel<T> hsv, float /*amount*/) const {
    return Color<T>{hsv[0], hsv[1] * hsv[2], hsv[2]}.Rgb();
  }
};

struct TurnHue {
  [[gnu::always_inline]] Pixel<float> operator()(Pixel<float> rgb, float turns) const {
    auto color = Color<float>::Of(rgb);
    color.hue += turns;
    color.hue -= std::floor(color.hue);
    return color.Rgb();
  }
};

struct ScaleSaturation {
  [[gnu::always_inline]] Pixel<float> operator()(Pixel<float> rgb, float factor) const {
    auto color = Color<float>::Of(rgb);
    color.chroma = std::min(std::max(color.Saturation() * factor, 0.0f), 1.0f) * color.value;
    return color.Rgb();
  }
};

constexpr TypeSet kFloat32{DType::kFloat32};

absl::Status CheckAdjustment(const PrepareContext& c) {
  if (c.shape(0).rank() < 3) return InvalidArgument("images ", c.shape(0), " need 3 axes or more");
  return CheckRank("the amount", c.shape(1), 0);
}

// F maps a pixel and the second operand, if there is one, to a pixel.
template <TypeSet kTypes, typename F>
absl::Status MapPixels(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  const bool has_amount = c.num_inputs() > 1;
  if (has_amount) TENON_RETURN_IF_ERROR(CheckAdjustment(c));
  if (shape.rank() == 0 || !MayBeEqual(shape.back(), 3)) {
    return InvalidArgument("images ", shape, " must have 3 channels");
  }
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([has_amount, pixels = shape.num_elements() / 3](const RunContext& io) {
      const float amount = has_amount ? *io.in<float>(1) : 0;
      io.ParallelFor(pixels, 2, [&](int64_t begin, int64_t end, int) {
        simd::WithWideVectors([=, in = io.in<T>(0), out = io.out<T>(0)] {
          // With the channels apart, the compiler can vectorize F.
          constexpr int64_t kTile = 64;
          ComputeType<T> planes[3][kTile] = {};
          for (int64_t first = begin; first < end; first += kTile) {
            const int64_t count = std::min(kTile, end - first);
            for (int64_t i = 0; i < count; ++i) {
              for (int k = 0; k < 3; ++k) planes[k][i] = in[3 * (first + i) + k];
            }
            for (int64_t i = 0; i < kTile; ++i) {
              const auto pixel = F{}(std::array{planes[0][i], planes[1][i], planes[2][i]}, amount);
              for (int k = 0; k < 3; ++k) planes[k][i] = pixel[k];
            }
            for (int64_t i = 0; i < count; ++i) {
              for (int k = 0; k < 3; ++k) out[3 * (first + i) + k] = static_cast<T>(planes[k][i]);
            }
          }
        });
      });
    });
  });
}

// Moves each channel of each image toward or away from its mean.
absl::Status AdjustContrast(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckAdjustment(c));
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  const int64_t channels = shape.back();
  const int64_t size = shape.Product(shape.rank() - 3, shape.rank());
  // The loops take several pixels at a time, to fill vectors.
  const int64_t run = channels * std::max<int64_t>(1, 256 / channels);
  c.SetScratch(c.threads() * run * sizeof(double));
  return c.Run([=, images = shape.num_elements() / size](const RunContext& io) {
    const float factor = *io.in<float>(1);
    io.ParallelFor(
        images, static_cast<double>(size) / 2, [&](int64_t image, int64_t end, int worker) {
          double* means = io.scratch<double>() + worker * run;
          for (; image < end; ++image) {
            simd::WithWideVectors(
                [=, in = io.in<float>(0) + image * size, out = io.out<float>(0) + image * size] {
                  std::fill_n(means, run, 0.0);
                  for (int64_t first = 0; first < size; first += run) {
                    for (int64_t i = 0; i < std::min(run, size - first); ++i)
                      means[i] += in[first + i];
                  }
                  for (int64_t i = channels; i < run; ++i) means[i % channels] += means[i];
                  const double share = static_cast<double>(channels) / static_cast<double>(size);
                  for (int64_t i = 0; i < run; ++i)
                    means[i] = i < channels ? means[i] * share : means[i - channels];
                  for (int64_t first = 0; first < size; first += run) {
                    for (int64_t i = 0; i < std::min(run, size - first); ++i) {
                      const auto mean = static_cast<float>(means[i]);
                      out[first + i] = mean + factor * (in[first + i] - mean);
                    }
                  }
                });
          }
        });
  });
}

}  // namespace

void RegisterColorOps(OpRegistry& ops) {
  ops.Add("RGBToHSV", "T -> T", MapPixels<kFloatTypes, ToHsv>).Where("T", kFloatTypes);
  ops.Add("HSVToRGB", "T -> T", MapPixels<kFloatTypes, ToRgb>).Where("T", kFloatTypes);
  ops.Add("AdjustHue", "float32, float32 -> float32", MapPixels<kFloat32, TurnHue>);
  ops.Add("AdjustSaturation", "float32, float32 -> float32", MapPixels<kFloat32, ScaleSaturation>);
  ops.Add("AdjustContrastv2", "float32, float32 -> float32", AdjustContrast);
}

}  // namespace tenon
