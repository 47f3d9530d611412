// Shape inference, by the ops' own shape rules. Every unknown size gets a name where it first
// appears, and keeps it for as long as the rules copy it.
//
// Every type becomes what can be proved from the signatures' input types, and every value that
// follows from shapes becomes a constant. Declared result types are never trusted.
#include <deque>

#include "compiler/ir/functions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/loops.h"
#include "compiler/passes/shapes/symbolic_values.h"
#include "compiler/passes/shapes/variable_shapes.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

// A loop's body is inferred a few times for each time that the loop around it is. Deeper than this,
// loops are given no shapes.
constexpr int kMaxLoopDepth = 4;
// Nor are those that have not settled after this many times.
constexpr int kMaxLoopRounds = 10;

// The names given inside a region mean nothing outside it.
PartialShape ForgetNamesFrom(int64_t first_name, PartialShape shape) {
  for (int axis = 0; shape && axis < shape->rank(); ++axis) {
    if ((*shape)[axis] <= first_name) (*shape)[axis] = kUnknownSize;
  }
  return shape;
}

// What a list op's `element_shape` operand says.
PartialShape ElementShapeIn(const StaticOperand& operand) {
  if (!HasValue(operand) || operand.value.rank() != 1) return std::nullopt;
  const Shape sizes(IntsOf(operand.value));
  return operand.has_symbols ? sizes : WithoutNames(sizes);
}

class ShapeInference {
 public:
  ShapeInference(FuncOp function, VariableShapes& variables)
      : function_(function), variables_(variables) {
    // The runtime checks a signature's inputs. Any other function may be called with anything.
    for (mlir::Value argument : function.getArguments()) {
      Set(argument, function.isPublic() ? WithoutNames(ShapeOf(argument)) : std::nullopt);
    }
    InferBlock(function.front(), 0);
  }

  void UseWhatIsKnown() {
    llvm::SmallVector<mlir::Operation*> ops;
    function_.walk([&](mlir::Operation* op) { ops.push_back(op); });
    Rewriter rewriter(function_);
    for (mlir::Operation* op : ops) {
      rewriter.InsertBefore(op);
      rewriter.SetLocation(op->getLoc());
      if (Is(op, "Reshape")) FixTargetShape(op, rewriter);
      for (mlir::Value result : op->getResults()) {
        const auto found = values_.find(result);
        if (found == values_.end() || result.use_empty()) continue;
        if (!found->second.has_symbols) {
          rewriter.Replace(result, rewriter.Constant(found->second.value));
        } else if (Is(op, "Shape")) {
          MeasureAtOrigins(op, rewriter);
        }
      }
    }
    UpdateType(function_);
  }

 private:
  struct Origin {
    mlir::Value value;
    int axis;
    llvm::SmallVector<int64_t, 2> broadcast_from;
  };

  // The shape of a value, or that of a list's elements.
  PartialShape Get(mlir::Value value) const {
    return IsList(value) ? element_shapes_.lookup(value) : ShapeOf(value);
  }

  void Set(mlir::Value value, PartialShape shape) {
    if (shape && shape->rank() > Shape::kMaxRank) shape.reset();
    if (IsList(value)) element_shapes_[value] = shape;
    if (kHandleTypes.contains(DTypeOf(value))) shape = Shape{};
    for (int axis = 0; shape && axis < shape->rank(); ++axis) {
      int64_t& size = (*shape)[axis];
      if (IsKnown(size) || size <= kFirstSymbol) continue;
      size = NextName();
      origins_.push_back({value, axis});
    }
    value.setType(TensorTypeOf(value.getContext(), DTypeOf(value), shape));
  }

  int64_t NextName() const { return kFirstSymbol - std::ssize(origins_); }
  const Origin& OriginOf(int64_t name) const { return origins_[kFirstSymbol - name]; }

  StaticOperand Describe(mlir::Value value) const {
    const auto found = values_.find(value);
    return found == values_.end() ? StaticOperandOf(value) : found->second;
  }

