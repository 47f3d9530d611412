#include "compiler/ir/constants.h"
#include "compiler/ir/budget.h"

#include <algorithm>

#include "compiler/dialects/tf.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace tenon::compiler {
namespace {

// Up to this size a constant is a plain attribute, which prints in place and compares by value.
constexpr size_t kMaxPlainBytes = 1024;

mlir::Attribute ValueAttribute(mlir::Value value) {
  mlir::Operation* op = Producer(value, "Const");
  return op == nullptr ? nullptr : op->getAttr("value");
}

absl::StatusOr<Tensor> DecodeStrings(mlir::DenseStringElementsAttr dense, const Shape& shape) {
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DType::kString, shape, ConstantBudget()));
  const llvm::ArrayRef<llvm::StringRef> strings = dense.getRawStringData();
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    TENON_RETURN_IF_ERROR(tensor.SetString(i, strings[dense.isSplat() ? 0 : i], ConstantBudget()));
  }
  return tensor;
}

absl::StatusOr<Tensor> DecodeNumbers(mlir::DenseElementsAttr dense, DType dtype,
                                     const Shape& shape) {
  const char* bytes = dense.getRawData().data();
  if (dtype != DType::kBool && !dense.isSplat() && !dense.empty()) {
    return Tensor::Borrow(dtype, shape, bytes);
  }
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape, ConstantBudget()));
  if (dtype == DType::kBool) {  // MLIR packs them into bits.
    llvm::copy(dense.getValues<bool>(), tensor.mutable_data<bool>());
  } else {
    for (size_t offset = 0; offset < tensor.num_bytes(); offset += SizeOf(dtype)) {
      std::memcpy(tensor.mutable_data() + offset, bytes, SizeOf(dtype));
    }
  }
  return tensor;
}

absl::StatusOr<Tensor> DecodeResource(mlir::DenseResourceElementsAttr resource, DType dtype,
                                      const Shape& shape) {
  const llvm::ArrayRef<char> bytes = resource.getData();
  const Tensor borrowed = Tensor::Borrow(dtype, shape, bytes.data());
  if (dtype == DType::kString || dtype == DType::kBool || bytes.size() != borrowed.num_bytes()) {
    return InvalidArgument("the resource ", resource.getRawHandle().getKey().str(), " has ",
                           bytes.size(), " bytes, which do not make ", borrowed);
  }
  return borrowed.Clone();  // The text chooses a blob's alignment, and may choose too little.
}

absl::StatusOr<Tensor> Decode(mlir::Attribute attribute) {
  if (llvm::isa<mlir::OpaqueAttr, mlir::SparseElementsAttr>(attribute)) {
    return Unimplemented("this kind of constant is unsupported");
  }
  const auto elements = llvm::dyn_cast<mlir::ElementsAttr>(attribute);
  const PartialShape shape = elements ? ShapeOf(elements.getType()) : std::nullopt;
  if (!shape || !shape->IsValid()) return InvalidArgument("the value is not a valid tensor");
  const DType dtype = DTypeOf(elements.getType());
  if (!kDataTypes.contains(dtype)) return Unimplemented("the value's element type is unsupported");
  if (const auto resource = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(attribute)) {
    return DecodeResource(resource, dtype, *shape);
  }
  if (const auto strings = llvm::dyn_cast<mlir::DenseStringElementsAttr>(attribute)) {
    return DecodeStrings(strings, *shape);
  }
  return DecodeNumbers(llvm::cast<mlir::DenseElementsAttr>(attribute), dtype, *shape);
}

llvm::ArrayRef<char> BytesOf(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), tensor.num_bytes()};
}

}  // namespace

bool IsConstant(mlir::Value value) { return Producer(value, "Const") != nullptr; }

std::optional<Tensor> ConstantOf(mlir::Value value) {
  if (!IsConstant(value)) return std::nullopt;
  absl::StatusOr<Tensor> tensor = TensorOf(ValueAttribute(value));
  return tensor.ok() ? std::optional(*std::move(tensor)) : std::nullopt;
}

