// Sums, differences, products and powers.
#include "ops/math/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using enum FloatFunction;

struct Plus {
  auto operator()(auto a, auto b) const { return Wrapping(a) + Wrapping(b); }
};

struct Minus {
  auto operator()(auto a, auto b) const { return Wrapping(a) - Wrapping(b); }
};

struct Power {
  template <std::integral T>
  Checked<T> operator()(T base, T exponent) const {
    if (exponent < 0) return {0, "an integer cannot be raised to a negative power"};
    decltype(Wrapping(base)) result = 1;
    for (auto square = Wrapping(base); exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2 != 0) result *= square;
    }
    return {static_cast<T>(result)};
  }
  template <typename T>
  T operator()(T base, T exponent) const {
    return exponent == T{0} ? T{1} : std::pow(base, exponent);
  }
};

absl::StatusOr<ElementKernel> AdditionOf(DType dtype) {
  ElementKernel kernel = {};
  TENON_RETURN_IF_ERROR(VisitType<kNumberTypes>(dtype, [&]<typename T>() {
    kernel = KernelOf<kAdd, Plus, T, T, T>();
    return absl::OkStatus();
  }));
  return kernel;
}

absl::Status PrepareAddN(PrepareContext& c) {
  if (c.num_inputs() == 0) return InvalidArgument("needs at least one operand");
  Shape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (!MayBeEqual(shape, c.shape(i))) {
      return InvalidArgument("operand ", i, " has the shape ", c.shape(i), ", not ", shape);
    }
    shape = MergeShapes(shape, c.shape(i));
  }
  if (c.num_inputs() == 1) {
    c.Alias(0, 0, shape);
    return absl::OkStatus();
  }
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.MayOverwrite(0, 0);
  TENON_ASSIGN_OR_RETURN(const ElementKernel add, AdditionOf(c.input_type(0)));
  return c.Run([loop = ElementLoop(add, OpTypes(c.input_types().first(2), c.output_types()), 0),
                nanos = add.nanos, operands = c.num_inputs(), count = shape.num_elements(),
                size = SizeOf(c.input_type(0))](const RunContext& io) {
    constexpr int64_t kTile = 1024;  // The running sum stays in L1.
    const auto add_tiles = [&](int64_t begin, int64_t end, int) {
      for (int64_t first = begin * kTile; first < end * kTile; first += kTile) {
        std::byte* out = io.out(0) + first * size;
        const std::byte* sum = io.in(0) + first * size;
        for (int i = 1; i < operands; ++i, sum = out) {
          loop({1,
                std::min(kTile, count - first),
                out,
                0,
                {{sum, 0, 1}, {io.in(i) + first * size, 0, 1}}});
        }
      }
    };
    io.ParallelFor((count + kTile - 1) / kTile, double{nanos} * kTile * operands, add_tiles);
  });
}

struct BiasAdd {
  bool channels_first = false;

  absl::Status Prepare(PrepareContext& c) const {
    Shape value = c.shape(0);
    const Shape& bias = c.shape(1);
    if (value.rank() < 2 || bias.rank() != 1) {
      return InvalidArgument("needs a value of rank 2 or more and a bias of rank 1, not ", value,
                             " and ", bias);
    }
    const int axis = channels_first ? 1 : value.rank() - 1;
    if (!MayBeEqual(value[axis], bias[0])) {
      return InvalidArgument("bias ", bias, " does not match axis ", axis, " of value ", value);
    }
    value[axis] = MergeSizes(value[axis], bias[0]);
    c.SetOutput(0, value);
    if (!c.NeedsKernel()) return absl::OkStatus();
    Shape aligned = bias;
    while (aligned.rank() < value.rank() - axis) aligned.Append(1);
    const Shape* const shapes[] = {&value, &aligned};
    TENON_ASSIGN_OR_RETURN(const ElementKernel add, AdditionOf(c.input_type(0)));
    return RunBroadcast(c, add, shapes);
  }
};

// The cross products of vectors of three elements.
absl::Status PrepareCross(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  if (!MayBeEqual(shape, c.shape(1)) || shape.rank() == 0 || !MayBeEqual(shape.back(), 3)) {
    return InvalidArgument("needs two equal shapes that end in 3, not ", shape, " and ",
                           c.shape(1));
  }
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([count = shape.num_elements()](const RunContext& io) {
      for (int64_t first = 0; first < count; first += 3) {
        const auto at = [&](int operand, int i) {
          return Wrapping(static_cast<ComputeType<T>>(io.in<T>(operand)[first + i % 3]));
        };
        for (int i = 0; i < 3; ++i) {
          io.out<T>(0)[first + i] =
              static_cast<T>(at(0, i + 1) * at(1, i + 2) - at(0, i + 2) * at(1, i + 1));
        }
      }
    });
  });
}

}  // namespace

absl::Status PrepareAdd(PrepareContext& c) {
  return PrepareElementwise<2, kNumberTypes, kAdd, Plus>(c);
}

absl::Status PrepareSub(PrepareContext& c) {
  return PrepareElementwise<2, kNumberTypes, kSub, Minus>(c);
}

void RegisterArithmetic(OpRegistry& ops) {
  ops.Add("Add", "T, T -> T", PrepareAdd).Where("T", kNumberTypes);
  ops.Add("AddV2", "T, T -> T", PrepareAdd).Where("T", kNumberTypes);
  ops.Add("Sub", "T, T -> T", PrepareSub).Where("T", kNumberTypes);
  ops.Add("AddN", "T... -> T", PrepareAddN).Where("T", kNumberTypes);
  ops.Add("AccumulateNV2", "T... -> T", PrepareAddN).Where("T", kNumberTypes);
  ops.Add("Cross", "T, T -> T", PrepareCross).Where("T", kRealTypes);
  ops.Add("BiasAddV1", "T, T -> T", BiasAdd{}).Where("T", kNumberTypes);
  ops.Add("BiasAdd", "T, T -> T", BiasAdd{})
      .Where("T", kNumberTypes)
      .Attr("data_format", &BiasAdd::channels_first, {{"NHWC", false}, {"NCHW", true}});
  AddBinary<kNumberTypes, kMul>(ops, "Mul",
                                [](auto a, auto b) { return Wrapping(a) * Wrapping(b); });
  AddBinary<kFloatTypes | kComplexTypes>(
      ops, "MulNoNan", []<typename T>(T a, T b) { return b == T{0} ? T{0} : a * b; });
  AddBinary<kNumberTypes - kUnsignedTypes, kPow>(ops, "Pow", Power{});
  AddBinary<kFloatTypes | kComplexTypes | kIndexTypes, kSquaredDifference>(
      ops, "SquaredDifference", []<typename T>(T a, T b) {
        const auto difference = Minus{}(a, b);
        if constexpr (Complex<T>) {
          return std::conj(difference) * difference;
        } else {
          return difference * difference;
        }
      });
}

}  // namespace tenon
