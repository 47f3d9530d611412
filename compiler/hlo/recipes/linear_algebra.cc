// Solving and factoring batches of matrices. For a CPU, JAX spells these as custom calls of LAPACK,
// whose options are the codes of letters.
#include "compiler/hlo/recipes/elementwise.h"

namespace tenon::compiler::hlo {
namespace {

Value SwapLastAxes(Emitter& e, Value x) {
  const Value leading = e.Op("Sub", {e.Rank(x), e.Int(2)});
  return e.Transpose(x, e.Concat({e.Range(leading), e.Op("AddV2", {leading, e.Vector({1, 0})})}));
}

// The upper factor of A is the transposed lower factor of its transpose.
Value CholeskyFactor(Emitter& e, Value a, bool lower) {
  if (lower) return e.Widened("Cholesky", a);
  return SwapLastAxes(e, e.Widened("Cholesky", SwapLastAxes(e, a)));
}

Values Cholesky(Lowering& e) { return {CholeskyFactor(e, e[0], e.Number("lower", 0) != 0)}; }

struct Triangle {
  bool is_left;
  bool is_lower;
  bool has_unit_diagonal;
  bool is_transposed;
  bool is_conjugated;
};

Value Solve(Emitter& e, Value a, Value b, const Triangle& triangle) {
  if (triangle.has_unit_diagonal) {
    a = e.Op("MatrixSetDiag", {a, e.Op("OnesLike", e.Op("MatrixDiagPart", a))});
  }
  if (triangle.is_conjugated && IsComplex(a)) a = e.Op("Conj", a);
  // x A = b is transpose(A) transpose(x) = transpose(b).
  const bool swaps = triangle.is_transposed == triangle.is_left;
  const Value x =
      e.Widened("MatrixTriangularSolve",
                {swaps ? SwapLastAxes(e, a) : a, triangle.is_left ? b : SwapLastAxes(e, b)},
                {{"lower", triangle.is_lower != swaps}});
  return triangle.is_left ? x : SwapLastAxes(e, x);
}

Values TriangularSolve(Lowering& e) {
  const std::string transpose = e.Text("transpose_a");
  if (!llvm::is_contained({"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}, transpose)) {
    return e.Fail("\"", transpose, "\" is not a value of transpose_a");
  }
  return {Solve(e, e[0], e[1],
                {.is_left = e.Number("left_side") != 0,
                 .is_lower = e.Number("lower") != 0,
                 .has_unit_diagonal = e.Number("unit_diagonal") != 0,
                 .is_transposed = transpose != "NO_TRANSPOSE",
                 .is_conjugated = transpose == "ADJOINT"})};
}

// The values, rising, and the vectors.
Values Eigensystem(Emitter& e, Value a, bool lower) {
  return e.Ops("SelfAdjointEigV2", lower ? a : SwapLastAxes(e, a), {}, {DTypeOf(a), DTypeOf(a)});
}

// The values, and the left and the right vectors.
Values Svd(Emitter& e, Value a, bool with_vectors, bool full) {
  return e.Ops("Svd", a, {{"compute_uv", with_vectors}, {"full_matrices", full}},
               std::vector<DType>(3, DTypeOf(a)));
}

Values XlaEigensystem(Lowering& e) { return Eigensystem(e, e[0], e.Number("lower") != 0); }
Values XlaSvd(Lowering& e) { return Svd(e, e[0], /*with_vectors=*/true, /*full=*/true); }

char Option(Lowering& e, const char* name, std::string_view letters) {
  const int64_t code = e.Number(name);
  if (llvm::is_contained(letters, code)) return static_cast<char>(code);
  e.Fail(name, " is ", code, ", which is not the code of a letter in ", letters);
  return letters.front();
}

// LAPACK's status for each matrix. JAX answers NaN where it is not 0, and so do our kernels.
Value Successes(Lowering& e) {
  const Value batch = e.Take(e.Sizes(e[0]), e.Range(e.Op("Sub", {e.Rank(e[0]), e.Int(2)})));
  return e.Broadcast(e.Scalar(0, DType::kInt32), batch);
}

// For a result in which LAPACK leaves nothing of use.
Value Unwritten(Lowering& e, int result) {
  Axes sizes;
  for (const int64_t size : ShapeOf(e.op()->getResult(result)).value_or(Shape{})) {
    sizes.push_back(std::max<int64_t>(size, 0));
  }
  return e.Broadcast(e.Scalar(0, e.dtype(result)), e.Vector(sizes));
}

Values LapackCholesky(Lowering& e) {
  return {CholeskyFactor(e, e[0], Option(e, "uplo", "LU") == 'L'), Successes(e)};
}

// Older versions of JAX also pass a factor.
Values LapackTriangularSolve(Lowering& e) {
  const size_t operands = e.operands().size();
  if (operands != 2 && operands != 3) return e.Fail("it cannot have ", operands, " operands");
  const char transpose = Option(e, "trans_x", "NTC");
  return {Solve(e, e[0], operands == 2 ? e[1] : e.Op("Mul", {e[1], e[2]}),
                {.is_left = Option(e, "side", "LR") == 'L',
                 .is_lower = Option(e, "uplo", "LU") == 'L',
                 .has_unit_diagonal = Option(e, "diag", "NU") == 'U',
                 .is_transposed = transpose != 'N',
                 .is_conjugated = transpose == 'C'})};
}

// Its pivots count from 1.
Values LapackLu(Lowering& e) {
  const Values lu = e.Ops("_HloLu", e[0], {}, {DTypeOf(e[0]), DType::kInt32});
  return {lu[0], e.Op("AddV2", {lu[1], e.Scalar(1, DType::kInt32)}), Successes(e)};
}

Values LapackQr(Lowering& e) { return e.Ops("_HloQr", e[0], {}, {DTypeOf(e[0]), DTypeOf(e[0])}); }
Values LapackReflect(Lowering& e) { return {e.Op("_HloReflect", e.operands())}; }

Values LapackEigensystem(Lowering& e) {
  const Values system = Eigensystem(e, e[0], Option(e, "uplo", "LU") == 'L');
  return {system[1], system[0], Successes(e)};
}

Values LapackSvd(Lowering& e) {
  const char mode = Option(e, "mode", "ASN");
  const Values svd = Svd(e, e[0], mode != 'N', mode == 'A');
  if (mode == 'N') return {e[0], svd[0], Unwritten(e, 2), Unwritten(e, 3), Successes(e)};
  return {e[0], svd[0], svd[1], SwapLastAxes(e, svd[2]), Successes(e)};
}

constexpr Recipe kRecipes[] = {
    {"cholesky", Cholesky},
    {"custom_call @lapack_spotrf_ffi", LapackCholesky, 1, "", 0, 2},
    {"custom_call @lapack_dpotrf_ffi", LapackCholesky, 1, "", 0, 2},
    {"custom_call @lapack_cpotrf_ffi", LapackCholesky, 1, "", 0, 2},
    {"custom_call @lapack_zpotrf_ffi", LapackCholesky, 1, "", 0, 2},
    {"custom_call @lapack_strsm_ffi", LapackTriangularSolve, kAny},
    {"custom_call @lapack_dtrsm_ffi", LapackTriangularSolve, kAny},
    {"custom_call @lapack_ctrsm_ffi", LapackTriangularSolve, kAny},
    {"custom_call @lapack_ztrsm_ffi", LapackTriangularSolve, kAny},
    {"custom_call @lapack_sgetrf_ffi", LapackLu, 1, "", 0, 3},
    {"custom_call @lapack_dgetrf_ffi", LapackLu, 1, "", 0, 3},
    {"custom_call @lapack_cgetrf_ffi", LapackLu, 1, "", 0, 3},
    {"custom_call @lapack_zgetrf_ffi", LapackLu, 1, "", 0, 3},
    {"custom_call @lapack_sgeqrf_ffi", LapackQr, 1, "", 0, 2},
    {"custom_call @lapack_dgeqrf_ffi", LapackQr, 1, "", 0, 2},
    {"custom_call @lapack_cgeqrf_ffi", LapackQr, 1, "", 0, 2},
    {"custom_call @lapack_zgeqrf_ffi", LapackQr, 1, "", 0, 2},
    {"custom_call @lapack_sorgqr_ffi", LapackReflect, 2},
    {"custom_call @lapack_dorgqr_ffi", LapackReflect, 2},
    {"custom_call @lapack_cungqr_ffi", LapackReflect, 2},
    {"custom_call @lapack_zungqr_ffi", LapackReflect, 2},
    {"custom_call @lapack_ssyevd_ffi", LapackEigensystem, 1, "", 0, 3},
    {"custom_call @lapack_dsyevd_ffi", LapackEigensystem, 1, "", 0, 3},
    {"custom_call @lapack_sgesdd_ffi", LapackSvd, 1, "", 0, 5},
    {"custom_call @lapack_dgesdd_ffi", LapackSvd, 1, "", 0, 5},
    {"custom_call @lapack_sgesvd_ffi", LapackSvd, 1, "", 0, 5},
    {"custom_call @lapack_dgesvd_ffi", LapackSvd, 1, "", 0, 5},
    {"tf.XlaSelfAdjointEig", XlaEigensystem, 1, "", 0, 2},
    {"tf.XlaSvd", XlaSvd, 1, "", 0, 3},
    {"triangular_solve", TriangularSolve, 2},
};

}  // namespace

std::span<const Recipe> LinearAlgebraRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
