// Instances, and the options that a service loads and runs a model with.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "tenon/model_slot.h"
#include "tenon/op_registry.h"
#include "tests/support/program_builder.h"
#include "tests/support/service.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;
using ::testing::ElementsAre;
using Value = FunctionBuilder::Value;

int64_t Count(const Model& model, int64_t amount) {
  const Tensor input = Tensor::Scalar(amount);
  return *model.Run(*model.FindSignature("count").value(), {&input, 1}).value()[0].data<int64_t>();
}

bool Serves(const Model& model, std::string_view signature, float factor = 1) {
  std::mt19937 random(1);
  const ServiceCall call(signature, 3, random);
  return call.IsRight(model.Run(call.SignatureIn(model), call.inputs).value(), factor);
}

// The names of the ops that a request runs.
std::vector<std::string> OpsRun(const Model& model, std::string_view signature) {
  Profile profile;
  const Tensor input = Vector({1.f});
  EXPECT_OK(model.Run(*model.FindSignature(signature).value(), {&input, 1}, {.profile = &profile}));
  std::vector<std::string> ops;
  ops.reserve(profile.events.size());
  for (const auto& event : profile.events) ops.emplace_back(event.op);
  std::ranges::sort(ops);
  return ops;
}

TEST(Instance, OwnsItsVariablesAndSharesTheRest) {
  std::optional<Model> first = LoadProgram(ServiceProgram()).value();
  EXPECT_EQ(Count(*first, 1), 101);
  const size_t bytes_of_one = first->memory_in_use();
  const Model second = first->NewInstance().value();
  EXPECT_LT(second.memory_in_use(), bytes_of_one + 1000);
  EXPECT_EQ(second.signatures().data(), first->signatures().data());
  EXPECT_EQ(Count(second, 5), 105);
  EXPECT_EQ(Count(*first, 1), 102);
  ASSERT_OK(first->Reset());
  EXPECT_EQ(Count(*first, 0), 100);
  first.reset();
  EXPECT_EQ(Count(second, 0), 105);
  for (std::string_view signature : kServiceSignatures) EXPECT_TRUE(Serves(second, signature));
}

TEST(Instance, HasItsOwnMutableTablesAndRandomStreams) {
  Program program;
  FunctionBuilder f(program, {kInt64});
  const Value table =
      f.Op("MutableHashTableV2", {}, {{"key_dtype", kInt64}, {"value_dtype", kInt64}}, kResource);
  f.Ops("LookupTableInsertV2", {table, f.parameter(0), f.parameter(0)}, {}, {});
  f.ReturnFromMain(
      {f.Op("LookupTableSizeV2", {table}, {}, kInt64),
       f.Op("RandomUniform", {f.Constant(Vector({1}))}, {{"seed", int64_t{7}}}, kFloat32)});
  const auto insert = [](const Model& model, int64_t key) {
    const std::vector<Tensor> outputs = RunMain(model, {Tensor::Scalar(key)}).value();
    return std::pair(*outputs[0].data<int64_t>(), *outputs[1].data<float>());
  };
  const Model model = LoadProgram(program).value();
  const auto at_first = insert(model, 1);
  EXPECT_EQ(insert(model, 2).first, 2);
  EXPECT_EQ(insert(model.NewInstance().value(), 3), at_first);
  ASSERT_OK(model.Reset());
  EXPECT_EQ(insert(model, 4), at_first);
}

TEST(Instance, HasItsOwnTableIfThatIsNotFilledAtLoad) {
  Program program;
  FunctionBuilder f(program, {kInt64});
  const Value table =
      f.Op("HashTableV2", {}, {{"key_dtype", kInt64}, {"value_dtype", kInt64}}, kResource);
  const Value key = f.Constant(Vector<int64_t>({1}));
  f.Ops("LookupTableImportV2", {table, key, f.parameter(0)}, {}, {});
  f.ReturnFromMain({f.Op("LookupTableFindV2", {table, key, f.Scalar(int64_t{-1})}, {}, kInt64)});
  const auto fill = [](const Model& model, int64_t value) {
    return *RunMain(model, {Vector({value})}).value()[0].data<int64_t>();
  };
  const Model model = LoadProgram(program, {.warm_up = {{"", {Vector<int64_t>({9})}}}}).value();
  EXPECT_EQ(fill(model, 5), 5);
  EXPECT_EQ(fill(model, 6), 5);
  EXPECT_EQ(fill(model.NewInstance().value(), 7), 7);
  ASSERT_OK(model.Reset());
  EXPECT_EQ(fill(model, 8), 8);
}

