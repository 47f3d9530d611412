// Resizing images. Every filter is separable: a source row is resized once, and kept for as long as
// rows of the result blend it.
#include <algorithm>
#include <cmath>
#include <span>

#include "ops/engines/block_copy.h"
#include "ops/image/image_ops.h"
#include "ops/image/resampling.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

enum class Filter : uint8_t { kNearest, kBilinear, kBicubic, kArea };

struct Tap {
  int32_t source;
  float weight;
};

// Keys' cubic convolution kernel, at a distance of up to 2.
float Cubic(double a, double x) {
  return static_cast<float>(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1
                                   : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a);
}

// Positions are computed in float, so that they round to the pixels that TensorFlow picks.
struct ResizedAxis {
  Filter filter;
  bool align_corners;
  bool half_pixel;
  int64_t from;
  int64_t to;
  float scale = align_corners && to > 1 ? static_cast<float>(from - 1) / static_cast<float>(to - 1)
                                        : static_cast<float>(from) / static_cast<float>(to);
  int64_t taps = filter == Filter::kNearest    ? 1
                 : filter == Filter::kBilinear ? 2
                 : filter == Filter::kBicubic  ? 4
                                               : static_cast<int64_t>(std::ceil(scale)) + 1;

  int32_t Clamp(float position) const {
    return static_cast<int32_t>(std::clamp<int64_t>(static_cast<int64_t>(position), 0, from - 1));
  }

  void WriteCubicTaps(float position, Tap* out) const {
    constexpr float kSteps = 1024;  // TensorFlow reads its weights from a table.
    const float base = std::floor(position);
    const float fraction = std::rint((position - base) * kSteps) / kSteps;
    float sum = 0;
    for (int i = 0; i < 4; ++i) {
      const auto offset = static_cast<float>(i - 1);
      out[i] = {Clamp(base + offset),
                Cubic(half_pixel ? -0.5 : -0.75, std::abs(offset - fraction))};
      if (half_pixel && static_cast<float>(out[i].source) != base + offset) out[i].weight = 0;
      sum += out[i].weight;
    }
    for (int i = 0; half_pixel && sum != 0 && i < 4; ++i) out[i].weight /= sum;
  }

  void WriteAreaTaps(float begin, float end, Tap* out) const {
    for (int64_t i = 0; i < taps; ++i) {
      const float pixel = std::floor(begin) + static_cast<float>(i);
      const float covered = std::min(pixel + 1, end) - std::max(pixel, begin);
      out[i] = {Clamp(std::min(pixel, std::ceil(end) - 1)), std::max(covered, 0.0F) / scale};
    }
  }

  // Writes `taps` for each position of the result.
  void WriteTaps(Tap* out) const {
    for (int64_t i = 0; i < to; ++i, out += taps) {
      const float scaled = (static_cast<float>(i) + (half_pixel ? 0.5F : 0)) * scale;
      const float position = scaled - (half_pixel ? 0.5F : 0);
      if (filter == Filter::kNearest) {
        out[0] = {Clamp(align_corners ? std::round(scaled) : scaled), 1};
      } else if (filter == Filter::kBilinear) {
        const float fraction = position - std::floor(position);
        out[0] = {Clamp(position), 1 - fraction};
        out[1] = {Clamp(std::ceil(position)), fraction};
      } else if (filter == Filter::kBicubic) {
        WriteCubicTaps(position, out);
      } else {
        WriteAreaTaps(position, static_cast<float>(i + 1) * scale, out);
      }
    }
  }
};

// A template argument of 0 stands for any number.
template <int kTaps, int kChannels>
void ResizeRow(const float* __restrict in, const ResizedAxis& axis, const Tap* taps,
               int64_t any_channels, float* __restrict out) {
  const int64_t channels = kChannels > 0 ? kChannels : any_channels;
  const int64_t count = kTaps > 0 ? kTaps : axis.taps;
  for (int64_t x = 0; x < axis.to; ++x, taps += count, out += channels) {
    const auto pixel = [&](int64_t tap) { return in + taps[tap].source * channels; };
    for (int64_t c = 0; c < channels; ++c) {
      if constexpr (kTaps == 2) {
        out[c] = Lerp(pixel(0)[c], pixel(1)[c], taps[1].weight);
      } else {
        float sum = 0;
        for (int64_t tap = 0; tap < count; ++tap) sum += pixel(tap)[c] * taps[tap].weight;
        out[c] = sum;
      }
    }
  }
}

