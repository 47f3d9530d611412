#include "runtime/linker/linked_node.h"

namespace tenon {

absl::Status LinkedNode::Blame(const absl::Status& failure,
                               std::span<const Tensor* const> operands) const {
  constexpr size_t kMostShown = 8;
  std::string shapes;
  for (size_t i = 0; i < std::min(operands.size(), kMostShown); ++i) {
    shapes += i == 0 ? "; its operands are " : ", ";
    // The op may have taken an operand to change it in place.
    const bool is_gone = operands[i]->dtype() == DType::kInvalid;
    shapes += is_gone ? Cat(op->types().input_type(static_cast<int>(i))) : Cat(*operands[i]);
  }
  if (operands.size() > kMostShown) shapes += Cat(" and ", operands.size() - kMostShown, " more");
  std::string place = Cat("tf.", def->name());
  if (!name.empty()) {
    // The user knows the node, but not an op that the compiler has made of it.
    place = Cat("node \"", name, "\"", def->name().starts_with('_') ? "" : Cat(" (", place, ")"));
  }
  return absl::Status(failure.code(), Cat(place, ": ", failure.message(), shapes));
}

}  // namespace tenon
