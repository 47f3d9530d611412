// A frozen graph has no signature, so its inputs and outputs are given or guessed.
#include "absl/container/flat_hash_set.h"
#include "compiler/graph/graph_importer.h"
#include "compiler/graph/import_graphs.h"
#include "compiler/ir/types.h"
#include "compiler/notices.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

// Freezing and training leave such nodes without a reader, and nobody would want their results.
bool IsLeftover(const proto::Node& node, const NodeGraph& graph) {
  const llvm::StringRef op = PlainOpOf(node);
  // So TensorFlow 2 names the nodes that it makes of a While or an If: "while/exit/_40".
  if (llvm::StringRef(node.name()).rtrim("0123456789").ends_with("/_")) return true;
  if (op == "Identity" && node.input_size() > 0) {
    const int source = graph.Find(TensorName::Of(node.input(0)).node);
    if (source < 0) return false;
    const proto::Node& input = graph.nodes()[source];
    const bool is_weight = input.op() == "Const" && node.name().ends_with("/read");
    return is_weight || PlainOpOf(input) == "Switch";
  }
  return llvm::is_contained<llvm::StringRef>({"Const", "NoOp", "Switch", "LoopCond"}, op) ||
         op.starts_with("Placeholder") || op.starts_with("Assign") || op.starts_with("Apply") ||
         op.starts_with("Variable") || op.ends_with("Initialized") ||
         op.ends_with("InitializedOp") || op.ends_with("Summary") || op.starts_with("Save");
}

std::vector<Port> SinksOf(GraphImporter& importer) {
  const NodeGraph& graph = importer.nodes();
  absl::flat_hash_set<std::string_view> read;
  for (const proto::Node& node : graph.nodes()) {
    for (const std::string& input : node.input()) read.insert(TensorName::Of(input).node);
  }
  std::vector<Port> sinks;
  for (const proto::Node& node : graph.nodes()) {
    if (read.contains(node.name()) || IsLeftover(node, graph)) continue;
    const absl::StatusOr<NodeResults> results = importer.ResultsOf(node);
    // A Merge's second result only tells which branch ran.
    const size_t count = results.ok() && PlainOpOf(node) != "Merge" ? results->types.size() : 1;
    for (size_t i = 0; i < count; ++i) {
      if (results.ok() && kHandleTypes.contains(DTypeOf(results->types[i]))) continue;
      const std::string name = count == 1 ? node.name() : Cat(node.name(), ":", i);
      sinks.push_back({name, name});
    }
  }
  return sinks;
}

// Freezing keeps the ops that fill tables, but nothing that says to run them.
Subgraph TableInitializerOf(const proto::Graph& graph) {
  Subgraph initializer{"initialize_tables"};
  for (const proto::Node& node : graph.node()) {
    const std::string_view op = PlainOpOf(node);
    if (op.starts_with("InitializeTable") || op == "LookupTableImportV2") {
      initializer.targets.push_back(node.name());
    }
  }
  return initializer;
}

std::string NamesIn(mlir::ArrayAttr ports) {
  std::vector<std::string> names;
  for (mlir::Attribute port : ports ? ports.getValue() : llvm::ArrayRef<mlir::Attribute>()) {
    port.walk([&](mlir::ArrayAttr path) {
      names.push_back(llvm::cast<mlir::StringAttr>(path[0]).str());
    });
  }
  return ListOf(names);
}

}  // namespace

absl::Status ImportFrozenGraph(const ProtoFile& file, const CompileOptions& options,
                               mlir::ModuleOp module) {
  google::protobuf::Arena arena;
  proto::Graph& graph = *google::protobuf::Arena::CreateMessage<proto::Graph>(&arena);
  TENON_RETURN_IF_ERROR((file.is_text ? ParseText : ParseBinary)(file.bytes, file.name, graph));
  if (graph.node().empty())
    return InvalidArgument(file.name, " is not a GraphDef: it has no nodes");
  TENON_ASSIGN_OR_RETURN(const NodeGraph nodes, NodeGraph::Of(graph.node()));
  GraphImporter importer(graph, nodes, proto::OpList::default_instance(), module);

  Subgraph main{"main"};
  for (const std::string& feed : options.feeds) main.inputs.push_back({feed, feed});
  for (const proto::Node& node : graph.node()) {
    if (!options.feeds.empty() || !IsPlaceholder(node)) continue;
    main.inputs.push_back({.name = node.name(), .tensor = node.name(), .only_if_read = true});
  }
  for (const std::string& fetch : options.fetches) main.outputs.push_back({fetch, fetch});
  if (options.fetches.empty()) main.outputs = SinksOf(importer);
  if (main.outputs.empty()) {
    return InvalidArgument(file.name, " has no node that looks like an output; --fetch names one");
  }
  TENON_RETURN_IF_ERROR(importer.AddSignature(main));
  FuncOp function = *module.getOps<FuncOp>().begin();
  if (options.feeds.empty()) {
    Notify(options, Cat("without --feed, the inputs are the graph's placeholders: ",
                        NamesIn(function.getAllArgAttrs())));
  }
  if (options.fetches.empty()) {
    Notify(options, Cat("without --fetch, the outputs are the nodes that nothing reads: ",
                        NamesIn(function.getAllResultAttrs())));
  }
  TENON_RETURN_IF_ERROR(importer.AddTableInitializer(TableInitializerOf(graph)));
  return importer.Finish();
}

}  // namespace tenon::compiler
