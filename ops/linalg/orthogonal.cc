#include "ops/linalg/orthogonal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "Eigen/Householder"
#include "Eigen/SVD"
#include "ops/simd/wide_vectors.h"

namespace tenon {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr double kNanosPerElement = 0.5;

// A loop that is shorter than this does not repay the call for wide vectors.
constexpr int64_t kLanes = 16;

template <typename Body>
void ForEachElement(int64_t count, Body body) {
  const auto loop = [=] {
    for (int64_t i = 0; i < count; ++i) body(i);
  };
  count <= kLanes ? loop() : simd::WithWideVectors(loop);
}

double Dot(const double* a, const double* b, int64_t count) {
  if (count < kLanes) return std::inner_product(a, a + count, b, 0.0);
  return simd::WithWideVectors([=] {
    double sums[kLanes] = {};  // Independent sums, which the compiler makes vectors.
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      for (int64_t j = 0; j < kLanes; ++j) sums[j] += a[i + j] * b[i + j];
    }
    return std::reduce(sums, sums + kLanes) + std::inner_product(a + i, a + count, b + i, 0.0);
  });
}

void AddMultiple(double factor, const double* from, double* to, int64_t count) {
  ForEachElement(count, [=](int64_t i) { to[i] += factor * from[i]; });
}

// The slow care of std::hypot is needed only where the squares leave the normal numbers.
double Length(double x, double y) {
  const double square = x * x + y * y;
  return std::isnormal(square * kEpsilon) ? std::sqrt(square) : std::hypot(x, y);
}

struct Rotation {
  void Turn(double& x, double& y) const {
    y = std::exchange(x, cosine * x - sine * y) * sine + cosine * y;
  }

  void TurnColumns(Matrix& matrix, int64_t first, int64_t second) const {
    if (matrix.size() == 0) return;
    ForEachElement(matrix.rows(), [*this, x = &matrix(0, first),
                                   y = &matrix(0, second)](int64_t i) { Turn(x[i], y[i]); });
  }

  double cosine;
  double sine;
};

// A product of Householder's reflections. The kth changes the rows from k + shift on. Its vector
// has a 1 there, and the rest lies below that place in column k of `packed`.
struct Reflections {
  // So many are applied to one column while it is in the cache.
  static constexpr int64_t kPanel = 32;

  Reflections(Matrix matrix, int64_t count, int64_t first_row)
      : packed(std::move(matrix)), scales(count), shift(first_row) {}

  // Makes the kth the one that clears its own column, and gives the element that is left.
  double Make(int64_t k) {
    auto column = packed.col(k).tail(packed.rows() - k - shift);
    // Squares that overflowed or were flushed to zero would leave it no reflection.
    const double largest = column.cwiseAbs().maxCoeff();
    const double unit = std::isnormal(largest) ? largest : 1;
    column /= unit;
    double left = 0;
    column.makeHouseholderInPlace(scales[k], left);
    return left * unit;
  }

  void Reflect(Pacer& pacer, int64_t k, double* column) const {
    const int64_t count = packed.rows() - k - shift - 1;
    const double* rest = &packed(k + shift, k) + 1;
    double* part = column + k + shift;
    pacer.Spend(count + 1, kNanosPerElement);
    if (scales[k] == 0) return;
    const double amount = scales[k] * (*part + Dot(rest, part + 1, count));
    *part -= amount;
    AddMultiple(-amount, rest, part + 1, count);
  }

  // Their product times `target`. The first columns of the identity are spared most reflections.
  Matrix Times(Pacer& pacer, Matrix target, bool is_identity) const {
    for (int64_t end = scales.size(); end > 0; end -= kPanel) {
      for (int64_t j = 0; j < target.cols(); ++j) {
        const int64_t last = is_identity ? std::min(end - 1, j - shift) : end - 1;
        for (int64_t k = last; k >= std::max<int64_t>(end - kPanel, 0); --k) {
          Reflect(pacer, k, &target(0, j));
        }
      }
    }
    return target;
  }

  Matrix FirstColumns(Pacer& pacer, int64_t count) const {
    return Times(pacer, Matrix::Identity(packed.rows(), count), /*is_identity=*/true);
  }

  Matrix packed;
  Vector scales;
  int64_t shift;
};

// Their product is Q, and R is the upper triangle of what they are packed in.
Reflections Triangulate(Pacer& pacer, Matrix matrix) {
  const int64_t count = std::min(matrix.rows(), matrix.cols());
  Reflections q(std::move(matrix), count, 0);
  for (int64_t first = 0; first < count; first += Reflections::kPanel) {
    const int64_t end = std::min(count, first + Reflections::kPanel);
    for (int64_t j = first; j < q.packed.cols(); ++j) {
      for (int64_t k = first; k < std::min(j, end); ++k) q.Reflect(pacer, k, &q.packed(0, j));
      if (j < end) q.packed(j, j) = q.Make(j);
    }
  }
  return q;
}

