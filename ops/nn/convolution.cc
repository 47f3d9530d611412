// TensorFlow's convolutions.
#include "ops/nn/convolution.h"

#include <algorithm>

#include "ops/nn/centred_windows.h"
#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"

namespace tenon {
namespace {

constexpr TypeSet kConvolutionTypes = kFloatTypes | TypeSet{DType::kInt32};

// Adds one input pixel's products to an output pixel. Integers wrap around.
template <typename T>
void AddTap(const ConvSpec& spec, const T* input, const T* filter, T* output) {
  using Number = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;
  const int64_t channels = spec.group_channels();
  const int64_t filters = spec.group_filters();
  for (int64_t group = 0; group < spec.groups; ++group, input += channels) {
    for (int64_t c = 0; c < channels; ++c) {
      const auto value = static_cast<Number>(input[c]);
      for (int64_t f = group * filters; f < (group + 1) * filters; ++f) {
        output[f] = static_cast<T>(output[f] + value * filter[c * spec.filters + f]);
      }
    }
  }
}

// Stands in for Convolution with float64 and int32.
template <typename T>
void ConvolveRow(const ConvSpec& spec, const T* input, const T* filter, int64_t row, T* output) {
  const Window& window = spec.window;
  const RowPosition at(window, row);
  const int64_t tap_weights = spec.group_channels() * spec.filters;
  std::fill_n(output, spec.OutputRowFloats(), T{0});
  for (int64_t line = 0; line < window.depth.taps * window.height.taps; ++line) {
    const int64_t source =
        at.SourceRow(window, line / window.height.taps, line % window.height.taps);
    if (source == RowPosition::kPadding) continue;
    for (int64_t x = 0; x < window.width.output; ++x) {
      const Interval taps = window.width.TapsInside(x);
      for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
        const int64_t pixel = source * window.width.input + window.width.Source(x, tap);
        AddTap(spec, input + pixel * window.channels,
               filter + (line * window.width.taps + tap) * tap_weights, output + x * spec.filters);
      }
    }
  }
}

struct Conv : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(ConvSpec spec,
                           DescribeConvolution(*this, c.shape(0), c.shape(1), depthwise));
    c.SetOutput(0, OutputShape(spec.window, spec.filters));
    c.SetFlops(CountFlops(spec));
    if (!c.NeedsKernel()) return absl::OkStatus();

    CentreWindows(*this, spec.window);
    return VisitType<kConvolutionTypes>(c.input_type(0), [&]<typename T>() {
      const StagedImages<T> input(c.shape(0), layout, 0);
      const StagedImages<T> filter(c.shape(1), ImageLayout::kChannelsLast, input.end());
      const StagedImages<T> output(c.output_shape(0), layout, filter.end());
      if constexpr (std::is_same_v<Widened<T>, float>) {
        const Convolution convolution(spec, c.threads());
        c.SetScratch(output.end() + convolution.scratch_bytes());
        return c.Run([=](const RunContext& io) {
          output.Write(io, 0, [&](float* to) {
            convolution.Run(
                io, {.input = input.Read(io, 0), .filter = filter.Read(io, 1), .output = to},
                io.scratch() + output.end());
          });
        });
      } else {
        c.SetScratch(output.end());
        const double nanos = CountFlops(spec) / static_cast<double>(4 * spec.window.OutputRows());
        return c.Run([=](const RunContext& io) {
          const T* from = input.Read(io, 0);
          output.Write(io, 0, [&](T* to) {
            io.ParallelFor(spec.window.OutputRows(), nanos, [&](int64_t row, int64_t end, int) {
              for (; row < end; ++row) {
                ConvolveRow(spec, from, io.in<T>(1), row, to + row * spec.OutputRowFloats());
              }
            });
          });
        });
      }
    });
  }

  bool depthwise = false;
};

}  // namespace

absl::StatusOr<ConvSpec> DescribeConvolution(const WindowAttributes& attributes, const Shape& input,
                                             const Shape& filter, bool depthwise) {
  if (filter.rank() != attributes.rank() || filter.num_elements() == 0) {
    return InvalidArgument("filter ", filter, " must have rank ", attributes.rank(),
                           " and not be empty");
  }
  TENON_ASSIGN_OR_RETURN(const Window window, attributes.Place(input, filter));
  const int64_t depth = filter[attributes.spatial_rank];
  if (depthwise) {
    if (!MayBeEqual(window.channels, depth)) {
      return InvalidArgument("filter ", filter, " is not for the ", window.channels,
                             " channels of input ", input);
    }
    const int64_t channels = MergeSizes(depth, window.channels);
    return ConvSpec{window, Shape{channels, filter.back()}.num_elements(), channels};
  }
  if (!IsKnown(window.channels) || !IsKnown(depth)) return ConvSpec{window, filter.back()};
  if (window.channels == 0 || window.channels % depth != 0) {
    return InvalidArgument("the ", window.channels, " channels of input ", input,
                           " do not make groups of ", depth, " for filter ", filter);
  }
  const int64_t groups = window.channels / depth;
  if (IsKnown(filter.back()) && filter.back() % groups != 0) {
    return InvalidArgument("the ", filter.back(), " outputs of filter ", filter,
                           " do not divide among the ", groups, " groups of input ", input);
  }
  return ConvSpec{window, filter.back(), groups};
}

double CountFlops(const ConvSpec& spec) {
  const auto& [batch, channels, depth, height, width] = spec.window;
  double flops = 2;
  for (int64_t factor : {batch, depth.output, height.output, width.output, depth.taps, height.taps,
                         width.taps, spec.group_channels(), spec.filters}) {
    flops *= static_cast<double>(IsKnown(factor) ? factor : 1);
  }
  return flops;
}

void RegisterConvolutionOps(OpRegistry& ops) {
  AddConvolutionOp(ops, "Conv2D", "T, T -> T", Conv{}).Where("T", kConvolutionTypes);
  AddConvolutionOp(ops, "Conv3D", "T, T -> T", Conv{{.spatial_rank = 3}}).Where("T", kFloatTypes);
  AddConvolutionOp(ops, "DepthwiseConv2dNative", "T, T -> T", Conv{{}, /*depthwise=*/true})
      .Where("T", kFloatTypes);
}

}  // namespace tenon
