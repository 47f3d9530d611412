// The one way to make tf ops and constants, for passes and front ends alike.
#ifndef TENON_COMPILER_IR_BUILDER_H_
#define TENON_COMPILER_IR_BUILDER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "mlir/IR/Builders.h"

namespace tenon::compiler {

using Values = llvm::SmallVector<mlir::Value>;

// Names are those of the registry, without "tf.". Nothing here fails: an op that does not fit its
// definition is built all the same, and CheckOps reports it. To replace ops, see Rewriter.
class Builder : public mlir::OpBuilder {
 public:
  // New ops go before `op`, and take its location.
  explicit Builder(mlir::Operation* op) : OpBuilder(op), location_(op->getLoc()) {}
  // They go at the end of `block`.
  Builder(mlir::Block& block, mlir::Location location)
      : OpBuilder(&block, block.end()), location_(location) {}
  Builder(const Builder&) = delete;
  virtual ~Builder() = default;  // NOLINT(bugprone-derived-method-shadowing-base-method)

  mlir::MLIRContext* context() const { return getContext(); }
  void InsertBefore(mlir::Operation* op) { setInsertionPoint(op); }
  void InsertAfter(mlir::Value value) { setInsertionPointAfterValue(value); }
  // A run-time error names the node at its op's location.
  void SetLocation(mlir::Location location) { location_ = location; }

  // Constants.

  mlir::Value Constant(const Tensor& tensor) { return Constant(AttributeOf(context(), tensor)); }
  mlir::Value Constant(mlir::TypedAttr value);
  mlir::Value Scalar(double value, DType dtype);
  mlir::Value IntScalar(int64_t value, DType dtype = DType::kInt32);
  mlir::Value IntVector(const Ints& values, DType dtype = DType::kInt32);
  mlir::Value StringScalar(std::string_view text);

  // Ops whose shape rules give the shapes of their results.

  // An op with one result, by default of the first operand's type.
  mlir::Value Build(std::string_view name, mlir::ValueRange operands,
                    const Attributes& attributes = {}, DType dtype = DType::kInvalid);
  // The same, with any number of results.
  mlir::Operation* BuildOp(std::string_view name, mlir::ValueRange operands,
                           const Attributes& attributes, const std::vector<DType>& dtypes);
  // An op like `op`, on other operands.
  mlir::Operation* Rebuild(mlir::Operation* op, mlir::ValueRange operands);

  // These three leave out an op that would change nothing.
  mlir::Value Cast(mlir::Value x, DType dtype);
  mlir::Value Concat(mlir::ValueRange parts, int64_t axis = 0);
  mlir::Value Transpose(mlir::Value x, const Ints& axes);
  // The size of one axis at run time, as a scalar.
  mlir::Value SizeOfAxis(mlir::Value value, int axis, DType dtype = DType::kInt32);
  // A handle to the variable of that shared_name.
  mlir::Value Variable(const std::string& name);

  // Ops whose results have the types that are given. They need no definition.

  // Its regions are empty.
  mlir::Operation* Create(std::string_view name, mlir::ValueRange operands,
                          mlir::TypeRange types = {},
                          llvm::ArrayRef<mlir::NamedAttribute> attributes = {},
                          size_t num_regions = 0);
  // An op of any dialect with the location and attributes of `op`. It takes over the blocks of
  // that op's regions, and has `more_regions` empty ones after them.
  mlir::Operation* Recreate(mlir::Operation* op, const llvm::Twine& full_name,
                            mlir::ValueRange operands, mlir::TypeRange types,
                            size_t more_regions = 0);

  // Control flow.

  // Gives an empty region a block that ends with a tf.Yield of nothing, which is the result.
  mlir::Operation* OpenRegion(mlir::Region& region, mlir::TypeRange arguments = {});

  // A tf.WhileRegion. While the callbacks run, new ops go inside it. The state keeps its types.
  using Body = absl::FunctionRef<Values(const Values& state)>;
  Values While(const Values& state, Body condition, Body body);
  // Runs `body` for each scalar from 0 up to `count`.
  Values Repeat(mlir::Value count, const Values& state,
                absl::FunctionRef<Values(mlir::Value trip, const Values& state)> body);

 private:
  // Sees each op that the methods above make.
  virtual void OnCreate(mlir::Operation* /*op*/) {}
  // What Build gives for the result of its op.
  virtual mlir::Value Refine(mlir::Value result) { return result; }

  mlir::Operation* Insert(const mlir::OperationState& state);
  mlir::Operation* InsertAndInfer(mlir::OperationName name, mlir::ValueRange operands,
                                  mlir::DictionaryAttr attributes,
                                  const std::vector<DType>& dtypes);

  mlir::Location location_;
};

// Puts an op that differs only as Recreate says in the place of `op`, which is erased.
mlir::Operation* Rename(mlir::Operation* op, const llvm::Twine& full_name, size_t more_regions = 0);

// Moves all the ops of `block` but its terminator before `op`, and gives what that would return.
Values HoistBody(mlir::Block& block, mlir::Operation* op);

// The shapes that the op's rule gives its results; an error if it could never run.
absl::StatusOr<Inference> InferShapesOf(mlir::Operation* op);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_BUILDER_H_
