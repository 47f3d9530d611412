// The names of tensors, in graphs and on the command line.
#ifndef TENON_COMPILER_GRAPH_TENSOR_NAME_H_
#define TENON_COMPILER_GRAPH_TENSOR_NAME_H_

#include <compare>
#include <cstdint>
#include <string_view>

namespace tenon::compiler {

// What a node's input names: "node", "node:1", in a function "node:result:1", or "^node".
struct TensorName {
  // The parts view `text`. What fits none of the forms is all taken for a node's name.
  static TensorName Of(std::string_view text);
  static TensorName Control(std::string_view node) { return {Of(node).node, {}, 0, true}; }

  friend auto operator<=>(const TensorName&, const TensorName&) = default;

  std::string_view node;
  std::string_view result;
  uint32_t index = 0;
  bool is_control = false;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_TENSOR_NAME_H_
