// Converting to, from and between integers that stand for (integer - zero point) * scale.
#include <bit>
#include <limits>

#include "ops/quantized/channels.h"
#include "ops/quantized/quantized_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

absl::Status CheckScales(const float* scales, int64_t count) {
  int64_t good = 0;
  for (int64_t i = 0; i < count; ++i) good += scales[i] > 0 ? 1 : 0;
  if (good == count) return absl::OkStatus();
  const float* bad = std::find_if_not(scales, scales + count, [](float x) { return x > 0; });
  return InvalidArgument("scales must be positive, but one is ", *bad);
}

// The integers that a result may hold.
struct Limits {
  absl::Status Init(InitContext&) const {
    if (min <= max) return absl::OkStatus();
    return InvalidArgument("the least quantized value ", min, " is above the greatest, ", max);
  }

  template <typename T, typename Float>
  Bounds<Float> Within() const {
    const Bounds<int64_t> type = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    return {static_cast<Float>(type.Clamp(min)), static_cast<Float>(type.Clamp(max))};
  }

  int64_t min = 0;
  int64_t max = 0;
};

// _Quantize is UniformQuantize as other dialects round. With HALF_AWAY_FROM_ZERO it gives
// round(x / scale) + zero point, and with HALF_TO_EVEN round(x / scale + zero point).
struct Quantize : Limits {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, CheckChannels(c, axis, {1, 2}));
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kStorageTypes>(c.output_type(0), [&]<typename T>() {
      return c.Run([this, channels = Channels(shape, axis)](const RunContext& io) {
        using enum Rounding;
        TENON_RETURN_IF_ERROR(CheckScales(io.in<float>(1), channels.count));
        if (rounding == kHalfUp) Run<T, kHalfUp>(io, channels);
        if (rounding == kHalfToEven) Run<T, kHalfToEven>(io, channels);
        if (rounding == kHalfAwayFromZero) Run<T, kHalfAwayFromZero>(io, channels);
        return absl::OkStatus();
      });
    });
  }

  template <typename T, Rounding kRounding>
  void Run(const RunContext& io, const Channels& channels) const {
    using Float = ExactFloat<T>;
    const Bounds<Float> codes = Within<T, Float>();
    const float* scales = io.in<float>(1);
    const auto* zeros = io.in<int32_t>(2);
    channels.Map(io, io.in<float>(0), io.out<T>(0), [=](int64_t channel) {
      return [codes, scale = scales[channel], zero = static_cast<Float>(zeros[channel])](float x) {
        const float steps = kRounding == Rounding::kHalfUp ? x * (1 / scale) : x / scale;
        return ToStorage<T>(codes.Saturate(kRounding == Rounding::kHalfToEven
                                               ? Round(steps + zero, kRounding)
                                               : Round(steps, kRounding) + zero));
      };
    });
  }

  Rounding rounding = Rounding::kHalfUp;
  int64_t axis = kNoAxis;
};

int32_t WrappingDifference(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) - static_cast<uint32_t>(b));
}

struct Dequantize {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, CheckChannels(c, axis, {1, 2}));
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kStorageTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([channels = Channels(shape, axis)](const RunContext& io) {
        const float* scales = io.in<float>(1);
        const auto* zeros = io.in<int32_t>(2);
        TENON_RETURN_IF_ERROR(CheckScales(scales, channels.count));
        channels.Map(io, io.in<T>(0), io.out<float>(0), [=](int64_t channel) {
          return [scale = scales[channel], zero = zeros[channel]](T code) {
            return static_cast<float>(WrappingDifference(code, zero)) * scale;
          };
        });
        return absl::OkStatus();
      });
    });
  }

  int64_t axis = kNoAxis;
};

struct Requantize : Limits {
  static constexpr TypeSet kTypes{DType::kInt8, DType::kUint8, DType::kInt32};

  // For each channel, whichever side has only one set of parameters.
  struct Parameters {
    double* factors;
    int32_t* input_zeros;
    int32_t* output_zeros;
  };

