// What a host can set and see.
#include <future>

#include "tests/batching/harness.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum absl::StatusCode;
using enum DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Host = BatchingTest;

TEST_F(Host, OverridesAttributesAndTheAllowedSizesFollow) {
  const Attributes model = {{"allowed_batch_sizes", std::vector<int64_t>{2, 4}}};
  ASSERT_OK(TryLoad({model}, 1, {.overrides = {{"max_batch_size", int64_t{3}}}}));
  Send({1, 2, 3});
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2, 3}}));
  EXPECT_TRUE(FailsWith(TryLoad({model}, 1, {.overrides = {{"max_size", int64_t{3}}}}),
                        kInvalidArgument, "max_batch_size"));
  EXPECT_TRUE(FailsWith(TryLoad({model}, 1, {.overrides = {{"max_batch_size", true}}}),
                        kInvalidArgument, "is not an integer"));
}

TEST_F(Host, TurnsBatchingOff) {
  ASSERT_OK(TryLoad({{}}, 1, {.enabled = false}));
  EXPECT_EQ(Send({1, 2, 3, 4, 5}).rows(), (Rows{1, 2, 3, 4, 5}));
  EXPECT_TRUE(model_->batch_stats().empty());
}

TEST_F(Host, SeesStatisticsAlsoAsPrometheusText) {
  Load({{"allowed_batch_sizes", std::vector<int64_t>{4}},
        {"max_enqueued_batches", int64_t{1}},
        {"shared_name", std::string("a \"b\"")}});
  Send({1, 2, 3});
  Send({4, 5});
  EXPECT_EQ(model_->batch_stats()[0].queued_rows, 3);
  AdvanceTo(kT);
  const std::vector<BatchStats> stats = model_->batch_stats();
  EXPECT_EQ(stats[0].queued_rows, 0);
  EXPECT_EQ(stats[0].admitted, 1);
  EXPECT_EQ(stats[0].refused, 1);
  EXPECT_EQ(stats[0].batch_rows.Mean(), 3);
  EXPECT_EQ(stats[0].padding_rows.Mean(), 1);
  EXPECT_EQ(stats[0].queue_micros.Mean(), kT);
  const std::string labels = R"({model="m",container="",shared_name="a \"b\"",queue="")";
  const std::string text = PrometheusText(stats, "m");
  EXPECT_THAT(text, HasSubstr("\ntenon_batch_refused_total" + labels + "} 1\n"));
  EXPECT_THAT(text, HasSubstr("\ntenon_batch_rows_bucket" + labels + ",le=\"2\"} 0\n"));
  EXPECT_THAT(text, HasSubstr("\ntenon_batch_rows_bucket" + labels + ",le=\"4\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("\ntenon_batch_queue_seconds_sum" + labels + "} 0.003\n"));
}

TEST(WholeFunction, IsBatchedOnlyIfThatIsSafeOrTheHostInsists) {
  Program program;
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain({main.Op("Neg", {main.parameter(0)})});
  LoadOptions options{.batching = {.signatures = {"main"}}};
  EXPECT_TRUE(
      FailsWith(LoadProgram(program, options), kFailedPrecondition, "assume_independent_rows"));
  options.batching.assume_independent_rows = true;
  EXPECT_OK(LoadProgram(program, options));

  options.batching.assume_independent_rows = false;
  program.entry_points[0].rows_independent = true;
  const Model model = LoadProgram(program, options).value();
  const Rows rows(100, 7);
  const Tensor answer =
      RunMain(model, {Tensor::FromValues<int>({100}, std::span(rows)).value()}).value()[0];
  EXPECT_EQ(ValuesOf<int>(answer), Rows(100, -7));
  EXPECT_EQ(model.batch_stats()[0].batch_rows.count, 2);

  program.entry_points[0].inputs[0].shape = Shape{1};
  EXPECT_TRUE(FailsWith(LoadProgram(program, options), kInvalidArgument, "first size is not free"));
}

FunctionBuilder::Values BatchCall(FunctionBuilder& f, uint32_t body) {
  const Attributes attributes = {{"f", FunctionId{body}},
                                 {"shared_name", std::string("one")},
                                 {"num_batch_threads", int64_t{1}},
                                 {"max_batch_size", int64_t{4}},
                                 {"batch_timeout_micros", int64_t{100}}};
  const auto futures =
      f.Ops("BatchFunction", {f.parameter(0)}, attributes, {kInt32}, Opcode::kAsyncExecuteOp);
  return f.Emit(Opcode::kAwait, {}, futures, {kInt32});
}

