// Ops that TensorFlow Lite leaves to TensorFlow, or to the host.
#include "compiler/graph/node_converter.h"
#include "compiler/tfl/lower.h"
#include "flatbuffers/flexbuffers.h"

namespace tenon::compiler::tfl {
namespace {

// Null for what no attribute can hold, such as a map.
mlir::Attribute AttributeOf(flexbuffers::Reference value, mlir::Builder& builder, bool in_list) {
  if (value.IsBool()) return builder.getBoolAttr(value.AsBool());
  if (value.IsIntOrUint()) return builder.getI64IntegerAttr(value.AsInt64());
  if (value.IsFloat()) return builder.getF32FloatAttr(value.AsFloat());
  if (value.IsString()) return builder.getStringAttr(value.AsString().str());
  if (in_list || value.IsMap()) return nullptr;
  const auto list_of = [&](const auto& vector) -> mlir::Attribute {
    llvm::SmallVector<mlir::Attribute> items;
    for (size_t i = 0; i < vector.size(); ++i) {
      items.push_back(AttributeOf(vector[i], builder, true));
    }
    return llvm::is_contained(items, mlir::Attribute()) ? nullptr : builder.getArrayAttr(items);
  };
  if (value.IsTypedVector()) return list_of(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return list_of(value.AsFixedTypedVector());
  return value.IsVector() ? list_of(value.AsVector()) : nullptr;
}

absl::StatusOr<flexbuffers::Reference> RootOf(const std::vector<uint8_t>& options) {
  std::vector<uint8_t> visited;  // Keeps the check linear where parts are shared.
  if (options.empty() || !flexbuffers::VerifyBuffer(options.data(), options.size(), &visited)) {
    return InvalidArgument("custom_option is not a FlexBuffer");
  }
  return flexbuffers::GetRoot(options);
}

// The converter writes a custom op's attributes as a map. Only those that the op reads are taken.
absl::Status SetAttributes(const std::vector<uint8_t>& options, const OpDef& def,
                           mlir::Operation* op) {
  if (options.empty() || def.attributes().empty()) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(const flexbuffers::Reference root, RootOf(options));
  if (!root.IsMap()) return InvalidArgument("custom_option is not a map of attributes");
  mlir::Builder builder(op);
  for (const AttributeDef& declared : def.attributes()) {
    const flexbuffers::Reference value = root.AsMap()[declared.name];
    if (value.IsNull()) continue;
    const mlir::Attribute attribute = AttributeOf(value, builder, false);
    if (!attribute) return InvalidArgument("attribute ", declared.name, " is of the wrong kind");
    op->setAttr(declared.name, attribute);
  }
  return absl::OkStatus();
}

// A Flex op's options are its name, and then its NodeDef.
absl::StatusOr<mlir::Operation*> CreateFlexOp(Node& node, const std::string& name,
                                              const std::vector<uint8_t>& options) {
  proto::Node definition;
  if (!options.empty()) {
    TENON_ASSIGN_OR_RETURN(const flexbuffers::Reference root, RootOf(options));
    if (!root.IsVector() || !root.AsVector()[1].IsString()) {
      return InvalidArgument("custom_option does not hold a NodeDef");
    }
    TENON_RETURN_IF_ERROR(
        ParseBinary(root.AsVector()[1].AsString().str(), "its NodeDef", definition));
  }
  definition.set_op(name);
  NodeConverter converter(proto::Graph::default_instance(), proto::OpList::default_instance(),
                          node.op()->getParentOfType<mlir::ModuleOp>());
  TENON_ASSIGN_OR_RETURN(const mlir::OperationState state, converter.Convert(definition));
  mlir::Operation* op =
      node.Respell(state.name.getStringRef(), node.operands(), node.ResultTypes());
  op->setAttrs(state.attributes);
  return op;
}

}  // namespace

Lowered Custom(Node& node) {
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  const std::string code = node.Text("custom_code");
  const std::string bytes = node.Text("custom_option", "");
  const std::vector<uint8_t> options(bytes.begin(), bytes.end());
  const OpDef* def = FindOp(node.context(), code);
  if (llvm::StringRef name = code; def == nullptr && name.consume_front("Flex")) {
    TENON_ASSIGN_OR_RETURN(mlir::Operation* const op, CreateFlexOp(node, name.str(), options));
    return quant::ResultsOf(op);
  }
  if (def == nullptr) return Unimplemented('"', code, '"');
  mlir::Operation* op = node.Respell("tf." + code, node.operands(), node.ResultTypes());
  TENON_RETURN_IF_ERROR(SetAttributes(options, *def, op));
  return quant::ResultsOf(op);
}

Lowered CustomTf(Node& node) {
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  mlir::Operation* op = node.op();
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock() ||
      op->getRegion(0).front().empty() || !Is(YieldOf(op->getRegion(0)), "Yield")) {
    return InvalidArgument("it must have one region, of one block that ends with tfl.yield");
  }
  mlir::Block& body = op->getRegion(0).front();
  if (!body.args_empty() && DTypesOf(body.getArgumentTypes()) != DTypesOf(op->getOperandTypes())) {
    return InvalidArgument("the arguments of its region do not match its operands");
  }
  for (auto [argument, operand] : llvm::zip(body.getArguments(), op->getOperands())) {
    argument.replaceAllUsesWith(operand);
  }
  return std::optional(HoistBody(body, op));
}

}  // namespace tenon::compiler::tfl
