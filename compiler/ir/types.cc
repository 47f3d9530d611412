#include "compiler/ir/types.h"

#include <bit>

#include "compiler/dialects/tf_type.h"

namespace tenon::compiler {
namespace {

constexpr int64_t kNoName = -1;
constexpr int64_t kMaxName = INT32_MAX;  // Only a text can go past it.

DType DTypeOfInteger(mlir::IntegerType type) {
  constexpr DType kSigned[] = {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64};
  constexpr DType kUnsigned[] = {DType::kUint8, DType::kUint16, DType::kUint32, DType::kUint64};
  const unsigned bits = type.getWidth();
  if (bits == 1) return DType::kBool;
  if (bits < 8 || bits > 64 || !std::has_single_bit(bits)) return DType::kInvalid;
  return (type.isUnsigned() ? kUnsigned : kSigned)[std::countr_zero(bits / 8)];
}

mlir::Type Elements(mlir::Type type) {
  const auto tensor = llvm::dyn_cast<mlir::TensorType>(type);
  return tensor ? tensor.getElementType() : type;
}

// The product of the known sizes, then the names of the others in order; nothing if one has none.
std::optional<Ints> FactorsOf(const PartialShape& shape) {
  if (!shape || llvm::is_contained(*shape, kUnknownSize)) return std::nullopt;
  Ints factors = {1};
  for (int64_t size : *shape) {
    if (!IsKnown(size)) {
      factors.push_back(size);
    } else if (size == 0 || __builtin_mul_overflow(factors[0], size, &factors[0])) {
      return std::nullopt;
    }
  }
  std::sort(factors.begin() + 1, factors.end());
  return factors;
}

}  // namespace

DType DTypeOf(mlir::Type type) {
  type = Elements(type);
  if (type.isF32()) return DType::kFloat32;
  if (type.isF64()) return DType::kFloat64;
  if (type.isF16()) return DType::kFloat16;
  if (type.isBF16()) return DType::kBfloat16;
  if (const auto integer = llvm::dyn_cast<mlir::IntegerType>(type)) return DTypeOfInteger(integer);
  if (const auto complex = llvm::dyn_cast<mlir::ComplexType>(type)) {
    if (complex.getElementType().isF32()) return DType::kComplex64;
    if (complex.getElementType().isF64()) return DType::kComplex128;
  }
  if (llvm::isa<tf_type::StringType>(type)) return DType::kString;
  if (llvm::isa<tf_type::ResourceType>(type)) return DType::kResource;
  if (llvm::isa<tf_type::VariantType>(type)) return DType::kVariant;
  return DType::kInvalid;
}

std::vector<DType> DTypesOf(mlir::TypeRange types) {
  std::vector<DType> dtypes;
  for (mlir::Type type : types) dtypes.push_back(DTypeOf(type));
  return dtypes;
}

PartialShape ShapeOf(mlir::Type type) {
  const auto ranked = llvm::dyn_cast_if_present<mlir::RankedTensorType>(type);
  if (!ranked) return std::nullopt;
  llvm::ArrayRef<int64_t> names;
  if (const auto encoding = llvm::dyn_cast_if_present<tf_type::NamesAttr>(ranked.getEncoding())) {
    names = encoding.getNames();
  }
  Shape shape;
  for (int64_t size : ranked.getShape()) {
    if (!IsKnown(size)) {
      const int64_t name = names.empty() ? kNoName : names.consume_front();
      size = name < 0 || name > kMaxName ? kUnknownSize : kFirstSymbol - name;
    }
    shape.Append(size);
  }
  return shape;
}

int RankOf(mlir::Value value) {
  const auto ranked = llvm::dyn_cast<mlir::RankedTensorType>(value.getType());
  return ranked ? static_cast<int>(ranked.getRank()) : -1;
}

bool HaveSameShape(mlir::Value a, mlir::Value b) {
  const PartialShape a_shape = ShapeOf(a);
  const PartialShape b_shape = ShapeOf(b);
  return a == b || (a_shape && b_shape && MustBeEqual(*a_shape, *b_shape));
}

bool HaveSameCount(mlir::Value a, mlir::Value b) {
  const std::optional<Ints> factors = FactorsOf(ShapeOf(a));
  return factors && factors == FactorsOf(ShapeOf(b));
}

mlir::Type SubtypeOf(mlir::Type type) {
  llvm::ArrayRef<mlir::Type> subtypes;
  if (const auto resource = llvm::dyn_cast<tf_type::ResourceType>(Elements(type))) {
    subtypes = resource.getSubtypes();
  } else if (const auto variant = llvm::dyn_cast<tf_type::VariantType>(Elements(type))) {
    subtypes = variant.getSubtypes();
  }
  return subtypes.size() == 1 ? subtypes.front() : nullptr;
}

mlir::Type ElementTypeOf(mlir::MLIRContext* context, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return mlir::IntegerType::get(context, 1);
    case DType::kFloat16:
      return mlir::Float16Type::get(context);
    case DType::kBfloat16:
      return mlir::BFloat16Type::get(context);
    case DType::kFloat32:
      return mlir::Float32Type::get(context);
    case DType::kFloat64:
      return mlir::Float64Type::get(context);
    case DType::kComplex64:
      return mlir::ComplexType::get(mlir::Float32Type::get(context));
    case DType::kComplex128:
      return mlir::ComplexType::get(mlir::Float64Type::get(context));
    case DType::kString:
      return tf_type::StringType::get(context);
    case DType::kResource:
      return tf_type::ResourceType::get(context, {});
    case DType::kVariant:
      return tf_type::VariantType::get(context, {});
    default:
      return mlir::IntegerType::get(context, 8 * SizeOf(dtype),
                                    kUnsignedTypes.contains(dtype) ? mlir::IntegerType::Unsigned
                                                                   : mlir::IntegerType::Signless);
  }
}

mlir::TensorType TensorTypeOf(mlir::Type element, const PartialShape& shape) {
  if (!shape) return mlir::UnrankedTensorType::get(element);
  llvm::SmallVector<int64_t> sizes;
  llvm::SmallVector<int64_t> names;
  for (int64_t size : *shape) {
    sizes.push_back(IsKnown(size) ? size : mlir::ShapedType::kDynamic);
    if (!IsKnown(size)) names.push_back(size <= kFirstSymbol ? kFirstSymbol - size : kNoName);
  }
  const bool has_names = llvm::any_of(names, [](int64_t name) { return name != kNoName; });
  return mlir::RankedTensorType::get(
      sizes, element, has_names ? tf_type::NamesAttr::get(element.getContext(), names) : nullptr);
}

PartialShape WithoutNames(PartialShape shape) {
  for (int axis = 0; shape && axis < shape->rank(); ++axis) {
    if (!IsKnown((*shape)[axis])) (*shape)[axis] = kUnknownSize;
  }
  return shape;
}

}  // namespace tenon::compiler
