// Checks that blocks, calls, regions and ops are well formed.
#include "compiler/check/check.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/order.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

bool HasRegionForm(mlir::Operation* op) {
  return IsAnyOf(op, {"IfRegion", "CaseRegion", "WhileRegion"}) ||
         (Is(op, "BatchFunction") && op->getNumRegions() > 0);
}

std::string Describe(mlir::TypeRange types) {
  const auto name = [](mlir::Type type) {
    return llvm::isa<mlir::TensorType>(type) ? Cat(DTypeOf(type)) : Spell(type);
  };
  return "(" + llvm::join(llvm::map_range(types, name), ", ") + ")";
}

absl::Status ExpectTypes(const std::string& subject, mlir::TypeRange actual,
                         mlir::TypeRange expected) {
  if (Describe(actual) == Describe(expected)) return absl::OkStatus();
  return InvalidArgument(subject, " ", Describe(actual), " instead of ", Describe(expected));
}

// The types that something takes and gives. A condition is one more result, of any type.
struct Contract {
  mlir::TypeRange takes;
  mlir::TypeRange gives;
  bool gives_condition = false;
};

absl::Status ExpectContract(const std::string& subject, Contract actual, const Contract& expected) {
  if (expected.gives_condition) {
    if (actual.gives.empty()) return InvalidArgument(subject, " gives no condition");
    actual.gives = actual.gives.drop_back();
  }
  TENON_RETURN_IF_ERROR(ExpectTypes(subject + " takes", actual.takes, expected.takes));
  return ExpectTypes(subject + " gives", actual.gives, expected.gives);
}

class StructureChecker {
 public:
  explicit StructureChecker(mlir::ModuleOp module) : symbols_(module) {}

