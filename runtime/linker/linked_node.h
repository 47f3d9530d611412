// A node of a loaded program.
#ifndef TENON_RUNTIME_LINKER_LINKED_NODE_H_
#define TENON_RUNTIME_LINKER_LINKED_NODE_H_

#include <memory>
#include <span>
#include <string>

#include "tenon/op_registry.h"

namespace tenon {

struct LinkedNode {
  // Puts the node before an op's message, and its operands after it.
  absl::Status Blame(const absl::Status& failure,
                     std::span<const Tensor* const> operands = {}) const;

  uint32_t op_key = 0;
  std::string name;
  std::shared_ptr<const OpDef> def;
  std::unique_ptr<const BoundOp> op;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_LINKER_LINKED_NODE_H_
