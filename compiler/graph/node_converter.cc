#include "compiler/graph/node_converter.h"

#include "compiler/ir/attributes.h"
#include "compiler/ir/ops.h"

namespace tenon::compiler {
namespace {

// Generic functions that name each other could be copied without end.
constexpr size_t kMaxInstanceBytes = size_t{64} << 20;

// Replaces each attribute that stands for one of the enclosing function's. A value is put only
// where the function's own text has a placeholder, and `bytes` counts what that adds.
void Substitute(google::protobuf::RepeatedPtrField<proto::Attr>& attributes,
                const google::protobuf::RepeatedPtrField<proto::Attr>& given, size_t& bytes) {
  for (proto::Attr& attribute : attributes) {
    proto::AttrValue& value = *attribute.mutable_value();
    if (value.has_func()) {
      Substitute(*value.mutable_func()->mutable_attr(), given, bytes);
    } else if (const auto* actual = FindValue(given, value.placeholder());
               value.has_placeholder() && actual != nullptr && bytes <= kMaxInstanceBytes) {
      bytes += actual->ByteSizeLong();
      value = *actual;
    }
  }
}

StatefulNodes StatefulNodesUnder(const proto::Node& node) {
  const proto::AttrValue* is_lowered = FindValue(node.attr(), "_lower_using_switch_merge");
  if (is_lowered != nullptr && is_lowered->b()) return StatefulNodes::kListed;
  return node.op().ends_with("PartitionedCall") ? StatefulNodes::kListedOrAll : StatefulNodes::kAll;
}

}  // namespace

NodeConverter::NodeConverter(const proto::Graph& graph, const proto::OpList& ops,
                             mlir::ModuleOp module)
    : builder_(module),
      symbols_(module),
      catalog_(module.getContext()),
      tensors_(module.getContext()) {
  for (const proto::OpDef& op : ops.op()) catalog_.Define(op);
  for (const proto::Function& function : graph.library().function()) {
    library_[function.signature().name()] = &function;
    catalog_.Define(function.signature());
  }
}

FuncOp NodeConverter::Declare(const std::string& name) {
  auto function = FuncOp::create(mlir::NameLoc::get(builder_.getStringAttr(name)),
                                 name.empty() ? "_" : name, builder_.getFunctionType({}, {}));
  function.setPrivate();
  symbols_.insert(function);
  return function;
}

bool NodeConverter::IsStateful(const proto::Node& node) const {
  if (const auto callee = library_.find(node.op()); callee != library_.end()) {
    return callee->second->signature().is_stateful();
  }
  if (const OpDef* def = FindOp(builder_.getContext(), PlainOpOf(node))) {
    return def->effects() >= Effects::kChecks;
  }
  return llvm::is_contained<std::string_view>({"StatefulPartitionedCall", "If", "Case", "While"},
                                              node.op());
}

absl::StatusOr<mlir::OperationState> NodeConverter::Convert(const proto::Node& node) {
  const bool is_call = library_.contains(node.op());
  const std::string_view op = is_call ? "PartitionedCall" : PlainOpOf(node);
  if (op.empty() || op.find('\0') != std::string_view::npos) return InvalidArgument("it has no op");
  mlir::OperationState state(mlir::NameLoc::get(builder_.getStringAttr(node.name())),
                             "tf." + std::string(op));
  if (is_call) {
    TENON_ASSIGN_OR_RETURN(const mlir::Attribute callee,
                           Refer(node.op(), node.attr(), StatefulNodes::kAll));
    state.addAttribute("f", callee);
    return state;
  }
  const OpDef* def = FindOp(builder_.getContext(), op);
  std::map<std::string_view, const proto::AttrValue*> values;
  // The registry has the defaults of its own ops.
  if (const proto::OpDef* defined = catalog_.DefinitionOf(node); defined && def == nullptr) {
    for (const proto::OpDef::AttrDef& attribute : defined->attr()) {
      if (attribute.has_default_value()) values[attribute.name()] = &attribute.default_value();
    }
  }
  for (const proto::Attr& attribute : node.attr()) values[attribute.key()] = &attribute.value();
  const StatefulNodes runs = StatefulNodesUnder(node);
  for (const auto& [name, value] : values) {
    // Of TensorFlow's notes to itself, such as _output_shapes, only a switch can matter here.
    if (name.empty() || (name.starts_with('_') && !value->has_b() && !Declares(def, name))) {
      continue;
    }
    const absl::StatusOr<mlir::Attribute> converted = Convert(*value, runs);
    if (!converted.ok()) return Annotate(converted.status(), "attribute ", name);
    state.addAttribute(name, *converted);
  }
  if (op == "BatchFunction") {
    const proto::AttrValue* batched = catalog_.AttributeOf(node, "Tin");
    const proto::AttrValue* captured = catalog_.AttributeOf(node, "Tcaptured");
    if (batched == nullptr) return InvalidArgument("attribute Tin is missing");
    state.attributes.set(
        "operandSegmentSizes",
        builder_.getDenseI32ArrayAttr(
            {batched->list().type_size(), captured == nullptr ? 0 : captured->list().type_size()}));
  }
  return state;
}

absl::StatusOr<mlir::Attribute> NodeConverter::Convert(const proto::AttrValue& value,
                                                       StatefulNodes runs) {
  switch (value.value_case()) {
    case proto::AttrValue::kS:
      return builder_.getStringAttr(value.s());
    case proto::AttrValue::kI:
      return builder_.getI64IntegerAttr(value.i());
    case proto::AttrValue::kF:
      return builder_.getF32FloatAttr(value.f());
    case proto::AttrValue::kB:
      return builder_.getBoolAttr(value.b());
    case proto::AttrValue::kType:
      return mlir::TypeAttr::get(ElementTypeOf(builder_.getContext(), value.type()));
    case proto::AttrValue::kShape:
      return EncodeShape(builder_.getContext(), ShapeOf(value.shape()));
    case proto::AttrValue::kTensor:
      return Convert(value.tensor());
    case proto::AttrValue::kFunc:
      return Refer(value.func().name(), value.func().attr(), runs);
    case proto::AttrValue::kPlaceholder:
      return InvalidArgument("the function's attribute ", value.placeholder(), " is not given");
    default:  // Old files leave an empty list without a value.
      return Convert(value.list(), runs);
  }
}

absl::StatusOr<mlir::Attribute> NodeConverter::Convert(const proto::AttrValue::List& list,
                                                       StatefulNodes runs) {
  mlir::MLIRContext* context = builder_.getContext();
  llvm::SmallVector<mlir::Attribute> items;
  for (const std::string& text : list.s()) items.push_back(builder_.getStringAttr(text));
  for (const int64_t number : list.i()) items.push_back(builder_.getI64IntegerAttr(number));
  for (const float number : list.f()) items.push_back(builder_.getF32FloatAttr(number));
  for (const bool flag : list.b()) items.push_back(builder_.getBoolAttr(flag));
  for (int i = 0; i < list.type_size(); ++i) {
    items.push_back(mlir::TypeAttr::get(ElementTypeOf(context, list.type(i))));
  }
  for (const auto& shape : list.shape()) items.push_back(EncodeShape(context, ShapeOf(shape)));
  for (const proto::Tensor& tensor : list.tensor()) {
    TENON_ASSIGN_OR_RETURN(items.emplace_back(), Convert(tensor));
  }
  for (const proto::FunctionReference& function : list.func()) {
    TENON_ASSIGN_OR_RETURN(items.emplace_back(), Refer(function.name(), function.attr(), runs));
  }
  return builder_.getArrayAttr(items);
}

absl::StatusOr<mlir::Attribute> NodeConverter::Convert(const proto::Tensor& tensor) {
  if (const mlir::Attribute known = constants_.lookup(&tensor)) return known;
  TENON_ASSIGN_OR_RETURN(const mlir::TypedAttr value, tensors_.Decode(tensor));
  return constants_[&tensor] = value;
}

absl::StatusOr<mlir::Attribute> NodeConverter::Refer(const std::string& name,
                                                     const Attrs& attributes, StatefulNodes runs) {
  const auto found = library_.find(name);
  if (found == library_.end()) return InvalidArgument("there is no function \"", name, "\"");
  const proto::Function* definition = found->second;

  // A generic function is copied for each set of attributes that it is given.
  proto::FunctionReference given;
  for (const proto::OpDef::AttrDef& declared : definition->signature().attr()) {
    const proto::AttrValue* value = FindValue(attributes, declared.name());
    proto::Attr& attribute = *given.add_attr();
    attribute.set_key(declared.name());
    *attribute.mutable_value() = value == nullptr ? declared.default_value() : *value;
  }
  const bool runs_all = runs == StatefulNodes::kAll ||
                        (runs == StatefulNodes::kListedOrAll && definition->control_ret().empty());
  FuncOp& function = functions_[{name, given.SerializeAsString(), runs_all}];
  if (function) return mlir::SymbolRefAttr::get(function);
  if (!given.attr().empty()) {
    instance_bytes_ += definition->ByteSizeLong() + given.ByteSizeLong() * given.ByteSizeLong();
    proto::Function& instance = instances_.emplace_back(*definition);
    for (proto::Node& node : *instance.mutable_node_def()) {
      Substitute(*node.mutable_attr(), given.attr(), instance_bytes_);
    }
    for (proto::OpDef::Arg& argument : *instance.mutable_signature()->mutable_input_arg()) {
      const proto::AttrValue* type = FindValue(given.attr(), argument.type_attr());
      if (type != nullptr) argument.set_type(type->type());
    }
    if (instance_bytes_ > kMaxInstanceBytes) {
      return InvalidArgument("the generic function \"", name,
                             "\" has too many instances: the limit is ", kMaxInstanceBytes,
                             " bytes of them");
    }
    definition = &instance;
  }
  function = Declare(name);
  wanted_.push_back({definition, function, runs_all});
  return mlir::SymbolRefAttr::get(function);
}

}  // namespace tenon::compiler
