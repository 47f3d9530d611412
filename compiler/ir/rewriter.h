// All that a pass over tf ops needs. A pass is usually a few rules:
//
//   bool FuseRelu(mlir::Operation* op, Rewriter& rewriter) {
//     if (!Is(op, "Relu")) return false;
//     mlir::Operation* sum = FusibleProducer(op->getOperand(0), "AddV2");
//     if (sum == nullptr) return false;
//     return rewriter.Replace(op, rewriter.Build("_AddRelu", sum->getOperands()));
//   }
//
//   absl::Status FuseActivations(mlir::ModuleOp module) {
//     ApplyRules(module, {FuseRelu});
//     return absl::OkStatus();
//   }
//
// The bodies of loops, branches and BatchFunction are regions at this stage, so rules see the ops
// in them too, and constants from outside them.
#ifndef TENON_COMPILER_IR_REWRITER_H_
#define TENON_COMPILER_IR_REWRITER_H_

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace tenon::compiler {

// Builds ops and replaces them. Nothing is erased until the rewriter is destroyed: then go the
// replaced ops, what only they used, and new ops that found no use. So a rule may give up half way.
class Rewriter {
 public:
  // New ops go before `op`, and take its location.
  explicit Rewriter(mlir::Operation* op) : builder_(op), location_(op->getLoc()) {}
  Rewriter(const Rewriter&) = delete;
  ~Rewriter() { EraseDeadOps(); }

  mlir::MLIRContext* context() const { return builder_.getContext(); }
  void InsertBefore(mlir::Operation* op) { builder_.setInsertionPoint(op); }
  void InsertAfter(mlir::Value value) { builder_.setInsertionPointAfterValue(value); }
  // A run-time error names the node at its op's location.
  void SetLocation(mlir::Location location) { location_ = location; }

  mlir::Value Constant(const Tensor& tensor) { return Constant(AttributeOf(context(), tensor)); }
  mlir::Value Constant(mlir::TypedAttr value);
  mlir::Value IntScalar(int64_t value, DType dtype = DType::kInt32);
  mlir::Value IntVector(const Ints& values, DType dtype = DType::kInt32);
  // The size of one axis at run time, as a scalar.
  mlir::Value SizeOfAxis(mlir::Value value, int axis, DType dtype = DType::kInt32);

  // An op with one result, by default of the first operand's type. Its shape rule gives the shape.
  mlir::Value Build(std::string_view name, mlir::ValueRange operands,
                    const Attributes& attributes = {}, DType dtype = DType::kInvalid);
  // The same, with any number of results.
  mlir::Operation* BuildOp(std::string_view name, mlir::ValueRange operands,
                           const Attributes& attributes, const std::vector<DType>& dtypes);
  // An op like `op`, on other operands.
  mlir::Operation* Rebuild(mlir::Operation* op, mlir::ValueRange operands);
  // An op that takes over the attributes and the regions of `op`, which is erased.
  mlir::Operation* Retype(mlir::Operation* op, mlir::ValueRange operands, mlir::TypeRange types);

  // These return true, as a rule does after them. A new op's result takes the replaced value's
  // type, so that the names of its sizes carry over.
  bool Replace(mlir::Operation* op, mlir::ValueRange values);
  bool Replace(mlir::Value value, mlir::Value replacement);
  bool Erase(mlir::Operation* op);

 private:
  friend class RuleDriver;

  mlir::Operation* Create(mlir::OperationState& state);
  mlir::Operation* CreateAndInfer(mlir::OperationName name, mlir::ValueRange operands,
                                  mlir::DictionaryAttr attributes,
                                  const std::vector<DType>& dtypes);
  void EraseDeadOps(absl::FunctionRef<void(mlir::Operation*)> on_erase = [](mlir::Operation*) {});

  mlir::OpBuilder builder_;
  mlir::Location location_;
  llvm::SmallVector<mlir::Operation*> created_;
  llvm::SmallVector<mlir::Operation*> maybe_dead_;
  llvm::SmallDenseSet<mlir::Operation*> replaced_;  // They go even if they have effects.
};

// Returns whether it changed anything. It erases ops only through the rewriter.
using Rule = absl::FunctionRef<bool(mlir::Operation* op, Rewriter& rewriter)>;

// Tries the rules in order on each op inside `root`, from first to last and on new ops too, until
// none applies. It also drops unused ops. Returns whether anything changed.
bool ApplyRules(mlir::Operation* root, std::initializer_list<Rule> rules);

// Whether `op` can go without anyone noticing.
bool IsDead(mlir::Operation* op);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_REWRITER_H_
