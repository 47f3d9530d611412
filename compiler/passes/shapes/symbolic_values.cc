#include "compiler/passes/shapes/symbolic_values.h"

#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// Enough for any shape, or for paddings. Larger tensors are left to constant folding.
constexpr int64_t kMaxElements = 2 * Shape::kMaxRank;

bool IsSmall(const StaticOperand& operand) {
  return operand.shape && operand.shape->IsValid() && operand.shape->num_elements() <= kMaxElements;
}

bool HoldsSymbols(const Ints& entries) {
  return llvm::any_of(entries, [](int64_t entry) { return entry < kUnknownSize; });
}

// Holds nothing if an entry does not fit the type.
Tensor IndexTensor(DType dtype, const Shape& shape, const Ints& entries) {
  if (dtype == DType::kInt64) {
    return Tensor::FromValues<int64_t>(shape, std::span(entries)).value_or(Tensor());
  }
  const std::vector<int32_t> narrow(entries.begin(), entries.end());
  if (!llvm::equal(narrow, entries)) return {};
  return Tensor::FromValues<int32_t>(shape, std::span(narrow)).value_or(Tensor());
}

void SetEntries(StaticOperand& result, DType dtype, const Shape& shape, const Ints& entries) {
  result = {shape, IndexTensor(dtype, shape, entries), HoldsSymbols(entries)};
}

void Measure(mlir::Operation* op, const Shape& shape, DType dtype, StaticOperand& result) {
  const auto entry = [](int64_t size) { return size == kUnknownSize ? kUnknownEntry : size; };
  if (Is(op, "Rank")) return SetEntries(result, dtype, {}, {shape.rank()});
  if (Is(op, "Size")) {
    if (shape.IsFullyKnown() && !shape.IsValid()) return;
    return SetEntries(result, dtype, {}, {entry(shape.num_elements())});
  }
  Ints entries;
  for (int64_t size : shape) entries.push_back(entry(size));
  SetEntries(result, dtype, {shape.rank()}, entries);
}

// Whether the op copies elements from this operand, rather than being steered by it.
bool IsSource(mlir::Operation* op, size_t index) {
  return index == 0 || Is(op, "Pack") || (Is(op, "ConcatV2") && index + 1 < op->getNumOperands());
}

bool CarriesSizes(mlir::Operation* op, const OpDef& def) {
  return (def.moves_elements() || Is(op, "Cast")) && op->getNumOperands() > 0 && !Is(op, "Split") &&
         kIndexTypes.contains(DTypeOf(op->getOperand(0))) &&
         llvm::all_of(op->getResults(), [](auto v) { return kIndexTypes.contains(DTypeOf(v)); });
}

// The operands with kUnknownEntry for what is not known; nothing if that cannot stand in for them.
std::optional<std::vector<Tensor>> SymbolicInputs(mlir::Operation* op,
                                                  std::span<const StaticOperand> operands) {
  std::vector<Tensor> inputs;
  for (const auto [i, operand] : llvm::enumerate(operands)) {
    const bool is_exact = HasValue(operand) && !operand.has_symbols;
    if (!IsSmall(operand) || (!is_exact && !IsSource(op, i))) return std::nullopt;
    // A true -3 would pass for a name.
    if (is_exact && IsSource(op, i) && HoldsSymbols(IntsOf(operand.value))) return std::nullopt;
    // So would a large size that a Cast has cut short.
    const auto is_wide = [](int64_t entry) { return entry > INT32_MAX; };
    if (Is(op, "Cast") && HasValue(operand) && llvm::any_of(IntsOf(operand.value), is_wide)) {
      return std::nullopt;
    }
    inputs.push_back(HasValue(operand)
                         ? operand.value
                         : IndexTensor(DTypeOf(op->getOperand(i)), *operand.shape,
                                       Ints(operand.shape->num_elements(), kUnknownEntry)));
  }
  return inputs;
}

}  // namespace

void InferValues(mlir::Operation* op, std::span<const StaticOperand> operands,
                 std::span<StaticOperand> results) {
  const OpDef* def = DefOf(op);
  if (def == nullptr || def->effects() != Effects::kNone) return;
  if (IsAnyOf(op, {"Shape", "ShapeN", "Size", "Rank"})) {
    for (auto [operand, result, value] : llvm::zip(operands, results, op->getResults())) {
      if (operand.shape && kIndexTypes.contains(DTypeOf(value))) {
        Measure(op, *operand.shape, DTypeOf(value), result);
      }
    }
    return;
  }
  const auto is_data = [](mlir::Value value) { return kDataTypes.contains(DTypeOf(value)); };
  if (!llvm::all_of(results, IsSmall) || !llvm::all_of(op->getResults(), is_data)) return;
  const bool is_exact = llvm::all_of(operands, [](const StaticOperand& operand) {
    return HasValue(operand) && !operand.has_symbols && IsSmall(operand);
  });
  std::optional<std::vector<Tensor>> inputs;
  if (is_exact) {
    inputs.emplace();
    for (const StaticOperand& operand : operands) inputs->push_back(operand.value);
  } else if (CarriesSizes(op, *def) && llvm::any_of(operands, HasValue)) {
    inputs = SymbolicInputs(op, operands);
  }
  if (!inputs) return;
  const absl::StatusOr<std::vector<Tensor>> outputs = Evaluate(op, *inputs);
  if (!outputs.ok()) return;
  for (auto [result, output] : llvm::zip(results, *outputs)) {
    result = {output.shape(), output, !is_exact && HoldsSymbols(IntsOf(output))};
  }
}

}  // namespace tenon::compiler
