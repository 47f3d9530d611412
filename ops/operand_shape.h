// Lets a dynamic op and its shape rule share their checks.
#ifndef TENON_OPS_OPERAND_SHAPE_H_
#define TENON_OPS_OPERAND_SHAPE_H_

#include "tenon/op_context.h"

namespace tenon {

inline const Shape& OperandShape(const PrepareContext& c, int index) { return c.shape(index); }
inline const Shape& OperandShape(const ComputeContext& c, int index) {
  return c.input(index).shape();
}

// The shape rule of an op whose results all have the shape of its first operand.
inline absl::Status ResultsLikeFirstOperand(PrepareContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, c.shape(0));
  return absl::OkStatus();
}

inline absl::Status ResultsAreVectors(PrepareContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownSize});
  return absl::OkStatus();
}

}  // namespace tenon

#endif  // TENON_OPS_OPERAND_SHAPE_H_
