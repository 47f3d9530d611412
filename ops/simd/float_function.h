// The float32 functions that have vector loops. Single ops and fused ops run the same loops.
#ifndef TENON_OPS_SIMD_FLOAT_FUNCTION_H_
#define TENON_OPS_SIMD_FLOAT_FUNCTION_H_

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "ops/engines/block.h"

namespace tenon::simd {

// In the order of kFloatFunctions.
enum class FloatFunction : uint8_t {
  // clang-format off
  kIdentity, kNeg, kAbs, kSign, kSquare, kSqrt, kRsqrt, kReciprocal, kFloor, kCeil, kRound,
  kExp, kLog, kLog1p, kTanh, kSigmoid, kErf, kErfc, kRelu, kRelu6, kElu, kSelu, kSoftplus,
  kSoftsign, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh, kExpm1,
  kErfinv, kAtan2, kPow, kXlogy, kXlog1py,
  kAdd, kSub, kMul, kDiv, kDivNoNan, kSquaredDifference, kMaximum, kMinimum, kLeakyRelu,
  kClip,
  kSum, kMean, kProd, kMax, kMin,
  kSoftmax, kLogSoftmax,
  kMulAdd, kSubMul, kMinimumMaximum, kMeanSquaredDifference,
  kNone,
  // clang-format on
};

enum class Reach : uint8_t {
  kElement,    // Each result depends on one element of each operand.
  kReduction,  // A row gives one result.
  kRow,        // A row gives a row.
};

struct FloatFunctionInfo {
  std::string_view name;  // That of the op with the same meaning, if there is one.
  int arity;
  float nanos;  // Roughly, for an element in the cache.
  Reach reach = Reach::kElement;
};

inline constexpr FloatFunctionInfo kFloatFunctions[] = {
    {"Identity", 1, 0.04f},
    {"Neg", 1, 0.04f},
    {"Abs", 1, 0.04f},
    {"Sign", 1, 0.05f},
    {"Square", 1, 0.04f},
    {"Sqrt", 1, 0.1f},
    {"Rsqrt", 1, 0.15f},
    {"Reciprocal", 1, 0.08f},
    {"Floor", 1, 0.04f},
    {"Ceil", 1, 0.04f},
    {"Round", 1, 0.04f},
    {"Exp", 1, 0.15f},
    {"Log", 1, 0.2f},
    {"Log1p", 1, 0.3f},
    {"Tanh", 1, 0.15f},
    {"Sigmoid", 1, 0.2f},
    {"Erf", 1, 0.2f},
    {"Erfc", 1, 0.35f},
    {"Relu", 1, 0.04f},
    {"Relu6", 1, 0.04f},
    {"Elu", 1, 0.2f},
    {"Selu", 1, 0.2f},
    {"Softplus", 1, 0.5f},
    {"Softsign", 1, 0.1f},
    {"Sin", 1, 0.25f},
    {"Cos", 1, 0.25f},
    {"Tan", 1, 0.5f},
    {"Asin", 1, 0.25f},
    {"Acos", 1, 0.25f},
    {"Atan", 1, 0.25f},
    {"Sinh", 1, 0.4f},
    {"Cosh", 1, 0.25f},
    {"Asinh", 1, 0.6f},
    {"Acosh", 1, 0.6f},
    {"Atanh", 1, 0.4f},
    {"Expm1", 1, 0.25f},
    {"Erfinv", 1, 0.5f},
    {"Atan2", 2, 0.35f},
    {"Pow", 2, 1},
    {"Xlogy", 2, 0.25f},
    {"Xlog1py", 2, 0.35f},
    {"AddV2", 2, 0.05f},
    {"Sub", 2, 0.05f},
    {"Mul", 2, 0.05f},
    {"RealDiv", 2, 0.08f},
    {"DivNoNan", 2, 0.08f},
    {"SquaredDifference", 2, 0.05f},
    {"Maximum", 2, 0.05f},
    {"Minimum", 2, 0.05f},
    {"LeakyRelu", 2, 0.05f},  // The second operand is the slope.
    {"ClipByValue", 3, 0.05f},
    {"Sum", 1, 0.04f, Reach::kReduction},
    {"Mean", 1, 0.04f, Reach::kReduction},
    {"Prod", 1, 0.04f, Reach::kReduction},
    {"Max", 1, 0.05f, Reach::kReduction},
    {"Min", 1, 0.05f, Reach::kReduction},
    {"Softmax", 1, 0.25f, Reach::kRow},
    {"LogSoftmax", 1, 0.25f, Reach::kRow},
    // These each do the work of two above, inside fused ops.
    {"", 3, 0.05f},                     // a * b + c, rounded once where the CPU can.
    {"", 3, 0.05f},                     // (a - b) * c
    {"", 3, 0.08f},                     // Maximum(Minimum(a, b), c)
    {"", 2, 0.04f, Reach::kReduction},  // Mean((a - b)^2), where b has one column.
};
static_assert(std::size(kFloatFunctions) == static_cast<size_t>(FloatFunction::kNone));

constexpr const FloatFunctionInfo& InfoOf(FloatFunction function) {
  return kFloatFunctions[static_cast<int>(function)];
}

// kNone if no function has that name.
constexpr FloatFunction FunctionNamed(std::string_view name) {
  if (name.empty()) return FloatFunction::kNone;
  const auto* found = std::ranges::find(kFloatFunctions, name, &FloatFunctionInfo::name);
  return static_cast<FloatFunction>(found - kFloatFunctions);
}

inline constexpr double kSeluScale = 1.0507009873554804934;
inline constexpr double kSeluScaleTimesAlpha = 1.7580993408473768599;

// The active target's loop for a function of elements. `repeats` has a bit for each operand whose
// step is 0, and the loop reads no steps. Not all may repeat, unless there is one column.
BlockLoop ElementLoop(FloatFunction function, unsigned repeats);
// The same for a function of one float64, or null if the target has no such loop.
BlockLoop DoubleLoop(FloatFunction function);
// The same for a function of float32 rows, whose first operand steps along them.
BlockLoop RowLoop(FloatFunction function);
// This one reduces a block's columns, to a single row.
BlockLoop ColumnLoop(FloatFunction function);

// The place of the first largest, or smallest, of at least one float. NaNs are passed over.
using FindExtreme = int64_t (*)(const float* values, int64_t count);
FindExtreme ExtremeFinder(bool largest);

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_FLOAT_FUNCTION_H_
