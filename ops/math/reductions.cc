// Sums, products and extremes along axes.
#include "ops/math/reductions.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/engines/reduce.h"
#include "ops/math/math_ops.h"
#include "ops/simd/half.h"
#include "ops/simd/wide_vectors.h"

namespace tenon {
namespace {

// Gives `reducer` what the vector loop of `function` makes of each tile of 16-bit floats.
template <typename T>
int64_t AddHalves(auto& reducer, FloatFunction function, const T* terms, int64_t count) {
  constexpr int64_t kTile = 1024;
  const BlockLoop reduce = simd::RowLoop(function);
  for (int64_t first = 0; first < count; first += kTile) {
    float wide[kTile];
    float part = 0;
    const int64_t length = std::min(kTile, count - first);
    simd::Widen(kDTypeOf<T>, terms + first, length, wide);
    reduce({1, length, &part, 1, {{wide, length, 1}}});
    reducer.Add(part);
  }
  return count;
}

template <typename T>
concept Half = simd::kHalfTypes.contains(kDTypeOf<T>);

template <typename T>
struct Sum {
  void Add(ComputeType<T> x) { total += static_cast<Accumulator<T>>(x); }
  int64_t AddSome(const T* terms, int64_t count)
    requires Half<T>
  {
    return AddHalves(*this, FloatFunction::kSum, terms, count);
  }
  int64_t AddSome(const T* terms, int64_t count)
    requires std::integral<T>
  {
    if (count < 32) return 0;
    total += simd::WithWideVectors([=] {
      Accumulator<T> sum = 0;
      for (int64_t i = 0; i < count; ++i) sum += static_cast<Accumulator<T>>(terms[i]);
      return sum;
    });
    return count;
  }
  auto Result(int64_t /*count*/) const { return total; }
  Accumulator<T> total = 0;
};

template <typename T>
struct Mean : Sum<T> {
  auto Result(int64_t count) const {
    if constexpr (std::integral<T>) {
      using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
      return count == 0 ? 0 : static_cast<Wide>(this->total) / static_cast<Wide>(count);
    } else {
      // In TensorFlow the mean of no complex numbers is 0, although that of no floats is NaN.
      return Complex<T> && count == 0 ? this->total : this->total / static_cast<double>(count);
    }
  }
};

template <typename T>
struct Prod {
  void Add(ComputeType<T> x) { total *= static_cast<Accumulator<T>>(x); }
  auto Result(int64_t /*count*/) const { return total; }
  Accumulator<T> total = 1;
};

template <typename T>
struct SumOfSquares {
  void Add(ComputeType<T> x) {
    if constexpr (Complex<T>) {
      total += std::norm(static_cast<std::complex<double>>(x));
    } else {
      total += static_cast<double>(x) * static_cast<double>(x);
    }
  }

  // Short float32 sums, side by side.
  int64_t AddSome(const T* terms, int64_t count)
    requires std::same_as<T, float>
  {
    constexpr int64_t kLanes = 32;
    constexpr int64_t kBlock = 64 * kLanes;
    const int64_t taken = count - count % kLanes;
    for (int64_t first = 0; first < taken; first += kBlock) {
      total +=
          simd::WithWideVectors([from = terms + first, size = std::min(kBlock, taken - first)] {
            float sums[kLanes] = {};
            for (int64_t i = 0; i < size; i += kLanes) {
              for (int64_t j = 0; j < kLanes; ++j) sums[j] += from[i + j] * from[i + j];
            }
            return std::reduce(sums, sums + kLanes);
          });
    }
    return taken;
  }

  double total = 0;
};

template <typename T>
struct EuclideanNorm : SumOfSquares<T> {
  auto Result(int64_t /*count*/) const {
    const double norm = std::sqrt(this->total);
    if constexpr (std::integral<T>) {
      return static_cast<uint64_t>(std::min(norm, 0x1p63));
    } else {
      return static_cast<Eigen::NumTraits<ComputeType<T>>::Real>(norm);
    }
  }
};

template <typename T>
struct HalfSumOfSquares : SumOfSquares<T> {
  double Result(int64_t /*count*/) const { return this->total / 2; }
};

absl::Status PrepareL2Loss(PrepareContext& c) {
  c.SetOutput(0, {});
  if (!c.NeedsKernel()) return absl::OkStatus();
  const auto all = static_cast<AxisSet>((uint64_t{1} << c.shape(0).rank()) - 1);
  return VisitType<kFloatTypes>(c.input_type(0), [&]<typename T>() {
    return RunReduction(c, all, &ReduceWith<HalfSumOfSquares<T>, T, T>);
  });
}

// What every number is at least as large as, or as small as.
template <typename T, bool kLargest>
constexpr T Worst() {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) return kLargest ? -Limits::infinity() : Limits::infinity();
  return kLargest ? Limits::lowest() : Limits::max();
}

template <typename T, bool kLargest>
struct Extreme {
  void Add(ComputeType<T> x) { best = kLargest ? MaximumOf(best, x) : MinimumOf(best, x); }
  int64_t AddSome(const T* terms, int64_t count)
    requires Half<T>
  {
    return AddHalves(*this, kLargest ? FloatFunction::kMax : FloatFunction::kMin, terms, count);
  }
  auto Result(int64_t /*count*/) const { return best; }
  ComputeType<T> best = Worst<ComputeType<T>, kLargest>();
};
template <typename T>
using Max = Extreme<T, true>;
template <typename T>
using Min = Extreme<T, false>;

// The first of equal extremes wins, and NaNs are passed over.
template <typename T, bool kLargest>
struct PlaceOfExtreme {
  void Add(ComputeType<T> x) {
    if (kLargest ? x > best : x < best) {
      best = x;
      place = seen;
    }
    ++seen;
  }
  int64_t Result(int64_t /*count*/) const { return place; }

