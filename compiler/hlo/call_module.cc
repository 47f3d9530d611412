// tf.XlaCallModule, which is how a JAX model is saved for TensorFlow.
#include "compiler/hlo/artifact/artifact.h"
#include "compiler/hlo/hlo.h"
#include "compiler/hlo/structure.h"
#include "compiler/import/import.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/rewriter.h"
#include "compiler/quant/quant.h"
#include "compiler/source/parse.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler::hlo {
namespace {

constexpr uint64_t kNewestConvention = 10;

llvm::ArrayRef<mlir::Attribute> ListOf(mlir::Operation* op, llvm::StringRef name) {
  const auto list = op->getAttrOfType<mlir::ArrayAttr>(name);
  return list ? list.getValue() : llvm::ArrayRef<mlir::Attribute>();
}

// The lowering then drops the branches for other platforms, whose custom calls Tenon lacks.
void BindPlatform(FuncOp main, int64_t platform) {
  if (main.getNumArguments() == 0) return;
  mlir::Value index = main.getArgument(0);
  if (RankOf(index) != 0 || !kIndexTypes.contains(DTypeOf(index))) return;
  const mlir::Value constant = Builder(&main.front().front()).IntScalar(platform, DTypeOf(index));
  index.replaceAllUsesWith(constant);
  // LowerToTf inlines calls only in a function that has an op for it to lower.
  Rename(constant.getDefiningOp(), "stablehlo.constant");
}

class Unpacker {
 public:
  Unpacker(mlir::Operation* op, mlir::SymbolTable& symbols)
      : op_(op),
        symbols_(symbols),
        platforms_(AttributeReader(op, &status_).TextList("platforms")),
        disabled_checks_(AttributeReader(op, &status_).TextList("disabled_checks")) {}

