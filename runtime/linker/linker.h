// From a verified program to what the interpreter runs.
#ifndef TENON_RUNTIME_LINKER_LINKER_H_
#define TENON_RUNTIME_LINKER_LINKER_H_

#include <vector>

#include "runtime/linker/linked_function.h"
#include "runtime/resource_table.h"

namespace tenon {

// Its parts point at each other, so it stays where Link made it.
struct LinkedProgram {
  std::vector<Tensor> constants;
  std::vector<LinkedNode> nodes;
  std::vector<LinkedFunction> functions;
  uint32_t num_segments = 0;
};

// Ops that `ops` lacks are one kUnimplemented that lists them all.
absl::Status Link(const Program& program, const OpRegistry& ops, LinkedProgram& linked,
                  ResourceTable& resources);

}  // namespace tenon

#endif  // TENON_RUNTIME_LINKER_LINKER_H_
