// ParseExample with constant keys becomes its steps, which plans and other rules can see into.
#include <string>
#include <vector>

#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"

namespace tenon::compiler {
namespace {

// The strings in `operands`, end to end, if they are all constant.
std::optional<std::vector<std::string>> ConstantStrings(mlir::ValueRange operands) {
  std::vector<std::string> strings;
  for (mlir::Value operand : operands) {
    const std::optional<Tensor> tensor = ConstantOf(operand);
    if (!tensor) return std::nullopt;
    for (std::string_view text : tensor->values<std::string_view>()) strings.emplace_back(text);
  }
  return strings;
}

bool SplitParse(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"ParseExample", "ParseExampleV2"}) || !Bind(op).ok()) return false;
  const auto shapes = Attr<std::vector<PartialShape>>(op, "dense_shapes");
  const size_t dense = shapes.size();
  const size_t sparse =
      Is(op, "ParseExample") ? (op->getNumResults() - dense) / 3 : Attr<int64_t>(op, "num_sparse");
  const mlir::ValueRange key_operands = op->getOperands().drop_front(2).drop_back(dense);
  std::optional<std::vector<std::string>> keys = ConstantStrings(key_operands);
  const mlir::ValueRange dense_results = op->getResults().take_back(dense);
  const auto is_fixed = [](const PartialShape& shape) { return shape->IsValid(); };
  const auto is_unused = [](mlir::Value value) { return value.use_empty(); };
  if (RankOf(op->getOperand(0)) != 1 || ShapeOf(op->getOperand(1)) != Shape{0} || !keys ||
      keys->size() != sparse + dense || op->getNumResults() != 3 * sparse + dense ||
      (Is(op, "ParseExampleV2") && ConstantStrings(key_operands[0])->size() != sparse) ||
      !llvm::all_of(shapes, is_fixed) ||
      // A missing dense feature must stay an error, so the step that decodes them must stay alive.
      (dense > 0 && llvm::all_of(dense_results, is_unused))) {
    return false;
  }

  std::rotate(keys->begin(), keys->begin() + sparse, keys->end());  // Dense columns come first.
  const std::vector<DType> dense_types = DTypesOf(dense_results.getTypes());
  std::vector<DType> types = dense_types;
  for (size_t i = 0; i < sparse; ++i) types.push_back(DTypeOf(op->getResult(sparse + i)));
  const mlir::Value found =
      rewriter.Build("_FindFeatures", op->getOperand(0), {{"keys", *keys}, {"types", types}});
  if (!Bind(found.getDefiningOp()).ok()) return false;

  llvm::SmallVector<mlir::Value> results(3 * sparse);
  for (size_t i = 0; i < sparse; ++i) {
    const size_t column = dense + i;
    mlir::Operation* feature =
        rewriter.BuildOp("_SparseFeature", found,
                         {{"key", (*keys)[column]}, {"column", static_cast<int64_t>(column)}},
                         {DType::kInt64, types[column], DType::kInt64});
    for (size_t part = 0; part < 3; ++part) results[part * sparse + i] = feature->getResult(part);
  }
  if (dense > 0) {
    llvm::SmallVector<mlir::Value> operands{found};
    llvm::append_range(operands, op->getOperands().take_back(dense));
    keys->resize(dense);
    llvm::append_range(results, rewriter
                                    .BuildOp("_DenseFeatures", operands,
                                             {{"keys", *keys}, {"shapes", shapes}}, dense_types)
                                    ->getResults());
  }
  return rewriter.Replace(op, results);
}

}  // namespace

absl::Status SplitParsing(mlir::ModuleOp module) {
  ApplyRules(module, {SplitParse});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