  // Adds the functions and the call. What is kUnimplemented has a message that can follow "of".
  absl::Status Run() {
    TENON_RETURN_IF_ERROR(status_);
    TENON_ASSIGN_OR_RETURN(const int64_t platform, PlatformIndex());
    TENON_ASSIGN_OR_RETURN(FuncOp main, Main(platform));
    const mlir::TypeRange types = main.getArgumentTypes();
    const size_t first = platforms_.size() > 1 ? 1 : 0;
    if (types.size() != first + op_->getNumOperands() ||
        (first == 1 && !kIndexTypes.contains(DTypeOf(types[0])))) {
      return InvalidArgument("the module's main takes ", types.size(), " arguments, not ",
                             first == 1 ? "a platform index and " : "", op_->getNumOperands());
    }
    Rewriter rewriter(op_);
    llvm::SmallVector<mlir::Value> arguments;
    if (first == 1) arguments.push_back(rewriter.IntScalar(platform, DTypeOf(types[0])));
    // The module was lowered for these shapes, and its ops rely on them.
    for (auto [operand, type] : llvm::zip(op_->getOperands(), types.drop_front(first))) {
      if (DTypeOf(operand) == DType::kInvalid || DTypeOf(operand) != DTypeOf(type)) {
        arguments.push_back(operand);
        continue;
      }
      arguments.push_back(rewriter.Build("EnsureShape", operand, {{"shape", ShapeOf(type)}}));
      arguments.back().setType(type);
    }
    const mlir::NamedAttribute callee("f", mlir::SymbolRefAttr::get(main));
    op_->replaceAllUsesWith(
        Builder(op_).Create("PartitionedCall", arguments, op_->getResultTypes(), callee));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<FuncOp> Main(int64_t platform) {
    // TensorFlow's quantizer empties the attribute, and keeps a composite function outside.
    const auto bytes = op_->getAttrOfType<mlir::StringAttr>("module");
    if (bytes && bytes.empty()) {
      if (const FuncOp entry = Lookup(symbols_, op_->getAttr("_entry_function"))) return entry;
    }
    TENON_ASSIGN_OR_RETURN(const mlir::OwningOpRef<mlir::ModuleOp> module, Read());
    Normalize(*module);
    for (FuncOp function : module.get().getOps<FuncOp>()) {
      TENON_RETURN_IF_ERROR(CheckOrder(function));
    }
    TENON_RETURN_IF_ERROR(quant::LowerQuantizedAndTfl(*module));
    TENON_RETURN_IF_ERROR(FlattenTypes(*module));
    TENON_ASSIGN_OR_RETURN(const FuncOp main, Adopt(*module));
    if (platforms_.size() > 1) BindPlatform(main, platform);
    return main;
  }

  absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> Read() const {
    const auto bytes = op_->getAttrOfType<mlir::StringAttr>("module");
    const auto version = op_->getAttrOfType<mlir::IntegerAttr>("version");
    if (!bytes || !version) return InvalidArgument("attribute module or version is missing");
    if (version.getValue().ugt(kNewestConvention)) {
      return Unimplemented("version ", version.getValue().getLimitedValue());
    }
    if (!ListOf(op_, "dim_args_spec").empty()) return Unimplemented("a module with dim_args_spec");
    if (IsArtifact(bytes)) return ReadArtifact(bytes, op_->getLoc());
    return Parse(bytes.str(), "module", std::nullopt, *op_->getContext());
  }

  absl::StatusOr<int64_t> PlatformIndex() const {
    const auto cpu = llvm::find(platforms_, "CPU");
    if (cpu != platforms_.end()) return cpu - platforms_.begin();
    if (platforms_.empty() || llvm::is_contained(disabled_checks_, "platform")) return 0;
    return NotFound("the module was lowered for ", llvm::join(platforms_, ", "), ", not for CPU");
  }

  // Moves the functions into the outer module, under names that are free there. Gives main.
  absl::StatusOr<FuncOp> Adopt(mlir::ModuleOp module) {
    llvm::DenseMap<mlir::Attribute, mlir::Attribute> new_names;
    const std::vector<FuncOp> functions(module.getOps<FuncOp>().begin(),
                                        module.getOps<FuncOp>().end());
    FuncOp main;
    for (FuncOp function : functions) {
      if (function.getName() == "main") main = function;
      const mlir::Attribute old_name = mlir::SymbolRefAttr::get(function);
      function->remove();
      function.setPrivate();
      function.setName(("xla/" + function.getName()).str());
      new_names[old_name] = mlir::FlatSymbolRefAttr::get(symbols_.insert(function));
    }
    const auto renamed = [&](mlir::Attribute name) { return new_names.lookup_or(name, name); };
    absl::Status status;
    for (FuncOp function : functions) {
      function.getBody().walk([&](mlir::Operation* op) {
        for (const mlir::NamedAttribute attribute : op->getAttrDictionary()) {
          mlir::Attribute value = renamed(attribute.getValue());
          if (const auto list = llvm::dyn_cast<mlir::ArrayAttr>(value)) {
            value = mlir::ArrayAttr::get(op->getContext(),
                                         llvm::to_vector(llvm::map_range(list, renamed)));
          }
          if (value != attribute.getValue()) op->setAttr(attribute.getName(), value);
        }
        if (NameOf(op) == "custom_call") status.Update(ResolveCustomCall(op));
      });
    }
    TENON_RETURN_IF_ERROR(status);
    if (!main) return InvalidArgument("the module has no function main");
    return main;
  }

  // Two targets mean something only within this op.
  absl::Status ResolveCustomCall(mlir::Operation* call) const {
    const auto target = call->getAttrOfType<mlir::StringAttr>("call_target_name");
    if (target && target == "shape_assertion" && call->use_empty() &&
        llvm::is_contained(disabled_checks_, "shape_assertions")) {
      call->erase();
    } else if (target && target == "tf.call_tf_function") {
      const auto config = call->getAttrOfType<mlir::DictionaryAttr>("tf.backend_config");
      const auto index = config ? config.getAs<mlir::IntegerAttr>("called_index") : nullptr;
      const llvm::ArrayRef<mlir::Attribute> functions = ListOf(op_, "function_list");
      if (!index || index.getValue().uge(functions.size())) {
        return InvalidArgument("the module calls a function that is not in function_list");
      }
      call->setAttrs(mlir::NamedAttribute("f", functions[index.getValue().getZExtValue()]));
      Rename(call, "tf.PartitionedCall");
    }
    return absl::OkStatus();
  }

  mlir::Operation* op_;
  mlir::SymbolTable& symbols_;
  absl::Status status_;  // Of reading the next two.
  std::vector<std::string> platforms_;
  std::vector<std::string> disabled_checks_;
};

}  // namespace

absl::Status UnpackCallModules(mlir::ModuleOp module) {
  std::vector<mlir::Operation*> ops;
  module.walk([&](mlir::Operation* op) {
    if (Is(op, "XlaCallModule") && op->getNumRegions() == 0) ops.push_back(op);
  });
  if (ops.empty()) return absl::OkStatus();
  mlir::SymbolTable symbols(module);
  for (mlir::Operation* op : ops) {
    const absl::Status status = Unpacker(op, symbols).Run();
    if (absl::IsUnimplemented(status)) {
      Rename(op, Cat("tf.XlaCallModule of ", status.message()));
      continue;
    }
    TENON_RETURN_IF_ERROR(At(op, status));
    op->erase();
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::hlo
