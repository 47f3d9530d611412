// The geometry that convolutions and pools share: a window that slides over one to three axes.
#ifndef TENON_OPS_ENGINES_WINDOW_H_
#define TENON_OPS_ENGINES_WINDOW_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/engines/tiling.h"
#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

// A window's path along one axis. The defaults describe an axis that the op does not have.
struct WindowAxis {
  // The span of input that one window covers.
  int64_t Extent() const { return (taps - 1) * dilation + 1; }

  // The input position under a tap of the window at output position `at`.
  int64_t Source(int64_t at, int64_t tap = 0) const {
    return at * stride - pad_before + tap * dilation;
  }

  bool IsInside(int64_t position) const { return position >= 0 && position < input; }

  // The taps of the window at `at` which are not on padding.
  Interval TapsInside(int64_t at) const {
    const auto taps_before = [&](int64_t position) {
      const int64_t distance = std::max<int64_t>(position - Source(at), 0);
      return std::min(taps, dilation == 1 ? distance : CeilDiv(distance, dilation));
    };
    return {taps_before(0), taps_before(input)};
  }

  // The input positions that the windows at `outputs` span, which must not be empty.
  Interval Sources(Interval outputs) const {
    return {std::clamp<int64_t>(Source(outputs.begin), 0, input),
            std::clamp<int64_t>(Source(outputs.end - 1) + Extent(), 0, input)};
  }

  // The path of only the windows at `outputs`.
  WindowAxis Part(Interval outputs) const {
    return {input, outputs.size(), taps, stride, dilation, -Source(outputs.begin)};
  }

  int64_t input = 1;
  int64_t output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
};

// A window over images whose channels come last. A *row* is a line of pixels along `width`.
struct Window {
  int64_t Taps() const { return depth.taps * height.taps * width.taps; }
  int64_t InputPixels() const { return depth.input * height.input * width.input; }
  int64_t OutputPixels() const { return depth.output * height.output * width.output; }
  int64_t OutputRows() const { return batch * depth.output * height.output; }

  int64_t batch = 1;
  int64_t channels = 1;  // Of the input.
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
};

// One of Window::OutputRows().
struct RowPosition {
  static constexpr int64_t kPadding = -1;

  RowPosition(const Window& window, int64_t row)
      : image(row / window.height.output / window.depth.output),
        z(row / window.height.output % window.depth.output),
        y(row % window.height.output) {}

  // The row of the input, counted through all the images, that lies under these taps.
  int64_t SourceRow(const Window& window, int64_t tap_z, int64_t tap_y) const {
    const int64_t source_z = window.depth.Source(z, tap_z);
    const int64_t source_y = window.height.Source(y, tap_y);
    if (!window.depth.IsInside(source_z) || !window.height.IsInside(source_y)) return kPadding;
    return (image * window.depth.input + source_z) * window.height.input + source_y;
  }

  int64_t image;
  int64_t z;
  int64_t y;
};

enum class Padding : uint8_t { kValid, kSame, kExplicit };
inline constexpr std::pair<std::string_view, Padding> kPaddings[] = {
    {"VALID", Padding::kValid}, {"SAME", Padding::kSame}, {"EXPLICIT", Padding::kExplicit}};

inline std::string NameOf(Padding padding) {
  return std::string(kPaddings[static_cast<int>(padding)].first);
}

enum class ImageLayout : uint8_t { kChannelsLast, kChannelsFirst };
inline constexpr std::pair<std::string_view, ImageLayout> kImageLayouts[] = {
    {"NHWC", ImageLayout::kChannelsLast},
    {"NCHW", ImageLayout::kChannelsFirst},
    {"NDHWC", ImageLayout::kChannelsLast},
    {"NCDHW", ImageLayout::kChannelsFirst}};

constexpr int ChannelAxis(ImageLayout layout, int rank) {
  return layout == ImageLayout::kChannelsLast ? rank - 1 : 1;
}

// A window as TensorFlow's attributes give it. Each list has an entry for every axis of the input,
// and `explicit_paddings` has two, or else none or only zeros if the padding is not explicit.
struct WindowAttributes {
  int rank() const { return spatial_rank + 2; }
  int channel_axis() const { return ChannelAxis(layout, rank()); }
  int first_spatial_axis() const { return layout == ImageLayout::kChannelsLast ? 1 : 2; }

  // Checks a list such as `strides`: its length and range, and that it leaves the batch and the
  // channels alone.
  absl::Status CheckSteps(std::string_view name, std::span<const int64_t> steps) const;

  absl::Status Check() const;

  // Checks the attributes and `input`, and places a window with these sizes along the spatial
  // axes. Unknown sizes give unknown outputs.
  absl::StatusOr<Window> Place(const Shape& input, const Shape& taps) const;

  Shape OutputShape(const Window& window, int64_t channels) const;

  int spatial_rank = 2;
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;  // Empty means ones.
  Padding padding = Padding::kValid;
  std::vector<int64_t> explicit_paddings;
  ImageLayout layout = ImageLayout::kChannelsLast;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_WINDOW_H_