TEST(BlockedCaller, FinishesNestedBatchesOnItsOwnThread) {
  Program program;
  FunctionBuilder inner(program, {kInt32});
  inner.Return({inner.Op("Neg", {inner.parameter(0)})});
  FunctionBuilder outer(program, {kInt32});
  outer.Return(BatchCall(outer, inner.id()));
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain(BatchCall(main, outer.id()));
  ThreadPool stalled(0);
  const Model model = LoadProgram(program, {.threads = 1, .executor = &stalled}).value();
  EXPECT_TRUE(Same(RunMain(model, {Vector({5})}).value()[0], Vector({-5})));
  EXPECT_EQ(stalled.posted(), 0);
}

// Batches -x, beside or before a loop that runs while its second input is true.
Model BatchAndLoop(bool loop_waits_for_batch, Executor& executor) {
  Program program;
  FunctionBuilder body(program, {kInt32});
  body.Return({body.Op("Neg", {body.parameter(0)})});
  FunctionBuilder trip(program, {});
  trip.Return({trip.Scalar(true)});
  FunctionBuilder main(program, {kInt32, kBool});
  const Attributes attributes = {{"f", FunctionId{body.id()}},
                                 {"num_batch_threads", int64_t{1}},
                                 {"max_batch_size", int64_t{loop_waits_for_batch ? 2 : 4}},
                                 {"batch_timeout_micros", int64_t{20'000}}};
  const auto futures =
      main.Ops("BatchFunction", {main.parameter(0)}, attributes, {kInt32}, Opcode::kAsyncExecuteOp);
  if (loop_waits_for_batch) main.Emit(Opcode::kAwait, {}, futures);
  main.Emit(Opcode::kWhile, {trip.id()}, {main.parameter(1)});
  main.ReturnFromMain(main.Emit(Opcode::kAwait, {}, futures, {kInt32}));
  return LoadProgram(program, {.executor = &executor}).value();
}

TEST(Neighbor, AnEndlessOneHoldsUpNeitherTheBatchNorItsAnswers) {
  for (const bool loop_waits_for_batch : {false, true}) {
    ThreadPool pool(2);
    const Model model = BatchAndLoop(loop_waits_for_batch, pool);
    const CancelHandle cancel;
    std::promise<absl::StatusCode> endless;
    model.RunAsync(model.signatures()[0], {Vector({1}), Tensor::Scalar(true)},
                   [&](const Answer& answer) { endless.set_value(answer.status().code()); },
                   {.cancel = cancel, .start_on_executor = true});
    while (model.batch_stats()[0].admitted == 0) std::this_thread::yield();
    std::promise<Rows> brief;
    model.RunAsync(
        model.signatures()[0], {Vector({2}), Tensor::Scalar(false)},
        [&](const Answer& answer) { brief.set_value(ValuesOf<int>(answer.value()[0])); });
    EXPECT_EQ(brief.get_future().get(), Rows{-2});
    cancel.Cancel();
    EXPECT_EQ(endless.get_future().get(), kCancelled);
  }
}

TEST(BlockedCaller, RunsABatchThatACallbackOpenedOnABusyExecutor) {
  ThreadPool stalled(0);
  const Model model = BatchAndLoop(false, stalled);
  model.RunAsync(model.signatures()[0], {Vector({1}), Tensor::Scalar(false)},
                 [](const Answer& answer) { EXPECT_OK(answer); });
  EXPECT_TRUE(Same(RunMain(model, {Vector({2}), Tensor::Scalar(false)}).value()[0], Vector({-2})));
}

TEST(BlockedCaller, ItsDeadlineStopsABatchThatNobodyElseWants) {
  Program program;
  FunctionBuilder trip(program, {kInt32});
  trip.Return({trip.parameter(0), trip.Scalar(true)});
  FunctionBuilder endless(program, {kInt32});
  endless.Return(endless.Emit(Opcode::kWhile, {trip.id()},
                              {endless.Scalar(true), endless.parameter(0)}, {kInt32}));
  FunctionBuilder main(program, {kInt32});
  main.ReturnFromMain(BatchCall(main, endless.id()));
  const RunOptions options{.deadline = absl::Now() + absl::Milliseconds(5)};
  EXPECT_EQ(RunMain(LoadProgram(program).value(), {Vector({5})}, options).status().code(),
            kDeadlineExceeded);
}

}  // namespace
}  // namespace tenon
