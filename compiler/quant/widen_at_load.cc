// Keeps 8-bit weights 8-bit in the file, without dequantizing them on every call.
#include <set>

#include "compiler/ir/functions.h"
#include "compiler/passes/patterns/dense_layer.h"
#include "compiler/passes/patterns/epilogue.h"
#include "compiler/quant/quant.h"
#include "mlir/IR/IRMapping.h"

namespace tenon::compiler::quant {
namespace {

// A smaller constant costs the file little when folded, and then takes part in every fusion.
constexpr int64_t kMinWeights = 1024;

int64_t CountElements(mlir::ValueRange values) {
  int64_t count = 0;
  for (mlir::Value value : values) {
    const PartialShape shape = ShapeOf(value);
    if (!shape || !shape->IsValid() ||
        __builtin_add_overflow(count, shape->num_elements(), &count)) {
      return kUnknownSize;
    }
  }
  return count;
}

// `budget` is how many more ops may be looked at.
bool IsWidened(mlir::Value value, int& budget) {
  mlir::Operation* op = value.getDefiningOp();
  if (op == nullptr || --budget < 0) return false;
  const bool follows =
      (IsElementwise(op) || IsAnyOf(op, {"ConcatV2", "ExpandDims", "Reshape", "ReverseV2", "Slice",
                                         "Squeeze", "Transpose", "_PackWeights"})) &&
      !llvm::all_of(op->getOperands(), IsConstant) &&
      llvm::all_of(op->getOperands(),
                   [&](mlir::Value v) { return IsConstant(v) || IsWidened(v, budget); });
  if (!follows && !WidensWeights(op)) return false;
  // A known shape shows that the op accepts its operands, so it will not fail the load.
  const int64_t count = CountElements(value);
  return IsKnown(count) && (Is(op, "_PackWeights") || count <= CountElements(op->getOperands()));
}

// The rules for dense layers need constant weights, so this one makes the layer itself.
void MakeDenseLayer(mlir::Operation* product) {
  const bool is_plain = Is(product, "MatMul");
  const int rank = RankOf(product->getOperand(0));
  if (DTypeOf(product->getResult(0)) != DType::kFloat32 || RankOf(product->getOperand(1)) != 2 ||
      (is_plain ? rank != 2 : rank < 2) ||
      Attr<bool>(product, is_plain ? "transpose_a" : "adj_x")) {
    return;
  }
  Rewriter rewriter(product);
  mlir::Value matrix = product->getOperand(1);
  if (Attr<bool>(product, is_plain ? "transpose_b" : "adj_y")) {
    matrix = rewriter.Transpose(matrix, {1, 0});
  }
  const Shape shape = ShapeOf(matrix).value_or(Shape{0, 0});
  if (shape.num_elements() <= 0) return;
  DenseLayer layer = {product->getOperand(0), rewriter.Build("_PackWeights", matrix)};
  mlir::Operation* last = product;
  if (const std::optional<ChannelAffine> affine = FindChannelAffine(last->getResult(0));
      affine && affine->scale.empty()) {
    const absl::StatusOr<Tensor> bias = Tensor::FromValues<float>({shape[1]}, affine->shift);
    if (!bias.ok()) return;
    layer.bias = rewriter.Constant(*bias);
    last = affine->op;
  }
  if (const std::optional<AppliedActivation> applied = FindActivation(last->getResult(0))) {
    layer.activation = NameOf(applied->activation);
    last = applied->op;
  }
  rewriter.Replace(last, layer.Build(rewriter));
}

void MakeDenseLayers(FuncOp function) {
  llvm::SmallVector<mlir::Operation*> products;
  function.walk([&](mlir::Operation* op) {
    if (IsAnyOf(op, {"BatchMatMulV2", "MatMul"}) && !op->use_empty() &&
        IsWidenedWeights(op->getOperand(1))) {
      products.push_back(op);
    }
  });
  llvm::for_each(products, MakeDenseLayer);
}

// Where a read serves `user` on every trip of the loops around it.
mlir::Block* OutermostBlockOf(mlir::Operation* user) {
  while (!llvm::isa<FuncOp>(user->getParentOp()) && !Is(user->getParentOp(), "BatchFunction")) {
    user = user->getParentOp();
  }
  return user->getBlock();
}

class Mover {
 public:
  explicit Mover(mlir::ModuleOp module) : module_(module), builder_(module) {
    module.walk([&](mlir::Operation* op) {
      if (Is(op, "VarHandleOp")) names_.insert(Attr<std::string>(op, "shared_name"));
    });
  }

