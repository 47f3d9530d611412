// For planned ops that refuse some values of their operands.
#ifndef TENON_OPS_CHECKING_H_
#define TENON_OPS_CHECKING_H_

#include "tenon/op_context.h"

namespace tenon {

// Like PrepareContext::NeedsKernel, but also true when the kernel has nothing to write and only
// operands to check. Every result must be set.
inline bool NeedsCheckingKernel(const PrepareContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.shape(i).IsFullyKnown()) return false;
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (!c.output_shape(i).IsValid()) return false;
  }
  return true;
}

}  // namespace tenon

#endif  // TENON_OPS_CHECKING_H_
