#include "compiler/hlo/hlo.h"
#include "compiler/hlo/structure.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"

namespace tenon::compiler::hlo {
namespace {

using Types = llvm::SmallVector<mlir::Type>;

// A few aliases can spell a tuple of any size.
constexpr int kMaxTupleParts = 1 << 16;
constexpr int kMaxTupleDepth = 64;
constexpr size_t kMaxPartsInModule = 1 << 20;

bool IsTuple(mlir::Type type) { return llvm::isa<mlir::TupleType>(type); }

// It also drops the bounds of dynamic sizes, which nothing here needs.
mlir::Type PlainType(mlir::Type type) {
  if (type.isIntOrIndexOrFloat()) type = mlir::RankedTensorType::get({}, type);
  const auto tensor = llvm::dyn_cast<mlir::RankedTensorType>(type);
  if (!tensor) return type;
  const mlir::Type element = tensor.getElementType();
  return mlir::RankedTensorType::get(
      tensor.getShape(),
      element.isIndex() ? mlir::IntegerType::get(type.getContext(), 64) : element);
}

bool AppendLeaves(mlir::Type type, int depth, int64_t& budget, Types& leaves) {
  const auto tuple = llvm::dyn_cast<mlir::TupleType>(type);
  if (depth > kMaxTupleDepth || --budget < 0) return false;
  if (!tuple) leaves.push_back(PlainType(type));
  return !tuple || llvm::all_of(tuple.getTypes(), [&](mlir::Type part) {
    return AppendLeaves(part, depth + 1, budget, leaves);
  });
}

absl::StatusOr<Types> LeavesOf(mlir::TypeRange types) {
  Types leaves;
  int64_t budget = kMaxTupleParts + static_cast<int64_t>(types.size());
  for (const mlir::Type type : types) {
    if (!AppendLeaves(type, 0, budget, leaves)) {
      return InvalidArgument("its tuples have over ", kMaxTupleParts, " parts or ", kMaxTupleDepth,
                             " levels");
    }
  }
  return leaves;
}

// arith.constant also makes bare numbers, and tensors of indices.
void MakeValuePlain(mlir::Operation* op) {
  const auto value = op->getAttrOfType<mlir::TypedAttr>("value");
  const auto type =
      llvm::dyn_cast_if_present<mlir::ShapedType>(value ? PlainType(value.getType()) : nullptr);
  if (!type || type == value.getType()) return;
  if (const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(value)) {
    op->setAttr("value", mlir::DenseElementsAttr::get(type, integer.getValue()));
  } else if (const auto real = llvm::dyn_cast<mlir::FloatAttr>(value)) {
    op->setAttr("value", mlir::DenseElementsAttr::get(type, real.getValue()));
  } else if (const auto dense = llvm::dyn_cast<mlir::DenseIntOrFPElementsAttr>(value)) {
    op->setAttr("value", mlir::DenseElementsAttr::getFromRawBuffer(type, dense.getRawData()));
  }
}

class Flattener {
 public:
  absl::Status Run(FuncOp function) {
    const bool takes_tuple = llvm::any_of(function.getArgumentTypes(), IsTuple);
    const bool gives_tuple = llvm::any_of(function.getResultTypes(), IsTuple);
    TENON_ASSIGN_OR_RETURN(const Types inputs, LeavesOf(function.getArgumentTypes()));
    TENON_ASSIGN_OR_RETURN(const Types results, LeavesOf(function.getResultTypes()));
    parts_.clear();
    replaced_.clear();
    for (mlir::Block& block : function) TENON_RETURN_IF_ERROR(Visit(block));
    for (mlir::Operation* op : replaced_) op->dropAllReferences();
    for (mlir::Operation* op : replaced_) op->erase();
    function.walk([](mlir::Block* block) {
      block->eraseArguments(
          [](mlir::BlockArgument argument) { return IsTuple(argument.getType()); });
    });
    function.setFunctionType(mlir::FunctionType::get(function.getContext(), inputs, results));
    if (takes_tuple) function.removeArgAttrsAttr();
    if (gives_tuple) function.removeResAttrsAttr();
    return absl::OkStatus();
  }

 private:
  // Counts the arguments, operands and results that stand for the parts of tuples.
  absl::Status Count(size_t parts) {
    parts_in_module_ += parts;
    if (parts_in_module_ <= kMaxPartsInModule) return absl::OkStatus();
    return InvalidArgument("the module's tuples have over ", kMaxPartsInModule, " parts in all");
  }

