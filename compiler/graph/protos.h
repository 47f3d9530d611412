// Parsing TensorFlow's messages, and reading their smallest parts.
#ifndef TENON_COMPILER_GRAPH_PROTOS_H_
#define TENON_COMPILER_GRAPH_PROTOS_H_

#include <string>
#include <string_view>

#include "graph/graph.pb.h"
#include "tenon/dtype.h"
#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon::compiler {

// Both skip unknown fields. Messages call the bytes `name`.
absl::Status ParseBinary(std::string_view bytes, const std::string& name,
                         google::protobuf::Message& message);
absl::Status ParseText(std::string_view text, const std::string& name,
                       google::protobuf::Message& message);

// The type that a reference type refers to; any other type as it is.
proto::DataType WithoutReference(proto::DataType type);

// A quantized type is its storage integer. kInvalid if Tenon has no such elements.
DType DTypeOf(proto::DataType type);
proto::DataType DataTypeOf(DType dtype);

PartialShape ShapeOf(const proto::TensorShape& shape);

// The value under `key` in what TensorFlow declares as a map; null if there is none.
template <typename Entry>
auto FindValue(const google::protobuf::RepeatedPtrField<Entry>& map, std::string_view key)
    -> decltype(&map[0].value()) {
  for (int i = map.size() - 1; i >= 0; --i) {
    if (map[i].key() == key) return &map[i].value();
  }
  return nullptr;
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_PROTOS_H_
