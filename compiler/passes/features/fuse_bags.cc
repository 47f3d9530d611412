// The many ops that TensorFlow spells an embedding bag with become one.
//
// tf.nn.safe_embedding_lookup_sparse is taken apart by one small rule after another, so that its
// variants keep whatever gain applies to them.
#include <string>

#include "compiler/ir/columns.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

bool IsResult(mlir::Value value, mlir::Operation* op, int index) {
  return op != nullptr && value == op->getResult(index);
}

// Empty unless `op` is a sparse segment reduction.
std::string CombinerOf(mlir::Operation* op) {
  if (Is(op, "SparseSegmentSum")) return "sum";
  if (Is(op, "SparseSegmentMean")) return "mean";
  return Is(op, "SparseSegmentSqrtN") ? "sqrtn" : "";
}

// Whether `value` is one integer: entry `index` of `vector`, which is a dense shape.
bool IsEntryOf(mlir::Value value, mlir::Value vector, int64_t index) {
  const auto is_one_number = [&] { return ShapeOf(value) && ShapeOf(value)->num_elements() == 1; };
  while (is_one_number() &&
         IsAnyOf(value.getDefiningOp(), {"Prod", "Reshape", "Squeeze", "ExpandDims"})) {
    value = value.getDefiningOp()->getOperand(0);
  }
  mlir::Operation* op = value.getDefiningOp();
  if (!is_one_number() || (!Is(op, "Slice") && !RowGatherOf(value))) return false;
  mlir::Value source = op->getOperand(0);
  // A size that this cast would change is too large for the Reshape that it feeds.
  if (Producer(source, "Cast") != nullptr && DTypeOf(source) == DType::kInt32) {
    source = source.getDefiningOp()->getOperand(0);
  }
  return source == vector && ConstantInt(op->getOperand(1)) == index;
}

// A sparse matrix that is reshaped to its own shape.
bool DropSparseReshape(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "SparseReshape")) return false;
  const mlir::Value shape = op->getOperand(1);
  mlir::Operation* sizes = Producer(op->getOperand(2), "Pack");
  if (sizes == nullptr || ShapeOf(shape) != Shape{2} || ShapeOf(op->getOperand(2)) != Shape{2} ||
      !IsEntryOf(sizes->getOperand(0), shape, 0) || !IsEntryOf(sizes->getOperand(1), shape, 1)) {
    return false;
  }
  return rewriter.Replace(op, op->getOperands().take_front(2));
}

// Looking up each distinct id once pays only if the table is far away.
bool SkipUnique(mlir::Operation* op, Rewriter& rewriter) {
  if (CombinerOf(op).empty()) return false;
  const std::optional<RowGather> gather = RowGatherOf(op->getOperand(0));
  mlir::Operation* unique = Producer(op->getOperand(1), "Unique");
  if (!gather || !IsResult(gather->ids, unique, 0) || !IsResult(op->getOperand(1), unique, 1)) {
    return false;
  }
  return rewriter.Replace(
      op, rewriter.Build(OpName(op), {gather->table, unique->getOperand(0), op->getOperand(2)}));
}

// If `fill` is a SparseFillEmptyRows of a sparse tensor without its negative ids, that tensor's
// indices, values and shape. Else nothing.
llvm::SmallVector<mlir::Value, 4> BeforePruning(mlir::Operation* fill) {
  if (fill == nullptr) return {};
  const std::optional<RowGather> indices = RowGatherOf(fill->getOperand(0));
  const std::optional<RowGather> ids = RowGatherOf(fill->getOperand(1));
  if (!indices || !ids || indices->ids != ids->ids || RankOf(ids->ids) != 1 ||
      RankOf(ids->table) != 1 || DTypeOf(ids->table) != DType::kInt64) {
    return {};
  }
  mlir::Operation* flat = ids->ids.getDefiningOp();
  if (!IsAnyOf(flat, {"Reshape", "Squeeze"})) return {};
  mlir::Operation* where = Producer(flat->getOperand(0), "Where");
  mlir::Operation* test = where ? Producer(where->getOperand(0), "GreaterEqual") : nullptr;
  if (test == nullptr || test->getOperand(0) != ids->table || !IsScalar(test->getOperand(1), 0)) {
    return {};
  }
  return {indices->table, ids->table, fill->getOperand(2)};
}

