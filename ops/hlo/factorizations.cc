// LU and QR in LAPACK's packed forms, which JAX's programs take apart by themselves. tf.Qr's engine
// works in float64 alone, so it cannot give the second.
#include <algorithm>
#include <cmath>
#include <complex>

#include "ops/hlo/hlo_ops.h"
#include "ops/linalg/triangular.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kFactoredTypes = kComplexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

// A batch of matrices, without its data.
struct Matrices {
  // Those of the first operand, whose factoring is the op's work.
  static absl::StatusOr<Matrices> Of(PrepareContext& c) {
    const Shape& shape = c.shape(0);
    if (shape.rank() < 2) return InvalidArgument("the shape ", shape, " is not that of matrices");
    Matrices m{shape.Slice(0, shape.rank() - 2), shape[shape.rank() - 2], shape.back()};
    if (shape.IsValid()) {
      c.SetFlops(static_cast<double>(shape.num_elements()) * static_cast<double>(m.diagonal()));
    }
    return m;
  }

  int64_t size() const { return rows * columns; }
  int64_t diagonal() const {
    return IsKnown(rows) && IsKnown(columns) ? std::min(rows, columns) : kUnknownSize;
  }
  Shape VectorsOf(int64_t length) const {
    Shape shape = batch;
    shape.Append(length);
    return shape;
  }

  // Calls `body(pacer, matrix, worker)`, which passes over its matrix about `passes` times.
  template <typename Body>
  void ForEach(const RunContext& io, int64_t passes, const Body& body) const {
    const double nanos = static_cast<double>(size()) * static_cast<double>(passes) / 4;
    io.ParallelFor(batch.num_elements(), nanos, [&](int64_t matrix, int64_t end, int worker) {
      for (Pacer pacer(io); matrix < end; ++matrix) body(pacer, matrix, worker);
    });
  }

  // Calls `step(matrix, k, worker)` for each k below `steps`, in order within each matrix.
  template <typename Step>
  void Sweep(const RunContext& io, int64_t steps, const Step& step) const {
    ForEach(io, steps, [&](Pacer& pacer, int64_t matrix, int worker) {
      for (int64_t k = 0; k < steps; ++k) {
        pacer.Spend(size(), 0.25);
        step(matrix, k, worker);
      }
    });
  }

  Shape batch;
  int64_t rows;
  int64_t columns;
};

template <typename T>
void SubtractMultiple(T factor, const T* from, int64_t count, T* row) {
  for (int64_t i = 0; i < count; ++i) row[i] -= factor * from[i];
}

// Multiplies the columns of `a` from `first` on by I - tau v v*. The vector v has k zeros, a one,
// and then the rest of column `k` of `reflectors`. `sums` has room for a row.
template <typename T>
void Reflect(const Matrices& m, const T* reflectors, int64_t k, T tau, int64_t first, T* a,
             T* sums) {
  const auto v = [&](int64_t i) { return i == k ? T{1} : reflectors[i * m.columns + k]; };
  const int64_t count = m.columns - first;
  std::fill_n(sums, count, T{0});
  for (int64_t i = k; i < m.rows; ++i) {
    SubtractMultiple<T>(-Eigen::numext::conj(v(i)), a + i * m.columns + first, count, sums);
  }
  for (int64_t i = k; i < m.rows; ++i) {
    SubtractMultiple<T>(tau * v(i), sums, count, a + i * m.columns + first);
  }
}

// Turns column `k` into a real diagonal element and the reflector that makes it. Gives its tau.
template <typename T>
T MakeReflector(const Matrices& m, int64_t k, T* a) {
  using Real = Eigen::NumTraits<T>::Real;
  const auto column = [&](int64_t i) -> T& { return a[i * m.columns + k]; };
  Real below = 0;
  for (int64_t i = k + 1; i < m.rows; ++i) below = std::hypot(below, std::abs(column(i)));
  const T head = column(k);
  if (below == 0 && std::imag(head) == 0) return 0;
  const Real length = -std::copysign(std::hypot(below, std::abs(head)), std::real(head));
  for (int64_t i = k + 1; i < m.rows; ++i) column(i) /= head - length;
  column(k) = length;
  return (length - head) / length;
}

