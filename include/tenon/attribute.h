// The attributes of ops.
#ifndef TENON_ATTRIBUTE_H_
#define TENON_ATTRIBUTE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tenon/dtype.h"
#include "tenon/shape.h"

namespace tenon {

// A function of the same program, by its position there.
struct FunctionId {
  uint32_t index = 0;
  friend bool operator==(FunctionId, FunctionId) = default;
};

// An empty list has no element type of its own: any kind of list can stand for it.
using AttributeValue =
    std::variant<bool, int64_t, float, std::string, DType, PartialShape, FunctionId,
                 std::vector<int64_t>, std::vector<float>, std::vector<std::string>,
                 std::vector<DType>, std::vector<PartialShape>>;

struct Attribute {
  std::string name;
  AttributeValue value;
  friend bool operator==(const Attribute&, const Attribute&) = default;
};
using Attributes = std::vector<Attribute>;

// Null if there is none of that name.
const AttributeValue* FindAttribute(const Attributes& attributes, std::string_view name);

// The value as MLIR would spell it, without its type.
std::string ToString(const AttributeValue& value);

}  // namespace tenon

#endif  // TENON_ATTRIBUTE_H_
