#include "ops/engines/convolution.h"

#include <algorithm>

#include "ops/engines/pacer.h"
#include "ops/engines/tiling.h"
#include "ops/simd/depthwise.h"

namespace tenon {
namespace {

// With fewer channels than this, a pointer for each tap would cost as much as its products.
constexpr int64_t kFewChannels = 32;

// Enough to pay for streaming a panel of weights from memory, and a multiple of the tile's height.
constexpr int64_t kBlockPixels = 204;

// Rough speeds of one core, to judge what is worth a second thread.
constexpr double kProductsPerNano = 60;
constexpr double kDepthwiseProductsPerNano = 25;

bool IsOneToOne(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.input == axis.output;
}

int64_t SegmentTaps(const ConvSpec& spec) {
  const bool adjacent = spec.groups == 1 && spec.window.width.dilation == 1;
  return adjacent && spec.window.channels < kFewChannels ? spec.window.width.taps : 1;
}

GemmOperands AsProduct(const ConvOperands& operands) {
  return {.a = operands.input,
          .b = operands.filter,
          .bias = operands.bias,
          .residual = operands.residual,
          .c = operands.output};
}

}  // namespace

void PackFilter(const float* filter, int64_t terms, int64_t filters, int64_t groups,
                float* packed) {
  const int64_t columns = filters / groups;
  for (int64_t group = 0; group < groups; ++group) {
    PackPanels(filter + group * columns, terms, columns, filters, 1,
               packed + group * terms * columns);
  }
}

Convolution::Convolution(const ConvSpec& spec, int threads)
    : spec_(spec),
      threads_(threads),
      method_(ChooseMethod(spec)),
      segment_taps_(SegmentTaps(spec)),
      gemm_(Product(), threads),
      nanos_per_pixel_(
          static_cast<double>(spec.filters) * static_cast<double>(spec.Terms()) /
          (method_ == Method::kDepthwise ? kDepthwiseProductsPerNano : kProductsPerNano)) {
  if (method_ == Method::kDepthwise) depthwise_ = simd::ChooseDepthwiseKernel(spec.window);
  if (method_ != Method::kPatches) return;
  // The table, one segment of zeros, and copies of the segments that are partly padding.
  block_pixels_ = std::min(kBlockPixels, gemm_.spec().m);
  const int64_t pointers = block_pixels_ * gemm_.spec().segments;
  const int64_t floats =
      segment_taps_ * spec.group_channels() * (segment_taps_ > 1 ? 1 + pointers : 1);
  worker_scratch_bytes_ = RoundUp(
      pointers * int64_t{sizeof(float*)} + floats * int64_t{sizeof(float)}, kCacheLineBytes);
}

Convolution::Method Convolution::ChooseMethod(const ConvSpec& spec) {
  const Window& window = spec.window;
  if (!IsOneToOne(window.depth)) return Method::kPatches;
  if (spec.groups == 1 && IsOneToOne(window.height) && IsOneToOne(window.width)) {
    return Method::kPointwise;
  }
  const bool one_filter_each = spec.groups == window.channels && spec.groups == spec.filters;
  return one_filter_each && !spec.packed ? Method::kDepthwise : Method::kPatches;
}

GemmSpec Convolution::Product() const {
  return {.m = spec_.window.batch * spec_.window.OutputPixels(),
          .k = spec_.Terms(),
          .n = spec_.group_filters(),
          .b_stride = spec_.packed ? GemmSpec::kPacked : spec_.filters,
          .c_stride = spec_.filters,
          .segments = method_ == Method::kPatches ? spec_.window.Taps() / segment_taps_ : 0,
          .activation = spec_.activation,
          .skip_zeros = spec_.skip_zeros};
}

void Convolution::Run(const Parallelism& parallelism, const ConvOperands& operands,
                      std::byte* scratch) const {
  if (method_ == Method::kPointwise) return gemm_.Run(parallelism, AsProduct(operands));

  const Window& window = spec_.window;
  const RowRing whole{spec_.InputRowFloats(),
                      window.batch * window.depth.input * window.height.input};
  if (method_ == Method::kDepthwise) {
    return parallelism.ParallelFor(
        window.OutputRows(), nanos_per_row(), [&](int64_t begin, int64_t end, int) {
          Pacer pacer(parallelism);
          RunDepthwise(pacer, operands.FromPixel(begin * window.width.output, spec_.filters), whole,
                       {begin, end});
        });
  }

  // A task is one panel of one group's filters, for one block of pixels.
  const int64_t pixels = gemm_.spec().m;
  const int64_t panels = CeilDiv(spec_.group_filters(), kPanelColumns);
  const int64_t least_blocks = CeilDiv(pixels, block_pixels_);
  const int64_t blocks = panels * spec_.groups % threads_ == 0
                             ? least_blocks
                             : std::min(pixels, RoundUp(least_blocks, threads_));
  const int64_t tasks = blocks * spec_.groups * panels;
  const double nanos = nanos_per_row() * static_cast<double>(window.OutputRows());
  parallelism.ParallelFor(
      tasks, nanos / static_cast<double>(tasks), [&](int64_t task, int64_t end, int worker) {
        while (task < end) {
          const Interval block = EvenPart(pixels, blocks, task / panels / spec_.groups);
          const int64_t group = task / panels % spec_.groups;
          const int64_t panel = task % panels;
          const int64_t count = std::min(end - task, panels - panel);
          const float** patches = ListPatches(operands.input, whole, block, group,
                                              scratch + worker * worker_scratch_bytes_);
          MultiplyPatches(operands.FromPixel(block.begin, spec_.filters), patches, block.size(),
                          group,
                          {panel * kPanelColumns,
                           std::min(spec_.group_filters(), (panel + count) * kPanelColumns)});
          task += count;
        }
      });
}

void Convolution::RunDepthwise(Pacer& pacer, const ConvOperands& operands, const RowRing& ring,
                               Interval rows) const {
  const int64_t width = spec_.window.width.output;
  if (nanos_per_row() < Pacer::kNanosPerCheckpoint ||
      spec_.window.Taps() <= simd::kMostSlidingTaps) {
    return pacer.InPieces(rows.size(), nanos_per_row(), [&](int64_t begin, int64_t end) {
      depthwise_(spec_, operands.FromPixel(begin * width, spec_.filters), ring,
                 {rows.begin + begin, rows.begin + end});
    });
  }
  ConvSpec part = spec_;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    pacer.InPieces(width, nanos_per_pixel_, [&](int64_t begin, int64_t end) {
      part.window.width = spec_.window.width.Part({begin, end});
      depthwise_(part, operands.FromPixel((row - rows.begin) * width + begin, spec_.filters), ring,
                 {row, row + 1});
    });
  }
}

