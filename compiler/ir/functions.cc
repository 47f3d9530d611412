#include "compiler/ir/functions.h"

#include "compiler/dialects/tf_saved_model.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "mlir/IR/IRMapping.h"

namespace tenon::compiler {

llvm::SmallVector<mlir::FlatSymbolRefAttr> FunctionsNamedBy(mlir::Operation* op) {
  llvm::SmallVector<mlir::FlatSymbolRefAttr> names;
  const auto add = [&](mlir::Attribute attribute) {
    if (const auto name = llvm::dyn_cast<mlir::FlatSymbolRefAttr>(attribute)) names.push_back(name);
  };
  for (mlir::NamedAttribute attribute : op->getAttrDictionary()) {
    // A list holds a Case's branches, and a dictionary a lowered node's own attributes.
    const mlir::Attribute value = attribute.getValue();
    if (llvm::isa<mlir::ArrayAttr, mlir::DictionaryAttr>(value)) {
      value.walkImmediateSubElements(add, [](mlir::Type) {});
    }
    add(value);
  }
  return names;
}

llvm::SmallVector<mlir::FlatSymbolRefAttr> BranchesOf(mlir::Operation* op) {
  if (Is(op, "If")) {
    return {op->getAttrOfType<mlir::FlatSymbolRefAttr>("then_branch"),
            op->getAttrOfType<mlir::FlatSymbolRefAttr>("else_branch")};
  }
  llvm::SmallVector<mlir::FlatSymbolRefAttr> branches;
  if (const auto list = op->getAttrOfType<mlir::ArrayAttr>("branches")) {
    for (mlir::Attribute item : list) {
      branches.push_back(llvm::dyn_cast<mlir::FlatSymbolRefAttr>(item));
    }
  }
  return branches;
}

std::vector<FuncOp> InitializersOf(mlir::ModuleOp module) {
  const mlir::SymbolTable symbols(module);
  std::vector<FuncOp> initializers;
  for (auto list : module.getOps<tf_saved_model::SessionInitializerOp>()) {
    for (mlir::Attribute name : list.getInitializers()) {
      if (const FuncOp function = Lookup(symbols, name)) initializers.push_back(function);
    }
  }
  return initializers;
}

void SetInitializers(mlir::ModuleOp module, llvm::ArrayRef<FuncOp> initializers) {
  using tf_saved_model::SessionInitializerOp;
  for (auto list : llvm::make_early_inc_range(module.getOps<SessionInitializerOp>())) list.erase();
  if (initializers.empty()) return;
  llvm::SmallVector<mlir::Attribute> names;
  for (FuncOp function : initializers) names.push_back(mlir::SymbolRefAttr::get(function));
  auto builder = mlir::OpBuilder::atBlockBegin(module.getBody());
  SessionInitializerOp::create(builder, module.getLoc(), builder.getArrayAttr(names));
}

void AddCallees(const mlir::SymbolTable& symbols, llvm::SetVector<mlir::Operation*>& ops) {
  for (size_t i = 0; i < ops.size(); ++i) {
    ops[i]->walk([&](mlir::Operation* op) {
      for (mlir::FlatSymbolRefAttr name : FunctionsNamedBy(op)) {
        if (const FuncOp function = Lookup(symbols, name)) ops.insert(function);
      }
    });
  }
}

void RemoveUnreachableFunctions(mlir::ModuleOp module) {
  const mlir::SymbolTable symbols(module);
  llvm::SetVector<mlir::Operation*> reached;
  for (mlir::Operation& op : *module.getBody()) {
    auto function = llvm::dyn_cast<FuncOp>(op);
    if (!function || function.isPublic()) reached.insert(&op);
  }
  AddCallees(symbols, reached);
  for (mlir::Operation& op : llvm::make_early_inc_range(*module.getBody())) {
    if (!reached.contains(&op)) op.erase();
  }
}

FuncOp AddFunction(mlir::SymbolTable& symbols, const llvm::Twine& name, FuncOp neighbor) {
  auto function = FuncOp::create(neighbor.getLoc(), name.str(),
                                 mlir::FunctionType::get(neighbor.getContext(), {}, {}));
  function.setPrivate();
  function.addEntryBlock();
  if (const mlir::Attribute threshold = neighbor->getAttr(kCostThreshold)) {
    function->setAttr(kCostThreshold, threshold);
  }
  symbols.insert(function, neighbor->getIterator());
  return function;
}

void UpdateType(FuncOp function) {
  mlir::Block& block = function.front();
  function.setFunctionType(mlir::FunctionType::get(function.getContext(), block.getArgumentTypes(),
                                                   block.back().getOperandTypes()));
}

llvm::SmallVector<mlir::Value> CloneBody(mlir::Block& block, mlir::ValueRange arguments,
                                         mlir::OpBuilder& builder) {
  mlir::IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  // The copies may go into `block` itself, so the originals are listed first.
  for (mlir::Operation* op :
       llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
    builder.clone(*op, mapping);
  }
  llvm::SmallVector<mlir::Value> results;
  for (mlir::Value value : block.back().getOperands()) {
    results.push_back(mapping.lookupOrDefault(value));
  }
  return results;
}

void PassAsArguments(llvm::ArrayRef<mlir::Value> values, FuncOp function) {
  mlir::IRMapping arguments;
  for (mlir::Value value : values) {
    arguments.map(value, function.front().addArgument(value.getType(), value.getLoc()));
  }
  // A value may have far more uses elsewhere than the function has operands.
  function.walk([&](mlir::Operation* op) {
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      if (const mlir::Value argument = arguments.lookupOrNull(operand.get())) operand.set(argument);
    }
  });
}

void EraseUnusedConstants(mlir::ModuleOp module) {
  module.walk([](mlir::Operation* op) {
    if (Is(op, "Const") && op->use_empty()) op->erase();
  });
}

void CopyConstantsInto(FuncOp function) {
  auto builder = mlir::OpBuilder::atBlockBegin(&function.front());
  llvm::DenseMap<mlir::Value, mlir::Value> copies;
  function.walk([&](mlir::Operation* op) {
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      const mlir::Value value = operand.get();
      if (!IsConstant(value) || function->isAncestor(value.getDefiningOp())) continue;
      mlir::Value& copy = copies[value];
      if (!copy) copy = builder.clone(*value.getDefiningOp())->getResult(0);
      operand.set(copy);
    }
  });
}

}  // namespace tenon::compiler
