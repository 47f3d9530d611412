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

// One step decodes them all, and also hashes each string feature whose only use is to be hashed.
void ReplaceDenseResults(mlir::Operation* parse, mlir::Value found,
                         const std::vector<std::string>& keys, Rewriter& rewriter) {
  const mlir::ValueRange features = parse->getResults().take_back(keys.size());
  std::vector<int64_t> num_buckets;
  std::vector<DType> types;
  for (mlir::Value feature : features) {
    mlir::Operation* user = SoleUser(feature);
    const bool hashed = Is(user, "StringToHashBucketFast") && Bind(user).ok();
    num_buckets.push_back(hashed ? Attr<int64_t>(user, "num_buckets") : 0);
    types.push_back(hashed ? DType::kInt64 : DTypeOf(feature));
  }
  llvm::SmallVector<mlir::Value> operands{found};
  llvm::append_range(operands, parse->getOperands().take_back(keys.size()));
  mlir::Operation* step =
      rewriter.BuildOp("_DenseFeatures", operands,
                       {{"keys", keys},
                        {"shapes", Attr<std::vector<PartialShape>>(parse, "dense_shapes")},
                        {"num_buckets", num_buckets}},
                       types);
  for (size_t i = 0; i < features.size(); ++i) {
    if (num_buckets[i] > 0) {
      rewriter.Replace(SoleUser(features[i]), step->getResult(i));
    } else {
      rewriter.Replace(features[i], step->getResult(i));
    }
  }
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
  std::vector<DType> types = DTypesOf(dense_results.getTypes());
  for (size_t i = 0; i < sparse; ++i) types.push_back(DTypeOf(op->getResult(sparse + i)));
  const mlir::Value found =
      rewriter.Build("_FindFeatures", op->getOperand(0), {{"keys", *keys}, {"types", types}});
  if (!Bind(found.getDefiningOp()).ok()) return false;

  for (size_t i = 0; i < sparse; ++i) {
    const size_t column = dense + i;
    mlir::Operation* feature =
        rewriter.BuildOp("_SparseFeature", found,
                         {{"key", (*keys)[column]}, {"column", static_cast<int64_t>(column)}},
                         {DType::kInt64, types[column], DType::kInt64});
    for (size_t part = 0; part < 3; ++part) {
      rewriter.Replace(op->getResult(part * sparse + i), feature->getResult(part));
    }
  }
  if (dense > 0) {
    keys->resize(dense);
    ReplaceDenseResults(op, found, *keys, rewriter);
  }
  return rewriter.Erase(op);
}

}  // namespace

absl::Status SplitParsing(mlir::ModuleOp module) {
  ApplyRules(module, {SplitParse});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
