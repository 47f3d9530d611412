// Takes quantized types away, and has each op that they or the tfl dialect concern lowered.
#include "compiler/tfl/lower.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/signatures.h"
#include "compiler/quant/node.h"
#include "compiler/quant/quant.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler::quant {
namespace {

using Names = std::initializer_list<llvm::StringRef>;

bool IsIn(mlir::Operation* op, Names dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}
bool IsHlo(mlir::Operation* op) { return IsIn(op, {"stablehlo", "mhlo", "chlo"}); }
bool IsQuant(mlir::Operation* op) { return IsIn(op, {"quant", "quantfork", "quantization"}); }
bool IsCalled(mlir::Operation* op, Names names) {
  return llvm::is_contained(names, op->getName().stripDialect());
}

bool IsQuantized(mlir::Type type) { return Quantization::Of(type).has_value(); }
bool HasQuantizedTypes(mlir::Operation* op) {
  return llvm::any_of(op->getOperandTypes(), IsQuantized) ||
         llvm::any_of(op->getResultTypes(), IsQuantized);
}

bool IsLowerable(mlir::Type type) {
  const PartialShape shape = ShapeOf(type);
  return llvm::isa<mlir::NoneType>(type) ||
         (llvm::isa<mlir::TensorType>(type) && DTypeOf(type) != DType::kInvalid &&
          (!shape || shape->rank() <= Shape::kMaxRank));
}

// Blocks come in any order, so among several an op could be erased as dead before its turn.
bool IsInOrder(mlir::Operation* op) {
  for (; op->getParentRegion() != nullptr; op = op->getParentOp()) {
    if (!op->getParentRegion()->hasOneBlock()) return false;
  }
  return true;
}

// Changes the types of all the values that are defined inside `root`.
void ConvertTypesInside(mlir::Operation* root, mlir::Type (*convert)(mlir::Type)) {
  root->walk([&](mlir::Block* block) {
    for (mlir::Value argument : block->getArguments()) {
      argument.setType(convert(argument.getType()));
    }
    for (mlir::Operation& op : *block) {
      for (mlir::Value result : op.getResults()) result.setType(convert(result.getType()));
      if (auto function = llvm::dyn_cast<FuncOp>(op)) {
        function.setFunctionType(function.getFunctionType().clone(
            llvm::map_to_vector(function.getArgumentTypes(), convert),
            llvm::map_to_vector(function.getResultTypes(), convert)));
      }
    }
  });
}

// The same op, on what the node's operands now are.
Lowered SameOp(Node& node) {
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  return ResultsOf(
      node.Respell(node.op()->getName().getStringRef(), node.operands(), node.ResultTypes()));
}

// Quantizes, dequantizes or does both, as the types say.
absl::StatusOr<mlir::Value> Convert(Node& node) {
  TENON_RETURN_IF_ERROR(node.Expect(1, 1));
  node.Express();
  return node.Cast(node[0], node.ResultTypes().front());
}

Lowered LowerQuantOp(Node& node) {
  mlir::Operation* op = node.op();
  if (IsCalled(op, {"qcast", "dcast"})) return Single(Convert(node));
  if (!IsCalled(op, {"scast", "stats", "stats_ref", "coupled_ref"})) return Stays();
  TENON_RETURN_IF_ERROR(node.Expect(1, 1));
  const DType dtype = node.ResultTypes().front();
  return Single(node.Build(dtype == DTypeOf(node[0]) ? "Identity" : "Bitcast", node[0], {}, dtype));
}

// The product of the stored integers less their zero points, which NarrowProducts recognizes.
// Null where a scale's axis cannot be told without the op's dimension numbers.
mlir::Value MultiplyStored(Node& node) {
  if (!node.Expect(2, 2).ok()) return nullptr;
  const std::optional<Quantization>& result = node.ResultQuantization(0);
  const std::optional<Quantization> weights = node.OperandQuantization(1);
  if (!result || !weights || SizeOf(result->storage) == 2) return nullptr;
  const std::optional<Quantization> sums =
      QuantizationOfSums(node.OperandQuantization(0), weights, result->axis);
  if (!sums || !llvm::all_equal(weights->zero_points) ||
      (weights->is_per_axis() && !result->is_per_axis())) {
    return nullptr;
  }
  Values centred;
  for (int i = 0; i < 2; ++i) {
    const mlir::Value zero = node.IntScalar(node.OperandQuantization(i)->zero_points.front());
    centred.push_back(node.Build("Sub", {node.Cast(node[i], DType::kInt32), zero}));
  }
  mlir::Operation* product =
      node.Respell(node.op()->getName().getStringRef(), centred, {DType::kInt32});
  return Requantize(product->getResult(0), sums->AsParameters(node), result->AsParameters(node),
                    result->min, result->max, result->storage, node);
}

Lowered LowerHloOp(Node& node) {
  mlir::Operation* op = node.op();
  if (IsCalled(op, {"constant"})) return Single(LowerStoredConstant(node));
  if (IsCalled(op, {"uniform_quantize", "uniform_dequantize"})) return Single(Convert(node));
  if (IsCalled(op, {"convolution", "dot", "dot_general"})) {
    if (const mlir::Value product = MultiplyStored(node)) return Single(product);
  }
  const bool ignores_scales =
      IsCalled(op, {"bitcast_convert", "case", "composite", "custom_call", "get_dimension_size",
                    "get_tuple_element", "if", "optimization_barrier", "return", "tuple", "while"});
  const bool moves_elements =
      IsCalled(op, {"broadcast", "broadcast_in_dim", "concatenate", "dynamic_broadcast_in_dim",
                    "dynamic_gather", "dynamic_pad", "dynamic_reshape", "dynamic_slice",
                    "dynamic_update_slice", "gather", "pad", "real_dynamic_slice", "reshape",
                    "reverse", "select", "slice", "torch_index_select", "transpose"});
  if (ignores_scales || (moves_elements && node.SharesOneQuantization())) {
    return Stays();
  }
  node.Express();
  return SameOp(node);
}

// A composite function keeps its float body while the quantizer changes the types of its call.
Lowered LowerCall(Node& node, const mlir::SymbolTable& symbols) {
  FuncOp callee = Lookup(symbols, node.op()->getAttr("f"));
  if (!callee || callee.getNumArguments() != node.op()->getNumOperands() ||
      callee.getNumResults() != node.op()->getNumResults()) {
    return Stays();
  }
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  for (int i = 0; i < node.num_operands(); ++i) {
    if (kFloatTypes.contains(DTypeOf(callee.getArgumentTypes()[i]))) node.Dequantize(i);
  }
  return ResultsOf(
      node.Respell("tf.PartitionedCall", node.operands(), DTypesOf(callee.getResultTypes())));
}

Lowered LowerTfOp(Node& node, const mlir::SymbolTable& symbols) {
  mlir::Operation* op = node.op();
  if (op->getNumRegions() > 0) return Stays();
  if (Is(op, "Const")) return Single(LowerStoredConstant(node));
  if (Is(op, "PartitionedCall")) return LowerCall(node, symbols);
  const OpDef* def = DefOf(op);
  if (def == nullptr) {
    return OpName(op).starts_with("Uniform") ? LowerUniformOp(node) : LowerRangeOp(node);
  }
  const bool ignores_scales = EffectsOf(op) != Effects::kNone || def->reads_only_shapes() ||
                              llvm::StringRef(OpName(op)).contains_insensitive("quantize") ||
                              IsAnyOf(op, {"Bitcast", "Cast", "Fill", "IdentityN"});
  if (ignores_scales ||
      ((def->moves_elements() || Is(op, "Identity")) && node.SharesOneQuantization())) {
    return Stays();
  }
  node.Express();
  return SameOp(node);
}

Lowered Lower(Node& node, const mlir::SymbolTable& symbols) {
  mlir::Operation* op = node.op();
  if (IsIn(op, {"tfl"})) {
    return IsCalled(op, {"quantize", "dequantize"}) ? Single(Convert(node)) : tfl::Lower(node);
  }
  if (IsQuant(op)) return LowerQuantOp(node);
  if (IsHlo(op)) return LowerHloOp(node);
  return LowerTfOp(node, symbols);
}

absl::Status GiveResults(Node& node, Values values) {
  mlir::Operation* op = node.op();
  if (values.size() != op->getNumResults()) {
    return InvalidArgument("cannot have ", op->getNumResults(), " results");
  }
  for (const auto [i, result] : llvm::enumerate(op->getResults())) {
    const std::optional<Quantization>& quantization = node.ResultQuantization(static_cast<int>(i));
    if (quantization && kFloatTypes.contains(DTypeOf(values[i]))) {
      values[i] = quantization->Quantize(values[i], /*ties_to_even=*/!IsIn(op, {"tfl"}), node);
    }
    if (DTypeOf(values[i]) != DTypeOf(result)) {
      return InvalidArgument("result ", i, " is ", DTypeOf(result), ", but must be ",
                             DTypeOf(values[i]));
    }
  }
  node.Replace(op, values);
  return absl::OkStatus();
}

// The op is erased, unless it stays or there is an error.
absl::Status Replace(const TypedOp& typed, const mlir::SymbolTable& symbols) {
  Node node(typed);
  Lowered lowered = Lower(node, symbols);
  TENON_RETURN_IF_ERROR(node.attribute_status());
  if (absl::IsUnimplemented(lowered.status())) {
    // Under this name, the list of what is unsupported says which form of the op is.
    const std::string name =
        Cat(typed.op->getName().getStringRef().str(), ' ', lowered.status().message());
    mlir::Operation* unsupported =
        node.Recreate(typed.op, name, typed.op->getOperands(), typed.op->getResultTypes());
    node.Replace(typed.op, unsupported->getResults());
    return absl::OkStatus();
  }
  TENON_ASSIGN_OR_RETURN(std::optional<Values> values, std::move(lowered));
  return values ? GiveResults(node, *std::move(values)) : absl::OkStatus();
}

}  // namespace

