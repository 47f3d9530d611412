// Rotating, zooming, shearing and shifting images.
#include <algorithm>
#include <cmath>

#include "ops/engines/element_math.h"
#include "ops/image/image_ops.h"
#include "ops/image/resampling.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr TypeSet kPixelTypes = kFloatTypes | kIndexTypes | TypeSet{DType::kUint8};

enum class Outside : uint8_t { kConstant, kReflect, kWrap, kNearest };

// Brings a coordinate into an axis of `size`, unless what lies outside is a constant.
float Fold(float at, float size, Outside outside) {
  if (outside == Outside::kConstant || (at >= 0 && at <= size - 1)) return at;
  if (size <= 1) return 0;
  if (outside == Outside::kReflect) {
    const float rest = std::fmod(at, 2 * size);
    at = rest < -size   ? rest + 2 * size
         : at < 0       ? -rest - 1
         : rest >= size ? 2 * size - rest - 1
                        : rest;
  } else if (outside == Outside::kWrap) {
    // TensorFlow counts the periods as if they were one pixel shorter than they are.
    at -= size * (std::trunc(at / (size - 1)) - (at < 0 ? 1.0f : 0.0f));
  }
  return std::clamp(at, 0.0f, size - 1);
}

// The value of a number that may not fit T.
template <typename T>
T Saturated(float value) {
  if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    if (!(value > static_cast<float>(Limits::lowest()))) return Limits::lowest();
    if (value >= static_cast<float>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value);
}

// Each transform maps a place in the result to one in the image.
struct ProjectiveTransform {
  static constexpr int64_t kCoefficients = 8;

  bool is_bilinear = false;
  Outside outside = Outside::kConstant;

  template <typename T>
  [[gnu::always_inline]] void MakeRow(const T* image, const Shape& shape, const float* m, float row,
                                      int64_t columns, T fill, T* out) const {
    const auto height = static_cast<float>(shape[1]);
    const auto width = static_cast<float>(shape[2]);
    const int64_t channels = shape[3];
    const auto pixel_at = [&, rows = shape[1], pitch = shape[2]](float y, float x) -> const T* {
      if (!(y >= 0 && y < height && x >= 0 && x < width)) return nullptr;
      return image + (std::min(static_cast<int64_t>(y), rows - 1) * pitch +
                      std::min(static_cast<int64_t>(x), pitch - 1)) *
                         channels;
    };
    for (int64_t i = 0; i < columns; ++i, out += channels) {
      const auto column = static_cast<float>(i);
      const float depth = m[6] * column + m[7] * row + 1;
      const float x = Fold((m[0] * column + m[1] * row + m[2]) / depth, width, outside);
      const float y = Fold((m[3] * column + m[4] * row + m[5]) / depth, height, outside);
      if (depth == 0 || !is_bilinear) {
        const T* nearest = depth == 0 ? nullptr : pixel_at(std::round(y), std::round(x));
        for (int64_t k = 0; k < channels; ++k) out[k] = nearest != nullptr ? nearest[k] : fill;
        continue;
      }
      const float top = std::floor(y);
      const float left = std::floor(x);
      const T* corners[] = {pixel_at(top, left), pixel_at(top, left + 1), pixel_at(top + 1, left),
                            pixel_at(top + 1, left + 1)};
      for (int64_t k = 0; k < channels; ++k) {
        const auto across = [&](const T* from, const T* to) {
          return (left + 1 - x) * static_cast<float>(from != nullptr ? from[k] : fill) +
                 (x - left) * static_cast<float>(to != nullptr ? to[k] : fill);
        };
        out[k] = Saturated<T>((top + 1 - y) * across(corners[0], corners[1]) +
                              (y - top) * across(corners[2], corners[3]));
      }
    }
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape result, ResampledShape(c, 2));
    const bool shares = c.shape(1) == Shape{1, kCoefficients};
    if (!MayBeEqual(c.shape(1), {1, kCoefficients}) &&
        !MayBeEqual(c.shape(1), {result[0], kCoefficients})) {
      return InvalidArgument("transforms ", c.shape(1),
                             " must be 8 numbers for all or for each of images ", c.shape(0));
    }
    const bool has_fill = c.num_inputs() > 3;
    if (has_fill) TENON_RETURN_IF_ERROR(CheckRank("fill_value", c.shape(3), 0));
    c.SetOutput(0, result);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kPixelTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([=, this, shape = c.shape(0)](const RunContext& io) {
        const T fill = Saturated<T>(has_fill ? *io.in<float>(3) : 0);
        const int64_t row_size = result[2] * result[3];
        io.ParallelFor(result[0] * result[1], 5 * static_cast<double>(row_size),
                       [&](int64_t row, int64_t end, int) {
                         for (; row < end; ++row) {
                           const int64_t image = row / result[1];
                           // Rounding is one instruction there, and a call in the baseline.
                           simd::WithWideVectors([&] {
                             MakeRow(io.in<T>(0) + image * shape.Product(1, 4), shape,
                                     io.in<float>(1) + (shares ? 0 : image * kCoefficients),
                                     static_cast<float>(row % result[1]), result[2], fill,
                                     io.out<T>(0) + row * row_size);
                           });
                         }
                       });
      });
    });
  }
};

}  // namespace

void RegisterProjectiveTransform(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature) {
    ops.Add(name, signature, ProjectiveTransform{})
        .Where("dtype", kPixelTypes)
        .Attr("interpolation", &ProjectiveTransform::is_bilinear,
              {{"NEAREST", false}, {"BILINEAR", true}})
        .Required()
        .Attr("fill_mode", &ProjectiveTransform::outside,
              {{"CONSTANT", Outside::kConstant},
               {"REFLECT", Outside::kReflect},
               {"WRAP", Outside::kWrap},
               {"NEAREST", Outside::kNearest}});
  };
  add("ImageProjectiveTransformV2", "dtype, float32, const int32 -> dtype");
  add("ImageProjectiveTransformV3", "dtype, float32, const int32, float32 -> dtype");
}

}  // namespace tenon
