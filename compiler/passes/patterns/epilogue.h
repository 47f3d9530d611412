// Finding the ops after a matmul or a convolution that it can take over. Each function looks at
// what is done with the float32 value `x`, and finds nothing if `x` has other uses.
#ifndef TENON_COMPILER_PASSES_PATTERNS_EPILOGUE_H_
#define TENON_COMPILER_PASSES_PATTERNS_EPILOGUE_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mlir/IR/Operation.h"
#include "ops/engines/activation.h"

namespace tenon::compiler {

// `op` is x * scale + shift, with a finite constant of each for every place on the last axis.
struct ChannelAffine {
  mlir::Operation* op;
  std::vector<float> scale;  // Empty for ones.
  std::vector<float> shift;  // Empty for zeros.
};
std::optional<ChannelAffine> FindChannelAffine(mlir::Value x);

// `op` is x + `residual`, and the two have one shape.
struct ResidualSum {
  mlir::Operation* op;
  mlir::Value residual;
};
std::optional<ResidualSum> FindResidualSum(mlir::Value x);

// `op` is the activation of x, or the last of the ops that spell it out.
struct AppliedActivation {
  mlir::Operation* op;
  Activation activation;
};
std::optional<AppliedActivation> FindActivation(mlir::Value x);

// The op whose result is Activation::kGeluTanh of `x`, however the formula is bracketed. Null
// unless there is one, and nothing else uses `x` or the steps between.
mlir::Operation* FindGeluTanh(mlir::Value x);

// As the `activation` attribute spells it.
std::string NameOf(Activation activation);

// Whether `x` is the result of a ReLU, fused or not, perhaps rearranged since.
bool FollowsRelu(mlir::Value x);

bool AreFinite(std::span<const float> values);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PATTERNS_EPILOGUE_H_
