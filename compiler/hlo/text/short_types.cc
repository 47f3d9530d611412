#include "compiler/hlo/text/short_types.h"

#include "llvm/ADT/StringSwitch.h"

namespace tenon::compiler::hlo {
namespace {

// What a list of types without an arrow stands for.
enum class Typing : uint8_t {
  kShared,    // The one type of the operands and the result; none means `index`.
  kOperands,  // The operands' types. There is no result.
  kPairwise,  // The types of both the operands and the results.
  kPredicate,
  kShape,
  kSize,
  kSelect,
  kComplex,
  kTuple,
  kFromElements,
  kExtract,
};

Typing TypingOf(llvm::StringRef op) {
  return llvm::StringSwitch<Typing>(op)
      .Cases({"return", "assuming_yield", "sharding_group"}, Typing::kOperands)
      .Case("optimization_barrier", Typing::kPairwise)
      .Cases({"assuming_all", "const_witness", "cstr_broadcastable", "cstr_eq", "cstr_require",
              "is_broadcastable", "shape_eq"},
             Typing::kPredicate)
      .Cases({"from_extents", "from_extent_tensor"}, Typing::kShape)
      .Cases({"dim", "rank"}, Typing::kSize)
      .Case("select", Typing::kSelect)
      .Case("complex", Typing::kComplex)
      .Case("tuple", Typing::kTuple)
      .Case("from_elements", Typing::kFromElements)
      .Case("extract", Typing::kExtract)
      .Default(Typing::kShared);
}

}  // namespace

absl::StatusOr<mlir::FunctionType> ExpandShortTypes(mlir::Builder& builder, llvm::StringRef op,
                                                    size_t operands,
                                                    llvm::ArrayRef<mlir::Type> types) {
  // For operands of which all but the first have the type `rest`.
  const auto taking = [&](mlir::Type head, mlir::Type rest, mlir::Type result) {
    llvm::SmallVector<mlir::Type> inputs(operands, rest);
    if (!inputs.empty()) inputs.front() = head;
    return builder.getFunctionType(inputs, result);
  };
  const mlir::Type index = builder.getIndexType();
  const mlir::Type truth = builder.getI1Type();
  const mlir::Type first = types.empty() ? index : types.front();
  const auto tensor = llvm::dyn_cast<mlir::TensorType>(first);
  const mlir::Type element = tensor ? tensor.getElementType() : first;
  switch (TypingOf(op)) {
    case Typing::kOperands:
      return builder.getFunctionType(types, {});
    case Typing::kPairwise:
      return builder.getFunctionType(types, types);
    case Typing::kPredicate:
      return types.empty() ? taking(truth, truth, truth) : builder.getFunctionType(types, truth);
    case Typing::kShape:
      return builder.getFunctionType(
          types, mlir::RankedTensorType::get({mlir::ShapedType::kDynamic}, index));
    case Typing::kSize:
      return taking(first, index, index);
    case Typing::kSelect:
      if (types.size() == 2) return taking(first, types[1], types[1]);
      return InvalidArgument("expected the types of the predicate and the result");
    case Typing::kComplex:
      if (const auto complex = llvm::dyn_cast<mlir::ComplexType>(element); tensor && complex) {
        const mlir::Type part = tensor.cloneWith(std::nullopt, complex.getElementType());
        return taking(part, part, first);
      }
      return InvalidArgument("expected a tensor of complex numbers");
    case Typing::kTuple:
      if (const auto tuple = llvm::dyn_cast<mlir::TupleType>(first)) {
        return builder.getFunctionType(tuple.getTypes(), first);
      }
      return InvalidArgument("expected a tuple type");
    case Typing::kFromElements:
      return taking(element, element, first);
    case Typing::kExtract:
      return taking(first, index, element);
    case Typing::kShared:
      break;
  }
  return taking(first, first, first);
}

}  // namespace tenon::compiler::hlo
