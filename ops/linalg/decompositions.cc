// Decomposing batches of real matrices into orthogonal factors.
#include <algorithm>
#include <array>
#include <limits>

#include "ops/engines/pacer.h"
#include "ops/engines/parallel_try.h"
#include "ops/linalg/linalg_ops.h"
#include "ops/linalg/orthogonal.h"
#include "ops/operands.h"
#include "ops/sizes.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

using Matrix = Eigen::MatrixXd;
using Matrices = std::array<Matrix, 3>;
using Shapes = absl::InlinedVector<Shape, 3>;

enum class Task : uint8_t { kQr, kSvd, kEigen, kLeastSquares };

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
    }
  }
}

// The results of one matrix. Those that an op lacks, or was not asked for, are empty.
Matrices Listed(Matrix first, Matrix second = {}, Matrix third = {}) {
  return {std::move(first), std::move(second), std::move(third)};
}

Matrix Nans(int64_t rows, int64_t columns) {
  return Matrix::Constant(rows, columns, std::numeric_limits<double>::quiet_NaN());
}

Matrices Qr(Pacer& pacer, Matrix matrix, Basis basis) {
  QrFactors factors = FactorQr(pacer, std::move(matrix), basis);
  return Listed(std::move(factors.q), std::move(factors.r));
}

Matrices Svd(Pacer& pacer, Matrix matrix, Basis basis) {
  const int64_t rows = matrix.rows();
  const int64_t columns = matrix.cols();
  const int64_t rank = std::min(rows, columns);
  const auto count = [&](int64_t size) {
    return basis == Basis::kNone ? 0 : basis == Basis::kFull ? size : rank;
  };
  if (rank == 0) {
    return Listed(Matrix(), Matrix::Identity(rows, count(rows)),
                  Matrix::Identity(columns, count(columns)));
  }
  if (!matrix.allFinite())
    return Listed(Nans(rank, 1), Nans(rows, count(rows)), Nans(columns, count(columns)));
  SingularSystem system = FindSingularSystem(pacer, std::move(matrix), basis);
  return Listed(system.values, std::move(system.left), std::move(system.right));
}

absl::StatusOr<Matrices> SymmetricEigen(Pacer& pacer, Matrix matrix, Basis basis) {
  std::optional<Eigensystem> system = FindEigensystem(pacer, std::move(matrix), basis);
  if (!system) return InvalidArgument("its eigenvalues do not converge");
  return Listed(system->values, std::move(system->vectors));
}

// The least of the best solutions. Singular values below `epsilon` of the largest count as zero.
Matrices LeastSquares(Pacer& pacer, const Matrix& matrix, const Matrix& right, double damping,
                      double epsilon) {
  Matrix solution = Matrix::Zero(matrix.cols(), right.cols());
  if (matrix.size() == 0) return Listed(std::move(solution));
  const Matrices svd = Svd(pacer, matrix, Basis::kThin);
  const Matrix& values = svd[0];
  for (int64_t i = 0; i < values.rows(); ++i) {
    if (values(i) <= values(0) * epsilon * static_cast<double>(values.rows())) break;
    const double gain = values(i) / (values(i) * values(i) + damping);
    for (int64_t j = 0; j < right.cols(); ++j) {
      pacer.Spend(matrix.rows() + matrix.cols(), 0.5);
      solution.col(j) += gain * svd[1].col(i).dot(right.col(j)) * svd[2].col(i);
    }
  }
  return Listed(std::move(solution));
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
    return Shapes{each({rows}), vectors_of(rows)};
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shapes shapes, ResultShapes(c));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shapes[i]);
    return absl::OkStatus();
  }

  absl::StatusOr<Matrices> Decompose(const ComputeContext& c, int64_t index) const {
    Pacer pacer(c);
    Matrix matrix = Load(c.input(0), index);
    const Basis basis = !vectors ? Basis::kNone : full ? Basis::kFull : Basis::kThin;
    if (task == Task::kQr) return Qr(pacer, std::move(matrix), basis);
    if (task == Task::kSvd) return Svd(pacer, std::move(matrix), basis);
    if (task == Task::kEigen) return SymmetricEigen(pacer, std::move(matrix), basis);
    const double damping = *c.input(2).data<double>();
    if (damping < 0) return InvalidArgument("l2_regularizer ", damping, " is negative");
    // Only TensorFlow's slow method judges the rank, and does so in the operand's precision.
    return LeastSquares(pacer, matrix, Load(c.input(1), index), is_damped ? damping : 0,
                        c.input_type(0) == DType::kFloat32 && !is_damped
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
    return ParallelTry(c, count, 500 + 2 * std::pow(each, 1.5), [&](int64_t begin, int64_t end) {
      constexpr size_t kCopies = 4;
      Reservation copies;
      TENON_RETURN_IF_ERROR(copies.GrowTo(kCopies * each * sizeof(double), c.allocator()));
      for (int64_t index = begin; index < end; ++index) {
        const absl::StatusOr<Matrices> parts = Decompose(c, index);
        if (!parts.ok()) return Annotate(parts.status(), "matrix ", index);
        for (int i = 0; i < c.num_outputs(); ++i) Store((*parts)[i], *results[i], index);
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

  add("MatrixSolveLs", "T, T, float64 -> T", Task::kLeastSquares)
      .Attr("fast", &Decomposition::is_damped);
}

}  // namespace tenon
