// Matrix products and convolutions of 8-bit integers with zero points, summed in int32.
#include <algorithm>
#include <array>
#include <utility>

#include "ops/engines/integer_gemm.h"
#include "ops/nn/convolution.h"
#include "ops/nn/matmul.h"
#include "ops/quantized/quantized_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Operands 2 and 3 are the zero points of operands 0 and 1.
struct ZeroPointOperands {
  // Each has one element, or else the first has `inputs` and the second `outputs`.
  static absl::Status Check(const PrepareContext& c, int64_t inputs, int64_t outputs) {
    for (const int operand : {2, 3}) {
      const Shape each = {operand == 2 ? inputs : outputs};
      const Shape& given = c.shape(operand);
      if (!MayBeEqual(given.num_elements(), 1) && !MayBeEqual(given, each)) {
        return InvalidArgument("the zero points ", given, " are neither a scalar nor ", each);
      }
    }
    return absl::OkStatus();
  }

  ZeroPointOperands(const PrepareContext& c, int64_t rows_per_input) {
    if (c.shape(2).num_elements() != 1) spacing.rows_per_a = rows_per_input;
    if (c.shape(3).num_elements() != 1) spacing.b_step = 1;
  }

  ZeroPoints Read(const RunContext& io, int64_t first_column = 0) const {
    return {io.in<int32_t>(2), spacing.rows_per_a,
            io.in<int32_t>(3) + first_column * spacing.b_step, spacing.b_step};
  }

  ZeroPoints spacing;
};

// _IntegerMatMul(a, b, a_zero, b_zero) is BatchMatMulV2(a - a_zero, b - b_zero) in int32.
//
// b_zero may have an entry for each column of the result, and if that is a matrix, a_zero one for
// each row. If `packed`, b is a matrix in the order of PackIntegerPanels.
struct IntegerMatMul {
  absl::Status Prepare(PrepareContext& c) const {
    if (packed && (adj_y || c.shape(1).rank() != 2)) {
      return InvalidArgument("packed weights ", c.shape(1), " must be a matrix, not transposed");
    }
    return PrepareBatchMatMul(c, adj_x, adj_y, [&](const ProductLayout& layout) {
      const int64_t rows = c.output_shape(0).rank() == 2 ? layout.m : 1;
      TENON_RETURN_IF_ERROR(ZeroPointOperands::Check(c, rows, layout.n));
      const BatchedIntegerGemm gemm(layout, c.input_type(0), c.input_type(1), packed, c.threads());
      c.SetScratch(gemm.scratch_bytes());
      return c.Run([gemm, zeros = ZeroPointOperands(c, 1)](const RunContext& io) {
        gemm.Run(io, io.in(0), io.in(1), zeros.Read(io), io.out<int32_t>(0), io.scratch());
      });
    });
  }

  bool adj_x = false;
  bool adj_y = false;
  bool packed = false;
};

// Finds the input under each window, where that input has gaps between its pixels.
class Patches {
 public:
  // `spreads` has the distance between neighbours along depth, height and width.
  Patches(const ConvSpec& spec, std::array<int64_t, 3> spreads)
      : window_(spec.window),
        spreads_(spreads),
        joins_taps_(spec.groups == 1 && spreads[2] == 1 && spec.window.width.dilation == 1),
        depth_(CeilDiv(window_.depth.input, spreads[0])),
        height_(CeilDiv(window_.height.input, spreads[1])),
        width_(CeilDiv(window_.width.input, spreads[2])) {}

  // Calls `visit(tap, input pixel, count)` for runs of the taps that lie on pixels, in order.
  template <typename F>
  void ForEachRun(int64_t output_pixel, const F& visit) const {
    const int64_t x = output_pixel % window_.width.output;
    const RowPosition at(window_, output_pixel / window_.width.output);
    const Interval taps = window_.width.TapsInside(x);
    if (taps.size() <= 0) return;
    for (int64_t tap_z = 0; tap_z < window_.depth.taps; ++tap_z) {
      const int64_t z = Source(window_.depth, spreads_[0], at.z, tap_z);
      for (int64_t tap_y = 0; z != kGap && tap_y < window_.height.taps; ++tap_y) {
        const int64_t y = Source(window_.height, spreads_[1], at.y, tap_y);
        if (y == kGap) continue;
        const int64_t line = (tap_z * window_.height.taps + tap_y) * window_.width.taps;
        const int64_t row = ((at.image * depth_ + z) * height_ + y) * width_;
        const int64_t run = joins_taps_ ? taps.size() : 1;
        for (int64_t tap = taps.begin; tap < taps.end; tap += run) {
          const int64_t column = Source(window_.width, spreads_[2], x, tap);
          if (column != kGap) visit(line + tap, row + column, run);
        }
      }
    }
  }

 private:
  static constexpr int64_t kGap = -1;

