// Shapes as values, for the ops that build on them with ComputeContext::Apply.
#ifndef TENON_OPS_ARRAY_SHAPE_H_
#define TENON_OPS_ARRAY_SHAPE_H_

#include "tenon/op_context.h"

namespace tenon {

// Result i is the shape of operand i.
absl::Status PrepareShapes(PrepareContext& c);

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_SHAPE_H_
