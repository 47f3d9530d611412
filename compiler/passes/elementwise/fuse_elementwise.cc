// Turns connected float32 ops that work on elements, rows and columns into _Fused ops.
#include <deque>

#include "compiler/ir/columns.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"
#include "llvm/ADT/DenseMap.h"
#include "ops/math/fused_program.h"

namespace tenon::compiler {
namespace {

using simd::FloatFunction;
using simd::Reach;

// A concat or a split of more parts is no quicker inside a fused op.
constexpr size_t kMaxParts = 8;

bool IsFloatTensor(mlir::Value value) {
  return DTypeOf(value) == DType::kFloat32 && RankOf(value) >= 0;
}

// The function that computes `op` from its float operands, if one does on every run.
FloatFunction FunctionOf(mlir::Operation* op) {
  if (Is(op, "Add")) return FloatFunction::kAdd;
  if (Is(op, "Div")) return FloatFunction::kDiv;
  const auto operand = [op](int i) { return op->getOperand(i); };
  if (IsLastAxisBiasAdd(op)) {
    const bool fits = RankOf(operand(0)) >= 2 && RankOf(operand(1)) == 1 &&
                      MustBeEqual(ShapeOf(operand(0))->back(), ShapeOf(operand(1))->back());
    return fits ? FloatFunction::kAdd : FloatFunction::kNone;
  }
  const FloatFunction function = simd::FunctionNamed(OpName(op));
  if (function == FloatFunction::kNone) return function;
  bool fits = true;
  if (simd::InfoOf(function).reach == Reach::kReduction) {
    fits = Attr<bool>(op, "keep_dims") && IsLastAxis(operand(1), operand(0));
  } else if (function == FloatFunction::kClip) {
    fits = RankOf(operand(1)) == 0 && RankOf(operand(2)) == 0;
  }
  return fits ? function : FloatFunction::kNone;
}

// The operands of a fusible op that hold its data.
mlir::ValueRange DataOf(mlir::Operation* op) {
  if (Is(op, "Split")) return op->getOperands().take_back();
  if (Is(op, "ConcatV2")) return op->getOperands().drop_back();
  const bool has_indices = llvm::any_of(op->getOperands(), [](mlir::Value operand) {
    return kIntegerTypes.contains(DTypeOf(operand));
  });
  return has_indices ? op->getOperands().take_front() : op->getOperands();
}

bool IsFusible(mlir::Operation* op) {
  if (DefOf(op) == nullptr || op->getNumResults() == 0 || op->getNumResults() > kMaxParts ||
      !llvm::all_of(op->getResults(), IsFloatTensor) || RankOf(op->getResult(0)) == 0 ||
      !llvm::all_of(DataOf(op), IsFloatTensor)) {
    return false;
  }
  if (JoinsColumns(op)) {
    return !DataOf(op).empty() && DataOf(op).size() <= kMaxParts &&
           llvm::all_of(DataOf(op),
                        [&](mlir::Value part) { return RankOf(part) == RankOf(op->getResult(0)); });
  }
  return FunctionOf(op) != FloatFunction::kNone ||
         llvm::all_of(op->getResults(), [](mlir::Value part) {
           const std::optional<ColumnRange> range = ColumnRangeOf(part);
           return range && !range->is_squeezed;
         });
}

// Whether each row of `value` likely goes into just one of `result`. If not, a fused op would
// still be right, but would compute that row again for each.
bool SharesRows(mlir::Value value, mlir::Value result) {
  const Shape a = *WithoutNames(ShapeOf(value));
  const Shape b = *WithoutNames(ShapeOf(result));
  if (a.rank() != b.rank()) return false;
  for (int axis = 0; axis + 1 < a.rank(); ++axis) {
    if (a[axis] == 1 && b[axis] != 1) return false;
  }
  return true;
}

size_t TensorsOf(mlir::Operation* op) {
  return (Is(op, "LeakyRelu") ? 2 : DataOf(op).size()) + op->getNumResults();
}

// Ops that will run together, at the place of the last.
struct Cluster {
  llvm::SmallVector<mlir::Operation*> ops;  // The one that is last in the block is last here.
  size_t tensors = 0;                       // At least as many as its operands and results.
  bool is_open = true;  // No op outside it has read its values yet, so it can still move down.
};

// An op that reads only constants and the values of a closed cluster can move up into it, past the
// op that closed it.
bool MoveUpInto(Cluster& cluster, mlir::Operation* op) {
  const auto is_inside = [&](mlir::Value operand) {
    return llvm::is_contained(cluster.ops, operand.getDefiningOp());
  };
  if (cluster.is_open || cluster.tensors + TensorsOf(op) > FusedProgram::kMaxTensors ||
      !llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
        return is_inside(operand) ? SharesRows(operand, op->getResult(0)) : IsConstant(operand);
      })) {
    return false;
  }
  op->moveAfter(cluster.ops.back());
  for (const mlir::Value operand : op->getOperands()) {
    mlir::Operation* producer = operand.getDefiningOp();
    if (producer->getBlock() == op->getBlock() && op->isBeforeInBlock(producer))
      producer->moveBefore(op);
  }
  cluster.ops.push_back(op);
  cluster.tensors += TensorsOf(op);
  return true;
}