bool FuseSparseBag(mlir::Operation* op, Rewriter& rewriter) {
  if (CombinerOf(op).empty() || !kFloatTypes.contains(DTypeOf(op->getResult(0)))) return false;
  mlir::Operation* fill = Producer(op->getOperand(1), "SparseFillEmptyRows");
  llvm::SmallVector<mlir::Value, 4> operands = BeforePruning(fill);
  const std::optional<ColumnRange> rows = ColumnRangeOf(op->getOperand(2));
  if (operands.empty() || !IsResult(op->getOperand(1), fill, 1) || !rows ||
      !IsResult(rows->source, fill, 0) || rows->first != 0 || !rows->is_squeezed ||
      RankOf(op->getOperand(0)) < 1) {
    return false;
  }
  const int64_t default_id = ConstantInt(fill->getOperand(3)).value_or(-1);
  if (default_id < 0 || default_id >= (*ShapeOf(op->getOperand(0)))[0]) return false;
  operands.insert(operands.begin(), op->getOperand(0));
  return rewriter.Replace(
      op, rewriter.Build("_SparseBag", operands,
                         {{"combiner", CombinerOf(op)}, {"default_id", default_id}}));
}

// Select(which rows were empty, zeros, bags).
bool ZeroEmptyBags(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "Select")) return false;
  const mlir::Value bags = op->getOperand(2);
  mlir::Operation* bag = Producer(bags, "_SparseBag");
  mlir::Operation* zeros = Producer(op->getOperand(1), "ZerosLike");
  mlir::Operation* tile = Producer(op->getOperand(0), "Tile");
  if (bag == nullptr || zeros == nullptr || zeros->getOperand(0) != bags || tile == nullptr ||
      RankOf(bags) != 2 || ConstantInts(tile->getOperand(1)) != Ints{1, ShapeOf(bags)->back()}) {
    return false;
  }
  mlir::Operation* column = Producer(tile->getOperand(0), "Reshape");
  if (column == nullptr || ConstantInts(column->getOperand(1)) != Ints{-1, 1}) return false;
  mlir::Operation* fill = Producer(column->getOperand(0), "SparseFillEmptyRows");
  if (!llvm::equal(BeforePruning(fill), bag->getOperands().drop_front())) return false;
  return rewriter.Replace(op, rewriter.Build("_SparseBag", bag->getOperands(),
                                             {{"combiner", Attr<std::string>(bag, "combiner")}}));
}

// Bags that are reshaped to [the sparse tensor's rows, their own width].
bool DropBagReshape(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "Reshape")) return false;
  const mlir::Value bags = op->getOperand(0);
  mlir::Operation* bag = Producer(bags, "_SparseBag");
  mlir::Operation* sizes = Producer(op->getOperand(1), "ConcatV2");
  if (bag == nullptr || sizes == nullptr || sizes->getNumOperands() != 3 || RankOf(bags) != 2 ||
      !IsEntryOf(sizes->getOperand(0), bag->getOperand(3), 0) ||
      ConstantInt(sizes->getOperand(1)) != ShapeOf(bags)->back()) {
    return false;
  }
  return rewriter.Replace(op, bags);
}

