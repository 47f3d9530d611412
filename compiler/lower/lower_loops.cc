// tf.While becomes mlrt.while, whose body ends with the condition, so that a trip is one call.
#include "compiler/dialects/mlrt.h"
#include "compiler/ir/functions.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// A condition is needed in two places. Copying its loops would double them at each level, and a
// copy of a seeded op would repeat its numbers.
bool MayBeCopied(FuncOp condition) {
  return llvm::none_of(condition.front(), [](mlir::Operation& op) {
    return Is(&op, "While") || llvm::isa<mlrt::WhileOp>(op) || IsSeeded(&op);
  });
}

mlir::Value BuildCondition(FuncOp condition, mlir::ValueRange values, mlir::OpBuilder& builder) {
  if (MayBeCopied(condition)) return CloneBody(condition.front(), values, builder).front();
  return mlrt::CallOp::create(builder, condition.getLoc(), condition.getResultTypes(),
                              condition.getName(), values)
      .getResult(0);
}

FuncOp BuildTrip(FuncOp body, FuncOp condition, mlir::SymbolTable& symbols) {
  FuncOp trip = AddFunction(symbols, body.getName() + "/tf_mlrt_body", body);
  mlir::Block& block = trip.front();
  for (mlir::Value argument : body.getArguments()) {
    block.addArgument(argument.getType(), argument.getLoc());
  }
  auto builder = mlir::OpBuilder::atBlockEnd(&block);
  llvm::SmallVector<mlir::Value> results = CloneBody(body.front(), block.getArguments(), builder);
  results.push_back(BuildCondition(condition, results, builder));
  mlir::func::ReturnOp::create(builder, body.getLoc(), results);
  UpdateType(trip);
  return trip;
}

}  // namespace

absl::Status LowerLoops(mlir::ModuleOp module) {
  mlir::SymbolTable symbols(module);
  llvm::DenseMap<std::pair<FuncOp, FuncOp>, FuncOp> trips;
  llvm::SmallVector<FuncOp> pending = llvm::to_vector(module.getOps<FuncOp>());
  while (!pending.empty()) {
    pending.pop_back_val().walk([&](mlir::Operation* op) {
      if (!Is(op, "While")) return;
      const FuncOp body = Lookup(symbols, op->getAttr("body"));
      const FuncOp condition = Lookup(symbols, op->getAttr("cond"));
      FuncOp& trip = trips[{body, condition}];
      if (!trip) pending.push_back(trip = BuildTrip(body, condition, symbols));
      mlir::OpBuilder builder(op);
      const mlir::Value first = BuildCondition(condition, op->getOperands(), builder);
      op->replaceAllUsesWith(mlrt::WhileOp::create(builder, op->getLoc(), op->getResultTypes(),
                                                   first, op->getOperands(), trip.getName()));
      op->erase();
    });
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
