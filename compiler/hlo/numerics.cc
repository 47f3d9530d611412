// Transforms, solvers, batch norms and random numbers.
#include "compiler/hlo/lowering.h"

namespace tenon::compiler::hlo {
namespace {

Values Fft(Lowering& e) {
  const std::string type = e.Text("fft_type");
  const Axes lengths = e.List("fft_length");
  if (!llvm::is_contained({"FFT", "IFFT", "RFFT", "IRFFT"}, type) || lengths.empty() ||
      lengths.size() > 3 || *llvm::max_element(lengths) > std::numeric_limits<int32_t>::max()) {
    return e.Fail("it needs an fft_type, and one to three lengths");
  }
  Values operands = {e[0]};
  if (type.ends_with("RFFT")) operands.push_back(e.Cast(e.Vector(lengths), DType::kInt32));
  return {
      e.Op(lengths.size() == 1 ? type : Cat(type, lengths.size(), 'D'), operands, {}, e.dtype())};
}

Value SwapLastAxes(Emitter& e, Value x) {
  const Value leading = e.Op("Sub", {e.Rank(x), e.Int(2)});
  return e.Transpose(x, e.Concat({e.Range(leading), e.Op("AddV2", {leading, e.Vector({1, 0})})}));
}

// The upper factor of A is the transposed lower factor of its transpose.
Values Cholesky(Lowering& e) {
  if (e.Number("lower", 0) != 0) return {e.Widened("Cholesky", e[0])};
  return {SwapLastAxes(e, e.Widened("Cholesky", SwapLastAxes(e, e[0])))};
}

Values TriangularSolve(Lowering& e) {
  const std::string transpose = e.Text("transpose_a");
  if (!llvm::is_contained({"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}, transpose)) {
    return e.Fail("\"", transpose, "\" is not a value of transpose_a");
  }
  Value a = e[0];
  if (e.Number("unit_diagonal") != 0) {
    const Value diagonal = e.Op("MatrixDiagPart", a);
    a = e.Op("MatrixSetDiag", {a, e.Op("OnesLike", diagonal)});
  }
  if (transpose == "ADJOINT" && kComplexTypes.contains(DTypeOf(a))) a = e.Op("Conj", a);
  // x A = b is transpose(A) transpose(x) = transpose(b).
  const bool is_left = e.Number("left_side") != 0;
  const bool swaps = (transpose != "NO_TRANSPOSE") == is_left;
  const bool lower = (e.Number("lower") != 0) != swaps;
  const Value x = e.Widened(
      "MatrixTriangularSolve",
      {swaps ? SwapLastAxes(e, a) : a, is_left ? e[1] : SwapLastAxes(e, e[1])}, {{"lower", lower}});
  return {is_left ? x : SwapLastAxes(e, x)};
}

// What the three batch norms share. The first operand has the features along one axis.
class Features {
 public:
  explicit Features(Lowering& e)
      : e_(e), axis_(e.AxisOf(e[0], "feature_index")), others_(e.OtherAxes(e[0], {axis_})) {
    if (RankOf(e[0]) < 0) e.Fail("the operand's rank must be known");
  }

  Value Spread(Value each) const { return Align(e_, each, {axis_}, RankOf(e_[0])); }
  Value Total(std::string_view reduction, Value x) const { return e_.Op(reduction, {x, others_}); }
  Value Centred(Value mean) const { return e_.Op("Sub", {e_[0], Spread(mean)}); }
  Value InverseDeviation(Value variance) const {
    const Value epsilon = e_.Scalar(e_.Real("epsilon"), DTypeOf(variance));
    return e_.Op("Rsqrt", e_.Op("AddV2", {variance, epsilon}));
  }
  Value Normalized(Value mean, Value variance) const {
    const Value factor = e_.Op("Mul", {e_[1], InverseDeviation(variance)});
    return e_.Op("AddV2", {e_.Op("Mul", {Centred(mean), Spread(factor)}), Spread(e_[2])});
  }

 private:
  Lowering& e_;
  int64_t axis_;
  Value others_;
};

Values BatchNormInference(Lowering& e) { return {Features(e).Normalized(e[3], e[4])}; }

Values BatchNormTraining(Lowering& e) {
  const Features features(e);
  const Value mean = features.Total("Mean", e[0]);
  const Value variance = features.Total("Mean", e.Op("Square", features.Centred(mean)));
  return {features.Normalized(mean, variance), mean, variance};
}

// The operands are x, scale, mean, variance and the gradient of the result.
Values BatchNormGrad(Lowering& e) {
  const Features features(e);
  const Value inverse = features.InverseDeviation(e[3]);
  const Value normal = e.Op("Mul", {features.Centred(e[2]), features.Spread(inverse)});
  const Value weighted = e.Op("Mul", {e[4], normal});
  const Value explained =
      e.Op("AddV2", {features.Spread(features.Total("Mean", e[4])),
                     e.Op("Mul", {normal, features.Spread(features.Total("Mean", weighted))})});
  const Value factor = features.Spread(e.Op("Mul", {e[1], inverse}));
  return {e.Op("Mul", {e.Op("Sub", {e[4], explained}), factor}), features.Total("Sum", weighted),
          features.Total("Sum", e[4])};
}

Values Rng(Lowering& e) {
  const std::string distribution = e.Text("rng_distribution");
  const Value sizes = e.ResultSizes();
  if (distribution != "UNIFORM" && distribution != "NORMAL") {
    return e.Fail("\"", distribution, "\" is not a distribution");
  }
  if (distribution == "UNIFORM" && !IsFloat(e[0])) {
    const Values operands = {sizes, e.Cast(e[0], DType::kInt64), e.Cast(e[1], DType::kInt64)};
    return {e.Cast(e.Op("RandomUniformInt", operands), e.dtype())};
  }
  const bool is_normal = distribution == "NORMAL";
  const Value standard =
      e.Op(is_normal ? "RandomStandardNormal" : "RandomUniform", sizes, {}, e.dtype());
  const Value scale = is_normal ? e[1] : e.Op("Sub", {e[1], e[0]});
  return {e.Op("AddV2", {e.Op("Mul", {standard, scale}), e[0]})};
}

// The state is a key and a counter of two words. If it has room for only one of those, the key
// serves as the other.
Values Philox(Emitter& e, Value state, Value sizes, DType dtype) {
  const Value length = e.Count(state);
  const Value key = e.Take(state, e.Vector({0}));
  const Value counter = e.Take(state, e.Op("FloorMod", {e.Vector({1, 2}), length}));
  const Value algorithm = e.Cast(e.Int(1), DType::kInt32);
  const Value bits =
      e.Op("StatelessRandomUniformFullIntV2", {sizes, key, counter, algorithm}, {}, dtype);
  const int64_t per_block = 16 / static_cast<int64_t>(SizeOf(dtype));
  const Value rounded_up = e.Op("AddV2", {e.Product(sizes), e.Int(per_block - 1)});
  const Value blocks = e.Cast(e.Op("FloorDiv", {rounded_up, e.Int(per_block)}), DType::kUint64);
  const Value low = e.Op("AddV2", {e.Take(counter, e.Vector({0})), blocks});
  const Value carry = e.Cast(e.Test("Less", {low, blocks}), DType::kUint64);
  const Value high = e.Op("AddV2", {e.Take(counter, e.Vector({1})), carry});
  return {e.Take(e.Concat({key, low, high}), e.Range(length)), bits};
}

Values RngBitGenerator(Lowering& e) {
  constexpr int64_t kTensorFlowsThreeFry = 2;
  bool is_three_fry = e.Text("rng_algorithm") == "THREE_FRY";
  if (e.operands().size() == 2) {
    const std::optional<int64_t> algorithm = ConstantInt(e[0]);
    if (!algorithm) return e.Fail("the algorithm must be a constant");
    is_three_fry = algorithm == kTensorFlowsThreeFry;
  }
  const Value state = e.operands().back();
  const Value sizes = e.ResultSizes(1);
  const size_t size = SizeOf(e.dtype(1));
  const DType words = size == 8 ? DType::kUint64 : DType::kUint32;
  const Values results = is_three_fry
                             ? e.Ops("_HloThreeFry", {state, sizes}, {}, {DType::kUint64, words})
                             : Philox(e, state, sizes, words);
  const Value bits =
      size >= 4 ? results[1] : e.Cast(results[1], size == 1 ? DType::kUint8 : DType::kUint16);
  return {results[0], e.Op("Bitcast", bits, {}, e.dtype(1))};
}

// Each uint32 holds four bytes, the first one highest.
Values Dequantize(Lowering& e) {
  if (e.Text("mode") != "MIN_COMBINED") return e.Fail("the only mode is MIN_COMBINED");
  const double lowest = e.Real("min_range");
  const Value bytes = e.Op("ReverseV2", {e.Op("Bitcast", e[0], {}, DType::kUint8), e.Vector({-1})});
  const Value last = e.Op("Sub", {e.Rank(e[0]), e.Int(1)});
  const Value growth = e.Select(e.Test("Equal", {e.Range(e.Rank(e[0])), last}), e.Int(4), e.Int(1));
  Value x = e.Cast(e.Reshape(bytes, e.Op("Mul", {e.Sizes(e[0]), growth})), e.dtype());
  x = e.Op("Mul", {x, e.Scalar((e.Real("max_range") - lowest) / 255, e.dtype())});
  x = e.Op("AddV2", {x, e.Scalar(lowest, e.dtype())});
  if (e.Number("transpose_output", 0) == 0) return {x};
  return {e.Transpose(x, e.Op("Sub", {last, e.Range(e.Rank(e[0]))}))};
}

constexpr Recipe kRecipes[] = {
    {"batch_norm_grad", BatchNormGrad, 5, "", 0, 3},
    {"batch_norm_inference", BatchNormInference, 5},
    {"batch_norm_training", BatchNormTraining, 3, "", 0, 3},
    {"cholesky", Cholesky},
    {"custom_call @stablehlo.dynamic_rng_bit_generator", RngBitGenerator, 1, "shape", 0, 2},
    {"fft", Fft},
    {"rng", Rng, 2, "shape"},
    {"rng_bit_generator", RngBitGenerator, 1, "", 0, 2},
    {"tf.XlaDequantize", Dequantize},
    {"tf.XlaRngBitGenerator", RngBitGenerator, 2, "shape", 0, 2},
    {"triangular_solve", TriangularSolve, 2},
};

}  // namespace

std::span<const Recipe> NumericRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
