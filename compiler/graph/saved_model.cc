// Picks a SavedModel's meta graph, and imports its signatures, its restore op and its init op.
#include <map>
#include <set>

#include "compiler/graph/default_saver.h"
#include "compiler/graph/graph_importer.h"
#include "compiler/graph/import_graphs.h"
#include "compiler/notices.h"
#include "compiler/source/model_folder.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

constexpr char kInitSignature[] = "__saved_model_init_op";
constexpr char kDefaultSignature[] = "serving_default";

using Signatures = std::map<std::string, const proto::Signature*>;

std::set<std::string> TagsOf(const proto::MetaGraph& graph) {
  return {graph.meta_info_def().tags().begin(), graph.meta_info_def().tags().end()};
}

absl::StatusOr<proto::MetaGraph*> ChooseMetaGraph(proto::SavedModel& model,
                                                  const CompileOptions& options) {
  std::set<std::string> wanted(options.tags.begin(), options.tags.end());
  if (wanted.empty()) wanted = {"serve"};
  wanted.erase("");
  std::vector<std::string> offered;
  proto::MetaGraph* untagged = nullptr;
  for (proto::MetaGraph& graph : *model.mutable_meta_graphs()) {
    if (TagsOf(graph) == wanted) return &graph;
    if (untagged == nullptr && TagsOf(graph).empty()) untagged = &graph;
    offered.push_back("\"" + llvm::join(TagsOf(graph), ",") + "\"");
  }
  if (options.tags.empty() && untagged != nullptr) {
    Notify(options, "taking the meta graph without tags");
    return untagged;
  }
  if (options.tags.empty() && offered.size() == 1) {
    Notify(options, Cat("taking the only meta graph, whose tags are ", offered.front()));
    return model.mutable_meta_graphs(0);
  }
  return NotFound("no meta graph has the tags \"", llvm::join(wanted, ","), "\"; --tags can be ",
                  ListOf(offered));
}

std::string PartName(const proto::TensorInfo::Composite& composite, int part) {
  constexpr const char* kSparseParts[] = {"indices", "values", "dense_shape"};
  switch (composite.type_spec().type_spec_class()) {
    case proto::TensorInfo::TypeSpec::SPARSE_TENSOR_SPEC:
      return part < std::ssize(kSparseParts) ? kSparseParts[part] : Cat(part);
    case proto::TensorInfo::TypeSpec::RAGGED_TENSOR_SPEC:
      if (part == 0) return "values";
      return composite.components_size() == 2 ? "row_splits" : Cat("row_splits_", part - 1);
    default:
      return Cat(part);
  }
}

// The parser limits how deep composites nest.
void AddPorts(const std::string& name, const proto::TensorInfo& info, std::vector<Port>& ports) {
  if (info.has_coo_sparse()) {
    const proto::TensorInfo::Sparse& sparse = info.coo_sparse();
    const PartialShape dense =
        info.has_tensor_shape() ? ShapeOf(info.tensor_shape()) : std::nullopt;
    const int64_t rank = dense ? dense->rank() : kUnknownSize;
    ports.push_back({name + ".indices", sparse.indices_tensor_name(), proto::DT_INT64,
                     Shape{kUnknownSize, rank}});
    ports.push_back(
        {name + ".values", sparse.values_tensor_name(), info.dtype(), Shape{kUnknownSize}});
    ports.push_back(
        {name + ".dense_shape", sparse.dense_shape_tensor_name(), proto::DT_INT64, Shape{rank}});
  } else if (info.has_composite_tensor()) {
    const proto::TensorInfo::Composite& composite = info.composite_tensor();
    for (int i = 0; i < composite.components_size(); ++i) {
      AddPorts(name + "." + PartName(composite, i), composite.components(i), ports);
    }
  } else {
    ports.push_back({name, info.name(), info.dtype()});
    if (info.has_tensor_shape()) ports.back().shape.emplace(ShapeOf(info.tensor_shape()));
  }
}

