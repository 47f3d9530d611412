// TensorFlow's types and tensors as MLIR's.
#ifndef TENON_COMPILER_GRAPH_TENSOR_PROTOS_H_
#define TENON_COMPILER_GRAPH_TENSOR_PROTOS_H_

#include "compiler/graph/protos.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace tenon::compiler {

// A type that Tenon lacks is an opaque one, so that it is listed with all else that is unsupported.
mlir::Type ElementTypeOf(mlir::MLIRContext* context, proto::DataType type);

// Decodes the constants of one model. A few bytes can describe a huge tensor, since its last value
// repeats, so what they may add to the model's size is limited.
class TensorDecoder {
 public:
  explicit TensorDecoder(mlir::MLIRContext* context) : context_(context) {}

  absl::StatusOr<mlir::TypedAttr> Decode(const proto::Tensor& tensor);

  // Counts a tensor that `stored_bytes` describe, and that is about to be made. `added_text` is
  // what repeating a string adds.
  absl::Status Expand(DType dtype, const Shape& shape, size_t stored_bytes, size_t added_text = 0);

 private:
  mlir::MLIRContext* context_;
  size_t added_bytes_ = 0;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_TENSOR_PROTOS_H_