struct Tridiagonal {
  // Whether the elements on both sides of beside[i] have come apart. The matrix is scaled to 1.
  bool SplitsAt(int64_t i) {
    const double ratio = beside[i] / kEpsilon;
    if (ratio * ratio <= std::abs(diagonal[i]) + std::abs(diagonal[i + 1])) beside[i] = 0;
    return beside[i] == 0;
  }

  // One implicit QR step with Wilkinson's shift, on the rows from `first` to `last`.
  void Step(Pacer& pacer, int64_t first, int64_t last, Matrix& vectors) {
    const double gap = (diagonal[last - 1] - diagonal[last]) / 2;
    const double link = beside[last - 1];
    const double radius = Length(gap, link);
    double lead =
        diagonal[first] - diagonal[last] + link * (link / (gap + (gap < 0 ? -radius : radius)));
    double bulge = beside[first];
    for (int64_t k = first; k < last && bulge != 0; ++k) {
      pacer.Spend(vectors.rows() + 50, kNanosPerElement);
      const double length = Length(lead, bulge);
      const Rotation rotation{lead / length, -bulge / length};
      if (k > first) beside[k - 1] = length;
      double mirrored = beside[k];
      rotation.Turn(diagonal[k], mirrored);
      rotation.Turn(beside[k], diagonal[k + 1]);
      rotation.Turn(diagonal[k], beside[k]);
      rotation.Turn(mirrored, diagonal[k + 1]);
      lead = beside[k];
      bulge = 0;
      if (k + 1 < last) rotation.Turn(bulge, beside[k + 1]);
      rotation.TurnColumns(vectors, k, k + 1);
    }
  }

  bool Diagonalize(Pacer& pacer, Matrix& vectors) {
    int64_t steps_left = 30 * diagonal.size();
    for (int64_t last = diagonal.size() - 1; last > 0;) {
      int64_t first = last;
      while (first > 0 && !SplitsAt(first - 1)) --first;
      if (first == last) {
        --last;
      } else if (--steps_left >= 0) {
        Step(pacer, first, last, vectors);
      } else {
        return false;
      }
    }
    return true;
  }

  Vector diagonal;
  Vector beside;
};

// Reflects the symmetric matrix in the lower triangle of `q.packed` from both sides.
Tridiagonal Tridiagonalize(Pacer& pacer, Reflections& q) {
  Matrix& matrix = q.packed;
  Vector beside(q.scales.size());
  Vector product(matrix.rows());
  for (int64_t k = 0; k < beside.size(); ++k) {
    const int64_t size = beside.size() - k;
    beside[k] = q.Make(k);
    double* v = &matrix(k + 1, k);
    double* w = product.data();
    v[0] = 1;
    std::fill_n(w, size, 0.0);
    for (int64_t j = 0; j < size; ++j) {
      pacer.Spend(size - j, 2 * kNanosPerElement);
      const double* column = &matrix(k + 1 + j, k + 1 + j);
      w[j] += q.scales[k] * Dot(column, v + j, size - j);
      AddMultiple(q.scales[k] * v[j], column + 1, w + j + 1, size - j - 1);
    }
    AddMultiple(-q.scales[k] / 2 * Dot(w, v, size), v, w, size);
    for (int64_t j = 0; j < size; ++j) {
      double* column = &matrix(k + 1 + j, k + 1 + j);
      AddMultiple(-v[j], w + j, column, size - j);
      AddMultiple(-w[j], v + j, column, size - j);
    }
  }
  return {matrix.diagonal(), std::move(beside)};
}

// Makes the values rise, and moves the columns of each matrix that has any with them.
void SortWithColumns(Pacer& pacer, Vector& values, std::initializer_list<Matrix*> matrices) {
  for (int64_t i = 0; i < values.size(); ++i) {
    pacer.Spend(values.size(), 1);
    const int64_t least = std::min_element(values.begin() + i, values.end()) - values.begin();
    std::swap(values[i], values[least]);
    for (Matrix* matrix : matrices) {
      if (matrix->size() > 0) matrix->col(i).swap(matrix->col(least));
    }
  }
}

// Divides by the largest magnitude, so that no square overflows, and gives that.
double Normalize(Matrix& matrix) {
  const double largest = matrix.cwiseAbs().maxCoeff();
  if (largest > 0) matrix /= largest;
  return largest;
}

