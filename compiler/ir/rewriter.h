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

#include <initializer_list>

#include "absl/functional/function_ref.h"
#include "compiler/ir/builder.h"
#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/BuiltinOps.h"

namespace tenon::compiler {

// A Builder that also replaces ops. Nothing is erased until it is destroyed: then go the replaced
// ops, what only they used, and new ops that found no use. So a rule may give up half way.
class Rewriter : public Builder {
 public:
  explicit Rewriter(mlir::Operation* op) : Builder(op) {}
  ~Rewriter() override { EraseDeadOps(); }

  // An op that takes over the attributes and the regions of `op`, which is erased.
  mlir::Operation* Retype(mlir::Operation* op, mlir::ValueRange operands, mlir::TypeRange types);

  // These return true, as a rule does after them. A new op's result takes the replaced value's
  // type, so that the names of its sizes carry over.
  bool Replace(mlir::Operation* op, mlir::ValueRange values);
  bool Replace(mlir::Value value, mlir::Value replacement);
  bool Erase(mlir::Operation* op);

 private:
  friend class RuleDriver;

  void OnCreate(mlir::Operation* op) override;
  void EraseDeadOps(absl::FunctionRef<void(mlir::Operation*)> on_erase = [](mlir::Operation*) {});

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
