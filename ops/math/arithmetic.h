// The steps of AddV2 and Sub, for dynamic ops to pass to ComputeContext::Apply.
#ifndef TENON_OPS_MATH_ARITHMETIC_H_
#define TENON_OPS_MATH_ARITHMETIC_H_

#include "tenon/op_context.h"

namespace tenon {

// Both operands and the result have one type, among kNumberTypes. The operands broadcast.
absl::Status PrepareAdd(PrepareContext& c);
absl::Status PrepareSub(PrepareContext& c);

}  // namespace tenon

#endif  // TENON_OPS_MATH_ARITHMETIC_H_
