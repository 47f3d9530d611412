// Factoring batches of square matrices, and solving with them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "Eigen/Cholesky"
#include "Eigen/LU"
#include "ops/engines/broadcast.h"
#include "ops/engines/broadcast_index.h"
#include "ops/engines/parallel_try.h"
#include "ops/media/media_ops.h"
#include "ops/operand_shape.h"
#include "ops/simd/half.h"
#include "ops/visit_type.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

constexpr TypeSet kSolverTypes = kComplexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

enum class Task : uint8_t {
  kCholesky,
  kDeterminant,
  kLogDeterminant,
  kInverse,
  kSolve,
  kTriangularSolve
};

// One thread's solver. All work is on copies of one matrix type, so that Eigen's kernels, which
// are slow to compile, are instantiated once for each element type.
template <typename T>
class Solver {
 public:
  Solver(int64_t size, int64_t columns) : size_(size), columns_(columns) {}

  void Load(const T* matrix, bool adjoint) {
    matrix_ = Eigen::Map<const Rows>(matrix, size_, size_);
    if (adjoint) matrix_.adjointInPlace();
  }

  // As in TensorFlow, a matrix that is not positive definite gives NaNs.
  void Cholesky(T* out) {
    if (Eigen::LLT<Eigen::Ref<Matrix>>(matrix_).info() != Eigen::Success) {
      matrix_.setConstant(std::numeric_limits<Real>::quiet_NaN());
    }
    Eigen::Map<Rows>(out, size_, size_) = matrix_.template triangularView<Eigen::Lower>();
  }

  // The sign, and the logarithm of the magnitude.
  std::pair<T, T> LogDeterminant() {
    if (size_ == 0) return {1, 0};
    lu_.compute(matrix_);
    T sign = static_cast<Real>(lu_.permutationP().determinant());
    Real logarithm = 0;
    for (const T pivot : lu_.matrixLU().diagonal()) {
      sign *= pivot / std::abs(pivot);
      logarithm += std::log(std::abs(pivot));
    }
    if (std::isfinite(logarithm)) return {sign, logarithm};
    constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
    return {0, logarithm > 0 ? kInfinity : -kInfinity};
  }

  // A null `right` is the identity. False if the matrix is singular.
  bool Solve(const T* right, T* out) {
    lu_.compute(matrix_);
    if (!(lu_.matrixLU().diagonal().cwiseAbs().minCoeff() > 0)) return false;
    Eigen::Map<Rows> rows(out, size_, columns_);
    rows.setZero();
    for (int64_t row = 0; row < size_; ++row) {
      T* place = out + lu_.permutationP().indices()[row] * columns_;
      if (right == nullptr) {
        place[row] = 1;
      } else {
        std::copy_n(right + row * columns_, columns_, place);
      }
    }
    if (size_ <= kLargestUnblocked) {
      Substitute(out);
      return true;
    }
    solution_ = rows;
    lu_.matrixLU().template triangularView<Eigen::UnitLower>().solveInPlace(solution_);
    lu_.matrixLU().template triangularView<Eigen::Upper>().solveInPlace(solution_);
    rows = solution_;
    return true;
  }

  void SolveTriangular(bool lower, const T* right, T* out) {
    solution_ = Eigen::Map<const Rows>(right, size_, columns_);
    if (lower) {
      std::as_const(matrix_).template triangularView<Eigen::Lower>().solveInPlace(solution_);
    } else {
      std::as_const(matrix_).template triangularView<Eigen::Upper>().solveInPlace(solution_);
    }
    Eigen::Map<Rows>(out, size_, columns_) = solution_;
  }

 private:
  using Real = Eigen::NumTraits<T>::Real;
  using Matrix = Eigen::MatrixX<T>;
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  // Up to here, the packing in Eigen's blocked solver costs more than it saves.
  static constexpr int64_t kLargestUnblocked = 48;

  // Solves in place with both factors, eight columns at a time where it can.
  void Substitute(T* out) const {
    int64_t column = 0;
    for (; column + 8 <= columns_; column += 8) SubstituteColumns<8>(out + column);
    for (; column < columns_; ++column) SubstituteColumns<1>(out + column);
  }

  template <int kCount>
  void SubstituteColumns(T* first) const {
    using Part = Eigen::Array<T, kCount, 1>;
    const auto row = [&](int64_t i) { return Eigen::Map<Part>(first + i * columns_); };
    const auto remainder = [&](int64_t i, int64_t begin, int64_t end) {
      Part sum = row(i);
      for (int64_t k = begin; k < end; ++k) sum -= lu_.matrixLU()(i, k) * row(k);
      return sum;
    };
    for (int64_t i = 1; i < size_; ++i) row(i) = remainder(i, 0, i);
    for (int64_t i = size_ - 1; i >= 0; --i)
      row(i) = remainder(i, i + 1, size_) / lu_.matrixLU()(i, i);
  }

  int64_t size_;
  int64_t columns_;
  Matrix matrix_;
  Matrix solution_;
  Eigen::PartialPivLU<Matrix> lu_;
};

Shape BatchOf(const Shape& matrices) { return matrices.Slice(0, matrices.rank() - 2); }

