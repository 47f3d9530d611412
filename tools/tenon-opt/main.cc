// tenon-opt: runs the compiler's passes one at a time.
#include <set>

#include "compiler/check/check.h"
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

using Step = absl::Status (*)(mlir::ModuleOp);

absl::Status ImportAlone(mlir::ModuleOp module) { return Import(module); }

// What the import and the earlier passes would have seen to. A pass that has one of TensorFlow's
// names also takes the input that TensorFlow's does.
std::vector<Step> StepsBefore(const Pass& pass) {
  const Step normalize = [](mlir::ModuleOp module) {
    Normalize(module);
    return absl::OkStatus();
  };
  const Step merge_properties = [](mlir::ModuleOp module) {
    MergeProperties(module);
    return absl::OkStatus();
  };
  if (pass.run == ImportAlone) return {};
  if (pass.run == LowerToMlrt) return {normalize, CheckStructure, Outline, LowerLoops};
  if (pass.run == WhileToMapFn) {
    return {normalize, CheckStructure, CheckOps, Inline, Simplify, OptimizeLoops};
  }
  if (std::ranges::count(LoweringPasses(), pass.run, &Pass::run) > 0) {
    return {merge_properties, CheckStructure};
  }
  return {normalize, CheckStructure, CheckOps};
}

class Adapter : public mlir::PassWrapper<Adapter, mlir::OperationPass<mlir::ModuleOp>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Adapter)

  explicit Adapter(const compiler::Pass& pass) : pass_(pass) {
    if (pass.flag != "tf-mlrt-parallelization") return;
    cost_threshold_.emplace(*this, "tfrt-cost-threshold",
                            llvm::cl::desc("The least work, in nanoseconds, that gets a stream"));
  }
  Adapter(const Adapter& other) : Adapter(other.pass_) {}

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
    for (const Step step : StepsBefore(pass_)) TENON_RETURN_IF_ERROR(step(module));
    TENON_RETURN_IF_ERROR(cost_threshold_ && cost_threshold_->hasValue()
                              ? CutStreams(module, cost_threshold_->getValue())
                              : pass_.run(module));
    for (FuncOp function : module.getOps<FuncOp>()) {
      if (!function.isExternal()) UpdateType(function);
    }
    return absl::OkStatus();
  }

  compiler::Pass pass_;
  std::optional<Option<int64_t>> cost_threshold_;
};

void RegisterPasses() {
  std::set<std::string_view> registered;
  const auto add = [&](const Pass& pass) {
    if (!registered.insert(pass.flag).second) return;
    mlir::registerPass([=] { return std::make_unique<Adapter>(pass); });
  };
  add({"tenon-import", When::kAlways, ImportAlone,
       "Flatten graphs, name signatures and check ops"});
  llvm::for_each(TfPasses(), add);
  llvm::for_each(LoweringPasses(), add);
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
