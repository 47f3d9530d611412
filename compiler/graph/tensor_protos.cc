#include "compiler/graph/tensor_protos.h"

#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "llvm/Support/MathExtras.h"

namespace tenon::compiler {
namespace {

constexpr size_t kMaxAddedBytes = size_t{1} << 30;
// A listed value takes at least a byte, and an element at most this many.
constexpr size_t kMaxBytesPerStoredByte = 16;

// The ParseTensor op knows the encoding.
absl::StatusOr<Tensor> Parse(mlir::MLIRContext* context, const proto::Tensor& tensor, DType dtype) {
  proto::Tensor storage_type;
  storage_type.set_dtype(DataTypeOf(dtype));
  // The later of two fields wins, which replaces a quantized type without one more copy.
  std::string bytes;
  bytes.reserve(tensor.ByteSizeLong() + storage_type.ByteSizeLong());
  tensor.AppendToString(&bytes);
  storage_type.AppendToString(&bytes);
  const std::string_view message = bytes;
  TENON_ASSIGN_OR_RETURN(
      Tensor result,
      Evaluate(context, "ParseTensor", {Tensor::Borrow(DType::kString, {}, &message)}, {}, dtype));
  if (dtype == DType::kString) TENON_RETURN_IF_ERROR(result.Own());
  return result;
}

size_t RepeatedTextOf(const proto::Tensor& tensor, const Shape& shape) {
  const int listed = tensor.string_val_size();
  if (listed == 0 || !shape.IsValid() || shape.num_elements() <= listed) return 0;
  return llvm::SaturatingMultiply<size_t>(shape.num_elements() - listed,
                                          tensor.string_val(listed - 1).size());
}

}  // namespace

mlir::Type ElementTypeOf(mlir::MLIRContext* context, proto::DataType type) {
  if (const DType dtype = DTypeOf(type); dtype != DType::kInvalid) {
    return ElementTypeOf(context, dtype);
  }
  return mlir::OpaqueType::get(mlir::StringAttr::get(context, "tf_type"),
                               proto::DataType_Name(type));
}

absl::Status TensorDecoder::Expand(DType dtype, const Shape& shape, size_t stored_bytes,
                                   size_t added_text) {
  if (!shape.IsValid()) return InvalidArgument("a constant cannot have the shape ", shape);
  const size_t bytes =
      llvm::SaturatingMultiplyAdd<size_t>(shape.num_elements(), SizeOf(dtype), added_text);
  if (bytes <= stored_bytes * kMaxBytesPerStoredByte) return absl::OkStatus();
  if (bytes > kMaxAddedBytes - added_bytes_) {
    return ResourceExhausted(stored_bytes, " bytes describe the constant ", dtype, shape, " of ",
                             bytes, " bytes; a model's constants may grow by 1 GiB in all");
  }
  added_bytes_ += bytes;
  return absl::OkStatus();
}

absl::StatusOr<mlir::TypedAttr> TensorDecoder::Decode(const proto::Tensor& tensor) {
  const DType dtype = DTypeOf(tensor.dtype());
  if (tensor.dtype() == proto::DT_INVALID) return InvalidArgument("a constant has no type");
  if (!kDataTypes.contains(dtype)) {
    // Nothing reads the value, since the type is refused first.
    return mlir::TypedAttr(mlir::OpaqueAttr::get(
        mlir::StringAttr::get(context_, "tf_type"), "unread",
        TensorTypeOf(mlir::OpaqueType::get(mlir::StringAttr::get(context_, "tf_type"),
                                           proto::DataType_Name(tensor.dtype())),
                     std::nullopt)));
  }
  const PartialShape shape = ShapeOf(tensor.tensor_shape());
  if (!shape) return InvalidArgument("a constant cannot have an unknown rank");
  TENON_RETURN_IF_ERROR(
      Expand(dtype, *shape, tensor.ByteSizeLong(), RepeatedTextOf(tensor, *shape)));
  TENON_ASSIGN_OR_RETURN(const Tensor value, Parse(context_, tensor, dtype));
  return AttributeOf(context_, value);
}

}  // namespace tenon::compiler
