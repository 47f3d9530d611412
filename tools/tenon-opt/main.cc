// tenon-opt: runs the compiler's passes one at a time.
#include <set>

#include "compiler/dialects/tf.h"
#include "compiler/import/import.h"
#include "compiler/ir/functions.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/passes.h"
#include "compiler/pipeline.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tenon/plugin.h"

namespace tenon::compiler {
namespace {

// What the import would have seen to before a pass.
using Preparation = absl::Status (*)(mlir::ModuleOp);

absl::Status ForOptimizing(mlir::ModuleOp module) {
  Normalize(module);
  TENON_RETURN_IF_ERROR(CheckStructure(module));
  return CheckOps(module);
}

// This pass has TensorFlow's name, so it also takes the functional loops that TensorFlow's does.
absl::Status ForMapping(mlir::ModuleOp module) {
  for (const Preparation step : {ForOptimizing, Inline, Simplify, OptimizeLoops}) {
    TENON_RETURN_IF_ERROR(step(module));
  }
  return absl::OkStatus();
}

absl::Status ForLowering(mlir::ModuleOp module) {
  MergeProperties(module);
  return CheckStructure(module);
}

class Adapter : public mlir::PassWrapper<Adapter, mlir::OperationPass<mlir::ModuleOp>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Adapter)

  Adapter(const compiler::Pass& pass, Preparation prepare) : pass_(pass), prepare_(prepare) {
    if (pass.flag != "tf-mlrt-parallelization") return;
    cost_threshold_.emplace(*this, "tfrt-cost-threshold",
                            llvm::cl::desc("The least work, in nanoseconds, that gets a stream"));
  }
  Adapter(const Adapter& other) : Adapter(other.pass_, other.prepare_) {}

  llvm::StringRef getArgument() const override { return pass_.flag; }
  llvm::StringRef getDescription() const override { return pass_.summary; }
  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert<tf::TfDialect>();
  }

  void runOnOperation() override {
    if (const absl::Status status = Run(getOperation()); !status.ok()) {
      mlir::emitError(mlir::UnknownLoc::get(&getContext()), status.ToString());
      signalPassFailure();
    }
  }

 private:
  absl::Status Run(mlir::ModuleOp module) {
    if (prepare_ != nullptr) TENON_RETURN_IF_ERROR(prepare_(module));
    TENON_RETURN_IF_ERROR(cost_threshold_ && cost_threshold_->hasValue()
                              ? CutStreams(module, cost_threshold_->getValue())
                              : pass_.run(module));
    for (FuncOp function : module.getOps<FuncOp>()) {
      if (!function.isExternal()) UpdateType(function);
    }
    return absl::OkStatus();
  }

  compiler::Pass pass_;
  Preparation prepare_;
  std::optional<Option<int64_t>> cost_threshold_;
};

void RegisterPasses() {
  std::set<std::string_view> registered;
  const auto add = [&](const Pass& pass, Preparation prepare) {
    if (!registered.insert(pass.flag).second) return;
    mlir::registerPass([=] { return std::make_unique<Adapter>(pass, prepare); });
  };
  add({"tenon-import", When::kAlways, [](mlir::ModuleOp module) { return Import(module); },
       "Flatten graphs, name signatures and check ops"},
      nullptr);
  for (const Pass& pass : TfPasses()) {
    add(pass, pass.run == WhileToMapFn ? ForMapping : ForOptimizing);
  }
  for (const Pass& pass : LoweringPasses()) add(pass, ForLowering);
}

}  // namespace
}  // namespace tenon::compiler

int main(int argc, char** argv) {
  tenon::compiler::RegisterPasses();
  mlir::DialectRegistry dialects;
  tenon::tf::RegisterDialects(dialects);
  llvm::cl::list<std::string> plugins("plugin", llvm::cl::value_desc("FILE.so"),
                                      llvm::cl::desc("Load custom ops from a library"));
  const auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, "Tenon's pass driver\n", dialects);
  static const absl::StatusOr<tenon::OpRegistry> ops =
      tenon::LoadPlugins({plugins.begin(), plugins.end()});
  if (!ops.ok()) {
    llvm::errs() << ops.status().ToString() << '\n';
    return EXIT_FAILURE;
  }
  dialects.addExtension(
      +[](mlir::MLIRContext*, tenon::tf::TfDialect* dialect) { dialect->set_ops(*ops); });
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, input, output, dialects));
}
