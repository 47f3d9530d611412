// Decomposing batches of real matrices. All work is in float64, since each element type would cost
// another copy of Eigen's solvers.
#include <algorithm>
#include <limits>

#include "Eigen/Eigenvalues"
#include "Eigen/LU"
#include "Eigen/QR"
#include "Eigen/SVD"
#include "ops/engines/parallel_try.h"
#include "ops/media/media_ops.h"
#include "ops/operand_shape.h"
#include "ops/scalar.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

using Matrix = Eigen::MatrixXd;
using Matrices = absl::InlinedVector<Matrix, 3>;
using Shapes = absl::InlinedVector<Shape, 3>;

enum class Task : uint8_t { kQr, kSvd, kEigen, kLu, kLeastSquares };

Matrix Load(const Tensor& matrices, int64_t index) {
  Matrix matrix(matrices.shape()[matrices.rank() - 2], matrices.shape().back());
  for (int64_t row = 0, at = index * matrix.size(); row < matrix.rows(); ++row) {
    for (int64_t column = 0; column < matrix.cols(); ++column, ++at) {
      matrix(row, column) = matrices.dtype() == DType::kFloat32 ? matrices.data<float>()[at]
                                                                : matrices.data<double>()[at];
    }
  }
  return matrix;
}

void Store(const Matrix& matrix, Tensor& to, int64_t index) {
  for (int64_t row = 0, at = index * matrix.size(); row < matrix.rows(); ++row) {
    for (int64_t column = 0; column < matrix.cols(); ++column, ++at) {
      const double value = matrix(row, column);
      if (to.dtype() == DType::kFloat32) to.mutable_data<float>()[at] = static_cast<float>(value);
      if (to.dtype() == DType::kFloat64) to.mutable_data<double>()[at] = value;
      if (to.dtype() == DType::kInt32) to.mutable_data<int32_t>()[at] = static_cast<int32_t>(value);
      if (to.dtype() == DType::kInt64) to.mutable_data<int64_t>()[at] = static_cast<int64_t>(value);
    }
  }
}

Matrix Nans(int64_t rows, int64_t columns) {
  return Matrix::Constant(rows, columns, std::numeric_limits<double>::quiet_NaN());
}

Matrices Qr(const Matrix& matrix, bool full) {
  const int64_t inner = full ? matrix.rows() : std::min(matrix.rows(), matrix.cols());
  if (matrix.size() == 0) return {Matrix::Identity(matrix.rows(), inner)};
  const Eigen::HouseholderQR<Matrix> qr(matrix);
  Matrix q = Matrix::Identity(matrix.rows(), inner);
  q.applyOnTheLeft(qr.householderQ());
  return {q, qr.matrixQR().topRows(inner).triangularView<Eigen::Upper>()};
}

Matrices Svd(const Matrix& matrix, bool vectors, bool full) {
  const int64_t rank = std::min(matrix.rows(), matrix.cols());
  const int64_t left = !vectors ? 0 : full ? matrix.rows() : rank;
  const int64_t right = !vectors ? 0 : full ? matrix.cols() : rank;
  if (rank == 0)
    return {{}, Matrix::Identity(matrix.rows(), left), Matrix::Identity(matrix.cols(), right)};
  if (!matrix.allFinite())
    return {Nans(rank, 1), Nans(matrix.rows(), left), Nans(matrix.cols(), right)};
  const unsigned wanted =
      full ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  const Eigen::JacobiSVD<Matrix> svd(matrix, vectors ? wanted : 0);
  if (!vectors) return {svd.singularValues()};
  return {svd.singularValues(), svd.matrixU(), svd.matrixV()};
}

