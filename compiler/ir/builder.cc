#include "compiler/ir/builder.h"

#include "compiler/ir/attributes.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

mlir::OperationName TfName(mlir::MLIRContext* context, std::string_view name) {
  return {"tf." + std::string(name), context};
}

mlir::TypedAttr Integers(mlir::MLIRContext* context, DType dtype, const Shape& shape,
                         const Ints& values) {
  llvm::SmallVector<llvm::APInt> elements;
  for (int64_t value : values) {
    elements.emplace_back(8 * SizeOf(dtype), value, /*isSigned=*/true, /*implicitTrunc=*/true);
  }
  return mlir::DenseElementsAttr::get(
      llvm::cast<mlir::ShapedType>(TensorTypeOf(context, dtype, shape)), elements);
}

}  // namespace

mlir::Operation* Builder::Insert(const mlir::OperationState& state) {
  mlir::Operation* op = create(state);
  OnCreate(op);
  return op;
}

mlir::Operation* Builder::InsertAndInfer(mlir::OperationName name, mlir::ValueRange operands,
                                         mlir::DictionaryAttr attributes,
                                         const std::vector<DType>& dtypes) {
  mlir::OperationState state(location_, name);
  state.addOperands(operands);
  state.addAttributes(attributes.getValue());
  for (DType dtype : dtypes) state.addTypes(TensorTypeOf(context(), dtype, std::nullopt));
  mlir::Operation* op = Insert(state);
  if (const absl::StatusOr<Inference> inference = InferShapesOf(op); inference.ok()) {
    for (auto [result, shape] : llvm::zip(op->getResults(), inference->shapes)) {
      result.setType(TensorTypeOf(context(), DTypeOf(result), shape));
    }
  }
  return op;
}

mlir::Value Builder::Constant(mlir::TypedAttr value) {
  return Create("Const", {}, value.getType(), getNamedAttr("value", value))->getResult(0);
}

mlir::Value Builder::Scalar(double value, DType dtype) {
  const Tensor wide = Tensor::Scalar(value);
  const absl::StatusOr<Tensor> converted = Evaluate(context(), "Cast", {wide}, {}, dtype);
  return converted.ok() ? Constant(*converted) : Cast(Constant(wide), dtype);
}

mlir::Value Builder::IntScalar(int64_t value, DType dtype) {
  return Constant(Integers(context(), dtype, {}, {value}));
}

mlir::Value Builder::IntVector(const Ints& values, DType dtype) {
  return Constant(Integers(context(), dtype, {std::ssize(values)}, values));
}

mlir::Value Builder::StringScalar(std::string_view text) {
  return Constant(Tensor::Borrow(DType::kString, {}, &text));
}

mlir::Value Builder::Build(std::string_view name, mlir::ValueRange operands,
                           const Attributes& attributes, DType dtype) {
  if (dtype == DType::kInvalid) dtype = DTypeOf(operands.front());
  return Refine(BuildOp(name, operands, attributes, {dtype})->getResult(0));
}

mlir::Operation* Builder::BuildOp(std::string_view name, mlir::ValueRange operands,
                                  const Attributes& attributes, const std::vector<DType>& dtypes) {
  return InsertAndInfer(TfName(context(), name), operands, EncodeAttributes(context(), attributes),
                        dtypes);
}

mlir::Operation* Builder::Rebuild(mlir::Operation* op, mlir::ValueRange operands) {
  mlir::Operation* twin = InsertAndInfer(op->getName(), operands, op->getAttrDictionary(),
                                         DTypesOf(op->getResultTypes()));
  twin->setLoc(op->getLoc());
  return twin;
}

mlir::Value Builder::Cast(mlir::Value x, DType dtype) {
  return DTypeOf(x) == dtype ? x : Build("Cast", x, {}, dtype);
}

mlir::Value Builder::Concat(mlir::ValueRange parts, int64_t axis) {
  if (parts.size() == 1) return parts.front();
  Values operands = parts;
  operands.push_back(IntScalar(axis, DType::kInt64));
  return Build("ConcatV2", operands);
}

