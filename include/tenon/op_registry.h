// Op definitions. One definition serves the compiler, the loader and the list of ops, and a host
// defines its own ops just as the built-in ones are defined:
//
//   ops.Add("BiasAdd", "T, T -> T", BiasAdd{})
//       .Where("T", kNumberTypes)
//       .Attr("data_format", &BiasAdd::format, {{"NHWC", kNhwc}, {"NCHW", kNchw}});
//
// The third argument is a prototype, copied for each node and then given that node's attributes.
// It has one of these, or is simply such a function:
//
//   absl::Status Prepare(PrepareContext&) const;  // A planned op.
//   absl::Status Compute(ComputeContext&) const;  // A dynamic op.
//   void Start(AsyncContext) const;               // An op that answers later.
//
// and it may have:
//
//   absl::Status Init(InitContext&);                  // Checks attributes, once.
//   absl::Status InferShapes(PrepareContext&) const;  // The shape rule, if there is no Prepare.
//
// A signature lists operands and results. Each is a type ("int32", "string", "resource"), "index"
// for int32 or int64, "any", or a variable, named as TensorFlow names that attribute: one type
// throughout, and no handle unless Where says so. A trailing "..." makes a list; those on one side
// are equally long. "const" marks an operand whose value Prepare reads: "T..., const index -> T".
// docs/adding-an-op.md adds what importing a graph needs: results' names, lengths and defaults.
#ifndef TENON_OP_REGISTRY_H_
#define TENON_OP_REGISTRY_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/attribute.h"
#include "tenon/op_context.h"

namespace tenon {

class AsyncContext;  // In async_op.h.
class OpDef;
class ResourceTable;

enum class OpKind : uint8_t { kPlanned, kDynamic, kAsync };

// What an op does besides computing its results from its operands.
enum class Effects : uint8_t {
  kNone,    // It may be folded, merged with its twin, or dropped.
  kReads,   // It reads or makes state. It keeps its order with writes, and may be dropped.
  kChecks,  // It exists to fail, like Assert. It keeps its order with writes, and always runs.
  kWrites,  // It changes state. It keeps its order with all of these, and always runs.
};

class InitContext : public OpTypes {
 public:
  InitContext(const OpTypes& types, ResourceTable& resources)
      : OpTypes(types), resources_(resources) {}

  // The slot of the model's resource called `key`, which `make` creates unless another node has
  // declared that key. An empty key gives this node a resource of its own.
  ResourceSlot DeclareResource(std::string key, const std::function<Ref<Object>()>& make);
  const Tensor& resource(ResourceSlot slot) const;

 private:
  ResourceTable& resources_;
};

// An op together with one node's attributes and types. Immutable, and so thread-safe.
class BoundOp {
 public:
  virtual ~BoundOp() = default;

  virtual absl::Status Prepare(PrepareContext& context) const = 0;
  virtual absl::Status Compute(ComputeContext& context) const = 0;
  virtual void Start(AsyncContext& context) const = 0;

  const OpDef& def() const { return *def_; }
  OpTypes types() const { return {input_types_, output_types_}; }
  // Whether the signature marks the operand `const`.
  bool reads_value(int input) const { return reads_value_[input]; }

 private:
  friend class OpDef;

  virtual std::unique_ptr<BoundOp> Copy() const = 0;
  virtual absl::Status Init(InitContext& context) = 0;

  const OpDef* def_ = nullptr;
  std::vector<DType> input_types_;
  std::vector<DType> output_types_;
  std::vector<bool> reads_value_;
};

struct AttributeDef {
  std::string name;
  AttributeValue default_value;  // For a required attribute, it gives only the type.
  bool required = false;
  std::function<absl::Status(BoundOp&, const AttributeValue&)> store;
};

class OpDef {
 public:
  // Without the "tf." of the dialect.
  const std::string& name() const { return name_; }
  const std::string& signature() const { return signature_; }
  OpKind kind() const { return kind_; }
  Effects effects() const { return effects_; }
  bool reads_only_shapes() const { return reads_only_shapes_; }
  bool moves_elements() const { return moves_elements_; }
  const std::vector<AttributeDef>& attributes() const { return attributes_; }
  // The types that Where allows each variable.
  const std::vector<std::pair<std::string, TypeSet>>& constraints() const { return constraints_; }

