// The ops that are formulas over whole tensors: Fourier transforms, batch norms and dequantizing.
#include "compiler/hlo/recipes/lowering.h"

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
    {"fft", Fft},
    {"tf.XlaDequantize", Dequantize},
};

}  // namespace

std::span<const Recipe> NumericRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
