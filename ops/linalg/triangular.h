// Triangular factors, and solving with them, for float32, float64 and the complex types. Eigen has
// these too, but cannot be interrupted. Each halves its matrix, so most of the work is in products.
#ifndef TENON_OPS_LINALG_TRIANGULAR_H_
#define TENON_OPS_LINALG_TRIANGULAR_H_

#include <cstdint>

#include "ops/engines/pacer.h"

namespace tenon {

// Part of a row-major matrix.
template <typename T>
struct MatrixView {
  T& operator()(int64_t row, int64_t column) const { return data[row * stride + column]; }

  MatrixView Block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {data + row * stride + column, height, width, stride};
  }

  T* data;
  int64_t rows;
  int64_t columns;
  int64_t stride = columns;
};

// The part of a square matrix that counts. The diagonal of kUnitLower is taken to be ones.
enum class Triangle : uint8_t { kLower, kUnitLower, kUpper };

// Replaces `right` by the X for which `matrix` X = `right`.
template <typename T>
void SolveTriangular(Pacer& pacer, Triangle triangle, MatrixView<T> matrix, MatrixView<T> right);

// How the size of a complex pivot is measured: as TensorFlow does, or as LAPACK does.
enum class PivotSize : uint8_t { kModulus, kSumOfParts };

// Replaces a matrix by kUnitLower and kUpper factors, with partial pivoting. For each k along the
// diagonal in turn, it swaps the rows k and swaps[k].
template <typename T>
void FactorLu(Pacer& pacer, MatrixView<T> matrix, PivotSize pivot_size, int32_t* swaps);

// Replaces the lower triangle of a Hermitian matrix by its Cholesky factor, and spoils the upper
// one. False if it is not positive definite.
template <typename T>
bool FactorCholesky(Pacer& pacer, MatrixView<T> matrix);

}  // namespace tenon

#endif  // TENON_OPS_LINALG_TRIANGULAR_H_
