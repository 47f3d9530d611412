#include "runtime/evaluate.h"

#include "absl/container/fixed_array.h"
#include "runtime/catch_exceptions.h"
#include "runtime/op_runner.h"
#include "runtime/system/flush_denormals.h"

namespace tenon {
namespace {

using internal::Knowledge;

template <typename T>
std::vector<T*> PointersTo(std::span<T> items) {
  std::vector<T*> pointers;
  for (T& item : items) pointers.push_back(&item);
  return pointers;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> Evaluate(const BoundOp& op, std::span<const Tensor> inputs,
                                             OpEnvironment& environment) {
  if (op.def().kind() == OpKind::kAsync) {
    return InvalidArgument(op.def().name(), " is asynchronous, and runs only inside a model");
  }
  std::vector<Tensor> outputs(op.types().num_outputs());
  const std::vector<const Tensor*> operands = PointersTo(inputs);
  const std::vector<Tensor*> results = PointersTo(std::span(outputs));
  const std::vector<Knowledge> knowledge(inputs.size(), Knowledge::kConstant);
  const absl::FixedArray<bool> expiring(inputs.size(), false);
  const OpCall call{op.types(), operands.data(), knowledge.data(), expiring.data(), results.data()};
  const FlushDenormals flush_denormals;
  TENON_RETURN_IF_ERROR(CatchExceptions([&] {
    if (op.def().kind() == OpKind::kDynamic) return OpRunner::RunDynamic(op, call, environment);
    return OpRunner(environment).RunPlanned([&](PrepareContext& c) { return op.Prepare(c); }, call);
  }));
  return outputs;
}

absl::StatusOr<Inference> InferShapes(const BoundOp& op, std::span<const StaticOperand> operands) {
  Inference inference{.shapes = std::vector<PartialShape>(op.types().num_outputs())};
  std::vector<Tensor> inputs;
  std::vector<Knowledge> knowledge;
  for (const StaticOperand& operand : operands) {
    const int index = static_cast<int>(inputs.size());
    const bool readable = op.reads_value(index) || op.def().kind() != OpKind::kPlanned;
    if (operand.value.dtype() != DType::kInvalid) {
      inputs.push_back(operand.value);
      knowledge.push_back(!readable             ? Knowledge::kShape
                          : operand.has_symbols ? Knowledge::kSizes
                                                : Knowledge::kValue);
    } else if (operand.shape) {
      // A type can declare any sizes, but shape rules count on those that a tensor can have.
      Shape least;
      for (int64_t size : *operand.shape) least.Append(IsKnown(size) ? size : 1);
      if (!least.IsValid()) return InvalidArgument("no tensor has the shape ", operand.shape);
      inputs.push_back(Tensor::Borrow(op.types().input_type(index), *operand.shape, nullptr));
      knowledge.push_back(Knowledge::kShape);
    } else {
      return inference;
    }
  }
  const FlushDenormals flush_denormals;  // A size can follow from floats, as Range's does.
  std::vector<internal::ResultSpec> results(inference.shapes.size());
  TENON_ASSIGN_OR_RETURN(inference.flops,
                         OpRunner::RunShapeRule(op, PointersTo<const Tensor>(inputs).data(),
                                                knowledge.data(), results.data()));
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].is_set) inference.shapes[i] = std::move(results[i].shape);
  }
  return inference;
}

}  // namespace tenon