std::optional<Ints> ConstantInts(mlir::Value value) {
  if (!kIntegerTypes.contains(DTypeOf(value))) return std::nullopt;
  const std::optional<Tensor> tensor = ConstantOf(value);
  return tensor ? std::optional(IntsOf(*tensor)) : std::nullopt;
}

std::optional<int64_t> ConstantInt(mlir::Value value) {
  const std::optional<Tensor> tensor = ConstantOf(value);
  if (!tensor || tensor->num_elements() != 1 || !kIntegerTypes.contains(tensor->dtype())) {
    return std::nullopt;
  }
  return IntsOf(*tensor).front();
}

std::optional<double> UniformValue(mlir::Value value) {
  const std::optional<Tensor> tensor = ConstantOf(value);
  if (!tensor || tensor->num_elements() == 0 ||
      !(kRealTypes | TypeSet{DType::kBool}).contains(tensor->dtype())) {
    return std::nullopt;
  }
  const llvm::ArrayRef<char> bytes = BytesOf(*tensor);
  const size_t size = SizeOf(tensor->dtype());
  if (bytes.drop_front(size) != bytes.drop_back(size)) return std::nullopt;
  const auto first =
      llvm::cast<mlir::DenseElementsAttr>(AttributeOf(value.getContext(), tensor->View({})));
  if (kFloatTypes.contains(tensor->dtype())) {
    return first.getSplatValue<mlir::FloatAttr>().getValueAsDouble();
  }
  return first.getSplatValue<llvm::APInt>().roundToDouble(kSignedTypes.contains(tensor->dtype()));
}

absl::StatusOr<Tensor> TensorOf(mlir::Attribute attribute) {
  if (!attribute) return InvalidArgument("attribute value is missing");
  auto& tensors = tf::TfDialect::Of(attribute.getContext()).tensors();
  if (const auto found = tensors.find(attribute); found != tensors.end()) return found->second;
  absl::StatusOr<Tensor> tensor = Decode(attribute);
  if (absl::IsResourceExhausted(tensor.status())) {
    return ResourceExhausted("spelled out, the constants pass the compiler's limit of ",
                             ConstantBudget()->limit(), " bytes, half of the machine's memory");
  }
  TENON_RETURN_IF_ERROR(tensor.status());
  return tensors[attribute] = *std::move(tensor);
}

mlir::TypedAttr AttributeOf(mlir::MLIRContext* context, const Tensor& tensor) {
  const auto type =
      llvm::cast<mlir::ShapedType>(TensorTypeOf(context, tensor.dtype(), tensor.shape()));
  if (tensor.dtype() == DType::kString) {
    const std::span<const std::string_view> strings = tensor.values<std::string_view>();
    return mlir::DenseElementsAttr::get(
        type, llvm::SmallVector<llvm::StringRef>(strings.begin(), strings.end()));
  }
  if (tensor.dtype() == DType::kBool) {
    return mlir::DenseElementsAttr::get(type,
                                        llvm::ArrayRef(tensor.data<bool>(), tensor.num_bytes()));
  }
  if (tensor.num_bytes() <= kMaxPlainBytes) {
    return mlir::DenseElementsAttr::getFromRawBuffer(type, BytesOf(tensor));
  }
  const auto resource = mlir::DenseResourceElementsAttr::get(
      type, "weights",
      mlir::UnmanagedAsmResourceBlob::allocateWithAlign(
          BytesOf(tensor), std::min(SizeOf(tensor.dtype()), alignof(double))));
  tf::TfDialect::Of(context).tensors()[resource] = tensor;
  return resource;
}

void ReleaseUnusedConstants(mlir::Operation* module) {
  auto& tensors = tf::TfDialect::Of(module->getContext()).tensors();
  llvm::DenseSet<mlir::Attribute> unused;
  for (const auto& [attribute, tensor] : tensors) {
    // The context keeps a small one anyway.
    if (tensor.num_bytes() > kMaxPlainBytes) unused.insert(attribute);
  }
  if (unused.empty()) return;
  module->walk([&](mlir::Operation* op) {
    if (const mlir::Attribute value = op->getAttr("value")) unused.erase(value);
  });
  for (const mlir::Attribute attribute : unused) tensors.erase(attribute);
}

}  // namespace tenon::compiler
