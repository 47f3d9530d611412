// Cuts each function into streams that may run at the same time.
//
// Every op hangs under the one it needs that has the dearest path from the entry, which makes a
// tree. At a fork the dearest subtree goes on in the same stream, and the others get streams of
// their own if they are worth it. A stream keeps its ops in the function's order and waits only for
// earlier ones, so streams cannot deadlock.
#include <limits>

#include "compiler/dialects/mlrt.h"
#include "compiler/ir/ops.h"
#include "compiler/lower/costs.h"
#include "compiler/lower/dependencies.h"
#include "compiler/lower/lower.h"
#include "llvm/ADT/MapVector.h"

namespace tenon::compiler {
namespace {

constexpr int kEntry = -1;  // The parent of the steps that need no other.
constexpr int kRoot = 0;    // The stream that stays in the function.
constexpr double kDefaultThreshold = OpEnvironment::kNanosPerReport;

struct Assignment {
  std::vector<int> stream_of;     // By step.
  std::vector<int> launch_after;  // By stream: a step of the root, or kEntry.
};

// One large kernel shares itself among the threads, each of which then reads the rows that it wrote
// in the op before. As a stream it would only split the plan.
bool IsOneLargeKernel(mlir::Operation* op, double own_cost, double subtree_cost) {
  return DefOf(op) != nullptr && DefOf(op)->kind() == OpKind::kPlanned &&
         own_cost >= kDefaultThreshold && subtree_cost - own_cost < kDefaultThreshold;
}

// A threshold that the user has chosen is the only rule.
Assignment AssignStreams(const std::vector<Step>& steps, Costs& costs,
                         std::optional<int64_t> chosen_threshold) {
  const double threshold =
      chosen_threshold ? static_cast<double>(*chosen_threshold) : kDefaultThreshold;
  const int count = static_cast<int>(steps.size());
  std::vector<double> weight(count);  // Of a step, and later of what stays with it.
  std::vector<double> path(count);
  std::vector<int> parent(count, kEntry);
  std::vector<llvm::SmallVector<int, 2>> children(count + 1);  // From kEntry on.
  for (int i = 0; i < count; ++i) {
    for (int needed : llvm::concat<const int>(steps[i].producers, steps[i].after)) {
      if (parent[i] == kEntry || path[needed] > path[parent[i]]) parent[i] = needed;
    }
    weight[i] = costs.Of(steps[i].op);
    path[i] = weight[i] + (parent[i] == kEntry ? 0 : path[parent[i]]);
    children[parent[i] + 1].push_back(i);
  }

  const std::vector<double> own = weight;
  Assignment assignment{std::vector<int>(count, kRoot), {kEntry}};
  for (int fork = count - 1; fork >= kEntry; --fork) {
    llvm::SmallVector<int, 2>& subtrees = children[fork + 1];
    if (subtrees.empty()) continue;
    std::ranges::sort(subtrees, {}, [&](int i) { return std::pair(-weight[i], i); });
    double kept = weight[subtrees.front()];
    double packed = 0;
    llvm::SmallVector<int> pack;
    for (int subtree : llvm::drop_begin(subtrees)) {
      if (!chosen_threshold && fork != kEntry &&
          IsOneLargeKernel(steps[subtree].op, own[subtree], weight[subtree])) {
        kept += weight[subtree];
        continue;
      }
      pack.push_back(subtree);
      packed += weight[subtree];
      if (kept < threshold || packed < threshold) continue;
      for (int member : std::exchange(pack, {})) {
        assignment.stream_of[member] = static_cast<int>(assignment.launch_after.size());
      }
      assignment.launch_after.push_back(fork);
      packed = 0;
    }
    if (fork != kEntry) weight[fork] += kept + packed;
  }
  for (int i = 0; i < count; ++i) {
    int& stream = assignment.stream_of[i];
    if (stream == kRoot && parent[i] != kEntry) stream = assignment.stream_of[parent[i]];
  }
  // The root launches them all. An outer stream was numbered after those inside it.
  for (int& step : llvm::reverse(assignment.launch_after)) {
    if (step != kEntry && assignment.stream_of[step] != kRoot) {
      step = assignment.launch_after[assignment.stream_of[step]];
    }
  }
  return assignment;
}

class StreamCutter {
 public:
  StreamCutter(FuncOp function, std::vector<Step> steps, Assignment assignment)
      : function_(function),
        builder_(function),
        steps_(std::move(steps)),
        stream_of_(std::move(assignment.stream_of)),
        launch_after_(std::move(assignment.launch_after)),
        members_(launch_after_.size()) {
    // The return needs its operands as any step does.
    steps_.push_back({&function.front().back()});
    stream_of_.push_back(kRoot);
    for (int i = 0; i < std::ssize(steps_); ++i) positions_[steps_[i].op] = i;
  }

