// Converting between floats and integers that stand for a range, given by its two ends.
#include <limits>

#include "ops/quantized/channels.h"
#include "ops/quantized/quantized_ops.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

enum class Mode : uint8_t { kMinCombined, kMinFirst, kScaled };
constexpr std::pair<std::string_view, Mode> kModes[] = {{"MIN_COMBINED", Mode::kMinCombined},
                                                        {"MIN_FIRST", Mode::kMinFirst},
                                                        {"SCALED", Mode::kScaled}};

// The values of a storage type.
struct Codes {
  template <typename T>
  static Codes Of() {
    return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
  }

  double steps() const { return highest - lowest; }

  double lowest;
  double highest;
};

struct RangeAttributes {
  float LowestScaled(Codes codes) const {
    return static_cast<float>(codes.lowest + (narrow_range ? 1 : 0));
  }

  Mode mode = Mode::kMinCombined;
  bool narrow_range = false;
  int64_t axis = kNoAxis;
};

struct QuantizeV2 : RangeAttributes {
  // The code of x is Round((clamped x - origin) * scale - before) - after.
  struct Encoding {
    Bounds<float> range;
    Bounds<float> clamp;
    float scale;
    float origin = 0;
    float before = 0;
    float after = 0;
  };

  absl::Status Init(InitContext&) const {
    if (rounding == Rounding::kHalfToEven && mode != Mode::kScaled) {
      return InvalidArgument("round_mode HALF_TO_EVEN needs the mode SCALED");
    }
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, CheckChannels(c, axis, {1, 2}));
    c.SetOutput(0, shape);
    // As in TensorFlow, the range of a lone channel is a scalar.
    const int64_t count = axis == kNoAxis ? 1 : shape[static_cast<int>(axis)];
    if (!IsKnown(count)) return absl::OkStatus();
    for (int output : {1, 2}) c.SetOutput(output, count == 1 ? Shape{} : Shape{count});
    if (!c.NeedsKernel()) return absl::OkStatus();
    c.SetScratch(count * sizeof(Encoding));
    return VisitType<kStorageTypes>(c.output_type(0), [&]<typename T>() {
      return c.Run([this, channels = Channels(shape, axis)](const RunContext& io) {
        return Run<T>(io, channels);
      });
    });
  }

  Encoding Encode(float min, float max, Codes codes) const {
    constexpr float kLargest = std::numeric_limits<float>::max();
    const float least_width = std::max({1.0f, std::abs(min), std::abs(max)}) * ensure_minimum_range;
    min = std::min(0.0f, min);
    max = std::max({0.0f, max, min + least_width});
    const auto lowest = static_cast<float>(codes.lowest);
    if (mode == Mode::kScaled) {
      const auto highest = static_cast<float>(codes.highest);
      const float first = LowestScaled(codes);
      const float scale = std::min(first * min > 0 ? first / min : kLargest,
                                   highest * max > 0 ? highest / max : kLargest);
      const Bounds range{first / scale, highest / scale};
      return {range, range, scale};
    }
    const auto scale = static_cast<float>(max == min ? 0 : codes.steps() / (max - min));
    if (mode == Mode::kMinCombined) return {{min, max}, {min, max}, scale, min, -lowest};
    return {{min, max}, {-kLargest, kLargest}, scale, 0, 0, std::round(min * scale) - lowest};
  }

  template <typename T>
  absl::Status Run(const RunContext& io, const Channels& channels) const {
    auto* encodings = io.scratch<Encoding>();
    for (int64_t i = 0; i < channels.count; ++i) {
      const float min = io.in<float>(1)[i];
      const float max = io.in<float>(2)[i];
      if (max < min) return InvalidArgument("min_range ", min, " is above max_range ", max);
      encodings[i] = Encode(min, max, Codes::Of<T>());
      io.out<float>(1)[i] = encodings[i].range.low;
      io.out<float>(2)[i] = encodings[i].range.high;
    }
    const Rounding how =
        mode == Mode::kMinCombined && std::is_unsigned_v<T> ? Rounding::kHalfUp : rounding;
    channels.Map(io, io.in<float>(0), io.out<T>(0), [encodings, how](int64_t channel) {
      return [how, e = encodings[channel]](float x) {
        constexpr Bounds<ExactFloat<T>> kCodes = {std::numeric_limits<T>::min(),
                                                  std::numeric_limits<T>::max()};
        const float code = Round((e.clamp.Clamp(x) - e.origin) * e.scale - e.before, how) - e.after;
        return ToStorage<T>(kCodes.Saturate(code));
      };
    });
    return absl::OkStatus();
  }

  Rounding rounding = Rounding::kHalfAwayFromZero;
  float ensure_minimum_range = 0.01f;
};

