// A reference stands for its variable until an op that takes a plain value reads it. An Identity
// passes it on too: TensorFlow's shares the variable's memory, so that later updates show through.
// An Assign that may change the shape gives the variable new memory, so then an Identity reads.
#include "compiler/ir/builder.h"
#include "compiler/ir/resources.h"
#include "compiler/ir/signatures.h"
#include "compiler/tf1/tf1.h"

namespace tenon::compiler::tf1 {
namespace {

bool MakesVariable(mlir::Operation* op) {
  return IsAnyOf(op, {"Variable", "VariableV2", "TemporaryVariable"});
}

// The op that does to resource variables what an op does to references; empty if there is none.
std::string ResourceOpFor(std::string_view name) {
  if (FamilyOf(name) != OpFamily::kReference) return "";
  if (name == "IsVariableInitialized") return "VarIsInitializedOp";
  if (name.starts_with("Assign")) return Cat(name, "VariableOp");
  const bool is_prefixed = name.starts_with("Scatter") || name.starts_with("Apply") ||
                           name == "CountUpTo" || name == "StridedSliceAssign";
  return is_prefixed ? Cat("Resource", name) : "";
}

bool IsIdentity(mlir::Operation* op) {
  return IsAnyOf(op, {"Identity", "RefIdentity"}) && op->getNumOperands() == 1 &&
         op->getNumResults() == 1 && op->getNumRegions() == 0;
}

bool TakesReference(mlir::Operation* op) {
  return op->getNumOperands() > 0 && !ResourceOpFor(OpName(op)).empty();
}

// Freezing turns a variable into a constant, but leaves the ops that write it.
bool WritesConstant(mlir::Operation* op) {
  return TakesReference(op) && !Is(op, "IsVariableInitialized") && IsConstant(op->getOperand(0));
}

class ReferenceConverter {
 public:
  // Takes the ops from the last to the first, before any is visited.
  void Survey(mlir::Operation* op) {
    if ((!IsIdentity(op) && !TakesReference(op)) || op->getNumResults() != 1) return;
    const mlir::Value result = op->getResult(0);
    if (!IsIdentity(op) || written_.contains(result)) written_.insert(op->getOperand(0));
    if (!AttributeReader(op).Flag("validate_shape", true) || reshaped_.contains(result)) {
      reshaped_.insert(op->getOperand(0));
    }
  }

  absl::Status Visit(mlir::Operation* op) {
    if (MakesVariable(op)) return MakeHandle(op);
    if (IsIdentity(op)) {
      const mlir::Value source = op->getOperand(0);
      const bool reads = reshaped_.contains(source) && !written_.contains(op->getResult(0));
      if (Is(op, "RefIdentity") || (handles_.contains(source) && !reads)) {
        PassOn(op);
      } else {
        ReadOperands(op, 0);
      }
      return absl::OkStatus();
    }
    if (WritesConstant(op)) {
      return At(op, InvalidArgument("it writes to ", PlaceOf(op->getOperand(0).getLoc()),
                                    ", which freezing has made a constant; freeze a graph that is "
                                    "built for inference, or export a SavedModel"));
    }
    if (const std::string name = ResourceOpFor(OpName(op)); !name.empty()) return Respell(op, name);
    ReadOperands(op, 0);
    if (Is(op, "DestroyTemporaryVariable")) {
      TENON_RETURN_IF_ERROR(CheckSignature(op));
      PassOn(op);
    }
    return absl::OkStatus();
  }

  void EraseReplacedOps() {
    // In a module that is out of order, a later check reports the op that is left.
    for (mlir::Operation* op : llvm::reverse(replaced_)) {
      if (op->use_empty()) op->erase();
    }
  }

 private:
  absl::Status MakeHandle(mlir::Operation* op) {
    TENON_RETURN_IF_ERROR(CheckSignature(op));
    Builder builder(op);
    const mlir::Type type = TensorTypeOf(op->getContext(), DType::kResource, Shape{});
    mlir::Operation* handle = builder.Recreate(op, "tf.VarHandleOp", {}, type);
    handle->setAttr("use_node_name_sharing", builder.getBoolAttr(true));
    if (Is(op, "TemporaryVariable")) {
      handle->setAttr("shared_name", builder.getStringAttr(kAnonymousName));
    }
    if (MakesUnnamedResource(handle)) NameResource(handle, "");
    handles_[op->getResult(0)] = handle->getResult(0);
    replaced_.push_back(op);
    return absl::OkStatus();
  }

  void PassOn(mlir::Operation* op) {
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    replaced_.push_back(op);
  }

  void ReadOperands(mlir::Operation* op, unsigned first) {
    for (mlir::OpOperand& operand : op->getOpOperands().drop_front(first)) {
      const mlir::Value handle = handles_.lookup(operand.get());
      if (!handle) continue;
      operand.set(
          Builder(op).Create("ReadVariableOp", handle, operand.get().getType())->getResult(0));
    }
  }

  absl::Status Respell(mlir::Operation* op, const std::string& name) {
    TENON_RETURN_IF_ERROR(CheckSignature(op));
    const unsigned num_references = Is(op, "ApplyAdam") ? 3 : 1;
    ReadOperands(op, num_references);
    Values operands = op->getOperands();
    for (unsigned i = 0; i < num_references; ++i) {
      operands[i] = handles_.lookup(operands[i]);
      if (operands[i]) continue;
      return At(op, Unimplemented("operand ", i, " cannot be traced back to one variable"));
    }
    Builder builder(op);
    mlir::NamedAttrList attributes(op->getAttrDictionary());
    if (Is(op, "Assign") && !attributes.get("validate_shape")) {
      attributes.set("validate_shape", builder.getBoolAttr(true));
    }
    if (IsAnyOf(op, {"IsVariableInitialized", "CountUpTo"})) {
      op->replaceAllUsesWith(builder.Create(name, operands, op->getResultTypes(), attributes));
      replaced_.push_back(op);
    } else {
      builder.Create(name, operands, {}, attributes);
      PassOn(op);
    }
    return absl::OkStatus();
  }

  llvm::DenseMap<mlir::Value, mlir::Value> handles_;  // By reference.
  llvm::DenseSet<mlir::Value> written_;
  llvm::DenseSet<mlir::Value> reshaped_;
  std::vector<mlir::Operation*> replaced_;
};

}  // namespace

absl::Status ConvertReferences(mlir::ModuleOp module) {
  std::vector<mlir::Operation*> ops;
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) { ops.push_back(op); });
  if (llvm::none_of(ops, MakesVariable) && llvm::none_of(ops, WritesConstant)) {
    return absl::OkStatus();
  }
  ReferenceConverter converter;
  for (mlir::Operation* op : llvm::reverse(ops)) converter.Survey(op);
  for (mlir::Operation* op : ops) TENON_RETURN_IF_ERROR(converter.Visit(op));
  converter.EraseReplacedOps();
  return absl::OkStatus();
}

}  // namespace tenon::compiler::tf1
