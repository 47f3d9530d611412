// Checking the ops that have no kernel to check them.
#ifndef TENON_COMPILER_TF1_CHECK_SIGNATURE_H_
#define TENON_COMPILER_TF1_CHECK_SIGNATURE_H_

#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "compiler/tf1/signatures.h"
#include "runtime/op_signature.h"

namespace tenon::compiler::tf1 {

// Checks the op's operands and results against SignatureOf. What it holds must be among `held`.
inline absl::Status CheckSignature(mlir::Operation* op, TypeSet held = kDataTypes) {
  if (op->getNumRegions() > 0) return At(op, InvalidArgument("it cannot have a region"));
  const std::pair<std::string, TypeSet> constraints[] = {
      {"T", held}, {"dtype", held}, {"elem_type", held}};
  return At(op, MatchSignature(SignatureOf(OpName(op)), constraints,
                               DTypesOf(op->getOperandTypes()), DTypesOf(op->getResultTypes()))
                    .status());
}

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_CHECK_SIGNATURE_H_
