// A bound on the constants that the compiler makes, since a few bytes of source can ask for many.
#ifndef TENON_COMPILER_IR_BUDGET_H_
#define TENON_COMPILER_IR_BUDGET_H_

#include "runtime/allocator.h"
#include "runtime/system/machine.h"

namespace tenon::compiler {

// For splats that are spelled out and results that are folded, in all compilations together.
inline Allocator* ConstantBudget() {
  static const Allocator::Owner kBudget = Allocator::Create(AvailableMemory() / 2);
  return kBudget.get();
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_BUDGET_H_