  void InferBlock(mlir::Block& block, int loop_depth) {
    for (mlir::Operation& op : OpsBeforeYield(block)) {
      if (Is(&op, "WhileRegion")) {
        InferLoop(&op, loop_depth + 1);
      } else if (IsAnyOf(&op, {"IfRegion", "CaseRegion"})) {
        InferBranches(&op, loop_depth);
      } else if (Is(&op, "BatchFunction") && op.getNumRegions() > 0) {
        InferBatch(&op, loop_depth);
      } else if (Is(&op, "Const")) {
        Set(op.getResult(0), ShapeOf(op.getAttrOfType<mlir::TypedAttr>("value").getType()));
      } else {
        InferOp(&op);
      }
    }
  }

  // A rule that fails leaves its results unknown: the op may sit in a branch that is never taken.
  void InferOp(mlir::Operation* op) {
    auto operands =
        llvm::map_to_vector<4>(op->getOperands(), [&](mlir::Value v) { return Describe(v); });
    // These two give their results a shape whatever their operand has.
    if (IsAnyOf(op, {"EnsureShape", "Reshape"}) && !operands.empty() && !operands[0].shape) {
      operands[0].shape = Is(op, "Reshape") ? Shape{kUnknownSize} : Attr<PartialShape>(op, "shape");
    }
    llvm::SmallVector<StaticOperand, 2> results(op->getNumResults());
    if (const absl::StatusOr<std::unique_ptr<BoundOp>> bound = Bind(op); bound.ok()) {
      if (const absl::StatusOr<Inference> inference = InferShapes(**bound, operands);
          inference.ok()) {
        for (auto [result, shape] : llvm::zip(results, inference->shapes)) result.shape = shape;
        InferValues(op, operands, results);
      }
    }
    for (auto [value, result] : llvm::zip(op->getResults(), results)) {
      if (IsList(value)) result.shape.reset();
    }
    if (results.size() == 1 && DefOf(op) != nullptr) RefineListOp(op, operands, results[0].shape);
    if (Is(op, "AssignVariableOp")) variables_.Assign(op->getOperand(0), operands[1].shape);
    if (Is(op, "ReadVariableOp") && !IsList(op->getResult(0))) {
      results[0].shape = variables_.Read(op->getOperand(0));
    }
    if (IsElementwise(op) || Is(op, "BatchMatMulV2")) NameBroadcastSizes(op, results[0].shape);
    for (auto [value, result] : llvm::zip(op->getResults(), results)) {
      Set(value, result.shape);
      values_.erase(value);
      if (HasValue(result)) values_[value] = result;
    }
  }

  // Broadcasting two unknown sizes makes a third, but broadcasting that with either again does not.
  // So the blocks of a transformer, which all add one mask, agree on their batch size.
  void NameBroadcastSizes(mlir::Operation* op, PartialShape& shape) {
    if (!shape || op->getNumOperands() != 2) return;
    const PartialShape a = ShapeOf(op->getOperand(0));
    const PartialShape b = ShapeOf(op->getOperand(1));
    const int matrix_axes = IsElementwise(op) ? 0 : 2;
    if (!a || !b) return;
    for (int back = 1 + matrix_axes; back <= std::min(a->rank(), b->rank()); ++back) {
      int64_t& size = (*shape)[shape->rank() - back];
      const auto [newer, older] = std::minmax({(*a)[a->rank() - back], (*b)[b->rank() - back]});
      if (size != kUnknownSize || older > kFirstSymbol) continue;
      if (Covers(newer, older)) {
        size = newer;
      } else {
        size = NextName();
        origins_.push_back({op->getResult(0), shape->rank() - back, {newer, older}});
      }
    }
  }

