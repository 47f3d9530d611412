// Solvers and decompositions against their definitions, at sizes on both sides of each block's.
#include <complex>
#include <functional>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;
constexpr int64_t kSizes[] = {1, 2, 15, 17, 33, 70};

Tensor As(DType dtype, const Tensor& tensor) { return Apply("Cast", {tensor}, {{}, {dtype}}); }

Tensor Random(DType dtype, int64_t rows, int64_t columns, std::mt19937& random) {
  const Tensor real = RandomTensor({rows, columns}, random);
  if (!kComplexTypes.contains(dtype)) return As(dtype, real);
  return As(dtype,
            Apply("Complex", {real, RandomTensor(real.shape(), random)}, {{}, {kComplex64}}));
}

Tensor Times(const Tensor& a, const Tensor& b, bool adjoint_a = false, bool adjoint_b = false) {
  return Apply("BatchMatMul", {a, b}, {{{"adj_x", adjoint_a}, {"adj_y", adjoint_b}}});
}

Tensor Diagonal(DType dtype, int64_t size, double value) {
  const Tensor values = Apply("Fill", {Vector({size}), Tensor::Scalar(value)}, {{}, {kFloat64}});
  return Apply("MatrixDiag", {As(dtype, values)});
}

Tensor Band(const Tensor& matrix, int below, int above) {
  return Apply("MatrixBandPart", {matrix, Tensor::Scalar(below), Tensor::Scalar(above)});
}

Tensor FirstColumns(const Tensor& matrix, int64_t count) {
  return Apply("Slice", {matrix, Vector<int64_t>({0, 0}), Vector<int64_t>({-1, count})});
}

::testing::AssertionResult HasOrthonormalColumns(const Tensor& q) {
  return Near(Times(q, q, true), Diagonal(q.dtype(), q.shape()[1], 1), 1e-12);
}

void CheckSolvers(DType dtype, int64_t size, std::mt19937& random) {
  SCOPED_TRACE(Cat(dtype, ' ', size));
  const double tolerance = dtype == kFloat32 || dtype == kComplex64 ? 2e-2 : 1e-9;
  const Tensor a = Random(dtype, size, size, random);
  const Tensor b = Random(dtype, size, 21, random);
  const Tensor one = Diagonal(dtype, size, 1);
  EXPECT_TRUE(Near(Times(a, Apply("MatrixInverse", {a})), one, tolerance));
  EXPECT_TRUE(
      Near(Times(a, Apply("MatrixSolve", {a, b}, {{{"adjoint", true}}}), true), b, tolerance));

  const std::vector<Tensor> lu = RunOp("Lu", {a}, {{}, {dtype, kInt32}}).value();
  const Tensor upper = Band(lu[0], 0, -1);
  EXPECT_TRUE(Near(Times(Apply("AddV2", {Apply("Sub", {lu[0], upper}), one}), upper),
                   Apply("Gather", {a, lu[1]}), tolerance));

  const Tensor definite = Apply("AddV2", {Times(a, a, true), Diagonal(dtype, size, 50)});
  const Tensor root = Apply("Cholesky", {Band(definite, -1, 0)});
  EXPECT_TRUE(Near(Times(root, root, false, true), definite, tolerance));
  for (const bool adjoint : {false, true}) {
    const Tensor x = Apply("MatrixTriangularSolve", {root, b}, {{{"adjoint", adjoint}}});
    EXPECT_TRUE(Near(Times(root, x, adjoint), b, tolerance));
  }
}

TEST(LinearAlgebra, SolvesAndRefusesASingularMatrix) {
  const Tensor matrix = MakeTensor<float>({2, 2}, {4, 2, 2, 5});
  EXPECT_TRUE(Near(Apply("Cholesky", {matrix}), MakeTensor<float>({2, 2}, {2, 0, 1, 2}), 1e-6));
  EXPECT_TRUE(Near(Apply("MatrixDeterminant", {matrix}), Tensor::Scalar(16.0F), 1e-6));
  EXPECT_TRUE(Near(Apply("MatrixSolve", {matrix, MakeTensor<float>({2, 1}, {8, 12})}),
                   MakeTensor<float>({2, 1}, {1, 2}), 1e-6));
  EXPECT_TRUE(FailsWith(RunOp("MatrixInverse", {MakeTensor<float>({2, 2}, {1, 2, 2, 4})}),
                        kInvalidArgument, "not invertible"));
}

TEST(LinearAlgebra, FactorsAndSolutionsMultiplyBack) {
  std::mt19937 random(1);
  for (const DType dtype : {kFloat32, kFloat64, kComplex64, kComplex128}) {
    for (const int64_t size : kSizes) CheckSolvers(dtype, size, random);
  }
  for (const DType dtype : {kFloat32, kFloat64}) CheckSolvers(dtype, 300, random);
}

TEST(LinearAlgebra, DeterminantsMultiply) {
  std::mt19937 random(2);
  for (const int64_t size : kSizes) {
    const Tensor a = Random(kFloat64, size, size, random);
    const Tensor b = Random(kFloat64, size, size, random);
    const auto determinant = [](const Tensor& x) { return Apply("MatrixDeterminant", {x}); };
    EXPECT_TRUE(
        Near(Apply("Mul", {determinant(a), determinant(b)}), determinant(Times(a, b)), 1e-8));
  }
}

