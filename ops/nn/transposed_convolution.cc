// Transposed convolutions, which TensorFlow names for their use in training. The window lies on the
// result: each pixel of the operand is spread over the pixels that a convolution would read for it.
#include <algorithm>

#include "ops/engines/pacer.h"
#include "ops/nn/convolution.h"
#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr TypeSet kTypes = kFloatTypes | TypeSet{DType::kInt32};

// The window along `axis` that has `tap` on `position`, or -1.
int64_t WindowOver(const WindowAxis& axis, int64_t position, int64_t tap) {
  const int64_t distance = position - axis.Source(0, tap);
  const bool hits = distance >= 0 && distance % axis.stride == 0;
  return hits && distance / axis.stride < axis.output ? distance / axis.stride : -1;
}

// The windows along `axis` whose `tap` is not on padding.
Interval WindowsInside(const WindowAxis& axis, int64_t tap) {
  const auto windows_before = [&](int64_t position) {
    const int64_t distance = std::max<int64_t>(position - axis.Source(0, tap), 0);
    return std::min(axis.output, CeilDiv(distance, axis.stride));
  };
  return {windows_before(0), windows_before(axis.input)};
}

// Makes one row of the result. `spread(from, tap, pixels, to)` adds the products of one tap and
// some neighbouring pixels of the operand to pixels that lie a stride apart.
template <typename T, typename Spread>
void GatherRow(Pacer& pacer, const ConvSpec& spec, const T* operand, int64_t row, T* out,
               const Spread& spread) {
  const WindowAxis& depth = spec.window.depth;
  const WindowAxis& height = spec.window.height;
  const WindowAxis& width = spec.window.width;
  const double nanos_per_pixel = 1 + static_cast<double>(spec.group_channels() * spec.filters) / 10;
  std::fill_n(out, spec.InputRowFloats(), T{0});
  const int64_t image = row / height.input / depth.input;
  for (int64_t line = 0; line < depth.taps * height.taps; ++line) {
    const int64_t z = WindowOver(depth, row / height.input % depth.input, line / height.taps);
    const int64_t y = WindowOver(height, row % height.input, line % height.taps);
    pacer.Spend(width.taps, 1);
    if (z < 0 || y < 0) continue;
    const T* from =
        operand + ((image * depth.output + z) * height.output + y) * spec.OutputRowFloats();
    for (int64_t tap = 0; tap < width.taps; ++tap) {
      const Interval windows = WindowsInside(width, tap);
      pacer.InPieces(windows.size(), nanos_per_pixel, [&](int64_t begin, int64_t end) {
        const int64_t first = windows.begin + begin;
        spread(from + first * spec.filters, line * width.taps + tap, end - begin,
               out + width.Source(first, tap) * spec.window.channels);
      });
    }
  }
}

template <typename T, typename Spread>
void GatherRows(const Parallelism& threads, const ConvSpec& spec, const T* operand, T* out,
                const Spread& spread) {
  constexpr double kFlopsPerNano = 50;
  const int64_t rows = spec.window.batch * spec.window.depth.input * spec.window.height.input;
  const double nanos = CountFlops(spec) / kFlopsPerNano / static_cast<double>(rows);
  threads.ParallelFor(rows, nanos, [&](int64_t row, int64_t end, int) {
    Pacer pacer(threads);
    for (; row < end; ++row) {
      GatherRow(pacer, spec, operand, row, out + row * spec.InputRowFloats(), spread);
    }
  });
}

// For any type and any number of groups. Integers wrap around.
template <typename T>
void RunPlainLoops(const Parallelism& threads, const ConvSpec& spec, const T* filter,
                   const T* operand, T* out) {
  using Number = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;
  const int64_t channels = spec.group_channels();
  const int64_t filters = spec.group_filters();
  const int64_t pitch = spec.window.width.stride * spec.window.channels;
  GatherRows(threads, spec, operand, out, [&](const T* from, int64_t tap, int64_t pixels, T* to) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel, from += spec.filters) {
      T* sum = to + pixel * pitch;
      for (int64_t first = 0; first < spec.filters; first += filters) {
        for (int64_t c = 0; c < channels; ++c, ++sum) {
          const T* weights = filter + (tap * channels + c) * spec.filters;
          for (int64_t f = first; f < first + filters; ++f) {
            *sum = static_cast<T>(*sum + static_cast<Number>(from[f]) * weights[f]);
          }
        }
      }
    }
  });
}