absl::StatusOr<Matrices> Eigensystem(const Matrix& matrix, bool vectors) {
  if (matrix.size() == 0) return Matrices();
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(
      matrix, vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return InvalidArgument("its eigenvalues do not converge");
  return Matrices{solver.eigenvalues(), vectors ? solver.eigenvectors() : Matrix()};
}

absl::StatusOr<Matrices> Lu(const Matrix& matrix) {
  if (matrix.size() == 0) return Matrices();
  const Eigen::PartialPivLU<Matrix> lu(matrix);
  if (!(lu.matrixLU().diagonal().cwiseAbs().minCoeff() > 0))
    return InvalidArgument("it is not invertible");
  Matrix sources(matrix.rows(), 1);
  for (int64_t row = 0; row < matrix.rows(); ++row)
    sources(lu.permutationP().indices()[row]) = static_cast<double>(row);
  return Matrices{lu.matrixLU(), sources};
}

// The least of the best solutions. Singular values below `epsilon` of the largest count as zero.
Matrices LeastSquares(const Matrix& matrix, const Matrix& right, double damping, double epsilon) {
  if (matrix.size() == 0) return {Matrix::Zero(matrix.cols(), right.cols())};
  const Matrices svd = Svd(matrix, true, false);
  Matrix solution = svd[1].transpose() * right;
  for (int64_t i = 0; i < solution.rows(); ++i) {
    const double value = svd[0](i);
    const bool is_zero = value <= svd[0](0) * epsilon * static_cast<double>(solution.rows());
    solution.row(i) *= is_zero ? 0 : value / (value * value + damping);
  }
  return {svd[2] * solution};
}

struct Decomposition {
  Task task;
  bool vectors = true;
  bool full = false;
  bool is_damped = true;

  absl::StatusOr<Shapes> ResultShapes(const auto& c) const {
    const Shape& input = OperandShape(c, 0);
    if (input.rank() < 2) return InvalidArgument("the shape ", input, " is not that of matrices");
    const Shape batch = input.Slice(0, input.rank() - 2);
    const int64_t rows = input[batch.rank()];
    const int64_t columns = input.back();
    const int64_t rank = IsKnown(rows) && IsKnown(columns) ? std::min(rows, columns) : kUnknownSize;
    const auto each = [&](const Shape& one) {
      Shape all = batch;
      all.Append(one);
      return all;
    };
    // TensorFlow gives the vectors that it was not asked for as scalars.
    const auto vectors_of = [&](int64_t size) {
      return vectors ? each({size, full ? size : rank}) : Shape{};
    };
    if (task == Task::kQr) return Shapes{vectors_of(rows), each({full ? rows : rank, columns})};
    if (task == Task::kSvd) return Shapes{each({rank}), vectors_of(rows), vectors_of(columns)};
    if (task == Task::kLeastSquares) {
      const Shape& right = OperandShape(c, 1);
      if (right.rank() == 0 || !MayBeEqual(right, each({rows, right.back()}))) {
        return InvalidArgument("rhs ", right, " does not fit matrix ", input);
      }
      TENON_RETURN_IF_ERROR(CheckRank("l2_regularizer", OperandShape(c, 2), 0));
      return Shapes{each({columns, right.back()})};
    }
    if (!MayBeEqual(rows, columns))
      return InvalidArgument("the matrices ", input, " are not square");
    return task == Task::kLu ? Shapes{input, each({rows})} : Shapes{each({rows}), vectors_of(rows)};
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shapes shapes, ResultShapes(c));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shapes[i]);
    return absl::OkStatus();
  }

  absl::StatusOr<Matrices> Decompose(const ComputeContext& c, int64_t index) const {
    const Matrix matrix = Load(c.input(0), index);
    if (task == Task::kQr) return Qr(matrix, full);
    if (task == Task::kSvd) return Svd(matrix, vectors, full);
    if (task == Task::kEigen) return Eigensystem(matrix, vectors);
    if (task == Task::kLu) return Lu(matrix);
    const double damping = *c.input(2).data<double>();
    if (damping < 0) return InvalidArgument("l2_regularizer ", damping, " is negative");
    return LeastSquares(matrix, Load(c.input(1), index), is_damped ? damping : 0,
                        c.input_type(0) == DType::kFloat32
                            ? std::numeric_limits<float>::epsilon()
                            : std::numeric_limits<double>::epsilon());
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shapes shapes, ResultShapes(c));
    Tensor* results[3] = {};
    int64_t elements = 0;
    for (int i = 0; i < c.num_outputs(); ++i) {
      TENON_ASSIGN_OR_RETURN(results[i], c.AllocateOutput(i, shapes[i]));
      std::fill_n(results[i]->mutable_data(), results[i]->num_bytes(), std::byte{0});
      if (results[i]->rank() > 0) elements += results[i]->num_elements();
    }
    if (elements == 0) return absl::OkStatus();
    for (int i = 0; i < c.num_inputs(); ++i) elements += c.input(i).num_elements();
    const Shape& input = c.input(0).shape();
    const int64_t count = input.Product(0, input.rank() - 2);
    const int64_t each = elements / count;
    return ParallelTry(c, count, 500 + std::pow(each, 1.5), [&](int64_t begin, int64_t end) {
      constexpr size_t kCopies = 4;
      Reservation copies;
      TENON_RETURN_IF_ERROR(copies.GrowTo(kCopies * each * sizeof(double), c.allocator()));
      for (int64_t index = begin; index < end; ++index) {
        const absl::StatusOr<Matrices> parts = Decompose(c, index);
        if (!parts.ok()) return Annotate(parts.status(), "matrix ", index);
        for (size_t i = 0; i < parts->size(); ++i) Store((*parts)[i], *results[i], index);
      }
      return absl::OkStatus();
    });
  }
};

}  // namespace

void RegisterDecompositions(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, Task task) {
    return ops.Add(name, signature, Decomposition{task})
        .Where("T", {DType::kFloat32, DType::kFloat64});
  };
  add("Qr", "T -> q: T, r: T", Task::kQr).Attr("full_matrices", &Decomposition::full);
  add("Svd", "T -> s: T, u: T, v: T", Task::kSvd)
      .Attr("compute_uv", &Decomposition::vectors)
      .Attr("full_matrices", &Decomposition::full);
  add("SelfAdjointEigV2", "T -> e: T, v: T", Task::kEigen)
      .Attr("compute_v", &Decomposition::vectors);
  add("Lu", "T -> lu: T, p: index(output_idx_type=int32)", Task::kLu);
  add("MatrixSolveLs", "T, T, float64 -> T", Task::kLeastSquares)
      .Attr("fast", &Decomposition::is_damped);
}

}  // namespace tenon
