// Making complex numbers, and taking them apart.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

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
absl::Status PrepareRealOfComplex(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckPartType(c.input_type(0), c.output_type(0)));
  c.SetOutput(0, c.shape(0));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kPartTypes>(c.output_type(0), [&]<typename T>() {
    return RunElementwise<kNone, F, T, std::complex<T>>(c);
  });
}

template <typename T>
T Magnitude(std::complex<T> z) {
  if constexpr (std::same_as<T, float>) {
    // These squares cannot overflow, so nothing needs the slow care of hypot.
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const double square = double{z.real()} * z.real() + double{z.imag()} * z.imag();
    const auto root = static_cast<float>(std::sqrt(square));
    const float larger = std::abs(z.real()) == kInfinity ? kInfinity : root;
    return std::abs(z.imag()) == kInfinity ? kInfinity : larger;
  } else {
    return std::abs(z);
  }
}

// The angles of complex64 numbers, through the vector loop of Atan2.
absl::Status RunFloatAngles(PrepareContext& c) {
  return c.Run([atan2 = simd::ElementLoop(kAtan2, /*repeats=*/0),
                total = c.shape(0).num_elements()](const RunContext& io) {
    io.ParallelFor(total, simd::InfoOf(kAtan2).nanos, [&](int64_t first, int64_t end, int) {
      constexpr int64_t kChunk = 256;
      for (; first < end; first += kChunk) {
        const int64_t count = std::min(kChunk, end - first);
        const float* parts = io.in<float>(0) + 2 * first;
        float x[kChunk];
        float y[kChunk];
        for (int64_t i = 0; i < count; ++i) {
          x[i] = parts[2 * i];
          y[i] = parts[2 * i + 1];
        }
        atan2({1, count, io.out<float>(0) + first, 0, {{y, 0, 1}, {x, 0, 1}}});
      }
    });
  });
}

absl::Status PrepareAngle(PrepareContext& c) {
  if (c.output_type(0) == DType::kFloat64) {
    return PrepareRealOfComplex<decltype([](auto z) { return std::arg(z); })>(c);
  }
  TENON_RETURN_IF_ERROR(CheckPartType(c.input_type(0), c.output_type(0)));
  c.SetOutput(0, c.shape(0));
  return c.NeedsKernel() ? RunFloatAngles(c) : absl::OkStatus();
}

void AddRealOfComplex(OpRegistry& ops, std::string_view name,
                      absl::Status (*prepare)(PrepareContext&)) {
  ops.Add(name, "T -> Tout=float32", prepare).Where("T", kComplexTypes).Where("Tout", kPartTypes);
}

}  // namespace

void RegisterComplex(OpRegistry& ops) {
  ops.Add("Complex", "T, T -> Tout=complex64", PrepareComplex)
      .Where("T", kPartTypes)
      .Where("Tout", kComplexTypes);
  AddRealOfComplex(ops, "Real", PrepareRealOfComplex<decltype([](auto z) { return z.real(); })>);
  AddRealOfComplex(ops, "Imag", PrepareRealOfComplex<decltype([](auto z) { return z.imag(); })>);
  AddRealOfComplex(ops, "ComplexAbs",
                   PrepareRealOfComplex<decltype([](auto z) { return Magnitude(z); })>);
  AddRealOfComplex(ops, "Angle", PrepareAngle);
  AddUnary<kComplexTypes>(ops, "Conj", [](auto z) { return std::conj(z); });
}

}  // namespace tenon
