#include "ops/engines/window.h"

#include <array>
#include <limits>

#include "absl/strings/str_join.h"

namespace tenon {
namespace {

// TensorFlow's own limit, which also keeps every position within 64 bits.
constexpr int64_t kMaxStep = std::numeric_limits<int32_t>::max();

std::string Listed(std::span<const int64_t> values) {
  return Cat("[", absl::StrJoin(values, ","), "]");
}

absl::Status CheckPaddings(const WindowAttributes& attributes) {
  const std::vector<int64_t>& pads = attributes.explicit_paddings;
  if (attributes.padding != Padding::kExplicit) {
    if (pads.empty() || pads == std::vector<int64_t>(2 * attributes.rank(), 0))
      return absl::OkStatus();
    return InvalidArgument("explicit_paddings ", Listed(pads), " need padding EXPLICIT");
  }
  if (std::ssize(pads) != 2 * attributes.rank()) {
    return InvalidArgument("explicit_paddings ", Listed(pads), " must have ", 2 * attributes.rank(),
                           " entries");
  }
  for (int i = 0; i < std::ssize(pads); ++i) {
    if (pads[i] < 0 || pads[i] > kMaxStep) {
      return InvalidArgument("explicit_paddings ", Listed(pads), " must be in [0, ", kMaxStep, "]");
    }
    if (pads[i] != 0 && (i / 2 == 0 || i / 2 == attributes.channel_axis())) {
      return InvalidArgument("explicit_paddings ", Listed(pads),
                             " must be 0 for the batch and the channels");
    }
  }
  return absl::OkStatus();
}

// Completes `axis`, which is the input's axis number `index`.
absl::Status PlaceAlong(const WindowAttributes& attributes, int index, WindowAxis& axis) {
  if (axis.taps == 0 || axis.taps > kMaxStep) {
    return InvalidArgument("the window's size ", axis.taps, " is outside [1, ", kMaxStep, "]");
  }
  const bool same = attributes.padding == Padding::kSame;
  if (!IsKnown(axis.input) || (!same && !IsKnown(axis.taps))) {
    axis.output = same && axis.stride == 1 ? axis.input : kUnknownSize;
    return absl::OkStatus();
  }
  if (same) {
    axis.output = CeilDiv(axis.input, axis.stride);
    const int64_t covered = (axis.output - 1) * axis.stride + axis.Extent();
    axis.pad_before = (covered - axis.input) / 2;
    // When the windows leave input over, TensorFlow centers them only if it has three axes.
    if (attributes.spatial_rank < 3) axis.pad_before = std::max<int64_t>(axis.pad_before, 0);
    return absl::OkStatus();
  }
  int64_t padded = axis.input;
  if (attributes.padding == Padding::kExplicit) {
    axis.pad_before = attributes.explicit_paddings[2 * index];
    padded += axis.pad_before + attributes.explicit_paddings[2 * index + 1];
  }
  // As in TensorFlow this rounds toward zero, so a window slightly too large gives no output.
  axis.output = (padded - axis.Extent() + axis.stride) / axis.stride;
  if (axis.output < 0) {
    return InvalidArgument("a window that spans ", axis.Extent(), " does not fit axis ", index,
                           ", whose padded size is ", padded);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WindowAttributes::CheckSteps(std::string_view name,
                                          std::span<const int64_t> steps) const {
  if (std::ssize(steps) != rank()) {
    return InvalidArgument(name, " ", Listed(steps), " must have ", rank(), " entries");
  }
  if (std::ranges::any_of(steps, [](int64_t step) { return step < 1 || step > kMaxStep; })) {
    return InvalidArgument(name, " ", Listed(steps), " must be in [1, ", kMaxStep, "]");
  }
  if (steps[0] != 1 || steps[channel_axis()] != 1) {
    return InvalidArgument(name, " ", Listed(steps), " must be 1 for the batch and the channels");
  }
  return absl::OkStatus();
}

absl::Status WindowAttributes::Check() const {
  TENON_RETURN_IF_ERROR(CheckSteps("strides", strides));
  if (!dilations.empty()) TENON_RETURN_IF_ERROR(CheckSteps("dilations", dilations));
  return CheckPaddings(*this);
}

absl::StatusOr<Window> WindowAttributes::Place(const Shape& input, const Shape& taps) const {
  TENON_RETURN_IF_ERROR(Check());
  if (input.rank() != rank()) return InvalidArgument("input ", input, " must have rank ", rank());

  Window window{.batch = input[0], .channels = input[channel_axis()]};
  const std::array axes = {&window.depth, &window.height, &window.width};
  for (int i = 0; i < spatial_rank; ++i) {
    const int index = first_spatial_axis() + i;
    WindowAxis& axis = *axes[axes.size() - spatial_rank + i];
    axis = {.input = input[index],
            .taps = taps[i],
            .stride = strides[index],
            .dilation = dilations.empty() ? 1 : dilations[index]};
    TENON_RETURN_IF_ERROR(PlaceAlong(*this, index, axis));
  }
  return window;
}

Shape WindowAttributes::OutputShape(const Window& window, int64_t channels) const {
  Shape shape =
      Shape{window.depth.output, window.height.output, window.width.output}.Slice(3 - spatial_rank);
  shape.Insert(0, window.batch);
  shape.Insert(channel_axis(), channels);
  return shape;
}

}  // namespace tenon