void Convolution::RunPointwise(Pacer& pacer, const ConvOperands& operands, int64_t pixels) const {
  pacer.InPieces(CeilDiv(pixels, kBlockPixels), kBlockPixels * nanos_per_pixel_,
                 [&](int64_t begin, int64_t end) {
                   gemm_.RunBlock(AsProduct(operands),
                                  {begin * kBlockPixels, std::min(pixels, end * kBlockPixels), 0,
                                   spec_.filters});
                 });
}

void Convolution::RunRows(Pacer& pacer, const ConvOperands& operands, const RowRing& ring,
                          Interval rows, std::byte* scratch) const {
  const int64_t width = spec_.window.width.output;
  switch (method_) {
    case Method::kDepthwise:
      return RunDepthwise(pacer, operands, ring, rows);
    case Method::kPointwise:
      for (int64_t row = rows.begin; row < rows.end;) {
        const Interval piece = ring.Unbroken({row, rows.end});
        ConvOperands part = operands.FromPixel((row - rows.begin) * width, spec_.filters);
        part.input += ring.Offset(row);
        RunPointwise(pacer, part, piece.size() * width);
        row = piece.end;
      }
      return;
    case Method::kPatches:
      for (int64_t first = rows.begin * width; first < rows.end * width; first += block_pixels_) {
        const Interval block = {first, std::min(rows.end * width, first + block_pixels_)};
        pacer.Spend(block.size(), nanos_per_pixel_);
        for (int64_t group = 0; group < spec_.groups; ++group) {
          MultiplyPatches(operands.FromPixel(first - rows.begin * width, spec_.filters),
                          ListPatches(operands.input, ring, block, group, scratch), block.size(),
                          group, {0, spec_.group_filters()});
        }
      }
      return;
  }
}

// Builds GemmOperands::a_segments for the windows of the output's `pixels`.
const float** Convolution::ListPatches(const float* input, const RowRing& ring, Interval pixels,
                                       int64_t group, std::byte* scratch) const {
  const Window& window = spec_.window;
  const WindowAxis width = window.width;
  const int64_t channels = window.channels;
  const int64_t segments = gemm_.spec().segments;
  const int64_t segment_taps = segment_taps_;
  const int64_t segment_floats = segment_taps * spec_.group_channels();

  const float** const table = reinterpret_cast<const float**>(scratch);
  float* const zeros = reinterpret_cast<float*>(table + block_pixels_ * segments);
  float* spare = std::fill_n(zeros, segment_floats, 0.0f);

  // The segment that starts at `x` in `row`, where some or all of it is padding.
  const auto padded = [&](const float* row, int64_t x) -> const float* {
    const Interval inside = {std::max<int64_t>(x, 0), std::min(x + segment_taps, width.input)};
    if (row == nullptr || inside.size() <= 0) return zeros;
    float* const copy = std::exchange(spare, std::fill_n(spare, segment_floats, 0.0f));
    std::copy_n(row + inside.begin * channels, inside.size() * channels,
                copy + (inside.begin - x) * channels);
    return copy;
  };

  for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
    const RowPosition at(window, pixel / width.output);
    const int64_t first = pixel % width.output;
    const int64_t count = std::min(width.output - first, pixels.end - pixel);
    const float** column = table + (pixel - pixels.begin) * segments;
    for (int64_t tap_z = 0; tap_z < window.depth.taps; ++tap_z) {
      for (int64_t tap_y = 0; tap_y < window.height.taps; ++tap_y) {
        const int64_t source = at.SourceRow(window, tap_z, tap_y);
        const float* row = source == RowPosition::kPadding
                               ? nullptr
                               : input + ring.Offset(source) + group * spec_.group_channels();
        const int64_t last_whole = row == nullptr ? -1 : width.input - segment_taps;
        for (int64_t tap_x = 0; tap_x < width.taps; tap_x += segment_taps, ++column) {
          for (int64_t i = 0, x = width.Source(first, tap_x); i < count; ++i, x += width.stride) {
            column[i * segments] = x >= 0 && x <= last_whole ? row + x * channels : padded(row, x);
          }
        }
      }
    }
    pixel += count;
  }
  return table;
}

void Convolution::MultiplyPatches(const ConvOperands& operands, const float* const* patches,
                                  int64_t pixels, int64_t group, Interval columns) const {
  const int64_t first = group * spec_.group_filters();
  gemm_.RunBlock({.a_segments = patches,
                  .b = operands.filter + (spec_.packed ? first * spec_.Terms() : first),
                  .bias = operands.bias == nullptr ? nullptr : operands.bias + first,
                  .residual = operands.residual == nullptr ? nullptr : operands.residual + first,
                  .c = operands.output + first},
                 {0, pixels, columns.begin, columns.end});
}

}  // namespace tenon