absl::Status LowerQuantizedAndTfl(mlir::ModuleOp module) {
  // The region of such an op is its arithmetic, so that becomes float with the op.
  module.walk([](mlir::Operation* op) {
    if (IsHlo(op) && op->getNumRegions() > 0 && !IsCalled(op, {"case", "if", "while"}) &&
        HasQuantizedTypes(op)) {
      ConvertTypesInside(op, ExpressedTypeOf);
    }
  });
  std::vector<TypedOp> ops;
  module.walk([&](mlir::Operation* op) {
    if (IsIn(op, {"tfl"}) || IsQuant(op) || FamilyOf(OpName(op)) == OpFamily::kQuantized ||
        ((IsHlo(op) || IsIn(op, {"tf"})) && HasQuantizedTypes(op))) {
      if (!IsInOrder(op)) return;
      ops.push_back(
          {op, llvm::to_vector(op->getOperandTypes()), llvm::to_vector(op->getResultTypes())});
    }
  });
  ConvertTypesInside(module, StorageTypeOf);

  const mlir::SymbolTable symbols(module);
  for (const TypedOp& typed : ops) {
    mlir::Operation* op = typed.op;
    if (!llvm::all_of(op->getOperandTypes(), IsLowerable) ||
        !llvm::all_of(op->getResultTypes(), IsLowerable) || !op->getParentOfType<FuncOp>()) {
      continue;
    }
    if (const absl::Status status = Replace(typed, symbols); !status.ok()) return At(op, status);
  }
  tfl::EraseAbsentValues(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler::quant