  void Run(mlir::SymbolTable& symbols) {
    FindCrossings();
    builder_.setInsertionPointToStart(&function_.front());
    Allocate<tf_mlrt::AllocateFuturesOp>(values_);
    Allocate<mlrt::AllocateControlFuturesOp>(signals_);
    mlir::Operation* last_at_entry = builder_.getInsertionPoint()->getPrevNode();
    for (int i = 0; i < std::ssize(steps_); ++i) Connect(i);

    mlir::Operation* end = steps_.back().op;
    for (int stream = 1; stream < std::ssize(members_); ++stream) {
      const int after = launch_after_[stream];
      const mlir::Value handle =
          Launch(stream, after == kEntry ? last_at_entry : steps_[after].op, symbols);
      builder_.setInsertionPoint(end);
      mlrt::AwaitHandleOp::create(builder_, function_.getLoc(), handle);
    }
  }

 private:
  struct Channel {
    mlir::Value promise;
    mlir::Value future;
  };

  // Whether a step of `stream` has to wait for `step`, which a launch would otherwise follow.
  bool Crosses(int step, int stream) const {
    return stream_of_[step] != stream &&
           (stream_of_[step] != kRoot || step > launch_after_[stream]);
  }

  bool Crosses(mlir::Value value, int stream) const {
    const auto producer = positions_.find(value.getDefiningOp());
    return producer != positions_.end() && Crosses(producer->second, stream);
  }

  void FindCrossings() {
    for (const auto [step, stream] : llvm::zip(steps_, stream_of_)) {
      for (mlir::Value operand : step.op->getOperands()) {
        if (Crosses(operand, stream)) values_[operand];
      }
      for (int earlier : step.after) {
        if (Crosses(earlier, stream)) signals_[earlier];
      }
    }
  }

  template <typename AllocateOp, typename Channels>
  void Allocate(Channels& channels) {
    if (channels.empty()) return;
    llvm::SmallVector<mlir::Type> types(channels.size(), builder_.getType<mlrt::PromiseType>());
    types.append(channels.size(), builder_.getType<mlrt::FutureType>());
    auto op = AllocateOp::create(builder_, function_.getLoc(), types, mlir::ValueRange());
    for (auto [entry, promise, future] : llvm::zip(channels, op.getPromises(), op.getFutures())) {
      entry.second = {promise, future};
    }
  }

  // Puts the step's awaits before it and its promises after it.
  void Connect(int position) {
    const Step& step = steps_[position];
    const int stream = stream_of_[position];
    const mlir::Location at = step.op->getLoc();
    llvm::SmallVector<mlir::Operation*>& members = members_[stream];
    builder_.setInsertionPoint(step.op);
    for (int earlier : step.after) {
      if (!Crosses(earlier, stream)) continue;
      const mlir::Value future = signals_[earlier].future;
      if (awaited_.try_emplace({future, stream}).second) {
        members.push_back(mlrt::AwaitControlOp::create(builder_, at, future));
      }
    }
    for (mlir::OpOperand& operand : step.op->getOpOperands()) {
      if (!Crosses(operand.get(), stream)) continue;
      const mlir::Value future = values_[operand.get()].future;
      mlir::Value& local = awaited_[{future, stream}];
      if (!local) {
        local = tf_mlrt::TfAwaitOp::create(builder_, at, operand.get().getType(), future);
        members.push_back(local.getDefiningOp());
      }
      operand.set(local);
    }
    members.push_back(step.op);
    builder_.setInsertionPointAfter(step.op);
    for (mlir::Value result : step.op->getResults()) {
      if (!values_.contains(result)) continue;
      members.push_back(
          tf_mlrt::TfPromiseOp::create(builder_, at, values_[result].promise, result));
    }
    if (signals_.contains(position)) {
      members.push_back(mlrt::PromiseControlOp::create(builder_, at, signals_[position].promise));
    }
  }