// Each tap is a matrix product that adds to the result. `packed` has room for the filter.
void RunProducts(const Parallelism& threads, const ConvSpec& spec, const Gemm& gemm,
                 const float* filter, const float* operand, float* out, float* packed) {
  const int64_t weights = spec.window.channels * spec.filters;
  for (int64_t tap = 0; tap < spec.window.Taps(); ++tap) {
    PackPanels(filter + tap * weights, spec.filters, spec.window.channels, 1, spec.filters,
               packed + tap * weights);
  }
  GatherRows(
      threads, spec, operand, out, [&](const float* from, int64_t tap, int64_t pixels, float* to) {
        gemm.RunRows({.a = from, .b = packed + tap * weights, .residual = to, .c = to}, pixels);
      });
}

struct TransposedConv : WindowAttributes {
  absl::StatusOr<Shape> ReadResultShape(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("input_sizes", c.shape(0), 1));
    TENON_RETURN_IF_ERROR(CheckRank("filter", c.shape(1), rank()));
    TENON_RETURN_IF_ERROR(CheckRank("out_backprop", c.shape(2), rank()));
    TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(0));
    if (shape.rank() == spatial_rank) {
      shape.Insert(0, c.shape(2)[0]);
      shape.Insert(channel_axis(), c.shape(1)[spatial_rank]);
    }
    return shape;
  }

  template <typename T>
  absl::Status Run(PrepareContext& c, const ConvSpec& spec) const {
    const StagedImages<T> filter(c.shape(1), ImageLayout::kChannelsLast, 0);
    const StagedImages<T> operand(c.shape(2), layout, filter.end());
    const StagedImages<T> output(c.output_shape(0), layout, operand.end());
    const Gemm gemm({.m = std::max<int64_t>(spec.window.width.output, 1),
                     .k = spec.filters,
                     .n = spec.window.channels,
                     .c_stride = spec.window.width.stride * spec.window.channels});
    c.SetScratch(output.end() + c.shape(1).num_elements() * sizeof(float));
    return c.Run([=](const RunContext& io) {
      output.Write(io, 0, [&](ComputeType<T>* to) {
        if constexpr (std::is_same_v<ComputeType<T>, float>) {
          if (spec.groups == 1) {
            return RunProducts(io, spec, gemm, filter.Read(io, 1), operand.Read(io, 2), to,
                               reinterpret_cast<float*>(io.scratch() + output.end()));
          }
        }
        RunPlainLoops(io, spec, filter.Read(io, 1), operand.Read(io, 2), to);
      });
    });
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, ReadResultShape(c));
    if (shape.IsFullyKnown() && !shape.IsValid()) {
      return InvalidArgument("input_sizes ", shape, " are too large");
    }
    TENON_ASSIGN_OR_RETURN(const ConvSpec spec,
                           DescribeConvolution(*this, shape, c.shape(1), depthwise));
    if (const Shape expected = OutputShape(spec.window, spec.filters);
        !MayBeEqual(c.shape(2), expected)) {
      return InvalidArgument("out_backprop has the shape ", c.shape(2), ", but input_sizes ", shape,
                             " give ", expected);
    }
    c.SetOutput(0, shape);
    c.SetFlops(CountFlops(spec));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kTypes>(c.output_type(0), [&]<typename T>() { return Run<T>(c, spec); });
  }

  bool depthwise = false;
};

}  // namespace

void RegisterTransposedConvolutionOps(OpRegistry& ops) {
  constexpr std::string_view kSignature = "const index, T, T -> T";
  AddConvolutionOp(ops, "Conv2DBackpropInput", kSignature, TransposedConv{}).Where("T", kTypes);
  AddConvolutionOp(ops, "Conv3DBackpropInputV2", kSignature, TransposedConv{{.spatial_rank = 3}})
      .Where("T", kFloatTypes);
  AddConvolutionOp(ops, "DepthwiseConv2dNativeBackpropInput", kSignature,
                   TransposedConv{{}, /*depthwise=*/true})
      .Where("T", kFloatTypes);
}

}  // namespace tenon
