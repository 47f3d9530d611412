#include "compiler/hlo/respell.h"

#include "compiler/hlo/recipes/lowering.h"
#include "compiler/hlo/structure.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "llvm/ADT/BitVector.h"

namespace tenon::compiler::hlo {
namespace {

// The fields of the messages in xla_data.proto, from number 1 on, under their names in StableHLO.
constexpr std::string_view kDotFields[] = {"lhs_contracting_dimensions",
                                           "rhs_contracting_dimensions", "lhs_batching_dimensions",
                                           "rhs_batching_dimensions"};
constexpr std::string_view kGatherFields[] = {
    "offset_dims",      "collapsed_slice_dims",  "start_index_map",
    "index_vector_dim", "operand_batching_dims", "start_indices_batching_dims"};
constexpr std::string_view kScatterFields[] = {
    "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims",
    "index_vector_dim",   "input_batching_dims",  "scatter_indices_batching_dims"};
constexpr std::string_view kConvolutionFields[] = {"",
                                                   "",
                                                   "kernel_input_feature_dimension",
                                                   "kernel_output_feature_dimension",
                                                   "",
                                                   "kernel_spatial_dimensions",
                                                   "input_batch_dimension",
                                                   "input_feature_dimension",
                                                   "output_batch_dimension",
                                                   "output_feature_dimension",
                                                   "input_spatial_dimensions",
                                                   "output_spatial_dimensions"};

std::span<const std::string_view> FieldsOf(mlir::Operation* op) {
  if (IsAnyOf(op, {"XlaDot", "XlaDotV2"})) return kDotFields;
  if (IsAnyOf(op, {"XlaConv", "XlaConvV2"})) return kConvolutionFields;
  if (Is(op, "XlaGather")) return kGatherFields;
  if (Is(op, "XlaScatter")) return kScatterFields;
  return {};
}

absl::Status DecodeDimensionNumbers(mlir::Operation* op, std::span<const std::string_view> names) {
  absl::Status status;
  const AttributeReader reader(op, &status);
  if (!reader.Find("dimension_numbers")) {
    return InvalidArgument("attribute dimension_numbers is missing");
  }
  for (const auto [name, axes] :
       llvm::zip(names, reader.IntFields("dimension_numbers", names.size()))) {
    if (name.empty() || axes.empty()) continue;
    op->setAttr(name, mlir::DenseI64ArrayAttr::get(op->getContext(), axes));
  }
  return status;
}

// Gives the op, under `name`, a region that calls each of the functions.
absl::Status GiveRegions(mlir::Operation* op, const llvm::Twine& name,
                         llvm::ArrayRef<mlir::Attribute> functions,
                         const mlir::SymbolTable& symbols) {
  if (!llvm::all_of(functions, [&](mlir::Attribute f) { return Lookup(symbols, f); })) {
    return At(op, InvalidArgument("a computation that it names is missing"));
  }
  op = Rename(op, name, functions.size());
  for (auto [region, reference] :
       llvm::zip(op->getRegions().take_back(functions.size()), functions)) {
    const mlir::FunctionType type = Lookup(symbols, reference).getFunctionType();
    Builder builder(op);
    mlir::Operation* yield = builder.OpenRegion(region, type.getInputs());
    builder.InsertBefore(yield);
    mlir::Operation* call = builder.Create("PartitionedCall", region.getArguments(),
                                           type.getResults(), builder.getNamedAttr("f", reference));
    yield->setOperands(call->getResults());
  }
  return absl::OkStatus();
}

// It drops any regions, which in a composite only describe what its decomposition does.
void MakeCall(mlir::Operation* op, llvm::StringRef callee_attribute) {
  mlir::Operation* call =
      Builder(op).Create("PartitionedCall", op->getOperands(), op->getResultTypes());
  if (const mlir::Attribute callee = op->getAttr(callee_attribute)) call->setAttr("f", callee);
  op->replaceAllUsesWith(call);
  op->erase();
}

// JAX passes the dynamic sizes of a custom call's results as operands. Shape rules find them anew.
absl::Status DropResultSizes(mlir::Operation* op) {
  absl::Status status;
  llvm::BitVector dropped(op->getNumOperands());
  for (const uint64_t index : AttributeReader(op, &status).IntList("indices_of_shape_operands")) {
    if (index >= dropped.size()) return InvalidArgument("its shape operand ", index, " is missing");
    dropped.set(index);
  }
  if (dropped.any()) op->eraseOperands(dropped);
  return status;
}

// JAX wraps the ops that StableHLO lacks, under their names in MHLO or CHLO.
bool IsWrappedOp(llvm::StringRef name) {
  return (name.consume_front("mhlo.") || name.consume_front("chlo.")) && !name.contains('.') &&
         FindRecipe(name) != nullptr;
}

// A dictionary in backend_config holds the attributes of a registered op.
void CallRegisteredOp(mlir::Operation* op, llvm::StringRef target) {
  for (const char* group : {"backend_config", "mhlo.backend_config"}) {
    const auto fields = op->getAttrOfType<mlir::DictionaryAttr>(group);
    if (!fields) continue;
    op->removeAttr(group);
    for (const mlir::NamedAttribute field : fields) op->setAttr(field.getName(), field.getValue());
  }
  Rename(op, "tf." + target);
}

absl::Status RespellCustomCall(mlir::Operation* op, const mlir::SymbolTable& symbols) {
  const auto attribute = op->getAttrOfType<mlir::StringAttr>(
      Is(op, "XlaCustomCall") ? "target_name" : "call_target_name");
  if (!attribute) return At(op, InvalidArgument("it names no target"));
  TENON_RETURN_IF_ERROR(At(op, DropResultSizes(op)));
  const llvm::StringRef target = attribute;
  const std::string name = "custom_call @" + target.str();
  if (const Recipe* recipe = FindRecipe(name)) {
    const auto called = op->getAttrOfType<mlir::ArrayAttr>("called_computations");
    const bool has_regions = called && recipe->regions > 0;
    return GiveRegions(op, "stablehlo." + name,
                       has_regions ? called.getValue() : llvm::ArrayRef<mlir::Attribute>(),
                       symbols);
  }
  if (IsWrappedOp(target)) {
    Rename(op, target);
  } else if (FindOp(op->getContext(), target) != nullptr) {
    CallRegisteredOp(op, target);
  } else {
    Rename(op, op->getName().getStringRef() + " @" + target);
  }
  return absl::OkStatus();
}

absl::Status RespellXlaOp(mlir::Operation* op, const mlir::SymbolTable& symbols) {
  if (const auto fields = FieldsOf(op); !fields.empty()) {
    TENON_RETURN_IF_ERROR(At(op, DecodeDimensionNumbers(op, fields)));
  }
  // Its source and initial value come last, where the others have their parameters.
  if (Is(op, "XlaSelectAndScatter") && op->getNumOperands() == 6) {
    Values operands = op->getOperands();
    std::rotate(operands.begin() + 1, operands.begin() + 4, operands.end());
    op->setOperands(operands);
  }
  llvm::SmallVector<mlir::Attribute> functions;
  for (const char* name :
       {"comparator", "computation", "reducer", "update_computation", "select", "scatter"}) {
    if (const mlir::Attribute function = op->removeAttr(name)) functions.push_back(function);
  }
  return GiveRegions(op, op->getName().getStringRef(), functions, symbols);
}

}  // namespace

absl::Status Respell(mlir::Operation* op, const mlir::SymbolTable& symbols) {
  const llvm::StringRef name = NameOf(op);
  if (name == "custom_call" || IsAnyOf(op, {"XlaCustomCall", "XlaCustomCallV2"})) {
    return RespellCustomCall(op, symbols);
  }
  if (name.starts_with("tf.Xla") && FindRecipe(name) != nullptr) return RespellXlaOp(op, symbols);
  if (name == "return" || name == "shape.assuming_yield") {
    Rename(op, "tf.Yield");
  } else if (IsAnyOf(op, {"XlaIf", "XlaWhile"})) {
    Rename(op, "tf." + name.drop_front(llvm::StringRef("tf.Xla").size()));
  } else if (IsAnyOf(op, {"XlaLaunch", "XlaLaunchV2"})) {
    MakeCall(op, "function");
  } else if (name == "tf_device.cluster_func" || name == "tf_device.launch_func") {
    MakeCall(op, "func");
  } else if (name == "composite") {
    const auto wrapped = op->getAttrOfType<mlir::StringAttr>("name");
    if (wrapped && IsWrappedOp(wrapped) && op->getNumRegions() == 0) {
      op->removeAttr("decomposition");
      Rename(op, wrapped.strref());
    } else {
      MakeCall(op, "decomposition");
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::hlo
