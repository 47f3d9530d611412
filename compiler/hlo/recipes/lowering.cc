#include "compiler/hlo/recipes/lowering.h"

#include "compiler/hlo/recipes/computation.h"
#include "llvm/ADT/StringMap.h"

namespace tenon::compiler::hlo {
namespace {

// The dictionaries in which one dialect or another keeps an op's attributes.
constexpr llvm::StringLiteral kGroups[] = {
    "dimension_numbers",   "dot_dimension_numbers", "scatter_dimension_numbers", "mhlo.attributes",
    "mhlo.backend_config", "backend_config",        "composite_attributes"};

}  // namespace

const Recipe* FindRecipe(llvm::StringRef name) {
  static const auto* const recipes = [] {
    auto* all = new llvm::StringMap<const Recipe*>;
    for (const auto table :
         {ComparisonRecipes, ContractionRecipes, ControlRecipes, ElementwiseRecipes,
          IndexingRecipes, LayoutRecipes, LinearAlgebraRecipes, NumericRecipes, RandomRecipes,
          ReductionRecipes, ShapeRecipes, SortRecipes}) {
      for (const Recipe& recipe : table()) all->try_emplace(recipe.name, &recipe);
    }
    return all;
  }();
  return recipes->lookup(name);
}

Lowering::Lowering(mlir::Operation* op, const Recipe& recipe)
    : Emitter(op),
      op_(op),
      recipe_(recipe),
      attributes_(op, mutable_status(), kGroups),
      operands_(op->getOperands()) {
  llvm::StringRef(recipe.parameters).split(parameters_, ' ', -1, /*KeepEmpty=*/false);
  operands_.pop_back_n(std::min(parameters_.size(), operands_.size()));
}

void Lowering::CheckCounts() {
  const auto expect = [&](size_t count, int wanted, size_t more, const char* what) {
    if (wanted == kAny ? count < more : count != wanted + more) {
      Fail("it cannot have ", count, " ", what);
    }
  };
  expect(op_->getNumOperands(), recipe_.operands, parameters_.size(), "operands");
  expect(op_->getNumRegions(), recipe_.regions, 0, "regions");
  expect(op_->getNumResults(), recipe_.results, 0, "results");
}

void Lowering::CheckResults(const Values& results) {
  if (results.size() != op_->getNumResults()) {
    Fail("it gives ", results.size(), " results, not ", op_->getNumResults());
  }
  for (auto [declared, result] : llvm::zip(op_->getResults(), results)) {
    const PartialShape said = ShapeOf(declared);
    const PartialShape shape = ShapeOf(result);
    if (DTypeOf(declared) != DTypeOf(result) || (said && shape && !MayBeEqual(*said, *shape))) {
      Fail("it gives ", DTypeOf(result), shape, ", not ", DTypeOf(declared), said);
    } else if (said && shape) {
      declared.setType(
          TensorTypeOf(op_->getContext(), DTypeOf(result), MergeShapes(*said, *shape)));
    }
  }
}

absl::Status Lowering::Run() {
  CheckCounts();
  TENON_RETURN_IF_ERROR(status());
  const Values results = recipe_.lower(*this);
  CheckResults(results);
  TENON_RETURN_IF_ERROR(status());
  Replace(op_, results);
  return absl::OkStatus();
}

void Lowering::CheckAxes(int rank, const Axes& axes, llvm::StringRef name) {
  if (rank < 0) rank = Shape::kMaxRank;
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= rank) Fail(name.str(), ": axis ", axis, " is outside [0, ", rank, ")");
    if (llvm::count(axes, axis) > 1) Fail(name.str(), ": axis ", axis, " is listed twice");
  }
}

Axes Lowering::AxesOf(Value x, llvm::StringRef name) {
  const Axes axes = List(name);
  CheckAxes(RankOf(x), axes, name);
  return status().ok() ? axes : Axes();
}

int64_t Lowering::AxisOf(Value x, llvm::StringRef name) {
  const int64_t axis = Number(name);
  CheckAxes(RankOf(x), {axis}, name);
  return status().ok() ? axis : 0;
}

Value Lowering::Optional(llvm::StringRef name) {
  if (const auto* found = llvm::find(parameters_, name); found != parameters_.end()) {
    const Value operand = op_->getOperand(operands_.size() + (found - parameters_.begin()));
    return Flatten(Indices(Underlying(operand)));
  }
  return Find(name) ? Vector(List(name)) : nullptr;
}

Value Lowering::Parameter(llvm::StringRef name) {
  if (const Value value = Optional(name)) return value;
  Fail("attribute ", name.str(), " is missing");
  return Vector({});
}

Value Lowering::ResultSizes(int result) {
  const PartialShape shape = ShapeOf(op_->getResult(result));
  if (llvm::is_contained(parameters_, "shape")) return Parameter("shape");
  if (shape && shape->IsValid()) return Vector(Axes(shape->begin(), shape->end()));
  Fail("the result needs a static shape, not ", shape);
  return Vector({});
}

void CheckSameShape(Emitter& e, Value a, Value b) {
  const PartialShape first = ShapeOf(a);
  const PartialShape second = ShapeOf(b);
  if (first && second && !MayBeEqual(*first, *second)) {
    e.Fail("the shapes ", first, " and ", second, " differ");
  }
}

}  // namespace tenon::compiler::hlo