  static int64_t Source(const WindowAxis& axis, int64_t spread, int64_t at, int64_t tap) {
    const int64_t position = axis.Source(at, tap);
    if (!axis.IsInside(position)) return kGap;
    if (spread == 1) return position;
    return position % spread == 0 ? position / spread : kGap;
  }

  Window window_;
  std::array<int64_t, 3> spreads_;
  bool joins_taps_;
  int64_t depth_, height_, width_;  // Without the gaps.
};

// A convolution with one channel in each group, which has too few terms for a matrix product.
class Depthwise {
 public:
  Depthwise(const PrepareContext& c, const ConvSpec& spec, const Patches& patches)
      : patches_(patches),
        zeros_(c, spec.window.OutputPixels()),
        sum_taps_(simd::ChooseIntegerKernels().sum_taps),
        input_flip_(FlipToUnsigned(c.input_type(0))),
        filter_flip_(FlipToUnsigned(c.input_type(1))),
        pixels_(spec.window.batch * spec.window.OutputPixels()),
        taps_(spec.window.Taps()),
        channels_(spec.window.channels),
        filters_(spec.filters),
        weight_bytes_(RoundUp(taps_ * filters_ * 4, kCacheLineBytes)),
        worker_bytes_(RoundUp(taps_ * (kTapBytes + filters_), kCacheLineBytes)),
        workers_(c.threads()) {}

  // The weights, and for each worker a window's taps and room for copies of their pixels.
  size_t scratch_bytes() const { return weight_bytes_ + workers_ * worker_bytes_; }

  void Run(const RunContext& io) const {
    const ZeroPoints zeros = zeros_.Read(io);
    const auto* stored = io.in<uint8_t>(1);
    auto* weights = io.scratch<uint32_t>();
    for (int64_t i = 0; i < taps_ * filters_; i += filters_) {
      for (int64_t f = 0; f < filters_; ++f) {
        const uint32_t zero = zeros.b[f * zeros.b_step];
        weights[i + f] = (stored[i + f] ^ filter_flip_) - filter_flip_ - zero;
      }
    }
    const double nanos = 10 + 0.02 * static_cast<double>(taps_ * filters_);
    io.ParallelFor(pixels_, nanos, [&](int64_t pixel, int64_t end, int worker) {
      std::byte* room = io.scratch() + weight_bytes_ + worker * worker_bytes_;
      for (; pixel < end; ++pixel) SumPixel(io, pixel, zeros.a[pixel / zeros.rows_per_a], room);
    });
  }

 private:
  static constexpr int64_t kTapBytes = sizeof(simd::IntegerTap);

  void SumPixel(const RunContext& io, int64_t pixel, uint32_t zero, std::byte* room) const {
    auto* taps = reinterpret_cast<simd::IntegerTap*>(room);
    size_t count = 0;
    patches_.ForEachRun(pixel, [&](int64_t tap, int64_t source, int64_t /*count*/) {
      taps[count++] = {io.in<uint8_t>(0) + source * channels_,
                       io.scratch<int32_t>() + tap * filters_};
    });
    // With several filters for each channel, its element is repeated for each.
    auto* copy = reinterpret_cast<uint8_t*>(room + taps_ * kTapBytes);
    for (size_t i = 0; filters_ > channels_ && i < count; ++i) {
      const uint8_t* elements = std::exchange(taps[i].pixel, copy);
      const int64_t repeats = filters_ / channels_;
      for (int64_t j = 0; j < channels_; ++j) copy = std::fill_n(copy, repeats, elements[j]);
    }
    sum_taps_({taps, count}, filters_, input_flip_, static_cast<int32_t>(zero + input_flip_),
              io.out<int32_t>(0) + pixel * filters_);
  }

  Patches patches_;
  ZeroPointOperands zeros_;
  simd::IntegerKernels::SumTaps* sum_taps_;
  uint8_t input_flip_, filter_flip_;
  int64_t pixels_, taps_, channels_, filters_;
  int64_t weight_bytes_, worker_bytes_;
  int workers_;
};

// _IntegerConv(x, filter, x_zero, filter_zero) convolves x - x_zero with filter - filter_zero in
// int32, along one to three axes. Channels come last, and padding is zero after the subtraction.
//
// x_zero may have an entry for each image, and filter_zero one for each filter. `input_dilations`
// spreads x out, with such zeros between its pixels. `groups`, unless 0, is how many groups the
// channels must make. If `packed`, the filter is in the order of PackIntegerPanels.
struct IntegerConv : WindowAttributes {
  absl::Status Init(InitContext&) {
    spatial_rank = static_cast<int>(std::clamp<int64_t>(std::ssize(strides) - 2, 1, 3));
    if (input_dilations.empty()) input_dilations.assign(rank(), 1);
    TENON_RETURN_IF_ERROR(CheckSteps("input_dilations", input_dilations));
    return Check();
  }

