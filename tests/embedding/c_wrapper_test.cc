// What the C API does, through its C++ wrapper.
#include "tenon/c_wrapper.h"

#include <array>
#include <deque>
#include <fstream>
#include <future>
#include <optional>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tenon::c {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

static_assert(DTypeOf<int8_t>() == TENON_INT8 && DTypeOf<int32_t>() == TENON_INT32);
static_assert(DTypeOf<uint16_t>() == TENON_UINT16 && DTypeOf<uint64_t>() == TENON_UINT64);

Model Load(const LoadOptions& options = {}) {
  Result<Model> model = Model::Load("signatures.tnb", options);
  EXPECT_STREQ(model.status.message(), "OK");
  return *std::move(model);
}

std::vector<float> Floats(const tenon_tensor& tensor) {
  const Span<float> values = Values<float>(tensor);
  return {values.begin(), values.end()};
}

int64_t Accumulate(const Model& model, int64_t step) {
  Outputs outputs;
  const Status status =
      model.Run(*model.FindSignature("accumulate"), {Borrow({}, std::array{step})}, outputs);
  return status.ok() ? Values<int64_t>(outputs[0])[0] : -1;
}

constexpr float kOne[] = {1};
constexpr float kTwo[] = {2};

std::future<Result<Outputs>> SendForPairing(const Model& model, const float (&x)[1],
                                            const RunOptions& options = {}) {
  std::promise<Result<Outputs>> promise;
  std::future<Result<Outputs>> answer = promise.get_future();
  model.RunAsync(
      *model.FindSignature("in_pairs"), {Borrow({1}, x)},
      [promise = std::move(promise)](Result<Outputs> got) mutable {
        promise.set_value(std::move(got));
      },
      options);
  return answer;
}

TEST(CWrapper, DescribesSignatures) {
  const Model model = Load();
  EXPECT_EQ(model.signatures().size(), 4);
  const Signature signature = *model.FindSignature();
  EXPECT_STREQ(signature.name(), "serving_default");
  const tenon_tensor_spec ratio = signature.outputs().at(1);
  EXPECT_STREQ(ratio.name, "ratio");
  EXPECT_EQ(ratio.dtype, TENON_FLOAT32);
  ASSERT_EQ(ratio.rank, 1);
  EXPECT_EQ(ratio.shape[0], -1);
  EXPECT_EQ(model.FindSignature("twice")->inputs().at(0).rank, -1);
  EXPECT_EQ(model.FindSignature("thrice").status.code(), TENON_NOT_FOUND);
  EXPECT_GT(model.memory_in_use(), 0);
}

TEST(CWrapper, FindsInputsAndOutputsByName) {
  const Model model = Load();
  const Signature signature = *model.FindSignature();
  EXPECT_EQ(*signature.FindInput("b"), 1);
  EXPECT_EQ(*signature.FindOutput("sum"), 0);
  EXPECT_STREQ(signature.FindInput("sum").status.message(),
               "NOT_FOUND: \"sum\" is not among the inputs of serving_default: a, b");
}

TEST(CWrapper, AnInputKeepsItsShape) {
  const Model model = Load();
  int64_t shape[] = {1};
  const Input one = Borrow(shape, kOne);
  shape[0] = 7;
  Outputs outputs;
  EXPECT_STREQ(model.Run(*model.FindSignature(), {one, one}, outputs).message(), "OK");
}

TEST(CWrapper, OnlyAnInputWithADefaultMayBeLeftOut) {
  const Model model = Load();
  const Signature accumulate = *model.FindSignature("accumulate");
  const Signature twice = *model.FindSignature("twice");
  EXPECT_TRUE(accumulate.inputs().at(0).has_default);
  EXPECT_FALSE(twice.inputs().at(0).has_default);
  Outputs outputs;
  ASSERT_STREQ(model.Run(accumulate, {Input()}, outputs).message(), "OK");
  EXPECT_EQ(Values<int64_t>(outputs[0])[0], 103);
  EXPECT_EQ(model.Run(twice, {Input()}, outputs).code(), TENON_INVALID_ARGUMENT);
}