  ComputeType<T> best = Worst<ComputeType<T>, kLargest>();
  int64_t place = 0;
  int64_t seen = 0;
};

constexpr TypeSet kOrderedTypes = kRealTypes | TypeSet{DType::kBool};
constexpr TypeSet kPlaceTypes = kIndexTypes | TypeSet{DType::kInt16, DType::kUint16};

template <typename Place>
absl::Status RunFloatRows(PrepareContext& c, simd::FindExtreme find) {
  return c.Run([find, rows = c.output_shape(0).num_elements(),
                length = c.shape(0).back()](const RunContext& io) {
    const double nanos = 2 * simd::InfoOf(FloatFunction::kMax).nanos * static_cast<double>(length);
    io.ParallelFor(rows, nanos, [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        io.out<Place>(0)[row] = static_cast<Place>(find(io.in<float>(0) + row * length, length));
      }
    });
  });
}

template <bool kLargest>
absl::Status PrepareArgExtreme(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  if (c.shape(1).rank() > 0) return InvalidArgument("the axis must be a scalar, not ", c.shape(1));
  TENON_ASSIGN_OR_RETURN(const AxisSet axes, InferReduction(c, /*keep_dims=*/false));
  const int axis = std::countr_zero(axes);
  if (shape[axis] == 0) return InvalidArgument("axis ", axis, " of ", shape, " is empty");
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kPlaceTypes>(c.output_type(0), [&]<typename Place>() {
    if (shape[axis] - 1 > std::numeric_limits<Place>::max()) {
      return InvalidArgument("axis ", axis, " of ", shape, " is too long for ", c.output_type(0));
    }
    if (c.input_type(0) == DType::kFloat32 && axis == shape.rank() - 1) {
      return RunFloatRows<Place>(c, simd::ExtremeFinder(kLargest));
    }
    return VisitType<kOrderedTypes>(c.input_type(0), [&]<typename T>() {
      return RunReduction(c, axes, &ReduceWith<PlaceOfExtreme<T, kLargest>, Place, T>);
    });
  });
}

template <bool kLargest>
void AddArgExtreme(OpRegistry& ops, std::string_view name) {
  ops.Add(name, "T, const Tidx -> output_type=int64", PrepareArgExtreme<kLargest>)
      .Where("T", kOrderedTypes)
      .Where("Tidx", kIndexTypes | TypeSet{DType::kInt16})
      .Where("output_type", kPlaceTypes);
}

}  // namespace

ReduceLoop SumLoop(DType dtype) {
  ReduceLoop loop = nullptr;
  VisitType<kNumberTypes>(dtype, [&]<typename T>() {
    loop = &ReduceWith<Sum<T>, T, T>;
    return absl::OkStatus();
  }).IgnoreError();
  return loop;
}

void RegisterReductions(OpRegistry& ops) {
  AddReduction<kNumberTypes, Sum, FloatFunction::kSum>(ops, "Sum");
  AddReduction<kNumberTypes, Mean, FloatFunction::kMean>(ops, "Mean");
  AddReduction<kNumberTypes, Prod, FloatFunction::kProd>(ops, "Prod");
  AddReduction<kRealTypes, Max, FloatFunction::kMax>(ops, "Max");
  AddReduction<kRealTypes, Min, FloatFunction::kMin>(ops, "Min");
  AddReduction<TypeSet{DType::kBool}, Max>(ops, "Any");
  AddReduction<TypeSet{DType::kBool}, Min>(ops, "All");
  AddReduction<kNumberTypes, EuclideanNorm>(ops, "EuclideanNorm");
  ops.Add("L2Loss", "T -> T", PrepareL2Loss).Where("T", kFloatTypes);
  AddArgExtreme<true>(ops, "ArgMax");
  AddArgExtreme<false>(ops, "ArgMin");
}

}  // namespace tenon
