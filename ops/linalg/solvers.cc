// Factoring batches of square matrices, and solving with them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "ops/engines/broadcast.h"
#include "ops/engines/broadcast_index.h"
#include "ops/engines/pacer.h"
#include "ops/engines/parallel_try.h"
#include "ops/engines/scratch.h"
#include "ops/linalg/linalg_ops.h"
#include "ops/linalg/triangular.h"
#include "ops/operands.h"
#include "ops/simd/half.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kSolverTypes = kComplexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

enum class Task : uint8_t {
  kCholesky,
  kDeterminant,
  kLogDeterminant,
  kInverse,
  kLu,
  kSolve,
  kTriangularSolve
};

// One thread's solver, which works on a copy of each matrix.
template <typename T>
class Solver {
 public:
  explicit Solver(const Parallelism& threads) : pacer_(threads) {}

  absl::Status Allocate(int64_t size, Allocator* allocator) {
    TENON_ASSIGN_OR_RETURN(const std::span<T> room, matrix_room_.Allocate(size * size, allocator));
    TENON_ASSIGN_OR_RETURN(const std::span<int32_t> rows, rows_room_.Allocate(2 * size, allocator));
    swaps_ = rows.first(size);
    sources_ = rows.last(size);
    matrix_ = {room.data(), size, size};
    return absl::OkStatus();
  }

  void Load(const T* matrix, bool adjoint) {
    for (int64_t i = 0; i < size(); ++i, matrix += size()) {
      pacer_.Spend(size(), 1);
      if (!adjoint) std::copy_n(matrix, size(), &matrix_(i, 0));
      for (int64_t j = 0; adjoint && j < size(); ++j)
        matrix_(j, i) = Eigen::numext::conj(matrix[j]);
    }
  }

  // As in TensorFlow, a matrix that is not positive definite gives NaNs.
  void Cholesky(T* out) {
    if (!FactorCholesky(pacer_, matrix_)) {
      std::fill_n(matrix_.data, size() * size(), std::numeric_limits<Real>::quiet_NaN());
    }
    for (int64_t i = 0; i < size(); ++i, out += size()) {
      std::fill(std::copy_n(&matrix_(i, 0), i + 1, out), out + size(), T{0});
    }
  }

  // The sign, and the logarithm of the magnitude.
  std::pair<T, T> LogDeterminant() {
    Factor();
    T sign = 1;
    Real logarithm = 0;
    for (int64_t i = 0; i < size(); ++i) {
      const T pivot = swaps_[i] == i ? matrix_(i, i) : -matrix_(i, i);
      sign *= SignOf(pivot);
      logarithm += std::log(std::abs(pivot));
    }
    return {sign, logarithm};
  }

  // False if the matrix is singular. The next two methods need it done.
  bool Factor() {
    FactorLu(pacer_, matrix_, PivotSize::kModulus, swaps_.data());
    std::iota(sources_.begin(), sources_.end(), 0);
    for (int64_t i = 0; i < size(); ++i) std::swap(sources_[i], sources_[swaps_[i]]);
    Real least = size() > 0 ? std::abs(matrix_(0, 0)) : 1;
    for (int64_t i = 1; i < size(); ++i) least = std::min(least, std::abs(matrix_(i, i)));
    return least > 0;
  }

  void StoreFactors(T* out, Tensor& permutations, int64_t index) const {
    std::copy_n(matrix_.data, size() * size(), out);
    if (permutations.dtype() == DType::kInt32) {
      std::ranges::copy(sources_, permutations.mutable_data<int32_t>() + index * size());
    } else {
      std::ranges::copy(sources_, permutations.mutable_data<int64_t>() + index * size());
    }
  }

  // A null `right` is the identity.
  void Solve(const T* right, MatrixView<T> out) {
    if (right == nullptr) std::fill_n(out.data, size() * size(), T{0});
    for (int64_t row = 0; row < size(); ++row) {
      if (right == nullptr) {
        out(row, sources_[row]) = 1;
      } else {
        std::copy_n(right + sources_[row] * out.columns, out.columns, &out(row, 0));
      }
    }
    SolveTriangular(pacer_, Triangle::kUnitLower, matrix_, out);
    SolveTriangular(pacer_, Triangle::kUpper, matrix_, out);
  }

  void SolveWithTriangle(bool lower, const T* right, MatrixView<T> out) {
    std::copy_n(right, out.rows * out.columns, out.data);
    SolveTriangular(pacer_, lower ? Triangle::kLower : Triangle::kUpper, matrix_, out);
  }

 private:
  using Real = Eigen::NumTraits<T>::Real;

  static T SignOf(T value) {
    const Real modulus = std::abs(value);
    if (std::isinf(modulus)) return std::copysign(Real{1}, std::real(value));
    return modulus == 0 ? T{0} : value / modulus;
  }

  int64_t size() const { return matrix_.rows; }

  Pacer pacer_;
  Scratch<T> matrix_room_;
  Scratch<int32_t> rows_room_;
  MatrixView<T> matrix_ = {};
  std::span<int32_t> swaps_;
  std::span<int32_t> sources_;  // Row i of the factors' product is the matrix's row sources_[i].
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

  // Lu's second result has an entry for each row, and any other is like the first.
  Shape ShapeOfResult(int output, const Shape& first) const {
    return task == Task::kLu && output == 1 ? first.Slice(0, first.rank() - 1) : first;
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, ResultShape(c));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, ShapeOfResult(i, shape));
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status RunSome(const ComputeContext& c, const Tensor& matrices,
                       std::span<Tensor* const, 2> results, const Shape& batch, int64_t begin,
                       int64_t end) const {
    const int64_t size = c.input(0).shape().back();
    const int64_t columns = IsDeterminant() ? 0 : results[0]->shape().back();
    Solver<T> solver(c);
    TENON_RETURN_IF_ERROR(solver.Allocate(size, c.allocator()));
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
        solver.SolveWithTriangle(lower != adjoint, right, {out, size, columns});
      } else if (!solver.Factor()) {
        return InvalidArgument("matrix ", i, " is not invertible");
      } else if (task == Task::kLu) {
        solver.StoreFactors(out, *results[1], i);
      } else {
        solver.Solve(right, {out, size, columns});
      }
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape shape, ResultShape(c));
    Tensor* results[2] = {};
    for (int i = 0; i < c.num_outputs(); ++i) {
      TENON_ASSIGN_OR_RETURN(results[i], c.AllocateOutput(i, ShapeOfResult(i, shape)));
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

void RegisterSolvers(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, Task task) {
    return ops.Add(name, signature, LinearAlgebra{task})
        .Where("T",
               task == Task::kInverse ? kSolverTypes | TypeSet{DType::kFloat16} : kSolverTypes);
  };
  add("Cholesky", "T -> T", Task::kCholesky);
  add("LogMatrixDeterminant", "T -> sign: T, log_abs_determinant: T", Task::kLogDeterminant);
  add("Lu", "T -> lu: T, p: index(output_idx_type=int32)", Task::kLu);
  add("MatrixDeterminant", "T -> T", Task::kDeterminant);
  add("MatrixInverse", "T -> T", Task::kInverse).Attr("adjoint", &LinearAlgebra::adjoint);
  add("MatrixSolve", "T, T -> T", Task::kSolve).Attr("adjoint", &LinearAlgebra::adjoint);
  add("MatrixTriangularSolve", "T, T -> T", Task::kTriangularSolve)
      .Attr("adjoint", &LinearAlgebra::adjoint)
      .Attr("lower", &LinearAlgebra::lower);
}

}  // namespace tenon