  // Whether the size called `name` came from broadcasting with `other`.
  bool Covers(int64_t name, int64_t other, int depth = 0) const {
    constexpr int kMaxDepth = 4;
    return name == other || (depth < kMaxDepth &&
                             llvm::any_of(
                                 OriginOf(name).broadcast_from,
                                 [&](int64_t source) { return Covers(source, other, depth + 1); }));
  }

  // A shape rule sees a list as a scalar handle, so the shapes of elements are followed here.
  void RefineListOp(mlir::Operation* op, std::span<const StaticOperand> operands,
                    PartialShape& shape) const {
    if (operands.empty()) return;
    const PartialShape first = Get(op->getOperand(0));
    if (IsAnyOf(op, {"TensorListReserve", "EmptyTensorList"})) {
      shape = ElementShapeIn(operands[0]);
    } else if (Is(op, "TensorListFromTensor")) {
      if (first && first->rank() > 0) shape = first->Slice(1);
    } else if (IsAnyOf(op, {"TensorListSetItem", "TensorListPushBack"})) {
      shape = IsList(op->getOperands().back()) ? std::nullopt
                                               : Join(first, Get(op->getOperands().back()));
    } else if (Is(op, "Identity") || (Is(op, "TensorListGetItem") && !IsList(op->getResult(0)))) {
      shape = first;
    } else if (Is(op, "TensorListStack") && operands.size() == 2) {
      shape = first ? first : ElementShapeIn(operands[1]);
      if (shape) shape->Insert(0, std::max(kUnknownSize, Attr<int64_t>(op, "num_elements")));
    }
  }

  // Assumes that the body keeps the first trip's shapes, and gives up each size that it does not.
  void InferLoop(mlir::Operation* loop, int depth) {
    const int64_t first_inner_name = NextName();
    mlir::Block& body = BodyOf(loop);
    std::vector<PartialShape> shapes(loop->getNumOperands());
    for (auto [shape, initial] : llvm::zip(shapes, loop->getOperands())) shape = Get(initial);
    int rounds_left = depth <= kMaxLoopDepth ? kMaxLoopRounds : 0;
    for (bool settled = false; !settled; --rounds_left) {
      if (rounds_left == 0) shapes.assign(shapes.size(), std::nullopt);
      SetAll(body.getArguments(), shapes);
      InferBlock(body, depth);
      settled = true;
      for (auto [shape, next] : llvm::zip(shapes, body.back().getOperands())) {
        const PartialShape joined = Join(shape, Get(next));
        settled &= joined == shape;
        shape = joined;
      }
    }
    SetAll(loop->getRegion(0).getArguments(), shapes);
    InferBlock(loop->getRegion(0).front(), depth);
    // A list whose every item the loop has set holds what the body made. With no trip it can be
    // stacked only if all of that shape is declared.
    const std::optional<Counting> counting = CountingOf(loop);
    for (unsigned i = 0; counting && i < shapes.size(); ++i) {
      const std::optional<Collection> list = CollectionOf(loop, i);
      if (list && list->HasOneItemPerTrip(*counting)) {
        shapes[i] = ForgetNamesFrom(first_inner_name, Get(list->item()));
      }
    }
    SetAll(loop->getResults(), shapes);
  }

  void InferBranches(mlir::Operation* op, int loop_depth) {
    const int64_t first_inner_name = NextName();
    for (mlir::Region& branch : op->getRegions()) InferBlock(branch.front(), loop_depth);
    for (const auto [i, result] : llvm::enumerate(op->getResults())) {
      PartialShape shape = Get(YieldOf(op->getRegion(0))->getOperand(i));
      for (mlir::Region& branch : op->getRegions()) {
        shape = Join(shape, Get(YieldOf(branch)->getOperand(i)));
      }
      Set(result, ForgetNamesFrom(first_inner_name, shape));
    }
  }

