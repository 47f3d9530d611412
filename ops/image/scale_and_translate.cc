// Resampling with a filter, which is what tf.image.resize does for antialiasing or for Lanczos.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/engines/pacer.h"
#include "ops/engines/parallel_try.h"
#include "ops/engines/scratch.h"
#include "ops/image/image_ops.h"
#include "ops/image/resampling.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

enum class Filter : uint8_t {
  kLanczos1,
  kLanczos3,
  kLanczos5,
  kGaussian,
  kBox,
  kTriangle,
  kKeys,
  kMitchell
};

float RadiusOf(Filter filter) {
  constexpr float kRadii[] = {1, 3, 5, 1.5f, 1, 1, 2, 2};
  return kRadii[static_cast<int>(filter)];
}

// Mitchell and Netravali's family of cubics.
float Cubic(float b, float c, float x) {
  if (x < 1) return (((12 - 9 * b - 6 * c) * x + 12 * b + 6 * c - 18) * x * x + 6 - 2 * b) / 6;
  return ((((-b - 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x + 8 * b + 24 * c) / 6;
}

float WeightAt(Filter filter, float distance) {
  const float radius = RadiusOf(filter);
  if (distance >= radius) return 0;
  if (filter == Filter::kGaussian) return std::exp(-2 * distance * distance);
  if (filter == Filter::kBox) return distance < 0.5f ? 1 : distance == 0.5f ? 0.5f : 0;
  if (filter == Filter::kTriangle) return 1 - distance;
  if (filter == Filter::kKeys) return Cubic(0, 0.5f, distance);
  if (filter == Filter::kMitchell) return Cubic(1.0f / 3, 1.0f / 3, distance);
  const float angle = std::numbers::pi_v<float> * distance;
  return distance <= 1e-3f ? 1
                           : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
}

// For each place along one axis of the result, the weights of a run of the image's pixels.
class Taps {
 public:
  struct Run {
    int64_t first;
    std::span<float> weights;
  };

  absl::Status Place(Filter filter, bool antialias, int64_t input, int64_t output, float scale,
                     float shift, const ComputeContext& c) {
    const float step = 1 / scale;
    const float spread = antialias ? std::max(step, 1.0f) : 1;
    const float reach = RadiusOf(filter) * spread;
    const auto size = static_cast<float>(input);
    const auto pixel = [&](float at) {
      return std::min(static_cast<int64_t>(std::clamp(at, 0.0f, size)), input - 1);
    };
    longest_ = pixel(2 * std::ceil(reach)) + 1;
    TENON_ASSIGN_OR_RETURN(runs_, runs_room_.Allocate(output, c.allocator()));
    TENON_ASSIGN_OR_RETURN(const auto all,
                           weights_room_.Allocate(MultiplySizes(output, longest_), c.allocator()));
    Pacer pacer(c);
    for (int64_t i = 0; i < output; ++i) {
      pacer.Spend(longest_, 20);
      const float centre = (static_cast<float>(i) + 0.5f) * step - step * shift;
      runs_[i] = {};
      if (!(centre >= 0 && centre <= size)) continue;
      const int64_t first = pixel(std::ceil(centre - reach - 0.5f));
      const int64_t count =
          std::min(pixel(std::floor(centre + reach - 0.5f)) + 1 - first, longest_);
      const std::span<float> weights = all.subspan(i * longest_, count);
      float total = 0;
      for (int64_t k = 0; k < count; ++k) {
        const float offset = static_cast<float>(first + k) + 0.5f - centre;
        total += weights[k] = WeightAt(filter, std::abs(offset * (1 / spread)));
      }
      if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) continue;
      for (float& weight : weights) weight /= total;
      runs_[i] = {first, weights};
    }
    return absl::OkStatus();
  }

  std::span<const Run> runs() const { return runs_; }
  int64_t longest() const { return longest_; }

 private:
  Scratch<Run> runs_room_;
  Scratch<float> weights_room_;
  std::span<Run> runs_;
  int64_t longest_ = 0;
};

absl::Status BlendRows(const Tensor& images, int64_t first_row, std::span<const float> weights,
                       std::span<float> line) {
  std::ranges::fill(line, 0.0f);
  return VisitType<kRealTypes>(images.dtype(), [&]<typename T>() {
    const T* row = images.data<T>() + first_row * line.size();
    for (const float weight : weights) {
      simd::WithWideVectors([=] {
        for (size_t i = 0; i < line.size(); ++i) line[i] += weight * static_cast<float>(row[i]);
      });
      row += line.size();
    }
    return absl::OkStatus();
  });
}

// Sums four channels at a time, and so reads a little past the end of `line`.
void BlendColumns(const float* line, const Taps& taps, int64_t channels, float* out) {
  for (const Taps::Run& run : taps.runs()) {
    for (int64_t first = 0; first < channels; first += 4) {
      float sums[4] = {};
      const float* pixel = line + run.first * channels + first;
      for (size_t tap = 0; tap < run.weights.size(); ++tap) {
        for (int k = 0; k < 4; ++k) sums[k] += run.weights[tap] * pixel[tap * channels + k];
      }
      for (int k = 0; k < 4; ++k) {
        if (first + k < channels) *out++ = sums[k];
      }
    }
  }
}

struct ScaleAndTranslate {
  Filter filter = Filter::kLanczos3;
  bool antialias = true;

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape, ResampledShape(c, 1));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& images = c.input(0);
    const Shape& shape = images.shape();
    TENON_RETURN_IF_ERROR(CheckRank("images", shape, 4));
    if (shape.Product(1, 4) == 0) return InvalidArgument("images ", shape, " have no pixels");
    for (int i = 1; i <= 3; ++i) {
      if (c.input(i).shape() == Shape{2}) continue;
      return InvalidArgument("size, scale and translation must be pairs, but one is ", c.input(i));
    }
    Taps taps[2];
    for (int axis = 0; axis < 2; ++axis) {
      const int32_t size = c.input(1).data<int32_t>()[axis];
      const float scale = c.input(2).data<float>()[axis];
      if (size <= 0 || !(scale > 0)) {
        return InvalidArgument("the size ", size, " and the scale ", scale, " must be positive");
      }
      TENON_RETURN_IF_ERROR(taps[axis].Place(filter, antialias, shape[axis + 1], size, scale,
                                             c.input(3).data<float>()[axis], c));
    }
    const int64_t height = std::ssize(taps[0].runs());
    const int64_t width = std::ssize(taps[1].runs());
    TENON_ASSIGN_OR_RETURN(Tensor* const result,
                           c.AllocateOutput(0, {shape[0], height, width, shape[3]}));
    const int64_t line_size = shape[2] * shape[3];
    const auto nanos =
        static_cast<double>(line_size * taps[0].longest() + 8 * width * taps[1].longest()) / 8;
    return ParallelTry(c, shape[0] * height, nanos, [&](int64_t row, int64_t end) -> absl::Status {
      Scratch<float> room;
      TENON_ASSIGN_OR_RETURN(const std::span<float> line,
                             room.Allocate(line_size + 3, c.allocator()));
      std::ranges::fill(line.last(3), 0.0f);
      for (; row < end; ++row) {
        const Taps::Run& run = taps[0].runs()[row % height];
        TENON_RETURN_IF_ERROR(BlendRows(images, row / height * shape[1] + run.first, run.weights,
                                        line.first(line_size)));
        BlendColumns(line.data(), taps[1], shape[3],
                     result->mutable_data<float>() + row * width * shape[3]);
      }
      return absl::OkStatus();
    });
  }
};

}  // namespace

void RegisterScaleAndTranslate(OpRegistry& ops) {
  using enum Filter;
  ops.Add("ScaleAndTranslate", "T, const int32, float32, float32 -> float32", ScaleAndTranslate{})
      .Where("T", kRealTypes)
      .Attr("kernel_type", &ScaleAndTranslate::filter,
            {{"lanczos1", kLanczos1},
             {"lanczos3", kLanczos3},
             {"lanczos5", kLanczos5},
             {"gaussian", kGaussian},
             {"box", kBox},
             {"triangle", kTriangle},
             {"keyscubic", kKeys},
             {"mitchellcubic", kMitchell}})
      .Attr("antialias", &ScaleAndTranslate::antialias);
}

}  // namespace tenon
