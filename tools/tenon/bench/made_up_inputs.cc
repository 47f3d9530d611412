#include "tools/tenon/bench/made_up_inputs.h"

#include <algorithm>
#include <random>

#include "tools/tensor_files/budget.h"
#include "tools/tensor_files/numbers.h"
#include "tools/tensor_files/request.h"

namespace tenon {
namespace {

absl::StatusOr<Tensor> MakeUp(const TensorSpec& spec, std::mt19937& random) {
  Shape shape;
  for (int64_t size : spec.shape.value_or(Shape{})) shape.Append(IsKnown(size) ? size : 1);
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(spec.dtype, shape, MachineBudget()));
  if (spec.dtype == DType::kBool) {
    std::ranges::fill(tensor.mutable_values<bool>(), true);
  } else if (kIntegerTypes.contains(spec.dtype)) {
    std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  } else if (kNumberTypes.contains(spec.dtype)) {
    std::uniform_int_distribution<int> steps(1, 256);  // Even bfloat16 holds these exactly.
    for (int64_t i = 0, count = tensor.num_elements(); i < count; ++i) {
      SetNumber(tensor, i, steps(random) / 256.0L, Rounding::kToNearest);
    }
  }
  return tensor;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> MakeUpInputs(const Signature& signature) {
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): runs should be comparable.
  RequestInputs request(signature);
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (signature.HasDefault(i)) continue;
    const TensorSpec& input = signature.inputs[i];
    TENON_RETURN_IF_ERROR(request.Set(input, MakeUp(input, random)));
  }
  return std::move(request).Finish();
}

}  // namespace tenon