TEST(CWrapper, SaysToCompileASavedModel) {
  const auto says_to_compile = HasSubstr("`tenon compile` makes a .tnb");
  EXPECT_THAT(Model::Load(".").status.message(), says_to_compile);
  EXPECT_THAT(Model::LoadFromMemory("\x08\x01").status.message(), says_to_compile);
}

TEST(CWrapper, AModelThatFailedToLoadFailsToRun) {
  const Result<Model> model = Model::Load("absent.tnb");
  EXPECT_EQ(model.status.code(), TENON_NOT_FOUND);
  Outputs outputs;
  EXPECT_EQ(model->Run(*model->FindSignature(), {}, outputs).code(), TENON_INVALID_ARGUMENT);
  EXPECT_EQ(SendForPairing(*model, kOne).get().status.code(), TENON_INVALID_ARGUMENT);
  EXPECT_EQ(Values<float>(outputs[0]).size(), 0);
}

TEST(CWrapper, OutputsMayBeTheNextInputs) {
  const Model model = Load();
  for (const int64_t size : {0, 2, 1000}) {  // Few elements lie inside their tensor.
    const std::vector<float> ones(size, 1);
    const Input one = Borrow({size}, ones);
    Outputs outputs;
    for (int i = 0; i < 5; ++i) {
      ASSERT_TRUE(
          model.Run(*model.FindSignature(), {i == 0 ? one : Input(outputs[0]), one}, outputs).ok());
    }
    EXPECT_EQ(Floats(outputs[0]), std::vector<float>(size, 6));
    EXPECT_EQ(Floats(outputs[1]), std::vector<float>(size, 5));
  }
}

TEST(CWrapper, StringsAreAnyBytesAndOutliveTheModel) {
  Outputs outputs;
  {
    std::ifstream file("signatures.tnb", std::ios::binary);
    const Model model = *Model::LoadFromMemory(std::string(std::istreambuf_iterator(file), {}));
    const Signature twice = *model.FindSignature("twice");
    const tenon_string texts[] = {{"a\0", 2}, {nullptr, 0}};
    ASSERT_TRUE(model.Run(twice, {Borrow({2, 1}, texts)}, outputs).ok());
    ASSERT_TRUE(model.Run(twice, {outputs[0]}, outputs).ok());
  }
  EXPECT_EQ(outputs[0].rank, 2);
  const Span<tenon_string> texts = Values<tenon_string>(outputs[0]);
  ASSERT_EQ(texts.size(), 2);
  EXPECT_EQ(Text(texts[0]), std::string_view("a\0a\0a\0a\0", 8));
  EXPECT_EQ(Text(texts[1]), "");
}

TEST(CWrapper, InstancesOwnTheirVariables) {
  const int64_t step[] = {7};
  const tenon_tensor input = {TENON_INT64, 0, nullptr, step, sizeof step};
  const tenon_warm_up warm_up = {"accumulate", &input, 1};
  LoadOptions options;
  options.map_file = 1;
  options.warm_ups = &warm_up;
  options.num_warm_ups = 1;
  const Model model = Load(options);
  EXPECT_EQ(Accumulate(model, 1), 101);
  const Model other = *model.NewInstance();
  EXPECT_EQ(Accumulate(other, 5), 105);
  EXPECT_TRUE(model.Reset().ok());
  EXPECT_EQ(Accumulate(model, 0), 100);
  EXPECT_EQ(Accumulate(other, 0), 105);
}

TEST(CWrapper, SelectsOutputsAndChecksNumerics) {
  const char* const sum = "sum";
  const tenon_selection selection = {nullptr, &sum, 1, "only_sum"};
  LoadOptions options;
  options.selections = &selection;
  options.num_selections = 1;
  const Model model = Load(options);
  RunOptions checked;
  checked.check_numerics = 1;
  const float zero[] = {0};
  const Input inputs[] = {Borrow({1}, kOne), Borrow({1}, zero)};
  Outputs outputs;
  EXPECT_FALSE(model.Run(*model.FindSignature(), inputs, outputs, checked).ok());
  EXPECT_STREQ(model.Run(*model.FindSignature("only_sum"), inputs, outputs).message(), "OK");
  EXPECT_EQ(outputs.size(), 1);
  EXPECT_THAT(Floats(outputs[0]), ElementsAre(1));
}

