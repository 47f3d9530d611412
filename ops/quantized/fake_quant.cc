// Ops that round floats to the values that a quantized type could hold, and leave them floats.
#include <limits>

#include "ops/quantized/channels.h"
#include "ops/quantized/quantized_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

// Evenly spaced values from about `min` to about `max`, shifted so that zero is one of them.
struct NudgedGrid {
  static NudgedGrid Of(float min, float max, float first_code, float last_code) {
    if (min == 0 && max == 0) return {};
    const float step = (max - min) / (last_code - first_code);
    const float inverse = (last_code - first_code) / (max - min);
    const float zero = std::round(Bounds{first_code, last_code}.Saturate(first_code - min / step));
    const Bounds bounds{(first_code - zero) * step, (last_code - zero) * step};
    return {bounds, step, inverse, std::floor(-bounds.low * inverse + 0.5f)};
  }

  Bounds<float> bounds;
  float step = 1;
  float inverse_step = 1;
  float steps_to_zero = 0;
};

struct FakeQuant {
  enum class Range { kAttributes, kScalars, kPerChannel };

  absl::Status Init(InitContext&) const {
    if (num_bits < 2 || num_bits > 16) {
      return InvalidArgument("num_bits ", num_bits, " is outside [2, 16]");
    }
    if (min < max) return absl::OkStatus();
    return InvalidArgument("min ", min, " must be below max ", max);
  }

  absl::Status Prepare(PrepareContext& c) const {
    Shape shape = c.shape(0);
    const int64_t axis = range == Range::kPerChannel ? shape.rank() - 1 : kNoAxis;
    if (range == Range::kPerChannel) TENON_RETURN_IF_ERROR(CheckHasAxes("the input", shape));
    if (range != Range::kAttributes) {
      TENON_ASSIGN_OR_RETURN(shape, CheckChannels(c, axis, {1, 2}));
    }
    c.SetOutput(0, shape);
    c.MayOverwrite(0, 0);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const Channels channels(shape, axis);
    c.SetScratch(channels.count * sizeof(NudgedGrid));
    return c.Run([this, channels](const RunContext& io) { Run(io, channels); });
  }

  void Run(const RunContext& io, const Channels& channels) const {
    const float* mins = range == Range::kAttributes ? &min : io.in<float>(1);
    const float* maxes = range == Range::kAttributes ? &max : io.in<float>(2);
    auto* grids = io.scratch<NudgedGrid>();
    for (int64_t i = 0; i < channels.count; ++i) {
      grids[i] = NudgedGrid::Of(mins[i], maxes[i], narrow_range ? 1 : 0,
                                static_cast<float>((1 << num_bits) - 1));
    }
    // Of TensorFlow's three ops one divides, which can move a value next to a tie.
    const bool divides = range == Range::kScalars;
    channels.Map(io, io.in<float>(0), io.out<float>(0), [=](int64_t channel) {
      return [divides, grid = grids[channel]](float x) {
        const float offset = grid.bounds.Clamp(x) - grid.bounds.low;
        const float steps = divides ? offset / grid.step : offset * grid.inverse_step;
        return std::floor(steps - grid.steps_to_zero + 0.5f) * grid.step;
      };
    });
  }

  Range range;
  int64_t num_bits = 8;
  bool narrow_range = false;
  float min = -6;
  float max = 6;
};

// Evenly spaced values with zero at code 0, as finely spaced as still covers a range.
template <typename T>
struct ScaledGrid {
  static ScaledGrid Of(Bounds<T> range, Bounds<T> codes) {
    const auto scale_for = [](T code, T value) {
      return code * value > 0 ? code / value : std::numeric_limits<T>::max();
    };
    const T from_low = scale_for(codes.low, range.low);
    const T from_high = scale_for(codes.high, range.high);
    if (from_low < from_high) {
      const T step = range.low / codes.low;
      return {{range.low, codes.high * step}, from_low, step};
    }
    const T step = range.high / codes.high;
    return {{codes.low * step, range.high}, from_high, step};
  }

  Bounds<T> bounds;
  T inverse_step;
  T step;
};

