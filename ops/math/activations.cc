// The activation functions of neural networks.
#include <algorithm>
#include <cmath>
#include <complex>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using enum FloatFunction;

constexpr TypeSet kInexactTypes = kFloatTypes | kComplexTypes;

struct LeakyRelu {
  float alpha = 0.2f;

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    if (!c.NeedsKernel()) return absl::OkStatus();
    using Leak = decltype([](auto x, float slope) { return x > 0 ? x : x * slope; });
    return VisitType<kFloatTypes>(c.input_type(0), [&]<typename T>() {
      ElementKernel kernel = KernelOf<kLeakyRelu, Leak, T, T, float>();
      kernel.parameter = alpha;
      return RunBroadcast(c, kernel);
    });
  }
};

// `Slope` gives an activation's derivative from its result, the op's first operand.
template <typename Slope>
struct Gradient {
  template <typename T>
  T operator()(T y, T dy) const {
    return dy * Eigen::numext::conj(Slope{}(y));
  }
};

template <typename Slope>
void AddGradient(OpRegistry& ops, std::string_view name, Slope /*slope*/) {
  const auto prepare = [](PrepareContext& c) {
    if (!MayBeEqual(c.shape(0), c.shape(1))) {
      return InvalidArgument("the gradient ", c.shape(1), " does not match the value ", c.shape(0));
    }
    return PrepareElementwise<2, kInexactTypes, kNone, Gradient<Slope>>(c);
  };
  ops.Add(name, "T, T -> T", +prepare).Where("T", kInexactTypes);
}

}  // namespace

void RegisterActivations(OpRegistry& ops) {
  AddUnary<kRealTypes, kRelu>(ops, "Relu", []<typename T>(T x) { return std::max(x, T{0}); });
  AddUnary<kRealTypes, kRelu6>(ops, "Relu6",
                               []<typename T>(T x) { return std::clamp<T>(x, 0, 6); });
  ops.Add("LeakyRelu", "T -> T", LeakyRelu{})
      .Where("T", kFloatTypes)
      .Attr("alpha", &LeakyRelu::alpha);
  AddUnary<kFloatTypes, kElu>(ops, "Elu", [](auto x) { return x < 0 ? std::expm1(x) : x; });
  AddUnary<kFloatTypes, kSelu>(ops, "Selu", [](auto x) {
    return x < 0 ? simd::kSeluScaleTimesAlpha * std::expm1(x) : simd::kSeluScale * x;
  });
  AddUnary<kFloatTypes, kSoftplus>(ops, "Softplus", []<typename T>(T x) {
    return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
  });
  AddUnary<kFloatTypes, kSoftsign>(ops, "Softsign", [](auto x) { return x / (1 + std::abs(x)); });
  AddUnary<kInexactTypes, kTanh>(ops, "Tanh", [](auto x) { return std::tanh(x); });
  AddUnary<kInexactTypes, kSigmoid>(ops, "Sigmoid",
                                    []<typename T>(T x) { return T{1} / (T{1} + std::exp(-x)); });
  AddGradient(ops, "TanhGrad", []<typename T>(T y) { return T{1} - y * y; });
  AddGradient(ops, "SigmoidGrad", []<typename T>(T y) { return y * (T{1} - y); });
}

}  // namespace tenon
