// Sibling embedding lookups become one op, which writes straight into the tensor that joins them.
#include <vector>

#include "compiler/ir/columns.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// Whether `value` is one number or slice for each example, with all other sizes known.
bool HasKnownRows(mlir::Value value) {
  const PartialShape shape = ShapeOf(value);
  return shape && shape->rank() > 0 && shape->Slice(1).num_elements() > 0;
}

// Looks through ops that change only the shape of each row, and so cannot fail.
mlir::Value SkipRowReshapes(mlir::Value value, bool sole_use) {
  while (IsAnyOf(value.getDefiningOp(), {"Reshape", "Squeeze", "ExpandDims"}) &&
         (!sole_use || SoleUser(value) != nullptr)) {
    const mlir::Value source = value.getDefiningOp()->getOperand(0);
    if (!HasKnownRows(value) || !HasKnownRows(source) ||
        !MustBeEqual((*ShapeOf(value))[0], (*ShapeOf(source))[0]) ||
        !HaveSameCount(value, source)) {
      break;
    }
    value = source;
  }
  return value;
}

// The operands and attributes of a _GatherConcat.
class Pieces {
 public:
  explicit Pieces(mlir::ValueRange values) : operands_(values) {
    for (size_t i = 0; i < values.size(); ++i) Absorb(i);
  }

  int64_t num_gathered() const { return std::ssize(sources_) - std::ranges::count(sources_, -1); }

  // `row` is the shape that each example's joined pieces should have.
  mlir::Value Build(Rewriter& rewriter, const Shape& row) const {
    const mlir::Value joined =
        rewriter.Build("_GatherConcat", operands_,
                       {{"sources", sources_}, {"columns", columns_}, {"moduli", moduli_}});
    if (row.rank() == 1) return joined;
    Ints sizes(row.begin(), row.end());
    sizes.insert(sizes.begin(), -1);
    return rewriter.Build("Reshape", {joined, rewriter.IntVector(sizes, DType::kInt64)});
  }

 private:
  // Takes over the gather that makes piece `i`, and the arithmetic on its ids.
  void Absorb(size_t i) {
    sources_.push_back(-1);
    columns_.push_back(0);
    moduli_.push_back(0);
    const mlir::Value piece = SkipRowReshapes(operands_[i], /*sole_use=*/true);
    const std::optional<RowGather> gather = RowGatherOf(piece);
    if (!gather || SoleUser(piece) == nullptr || !HasKnownRows(gather->table) ||
        !HasKnownRows(gather->ids) || ShapeOf(gather->ids)->Slice(1).num_elements() != 1) {
      return;
    }
    mlir::Value ids = SkipRowReshapes(gather->ids, /*sole_use=*/false);
    if (mlir::Operation* modulo = FusibleProducer(ids, "FloorMod")) {
      const int64_t modulus = ConstantInt(modulo->getOperand(1)).value_or(0);
      if (modulus > 0 && RankOf(modulo->getOperand(0)) == RankOf(ids)) {
        moduli_[i] = modulus;
        ids = SkipRowReshapes(modulo->getOperand(0), /*sole_use=*/false);
      }
    }
    if (const auto column = ColumnRangeOf(ids); column && RankOf(column->source) > 1) {
      ids = column->source;
      columns_[i] = column->first;
    }
    operands_[i] = gather->table;
    const auto [entry, is_new] = index_operands_.try_emplace(ids, operands_.size());
    if (is_new) operands_.push_back(ids);
    sources_[i] = entry->second;
  }

  llvm::SmallVector<mlir::Value> operands_;
  llvm::DenseMap<mlir::Value, int64_t> index_operands_;
  std::vector<int64_t> sources_;
  std::vector<int64_t> columns_;
  std::vector<int64_t> moduli_;
};

// Whether `op` is a ConcatV2 or a Pack along axis 1, and its shape rule accepts its operands.
bool JoinsRows(mlir::Operation* op) {
  if (!IsAnyOf(op, {"ConcatV2", "Pack"}) || !HasKnownRows(op->getResult(0))) return false;
  const std::optional<int64_t> axis =
      Is(op, "Pack") ? Attr<int64_t>(op, "axis") : ConstantInt(op->getOperands().back());
  const int rank = RankOf(op->getResult(0));
  return rank > 1 && (axis == 1 || axis == 1 - rank);
}

bool FuseIntoJoin(mlir::Operation* op, Rewriter& rewriter) {
  if (!JoinsRows(op)) return false;
  const mlir::ValueRange values = op->getOperands().drop_back(Is(op, "Pack") ? 0 : 1);
  if (!llvm::all_of(values, HasKnownRows)) return false;
  const Pieces pieces(values);
  if (pieces.num_gathered() < 2) return false;
  return rewriter.Replace(op, pieces.Build(rewriter, ShapeOf(op->getResult(0))->Slice(1)));
}

// The wide half of a wide and deep model. Two ops replace the gathers, so it takes three to pay.
bool FuseIntoSum(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "AddN") || DTypeOf(op->getResult(0)) != DType::kFloat32 ||
      !HasKnownRows(op->getResult(0)) || !llvm::all_of(op->getOperands(), HasKnownRows)) {
    return false;
  }
  const Pieces pieces(op->getOperands());
  if (pieces.num_gathered() < 3) return false;
  Shape stacked_row = *ShapeOf(op->getResult(0));
  stacked_row[0] = op->getNumOperands();
  const mlir::Value stack = pieces.Build(rewriter, stacked_row);
  return rewriter.Replace(op, rewriter.Build("Sum", {stack, rewriter.IntScalar(1)}));
}

}  // namespace

absl::Status FuseGathers(mlir::ModuleOp module) {
  ApplyRules(module, {FuseIntoJoin, FuseIntoSum});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