// Each op joins the open clusters that it reads from.
std::deque<Cluster> FindClusters(mlir::Block& block) {
  std::deque<Cluster> clusters;
  llvm::DenseMap<mlir::Operation*, Cluster*> cluster_of;
  for (mlir::Operation& op : llvm::make_early_inc_range(block)) {
    Cluster* own = nullptr;
    if (IsFusible(&op)) {
      Cluster* source = cluster_of.lookup(DataOf(&op).front().getDefiningOp());
      if (source != nullptr && MoveUpInto(*source, &op)) {
        cluster_of[&op] = source;
        continue;
      }
      own = &clusters.emplace_back(Cluster{{&op}, TensorsOf(&op)});
      cluster_of[&op] = own;
    }
    for (const mlir::Value input : InputsOf(&op)) {
      Cluster* other = cluster_of.lookup(input.getDefiningOp());
      if (other == nullptr || other == own) continue;
      if (own == nullptr || !other->is_open || !SharesRows(input, op.getResult(0)) ||
          own->tensors + other->tensors > FusedProgram::kMaxTensors) {
        other->is_open = false;
        continue;
      }
      for (mlir::Operation* member : other->ops) cluster_of[member] = own;
      own->ops.insert(own->ops.end() - 1, other->ops.begin(), other->ops.end());
      other->ops.clear();
      own->tensors += other->tensors - 1;  // `input` is no longer an operand.
    }
  }
  return clusters;
}

class BodyWriter {
 public:
  BodyWriter(llvm::ArrayRef<mlir::Operation*> ops, Rewriter& rewriter) : ops_(ops) {
    llvm::DenseMap<mlir::Operation*, llvm::SmallVector<mlir::Value>> inputs;
    for (mlir::Operation* op : ops) {
      inputs[op] = DataOf(op);
      if (Is(op, "LeakyRelu"))
        inputs[op].push_back(rewriter.Constant(Tensor::Scalar(Attr<float>(op, "alpha"))));
      for (const mlir::Value input : inputs[op]) {
        if (!IsInside(input.getDefiningOp()) && Number(input)) operands.push_back(input);
      }
    }
    for (mlir::Operation* op : ops) {
      for (const mlir::Value value : op->getResults()) Write(value, inputs[op]);
    }
  }

  llvm::SmallVector<mlir::Value> operands;
  std::vector<std::string> body;
  llvm::SmallVector<mlir::Value> escaping;
  std::vector<int64_t> results;

 private:
  bool IsInside(mlir::Operation* op) const { return llvm::is_contained(ops_, op); }

  // Gives `value` the next number, unless it has one.
  bool Number(mlir::Value value) { return numbers_.try_emplace(value, numbers_.size()).second; }

  void Write(mlir::Value value, mlir::ValueRange inputs) {
    mlir::Operation* op = value.getDefiningOp();
    const std::optional<ColumnRange> range = ColumnRangeOf(value);
    std::string text(range              ? "Slice"
                     : JoinsColumns(op) ? "Concat"
                                        : simd::InfoOf(FunctionOf(op)).name);
    for (const mlir::Value input : inputs) text += Cat(' ', numbers_[input]);
    if (range) text += Cat(' ', range->first, ' ', range->count);
    body.push_back(std::move(text));
    Number(value);
    if (!llvm::all_of(value.getUsers(), [&](mlir::Operation* user) { return IsInside(user); })) {
      escaping.push_back(value);
      results.push_back(numbers_[value]);
    }
  }

  llvm::ArrayRef<mlir::Operation*> ops_;
  llvm::DenseMap<mlir::Value, int64_t> numbers_;
};

void Fuse(llvm::SmallVector<mlir::Operation*>& ops) {
  const auto computes = [](mlir::Operation* op) { return FunctionOf(op) != FloatFunction::kNone; };
  if (ops.size() < 2 || llvm::none_of(ops, computes)) return;
  llvm::sort(ops, [](mlir::Operation* a, mlir::Operation* b) { return a->isBeforeInBlock(b); });
  Rewriter rewriter(ops.back());
  const BodyWriter writer(ops, rewriter);
  if (writer.results.empty()) return;
  mlir::Operation* fused = rewriter.BuildOp("_Fused", writer.operands,
                                            {{"body", writer.body}, {"results", writer.results}},
                                            std::vector(writer.results.size(), DType::kFloat32));
  for (auto [value, result] : llvm::zip_equal(writer.escaping, fused->getResults()))
    rewriter.Replace(value, result);
}

// A fused reduction keeps its axis. Dropping it afterwards costs nothing.
bool KeepReducedAxis(mlir::Operation* op, Rewriter& rewriter) {
  const FloatFunction function = simd::FunctionNamed(OpName(op));
  if (function == FloatFunction::kNone || simd::InfoOf(function).reach != Reach::kReduction ||
      Attr<bool>(op, "keep_dims"))
    return false;
  const mlir::Value terms = op->getOperand(0);
  if (!IsLastAxis(op->getOperand(1), terms) || SoleUser(terms) == nullptr ||
      terms.getDefiningOp() == nullptr || !IsFusible(terms.getDefiningOp())) {
    return false;
  }
  const mlir::Value kept = rewriter.Build(OpName(op), op->getOperands(), {{"keep_dims", true}});
  return rewriter.Replace(
      op, rewriter.Build("Squeeze", kept, {{"squeeze_dims", std::vector<int64_t>{-1}}}));
}

}  // namespace

absl::Status FuseElementwise(mlir::ModuleOp module) {
  ApplyRules(module, {KeepReducedAxis});
  module.walk([](mlir::Block* block) {
    for (Cluster& cluster : FindClusters(*block)) Fuse(cluster.ops);
  });
  return absl::OkStatus();
}

}  // namespace tenon::compiler
