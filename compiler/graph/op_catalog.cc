#include "compiler/graph/op_catalog.h"

#include <bit>

#include "compiler/graph/tensor_protos.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/signatures.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// One number in a file can ask for any count of results.
constexpr int64_t kMaxResultsInLists = 4'000'000;

// The type of the first operand that has the variable; null if none has.
mlir::Type TypeOfVariable(std::string_view variable, std::span<const SignatureItem> items,
                          mlir::TypeRange operands) {
  const std::optional<size_t> length = ListLengthOf(items, operands.size());
  if (!length) return nullptr;
  size_t position = 0;
  for (const SignatureItem& item : items) {
    const size_t count = item.is_list ? *length : 1;
    if (item.type == variable && count > 0) return operands[position];
    position += count;
  }
  return nullptr;
}

// TensorFlow has no attribute for a type that can be only one, as that of LogicalAnd.
DType OnlyTypeOf(const OpDef* def, std::string_view variable) {
  if (def == nullptr) return DType::kInvalid;
  for (const auto& [name, types] : def->constraints()) {
    if (name == variable && std::has_single_bit(types.bits)) {
      return static_cast<DType>(std::countr_zero(types.bits));
    }
  }
  return DType::kInvalid;
}

}  // namespace

// How one group of results follows from a node's attributes.
struct OpCatalog::Rule {
  std::string_view name;
  mlir::Type type;  // Unless the node has the type attribute.
  std::string_view type_attribute;
  std::string_view length_attribute;
  bool is_list = false;
};

std::optional<size_t> NodeResults::Find(const TensorName& tensor) const {
  size_t first = 0;
  size_t size = types.size();
  if (!tensor.result.empty() && groups.size() > 1) {
    const auto* group = groups.begin();
    for (; group != groups.end() && group->name != tensor.result; ++group) first += group->size;
    size = group == groups.end() ? 0 : group->size;
  }
  return tensor.index < size ? std::optional(first + tensor.index) : std::nullopt;
}

const proto::OpDef* OpCatalog::DefinitionOf(const proto::Node& node) const {
  const auto found = defined_.find(PlainOpOf(node));
  return found == defined_.end() ? nullptr : found->second;
}

const proto::AttrValue* OpCatalog::AttributeOf(const proto::Node& node,
                                               std::string_view name) const {
  if (name.empty()) return nullptr;
  if (const proto::AttrValue* value = FindValue(node.attr(), name)) return value;
  const proto::OpDef* op = DefinitionOf(node);
  if (op == nullptr) return nullptr;
  const auto found = llvm::find_if(op->attr(), [&](const auto& def) { return def.name() == name; });
  return found != op->attr().end() && found->has_default_value() ? &found->default_value()
                                                                 : nullptr;
}

absl::StatusOr<NodeResults> OpCatalog::ResultsOf(const proto::Node& node, mlir::TypeRange operands,
                                                 size_t num_used) {
  NodeResults results;
  if (const proto::OpDef* op = DefinitionOf(node)) {
    for (const proto::OpDef::Arg& result : op->output_arg()) {
      const bool lists_types = !result.type_list_attr().empty();
      TENON_RETURN_IF_ERROR(
          Apply({result.name(), result.has_type() ? TensorOf(result.type()) : nullptr,
                 lists_types ? result.type_list_attr() : result.type_attr(), result.number_attr(),
                 lists_types || !result.number_attr().empty()},
                node, results));
    }
    return results;
  }
  const OpDef* def = FindOp(context_, PlainOpOf(node));
  const std::string_view signature =
      def == nullptr ? SignatureOf(PlainOpOf(node)) : std::string_view(def->signature());
  if (signature.empty()) return Guess(node, operands, num_used);
  TENON_ASSIGN_OR_RETURN(const SignatureItems items, ParseSignature(signature));
  for (const SignatureItem& item : items.results) {
    Rule rule{item.name, nullptr, item.type_attribute, item.length_attribute, item.is_list};
    if (item.is_variable) rule.type = TypeOfVariable(item.type, items.operands, operands);
    if (rule.type) {
      rule.type = TensorTypeOf(llvm::cast<mlir::TensorType>(rule.type).getElementType(), {});
      rule.type_attribute = {};
    } else if (const auto dtype =
                   DTypeNamed(item.default_type.empty() ? item.type : item.default_type)) {
      rule.type = TensorOf(DataTypeOf(*dtype));
    }
    if (!rule.type) rule.type = TensorOf(DataTypeOf(OnlyTypeOf(def, item.type)));
    TENON_RETURN_IF_ERROR(Apply(rule, node, results));
  }
  return results;
}

absl::StatusOr<NodeResults> OpCatalog::Guess(const proto::Node& node, mlir::TypeRange operands,
                                             size_t num_used) {
  NodeResults results;
  mlir::Type likely = operands.empty() ? TensorOf(proto::DT_FLOAT) : operands.front();
  for (const char* name :
       {"output_types", "component_types", "Tout", "dtypes", "out_type", "dtype", "T"}) {
    const proto::AttrValue* declared = AttributeOf(node, name);
    if (declared == nullptr) continue;
    if (declared->has_type()) likely = TensorOf(declared->type());
    for (int i = 0; i < declared->list().type_size(); ++i) {
      TENON_RETURN_IF_ERROR(Append(TensorOf(declared->list().type(i)), 1, results));
    }
    break;
  }
  const size_t missing = num_used - std::min(num_used, results.types.size());
  TENON_RETURN_IF_ERROR(Append(likely, static_cast<int64_t>(missing), results));
  return results;
}

absl::Status OpCatalog::Apply(const Rule& rule, const proto::Node& node, NodeResults& results) {
  const size_t before = results.types.size();
  const proto::AttrValue* types = AttributeOf(node, rule.type_attribute);
  const bool lists_types = rule.is_list && rule.length_attribute.empty();
  if (rule.type_attribute.empty() && (lists_types || !rule.type)) {
    return Unimplemented("the op's definition does not say which attributes give its results");
  }
  if (lists_types) {
    for (int i = 0; types != nullptr && i < types->list().type_size(); ++i) {
      TENON_RETURN_IF_ERROR(Append(TensorOf(types->list().type(i)), 1, results));
    }
  } else {
    const mlir::Type type = types != nullptr ? TensorOf(types->type()) : rule.type;
    if (!type) return InvalidArgument("attribute ", rule.type_attribute, " is missing");
    const proto::AttrValue* length = AttributeOf(node, rule.length_attribute);
    TENON_RETURN_IF_ERROR(
        Append(type, !rule.is_list ? 1 : (length == nullptr ? 0 : length->i()), results));
  }
  results.groups.push_back({rule.name, results.types.size() - before});
  return absl::OkStatus();
}

absl::Status OpCatalog::Append(mlir::Type type, int64_t count, NodeResults& results) {
  if (!type) return InvalidArgument("an attribute that gives a result's type is not a type");
  if (count < 0 || count > kMaxResultsInLists - results_in_lists_) {
    return InvalidArgument("it cannot have ", count, " results");
  }
  if (count > 1 || !results.types.empty()) results_in_lists_ += count;
  results.types.append(count, type);
  return absl::OkStatus();
}

mlir::Type OpCatalog::TensorOf(proto::DataType type) const {
  if (type == proto::DT_INVALID) return nullptr;
  return TensorTypeOf(ElementTypeOf(context_, type), std::nullopt);
}

}  // namespace tenon::compiler