Subgraph SubgraphOf(const std::string& name, const proto::Signature& signature) {
  Subgraph subgraph{name};
  for (const auto& input : signature.inputs())
    AddPorts(input.key(), input.value(), subgraph.inputs);
  for (Port& input : subgraph.inputs)
    input.default_value = FindValue(signature.defaults(), input.name);
  for (const auto& output : signature.outputs()) {
    // A signature may name an op where it means to run it.
    if (output.value().has_name() && output.value().dtype() == proto::DT_INVALID &&
        !llvm::StringRef(output.value().name()).contains(':')) {
      subgraph.targets.push_back(output.value().name());
    } else {
      AddPorts(output.key(), output.value(), subgraph.outputs);
    }
  }
  std::ranges::sort(subgraph.inputs, {}, &Port::name);
  std::ranges::sort(subgraph.outputs, {}, &Port::name);
  return subgraph;
}

absl::StatusOr<Signatures> ChooseSignatures(const proto::MetaGraph& graph,
                                            const CompileOptions& options) {
  Signatures all;
  for (const auto& signature : graph.signature_def()) {
    if (signature.key().starts_with("__saved_model_")) continue;  // The init and train ops.
    all[signature.key()] = &signature.value();
  }
  const bool cuts = !options.feeds.empty() || !options.fetches.empty();
  if (options.function.empty() && !options.fetches.empty() &&
      (all.empty() || (!options.feeds.empty() && !all.contains(kDefaultSignature)))) {
    return Signatures{{"main", &proto::Signature::default_instance()}};
  }
  if (all.empty()) {
    return InvalidArgument(
        "the SavedModel has no signature; export it with one, or name its "
        "tensors with --feed and --fetch");
  }
  if (options.function.empty() && (!cuts || all.size() == 1)) return all;
  const std::string name = options.function.empty() ? kDefaultSignature : options.function;
  if (const auto found = all.find(name); found != all.end()) return Signatures{*found};
  return NotFound("there is no function \"", name, "\"; --function can be ",
                  ListOf(llvm::to_vector(llvm::make_first_range(all))));
}

// Puts the tensors that `options` name in place of the signature's own.
void Cut(Subgraph& subgraph, const NodeGraph& nodes, const CompileOptions& options) {
  std::vector<Port> inputs;
  for (const std::string& feed : options.feeds) {
    const auto keyed = std::ranges::find(subgraph.inputs, feed, &Port::name);
    inputs.push_back(keyed == subgraph.inputs.end() ? Port{feed, feed} : *keyed);
  }
  for (Port& input : subgraph.inputs) {
    input.only_if_read = !options.feeds.empty();
    inputs.push_back(input);
  }
  subgraph.inputs = std::move(inputs);

  std::vector<Port> outputs;
  bool looks_inside = options.fetches.empty();
  for (const std::string& fetch : options.fetches) {
    const auto keyed = std::ranges::find(subgraph.outputs, fetch, &Port::name);
    if (keyed != subgraph.outputs.end()) {
      outputs.push_back(*keyed);
    } else if (nodes.Find(TensorName::Of(fetch).node) >= 0) {
      outputs.push_back({fetch, fetch});
    } else {
      looks_inside = true;
    }
  }
  // The signature's outputs bring in the functions in which such a node may be.
  if (!looks_inside) subgraph.outputs.clear();
  subgraph.outputs.insert(subgraph.outputs.begin(), outputs.begin(), outputs.end());
}

