// What the C functions refuse. c_wrapper_test.cc tests what they do.
#include "tenon/c_api.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Said(tenon_status* status) {
  std::string message = tenon_status_message(status);
  tenon_status_free(status);
  return message;
}

void Ignore(void*, tenon_status*, tenon_outputs*) { ADD_FAILURE() << "a refusal was called back"; }
void Drop(void*, tenon_task*) {}

class CApi : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Said(tenon_model_load("signatures.tnb", nullptr, &model_)), "OK");
    ASSERT_EQ(Said(tenon_model_find_signature(model_, nullptr, &signature_)), "OK");
    ASSERT_EQ(Said(tenon_outputs_create(&outputs_)), "OK");
  }
  void TearDown() override {
    tenon_outputs_free(outputs_);
    tenon_model_free(model_);
  }

  std::string Run(const tenon_tensor& second, const void* options = nullptr) {
    const tenon_tensor inputs[] = {good_, second};
    return Said(tenon_model_run(model_, signature_, inputs, 2,
                                static_cast<const tenon_run_options*>(options), outputs_));
  }

  static std::string Load(const tenon_load_options& options) {
    tenon_model* model = nullptr;
    std::string said = Said(tenon_model_load("signatures.tnb", &options, &model));
    EXPECT_EQ(model != nullptr, said == "OK");
    tenon_model_free(model);
    return said;
  }

  const float values_[2] = {1, 2};
  const int64_t size_ = 2;
  const tenon_tensor good_ = {TENON_FLOAT32, 1, &size_, values_, sizeof values_};
  tenon_model* model_ = nullptr;
  const tenon_signature* signature_ = nullptr;
  tenon_outputs* outputs_ = nullptr;
};

TEST_F(CApi, EachNullArgumentIsAStatus) {
  tenon_model* made = nullptr;
  const tenon_signature* found = nullptr;
  tenon_slot* slot = nullptr;
  tenon_executor* executor = nullptr;
  char* text = nullptr;
  size_t count = 0;
  tenon_tensor tensor;
  tenon_tensor_spec spec;
  tenon_signature_info info;
  ASSERT_EQ(Said(tenon_slot_create(model_, &slot)), "OK");
  tenon_slot* no_slot = nullptr;
  int position = 0;
  for (tenon_status* status : {
           tenon_model_load(nullptr, nullptr, &made),
           tenon_model_load("signatures.tnb", nullptr, nullptr),
           tenon_model_load_from_memory(nullptr, 9, nullptr, &made),
           tenon_model_load_from_memory("", 0, nullptr, nullptr),
           tenon_model_new_instance(nullptr, &made),
           tenon_model_new_instance(model_, nullptr),
           tenon_model_reset(nullptr),
           tenon_model_shutdown(nullptr),
           tenon_model_memory_in_use(nullptr, &count),
           tenon_model_memory_in_use(model_, nullptr),
           tenon_model_batch_stats(nullptr, "", &text),
           tenon_model_batch_stats(model_, nullptr, &text),
           tenon_model_batch_stats(model_, "", nullptr),
           tenon_model_find_signature(nullptr, "", &found),
           tenon_model_find_signature(model_, "", nullptr),
           tenon_model_count_signatures(nullptr, &count),
           tenon_model_count_signatures(model_, nullptr),
           tenon_model_get_signature(nullptr, 0, &found),
           tenon_model_get_signature(model_, 0, nullptr),
           tenon_signature_describe(nullptr, &info),
           tenon_signature_describe(signature_, nullptr),
           tenon_signature_input(nullptr, 0, &spec),
           tenon_signature_output(signature_, 0, nullptr),
           tenon_signature_find_input(nullptr, "a", &count),
           tenon_signature_find_input(signature_, nullptr, &count),
           tenon_signature_find_output(signature_, "sum", nullptr),
           tenon_model_run(nullptr, signature_, &good_, 1, nullptr, outputs_),
           tenon_model_run(model_, nullptr, &good_, 1, nullptr, outputs_),
           tenon_model_run(model_, signature_, nullptr, 2, nullptr, outputs_),
           tenon_model_run(model_, signature_, &good_, 1, nullptr, nullptr),
           tenon_model_run_async(nullptr, signature_, &good_, 1, nullptr, Ignore, nullptr),
           tenon_model_run_async(model_, signature_, &good_, 1, nullptr, nullptr, nullptr),
           tenon_outputs_create(nullptr),
           tenon_outputs_count(nullptr, &count),
           tenon_outputs_count(outputs_, nullptr),
           tenon_outputs_get(nullptr, 0, &tensor),
           tenon_outputs_get(outputs_, 0, nullptr),
           tenon_canceller_create(nullptr),
           tenon_canceller_cancel(nullptr),
           tenon_executor_create(nullptr, nullptr, 1, &executor),
           tenon_executor_create(Drop, nullptr, 1, nullptr),
           tenon_task_run(nullptr),
           tenon_slot_create(nullptr, &no_slot),
           tenon_slot_create(model_, nullptr),
           tenon_slot_get(nullptr, &made),
           tenon_slot_get(slot, nullptr),
           tenon_slot_swap(nullptr, model_),
           tenon_slot_swap(slot, nullptr),
       }) {
    EXPECT_EQ(tenon_status_code(status), TENON_INVALID_ARGUMENT) << position++;
    EXPECT_THAT(Said(status), HasSubstr(" is NULL"));
  }
  tenon_slot_free(slot);
}