// A bag of words that come straight from the examples needs no sparse tensor at all.
bool FuseFeatureBag(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "_SparseBag")) return false;
  mlir::Operation* feature = Producer(op->getOperand(1), "_SparseFeature");
  mlir::Operation* ids = op->getOperand(2).getDefiningOp();
  const bool hashed = Is(ids, "StringToHashBucketFast");
  const bool looked_up =  // In a table that cannot change, so that it may be read later.
      Is(ids, "LookupTableFindV2") && Producer(ids->getOperand(0), "HashTableV2") != nullptr;
  if ((!hashed && !looked_up) || !IsResult(op->getOperand(1), feature, 0) ||
      !IsResult(ids->getOperand(hashed ? 0 : 1), feature, 1) ||
      !IsResult(op->getOperand(3), feature, 2) ||
      DTypeOf(feature->getResult(1)) != DType::kString) {
    return false;
  }
  llvm::SmallVector<mlir::Value> operands{op->getOperand(0), feature->getOperand(0)};
  Attributes attributes{{"combiner", Attr<std::string>(op, "combiner")},
                        {"default_id", Attr<int64_t>(op, "default_id")},
                        {"key", Attr<std::string>(feature, "key")},
                        {"column", Attr<int64_t>(feature, "column")}};
  if (hashed) {
    attributes.push_back({"num_buckets", Attr<int64_t>(ids, "num_buckets")});
  } else {
    operands.append({ids->getOperand(0), ids->getOperand(2)});
  }
  return rewriter.Replace(op, rewriter.Build(hashed ? "_HashedFeatureBag" : "_VocabularyFeatureBag",
                                             operands, attributes));
}

// The gather, if `rows` is table[ids] for a matrix of floats and `reduction` drops ids' last axis.
std::optional<RowGather> ReducedGather(mlir::Operation* reduction, mlir::Value rows) {
  std::optional<RowGather> gather = RowGatherOf(rows);
  if (!gather || SoleUser(rows) == nullptr || RankOf(gather->table) != 2 ||
      RankOf(gather->ids) < 1 || !kFloatTypes.contains(DTypeOf(rows)) ||
      Attr<bool>(reduction, "keep_dims")) {
    return std::nullopt;
  }
  const std::optional<int64_t> axis = ConstantInt(reduction->getOperand(1));
  return axis == -2 || axis == RankOf(gather->ids) - 1 ? gather : std::nullopt;
}

// Sum or Mean of table[ids] over a padded axis, or Sum of table[ids] * weights[..., None].
bool FuseDenseBag(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"Sum", "Mean"})) return false;
  if (const std::optional<RowGather> gather = ReducedGather(op, op->getOperand(0))) {
    const bool is_mean = Is(op, "Mean");
    if (is_mean && ShapeOf(gather->ids)->back() <= 0) return false;  // The mean of none is NaN.
    return rewriter.Replace(op,
                            rewriter.Build("_DenseBag", {gather->table, gather->ids},
                                           {{"combiner", std::string(is_mean ? "mean" : "sum")}}));
  }
  mlir::Operation* product = FusibleProducer(op->getOperand(0), "Mul");
  if (product == nullptr || !Is(op, "Sum")) return false;
  for (int side = 0; side < 2; ++side) {
    const std::optional<RowGather> gather = ReducedGather(op, product->getOperand(side));
    const mlir::Value weights = product->getOperand(1 - side);
    if (!gather || RankOf(weights) < 0) continue;
    Shape one_each = *ShapeOf(gather->ids);
    one_each.Append(1);
    if (!MustBeEqual(*ShapeOf(weights), one_each)) continue;
    return rewriter.Replace(op, rewriter.Build("_DenseBag", {gather->table, gather->ids, weights}));
  }
  return false;
}

}  // namespace

absl::Status FuseBags(mlir::ModuleOp module) {
  bool changed = ApplyRules(module, {DropSparseReshape, SkipUnique, FuseSparseBag, ZeroEmptyBags,
                                     DropBagReshape, FuseDenseBag});
  changed |= ApplyRules(module, {FuseFeatureBag});  // Last: it hides what the others look for.
  // The number of bags is now seen to be that of the examples.
  return changed ? InferShapesAndSizes(module) : absl::OkStatus();
}

}  // namespace tenon::compiler