  absl::Status Visit(mlir::Block& block) {
    for (mlir::BlockArgument argument : llvm::to_vector(block.getArguments())) {
      argument.setType(PlainType(argument.getType()));
      if (!IsTuple(argument.getType())) continue;
      TENON_ASSIGN_OR_RETURN(const Types leaves, LeavesOf(argument.getType()));
      TENON_RETURN_IF_ERROR(Count(leaves.size()));
      Values& parts = parts_[argument];
      for (const mlir::Type leaf : leaves) {
        parts.push_back(block.insertArgument(argument.getArgNumber(), leaf, argument.getLoc()));
      }
    }
    for (mlir::Operation& op : llvm::make_early_inc_range(block)) {
      for (mlir::Region& region : op.getRegions()) {
        for (mlir::Block& inner : region) TENON_RETURN_IF_ERROR(Visit(inner));
      }
      TENON_RETURN_IF_ERROR(At(&op, Visit(&op)));
    }
    return absl::OkStatus();
  }

  absl::Status Visit(mlir::Operation* op) {
    const llvm::StringRef name = NameOf(op);
    if (name == "get_tuple_element") return PickElement(op);
    Values operands;
    for (const mlir::Value operand : op->getOperands()) {
      if (IsTuple(operand.getType())) TENON_RETURN_IF_ERROR(Count(parts_[operand].size()));
      operands.append(IsTuple(operand.getType()) ? parts_[operand] : Values{operand});
    }
    if (name == "tuple" || name == "after_all" || name == "create_token") {
      return Replace(op, operands);
    }
    if (name == "tf.Const") MakeValuePlain(op);
    op->setOperands(operands);
    TENON_ASSIGN_OR_RETURN(const Types results, LeavesOf(op->getResultTypes()));
    if (llvm::none_of(op->getResultTypes(), IsTuple)) {
      for (auto [result, type] : llvm::zip(op->getResults(), results)) result.setType(type);
      return absl::OkStatus();
    }
    TENON_RETURN_IF_ERROR(Count(results.size()));
    mlir::Operation* flat =
        Builder(op).Recreate(op, op->getName().getStringRef(), operands, results);
    return Replace(op, flat->getResults());
  }

  absl::Status PickElement(mlir::Operation* op) {
    const auto index = op->getAttrOfType<mlir::IntegerAttr>("index");
    const auto tuple = op->getNumOperands() == 1
                           ? llvm::dyn_cast<mlir::TupleType>(op->getOperand(0).getType())
                           : nullptr;
    if (!index || !tuple || index.getValue().uge(tuple.size())) {
      return InvalidArgument("it needs a tuple, and an index within it");
    }
    const size_t position = index.getValue().getZExtValue();
    TENON_ASSIGN_OR_RETURN(const Types before, LeavesOf(tuple.getTypes().take_front(position)));
    TENON_ASSIGN_OR_RETURN(const Types own, LeavesOf(tuple.getType(position)));
    TENON_RETURN_IF_ERROR(Count(own.size()));
    // A copy, since Replace adds to the map.
    return Replace(
        op, Values(llvm::ArrayRef(parts_[op->getOperand(0)]).slice(before.size(), own.size())));
  }

  absl::Status Replace(mlir::Operation* op, mlir::ValueRange leaves) {
    TENON_ASSIGN_OR_RETURN(const Types all, LeavesOf(op->getResultTypes()));
    if (all.size() != leaves.size() ||
        llvm::any_of(op->getRegions(), [](mlir::Region& region) { return !region.empty(); })) {
      return InvalidArgument("its results do not match its operands");
    }
    for (mlir::Value result : op->getResults()) {
      TENON_ASSIGN_OR_RETURN(const Types own, LeavesOf(result.getType()));
      if (IsTuple(result.getType())) {
        parts_[result] = leaves.take_front(own.size());
      } else {
        result.replaceAllUsesWith(leaves.front());
      }
      leaves = leaves.drop_front(own.size());
    }
    replaced_.push_back(op);
    return absl::OkStatus();
  }

  llvm::DenseMap<mlir::Value, Values> parts_;  // Of each tuple.
  llvm::SmallVector<mlir::Operation*> replaced_;
  size_t parts_in_module_ = 0;
};

}  // namespace

absl::Status FlattenTypes(mlir::ModuleOp module) {
  const auto stop_at_hlo = [](mlir::Operation* op) {
    return IsHlo(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  const auto has_tuples = [](FuncOp function) {
    return llvm::any_of(function.getArgumentTypes(), IsTuple);
  };
  if (!module.walk(stop_at_hlo).wasInterrupted() &&
      llvm::none_of(module.getOps<FuncOp>(), has_tuples)) {
    return absl::OkStatus();
  }
  Flattener flattener;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isExternal()) continue;
    TENON_RETURN_IF_ERROR(CheckOrder(function));
    if (mlir::Operation* last = &function.front().back(); NameOf(last) == "return") {
      mlir::OpBuilder builder(last);
      mlir::func::ReturnOp::create(builder, last->getLoc(), last->getOperands());
      last->erase();
    }
    TENON_RETURN_IF_ERROR(flattener.Run(function));
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::hlo
