// Making complex numbers, and taking them apart.
#include <cmath>
#include <complex>

#include "ops/engines/elementwise.h"
#include "ops/math/register.h"

namespace tenon {
namespace {

using enum FloatFunction;

constexpr TypeSet kPartTypes{DType::kFloat32, DType::kFloat64};

absl::Status CheckPartType(DType whole, DType part) {
  if (SizeOf(whole) == 2 * SizeOf(part)) return absl::OkStatus();
  return InvalidArgument("the parts of ", whole, " are not ", part);
}

absl::Status PrepareComplex(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckPartType(c.output_type(0), c.input_type(0)));
  TENON_RETURN_IF_ERROR(InferBroadcast(c));
  if (!c.NeedsKernel()) return absl::OkStatus();
  using Join = decltype([](auto real, auto imaginary) { return std::complex(real, imaginary); });
  return VisitType<kPartTypes>(c.input_type(0), [&]<typename T>() {
    return RunElementwise<kNone, Join, std::complex<T>, T, T>(c);
  });
}

// `F` gives a real number for a complex one.
template <typename F>
void AddRealOfComplex(OpRegistry& ops, std::string_view name, F /*function*/) {
  const auto prepare = [](PrepareContext& c) -> absl::Status {
    TENON_RETURN_IF_ERROR(CheckPartType(c.input_type(0), c.output_type(0)));
    c.SetOutput(0, c.shape(0));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kPartTypes>(c.output_type(0), [&]<typename T>() {
      return RunElementwise<kNone, F, T, std::complex<T>>(c);
    });
  };
  ops.Add(name, "T -> Tout", +prepare).Where("T", kComplexTypes).Where("Tout", kPartTypes);
}

// Squares of float32 cannot overflow a float64, so the slow care of hypot is needed only for
// float64, and where an infinity must win over a NaN.
template <typename T>
T Magnitude(std::complex<T> z) {
  if constexpr (std::same_as<T, float>) {
    const double square = double{z.real()} * z.real() + double{z.imag()} * z.imag();
    if (!std::isnan(square)) return static_cast<float>(std::sqrt(square));
  }
  return std::abs(z);
}

}  // namespace

void RegisterComplex(OpRegistry& ops) {
  ops.Add("Complex", "T, T -> Tout", PrepareComplex)
      .Where("T", kPartTypes)
      .Where("Tout", kComplexTypes);
  AddRealOfComplex(ops, "Real", [](auto z) { return z.real(); });
  AddRealOfComplex(ops, "Imag", [](auto z) { return z.imag(); });
  AddRealOfComplex(ops, "Angle", [](auto z) { return std::arg(z); });
  AddRealOfComplex(ops, "ComplexAbs", [](auto z) { return Magnitude(z); });
  AddUnary<kComplexTypes>(ops, "Conj", [](auto z) { return std::conj(z); });
}

}  // namespace tenon
