#include "ops/linalg/triangular.h"

#include <algorithm>
#include <complex>

#include "Eigen/Core"
#include "ops/engines/gemm.h"
#include "ops/engines/tiling.h"
#include "ops/simd/wide_vectors.h"

namespace tenon {
namespace {

// Up to this size, plain loops beat another halving.
constexpr int64_t kLargestPlain = 16;

// The tiles of a product, which stay in L2.
constexpr int64_t kTileRows = 96;
constexpr int64_t kTileDepth = 128;
constexpr int64_t kTileColumns = 256;

int64_t HalfOf(int64_t size) { return RoundUp(size / 2, kLargestPlain); }

template <typename T>
void SubtractTile(MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) {
  if constexpr (std::same_as<T, float>) {
    float negated[kTileRows * kTileDepth];
    for (int64_t i = 0; i < a.rows; ++i) {
      std::transform(&a(i, 0), &a(i, 0) + a.columns, negated + i * a.columns, std::negate());
    }
    Gemm({.m = c.rows, .k = a.columns, .n = c.columns, .b_stride = b.stride, .c_stride = c.stride})
        .RunRows({.a = negated, .b = b.data, .residual = c.data, .c = c.data}, c.rows);
  } else {
    const auto mapped = [](MatrixView<T> view) {
      using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
      return Eigen::Map<Rows, 0, Eigen::OuterStride<>>(view.data, view.rows, view.columns,
                                                       Eigen::OuterStride<>(view.stride));
    };
    mapped(c).noalias() -= mapped(a) * mapped(b);
  }
}

// C -= A B.
template <typename T>
void SubtractProduct(Pacer& pacer, MatrixView<T> a, MatrixView<T> b, MatrixView<T> c) {
  for (int64_t k = 0; k < a.columns; k += kTileDepth) {
    const int64_t depth = std::min(kTileDepth, a.columns - k);
    for (int64_t j = 0; j < c.columns; j += kTileColumns) {
      const int64_t width = std::min(kTileColumns, c.columns - j);
      for (int64_t i = 0; i < c.rows; i += kTileRows) {
        const int64_t height = std::min(kTileRows, c.rows - i);
        pacer.Spend(height * depth * (width + 4), 0.02 * sizeof(T));
        SubtractTile(a.Block(i, k, height, depth), b.Block(k, j, depth, width),
                     c.Block(i, j, height, width));
      }
    }
  }
}

// Solves for kCount columns, whose sums stay in registers.
template <int kCount, typename T>
void Substitute(Triangle triangle, MatrixView<T> matrix, MatrixView<T> right) {
  const bool is_upper = triangle == Triangle::kUpper;
  for (int64_t step = 0; step < matrix.rows; ++step) {
    const int64_t i = is_upper ? matrix.rows - 1 - step : step;
    T sums[kCount];
    std::copy_n(&right(i, 0), kCount, sums);
    for (int64_t solved = 0; solved < step; ++solved) {
      const int64_t k = is_upper ? matrix.rows - 1 - solved : solved;
      const T factor = matrix(i, k);
      for (int j = 0; j < kCount; ++j) sums[j] -= factor * right(k, j);
    }
    if (triangle != Triangle::kUnitLower) {
      for (T& sum : sums) sum /= matrix(i, i);
    }
    std::copy_n(sums, kCount, &right(i, 0));
  }
}

template <typename T>
void SolvePlainly(Pacer& pacer, Triangle triangle, MatrixView<T> matrix, MatrixView<T> right) {
  int64_t column = 0;
  const auto in_bands_of = [&]<int kCount>() {
    for (; column + kCount <= right.columns; column += kCount) {
      pacer.Spend(matrix.rows * matrix.rows, 1);
      const auto solve = [=, band = right.Block(0, column, right.rows, kCount)] {
        Substitute<kCount>(triangle, matrix, band);
      };
      if constexpr (kCount > 4) {
        simd::WithWideVectors(solve);
      } else {
        solve();
      }
    }
  };
  if constexpr (std::floating_point<T>) {
    in_bands_of.template operator()<16>();
    in_bands_of.template operator()<4>();
    in_bands_of.template operator()<3>();
    in_bands_of.template operator()<2>();
  }
  in_bands_of.template operator()<1>();
}

template <typename T>
struct LuFactorizer {
  // Factors some columns from the diagonal down. Those before them are done, and applied to them.
  void Factor(Interval columns) {
    if (columns.size() <= kLargestPlain) {
      pacer.Spend(matrix.rows * columns.size(), 10);
      for (int64_t k = columns.begin; k < columns.end; ++k) Eliminate(k, columns.end);
      return;
    }
    const int64_t half = HalfOf(columns.size());
    const int64_t first = columns.begin;
    const int64_t middle = first + half;
    const int64_t below = matrix.rows - middle;
    const MatrixView<T> top = matrix.Block(first, middle, half, columns.end - middle);
    Factor({first, middle});
    SolveTriangular(pacer, Triangle::kUnitLower, matrix.Block(first, first, half, half), top);
    SubtractProduct(pacer, matrix.Block(middle, first, below, half), top,
                    matrix.Block(middle, middle, below, top.columns));
    Factor({middle, columns.end});
  }

  // Makes column k a column of L, and updates the columns after it up to `end`.
  void Eliminate(int64_t k, int64_t end) {
    int64_t best = k;
    auto largest = SizeOfPivot(matrix(k, k));
    for (int64_t i = k + 1; i < matrix.rows; ++i) {
      const auto size = SizeOfPivot(matrix(i, k));
      best = size > largest ? i : best;
      largest = std::max(largest, size);
    }
    if (best != k) {
      std::swap_ranges(&matrix(k, 0), &matrix(k, 0) + matrix.columns, &matrix(best, 0));
    }
    swaps[k] = static_cast<int32_t>(best);
    const T* __restrict pivot_row = &matrix(k, 0);
    for (int64_t i = k + 1; i < matrix.rows; ++i) {
      T* __restrict row = &matrix(i, 0);
      const T factor = row[k] = largest != 0 ? row[k] / pivot_row[k] : row[k];
      for (int64_t j = k + 1; j < end; ++j) row[j] -= factor * pivot_row[j];
    }
  }