  void MoveOutOf(FuncOp function) {
    llvm::SetVector<mlir::Operation*> widening;
    function.walk([&](mlir::Operation* op) {
      if (op->getNumResults() == 1 && IsWidenedWeights(op->getResult(0))) widening.insert(op);
    });
    if (widening.empty()) return;
    if (!initializer_) AddInitializer(function);
    mlir::IRMapping copies;
    for (mlir::Operation* op : widening) {
      for (mlir::Value operand : op->getOperands()) {
        if (!copies.contains(operand)) builder_.clone(*operand.getDefiningOp(), copies);
      }
      const mlir::Value copy = builder_.clone(*op, copies)->getResult(0);
      llvm::SmallVector<mlir::OpOperand*> uses;
      for (mlir::OpOperand& use : op->getUses()) {
        if (!widening.contains(use.getOwner())) uses.push_back(&use);
      }
      if (!uses.empty()) PassThroughVariable(copy, uses);
    }
    for (mlir::Operation* op : llvm::reverse(widening)) op->erase();
  }

 private:
  // It comes first, since the others may call what reads its variables.
  void AddInitializer(FuncOp neighbor) {
    mlir::SymbolTable symbols(module_);
    initializer_ = AddFunction(symbols, "widen_weights", neighbor);
    builder_.setInsertionPointToEnd(&initializer_.front());
    builder_.setInsertionPoint(mlir::func::ReturnOp::create(builder_, initializer_.getLoc()));
    std::vector<FuncOp> initializers = InitializersOf(module_);
    initializers.insert(initializers.begin(), initializer_);
    SetInitializers(module_, initializers);
  }

  void PassThroughVariable(mlir::Value value, llvm::ArrayRef<mlir::OpOperand*> uses) {
    std::string name;
    do {
      name = Cat("_widened_", count_++);
    } while (names_.contains(name));
    Rewriter rewriter(&initializer_.front().back());
    rewriter.SetLocation(value.getLoc());
    rewriter.BuildOp("AssignVariableOp", {rewriter.Variable(name), value}, {}, {});
    llvm::SmallDenseMap<mlir::Block*, mlir::Value> reads;
    for (mlir::OpOperand* use : uses) {
      mlir::Block* block = OutermostBlockOf(use->getOwner());
      mlir::Value& read = reads[block];
      if (!read) {
        rewriter.InsertBefore(&block->front());
        read = rewriter.Build("ReadVariableOp", rewriter.Variable(name), {}, DTypeOf(value));
        read.setType(value.getType());
      }
      use->set(read);
    }
  }

  mlir::ModuleOp module_;
  mlir::OpBuilder builder_;
  FuncOp initializer_;
  std::set<std::string> names_;
  int count_ = 0;
};

}  // namespace

bool WidensWeights(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Cast", "Dequantize", "UniformDequantize"}) ||
      !llvm::all_of(op->getOperands(), IsConstant)) {
    return false;
  }
  const DType stored = DTypeOf(op->getOperand(0));
  return (stored == DType::kInt8 || stored == DType::kUint8) &&
         SizeOf(DTypeOf(op->getResult(0))) > 1 && CountElements(op->getOperand(0)) >= kMinWeights;
}

bool IsWidenedWeights(mlir::Value value) {
  int budget = 32;
  return IsWidened(value, budget);
}

absl::Status WidenWeightsAtLoad(mlir::ModuleOp module) {
  const std::vector<FuncOp> initializers = InitializersOf(module);
  Mover mover(module);
  for (FuncOp function : llvm::to_vector(module.getOps<FuncOp>())) {
    if (llvm::is_contained(initializers, function)) continue;
    MakeDenseLayers(function);
    mover.MoveOutOf(function);
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::quant
