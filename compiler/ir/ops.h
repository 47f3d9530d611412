// Questions about generic tf ops. Names are those of the registry, without "tf.".
#ifndef TENON_COMPILER_IR_OPS_H_
#define TENON_COMPILER_IR_OPS_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mlir/IR/Operation.h"
#include "runtime/evaluate.h"
#include "tenon/op_registry.h"

namespace tenon::compiler {

// Empty for null, and for an op of another dialect.
std::string_view OpName(mlir::Operation* op);

inline bool Is(mlir::Operation* op, std::string_view name) { return OpName(op) == name; }
inline bool IsAnyOf(mlir::Operation* op, std::initializer_list<std::string_view> names) {
  return llvm::is_contained(names, OpName(op));
}

// The op that makes `value` if it is called `name`, else null.
inline mlir::Operation* Producer(mlir::Value value, std::string_view name) {
  return Is(value.getDefiningOp(), name) ? value.getDefiningOp() : nullptr;
}

// A loop's or a branch's body reads outer values directly, and fusing across that border would
// repeat or move work. So these two give null unless `value` has one use, in its own block.
mlir::Operation* SoleUser(mlir::Value value);
inline mlir::Operation* FusibleProducer(mlir::Value value, std::string_view name) {
  return SoleUser(value) == nullptr ? nullptr : Producer(value, name);
}

// Null if the registry has no such op, as for constants and control flow.
const OpDef* FindOp(mlir::MLIRContext* context, std::string_view name);
inline const OpDef* DefOf(mlir::Operation* op) { return FindOp(op->getContext(), OpName(op)); }

// Whether each element of the result comes from the operands' elements at its place, broadcast.
bool IsElementwise(mlir::Operation* op);

// The strongest effects of the op and of those inside it. An op that is not understood writes.
Effects EffectsOf(mlir::Operation* op);

// The attribute, or its default. T is one of AttributeValue's types; an enumeration is a string.
std::optional<AttributeValue> AttributeOrDefault(mlir::Operation* op, std::string_view name);
template <typename T>
T Attr(mlir::Operation* op, std::string_view name) {
  const std::optional<AttributeValue> value = AttributeOrDefault(op, name);
  return value && std::holds_alternative<T>(*value) ? std::get<T>(*value) : T{};
}

// Checks the op against its definition.
absl::StatusOr<std::unique_ptr<BoundOp>> Bind(mlir::Operation* op);

// What the type of `value` says, and its elements if it is a constant.
StaticOperand StaticOperandOf(mlir::Value value);

// Runs the real kernel of `op` on `inputs` in place of its operands.
absl::StatusOr<std::vector<Tensor>> Evaluate(mlir::Operation* op, std::span<const Tensor> inputs);

// Runs an op with one result, whose type is by default that of the first input.
absl::StatusOr<Tensor> Evaluate(mlir::MLIRContext* context, std::string_view name,
                                const std::vector<Tensor>& inputs,
                                const Attributes& attributes = {}, DType dtype = DType::kInvalid);

// The values from outside `op` that it or an op inside it reads, each once.
llvm::SmallVector<mlir::Value> InputsOf(mlir::Operation* op);

// How many of a BatchFunction's operands are batched. The others are captured.
int NumBatchedOperands(mlir::Operation* op);

// All but the last op. Block::without_terminator keeps a tf.Yield, which MLIR does not know.
inline auto OpsBeforeYield(mlir::Block& block) {
  return llvm::make_range(block.begin(), std::prev(block.end()));
}

// The terminator of one of the op's regions, each of which is one block.
inline mlir::Operation* YieldOf(mlir::Region& region) { return &region.front().back(); }

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_OPS_H_