  absl::Status Prepare(PrepareContext& c) const {
    if (input_axis != kNoAxis && output_axis != kNoAxis && input_axis != output_axis) {
      return InvalidArgument("the input's axis ", input_axis, " is not the output's, ",
                             output_axis);
    }
    TENON_ASSIGN_OR_RETURN(const Shape from, CheckChannels(c, input_axis, {1, 2}));
    TENON_ASSIGN_OR_RETURN(const Shape to, CheckChannels(c, output_axis, {3, 4}));
    c.SetOutput(0, input_axis == kNoAxis ? to : from);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const Channels channels(from, std::max(input_axis, output_axis));
    c.SetScratch(channels.count * (sizeof(double) + 2 * sizeof(int32_t)));
    return VisitType<kTypes>(c.input_type(0), [&]<typename In>() {
      return VisitType<kTypes>(c.output_type(0), [&]<typename Out>() {
        return c.Run([this, channels](const RunContext& io) { return Run<In, Out>(io, channels); });
      });
    });
  }

  // TensorFlow multiplies in fixed point, by a factor of 31 significant bits.
  static double To31Bits(double factor) {
    constexpr uint64_t kUnit = uint64_t{1} << (std::numeric_limits<double>::digits - 31);
    return std::bit_cast<double>((std::bit_cast<uint64_t>(factor) + kUnit / 2) & ~(kUnit - 1));
  }

  absl::StatusOr<Parameters> Spread(const RunContext& io, int64_t count) const {
    const bool inputs_vary = input_axis != kNoAxis;
    const bool outputs_vary = output_axis != kNoAxis;
    const float* from = io.in<float>(1);
    const float* to = io.in<float>(3);
    TENON_RETURN_IF_ERROR(CheckScales(from, inputs_vary ? count : 1));
    TENON_RETURN_IF_ERROR(CheckScales(to, outputs_vary ? count : 1));
    auto* factors = io.scratch<double>();
    auto* zeros = reinterpret_cast<int32_t*>(factors + count);
    const auto spread = [count](const auto* given, bool varies, auto* each) {
      varies ? std::copy_n(given, count, each) : std::fill_n(each, count, *given);
    };
    spread(io.in<int32_t>(2), inputs_vary, zeros);
    spread(io.in<int32_t>(4), outputs_vary, zeros + count);
    spread(from, inputs_vary, factors);
    simd::WithWideVectors([=, first = *to] {
      for (int64_t i = 0; i < count; ++i) {
        factors[i] = To31Bits(factors[i] / (outputs_vary ? to[i] : first));
      }
    });
    return Parameters{factors, zeros, zeros + count};
  }

  template <typename In, typename Out>
  absl::Status Run(const RunContext& io, const Channels& channels) const {
    TENON_ASSIGN_OR_RETURN(const Parameters p, Spread(io, channels.count));
    channels.Map(io, io.in<In>(0), io.out<Out>(0), [p, codes = Within<Out, double>()](int64_t i) {
      return [codes, factor = p.factors[i], from = p.input_zeros[i], to = p.output_zeros[i]](In x) {
        const double steps = Round(WrappingDifference(x, from) * factor, Rounding::kHalfUp);
        return ToStorage<Out>(codes.Saturate(steps + to));
      };
    });
    return absl::OkStatus();
  }

  int64_t input_axis = kNoAxis;
  int64_t output_axis = kNoAxis;
};

// _Rescale(sums, factors, biases) is round((sums + biases) * factors) + zero_point, clamped. The
// product is in float32, which is enough for an 8-bit result, and ties go to even.
struct Rescale : Limits {
  static constexpr TypeSet kTypes{DType::kInt8, DType::kUint8};

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, CheckChannels(c, axis, {1, 2}));
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kTypes>(c.output_type(0), [&]<typename T>() {
      return c.Run([channels = Channels(shape, axis), codes = Within<T, float>(),
                    zero = static_cast<float>(zero_point)](const RunContext& io) {
        const float* factors = io.in<float>(1);
        const auto* biases = io.in<uint32_t>(2);
        channels.Map(io, io.in<uint32_t>(0), io.out<T>(0), [=](int64_t channel) {
          return [codes, zero, factor = factors[channel], bias = biases[channel]](uint32_t sum) {
            const auto total = static_cast<float>(static_cast<int32_t>(sum + bias));
            return ToStorage<T>(codes.Saturate(std::rint(total * factor) + zero));
          };
        });
      });
    });
  }

  int64_t axis = kNoAxis;
  int64_t zero_point = 0;
};