  absl::Status Prepare(PrepareContext& c) const {
    Shape spread = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("the input", spread, rank()));
    std::array<int64_t, 3> spreads = {1, 1, 1};
    for (int axis = 1; axis <= spatial_rank; ++axis) {
      const int64_t step = spreads[2 - spatial_rank + axis] = input_dilations[axis];
      if (step == 1 || spread[axis] == 0) continue;
      spread[axis] =
          IsKnown(spread[axis]) ? AddSizes(MultiplySizes(spread[axis] - 1, step), 1) : kUnknownSize;
      if (spread[axis] > Shape::kMaxElements)
        return InvalidArgument("the dilated input is too large");
    }
    TENON_ASSIGN_OR_RETURN(const ConvSpec spec,
                           DescribeConvolution(*this, spread, c.shape(1), /*depthwise=*/false));
    if (groups != 0 && IsKnown(spread.back()) && c.shape(1).IsFullyKnown() &&
        groups != spec.groups) {
      return InvalidArgument("input ", c.shape(0), " and filter ", c.shape(1), " make ",
                             spec.groups, " groups instead of ", groups);
    }
    TENON_RETURN_IF_ERROR(ZeroPointOperands::Check(c, spread[0], spec.filters));
    c.SetOutput(0, OutputShape(spec.window, spec.filters));
    c.SetFlops(CountFlops(spec));
    if (!c.NeedsKernel()) return absl::OkStatus();

    const Patches patches(spec, spreads);
    const bool is_depthwise = !packed && spec.groups > 1 && spec.group_channels() == 1;
    return is_depthwise ? SumEachChannel(c, spec, patches) : Multiply(c, spec, patches);
  }

  // Each group is one product, whose rows are the windows.
  absl::Status Multiply(PrepareContext& c, const ConvSpec& spec, const Patches& patches) const {
    const int64_t pixels = spec.window.OutputPixels();
    const IntegerGemm gemm({.a_type = c.input_type(0),
                            .b_type = c.input_type(1),
                            .count = spec.groups,
                            .m = spec.window.batch * pixels,
                            .k = spec.Terms(),
                            .n = spec.group_filters(),
                            .b_row = spec.filters,
                            .b_column = 1,
                            .b_is_packed = packed,
                            .c_row = spec.filters},
                           c.threads());
    c.SetScratch(gemm.scratch_bytes());
    return c.Run([gemm, patches, zeros = ZeroPointOperands(c, pixels), terms = spec.Terms(),
                  channels = spec.window.channels, depth = spec.group_channels(),
                  filters = spec.group_filters(), is_packed = packed](const RunContext& io) {
      const auto operands_of = [&](int64_t group) {
        const int64_t first = group * filters;
        return IntegerGemm::Operands{io.in(1) + (is_packed ? first * terms : first),
                                     zeros.Read(io, first), io.out<int32_t>(0) + first};
      };
      const auto read_row = [&](int64_t group, int64_t pixel, int zero, int16_t* to) {
        int16_t* written = to;
        patches.ForEachRun(pixel, [&](int64_t tap, int64_t source, int64_t count) {
          std::fill(written, to + tap * depth, 0);
          gemm.Widen(io.in(0) + source * channels + group * depth, count * depth, zero,
                     to + tap * depth);
          written = to + (tap + count) * depth;
        });
        std::fill(written, to + terms, 0);
      };
      gemm.Run(io, operands_of, read_row, io.scratch());
    });
  }

  static absl::Status SumEachChannel(PrepareContext& c, const ConvSpec& spec,
                                     const Patches& patches) {
    const Depthwise depthwise(c, spec, patches);
    c.SetScratch(depthwise.scratch_bytes());
    return c.Run([depthwise](const RunContext& io) { depthwise.Run(io); });
  }

  std::vector<int64_t> input_dilations;
  int64_t groups = 0;
  bool packed = false;
};

}  // namespace

void RegisterIntegerProductOps(OpRegistry& ops) {
  constexpr std::string_view kSignature = "Ta, Tb, int32, int32 -> int32";
  ops.Add("_IntegerMatMul", kSignature, IntegerMatMul{})
      .Where("Ta", kByteTypes)
      .Where("Tb", kByteTypes)
      .Attr("adj_x", &IntegerMatMul::adj_x)
      .Attr("adj_y", &IntegerMatMul::adj_y)
      .Attr("packed", &IntegerMatMul::packed);
  ops.Add("_IntegerConv", kSignature, IntegerConv{})
      .Where("Ta", kByteTypes)
      .Where("Tb", kByteTypes)
      .Attr("strides", &IntegerConv::strides)
      .Required()
      .Attr("padding", &IntegerConv::padding, kPaddings)
      .Required()
      .Attr("explicit_paddings", &IntegerConv::explicit_paddings)
      .Attr("dilations", &IntegerConv::dilations)
      .Attr("input_dilations", &IntegerConv::input_dilations)
      .Attr("groups", &IntegerConv::groups)
      .Attr("packed", &IntegerConv::packed);
}

}  // namespace tenon
