#include "tenon/op_registry.h"

#include <algorithm>
#include <mutex>

#include "runtime/op_signature.h"
#include "runtime/resource_table.h"

namespace tenon {
namespace {

struct ListLength {
  template <typename T>
  std::optional<size_t> operator()(const std::vector<T>& list) const {
    return list.size();
  }
  std::optional<size_t> operator()(const auto&) const { return std::nullopt; }
};

struct Emptied {
  template <typename T>
  AttributeValue operator()(const T&) const {
    return AttributeValue(std::in_place_type<T>);
  }
};

absl::Status Store(const AttributeDef& def, const AttributeValue& value, BoundOp& op) {
  if (value.index() == def.default_value.index()) return def.store(op, value);
  if (std::visit(ListLength{}, value) == 0 && std::visit(ListLength{}, def.default_value)) {
    return def.store(op, std::visit(Emptied{}, def.default_value));
  }
  constexpr std::string_view kKinds[] = {
      "a bool",           "an integer",        "a float",         "a string",
      "a type",           "a shape",           "a function",      "a list of integers",
      "a list of floats", "a list of strings", "a list of types", "a list of shapes"};
  static_assert(std::size(kKinds) == std::variant_size_v<AttributeValue>);
  return InvalidArgument(ToString(value), " is not ", kKinds[def.default_value.index()]);
}

}  // namespace

absl::Status internal::UnknownSpelling(const std::string& given,
                                       const std::vector<std::string>& spellings) {
  return InvalidArgument(ToString(given), " is not one of ", ToString(spellings));
}

ResourceSlot InitContext::DeclareResource(std::string key,
                                          const std::function<Ref<Object>()>& make) {
  return resources_.Declare(std::move(key), make);
}

const Tensor& InitContext::resource(ResourceSlot slot) const { return resources_[slot]; }

absl::StatusOr<std::unique_ptr<BoundOp>> OpDef::Bind(const Attributes& attributes,
                                                     std::vector<DType> input_types,
                                                     std::vector<DType> output_types,
                                                     ResourceTable& resources) const {
  std::unique_ptr<BoundOp> op = prototype_->Copy();
  TENON_ASSIGN_OR_RETURN(op->reads_value_,
                         MatchSignature(signature_, constraints_, input_types, output_types));
  op->def_ = this;
  op->input_types_ = std::move(input_types);
  op->output_types_ = std::move(output_types);
  for (const AttributeDef& attribute : attributes_) {
    if (const AttributeValue* value = FindAttribute(attributes, attribute.name)) {
      if (absl::Status status = Store(attribute, *value, *op); !status.ok()) {
        return Annotate(status, "attribute ", attribute.name);
      }
    } else if (attribute.required) {
      return InvalidArgument("attribute ", attribute.name, " is missing");
    }
  }
  InitContext context(op->types(), resources);
  TENON_RETURN_IF_ERROR(op->Init(context));
  return op;
}

OpBuilder<internal::PrepareFunction> OpRegistry::Add(std::string_view name,
                                                     std::string_view signature,
                                                     absl::Status (*prepare)(PrepareContext&)) {
  return Add(name, signature, internal::PrepareFunction{prepare});
}

OpBuilder<internal::ComputeFunction> OpRegistry::Add(
    std::string_view name, std::string_view signature, absl::Status (*compute)(ComputeContext&),
    absl::Status (*infer_shapes)(PrepareContext&)) {
  return Add(name, signature, internal::ComputeFunction{compute, infer_shapes});
}

class OpRegistry::Family {
 public:
  explicit Family(void (*add)(OpRegistry&)) : add_(add) {}

  const OpRegistry& ops() {
    std::call_once(added_, add_, ops_);
    return ops_;
  }

 private:
  void (*add_)(OpRegistry&);
  std::once_flag added_;
  OpRegistry ops_;
};

void OpRegistry::AddOnDemand(void (*add_family)(OpRegistry&)) {
  families_.push_back(std::make_shared<Family>(add_family));
}

std::shared_ptr<const OpDef> OpRegistry::Find(std::string_view name) const {
  if (const auto found = defs_.find(name); found != defs_.end()) return found->second;
  for (const std::shared_ptr<Family>& family : families_) {
    if (std::shared_ptr<const OpDef> def = family->ops().Find(name)) return def;
  }
  return nullptr;
}

std::vector<const OpDef*> OpRegistry::All() const {
  std::vector<const OpDef*> all;
  all.reserve(defs_.size());
  for (const auto& [name, def] : defs_) all.push_back(def.get());
  for (const std::shared_ptr<Family>& family : families_) {
    for (const OpDef* def : family->ops().All()) {
      if (Find(def->name()).get() == def) all.push_back(def);
    }
  }
  std::ranges::sort(all, {}, &OpDef::name);
  return all;
}

OpDef& OpRegistry::Define(std::string_view name, std::string_view signature, OpKind kind,
                          std::unique_ptr<BoundOp> prototype) {
  auto def = std::make_shared<OpDef>();
  def->name_ = name;
  def->signature_ = signature;
  def->kind_ = kind;
  def->prototype_ = std::move(prototype);
  defs_.insert_or_assign(def->name_, def);
  return *def;
}

}  // namespace tenon
