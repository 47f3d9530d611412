// Evenly spaced numbers.
#include <cmath>

#include "ops/engines/element_math.h"
#include "ops/math/math_ops.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr TypeSet kRangeTypes = kFloatTypes | kIndexTypes;
constexpr TypeSet kLinSpaceTypes{DType::kFloat32, DType::kFloat64};

template <typename T>
absl::StatusOr<int64_t> CountSteps(T start, T limit, T delta) {
  if (delta == 0) return InvalidArgument("delta is 0");
  if (delta > 0 ? start > limit : start < limit) {
    return InvalidArgument("steps of ", delta, " lead from ", start, " away from ", limit);
  }
  if constexpr (std::integral<T>) {
    const auto span =
        delta > 0 ? Wrapping(limit) - Wrapping(start) : Wrapping(start) - Wrapping(limit);
    const auto step = delta > 0 ? Wrapping(delta) : -Wrapping(delta);
    const uint64_t count = span / step + (span % step != 0 ? 1 : 0);
    if (count <= Shape::kMaxElements) return static_cast<int64_t>(count);
  } else {
    const T count = std::ceil(std::abs((limit - start) / delta));
    if (count <= static_cast<T>(Shape::kMaxElements)) return static_cast<int64_t>(count);
  }
  return InvalidArgument("there are too many steps of ", delta, " from ", start, " to ", limit);
}

absl::Status PrepareRange(PrepareContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.shape(i).rank() > 1 || !MayBeEqual(c.shape(i).num_elements(), 1)) {
      return InvalidArgument("operand ", i, " must be a scalar, but has the shape ", c.shape(i));
    }
  }
  c.SetOutput(0, {kUnknownSize});
  TENON_ASSIGN_OR_RETURN(const Tensor* start, c.Read(0));
  TENON_ASSIGN_OR_RETURN(const Tensor* limit, c.Read(1));
  TENON_ASSIGN_OR_RETURN(const Tensor* delta, c.Read(2));
  return VisitType<kRangeTypes>(c.input_type(0), [&]<typename T>() -> absl::Status {
    using Number = ComputeType<T>;
    const auto first = static_cast<Number>(*start->data<T>());
    const auto step = static_cast<Number>(*delta->data<T>());
    TENON_ASSIGN_OR_RETURN(const int64_t count,
                           CountSteps(first, static_cast<Number>(*limit->data<T>()), step));
    c.SetOutput(0, {count});
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([=](const RunContext& io) {
      simd::WithWideVectors([=, out = io.out<T>(0)] {
        for (int64_t i = 0; i < count; ++i) {
          out[i] =
              static_cast<T>(Wrapping(first) + Wrapping(static_cast<Number>(i)) * Wrapping(step));
        }
      });
    });
  });
}

absl::Status PrepareLinSpace(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("start", c.shape(0), 0));
  TENON_RETURN_IF_ERROR(CheckRank("stop", c.shape(1), 0));
  TENON_RETURN_IF_ERROR(CheckRank("num", c.shape(2), 0));
  c.SetOutput(0, {kUnknownSize});
  TENON_ASSIGN_OR_RETURN(const int64_t count, c.ReadInt(2));
  if (count < 1) return InvalidArgument("num ", count, " is not positive");
  c.SetOutput(0, {count});
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kLinSpaceTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([count](const RunContext& io) {
      const T start = *io.in<T>(0);
      const T step = (*io.in<T>(1) - start) / static_cast<T>(count - 1);
      T* out = io.out<T>(0);
      for (int64_t i = 1; i < count - 1; ++i) out[i] = start + step * static_cast<T>(i);
      out[count - 1] = *io.in<T>(1);
      out[0] = start;
    });
  });
}

}  // namespace

void RegisterRange(OpRegistry& ops) {
  ops.Add("Range", "const Tidx, const Tidx, const Tidx -> Tidx", PrepareRange)
      .Where("Tidx", kRangeTypes);
  ops.Add("LinSpace", "T, T, const index -> T", PrepareLinSpace).Where("T", kLinSpaceTypes);
}

}  // namespace tenon