  auto SizeOfPivot(T value) const {
    const bool sums = !std::floating_point<T> && pivot_size == PivotSize::kSumOfParts;
    return sums ? std::abs(std::real(value)) + std::abs(std::imag(value)) : std::abs(value);
  }

  Pacer& pacer;
  const MatrixView<T> matrix;
  const PivotSize pivot_size;
  int32_t* const swaps;
};

template <typename T>
bool FactorCholeskyPlainly(MatrixView<T> matrix) {
  for (int64_t j = 0; j < matrix.rows; ++j) {
    for (int64_t i = j; i < matrix.rows; ++i) {
      T rest = matrix(i, j);
      for (int64_t k = 0; k < j; ++k) rest -= matrix(i, k) * Eigen::numext::conj(matrix(j, k));
      if (i == j && std::real(rest) <= 0) return false;
      matrix(i, j) = i == j ? T(std::sqrt(std::real(rest))) : rest / std::real(matrix(j, j));
    }
  }
  return true;
}

template <typename T>
void CopyAdjoint(Pacer& pacer, MatrixView<T> from, MatrixView<T> to) {
  for (int64_t i = 0; i < from.rows; ++i) {
    pacer.Spend(from.columns, 2);
    for (int64_t j = 0; j < from.columns; ++j) to(j, i) = Eigen::numext::conj(from(i, j));
  }
}

}  // namespace

template <typename T>
void SolveTriangular(Pacer& pacer, Triangle triangle, MatrixView<T> matrix, MatrixView<T> right) {
  if (matrix.rows <= 2 * kLargestPlain) return SolvePlainly(pacer, triangle, matrix, right);
  Interval first = {0, HalfOf(matrix.rows)};
  Interval second = {first.end, matrix.rows};
  if (triangle == Triangle::kUpper) std::swap(first, second);
  const auto block = [&](Interval rows, Interval columns) {
    return matrix.Block(rows.begin, columns.begin, rows.size(), columns.size());
  };
  const auto unknowns = [&](Interval rows) {
    return right.Block(rows.begin, 0, rows.size(), right.columns);
  };
  SolveTriangular(pacer, triangle, block(first, first), unknowns(first));
  SubtractProduct(pacer, block(second, first), unknowns(first), unknowns(second));
  SolveTriangular(pacer, triangle, block(second, second), unknowns(second));
}

template <typename T>
void FactorLu(Pacer& pacer, MatrixView<T> matrix, PivotSize pivot_size, int32_t* swaps) {
  const int64_t size = std::min(matrix.rows, matrix.columns);
  LuFactorizer<T>{pacer, matrix, pivot_size, swaps}.Factor({0, size});
  if (size == matrix.columns) return;
  SolveTriangular(pacer, Triangle::kUnitLower, matrix.Block(0, 0, size, size),
                  matrix.Block(0, size, size, matrix.columns - size));
}

template <typename T>
bool FactorCholesky(Pacer& pacer, MatrixView<T> matrix) {
  if (matrix.rows <= kLargestPlain) return FactorCholeskyPlainly(matrix);
  const int64_t half = HalfOf(matrix.rows);
  const int64_t rest = matrix.rows - half;
  const MatrixView<T> corner = matrix.Block(0, 0, half, half);
  const MatrixView<T> below = matrix.Block(half, 0, rest, half);
  const MatrixView<T> beside = matrix.Block(0, half, half, rest);
  if (!FactorCholesky(pacer, corner)) return false;
  CopyAdjoint(pacer, below, beside);
  SolveTriangular(pacer, Triangle::kLower, corner, beside);
  CopyAdjoint(pacer, beside, below);
  for (int64_t row = 0; row < rest; row += kTileRows) {  // Little more than the lower triangle.
    const int64_t height = std::min(kTileRows, rest - row);
    SubtractProduct(pacer, below.Block(row, 0, height, half),
                    beside.Block(0, 0, half, row + height),
                    matrix.Block(half + row, half, height, row + height));
  }
  return FactorCholesky(pacer, matrix.Block(half, half, rest, rest));
}

template void SolveTriangular(Pacer&, Triangle, MatrixView<float>, MatrixView<float>);
template void FactorLu(Pacer&, MatrixView<float>, PivotSize, int32_t*);
template bool FactorCholesky(Pacer&, MatrixView<float>);
template void SolveTriangular(Pacer&, Triangle, MatrixView<double>, MatrixView<double>);
template void FactorLu(Pacer&, MatrixView<double>, PivotSize, int32_t*);
template bool FactorCholesky(Pacer&, MatrixView<double>);
template void SolveTriangular(Pacer&, Triangle, MatrixView<std::complex<float>>,
                              MatrixView<std::complex<float>>);
template void FactorLu(Pacer&, MatrixView<std::complex<float>>, PivotSize, int32_t*);
template bool FactorCholesky(Pacer&, MatrixView<std::complex<float>>);
template void SolveTriangular(Pacer&, Triangle, MatrixView<std::complex<double>>,
                              MatrixView<std::complex<double>>);
template void FactorLu(Pacer&, MatrixView<std::complex<double>>, PivotSize, int32_t*);
template bool FactorCholesky(Pacer&, MatrixView<std::complex<double>>);

}  // namespace tenon
