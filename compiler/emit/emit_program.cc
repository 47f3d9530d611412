#include "compiler/emit/emit_program.h"

#include <map>

#include "compiler/dialects/mlrt.h"
#include "compiler/dialects/tf_saved_model.h"
#include "compiler/import/import.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/xxhash.h"
#include "runtime/bytecode/verifier.h"
#include "runtime/resource_table.h"

namespace tenon::compiler {
namespace {

// Assigns registers in one pass, reusing the one that was freed last.
class Registers {
 public:
  uint32_t Define(mlir::Value value) {
    const uint32_t reg = free_.empty() ? count_++ : free_.pop_back_val();
    live_[value] = {reg, value.getNumUses()};
    return reg;
  }

  // Results come first, so that none shares a register with an operand.
  void Assign(mlir::Operation* op, Instruction& instruction) {
    for (mlir::Value result : op->getResults()) instruction.results.push_back(Define(result));
    for (mlir::Value operand : op->getOperands()) {
      Live& live = live_[operand];
      const bool last_use = --live.uses_left == 0;
      instruction.operands.push_back({live.reg, last_use});
      if (last_use) free_.push_back(live.reg);
    }
  }

  uint32_t count() const { return count_; }

 private:
  struct Live {
    uint32_t reg;
    unsigned uses_left;
  };

  llvm::DenseMap<mlir::Value, Live> live_;
  llvm::SmallVector<uint32_t> free_;
  uint32_t count_ = 0;
};

std::optional<Opcode> OpcodeOf(mlir::Operation* op) {
  const auto is = [](Opcode opcode) { return [opcode](auto) { return opcode; }; };
  return llvm::TypeSwitch<mlir::Operation*, std::optional<Opcode>>(op)
      .Case<mlir::func::ReturnOp>(is(Opcode::kReturn))
      .Case<tf_mlrt::ConstOp>(is(Opcode::kConstant))
      .Case<tf_mlrt::ExecuteOp>(is(Opcode::kExecuteOp))
      .Case<tf_mlrt::AsyncExecuteOp, tf_mlrt::BatchFunctionOp>(is(Opcode::kAsyncExecuteOp))
      .Case<mlrt::CallOp>(is(Opcode::kCall))
      .Case<mlrt::CondOp>(is(Opcode::kCond))
      .Case<mlrt::CaseOp>(is(Opcode::kCase))
      .Case<mlrt::WhileOp>(is(Opcode::kWhile))
      .Case<tf_mlrt::MapFnOp>(is(Opcode::kMapFn))
      .Case<mlrt::AsyncOp>(is(Opcode::kAsync))
      .Case<tf_mlrt::AllocateFuturesOp, mlrt::AllocateControlFuturesOp>(
          is(Opcode::kAllocateFutures))
      .Case<tf_mlrt::PromiseOp, mlrt::PromiseControlOp>(is(Opcode::kPromise))
      .Case<tf_mlrt::AwaitOp, tf_mlrt::AwaitAllOp, mlrt::AwaitControlOp, mlrt::AwaitAllControlOp,
            mlrt::AwaitHandleOp, mlrt::AwaitAllHandleOp>(is(Opcode::kAwait))
      .Default(std::nullopt);
}

llvm::ArrayRef<uint8_t> BytesOf(const Tensor& tensor) {
  return {reinterpret_cast<const uint8_t*>(tensor.data()), tensor.num_bytes()};
}

TensorSpec SpecOf(mlir::Type type, mlir::DictionaryAttr attributes) {
  const auto path = attributes.getAs<mlir::ArrayAttr>(tf_saved_model::kIndexPath);
  PartialShape shape = WithoutNames(ShapeOf(type));
  const PartialShape declared = DecodeShape(attributes.get(kDeclaredShape));
  if (!shape) shape = declared;
  if (declared && MayBeEqual(*shape, *declared)) shape = MergeShapes(*shape, *declared);
  return {llvm::cast<mlir::StringAttr>(path[0]).str(), DTypeOf(type), shape};
}

void AddEntryPoints(FuncOp function, uint32_t index, std::vector<EntryPoint>& entries) {
  EntryPoint entry{.function = index};
  for (const auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    entry.inputs.push_back(SpecOf(type, function.getArgAttrDict(i)));
  }
  for (const auto [i, type] : llvm::enumerate(function.getResultTypes())) {
    entry.outputs.push_back(SpecOf(type, function.getResultAttrDict(i)));
  }
  const mlir::BoolAttr yes = mlir::BoolAttr::get(function.getContext(), true);
  entry.rows_independent = function->getAttr(kRowsIndependent) == yes;
  entry.has_side_effects = function->getAttr(kHasSideEffects) == yes;
  const auto names = function->getAttrOfType<mlir::ArrayAttr>(tf_saved_model::kExportedNames);
  for (llvm::StringRef name : names.getAsValueRange<mlir::StringAttr>()) {
    entry.name = name;
    entries.push_back(entry);
  }
}

class Emitter {
 public:
  absl::StatusOr<Program> Run(mlir::ModuleOp module) && {
    for (FuncOp function : module.getOps<FuncOp>()) {
      functions_.try_emplace(function.getNameAttr(), functions_.size());
    }
    TENON_RETURN_IF_ERROR(AddNodes(module));
    for (FuncOp function : module.getOps<FuncOp>()) {
      TENON_RETURN_IF_ERROR(AddFunction(function));
    }
    program_.entry_points = EntryPointsOf(module);
    const auto functions = llvm::to_vector(module.getOps<FuncOp>());
    for (EntryPoint& entry : program_.entry_points) {
      TENON_RETURN_IF_ERROR(AddDefaults(functions[entry.function], entry));
    }
    for (FuncOp initializer : InitializersOf(module)) {
      program_.initializers.push_back(functions_.at(initializer.getNameAttr()));
    }
    // Only a module that was lowered by hand can fail this.
    if (const absl::Status status = VerifyProgram(program_); !status.ok()) {
      return InvalidArgument(status.message());
    }
    return std::move(program_);
  }