// _QuantizeRows(x) gives int8 values, and a scale and a zero point for each place on the first
// axis. They spread that part's range, widened to hold zero, over [-128, 127]; or if `symmetric`,
// its largest magnitude over [-127, 127]. A part of zeros has the scale 1.
struct QuantizeRows {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasAxes("the input", shape));
    c.SetOutput(0, shape);
    for (int output : {1, 2}) c.SetOutput(output, {shape[0]});
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([*this, rows = shape[0],
                  length = shape.Product(1, shape.rank())](const RunContext& io) {
      io.ParallelFor(rows, 0.3 * static_cast<double>(length), [&](int64_t row, int64_t end, int) {
        for (; row < end; ++row) simd::WithWideVectors([&] { RunRow(io, row, length); });
      });
    });
  }

  void RunRow(const RunContext& io, int64_t row, int64_t length) const {
    const float* x = io.in<float>(0) + row * length;
    Bounds<float> range;
    range.Cover(std::span(x, length));
    if (symmetric) range = {std::min(range.low, -range.high), std::max(range.high, -range.low)};
    const Bounds<float> codes = {symmetric ? -127.0f : -128.0f, 127};
    const double width = static_cast<double>(range.high) - range.low;
    auto scale = static_cast<float>(width / (codes.high - codes.low));
    auto inverse = static_cast<float>((codes.high - codes.low) / width);
    float zero = 0;
    if (scale == 0 || !std::isfinite(inverse)) {
      scale = 1;
      inverse = 0;
    } else if (!symmetric) {
      // Either end gives the zero point, and the one nearer to zero gives it more exactly.
      const double below = -range.low / static_cast<double>(scale);
      const double above = range.high / static_cast<double>(scale);
      const double exact =
          below - codes.low < above + codes.high ? codes.low + below : codes.high - above;
      zero = codes.Saturate(static_cast<float>(std::round(exact)));
    }
    io.out<float>(1)[row] = scale;
    io.out<int32_t>(2)[row] = static_cast<int32_t>(zero);
    int8_t* out = io.out<int8_t>(0) + row * length;
    for (int64_t i = 0; i < length; ++i) {
      out[i] = ToStorage<int8_t>(codes.Saturate(Round(x[i] * inverse, Rounding::kHalfUp) + zero));
    }
  }

  bool symmetric = false;
};

}  // namespace

void RegisterUniformQuantizationOps(OpRegistry& ops) {
  const auto add_quantize = [&](std::string_view name, Rounding rounding) {
    return ops.Add(name, "float32, float32, int32 -> Tout", Quantize{{}, rounding})
        .Where("Tout", kStorageTypes)
        .Attr("quantization_axis", &Quantize::axis)
        .Attr("quantization_min_val", &Quantize::min)
        .Required()
        .Attr("quantization_max_val", &Quantize::max)
        .Required();
  };
  add_quantize("UniformQuantize", Rounding::kHalfUp);
  add_quantize("_Quantize", Rounding::kHalfToEven)
      .Attr("round_mode", &Quantize::rounding,
            {{"HALF_TO_EVEN", Rounding::kHalfToEven},
             {"HALF_AWAY_FROM_ZERO", Rounding::kHalfAwayFromZero}});
  ops.Add("UniformDequantize", "Tin, float32, int32 -> float32", Dequantize{})
      .Where("Tin", kStorageTypes)
      .Attr("quantization_axis", &Dequantize::axis);
  ops.Add("UniformRequantize", "Tin, float32, int32, float32, int32 -> Tout", Requantize{})
      .Where("Tin", Requantize::kTypes)
      .Where("Tout", Requantize::kTypes)
      .Attr("input_quantization_axis", &Requantize::input_axis)
      .Attr("output_quantization_axis", &Requantize::output_axis)
      .Attr("output_quantization_min_val", &Requantize::min)
      .Required()
      .Attr("output_quantization_max_val", &Requantize::max)
      .Required();
  ops.Add("_Rescale", "int32, float32, int32 -> Tout", Rescale{})
      .Where("Tout", Rescale::kTypes)
      .Attr("quantization_axis", &Rescale::axis)
      .Attr("quantization_min_val", &Rescale::min)
      .Required()
      .Attr("quantization_max_val", &Rescale::max)
      .Required()
      .Attr("zero_point", &Rescale::zero_point);
  ops.Add("_QuantizeRows", "float32 -> int8, float32, int32", QuantizeRows{})
      .Attr("symmetric", &QuantizeRows::symmetric);
}

}  // namespace tenon