// _HloLu(a) is LAPACK's getrf. It gives L, without its unit diagonal, and U in one matrix, and for
// each step the row, from 0, that it swapped in.
absl::Status PrepareLu(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(const Matrices m, Matrices::Of(c));
  c.SetOutput(0, c.shape(0));
  c.SetOutput(1, m.VectorsOf(m.diagonal()));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kFactoredTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([m](const RunContext& io) {
      std::copy_n(io.in<T>(0), m.batch.num_elements() * m.size(), io.out<T>(0));
      m.ForEach(io, m.diagonal(), [&](Pacer& pacer, int64_t matrix, int) {
        FactorLu<T>(pacer, {io.out<T>(0) + matrix * m.size(), m.rows, m.columns},
                    PivotSize::kSumOfParts, io.out<int32_t>(1) + matrix * m.diagonal());
      });
    });
  });
}

// _HloQr(a) is LAPACK's geqrf. It gives R with Householder reflectors below it, and their taus.
absl::Status PrepareQr(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(const Matrices m, Matrices::Of(c));
  c.SetOutput(0, c.shape(0));
  c.SetOutput(1, m.VectorsOf(m.diagonal()));
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.SetScratch(c.threads() * m.columns * SizeOf(c.input_type(0)));
  return VisitType<kFactoredTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([m](const RunContext& io) {
      std::copy_n(io.in<T>(0), m.batch.num_elements() * m.size(), io.out<T>(0));
      m.Sweep(io, m.diagonal(), [&](int64_t matrix, int64_t k, int worker) {
        T* a = io.out<T>(0) + matrix * m.size();
        const T tau = io.out<T>(1)[matrix * m.diagonal() + k] = MakeReflector(m, k, a);
        Reflect<T>(m, a, k, Eigen::numext::conj(tau), k + 1, a,
                   io.scratch<T>() + worker * m.columns);
      });
    });
  });
}

// _HloReflect(reflectors, taus) is LAPACK's orgqr: the first columns of the product of the
// reflectors that _HloQr gives, in the shape of `reflectors`.
absl::Status PrepareReflect(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(const Matrices m, Matrices::Of(c));
  const Shape& taus = c.shape(1);
  if (taus.rank() == 0 || !MayBeEqual(taus, m.VectorsOf(taus.back())) ||
      (IsKnown(m.diagonal()) && taus.back() > m.diagonal())) {
    return InvalidArgument("the taus ", taus, " do not fit the reflectors ", c.shape(0));
  }
  c.SetOutput(0, c.shape(0));
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.SetScratch(c.threads() * m.columns * SizeOf(c.input_type(0)));
  return VisitType<kFactoredTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([m, count = taus.back()](const RunContext& io) {
      const int64_t elements = m.batch.num_elements() * m.size();
      std::fill_n(io.out<T>(0), elements, T{0});
      for (T* q = io.out<T>(0); q < io.out<T>(0) + elements; q += m.size()) {
        for (int64_t i = 0; i < m.diagonal(); ++i) q[i * m.columns + i] = 1;
      }
      m.Sweep(io, count, [&](int64_t matrix, int64_t step, int worker) {
        const int64_t k = count - 1 - step;
        Reflect(m, io.in<T>(0) + matrix * m.size(), k, io.in<T>(1)[matrix * count + k], k,
                io.out<T>(0) + matrix * m.size(), io.scratch<T>() + worker * m.columns);
      });
    });
  });
}

}  // namespace

void RegisterHloFactorizations(OpRegistry& ops) {
  ops.Add("_HloLu", "T -> T, int32", PrepareLu).Where("T", kFactoredTypes);
  ops.Add("_HloQr", "T -> T, T", PrepareQr).Where("T", kFactoredTypes);
  ops.Add("_HloReflect", "T, T -> T", PrepareReflect).Where("T", kFactoredTypes);
}

}  // namespace tenon
