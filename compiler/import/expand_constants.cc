// MLIR spells some constants as TensorProtos, or as the few elements that are not zero.
#include "compiler/graph/tensor_protos.h"
#include "compiler/import/import.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

// `spelling` is `tensor_proto : "0x..."`, whose bytes are a tag and then the message as text.
absl::StatusOr<mlir::TypedAttr> FromProto(llvm::StringRef spelling, TensorDecoder& decoder) {
  llvm::StringRef digits = spelling.split('"').second.split('"').first;
  std::string bytes;
  const bool is_hex = digits.consume_front("0x") && llvm::tryGetFromHex(digits, bytes);
  llvm::StringRef text = bytes;
  if (!is_hex || !text.consume_front("tftensor$")) {
    return InvalidArgument("its tensor_proto is not one that TensorFlow writes");
  }
  proto::Tensor tensor;
  TENON_RETURN_IF_ERROR(ParseText(text, "its tensor_proto", tensor));
  return decoder.Decode(tensor);
}

absl::StatusOr<mlir::TypedAttr> FromSparse(mlir::SparseElementsAttr sparse,
                                           TensorDecoder& decoder) {
  const DType dtype = DTypeOf(sparse.getType());
  const Shape shape = ShapeOf(sparse.getType()).value_or(Shape());
  TENON_RETURN_IF_ERROR(decoder.Expand(dtype, shape, 0));
  TENON_RETURN_IF_ERROR(decoder.Expand(DType::kInt64, {sparse.getIndices().size()}, 0));
  TENON_ASSIGN_OR_RETURN(const Tensor values, TensorOf(sparse.getValues()));
  TENON_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(dtype, shape));
  if (dtype != DType::kString) std::fill_n(dense.mutable_data(), dense.num_bytes(), std::byte{0});
  const size_t size = SizeOf(dtype);
  const auto indices = llvm::to_vector(sparse.getIndices().getValues<uint64_t>());
  if (std::ssize(indices) != values.num_elements() * shape.rank()) {
    return InvalidArgument("its indices do not fit its values");
  }
  // Of two values for one place, MLIR reads the first.
  for (int64_t i = values.num_elements() - 1; i >= 0; --i) {
    size_t place = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const uint64_t index = indices[i * shape.rank() + axis];
      if (std::cmp_greater_equal(index, shape[axis])) {
        return InvalidArgument("an index lies outside ", shape);
      }
      place = place * shape[axis] + index;
    }
    std::copy_n(values.data() + i * size, size, dense.mutable_data() + place * size);
  }
  return AttributeOf(sparse.getContext(), dense);
}

absl::Status Expand(mlir::Operation* op, TensorDecoder& decoder) {
  mlir::Attribute value = op->getAttr("value");
  if (const auto opaque = llvm::dyn_cast_if_present<mlir::OpaqueAttr>(value);
      opaque && opaque.getAttrData().starts_with("tensor_proto")) {
    TENON_ASSIGN_OR_RETURN(value, FromProto(opaque.getAttrData(), decoder));
    op->setAttr("value", value);
  } else if (const auto sparse = llvm::dyn_cast_if_present<mlir::SparseElementsAttr>(value);
             sparse && kDataTypes.contains(DTypeOf(sparse.getType()))) {
    TENON_ASSIGN_OR_RETURN(value, FromSparse(sparse, decoder));
    op->setAttr("value", value);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ExpandConstants(mlir::ModuleOp module) {
  TensorDecoder decoder(module.getContext());
  absl::Status status;
  module.walk([&](mlir::Operation* op) {
    if (status.ok()) status = At(op, Expand(op, decoder));
  });
  return status;
}

}  // namespace tenon::compiler
