#include "compiler/graph/graph_importer.h"

#include "compiler/dialects/tf_saved_model.h"
#include "compiler/graph/graph_body.h"
#include "compiler/import/import.h"
#include "compiler/ir/builder.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace tenon::compiler {
namespace {

// Up to this version, a placeholder of any shape was written as a scalar.
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

// The tensor behind a large constant lives only as long as an op holds it.
mlir::Attribute InContext(mlir::TypedAttr value) {
  auto large = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(value);
  if (!large) return value;
  return mlir::DenseElementsAttr::getFromRawBuffer(large.getType(), large.getData());
}

}  // namespace

absl::StatusOr<NodeResults> GraphImporter::ResultsOf(const proto::Node& node, size_t num_used) {
  return converter_.catalog().ResultsOf(node, {}, num_used);
}

absl::Status GraphImporter::AddSignature(const Subgraph& subgraph) {
  FuncOp function = converter_.Declare(subgraph.name);
  function.setPublic();
  absl::Status status = Build(subgraph, function);
  if (status.ok()) status = Describe(subgraph, function);
  if (!status.ok()) function.erase();
  return status;
}

absl::Status GraphImporter::AddInitializer(const Subgraph& subgraph) {
  return Build(subgraph, initializers_.emplace_back(converter_.Declare(subgraph.name)));
}

absl::Status GraphImporter::AddTableInitializer(Subgraph subgraph) {
  const auto is_fed = [&](const TensorName& tensor) {
    return llvm::any_of(subgraph.strings,
                        [&](const auto& feed) { return TensorName::Of(feed.first) == tensor; });
  };
  const auto is_unavailable = [&](int position) {
    const proto::Node& node = nodes_.nodes()[position];
    return node.op().starts_with("Restore") || IsPlaceholder(node);
  };
  for (const std::string& target : std::exchange(subgraph.targets, {})) {
    const TensorName root = TensorName::Control(target);
    const int position = nodes_.Find(root.node);
    if (position < 0 || !TakesUsedTable(nodes_.nodes()[position])) continue;
    TENON_ASSIGN_OR_RETURN(const std::vector<int> needed, nodes_.Needed({&root, 1}, is_fed));
    if (llvm::none_of(needed, is_unavailable)) subgraph.targets.push_back(target);
  }
  return subgraph.targets.empty() ? absl::OkStatus() : AddInitializer(subgraph);
}

bool GraphImporter::TakesUsedTable(const proto::Node& node) const {
  constexpr int kMaxCopies = 64;
  const proto::Node* reader = &node;
  for (int i = 0; i < kMaxCopies && reader->input_size() > 0; ++i) {
    const int source = nodes_.Find(TensorName::Of(reader->input(0)).node);
    if (source < 0) return false;
    reader = &nodes_.nodes()[source];
    if (PlainOpOf(*reader) != "Identity") return used_nodes_.contains(source);
  }
  return false;
}

absl::Status GraphImporter::Finish() {
  for (auto& wanted = converter_.wanted(); !wanted.empty(); wanted.pop_front()) {
    if (const absl::Status status = Build(wanted.front()); !status.ok()) {
      // A name that a user gave may be absent, but one inside the file is a fault of the file.
      const absl::Status cause =
          absl::IsNotFound(status) ? InvalidArgument(status.message()) : status;
      return Annotate(cause, "function \"", wanted.front().definition->signature().name(), "\"");
    }
  }
  SetInitializers(module_, initializers_);
  return absl::OkStatus();
}

absl::Status GraphImporter::Build(const Subgraph& subgraph, FuncOp function) {
  mlir::Block* block = function.addEntryBlock();
  Builder builder(*block, function.getLoc());
  GraphCut cut;
  for (const Port& input : subgraph.inputs) {
    TENON_ASSIGN_OR_RETURN(const mlir::Type type, TypeOf(input));
    const auto location = mlir::NameLoc::get(builder.getStringAttr(input.name));
    cut.feeds.try_emplace(TensorName::Of(input.tensor), block->addArgument(type, location));
  }
  for (const auto& [tensor, text] : subgraph.strings) {
    cut.feeds[TensorName::Of(tensor)] = builder.StringScalar(text);
  }
  for (const Port& output : subgraph.outputs) {
    if (cut.fetches.emplace_back(TensorName::Of(output.tensor)).is_control) {
      return InvalidArgument("\"", output.tensor, "\" is not a tensor");
    }
  }
  for (const std::string& node : subgraph.targets) cut.fetches.push_back(TensorName::Control(node));
  TENON_ASSIGN_OR_RETURN(const std::vector<int> built,
                         BuildBody(nodes_, cut, converter_, function));
  used_nodes_.insert_range(built);
  return absl::OkStatus();
}