struct Dequantize : RangeAttributes {
  static constexpr TypeSet kResultTypes{DType::kFloat32, DType::kBfloat16};

  // The value of a code is (code + shift) * step + origin.
  struct Decoding {
    float step;
    float shift = 0;
    float origin = 0;
  };

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, CheckChannels(c, axis, {1, 2}));
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const Channels channels(shape, axis);
    c.SetScratch(channels.count * sizeof(Decoding));
    return VisitType<kStorageTypes>(c.input_type(0), [&]<typename T>() {
      return VisitType<kResultTypes>(c.output_type(0), [&]<typename Out>() {
        return c.Run([this, channels](const RunContext& io) { Run<T, Out>(io, channels); });
      });
    });
  }

  Decoding Decode(float min, float max, Codes codes) const {
    const auto lowest = static_cast<float>(codes.lowest);
    if (mode == Mode::kScaled) {
      const float step = max / static_cast<float>(codes.highest);
      return {lowest == 0 ? step : std::max(min / LowestScaled(codes), step)};
    }
    const auto step = static_cast<float>((max - min) / codes.steps());
    if (mode == Mode::kMinCombined) return {step, -lowest, min};
    return {step, 0, (max == min ? min : std::round(min / step) * step) - lowest * step};
  }

  template <typename T, typename Out>
  void Run(const RunContext& io, const Channels& channels) const {
    auto* decodings = io.scratch<Decoding>();
    for (int64_t i = 0; i < channels.count; ++i) {
      decodings[i] = Decode(io.in<float>(1)[i], io.in<float>(2)[i], Codes::Of<T>());
    }
    channels.Map(io, io.in<T>(0), io.out<Out>(0), [decodings](int64_t channel) {
      return [d = decodings[channel]](T code) {
        return static_cast<Out>((static_cast<float>(code) + d.shift) * d.step + d.origin);
      };
    });
  }
};

template <typename Op>
OpBuilder<Op> AddRangeOp(OpRegistry& ops, std::string_view name, std::string_view signature) {
  return ops.Add(name, signature, Op{})
      .Where("T", kStorageTypes)
      .Attr("mode", &Op::mode, std::span(kModes))
      .Attr("narrow_range", &Op::narrow_range)
      .Attr("axis", &Op::axis);
}

}  // namespace

void RegisterRangeQuantizationOps(OpRegistry& ops) {
  AddRangeOp<QuantizeV2>(
      ops, "QuantizeV2",
      "float32, float32, float32 -> output: T, output_min: float32, output_max: float32")
      .Attr("round_mode", &QuantizeV2::rounding,
            {{"HALF_AWAY_FROM_ZERO", Rounding::kHalfAwayFromZero},
             {"HALF_TO_EVEN", Rounding::kHalfToEven}})
      .Attr("ensure_minimum_range", &QuantizeV2::ensure_minimum_range);
  AddRangeOp<Dequantize>(ops, "Dequantize", "T, float32, float32 -> dtype=float32")
      .Where("dtype", Dequantize::kResultTypes);
}

}  // namespace tenon