TEST(CWrapper, BatchesAsyncRequests) {
  const Model model = Load();
  auto first = SendForPairing(model, kOne);
  auto second = SendForPairing(model, kTwo);
  EXPECT_THAT(Floats((*first.get())[0]), ElementsAre(-1));
  EXPECT_THAT(Floats((*second.get())[0]), ElementsAre(-2));
  EXPECT_THAT(*model.BatchStats("mine"), HasSubstr("model=\"mine\""));
}

TEST(CWrapper, TheHostSetsOrDisablesBatching) {
  const char* const setting = "batch_timeout_micros=1";
  LoadOptions hurried;
  hurried.batching_settings = &setting;
  hurried.num_batching_settings = 1;
  LoadOptions unbatched;
  unbatched.disable_batching = 1;
  RunOptions limited;
  limited.timeout_micros = 30'000'000;
  for (const LoadOptions& options : {hurried, unbatched}) {
    const Model model = Load(options);
    EXPECT_THAT(Floats((*SendForPairing(model, kOne, limited).get())[0]), ElementsAre(-1));
  }
}

TEST(CWrapper, StopsAWaitingRequest) {
  const Model model = Load();
  const Canceller canceller = *Canceller::Create();
  RunOptions options;
  options.canceller = canceller.get();
  auto cancelled = SendForPairing(model, kOne, options);
  EXPECT_TRUE(canceller.Cancel().ok());
  EXPECT_EQ(cancelled.get().status.code(), TENON_CANCELLED);
  options = {};
  options.timeout_micros = 1000;
  EXPECT_EQ(SendForPairing(model, kOne, options).get().status.code(), TENON_DEADLINE_EXCEEDED);
}

TEST(CWrapper, SwappingOrFreeingAModelAnswersItsRequests) {
  ModelSlot slot = *ModelSlot::Create(Load());
  EXPECT_EQ(Accumulate(*slot.Get(), 1), 101);
  auto swapped = SendForPairing(*slot.Get(), kOne);
  EXPECT_TRUE(slot.Swap(Load()).ok());
  EXPECT_THAT(Floats((*swapped.get())[0]), ElementsAre(-1));
  EXPECT_EQ(Accumulate(*slot.Get(), 0), 100);

  auto freed = SendForPairing(Load(), kTwo);
  EXPECT_THAT(Floats((*freed.get())[0]), ElementsAre(-2));
}

TEST(CWrapper, RunsOnTheHostsThreads) {
  std::deque<tenon_task*> tasks;
  const tenon_post_function post = [](void* queue, tenon_task* task) {
    static_cast<std::deque<tenon_task*>*>(queue)->push_back(task);
  };
  LoadOptions options;
  ASSERT_TRUE(Status(tenon_executor_create(post, &tasks, 1, &options.executor)).ok());
  RunOptions queued;
  queued.start_on_executor = 1;
  std::optional<Result<Outputs>> answer;
  {
    const Model model = Load(options);
    const tenon_string text[] = {{"ab", 2}};
    model.RunAsync(
        *model.FindSignature("twice"), {Borrow({}, text)},
        [&](Result<Outputs> got) { answer = std::move(got); }, queued);
    EXPECT_FALSE(answer);
    std::thread([&] {
      for (; !tasks.empty(); tasks.pop_front()) EXPECT_TRUE(Status(tenon_task_run(tasks[0])).ok());
    }).join();
  }
  tenon_executor_free(options.executor);
  ASSERT_TRUE(answer && answer->ok());
  EXPECT_EQ(Text(Values<tenon_string>((**answer)[0])[0]), "abab");
}

}  // namespace
}  // namespace tenon::c
