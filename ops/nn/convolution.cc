// TensorFlow's convolutions.
#include "ops/nn/convolution.h"

#include <algorithm>

#include "ops/engines/pacer.h"
#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"
#include "ops/sizes.h"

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
void ConvolveRow(Pacer& pacer, const ConvSpec& spec, const T* input, const T* filter, int64_t row,
                 T* output) {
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
      pacer.Spend(taps.size() * tap_weights + 1, 0.5);
      for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
        const int64_t pixel = source * window.width.input + window.width.Source(x, tap);
        AddTap(spec, input + pixel * window.channels,
               filter + (line * window.width.taps + tap) * tap_weights, output + x * spec.filters);
      }
    }
  }
}

struct Conv : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const { return PrepareImages(c, 1); }

  // The first `batch_axes` axes of the input and of the result together are the batch.
  absl::Status PrepareImages(PrepareContext& c, int batch_axes) const {
    const Shape& given = c.shape(0);
    Shape images = given;
    if (batch_axes != 1) {
      images = given.Slice(batch_axes);
      images.Insert(0, given.Product(0, batch_axes));
    }
    TENON_ASSIGN_OR_RETURN(const ConvSpec spec,
                           DescribeConvolution(*this, images, c.shape(1), depthwise));
    const Shape results = OutputShape(spec.window, spec.filters);
    Shape shape = given.Slice(0, batch_axes);
    shape.Append(results.Slice(1));
    c.SetOutput(0, std::move(shape));
    c.SetFlops(CountFlops(spec));
    if (!c.NeedsKernel()) return absl::OkStatus();

    return VisitType<kConvolutionTypes>(c.input_type(0), [&]<typename T>() {
      const StagedImages<T> input(images, layout, 0);
      const StagedImages<T> filter(c.shape(1), ImageLayout::kChannelsLast, input.end());
      const StagedImages<T> output(results, layout, filter.end());
      if constexpr (std::is_same_v<ComputeType<T>, float>) {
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
              Pacer pacer(io);
              for (; row < end; ++row) {
                ConvolveRow(pacer, spec, from, io.in<T>(1), row, to + row * spec.OutputRowFloats());
              }
            });
          });
        });
      }
    });
  }

  bool depthwise = false;
};

// The filter's rank says whether there are two spatial axes or three.
struct AnyConv : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const {
    Conv conv{*this};
    conv.spatial_rank = c.shape(1).rank() - 2;
    const Shape& input = c.shape(0);
    if ((conv.spatial_rank != 2 && conv.spatial_rank != 3) || batch_dims < 0 ||
        batch_dims != input.rank() - conv.spatial_rank - 1) {
      return InvalidArgument("input ", input, " and filter ", c.shape(1), " are not ", batch_dims,
                             " batch axes of 2-D or 3-D images");
    }
    const auto batch_axes = static_cast<int>(batch_dims);
    const int64_t channels =
        layout == ImageLayout::kChannelsLast ? input.back() : input[batch_axes];
    if (groups < 1 || !MayBeEqual(channels, MultiplySizes(groups, c.shape(1)[conv.spatial_rank]))) {
      return InvalidArgument("input ", input, " is not ", groups, " groups for filter ",
                             c.shape(1));
    }
    return conv.PrepareImages(c, batch_axes);
  }

  int64_t batch_dims = 1;
  int64_t groups = 1;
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
    if (window.channels == 0 || !MayBeEqual(window.channels, depth)) {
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
  ops.Add("Conv", "T, T -> T", AnyConv{})
      .Where("T", kConvolutionTypes)
      .Attr("strides", &AnyConv::strides)
      .Required()
      .Attr("padding", &AnyConv::padding, kPaddings)
      .Required()
      .Attr("explicit_paddings", &AnyConv::explicit_paddings)
      .Attr("data_format", &AnyConv::layout,
            {{"CHANNELS_LAST", ImageLayout::kChannelsLast},
             {"CHANNELS_FIRST", ImageLayout::kChannelsFirst}})
      .Attr("dilations", &AnyConv::dilations)
      .Attr("batch_dims", &AnyConv::batch_dims)
      .Attr("groups", &AnyConv::groups);
  AddConvolutionOp(ops, "Conv2D", "T, T -> T", Conv{}).Where("T", kConvolutionTypes);
  AddConvolutionOp(ops, "Conv3D", "T, T -> T", Conv{{.spatial_rank = 3}}).Where("T", kFloatTypes);
  AddConvolutionOp(ops, "DepthwiseConv2dNative", "T, T -> T", Conv{{}, /*depthwise=*/true})
      .Where("T", kFloatTypes);
}

}  // namespace tenon