 private:
  // The keys give the order. In a module that was lowered by hand they may repeat or leave gaps.
  absl::Status AddNodes(mlir::ModuleOp module) {
    std::multimap<int64_t, mlir::Operation*> keyed;
    module.walk([&](mlir::Operation* op) {
      if (llvm::isa<tf_mlrt::ExecuteOp, tf_mlrt::AsyncExecuteOp, tf_mlrt::BatchFunctionOp>(op)) {
        keyed.emplace(op->getAttrOfType<mlir::IntegerAttr>("op_key").getInt(), op);
      }
    });
    for (mlir::Operation* op : llvm::make_second_range(keyed)) {
      nodes_[op] = program_.nodes.size();
      if (const absl::Status status = AddNode(op); !status.ok()) {
        return Annotate(status, PlaceOf(op->getLoc()), ": tf.", program_.nodes.back().op);
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddNode(mlir::Operation* op) {
    Node& node = program_.nodes.emplace_back();
    node.op = op->getAttrOfType<mlir::StringAttr>("op").str();
    node.name = NodeNameOf(op->getLoc());
    node.input_types = DTypesOf(op->getOperandTypes());
    node.output_types = DTypesOf(op->getResultTypes());
    const bool async = OpcodeOf(op) == Opcode::kAsyncExecuteOp;
    if (async) {
      const auto types = op->getAttrOfType<mlir::ArrayAttr>("output_types");
      node.output_types = DTypesOf(llvm::to_vector(types.getAsValueRange<mlir::TypeAttr>()));
    }
    const OpDef* def = FindOp(op->getContext(), node.op);
    if (def == nullptr) return Unimplemented("the op is unsupported");
    if ((def->kind() == OpKind::kAsync) != async) {
      return InvalidArgument("async_executeop is for asynchronous ops, and executeop for others");
    }
    TENON_ASSIGN_OR_RETURN(
        node.attributes,
        DecodeAttributes(*def, op->getAttrOfType<mlir::DictionaryAttr>("op_attrs"),
                         [&](mlir::FlatSymbolRefAttr name) { return FunctionId{IndexOf(name)}; }));
    return def->Bind(node.attributes, node.input_types, node.output_types, resources_).status();
  }

  // Out of range if there is no such function, which the verifier then reports.
  uint32_t IndexOf(mlir::FlatSymbolRefAttr name) const {
    return functions_.lookup_or(name.getAttr(), functions_.size());
  }

  absl::StatusOr<uint32_t> AddConstant(mlir::Attribute value) {
    if (const auto found = constants_.find(value); found != constants_.end()) return found->second;
    TENON_ASSIGN_OR_RETURN(Tensor tensor, TensorOf(value));
    const uint32_t index = program_.constants.size();
    if (tensor.dtype() != DType::kString) {
      // Two signatures that share weights each pack their own copy.
      llvm::SmallVector<uint32_t, 1>& similar = by_hash_[llvm::xxh3_64bits(BytesOf(tensor))];
      for (uint32_t other : similar) {
        const Tensor& twin = program_.constants[other];
        if (twin.dtype() == tensor.dtype() && twin.shape() == tensor.shape() &&
            BytesOf(twin) == BytesOf(tensor)) {
          return constants_[value] = other;
        }
      }
      similar.push_back(index);
    }
    TENON_RETURN_IF_ERROR(tensor.Own());
    program_.constants.push_back(std::move(tensor));
    return constants_[value] = index;
  }

  absl::Status AddDefaults(FuncOp function, EntryPoint& entry) {
    for (unsigned i = 0; i < function.getNumArguments(); ++i) {
      const mlir::Attribute value = function.getArgAttr(i, kDefaultValue);
      if (!value) continue;
      entry.defaults.resize(entry.inputs.size(), -1);
      TENON_ASSIGN_OR_RETURN(entry.defaults[i], AddConstant(value));
    }
    return absl::OkStatus();
  }

  absl::Status AddFunction(FuncOp source) {
    if (source.isExternal()) return At(source, InvalidArgument("the function has no body"));
    Function function{source.getName().str(), source.getNumArguments()};
    Registers registers;
    for (mlir::Value argument : source.getArguments()) registers.Define(argument);
    for (mlir::Operation& op : source.front()) {
      const std::optional<Opcode> opcode = OpcodeOf(&op);
      if (!opcode) return At(&op, InvalidArgument("it has no place in a lowered function"));
      Instruction& instruction = function.instructions.emplace_back(Instruction{*opcode});
      if (auto constant = llvm::dyn_cast<tf_mlrt::ConstOp>(op)) {
        const absl::StatusOr<uint32_t> index = AddConstant(constant.getValue());
        if (!index.ok()) return At(&op, index.status());
        instruction.immediates = {*index};
      } else if (nodes_.contains(&op)) {
        instruction.immediates = {nodes_[&op]};
      } else {
        for (auto name : FunctionsNamedBy(&op)) instruction.immediates.push_back(IndexOf(name));
      }
      registers.Assign(&op, instruction);
    }
    function.num_registers = registers.count();
    program_.functions.push_back(std::move(function));
    return absl::OkStatus();
  }

  Program program_;
  ResourceTable resources_;
  llvm::DenseMap<mlir::StringAttr, uint32_t> functions_;
  llvm::DenseMap<mlir::Operation*, uint32_t> nodes_;
  llvm::DenseMap<mlir::Attribute, uint32_t> constants_;
  std::map<uint64_t, llvm::SmallVector<uint32_t, 1>> by_hash_;
};

}  // namespace

std::vector<EntryPoint> EntryPointsOf(mlir::ModuleOp module) {
  std::vector<EntryPoint> entries;
  uint32_t index = 0;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isPublic()) AddEntryPoints(function, index, entries);
    ++index;
  }
  return entries;
}

absl::StatusOr<Program> EmitProgram(mlir::ModuleOp module) { return Emitter().Run(module); }

}  // namespace tenon::compiler
