// The tf ops that have no entry in the registry, because the compiler deals with them itself.
#ifndef TENON_COMPILER_IR_SIGNATURES_H_
#define TENON_COMPILER_IR_SIGNATURES_H_

#include <cstdint>
#include <string_view>

#include "mlir/IR/Operation.h"
#include "tenon/dtype.h"
#include "tenon/status.h"

namespace tenon::compiler {

// Which step of the import rewrites an op.
enum class OpFamily : uint8_t {
  kOther,      // None of those below, whether Tenon knows the op or not.
  kReference,  // tf1::ConvertReferences.
  kArray,      // tf1::ConvertTensorArrays.
  kQuantized,  // quant::LowerQuantizedAndTfl.
};
OpFamily FamilyOf(std::string_view op_name);

// In the registry's language, with a reference as its plain type; empty if the op is not listed.
// Outside kReference and kArray it may give only the results, which a GraphDef leaves out.
std::string_view SignatureOf(std::string_view op_name);

// Checks an op of one of those two families. The elements that it holds must be among `held`.
absl::Status CheckSignature(mlir::Operation* op, TypeSet held = kDataTypes);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_SIGNATURES_H_