template <int kTaps>
auto* RowResizerFor(int64_t channels) {
  return channels == 1   ? ResizeRow<kTaps, 1>
         : channels == 3 ? ResizeRow<kTaps, 3>
                         : ResizeRow<kTaps, 0>;
}

// Gives `count` elements from `first` on as floats: where they are, or else in `room`.
using FloatReader = const float* (*)(const std::byte* data, int64_t first, int64_t count,
                                     float* room);

template <typename T>
const float* ReadFloats(const std::byte* data, int64_t first, int64_t count, float* room) {
  const T* values = reinterpret_cast<const T*>(data) + first;
  if constexpr (std::is_same_v<T, float>) return values;
  std::transform(values, values + count, room, [](T value) { return static_cast<float>(value); });
  return room;
}

struct Resizer {
  ResizedAxis height;
  ResizedAxis width;
  int64_t images;
  int64_t channels;

  int64_t in_row() const { return width.from * channels; }
  int64_t out_row() const { return width.to * channels; }

  // The scratch holds the taps of both axes, and then each worker's room: which source row is in
  // each of its slots, the slots, and a converted row.
  size_t tap_bytes() const {
    return AlignUp((height.to * height.taps + width.to * width.taps) * sizeof(Tap));
  }
  size_t worker_bytes() const {
    return AlignUp(height.taps * sizeof(int64_t) +
                   (height.taps * out_row() + in_row()) * sizeof(float));
  }

  std::pair<const Tap*, const Tap*> WriteTaps(const RunContext& io) const {
    Tap* vertical = io.scratch<Tap>();
    Tap* horizontal = vertical + height.to * height.taps;
    height.WriteTaps(vertical);
    width.WriteTaps(horizontal);
    return {vertical, horizontal};
  }

  void PickNearest(const RunContext& io, int64_t element_bytes) const {
    const auto [vertical, horizontal] = WriteTaps(io);
    const int64_t pixel_bytes = channels * element_bytes;
    const int64_t row_bytes = width.to * pixel_bytes;
    const auto pick_rows = [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin, last_source = -1; row < end; ++row) {
        const int64_t source = row / height.to * height.from + vertical[row % height.to].source;
        const std::byte* in = io.in(0) + source * width.from * pixel_bytes;
        std::byte* out = io.out(0) + row * row_bytes;
        if (source == std::exchange(last_source, source)) {
          CopyBytes(out - row_bytes, out, row_bytes);
          continue;
        }
        WithCopier(pixel_bytes, [in, out, taps = horizontal, count = width.to](auto copy) {
          for (int64_t x = 0; x < count; ++x) {
            copy(in + taps[x].source * copy.bytes, out + x * copy.bytes);
          }
        });
      }
    };
    io.ParallelFor(images * height.to, CopyNanos(width.to, pixel_bytes), pick_rows);
  }

  void Blend(const RunContext& io, FloatReader read) const {
    const auto [vertical, horizontal] = WriteTaps(io);
    auto* const resize_row = width.filter == Filter::kBilinear  ? RowResizerFor<2>(channels)
                             : width.filter == Filter::kBicubic ? RowResizerFor<4>(channels)
                                                                : RowResizerFor<0>(channels);
    const int64_t length = out_row();
    const auto blend_rows = [&](int64_t begin, int64_t end, int worker) {
      auto* held = reinterpret_cast<int64_t*>(io.scratch() + tap_bytes() + worker * worker_bytes());
      auto* slots = reinterpret_cast<float*>(std::fill_n(held, height.taps, -1));
      const auto resized = [&](int64_t source) {
        const int64_t slot = source % height.taps;
        if (std::exchange(held[slot], source) != source) {
          resize_row(read(io.in(0), source * in_row(), in_row(), slots + height.taps * length),
                     width, horizontal, channels, slots + slot * length);
        }
        return slots + slot * length;
      };
      for (int64_t row = begin; row < end; ++row) {
        const Tap* taps = vertical + row % height.to * height.taps;
        const int64_t first = row / height.to * height.from;
        float* out = io.out<float>(0) + row * length;
        if (height.filter == Filter::kBilinear) {
          const float* top = resized(first + taps[0].source);
          const float* bottom = resized(first + taps[1].source);
          const float fraction = taps[1].weight;
          for (int64_t i = 0; i < length; ++i) out[i] = Lerp(top[i], bottom[i], fraction);
          continue;
        }
        std::fill_n(out, length, 0.0F);
        for (const Tap tap : std::span(taps, height.taps)) {
          const float* in = resized(first + tap.source);
          for (int64_t i = 0; i < length; ++i) out[i] += in[i] * tap.weight;
        }
      }
    };
    const double source_rows = std::max(1.0F, height.filter == Filter::kArea ? height.scale : 1);
    io.ParallelFor(images * height.to, 0.3 * static_cast<double>(length * width.taps) * source_rows,
                   blend_rows);
  }
};