  // Checks a node against this definition, which must outlive the result. Absent attributes take
  // their defaults, and those that the definition does not name are ignored.
  absl::StatusOr<std::unique_ptr<BoundOp>> Bind(const Attributes& attributes,
                                                std::vector<DType> input_types,
                                                std::vector<DType> output_types,
                                                ResourceTable& resources) const;

 private:
  friend class OpRegistry;
  template <typename Op>
  friend class OpBuilder;

  std::string name_;
  std::string signature_;
  OpKind kind_ = OpKind::kPlanned;
  Effects effects_ = Effects::kNone;
  bool reads_only_shapes_ = false;
  bool moves_elements_ = false;
  std::vector<std::pair<std::string, TypeSet>> constraints_;
  std::vector<AttributeDef> attributes_;
  std::unique_ptr<BoundOp> prototype_;
};

namespace internal {

template <typename Op>
class BoundOpOf final : public BoundOp {
 public:
  static constexpr OpKind kKind = requires { &Op::Prepare; }   ? OpKind::kPlanned
                                  : requires { &Op::Compute; } ? OpKind::kDynamic
                                                               : OpKind::kAsync;

  explicit BoundOpOf(Op prototype) : op(std::move(prototype)) {}

  absl::Status Prepare(PrepareContext& context) const override {
    if constexpr (kKind == OpKind::kPlanned) return op.Prepare(context);
    if constexpr (requires { &Op::InferShapes; }) return op.InferShapes(context);
    return absl::OkStatus();
  }
  absl::Status Compute([[maybe_unused]] ComputeContext& context) const override {
    if constexpr (kKind == OpKind::kDynamic) return op.Compute(context);
    return absl::OkStatus();
  }
  void Start([[maybe_unused]] AsyncContext& context) const override {
    if constexpr (kKind == OpKind::kAsync) op.Start(std::move(context));
  }

  Op op;

 private:
  std::unique_ptr<BoundOp> Copy() const override { return std::make_unique<BoundOpOf>(op); }
  absl::Status Init([[maybe_unused]] InitContext& context) override {
    if constexpr (requires { &Op::Init; }) return op.Init(context);
    return absl::OkStatus();
  }
};

struct PrepareFunction {
  absl::Status Prepare(PrepareContext& context) const { return prepare(context); }
  absl::Status (*prepare)(PrepareContext&);
};

struct ComputeFunction {
  absl::Status Compute(ComputeContext& context) const { return compute(context); }
  absl::Status InferShapes(PrepareContext& context) const {
    return infer_shapes == nullptr ? absl::OkStatus() : infer_shapes(context);
  }
  absl::Status (*compute)(ComputeContext&);
  absl::Status (*infer_shapes)(PrepareContext&);
};

absl::Status UnknownSpelling(const std::string& given, const std::vector<std::string>& spellings);

}  // namespace internal

// Completes the definition that OpRegistry::Add began.
template <typename Op>
class OpBuilder {
 public:
  explicit OpBuilder(OpDef& def) : def_(def) {}

  OpBuilder& Where(std::string_view variable, TypeSet types) {
    def_.constraints_.emplace_back(variable, types);
    return *this;
  }

  OpBuilder& With(Effects effects) {
    def_.effects_ = effects;
    return *this;
  }

  // The results depend on the operands' shapes alone, so a plan computes them once.
  OpBuilder& ReadsOnlyShapes() {
    def_.reads_only_shapes_ = true;
    return *this;
  }

  // Each element of a result is a copy of one from an operand of the first operand's type, chosen
  // by the other operands. The compiler follows unknown sizes through such ops.
  OpBuilder& MovesElements() {
    def_.moves_elements_ = true;
    return *this;
  }