  // The body sees the rows of many requests, and this request gets its own rows back.
  void InferBatch(mlir::Operation* op, int loop_depth) {
    mlir::Block& body = op->getRegion(0).front();
    int64_t batch_rows = kUnknownSize;
    int64_t own_rows = kUnknownSize;
    for (const auto [i, operand] : llvm::enumerate(op->getOperands())) {
      PartialShape shape = WithoutNames(Get(operand));
      const bool has_rows = static_cast<int>(i) < NumBatchedOperands(op) && RankOf(operand) > 0;
      if (has_rows) (*shape)[0] = batch_rows;
      Set(body.getArgument(i), shape);
      if (!has_rows) continue;
      batch_rows = (*ShapeOf(body.getArgument(i)))[0];
      own_rows = (*ShapeOf(operand))[0];
    }
    InferBlock(body, loop_depth);
    for (auto [result, yielded] : llvm::zip(op->getResults(), body.back().getOperands())) {
      PartialShape shape = RankOf(yielded) > 0 ? WithoutNames(ShapeOf(yielded)) : std::nullopt;
      if (shape) (*shape)[0] = own_rows;
      Set(result, shape);
    }
  }

  void SetAll(mlir::ValueRange values, const std::vector<PartialShape>& shapes) {
    for (const auto [value, shape] : llvm::zip(values, shapes)) Set(value, shape);
  }

  // A reshape that provably keeps its one unknown size needs no arithmetic: -1 stands for that
  // size.
  void FixTargetShape(mlir::Operation* reshape, Rewriter& rewriter) const {
    const StaticOperand target = Describe(reshape->getOperand(1));
    if (!HasValue(target) || !target.has_symbols ||
        llvm::is_contained(IntsOf(target.value), kUnknownEntry) ||
        !HaveSameCount(reshape->getOperand(0), reshape->getResult(0))) {
      return;
    }
    const Shape sizes = *WithoutNames(ShapeOf(reshape->getResult(0)));
    if (llvm::count(sizes, kUnknownSize) > 1) return;
    reshape->setOperand(1, rewriter.IntVector(Ints(sizes.begin(), sizes.end()), DType::kInt64));
  }

  // Takes each size from the value where it first appeared. Otherwise the measured value would have
  // one more user, and could not be fused away.
  void MeasureAtOrigins(mlir::Operation* op, Rewriter& rewriter) const {
    const mlir::Value measured = op->getOperand(0);
    const DType dtype = DTypeOf(op->getResult(0));
    const Shape shape = *ShapeOf(measured);
    const auto starts_here = [&](int64_t size) {
      return !IsKnown(size) && (size > kFirstSymbol || OriginOf(size).value == measured);
    };
    if (llvm::any_of(shape, starts_here)) return;
    llvm::SmallVector<mlir::Value> sizes;
    for (int64_t size : shape) {
      sizes.push_back(IsKnown(size)
                          ? rewriter.IntScalar(size, dtype)
                          : rewriter.SizeOfAxis(OriginOf(size).value, OriginOf(size).axis, dtype));
    }
    rewriter.Replace(op->getResult(0), rewriter.Build("Pack", sizes));
  }

  FuncOp function_;
  VariableShapes& variables_;
  std::vector<Origin> origins_;  // By name.
  llvm::DenseMap<mlir::Value, StaticOperand> values_;
  llvm::DenseMap<mlir::Value, PartialShape> element_shapes_;
};

}  // namespace

absl::Status InferShapesAndSizes(mlir::ModuleOp module) {
  // Initializers come first, since they give variables their first shapes.
  llvm::SetVector<FuncOp> functions;
  functions.insert_range(InitializersOf(module));
  functions.insert_range(module.getOps<FuncOp>());
  VariableShapes variables(module);
  std::deque<ShapeInference> inferences;
  do {
    inferences.clear();
    for (FuncOp function : functions) {
      if (!function.isExternal()) inferences.emplace_back(function, variables);
    }
  } while (variables.TakeRevised());
  for (ShapeInference& inference : inferences) inference.UseWhatIsKnown();
  return absl::OkStatus();
}

}  // namespace tenon::compiler
