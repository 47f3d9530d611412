#include "compiler/graph/default_saver.h"

#include <vector>

#include "compiler/graph/node_graph.h"

namespace tenon::compiler {
namespace {

// TensorFlow lets no node's name start with an underscore, so these are free.
constexpr char kPrefixNode[] = "_saver/prefix";
constexpr char kRestoreNode[] = "_saver/restore_all";

proto::Node& AddNode(proto::Graph& graph, const std::string& name, const char* op,
                     const std::vector<std::string>& inputs = {}) {
  proto::Node& node = *graph.add_node();
  node.set_name(name);
  node.set_op(op);
  for (const std::string& input : inputs) node.add_input(input);
  return node;
}

proto::AttrValue& AddAttribute(proto::Node& node, const char* name) {
  proto::Attr& attribute = *node.add_attr();
  attribute.set_key(name);
  return *attribute.mutable_value();
}

std::string AddText(proto::Graph& graph, const std::string& name, const std::string& text) {
  proto::Node& node = AddNode(graph, name, "Const");
  AddAttribute(node, "dtype").set_type(proto::DT_STRING);
  proto::Tensor& value = *AddAttribute(node, "value").mutable_tensor();
  value.set_dtype(proto::DT_STRING);
  value.add_string_val(text);
  return name;
}

// As RestoreV2 takes it: "4 3 0,2:0,3". Empty for a whole variable.
std::string SpellSlice(const proto::Variable::Slice& slice) {
  std::string text;
  for (const int64_t size : slice.full_shape()) text += Cat(size, " ");
  for (int i = 0; i < slice.var_offset_size() && i < slice.var_shape_size(); ++i) {
    text += Cat(i == 0 ? "" : ":", slice.var_offset(i), ",", slice.var_shape(i));
  }
  return text;
}

}  // namespace

absl::Status AddDefaultSaver(proto::MetaGraph& graph) {
  const proto::Collection* variables = FindValue(graph.collection_def(), "variables");
  if (variables == nullptr) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(const NodeGraph nodes, NodeGraph::Of(graph.graph_def().node()));
  proto::Graph added;
  std::vector<std::string> assignments;
  for (const std::string& entry : variables->bytes_list().value()) {
    proto::Variable variable;
    TENON_RETURN_IF_ERROR(ParseBinary(entry, "a variable's entry", variable));
    const int position = nodes.Find(TensorName::Of(variable.variable_name()).node);
    if (position < 0) continue;
    const proto::Node& node = nodes.nodes()[position];
    const bool is_resource = node.op() == "VarHandleOp";
    const proto::AttrValue* dtype = FindValue(node.attr(), "dtype");
    // Freezing leaves the collection as it was.
    if (dtype == nullptr || (!is_resource && !node.op().starts_with("Variable"))) continue;
    const proto::Variable::Slice& slice = variable.save_slice_info_def();
    const std::string scope = Cat("_saver/", assignments.size(), "/");
    const std::string key =
        AddText(added, scope + "key", slice.full_name().empty() ? node.name() : slice.full_name());
    const std::string part = AddText(added, scope + "slice", SpellSlice(slice));
    proto::Node& restore = AddNode(added, scope + "read", "RestoreV2", {kPrefixNode, key, part});
    AddAttribute(restore, "dtypes").mutable_list()->add_type(dtype->type());
    proto::Node& assign =
        AddNode(added, scope + "assign", is_resource ? "AssignVariableOp" : "Assign",
                {node.name(), restore.name()});
    AddAttribute(assign, is_resource ? "dtype" : "T").set_type(dtype->type());
    assignments.push_back("^" + assign.name());
  }
  if (assignments.empty()) return absl::OkStatus();
  AddNode(added, kRestoreNode, "NoOp", assignments);
  graph.mutable_graph_def()->MergeFrom(added);
  graph.mutable_saver_def()->set_filename_tensor_name(kPrefixNode);
  graph.mutable_saver_def()->set_restore_op_name(kRestoreNode);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