  absl::Status CheckBlock(mlir::Block& block) {
    for (mlir::Operation& op : block) {
      TENON_RETURN_IF_ERROR(At(&op, CheckOp(&op)));
      for (mlir::Region& region : op.getRegions()) {
        if (HasRegionForm(&op)) TENON_RETURN_IF_ERROR(CheckBlock(region.front()));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckOp(mlir::Operation* op) {
    TENON_RETURN_IF_ERROR(CheckOperandsComeFirst(op));
    if (Is(op, "Yield") && (op->getNextNode() != nullptr || !HasRegionForm(op->getParentOp()))) {
      return InvalidArgument("it does not end a region");
    }
    if (Is(op, "Yield") && op->getNumResults() > 0)
      return InvalidArgument("it cannot have results");
    if (!OpName(op).empty() && !HasRegionForm(op) && op->getNumRegions() > 0) {
      return InvalidArgument("it cannot have a region");
    }
    mlir::TypeRange operands = op->getOperandTypes();
    const llvm::StringRef name = op->getName().getStringRef();
    const bool is_case = IsAnyOf(op, {"Case", "CaseRegion"}) || name == "mlrt.case";
    if (is_case || IsAnyOf(op, {"If", "IfRegion"}) || name == "mlrt.cond" || name == "mlrt.while") {
      if (operands.empty()) return InvalidArgument("it has no condition");
      if (is_case && DTypeOf(operands.front()) != DType::kInt32) {
        return InvalidArgument("the index is ", DTypeOf(operands.front()), " instead of int32");
      }
      operands = operands.drop_front();
    }
    if (IsAnyOf(op, {"While", "WhileRegion"}) || name == "mlrt.while") {
      TENON_RETURN_IF_ERROR(ExpectTypes("it gives", op->getResultTypes(), operands));
    }
    const Contract contract{operands, op->getResultTypes(), name == "mlrt.while"};
    if (HasRegionForm(op)) return CheckRegions(op, contract);
    return CheckCallees(op, name == "mlrt.async" ? Contract{operands, {}} : contract);
  }

  absl::Status CheckCallees(mlir::Operation* op, const Contract& contract) {
    llvm::SmallVector<mlir::FlatSymbolRefAttr> callees;
    if (Is(op, "While")) {
      TENON_RETURN_IF_ERROR(CheckCallee(op->getAttr("cond"), {contract.takes, {}, true}));
      return CheckCallee(op->getAttr("body"), contract);
    }
    if (IsAnyOf(op, {"PartitionedCall", "BatchFunction"})) {
      return CheckCallee(op->getAttr("f"), contract);
    }
    if (IsAnyOf(op, {"If", "Case"})) {
      callees = BranchesOf(op);
      if (callees.empty()) return InvalidArgument("it has no branches");
    } else if (op->getName().getDialectNamespace().ends_with("mlrt") && !op->hasAttr("op_key")) {
      callees = FunctionsNamedBy(op);
    }
    for (mlir::Attribute callee : callees) TENON_RETURN_IF_ERROR(CheckCallee(callee, contract));
    return absl::OkStatus();
  }

  absl::Status CheckCallee(mlir::Attribute reference, const Contract& contract) {
    const auto name = llvm::dyn_cast_if_present<mlir::FlatSymbolRefAttr>(reference);
    if (!name) return InvalidArgument("an attribute that names a function is missing");
    const std::string subject = "@" + name.getValue().str();
    FuncOp callee = Lookup(symbols_, name);
    if (!callee) return InvalidArgument("there is no function ", subject);
    if (callee.isExternal()) return InvalidArgument(subject, " has no body");
    return ExpectContract(subject, {callee.getArgumentTypes(), callee.getResultTypes()}, contract);
  }

  static absl::Status CheckRegions(mlir::Operation* op, const Contract& contract) {
    const bool is_loop = Is(op, "WhileRegion");
    const bool is_batch = Is(op, "BatchFunction");
    const unsigned count = op->getNumRegions();
    if (Is(op, "CaseRegion") ? count == 0 : count != (is_batch ? 1 : 2)) {
      return InvalidArgument("it cannot have ", count, " regions");
    }
    if (!is_loop && !is_batch && !contract.takes.empty()) {
      return InvalidArgument("it takes only its condition");
    }
    for (auto [index, region] : llvm::enumerate(op->getRegions())) {
      if (!IsOneBlockEndingWith(region, "tf.Yield")) {
        return InvalidArgument("region ", index, " is not one block that ends with tf.Yield");
      }
      TENON_RETURN_IF_ERROR(ExpectContract(
          Cat("region ", index),
          {mlir::ValueRange(region.getArguments()), YieldOf(region)->getOperandTypes()},
          is_loop && index == 0 ? Contract{contract.takes, {}, true} : contract));
    }
    return absl::OkStatus();
  }

  mlir::SymbolTable symbols_;
};

absl::Status CheckAgainstDefinition(mlir::Operation* op) {
  if (DefOf(op) != nullptr && !HasRegionForm(op)) return Bind(op).status();
  if (!Is(op, "Const")) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(const Tensor value, TensorOf(op->getAttr("value")));
  const mlir::Type type = TensorTypeOf(op->getContext(), value.dtype(), value.shape());
  return ExpectContract("it", {op->getOperandTypes(), op->getResultTypes()},
                        {{}, llvm::ArrayRef(type)});
}

}  // namespace

absl::Status CheckBlocks(mlir::ModuleOp module) {
  absl::Status status;
  module.walk([&](mlir::Block* block) {
    mlir::Operation* owner = block->getParentOp();
    if (!status.ok() || owner == module) return;
    if (block->empty()) {
      status = At(owner, InvalidArgument("it has an empty block"));
    } else if (llvm::isa<mlir::func::FuncOp>(owner) && block == &block->getParent()->back() &&
               !block->back().getName().getStringRef().ends_with(".return")) {
      status = At(owner, InvalidArgument("it does not end with a return"));
    }
  });
  return status;
}

absl::Status CheckStructure(mlir::ModuleOp module) {
  StructureChecker checker(module);
  for (mlir::Operation& op : *module.getBody()) {
    if (!OpName(&op).empty()) return At(&op, InvalidArgument("it is outside any function"));
    auto function = llvm::dyn_cast<FuncOp>(op);
    if (!function || function.isExternal()) continue;
    if (!function.getBody().hasOneBlock() ||
        !llvm::isa<mlir::func::ReturnOp>(function.front().back())) {
      return At(function, InvalidArgument("it is not one block that ends with a return"));
    }
    TENON_RETURN_IF_ERROR(checker.CheckBlock(function.front()));
  }
  return absl::OkStatus();
}

absl::Status CheckOps(mlir::ModuleOp module) {
  absl::Status status;
  module.walk([&](mlir::Operation* op) {
    if (status.ok()) status = At(op, CheckAgainstDefinition(op));
  });
  return status;
}

}  // namespace tenon::compiler
