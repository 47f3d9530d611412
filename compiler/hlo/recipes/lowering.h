// How one kind of op is lowered. Each file of this folder that lowers ops has a table of Recipes.
#ifndef TENON_COMPILER_HLO_RECIPES_LOWERING_H_
#define TENON_COMPILER_HLO_RECIPES_LOWERING_H_

#include <optional>
#include <span>
#include <string>

#include "compiler/hlo/recipes/emitter.h"
#include "compiler/ir/attributes.h"

namespace tenon::compiler::hlo {

class Lowering;

// As a count in a Recipe: the recipe checks it.
inline constexpr int kAny = -1;

struct Recipe {
  std::string_view name;  // As NameOf gives it.
  Values (*lower)(Lowering&);
  int operands = 1;  // Without the parameters.
  // Attributes that this form of the op takes as its last operands, between spaces.
  std::string_view parameters = "";
  int regions = 0;
  int results = 1;
};

std::span<const Recipe> ComparisonRecipes();
std::span<const Recipe> ContractionRecipes();
std::span<const Recipe> ControlRecipes();
std::span<const Recipe> ElementwiseRecipes();
std::span<const Recipe> IndexingRecipes();
std::span<const Recipe> LayoutRecipes();
std::span<const Recipe> LinearAlgebraRecipes();
std::span<const Recipe> NumericRecipes();
std::span<const Recipe> RandomRecipes();
std::span<const Recipe> ReductionRecipes();
std::span<const Recipe> ShapeRecipes();
std::span<const Recipe> SortRecipes();

// Null if Tenon has no such op.
const Recipe* FindRecipe(llvm::StringRef name);

// An op that is being lowered. Its recipe is called only if it has as many operands, regions and
// results as that says. Attributes have VHLO's names, which are those of StableHLO with its
// dimension numbers spread out. One that is missing and has no default is an error.
class Lowering : public Emitter {
 public:
  Lowering(mlir::Operation* op, const Recipe& recipe);

  // Replaces the op, unless there is an error.
  absl::Status Run();

  mlir::Operation* op() const { return op_; }
  std::string_view name() const { return recipe_.name; }
  const Values& operands() const { return operands_; }
  Value operator[](size_t index) const { return operands_[index]; }
  // Of a result, as the op declares it.
  DType dtype(int result = 0) const { return DTypeOf(op_->getResult(result)); }
  mlir::Block& body(int region = 0) const { return op_->getRegion(region).front(); }

  mlir::Attribute Find(llvm::StringRef name) const { return attributes_.Find(name); }
  int64_t Number(llvm::StringRef name, std::optional<int64_t> otherwise = std::nullopt) {
    return attributes_.Int(name, otherwise);
  }
  double Real(llvm::StringRef name) { return attributes_.Float(name); }
  // For these two, absent means empty.
  Axes List(llvm::StringRef name) { return attributes_.IntList(name); }
  std::string Text(llvm::StringRef name) const { return attributes_.Text(name, ""); }
  // Axes of `x`, checked to be distinct and within its rank.
  Axes AxesOf(Value x, llvm::StringRef name);
  void CheckAxes(int rank, const Axes& axes, llvm::StringRef name);
  int64_t AxisOf(Value x, llvm::StringRef name);

  // An attribute, or the operand that stands for it, as a vector. Null if there is neither.
  Value Optional(llvm::StringRef name);
  Value Parameter(llvm::StringRef name);
  // The sizes of the result: the parameter "shape", or else those that the op declares.
  Value ResultSizes(int result = 0);

 private:
  void CheckCounts();
  void CheckResults(const Values& results);

  mlir::Operation* op_;
  const Recipe& recipe_;
  AttributeReader attributes_;
  llvm::SmallVector<llvm::StringRef> parameters_;
  Values operands_;
};

// Shared by several files.

// `x` with its axes at the places `axes` among `rank`, for implicit broadcasting.
Value Align(Emitter& e, Value x, const Axes& axes, int64_t rank);

// If `x` is an iota, the axis that it counts along.
std::optional<int64_t> IotaAxisOf(Value x);

// Fails unless the two may have one shape.
void CheckSameShape(Emitter& e, Value a, Value b);

// Combines each of `updates` with the element of `targets` at its place, unless that is negative.
// All are vectors.
Values ScatterToPlaces(Emitter& e, mlir::Block& combine, const Values& targets, Value places,
                       const Values& updates);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_RECIPES_LOWERING_H_
