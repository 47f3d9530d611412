#include "tests/batching/harness.h"

#include <algorithm>

#include "ops/batching/batch_function.h"

namespace tenon {
namespace {

struct Body {
  void Start(const AsyncContext& context) const { run(context); }
  std::function<void(const AsyncContext&)> run;
};

FunctionBuilder::Values StartAndAwait(FunctionBuilder& f, const std::string& op, int num_inputs,
                                      Attributes attributes) {
  FunctionBuilder::Values inputs;
  inputs.reserve(num_inputs);
  for (int i = 0; i < num_inputs; ++i) inputs.push_back(f.parameter(i));
  const auto futures =
      f.Ops(op, inputs, std::move(attributes), {DType::kInt32}, Opcode::kAsyncExecuteOp);
  return f.Emit(Opcode::kAwait, {}, futures, {DType::kInt32});
}

}  // namespace

void PrintTo(const Seen& seen, std::ostream* out) {
  *out << ::testing::PrintToString(seen.rows) << " at " << seen.micros;
}

absl::Status BatchingTest::TryLoad(const std::vector<Attributes>& ops, int num_inputs,
                                   const BatchingOptions& options) {
  TearDown();
  Program program;
  const std::vector<DType> types(num_inputs, DType::kInt32);
  FunctionBuilder body(program, types);
  body.Return(StartAndAwait(body, "Body", num_inputs, {}));
  for (Attributes attributes : ops) {
    // The first attribute of a name counts.
    attributes.insert(attributes.end(), {{"f", FunctionId{body.id()}},
                                         {"num_batch_threads", int64_t{1}},
                                         {"max_batch_size", int64_t{4}},
                                         {"batch_timeout_micros", kT},
                                         {"_has_side_effects", false}});
    FunctionBuilder main(program, types);
    main.ReturnFromMain(StartAndAwait(main, "BatchFunction", num_inputs, attributes));
  }
  OpRegistry registry;
  RegisterBatchFunction(registry, *this, Concurrency());
  registry.Add("Body", "int32... -> int32", Body{[this](const AsyncContext& c) { RunBody(c); }});
  TENON_ASSIGN_OR_RETURN(
      model_,
      LoadProgram(program, {.threads = 1, .executor = this, .batching = options}, registry));
  return absl::OkStatus();
}

const Reply& BatchingTest::Send(std::vector<Tensor> inputs, const RunOptions& options, int op) {
  Reply& reply = replies_.emplace_back();
  const auto done = [&reply](Answer answer) {
    EXPECT_FALSE(reply.answer) << "answered twice";
    reply.answer = std::move(answer);
  };
  model_->RunAsync(model_->signatures()[op], std::move(inputs), done, options);
  Settle();
  return reply;
}

const Reply& BatchingTest::Send(const Rows& rows, const RunOptions& options, int op) {
  return Send(std::vector{Tensor::FromValues<int>({std::ssize(rows)}, std::span(rows)).value()},
              options, op);
}

void BatchingTest::AdvanceTo(int64_t micros) {
  for (Settle(); micros_ < micros; Settle()) ++micros_;
}

void BatchingTest::FinishSlowBatch() {
  ASSERT_FALSE(slow_batches_.empty());
  const AsyncContext batch = slow_batches_.front();
  slow_batches_.pop_front();
  FinishBody(batch);
  Settle();
}

void BatchingTest::Settle() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (due_.empty() || due_.begin()->first > Now()) return;
    auto work = due_.extract(due_.begin());
    lock.unlock();
    work.mapped()();
  }
}

void BatchingTest::TearDown() {
  model_.reset();
  Settle();
  while (!slow_batches_.empty()) FinishSlowBatch();
  for (const Reply& reply : replies_) EXPECT_TRUE(reply.answer) << "never answered";
  replies_.clear();
  due_.clear();
  seen_.clear();
  micros_ = 0;
}

void BatchingTest::CallAt(Instant time, batching::Task&, Task work) {
  const std::lock_guard lock(mutex_);
  due_.emplace(time, std::move(work));
}

void BatchingTest::Post(Task task) {
  const std::lock_guard lock(mutex_);
  due_.emplace(Instant::min(), std::move(task));
}

void BatchingTest::RunBody(const AsyncContext& context) {
  seen_.push_back({micros_, ValuesOf<int>(context.inputs()[0])});
  if (slow_) {
    slow_batches_.push_back(context);
  } else {
    FinishBody(context);
  }
}

void BatchingTest::FinishBody(const AsyncContext& context) {
  Tensor result = context.inputs()[0];
  if (poison_ && std::ranges::count(result.values<int>(), *poison_) > 0) {
    return context.Finish(OutOfRange("row ", *poison_, " is poison"));
  }
  if (context.inputs().back().rank() == 0)
    result = Apply("AddV2", {result, context.inputs().back()});
  context.Finish(std::vector{transform_ ? transform_(result) : result});
}

}  // namespace tenon