absl::Status GraphImporter::Build(const WantedFunction& wanted) {
  const proto::Function& definition = *wanted.definition;
  FuncOp function = wanted.function;
  mlir::MLIRContext* context = function.getContext();
  mlir::Block* block = function.addEntryBlock();
  GraphCut cut{.in_function = true};
  for (const proto::OpDef::Arg& argument : definition.signature().input_arg()) {
    if (!argument.number_attr().empty() || !argument.type_list_attr().empty()) {
      return Unimplemented("the argument ", argument.name(), " is a list, which is unsupported");
    }
    if (argument.type() == proto::DT_INVALID) {
      return InvalidArgument("the argument ", argument.name(), " has no type");
    }
    cut.feeds[{argument.name()}] = block->addArgument(
        TensorTypeOf(ElementTypeOf(context, argument.type()), std::nullopt), function.getLoc());
  }
  std::unordered_map<std::string_view, std::string_view> results;
  for (const auto& result : definition.ret()) results[result.key()] = result.value();
  for (const proto::OpDef::Arg& result : definition.signature().output_arg()) {
    const auto found = results.find(result.name());
    if (found == results.end()) return InvalidArgument("it does not return ", result.name());
    cut.fetches.push_back(TensorName::Of(found->second));
  }
  for (const auto& target : definition.control_ret()) {
    cut.fetches.push_back(TensorName::Control(target.value()));
  }
  for (const proto::Node& node : definition.node_def()) {
    if (wanted.runs_all_stateful_nodes && converter_.IsStateful(node)) {
      cut.fetches.push_back(TensorName::Control(node.name()));
    }
  }
  TENON_ASSIGN_OR_RETURN(const NodeGraph nodes, NodeGraph::Of(definition.node_def()));
  return BuildBody(nodes, cut, converter_, function).status();
}

absl::StatusOr<mlir::Type> GraphImporter::TypeOf(const Port& input) {
  const TensorName tensor = TensorName::Of(input.tensor);
  const int position = nodes_.Find(tensor.node);
  if (position < 0 || tensor.is_control) {
    return NotFound("there is no tensor \"", input.tensor, "\" to feed");
  }
  const proto::Node& node = nodes_.nodes()[position];
  const absl::StatusOr<NodeResults> results = ResultsOf(node, size_t{tensor.index} + 1);
  const std::optional<size_t> result = results.ok() ? results->Find(tensor) : std::nullopt;
  // TensorFlow does not check a signature, so one that was written by hand may be wrong.
  PartialShape shape = ShapeInGraph(node, tensor.index);
  if (const PartialShape declared = input.shape.value_or(shape);
      !declared || !shape || MayBeEqual(*declared, *shape)) {
    shape = declared;
  }
  if (result && (!results->groups.empty() || input.dtype == proto::DT_INVALID)) {
    return TensorTypeOf(llvm::cast<mlir::TensorType>(results->types[*result]).getElementType(),
                        shape);
  }
  if (input.dtype != proto::DT_INVALID) {
    return TensorTypeOf(ElementTypeOf(module_.getContext(), input.dtype), shape);
  }
  if (!results.ok()) return Annotate(results.status(), "the type of \"", input.tensor, "\"");
  return NotFound("node \"", tensor.node, "\" has no result ", tensor.index, " to feed");
}

PartialShape GraphImporter::ShapeInGraph(const proto::Node& node, size_t result) const {
  const proto::AttrValue* declared = FindValue(node.attr(), "shape");
  if (node.op().starts_with("Placeholder") && declared != nullptr && declared->has_shape()) {
    const bool is_ambiguous = node.op() == "Placeholder" && declared->shape().dim().empty() &&
                              graph_.versions().producer() <= kLastVersionWithoutScalarPlaceholders;
    return is_ambiguous ? std::nullopt : ShapeOf(declared->shape());
  }
  const proto::AttrValue* inferred = FindValue(node.attr(), "_output_shapes");
  if (inferred == nullptr || std::cmp_greater_equal(result, inferred->list().shape_size())) {
    return std::nullopt;
  }
  return ShapeOf(inferred->list().shape(static_cast<int>(result)));
}

absl::Status GraphImporter::Describe(const Subgraph& subgraph, FuncOp function) {
  mlir::Builder builder(function);
  const auto describe = [&](const Port& port) {
    return builder.getDictionaryAttr(
        builder.getNamedAttr(tf_saved_model::kIndexPath, builder.getStrArrayAttr({port.name})));
  };
  mlir::Block& block = function.front();
  llvm::SmallVector<mlir::Attribute> inputs;
  llvm::BitVector unread(block.getNumArguments());
  for (const auto& [i, input] : llvm::enumerate(subgraph.inputs)) {
    unread[i] = input.only_if_read && block.getArgument(i).use_empty();
    if (unread[i]) continue;
    if (kHandleTypes.contains(DTypeOf(block.getArgument(i)))) {
      return InvalidArgument("\"", input.name, "\" is a handle, which cannot be fed");
    }
    mlir::NamedAttrList description(describe(input));
    if (input.default_value != nullptr) {
      TENON_ASSIGN_OR_RETURN(const mlir::TypedAttr value,
                             converter_.tensors().Decode(*input.default_value));
      description.set(kDefaultValue, InContext(value));
    }
    inputs.push_back(description.getDictionary(builder.getContext()));
  }
  block.eraseArguments(unread);
  llvm::SmallVector<mlir::Attribute> outputs;
  llvm::SmallVector<mlir::Type> declared;  // Until the signatures are exported.
  for (auto [output, value] : llvm::zip(subgraph.outputs, block.back().getOperands())) {
    if (kHandleTypes.contains(DTypeOf(value))) {
      return InvalidArgument("\"", output.name, "\" is a handle, which cannot be fetched");
    }
    outputs.push_back(describe(output));
    declared.push_back(TensorTypeOf(llvm::cast<mlir::TensorType>(value.getType()).getElementType(),
                                    output.shape.value_or(std::nullopt)));
  }
  function.setFunctionType(builder.getFunctionType(block.getArgumentTypes(), declared));
  function.setAllArgAttrs(inputs);
  function.setAllResultAttrs(outputs);
  function->setAttr(tf_saved_model::kExportedNames, builder.getStrArrayAttr({subgraph.name}));
  return absl::OkStatus();
}

}  // namespace tenon::compiler