// Matrices of many shapes, with full rank, a rank of 1, and zeros.
void ForEachMatrix(const std::function<void(const Tensor&)>& check) {
  std::mt19937 random(3);
  for (const int64_t rows : kSizes) {
    for (const int64_t columns : kSizes) {
      SCOPED_TRACE(Cat(rows, 'x', columns));
      const Tensor full = Random(kFloat64, rows, columns, random);
      check(full);
      check(Times(FirstColumns(full, 1), Random(kFloat64, 1, columns, random)));
      check(Apply("ZerosLike", {full}));
    }
  }
}

TEST(Qr, MultipliesBack) {
  ForEachMatrix([](const Tensor& a) {
    for (const bool full : {false, true}) {
      const auto qr = RunOp("Qr", {a}, {{{"full_matrices", full}}, {kFloat64, kFloat64}}).value();
      EXPECT_TRUE(HasOrthonormalColumns(qr[0]));
      EXPECT_TRUE(Near(Times(qr[0], Band(qr[1], 0, -1)), a, 1e-12));
    }
  });
}

TEST(Svd, MultipliesBack) {
  ForEachMatrix([](const Tensor& a) {
    const std::vector<DType> types(3, kFloat64);
    const Tensor alone = Apply("Svd", {a}, {{{"compute_uv", false}}, types});
    EXPECT_TRUE(std::ranges::is_sorted(ValuesOf<double>(alone), std::greater()));
    for (const bool full : {false, true}) {
      const auto svd = RunOp("Svd", {a}, {{{"full_matrices", full}}, types}).value();
      const int64_t rank = alone.num_elements();
      EXPECT_TRUE(Near(svd[0], alone, 1e-12));
      EXPECT_TRUE(HasOrthonormalColumns(svd[1]));
      EXPECT_TRUE(HasOrthonormalColumns(svd[2]));
      EXPECT_TRUE(Near(Times(Apply("Mul", {FirstColumns(svd[1], rank), svd[0]}),
                             FirstColumns(svd[2], rank), false, true),
                       a, 1e-11));
    }
  });
}

TEST(SelfAdjointEig, MultipliesBackFromTheLowerTriangle) {
  ForEachMatrix([](const Tensor& root) {
    const Tensor a =
        Apply("Sub", {Times(root, root, true), Diagonal(kFloat64, root.shape()[1], 5)});
    const auto eigen =
        RunOp("SelfAdjointEigV2", {Band(a, -1, 0)}, {{}, {kFloat64, kFloat64}}).value();
    EXPECT_TRUE(std::ranges::is_sorted(ValuesOf<double>(eigen[0])));
    EXPECT_TRUE(HasOrthonormalColumns(eigen[1]));
    EXPECT_TRUE(Near(Times(Apply("Mul", {eigen[1], eigen[0]}), eigen[1], false, true), a, 1e-10));
  });
}

TEST(MatrixSolveLs, SatisfiesTheNormalEquations) {
  ForEachMatrix([](const Tensor& a) {
    std::mt19937 random(4);
    const Tensor b = Random(kFloat64, a.shape()[0], 3, random);
    const Tensor x = Apply("MatrixSolveLs", {a, b, Tensor::Scalar(1.0)});
    EXPECT_TRUE(Near(Apply("AddV2", {Times(a, Times(a, x), true), x}), Times(a, b, true), 1e-9));
  });
}

TEST(Determinant, KeepsNansAndInfinitiesAndIsOneForAnEmptyMatrix) {
  const auto determinant = [](int64_t size, std::initializer_list<float> elements) {
    return *Apply("MatrixDeterminant", {MakeTensor<float>({size, size}, elements)}).data<float>();
  };
  EXPECT_TRUE(std::isnan(determinant(2, {1, 2, NAN, 4})));
  EXPECT_EQ(determinant(2, {-INFINITY, 0, 0, 1}), -INFINITY);
  EXPECT_EQ(determinant(2, {1, 2, 2, 4}), 0);
  EXPECT_EQ(determinant(0, {}), 1);
}

TEST(LeastSquares, KeepsColumnsOfVeryDifferentScales) {
  const Tensor solution =
      Apply("MatrixSolveLs", {MakeTensor<float>({2, 2}, {1e4F, 0, 0, 1e-4F}),
                              MakeTensor<float>({2, 1}, {1, 1}), Tensor::Scalar(0.0)});
  EXPECT_TRUE(Near(solution, MakeTensor<float>({2, 1}, {1e-4F, 1e4F}), 1e-5));
}

TEST(Qr, StaysOrthogonalWhereSquaresUnderflow) {
  const Tensor a = MakeTensor<double>({3, 2}, {0, 1, 1.6e-154, 2, 1.4e-154, 3});
  const std::vector<Tensor> qr = RunOp("Qr", {a}, {{}, {kFloat64, kFloat64}}).value();
  EXPECT_TRUE(HasOrthonormalColumns(qr[0]));
  EXPECT_TRUE(Near(Times(qr[0], qr[1]), a, 1e-12));
}

}  // namespace
}  // namespace tenon