// Hestenes' method: turns pairs of columns, and those of `turns` alike, until all are orthogonal.
// Gives their lengths.
Vector Orthogonalize(Pacer& pacer, Matrix& matrix, Matrix& turns) {
  constexpr int kMostSweeps = 60;  // About ten do.
  const int64_t size = matrix.cols();
  const auto dot = [&](int64_t i, int64_t j) { return Dot(&matrix(0, i), &matrix(0, j), size); };
  const double tolerance = kEpsilon * std::sqrt(static_cast<double>(size));
  Vector lengths(size);
  for (int64_t i = 0; i < size; ++i) lengths[i] = std::sqrt(dot(i, i));
  bool has_turned = true;
  for (int sweep = 0; sweep < kMostSweeps && std::exchange(has_turned, false); ++sweep) {
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = i + 1; j < size; ++j) {
        pacer.Spend(size + 50, 2 * kNanosPerElement);
        // The matrix is scaled to 1, so such columns hold only rounding errors.
        const auto [shorter, longer] = std::minmax(lengths[i], lengths[j]);
        if (longer <= kEpsilon || shorter <= kEpsilon * kEpsilon) continue;
        const double product = dot(i, j);
        if (std::abs(product) <= tolerance * shorter * longer) continue;
        const double cotangent =
            (lengths[j] - lengths[i]) * (lengths[j] + lengths[i]) / (2 * product);
        const double tangent = 1 / (cotangent + std::copysign(Length(1.0, cotangent), cotangent));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        for (Matrix* turned : {&matrix, &turns})
          Rotation{cosine, cosine * tangent}.TurnColumns(*turned, i, j);
        for (const int64_t k : {i, j}) lengths[k] = std::sqrt(dot(k, k));
        has_turned = true;
      }
    }
  }
  return lengths;
}

// With A = Q R, and R' J = W for turns J and orthogonal columns W, A is (Q J) W'.
SingularSystem SingularSystemOfTall(Pacer& pacer, Matrix matrix, Basis basis) {
  const int64_t rows = matrix.rows();
  const int64_t size = matrix.cols();
  const double scale = Normalize(matrix);
  const Reflections q = Triangulate(pacer, std::move(matrix));
  Matrix columns = q.packed.topRows(size).transpose().triangularView<Eigen::Lower>();
  Matrix turns = Matrix::Identity(size, basis == Basis::kNone ? 0 : size);
  Vector negated = -Orthogonalize(pacer, columns, turns);
  SortWithColumns(pacer, negated, {&columns, &turns});
  SingularSystem system{negated * -scale};
  if (basis == Basis::kNone) return system;

  system.left = Matrix::Identity(rows, basis == Basis::kFull ? rows : size);
  system.left.topLeftCorner(size, size) = turns;
  system.left = q.Times(pacer, std::move(system.left), /*is_identity=*/false);
  // Unlike dividing by their lengths, this finds directions for the columns that are zero too.
  const Reflections directions = Triangulate(pacer, std::move(columns));
  system.right = directions.FirstColumns(pacer, size);
  for (int64_t i = 0; i < size; ++i) {
    if (directions.packed(i, i) < 0) system.right.col(i) *= -1;
  }
  return system;
}

}  // namespace

QrFactors FactorQr(Pacer& pacer, Matrix matrix, Basis basis) {
  const int64_t inner =
      basis == Basis::kFull ? matrix.rows() : std::min(matrix.rows(), matrix.cols());
  const Reflections q = Triangulate(pacer, std::move(matrix));
  return {q.FirstColumns(pacer, inner), q.packed.topRows(inner).triangularView<Eigen::Upper>()};
}

std::optional<Eigensystem> FindEigensystem(Pacer& pacer, Matrix matrix, Basis basis) {
  const int64_t size = matrix.rows();
  if (size <= 1)
    return Eigensystem{matrix.diagonal(), Matrix::Ones(size, basis == Basis::kNone ? 0 : size)};
  matrix.triangularView<Eigen::StrictlyUpper>().setZero();
  if (!matrix.allFinite()) return std::nullopt;
  const double scale = Normalize(matrix);
  Reflections q(std::move(matrix), size - 1, 1);
  Tridiagonal tridiagonal = Tridiagonalize(pacer, q);
  Matrix vectors = q.FirstColumns(pacer, basis == Basis::kNone ? 0 : size);
  if (!tridiagonal.Diagonalize(pacer, vectors)) return std::nullopt;
  SortWithColumns(pacer, tridiagonal.diagonal, {&vectors});
  return Eigensystem{tridiagonal.diagonal * scale, std::move(vectors)};
}

SingularSystem FindSingularSystem(Pacer& pacer, Matrix matrix, Basis basis) {
  // TensorFlow gives a narrow matrix to this solver of Eigen's, so its vectors get the same signs.
  constexpr int64_t kWidestNarrow = 15;
  constexpr int64_t kMostQuickElements = 1 << 20;
  const int64_t shorter = std::min(matrix.rows(), matrix.cols());
  const int64_t longer = std::max(matrix.rows(), matrix.cols());
  if (shorter <= kWidestNarrow &&
      longer <= kMostQuickElements / (basis == Basis::kFull ? longer : shorter)) {
    if (basis == Basis::kNone) return {Eigen::JacobiSVD<Matrix>(matrix).singularValues()};
    const Eigen::JacobiSVD<Matrix> svd(matrix, basis == Basis::kFull
                                                   ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                                   : Eigen::ComputeThinU | Eigen::ComputeThinV);
    return {svd.singularValues(), svd.matrixU(), svd.matrixV()};
  }
  if (matrix.rows() >= matrix.cols()) return SingularSystemOfTall(pacer, std::move(matrix), basis);
  matrix = Matrix(matrix.transpose());
  SingularSystem system = SingularSystemOfTall(pacer, std::move(matrix), basis);
  system.left.swap(system.right);
  return system;
}

}  // namespace tenon