TEST_F(CApi, RefusesHandlesOfAnotherKindOrModel) {
  EXPECT_EQ(Said(tenon_model_reset(reinterpret_cast<tenon_model*>(outputs_))),
            "INVALID_ARGUMENT: model is not that kind of handle");
  tenon_model* other = nullptr;
  ASSERT_EQ(Said(tenon_model_load("signatures.tnb", nullptr, &other)), "OK");
  EXPECT_THAT(Said(tenon_model_run(other, signature_, &good_, 1, nullptr, outputs_)),
              HasSubstr("not one of this model's"));
  tenon_model_free(other);
}

TEST_F(CApi, RefusesIndicesPastTheEnd) {
  tenon_tensor_spec spec;
  tenon_tensor tensor;
  const tenon_signature* found = signature_;
  EXPECT_THAT(Said(tenon_signature_input(signature_, 2, &spec)), StartsWith("OUT_OF_RANGE"));
  EXPECT_THAT(Said(tenon_outputs_get(outputs_, 0, &tensor)), StartsWith("OUT_OF_RANGE"));
  EXPECT_THAT(Said(tenon_model_get_signature(model_, 4, &found)), HasSubstr("there are 4"));
  EXPECT_EQ(found, nullptr);
}

TEST_F(CApi, SaysWhatIsWrongWithATensor) {
  const int64_t negative = -2;
  const int64_t one = 1;
  const tenon_string lost = {nullptr, 3};
  const char* const odd = reinterpret_cast<const char*>(values_) + 1;
  EXPECT_EQ(Run(good_), "OK");
  EXPECT_THAT(Run({0, 1, &size_, values_, 8}), HasSubstr("inputs[1]: dtype is 0"));
  EXPECT_THAT(Run({TENON_RESOURCE, 0, nullptr, values_, 0}), HasSubstr("dtype is 17"));
  EXPECT_THAT(Run({TENON_FLOAT32, -1, &size_, values_, 8}), HasSubstr("rank is -1"));
  EXPECT_THAT(Run({TENON_FLOAT32, 1, nullptr, values_, 8}), HasSubstr("shape is NULL"));
  EXPECT_THAT(Run({TENON_FLOAT32, 1, &negative, values_, 8}), HasSubstr("no tensor can have"));
  EXPECT_THAT(Run({TENON_FLOAT32, 1, &size_, nullptr, 8}), HasSubstr("data is NULL"));
  EXPECT_THAT(Run({TENON_FLOAT32, 1, &size_, values_, 2}), HasSubstr("float32[2] takes 8"));
  EXPECT_THAT(Run({TENON_FLOAT32, 1, &one, odd, 4}), HasSubstr("not aligned to 4"));
  EXPECT_THAT(Run({TENON_STRING, 0, nullptr, &lost, sizeof lost}), HasSubstr("string is NULL"));
  EXPECT_THAT(Run({TENON_INT32, 1, &size_, values_, 8}), HasSubstr("\"b\" must be float32"));
  size_t count = 1;
  EXPECT_EQ(Said(tenon_outputs_count(outputs_, &count)), "OK");
  EXPECT_EQ(count, 0);
}

TEST_F(CApi, TakesOptionsFromOlderAndNewerHeaders) {
  tenon_run_options older = TENON_RUN_OPTIONS_INIT;
  older.timeout_micros = -1;
  EXPECT_THAT(Run(good_, &older), StartsWith("DEADLINE_EXCEEDED"));
  older.struct_size = offsetof(tenon_run_options, timeout_micros);
  EXPECT_EQ(Run(good_, &older), "OK");
  older.struct_size = 0;
  EXPECT_THAT(Run(good_, &older), HasSubstr("struct_size is 0"));

  struct {
    tenon_run_options known = {};
    int64_t added = 0;
  } newer;
  newer.known.struct_size = sizeof newer;
  EXPECT_EQ(Run(good_, &newer), "OK");
  newer.added = 1;
  EXPECT_THAT(Run(good_, &newer), StartsWith("UNIMPLEMENTED: an option is set that is newer"));
}

TEST_F(CApi, SaysWhatIsWrongWithLoadOptions) {
  constexpr size_t kSize = sizeof(tenon_load_options);
  const char* const texts[] = {"max_batch_size=many", nullptr};
  EXPECT_THAT(Load({.struct_size = kSize, .threads = -1}), HasSubstr("threads is -1"));
  EXPECT_THAT(Load({.struct_size = kSize, .memory_limit = 8}), StartsWith("RESOURCE_EXHAUSTED"));
  EXPECT_THAT(Load({.struct_size = kSize, .batching_settings = texts, .num_batching_settings = 1}),
              HasSubstr("max_batch_size: expected a whole number"));
  EXPECT_THAT(Load({.struct_size = kSize, .batching_settings = texts, .num_batching_settings = 2}),
              HasSubstr("batching_settings[1] is NULL"));
  EXPECT_THAT(Load({.struct_size = kSize, .initializer_timeout_micros = -1}),
              StartsWith("DEADLINE_EXCEEDED"));
  EXPECT_THAT(Load({.struct_size = kSize, .num_selections = 1}), HasSubstr("selections is NULL"));
  EXPECT_THAT(Load({.struct_size = kSize, .num_warm_ups = 1}), HasSubstr("warm_ups is NULL"));
  EXPECT_THAT(Load({.struct_size = kSize, .plugins = texts, .num_plugins = 1}),
              StartsWith("NOT_FOUND: plugin max_batch_size=many"));
}

TEST_F(CApi, LoadsPluginsOnlyOverASharedRuntime) {
  const char* const path = CUSTOM_OPS;
  EXPECT_THAT(Load({.struct_size = sizeof(tenon_load_options), .plugins = &path, .num_plugins = 1}),
              HasSubstr(SHARES_RUNTIME ? "OK" : "BUILD_SHARED_LIBS"));
}

}  // namespace
