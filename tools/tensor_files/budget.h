// A bound on what a file can make us allocate.
#ifndef TENON_TOOLS_TENSOR_FILES_BUDGET_H_
#define TENON_TOOLS_TENSOR_FILES_BUDGET_H_

#include "runtime/allocator.h"
#include "runtime/system/machine.h"

namespace tenon {

// The machine's memory. A tensor that cannot fit is refused, where the system would promise the
// memory and later kill the process.
inline Allocator* MachineBudget() {
  static const Allocator::Owner kBudget = Allocator::Create(AvailableMemory());
  return kBudget.get();
}

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_BUDGET_H_