struct Resize {
  Filter filter;
  bool align_corners = false;
  bool half_pixel_centers = false;

  absl::Status Init(InitContext&) {
    if (!align_corners || !half_pixel_centers) return absl::OkStatus();
    return InvalidArgument("align_corners and half_pixel_centers cannot both be true");
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape to, ResampledShape(c, 1));
    const Shape& from = c.shape(0);
    if (from[3] == 0) return InvalidArgument("images ", from, " have no channels");
    if (std::max(from[1], from[2]) >= INT32_MAX) {
      return InvalidArgument("images ", from, " are too high or too wide for int32");
    }
    c.SetOutput(0, to);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const DType dtype = c.input_type(0);
    const bool keeps_size = from == to && filter != Filter::kArea;
    if (keeps_size && dtype == c.output_type(0)) {
      c.Alias(0, 0, to);
      return absl::OkStatus();
    }
    const Resizer resizer{{filter, align_corners, half_pixel_centers, from[1], to[1]},
                          {filter, align_corners, half_pixel_centers, from[2], to[2]},
                          from[0],
                          from[3]};
    if (filter == Filter::kNearest) {
      c.SetScratch(resizer.tap_bytes());
      return c.Run([=](const RunContext& io) { resizer.PickNearest(io, SizeOf(dtype)); });
    }
    FloatReader read = nullptr;
    TENON_RETURN_IF_ERROR(VisitType<kRealTypes>(dtype, [&]<typename T>() {
      read = ReadFloats<T>;
      return absl::OkStatus();
    }));
    if (keeps_size) {
      return c.Run([read, count = to.num_elements()](const RunContext& io) {
        read(io.in(0), 0, count, io.out<float>(0));
      });
    }
    c.SetScratch(AddSizes(resizer.tap_bytes(), MultiplySizes(c.threads(), resizer.worker_bytes())));
    return c.Run([=](const RunContext& io) { resizer.Blend(io, read); });
  }
};

}  // namespace

void RegisterResizeOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, Filter filter) {
    const char* signature =
        filter == Filter::kNearest ? "T, const int32 -> T" : "T, const int32 -> float32";
    return ops.Add(name, signature, Resize{filter})
        .Where("T", kRealTypes)
        .Attr("align_corners", &Resize::align_corners);
  };
  add("ResizeArea", Filter::kArea);
  add("ResizeBicubic", Filter::kBicubic).Attr("half_pixel_centers", &Resize::half_pixel_centers);
  add("ResizeBilinear", Filter::kBilinear).Attr("half_pixel_centers", &Resize::half_pixel_centers);
  add("ResizeNearestNeighbor", Filter::kNearest)
      .Attr("half_pixel_centers", &Resize::half_pixel_centers);
}

}  // namespace tenon