// As in TensorFlow, where such a signature fails only when it is called, it costs no other.
absl::Status AddSignatures(const Signatures& signatures, GraphImporter& importer,
                           const CompileOptions& options) {
  std::vector<absl::Status> failures;
  for (const auto& [name, signature] : signatures) {
    Subgraph subgraph = SubgraphOf(name, *signature);
    Cut(subgraph, importer.nodes(), options);
    const absl::Status status = importer.AddSignature(subgraph);
    if (status.ok()) continue;
    failures.push_back(Annotate(status, "signature \"", name, "\""));
    if (name == kDefaultSignature || failures.size() == signatures.size()) return failures.back();
  }
  for (const absl::Status& failure : failures)
    Notify(options, Cat("leaving out ", failure.message()));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::pair<std::string, std::string>>> AssetFeedsOf(
    const proto::MetaGraph& graph) {
  std::vector<proto::AssetFile> assets(graph.asset_file_def().begin(),
                                       graph.asset_file_def().end());
  const proto::Collection* packed = FindValue(graph.collection_def(), "saved_model_assets");
  if (assets.empty() && packed != nullptr) {
    for (const google::protobuf::Any& asset : packed->any_list().value()) {
      TENON_RETURN_IF_ERROR(ParseBinary(asset.value(), "an asset's entry", assets.emplace_back()));
    }
  }
  std::vector<std::pair<std::string, std::string>> feeds;
  for (const proto::AssetFile& asset : assets) {
    TENON_ASSIGN_OR_RETURN(std::string path, ModelFolder::AssetPathOf(asset.filename()));
    feeds.emplace_back(asset.tensor_info().name(), std::move(path));
  }
  return feeds;
}

std::vector<std::string> NodesIn(const proto::MetaGraph& graph, const char* key) {
  const proto::Collection* collection = FindValue(graph.collection_def(), key);
  if (collection == nullptr) return {};
  return {collection->node_list().value().begin(), collection->node_list().value().end()};
}

std::vector<std::string> InitNodesOf(const proto::MetaGraph& graph) {
  if (const proto::Signature* signature = FindValue(graph.signature_def(), kInitSignature)) {
    if (const auto* op = FindValue(signature->outputs(), kInitSignature)) return {op->name()};
  }
  const std::vector<std::string> main_op = NodesIn(graph, "saved_model_main_op");
  return main_op.empty() ? NodesIn(graph, "legacy_init_op") : main_op;
}

absl::Status AddInitializers(const proto::MetaGraph& graph, GraphImporter& importer) {
  TENON_ASSIGN_OR_RETURN(const auto assets, AssetFeedsOf(graph));
  const auto add = [&](const Subgraph& initializer) {
    absl::Status status = importer.AddInitializer(initializer);
    if (status.ok()) return status;
    return Annotate(absl::IsNotFound(status) ? InvalidArgument(status.message()) : status, "the ",
                    initializer.name, " op");
  };
  if (const proto::MetaGraph::Saver& saver = graph.saver_def(); !saver.restore_op_name().empty()) {
    Subgraph restore{.name = "restore", .targets = {saver.restore_op_name()}, .strings = assets};
    restore.strings.emplace_back(saver.filename_tensor_name(), ModelFolder::kCheckpoint);
    TENON_RETURN_IF_ERROR(add(restore));
  }
  const Subgraph init{.name = "init", .targets = InitNodesOf(graph), .strings = assets};
  if (!init.targets.empty()) return add(init);
  return importer.AddTableInitializer({.name = "initialize_tables",
                                       .targets = NodesIn(graph, "table_initializer"),
                                       .strings = assets});
}

}  // namespace

absl::Status ImportSavedModel(const ProtoFile& file, const CompileOptions& options,
                              mlir::ModuleOp module) {
  google::protobuf::Arena arena;
  auto& model = *google::protobuf::Arena::CreateMessage<proto::SavedModel>(&arena);
  TENON_RETURN_IF_ERROR((file.is_text ? ParseText : ParseBinary)(file.bytes, file.name, model));
  if (model.meta_graphs().empty()) {
    return InvalidArgument(file.name, " is not a SavedModel: it has no meta graph");
  }
  TENON_ASSIGN_OR_RETURN(proto::MetaGraph* const graph, ChooseMetaGraph(model, options));
  if (!graph->has_saver_def()) TENON_RETURN_IF_ERROR(AddDefaultSaver(*graph));
  TENON_ASSIGN_OR_RETURN(const Signatures signatures, ChooseSignatures(*graph, options));
  TENON_ASSIGN_OR_RETURN(const NodeGraph nodes, NodeGraph::Of(graph->graph_def().node()));
  GraphImporter importer(graph->graph_def(), nodes, graph->meta_info_def().stripped_op_list(),
                         module);
  TENON_RETURN_IF_ERROR(AddSignatures(signatures, importer, options));
  TENON_RETURN_IF_ERROR(AddInitializers(*graph, importer));
  return importer.Finish();
}

}  // namespace tenon::compiler