mlir::Value Builder::Transpose(mlir::Value x, const Ints& axes) {
  return llvm::is_sorted(axes) ? x : Build("Transpose", {x, IntVector(axes)});
}

mlir::Value Builder::SizeOfAxis(mlir::Value value, int axis, DType dtype) {
  return Build("GatherV2", {Build("Shape", value, {}, dtype), IntScalar(axis), IntScalar(0)});
}

mlir::Value Builder::Variable(const std::string& name) {
  return Build("VarHandleOp", {}, {{"shared_name", name}}, DType::kResource);
}

mlir::Operation* Builder::Create(std::string_view name, mlir::ValueRange operands,
                                 mlir::TypeRange types,
                                 llvm::ArrayRef<mlir::NamedAttribute> attributes,
                                 size_t num_regions) {
  mlir::OperationState state(location_, TfName(context(), name), operands, types, attributes);
  for (size_t i = 0; i < num_regions; ++i) state.addRegion();
  return Insert(state);
}

mlir::Operation* Builder::Recreate(mlir::Operation* op, const llvm::Twine& full_name,
                                   mlir::ValueRange operands, mlir::TypeRange types,
                                   size_t more_regions) {
  mlir::OperationState state(op->getLoc(), full_name.str(), operands, types,
                             op->getAttrDictionary().getValue());
  for (mlir::Region& region : op->getRegions()) state.addRegion()->takeBody(region);
  for (size_t i = 0; i < more_regions; ++i) state.addRegion();
  return Insert(state);
}

mlir::Operation* Builder::OpenRegion(mlir::Region& region, mlir::TypeRange arguments) {
  const InsertionGuard guard(*this);
  createBlock(&region, {}, arguments, std::vector<mlir::Location>(arguments.size(), location_));
  return Create("Yield", {});
}

Values Builder::While(const Values& state, Body condition, Body body) {
  mlir::Operation* loop =
      Create("WhileRegion", state, mlir::ValueRange(state).getTypes(), {}, /*num_regions=*/2);
  const InsertionGuard guard(*this);
  for (mlir::Region& region : loop->getRegions()) {
    mlir::Operation* yield = OpenRegion(region, loop->getResultTypes());
    InsertBefore(yield);
    const Values arguments(region.getArguments());
    yield->setOperands(region.getRegionNumber() == 0 ? condition(arguments) : body(arguments));
  }
  return loop->getResults();
}

Values Builder::Repeat(mlir::Value count, const Values& state,
                       absl::FunctionRef<Values(mlir::Value, const Values&)> body) {
  Values counted = state;
  counted.push_back(IntScalar(0, DTypeOf(count)));
  Values results = While(
      counted,
      [&](const Values& now) {
        return Values{Build("Less", {now.back(), count}, {}, DType::kBool)};
      },
      [&](const Values& now) {
        Values next = body(now.back(), Values(llvm::drop_end(now)));
        next.push_back(Build("AddV2", {now.back(), IntScalar(1, DTypeOf(count))}));
        return next;
      });
  results.pop_back();
  return results;
}

mlir::Operation* Rename(mlir::Operation* op, const llvm::Twine& full_name, size_t more_regions) {
  mlir::Operation* renamed =
      Builder(op).Recreate(op, full_name, op->getOperands(), op->getResultTypes(), more_regions);
  op->replaceAllUsesWith(renamed);
  op->erase();
  return renamed;
}

Values HoistBody(mlir::Block& block, mlir::Operation* op) {
  op->getBlock()->getOperations().splice(op->getIterator(), block.getOperations(), block.begin(),
                                         block.back().getIterator());
  return block.back().getOperands();
}

absl::StatusOr<Inference> InferShapesOf(mlir::Operation* op) {
  TENON_ASSIGN_OR_RETURN(const std::unique_ptr<BoundOp> bound, Bind(op));
  return InferShapes(*bound, llvm::map_to_vector<4>(op->getOperands(), StaticOperandOf));
}

}  // namespace tenon::compiler