// The matrix of `operand` that broadcasting puts at `index` of `batch`.
template <typename T>
const T* MatrixAt(const Tensor& operand, const Shape& batch, int64_t index) {
  const Shape& shape = operand.shape();
  const int64_t size = shape.Product(shape.rank() - 2, shape.rank());
  return operand.data<T>() + BroadcastIndex(BatchOf(shape), batch, index) * size;
}

struct LinearAlgebra {
  Task task;
  bool adjoint = false;
  bool lower = true;

  bool IsDeterminant() const { return task == Task::kDeterminant || task == Task::kLogDeterminant; }

  absl::StatusOr<Shape> ResultShape(const auto& c) const {
    const Shape& matrix = OperandShape(c, 0);
    if (matrix.rank() < 2 || !MayBeEqual(matrix.back(), matrix[matrix.rank() - 2])) {
      return InvalidArgument("the shape ", matrix, " is not that of square matrices");
    }
    if (c.num_inputs() == 1) return IsDeterminant() ? BatchOf(matrix) : matrix;
    const Shape& right = OperandShape(c, 1);
    std::optional<Shape> result;
    if (right.rank() >= 2 && MayBeEqual(right[right.rank() - 2], matrix.back()) &&
        (task == Task::kTriangularSolve || MayBeEqual(BatchOf(right), BatchOf(matrix)))) {
      result = BroadcastShapes(BatchOf(matrix), BatchOf(right));
    }
    if (!result) return InvalidArgument("rhs ", right, " does not fit matrix ", matrix);
    result->Append(right.Slice(right.rank() - 2));
    return *result;
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, ResultShape(c));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status RunSome(const ComputeContext& c, const Tensor& matrices,
                       std::span<Tensor* const, 2> results, const Shape& batch, int64_t begin,
                       int64_t end) const {
    const int64_t size = c.input(0).shape().back();
    const int64_t columns = IsDeterminant() ? 0 : results[0]->shape().back();
    Reservation copies;
    TENON_RETURN_IF_ERROR(copies.GrowTo(size * (2 * size + columns) * sizeof(T), c.allocator()));
    Solver<T> solver(size, columns);
    for (int64_t i = begin; i < end; ++i) {
      solver.Load(MatrixAt<T>(matrices, batch, i), adjoint);
      const T* right = c.num_inputs() > 1 ? MatrixAt<T>(c.input(1), batch, i) : nullptr;
      T* out = results[0]->mutable_data<T>() + i * (IsDeterminant() ? 1 : size * columns);
      if (task == Task::kCholesky) {
        solver.Cholesky(out);
      } else if (task == Task::kDeterminant) {
        const auto [sign, logarithm] = solver.LogDeterminant();
        *out = sign * std::exp(logarithm);
      } else if (task == Task::kLogDeterminant) {
        std::tie(*out, results[1]->mutable_data<T>()[i]) = solver.LogDeterminant();
      } else if (task == Task::kTriangularSolve) {
        solver.SolveTriangular(lower != adjoint, right, out);
      } else if (!solver.Solve(right, out)) {
        return InvalidArgument("matrix ", i, " is not invertible");
      }
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, ResultShape(c));
    Tensor* results[2] = {};
    for (int i = 0; i < c.num_outputs(); ++i) {
      TENON_ASSIGN_OR_RETURN(results[i], c.AllocateOutput(i, shape));
    }
    if (shape.num_elements() == 0) return absl::OkStatus();
    const Shape batch = IsDeterminant() ? shape : BatchOf(shape);
    const double nanos = 100 + 0.1 * std::pow(c.input(0).shape().back(), 3);
    const auto run = [&](const Tensor& matrices) {
      return ParallelTry(c, batch.num_elements(), nanos, [&](int64_t begin, int64_t end) {
        return VisitType<kSolverTypes>(matrices.dtype(), [&]<typename T>() {
          return RunSome<T>(c, matrices, results, batch, begin, end);
        });
      });
    };
    if (c.input_type(0) != DType::kFloat16) return run(c.input(0));
    // Each inverse can take the place of its matrix.
    TENON_ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(DType::kFloat32, shape, c.allocator()));
    simd::Widen(DType::kFloat16, c.input(0).data(), shape.num_elements(),
                wide.mutable_data<float>());
    Tensor* const narrow = std::exchange(results[0], &wide);
    TENON_RETURN_IF_ERROR(run(wide));
    simd::Narrow(DType::kFloat16, wide.data<float>(), shape.num_elements(), narrow->mutable_data());
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterLinearAlgebraOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, Task task) {
    return ops.Add(name, signature, LinearAlgebra{task})
        .Where("T",
               task == Task::kInverse ? kSolverTypes | TypeSet{DType::kFloat16} : kSolverTypes);
  };
  add("Cholesky", "T -> T", Task::kCholesky);
  add("LogMatrixDeterminant", "T -> sign: T, log_abs_determinant: T", Task::kLogDeterminant);
  add("MatrixDeterminant", "T -> T", Task::kDeterminant);
  add("MatrixInverse", "T -> T", Task::kInverse).Attr("adjoint", &LinearAlgebra::adjoint);
  add("MatrixSolve", "T, T -> T", Task::kSolve).Attr("adjoint", &LinearAlgebra::adjoint);
  add("MatrixTriangularSolve", "T, T -> T", Task::kTriangularSolve)
      .Attr("adjoint", &LinearAlgebra::adjoint)
      .Attr("lower", &LinearAlgebra::lower);
}

}  // namespace tenon
