// Sampling boxes of images on a grid.
#include <algorithm>
#include <cmath>
#include <span>

#include "ops/image/image_ops.h"
#include "ops/image/resampling.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

// A grid line, between the pixels at two offsets.
struct Sample {
  static constexpr int64_t kOutside = -1;

  int64_t before = kOutside;
  int64_t after = kOutside;
  float fraction = 0;
};

struct CropAxis {
  int64_t pixels;
  int64_t stride;
  int64_t samples;
  bool nearest;

  // The box spans from `low` to `high`, where 0 is the first pixel and 1 the last.
  Sample At(float low, float high, int64_t i) const {
    const auto last = static_cast<float>(pixels - 1);
    const float position =
        samples > 1 ? low * last + static_cast<float>(i) *
                                       ((high - low) * last / static_cast<float>(samples - 1))
                    : 0.5F * (low + high) * last;
    if (!(position >= 0 && position <= last)) return {};
    const auto offset = [&](float pixel) {
      return std::min(static_cast<int64_t>(pixel), pixels - 1) * stride;
    };
    if (nearest) return {offset(std::round(position))};
    return {offset(position), offset(std::ceil(position)), position - std::floor(position)};
  }
};

struct Cropper {
  CropAxis height;
  CropAxis width;
  int64_t images;
  int64_t boxes;
  float outside;

  absl::Status CheckBoxes(const RunContext& io) const {
    for (int64_t i = 0; i < boxes; ++i) {
      if (const int32_t image = io.in<int32_t>(2)[i]; image < 0 || image >= images) {
        return OutOfRange("box_index[", i, "] = ", image, " is outside [0, ", images, ")");
      }
      for (const float corner : std::span(io.in<float>(1) + 4 * i, 4)) {
        if (!std::isfinite(corner)) return InvalidArgument("box ", i, " has the corner ", corner);
      }
    }
    return absl::OkStatus();
  }

  // kChannels is 0 for any number.
  template <typename T, int kChannels>
  void CropRow(const T* image, Sample y, const Sample* columns, float* __restrict out) const {
    const int64_t channels = kChannels > 0 ? kChannels : width.stride;
    for (const Sample x : std::span(columns, width.samples)) {
      if (x.before == Sample::kOutside || y.before == Sample::kOutside) {
        std::fill_n(out, channels, outside);
      } else if (width.nearest) {
        const T* pixel = image + y.before + x.before;
        for (int64_t c = 0; c < channels; ++c) out[c] = static_cast<float>(pixel[c]);
      } else {
        const auto along = [&](const T* row) {
          return Lerp(static_cast<float>(row[x.before]), static_cast<float>(row[x.after]),
                      x.fraction);
        };
        for (int64_t c = 0; c < channels; ++c) {
          out[c] = Lerp(along(image + y.before + c), along(image + y.after + c), y.fraction);
        }
      }
      out += channels;
    }
  }

  template <typename T>
  absl::Status Run(const RunContext& io) const {
    TENON_RETURN_IF_ERROR(CheckBoxes(io));
    const int64_t row_length = width.samples * width.stride;
    const auto crop_row = width.stride == 3 ? &Cropper::CropRow<T, 3> : &Cropper::CropRow<T, 0>;
    const auto crop = [&](int64_t begin, int64_t end, int worker) {
      Sample* columns = io.scratch<Sample>() + worker * width.samples;
      for (int64_t i = begin; i < end; ++i) {
        const float* box = io.in<float>(1) + 4 * i;
        const T* image = io.in<T>(0) + io.in<int32_t>(2)[i] * height.pixels * height.stride;
        for (int64_t x = 0; x < width.samples; ++x) columns[x] = width.At(box[1], box[3], x);
        for (int64_t y = 0; y < height.samples; ++y) {
          (this->*crop_row)(image, height.At(box[0], box[2], y), columns,
                            io.out<float>(0) + (i * height.samples + y) * row_length);
        }
      }
    };
    io.ParallelFor(boxes, static_cast<double>(height.samples * row_length), crop);
    return absl::OkStatus();
  }
};

struct CropAndResize {
  bool nearest = false;
  float extrapolation_value = 0;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape to, ResampledShape(c, 3));
    const Shape& boxes = c.shape(1);
    if (boxes.num_elements() == 0 && c.shape(2).num_elements() == 0) {
      to[0] = 0;
    } else if (boxes.num_elements() <= 0 && c.shape(2).num_elements() <= 0 &&
               (boxes.rank() != 2 || boxes[1] != 4 || c.shape(2).rank() != 1)) {
      to[0] = kUnknownSize;  // Both may yet be empty, and then their shapes do not matter.
    } else if (MayBeEqual(boxes, {kUnknownSize, 4}) && MayBeEqual(c.shape(2), {boxes[0]})) {
      to[0] = boxes[0];
    } else {
      return InvalidArgument("boxes ", boxes, " and box_index ", c.shape(2),
                             " must have the shapes [N,4] and [N]");
    }
    c.SetOutput(0, to);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const Shape& from = c.shape(0);
    const Cropper cropper{{from[1], from[2] * from[3], to[1], nearest},
                          {from[2], from[3], to[2], nearest},
                          from[0],
                          to[0],
                          extrapolation_value};
    c.SetScratch(c.threads() * to[2] * sizeof(Sample));
    return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([cropper](const RunContext& io) { return cropper.Run<T>(io); });
    });
  }
};

}  // namespace

void RegisterCropAndResize(OpRegistry& ops) {
  ops.Add("CropAndResize", "T, float32, int32, const int32 -> float32", CropAndResize{})
      .Where("T", kRealTypes)
      .Attr("method", &CropAndResize::nearest, {{"bilinear", false}, {"nearest", true}})
      .Attr("extrapolation_value", &CropAndResize::extrapolation_value);
}

}  // namespace tenon