  // Moves the stream's ops into a function, and starts that after `previous`, or else first.
  mlir::Value Launch(int stream, mlir::Operation* previous, mlir::SymbolTable& symbols) {
    FuncOp callee =
        AddFunction(symbols, function_.getName() + "_stream_" + llvm::Twine(stream), function_);
    mlir::Block& block = callee.front();
    for (mlir::Operation* op : members_[stream]) op->moveBefore(&block, block.end());
    builder_.setInsertionPointToEnd(&block);
    mlir::func::ReturnOp::create(builder_, function_.getLoc());
    CopyConstantsInto(callee);
    const llvm::SmallVector<mlir::Value> arguments = InputsOf(callee);
    PassAsArguments(arguments, callee);
    UpdateType(callee);

    builder_.setInsertionPointToStart(&function_.front());
    if (previous != nullptr) builder_.setInsertionPointAfter(previous);
    return mlrt::AsyncOp::create(builder_, function_.getLoc(),
                                 builder_.getType<mlrt::AsyncHandleType>(), arguments,
                                 callee.getName());
  }

  FuncOp function_;
  mlir::OpBuilder builder_;
  std::vector<Step> steps_;
  std::vector<int> stream_of_;
  std::vector<int> launch_after_;
  std::vector<llvm::SmallVector<mlir::Operation*>> members_;  // By stream, in order.
  llvm::DenseMap<mlir::Operation*, int> positions_;
  llvm::MapVector<mlir::Value, Channel> values_;
  llvm::MapVector<int, Channel> signals_;                             // By step.
  llvm::DenseMap<std::pair<mlir::Value, int>, mlir::Value> awaited_;  // By future and stream.
};

std::optional<int64_t> ThresholdOf(FuncOp function) {
  for (mlir::Operation* scope : {function.getOperation(), function->getParentOp()}) {
    if (const auto threshold = scope->getAttrOfType<mlir::IntegerAttr>(kCostThreshold)) {
      return threshold.getValue().getLimitedValue(std::numeric_limits<int64_t>::max());
    }
  }
  return std::nullopt;
}

bool IsCuttable(FuncOp function) {
  return !function.isExternal() && llvm::none_of(function.front(), [](mlir::Operation& op) {
    return op.getNumRegions() > 0 || llvm::isa<mlrt::AsyncOp>(op);
  });
}

}  // namespace

absl::Status CutStreams(mlir::ModuleOp module, std::optional<int64_t> cost_threshold) {
  mlir::SymbolTable symbols(module);
  CallEffects effects(symbols);
  Costs costs(symbols);
  // What a map calls may not suspend.
  llvm::SetVector<mlir::Operation*> mapped;
  module.walk([&](tf_mlrt::TfMapFnOp map) { mapped.insert(map); });
  AddCallees(symbols, mapped);
  // Callees are judged as they were, so nothing is cut until all is decided.
  std::vector<StreamCutter> cutters;
  for (FuncOp function : llvm::make_filter_range(module.getOps<FuncOp>(), IsCuttable)) {
    if (mapped.contains(function)) continue;
    std::vector<Step> steps = StepsOf(function, effects);
    Assignment assignment =
        AssignStreams(steps, costs, cost_threshold ? cost_threshold : ThresholdOf(function));
    if (assignment.launch_after.size() > 1) {
      cutters.emplace_back(function, std::move(steps), std::move(assignment));
    }
  }
  for (StreamCutter& cutter : cutters) cutter.Run(symbols);
  EraseUnusedConstants(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