// The first version has its range as attributes, and the third its number of bits as an operand.
struct QuantizeAndDequantize {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, c.num_inputs() > 1 && range_given
                                                  ? CheckChannels(c, axis, {1, 2})
                                                  : CheckChannels(c, axis, {}));
    c.SetOutput(0, shape);
    c.MayOverwrite(0, 0);
    int64_t bits = num_bits;
    if (c.num_inputs() == 4 && c.CanRead(3)) {
      TENON_ASSIGN_OR_RETURN(bits, c.ReadInt(3));
    }
    if (const int most = signed_input ? 61 : 62; bits < 1 || bits > most) {
      return InvalidArgument("num_bits ", bits, " is outside [1, ", most, "]");
    }
    if (!c.NeedsKernel()) return absl::OkStatus();
    const int64_t above = int64_t{1} << (signed_input ? bits - 1 : bits);
    const int64_t lowest = signed_input ? -above + (narrow_range ? 1 : 0) : 0;
    const Channels channels(shape, axis);
    return VisitType<kTypes>(c.input_type(0), [&]<typename T>() {
      c.SetScratch(channels.count * sizeof(ScaledGrid<T>));
      const Bounds<T> codes = {static_cast<T>(lowest), static_cast<T>(above - 1)};
      return c.Run([this, channels, codes, has_operands = c.num_inputs() > 1](
                       const RunContext& io) { return Run(io, channels, codes, has_operands); });
    });
  }

  template <typename T>
  static Bounds<T> Measure(const T* values, const Channels& channels, int64_t channel) {
    Bounds<T> range = {values[channel * channels.inner], values[channel * channels.inner]};
    for (int64_t i = channel * channels.inner; i < channels.elements;
         i += channels.count * channels.inner) {
      range.Cover(std::span(values + i, channels.inner));
    }
    return range;
  }

  template <typename T>
  absl::Status Run(const RunContext& io, const Channels& channels, Bounds<T> codes,
                   bool has_operands) const {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    auto* grids = io.scratch<ScaledGrid<T>>();
    for (int64_t i = 0; i < channels.count; ++i) {
      const Bounds<T> range = !range_given   ? Measure(io.in<T>(0), channels, i)
                              : has_operands ? Bounds<T>{io.in<T>(1)[i], io.in<T>(2)[i]}
                                             : Bounds<T>{input_min, input_max};
      if (range.low > range.high) {
        return InvalidArgument("input_min ", range.low, " is above input_max ", range.high);
      }
      grids[i] = ScaledGrid<T>::Of(range, codes);
      if (!range_given) grids[i].bounds = {-kInfinity, kInfinity};
    }
    channels.Map(io, io.in<T>(0), io.out<T>(0), [grids, mode = rounding](int64_t channel) {
      return [mode, grid = grids[channel]](T x) {
        return Round(grid.bounds.Clamp(x) * grid.inverse_step, mode) * grid.step;
      };
    });
    return absl::OkStatus();
  }

  static constexpr TypeSet kTypes{DType::kFloat32, DType::kFloat64};

  bool range_given = false;
  bool signed_input = true;
  int64_t num_bits = 8;
  Rounding rounding = Rounding::kHalfToEven;
  bool narrow_range = false;
  int64_t axis = kNoAxis;
  float input_min = 0;
  float input_max = 0;
};

}  // namespace

void RegisterFakeQuantOps(OpRegistry& ops) {
  using enum FakeQuant::Range;
  const auto add_fake = [&](std::string_view name, FakeQuant::Range range) {
    const char* signature =
        range == kAttributes ? "float32 -> float32" : "float32, float32, float32 -> float32";
    return ops.Add(name, signature, FakeQuant{range})
        .Attr("num_bits", &FakeQuant::num_bits)
        .Attr("narrow_range", &FakeQuant::narrow_range);
  };
  add_fake("FakeQuantWithMinMaxArgs", kAttributes)
      .Attr("min", &FakeQuant::min)
      .Attr("max", &FakeQuant::max);
  add_fake("FakeQuantWithMinMaxVars", kScalars);
  add_fake("FakeQuantWithMinMaxVarsPerChannel", kPerChannel);

  using Op = QuantizeAndDequantize;
  const auto add = [&](std::string_view name, std::string_view signature, bool range_given) {
    return ops.Add(name, signature, Op{range_given})
        .Where("T", Op::kTypes)
        .Attr("signed_input", &Op::signed_input)
        .Attr("range_given", &Op::range_given);
  };
  add("QuantizeAndDequantize", "T -> T", false)
      .Attr("num_bits", &Op::num_bits)
      .Attr("input_min", &Op::input_min)
      .Attr("input_max", &Op::input_max);
  add("QuantizeAndDequantizeV3", "T, T, T, const int32 -> T", true)
      .Attr("narrow_range", &Op::narrow_range)
      .Attr("axis", &Op::axis);
  for (const char* name : {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4"}) {
    add(name, "T, T, T -> T", false)
        .Attr("num_bits", &Op::num_bits)
        .Attr("round_mode", &Op::rounding,
              {{"HALF_TO_EVEN", Rounding::kHalfToEven}, {"HALF_UP", Rounding::kHalfUp}})
        .Attr("narrow_range", &Op::narrow_range)
        .Attr("axis", &Op::axis);
  }
}

}  // namespace tenon