TEST(Variables, LoseNoUpdateAndAreNeverSeenHalfWritten) {
  constexpr int kThreads = 8;
  constexpr int kUpdates = 100'000;
  Program program;
  const auto handle = [](FunctionBuilder& f) {
    return f.Op("VarHandleOp", {}, {{"shared_name", std::string("v")}}, kResource);
  };
  const auto filled = [](int value) {
    return Tensor::FromValues<int>({64}, std::vector(64, value)).value();
  };
  FunctionBuilder init(program, {});
  init.Ops("AssignVariableOp", {handle(init), init.Constant(filled(0))}, {}, {});
  program.initializers = {init.Return({})};
  FunctionBuilder f(program, {kInt32});
  f.Ops("AssignAddVariableOp", {handle(f), f.parameter(0)}, {}, {});
  f.ReturnFromMain({f.Op("ReadVariableOp", {handle(f)}, {}, kInt32)});
  const Model model = LoadProgram(program).value();

  std::atomic<int> torn_reads = 0;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, ones = std::vector{filled(1)}] {
      for (int i = 0; i < kUpdates; ++i) {
        const Tensor seen = RunMain(model, ones).value()[0];
        const auto [least, most] = std::ranges::minmax(seen.values<int>());
        if (least != most) ++torn_reads;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(torn_reads, 0);
  EXPECT_TRUE(Same(RunMain(model, {filled(0)}).value()[0], filled(kThreads * kUpdates)));
}

TEST(WarmUp, LeavesPlansButNoTraceInVariablesOrStatistics) {
  std::mt19937 random(1);
  const ServiceCall batched("batched", 1, random);
  const LoadOptions options{
      .warm_up = {{"dense"}, {"count", {Tensor::Scalar(int64_t{1})}}, {"batched", batched.inputs}}};
  const Model model = LoadProgram(ServiceProgram(), options).value();
  EXPECT_EQ(Count(model, 0), 100);
  EXPECT_EQ(model.batch_stats()[0].admitted, 0);
  for (const ServiceCall& call : {ServiceCall("dense", 1, random), {"batched", 32, random}}) {
    Profile profile;
    ASSERT_OK(model.Run(call.SignatureIn(model), call.inputs, {.profile = &profile}));
    EXPECT_EQ(profile.plan_hits, 1);
    EXPECT_EQ(profile.plan_misses, 0);
  }
  EXPECT_TRUE(FailsWith(LoadProgram(ServiceProgram(), {.warm_up = {{"count", {Vector({1.f})}}}}),
                        kInvalidArgument, "warm-up: count: input \"x0\" must be int64"));
}

TEST(MapFile, SharesTheWeightsAndOutlivesTheFilesName) {
  const std::string path = ::testing::TempDir() + Cat("mapped", getpid(), ".tnb");
  std::ofstream(path, std::ios::binary) << BytesOf(ServiceProgram());
  const Model model = Model::Load(path, {.map_file = true}).value();
  EXPECT_LT(model.memory_in_use(), std::filesystem::file_size(path) / 100);
  std::filesystem::remove(path);
  EXPECT_TRUE(FailsWith(Model::Load(path, {.map_file = true}), kNotFound, path));
  for (std::string_view signature : kServiceSignatures) EXPECT_TRUE(Serves(model, signature));
  std::ofstream(path).close();
  EXPECT_TRUE(FailsWith(Model::Load(path, {.map_file = true}), kDataLoss, "not a .tnb"));
  std::filesystem::remove(path);
}

// Gives Neg(Exp(x)), Sqrt(Exp(x)) and Tanh(x). A stream makes the first two. Floor(x) is checked.
Program ThreeOutputs() {
  Program program;
  FunctionBuilder child(program, {kFloat32, kResource, kResource});
  const Value trunk = child.Op("Exp", {child.parameter(0)});
  child.Emit(Opcode::kPromise, {}, {child.parameter(1), child.Op("Neg", {trunk})});
  child.Emit(Opcode::kPromise, {}, {child.parameter(2), child.Op("Sqrt", {trunk})});
  child.Return({});
  FunctionBuilder callee(program, {kFloat32});
  callee.Return({callee.Op("Tanh", {callee.parameter(0)})});
  FunctionBuilder f(program, {kFloat32});
  const Value x = f.parameter(0);
  const auto cells = f.Emit(Opcode::kAllocateFutures, {}, {}, std::vector(4, kResource));
  const auto done = f.Emit(Opcode::kAsync, {child.id()}, {x, cells[0], cells[1]}, {kResource});
  const Value tanh = f.Emit(Opcode::kCall, {callee.id()}, {x}, {kFloat32})[0];
  f.Ops("Assert", {f.Scalar(true), f.Op("Floor", {x})}, {}, {});
  const auto values = f.Emit(Opcode::kAwait, {}, {cells[2], cells[3]}, {kFloat32, kFloat32});
  f.Emit(Opcode::kAwait, {}, done);
  f.ReturnFromMain({values[0], values[1], tanh});
  return program;
}

TEST(OutputSelection, SkipsWhatOnlyOtherOutputsNeed) {
  const LoadOptions options{.selections = {{"", {"y2", "y1"}, "two"}, {"main", {"y0"}}}};
  const Model model = LoadProgram(ThreeOutputs(), options).value();
  EXPECT_THAT(OpsRun(model, "main"), ElementsAre("Assert", "Exp", "Floor", "Neg"));
  EXPECT_THAT(OpsRun(model, "two"), ElementsAre("Assert", "Exp", "Floor", "Sqrt", "Tanh"));
  const Signature& two = *model.FindSignature("two").value();
  EXPECT_EQ(two.outputs[0].name, "y2");
  const Tensor zero = Vector({0.f});
  const std::vector<Tensor> outputs = model.Run(two, {&zero, 1}).value();
  ASSERT_EQ(outputs.size(), 2);
  EXPECT_TRUE(Same(outputs[0], zero));
  EXPECT_TRUE(Same(outputs[1], Vector({1.f})));
}

TEST(OutputSelection, SkipsABatchThatNobodyReads) {
  const Model model = LoadProgram(ServiceProgram(), {.selections = {{"batched", {}}}}).value();
  std::mt19937 random(1);
  const ServiceCall call("batched", 1, random);
  EXPECT_OK(model.Run(call.SignatureIn(model), call.inputs));
  EXPECT_EQ(model.batch_stats()[0].admitted, 0);
}

TEST(OutputSelection, RefusesUnknownAndRepeatedNames) {
  EXPECT_TRUE(FailsWith(LoadProgram(ThreeOutputs(), {.selections = {{"", {"z"}}}}), kNotFound,
                        "\"z\" is not among the outputs of main: y0, y1, y2"));
  EXPECT_TRUE(FailsWith(LoadProgram(ThreeOutputs(), {.selections = {{"", {"y0"}}, {"", {"y1"}}}}),
                        kInvalidArgument, "\"main\" is taken"));
}

TEST(ModelSlot, GivesNewRequestsTheNewModel) {
  ModelSlot slot(LoadProgram(ServiceProgram(1)).value());
  const Model held = slot.Get();
  slot.Swap(LoadProgram(ServiceProgram(2)).value());
  EXPECT_TRUE(Serves(slot.Get(), "batched", 2));
  EXPECT_TRUE(Serves(held, "batched", 1));
}

#if !defined(__SANITIZE_THREAD__)  // It cannot follow threads after a fork.
TEST(Fork, AChildServesWithItsParentsModel) {
  const Model model = LoadProgram(ServiceProgram()).value();
  const auto serves_all = [&] {
    std::mt19937 random(1);
    return std::ranges::all_of(kServiceSignatures, [&](std::string_view signature) {
      const ServiceCall call(signature, 100, random);
      std::promise<bool> promise;
      std::future<bool> is_right = promise.get_future();
      model.RunAsync(call.SignatureIn(model), call.inputs,
                     [&call, promise = std::move(promise)](const auto& outputs) mutable {
                       promise.set_value(call.IsRight(outputs.value()));
                     },
                     {.start_on_executor = true});
      return is_right.get() && Serves(model, signature);
    });
  };
  ASSERT_TRUE(serves_all());
  const pid_t child = fork();
  if (child == 0) _exit(serves_all() ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

TEST(CheckNumerics, NamesTheFirstNodeEvenWhereThereIsAPlan) {
  Program program;
  FunctionBuilder f(program, {kFloat32, kFloat32});
  f.ReturnFromMain(
      {f.Op("Tanh", {f.Op("AddV2", {f.Op("Log", {f.parameter(0)}), f.parameter(1)})})});
  const Model model = LoadProgram(program).value();
  const auto run = [&](float x, float mask, bool check = true) {
    return RunMain(model, {Vector({1.f, x}), Vector({mask})}, {.check_numerics = check});
  };
  for (int i = 0; i < 3; ++i) EXPECT_OK(run(0, 0, false));
  EXPECT_OK(run(1, -INFINITY));
  EXPECT_TRUE(
      FailsWith(run(0, 0), kInvalidArgument, "(tf.Log): element 1 of result 0 is infinite"));
  EXPECT_TRUE(FailsWith(run(-1, 0), kInvalidArgument, "(tf.Log): element 1 of result 0 is NaN;"));
  EXPECT_TRUE(FailsWith(run(1, NAN), kInvalidArgument, "NaN, which came from an input"));
}

// Its first item cancels the request.
struct SelfCancelling {
  static constexpr int kItems = 1000;

  absl::Status Compute(ComputeContext& c) const {
    c.ParallelFor(kItems, 1e6, [&](int64_t begin, int64_t end, int) {
      cancel.Cancel();
      *items_done += end - begin;
    });
    return absl::OkStatus();
  }
  CancelHandle cancel;
  std::atomic<int64_t>* items_done;
};

TEST(Stopping, ReachesInsideAKernelUnlessThatWritesState) {
  Program program;
  FunctionBuilder f(program, {});
  f.Ops("SelfCancelling", {}, {}, {});
  f.ReturnFromMain({});
  for (const int threads : {1, 2}) {
    for (const Effects effects : {Effects::kReads, Effects::kWrites}) {
      std::atomic<int64_t> items_done = 0;
      const SelfCancelling op{{}, &items_done};
      OpRegistry ops;
      ops.Add("SelfCancelling", "->", op).With(effects);
      ThreadPool pool(2);
      const Model model =
          LoadProgram(program, {.threads = threads, .executor = &pool}, ops).value();
      EXPECT_TRUE(FailsWith(RunMain(model, {}, {.cancel = op.cancel}), kCancelled, "cancelled"));
      EXPECT_EQ(items_done == SelfCancelling::kItems, effects == Effects::kWrites) << items_done;
    }
  }
}

TEST(Queue, RefusesRequestsPastItsLimit) {
  std::vector<absl::Status> outcomes;
  {
    ThreadPool busy(0);
    const Model model =
        LoadProgram(ServiceProgram(), {.executor = &busy, .max_queued_requests = 2}).value();
    for (int i = 0; i < 3; ++i) {
      model.RunAsync(*model.FindSignature("count").value(), {Tensor::Scalar(int64_t{1})},
                     [&](const auto& outputs) { outcomes.push_back(outputs.status()); },
                     {.start_on_executor = true});
    }
  }
  ASSERT_EQ(outcomes.size(), 3);
  EXPECT_TRUE(FailsWith(outcomes[0], kUnavailable, "max_queued_requests"));
  EXPECT_OK(outcomes[1]);
  EXPECT_OK(outcomes[2]);
}

}  // namespace
}  // namespace tenon