  // Stores an attribute in `member`, whose type is one of AttributeValue's. The prototype's value
  // is the default.
  template <typename T, typename Base>
  OpBuilder& Attr(std::string_view name, T Base::* member) {
    return Declare(name, AttributeValue(std::in_place_type<T>, prototype().*member),
                   [member](BoundOp& bound, const AttributeValue& value) {
                     OpOf(bound).*member = std::get<T>(value);
                     return absl::OkStatus();
                   });
  }

  // The same, for a string attribute that chooses an enumerator.
  template <typename T, typename Base>
  OpBuilder& Attr(std::string_view name, T Base::* member,
                  std::span<const std::pair<std::string_view, std::type_identity_t<T>>> choices) {
    std::vector<std::string> spellings;
    std::vector<T> meanings;
    std::string default_spelling;
    for (const auto& [spelling, meaning] : choices) {
      spellings.emplace_back(spelling);
      meanings.push_back(meaning);
      if (meaning == prototype().*member) default_spelling = spelling;
    }
    return Declare(name, default_spelling, [=](BoundOp& bound, const AttributeValue& value) {
      const std::string& given = std::get<std::string>(value);
      for (size_t i = 0; i < spellings.size(); ++i) {
        if (spellings[i] != given) continue;
        OpOf(bound).*member = meanings[i];
        return absl::OkStatus();
      }
      return internal::UnknownSpelling(given, spellings);
    });
  }
  template <typename T, typename Base>
  OpBuilder& Attr(
      std::string_view name, T Base::* member,
      std::initializer_list<std::pair<std::string_view, std::type_identity_t<T>>> choices) {
    return Attr(name, member, std::span(choices.begin(), choices.end()));
  }

  // The attribute declared last has no default.
  OpBuilder& Required() {
    def_.attributes_.back().required = true;
    return *this;
  }

 private:
  static Op& OpOf(BoundOp& bound) { return static_cast<internal::BoundOpOf<Op>&>(bound).op; }
  const Op& prototype() const { return OpOf(*def_.prototype_); }

  OpBuilder& Declare(std::string_view name, AttributeValue default_value,
                     decltype(AttributeDef::store) store) {
    def_.attributes_.push_back(
        {std::string(name), std::move(default_value), false, std::move(store)});
    return *this;
  }

  OpDef& def_;
};

// A set of ops. Const methods are thread-safe. Copies are cheap, and share definitions: to add to
// the built-in ops, copy BuiltinOps().
class OpRegistry {
 public:
  // Replaces any op of the same name.
  template <typename Op>
    requires std::is_class_v<Op>
  OpBuilder<Op> Add(std::string_view name, std::string_view signature, Op prototype) {
    using Bound = internal::BoundOpOf<Op>;
    return OpBuilder<Op>(
        Define(name, signature, Bound::kKind, std::make_unique<Bound>(std::move(prototype))));
  }
  OpBuilder<internal::PrepareFunction> Add(std::string_view name, std::string_view signature,
                                           absl::Status (*prepare)(PrepareContext&));
  OpBuilder<internal::ComputeFunction> Add(std::string_view name, std::string_view signature,
                                           absl::Status (*compute)(ComputeContext&),
                                           absl::Status (*infer_shapes)(PrepareContext&) = nullptr);

  // Has `add_family` called only when an op is looked for that earlier ones lack, so that loading
  // a small model does not pay for hundreds of ops. Ops from Add take precedence.
  void AddOnDemand(void (*add_family)(OpRegistry&));

  // Null if there is no such op.
  std::shared_ptr<const OpDef> Find(std::string_view name) const;

  // In order of name.
  std::vector<const OpDef*> All() const;

 private:
  class Family;

  OpDef& Define(std::string_view name, std::string_view signature, OpKind kind,
                std::unique_ptr<BoundOp> prototype);

  std::map<std::string, std::shared_ptr<OpDef>, std::less<>> defs_;
  std::vector<std::shared_ptr<Family>> families_;
};

}  // namespace tenon

#endif  // TENON_OP_REGISTRY_H_
