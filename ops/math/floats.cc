// Ops about floating-point numbers as such: infinities, NaN and neighbours.
#include <algorithm>
#include <cmath>
#include <string>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"
#include "ops/operands.h"

namespace tenon {
namespace {

constexpr TypeSet kWideFloats{DType::kFloat32, DType::kFloat64};

struct CheckNumerics {
  std::string message;

  absl::Status Prepare(PrepareContext& c) const {
    c.Alias(0, 0, c.shape(0));
    if (!NeedsCheckingKernel(c)) return absl::OkStatus();
    return VisitType<kFloatTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([this, count = c.shape(0).num_elements()](const RunContext& io) {
        const std::span values(io.in<T>(0), count);
        const auto is_bad = [](T x) { return !std::isfinite(static_cast<ComputeType<T>>(x)); };
        int any_bad = 0;  // A loop with no early exit vectorizes.
        for (const T x : values) any_bad |= is_bad(x);
        if (any_bad == 0) return absl::OkStatus();
        const auto bad = std::ranges::find_if(values, is_bad);
        return InvalidArgument(message, ": element ", bad - values.begin(), " is ", *bad);
      });
    });
  }
};

struct ApproximateEqual {
  float tolerance = 1e-5f;

  absl::Status Prepare(PrepareContext& c) const {
    if (!MayBeEqual(c.shape(0), c.shape(1))) {
      return InvalidArgument("the shapes ", c.shape(0), " and ", c.shape(1), " differ");
    }
    c.SetOutput(0, MergeShapes(c.shape(0), c.shape(1)));
    if (!c.NeedsKernel()) return absl::OkStatus();
    using IsNear = decltype([](auto a, auto b, float gap) { return std::abs(a - b) <= gap; });
    return VisitType<kWideFloats>(c.input_type(0), [&]<typename T>() {
      ElementKernel kernel = KernelOf<FloatFunction::kNone, IsNear, bool, T, T, float>();
      kernel.parameter = tolerance;
      return RunBroadcast(c, kernel);
    });
  }
};

}  // namespace

void RegisterFloats(OpRegistry& ops) {
  AddPredicate<kFloatTypes>(ops, "IsNan", [](auto x) { return std::isnan(x); });
  AddPredicate<kFloatTypes>(ops, "IsInf", [](auto x) { return std::isinf(x); });
  AddPredicate<kFloatTypes>(ops, "IsFinite", [](auto x) { return std::isfinite(x); });
  AddBinary<kWideFloats>(ops, "NextAfter", [](auto x, auto to) { return std::nextafter(x, to); });
  ops.Add("ApproximateEqual", "T, T -> bool", ApproximateEqual{})
      .Where("T", kWideFloats)
      .Attr("tolerance", &ApproximateEqual::tolerance);
  for (const char* name : {"CheckNumerics", "CheckNumericsV2"}) {
    ops.Add(name, "T -> T", CheckNumerics{})
        .Where("T", kFloatTypes)
        .Attr("message", &CheckNumerics::message)
        .With(Effects::kChecks);
  }
}

}  // namespace tenon
