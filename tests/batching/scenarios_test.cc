// How BatchFunction behaves, scenario by scenario. The numbers are those in docs/batching.md, which
// says where TensorFlow does otherwise.
#include "tests/batching/harness.h"

namespace tenon {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Scenario = BatchingTest;

Attribute Int(const char* name, int64_t value) { return {name, value}; }
Attribute Text(const char* name, const char* value) { return {name, std::string(value)}; }
Attribute Max(int64_t rows) { return Int("max_batch_size", rows); }
Attribute Allowed(std::vector<int64_t> sizes) { return {"allowed_batch_sizes", std::move(sizes)}; }
Attribute Splitting(bool on = true) { return {"enable_large_batch_splitting", on}; }
Attribute NoTimeout() { return Int("batch_timeout_micros", 0); }
Attribute Eager() { return Int("num_batch_threads", 0); }

Attributes WithLowLane(const char* policy) {
  return {Max(8),
          Allowed({2, 4, 8}),
          Splitting(),
          Text("mixed_priority_policy", policy),
          Int("low_priority_max_batch_size", 8),
          Int("low_priority_max_enqueued_batches", 1),
          Int("low_priority_batch_timeout_micros", 2 * kT)};
}
RunOptions Low() { return {.priority = Priority::kLow}; }

TEST_F(Scenario, 01_TheTimeoutCountsFromTheFirstRequest) {
  Load();
  const Reply& first = Send({1});
  AdvanceTo(kT / 2);
  const Reply& second = Send({2});
  AdvanceTo(2 * kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{kT, {1, 2}}));
  EXPECT_EQ(first.rows(), Rows{1});
  EXPECT_EQ(second.rows(), Rows{2});
}

TEST_F(Scenario, 02_OnlyAFullBatchRunsAtOnce) {
  Load({Allowed({2, 4})});
  Send({1, 2});
  Send({3, 4});
  Send({5, 6});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2, 3, 4}}, Seen{kT, {5, 6}}));
}

TEST_F(Scenario, 03_ARequestThatDoesNotFitOpensTheNextBatch) {
  Load();
  Send({1, 2, 3});
  AdvanceTo(100);
  Send({4, 5});
  Send({6});
  AdvanceTo(2 * kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{100, {1, 2, 3}}, Seen{100 + kT, {4, 5, 6}}));
}

TEST_F(Scenario, 04_PaddingRepeatsTheFirstRowUnlessRowsAreIndependent) {
  for (const char* switched_on : {"", "_rows_independent", "disable_padding"}) {
    Load({Max(8), Allowed({2, 4, 8}), {switched_on, true}});
    const Reply* replies[] = {&Send({1, 2}), &Send({3}), &Send({4, 5})};
    AdvanceTo(kT);
    EXPECT_EQ(seen_.at(0).rows,
              (*switched_on ? Rows{1, 2, 3, 4, 5} : Rows{1, 2, 3, 4, 5, 1, 1, 1}));
    EXPECT_EQ(replies[0]->rows(), (Rows{1, 2}));
    EXPECT_EQ(replies[1]->rows(), Rows{3});
    EXPECT_EQ(replies[2]->rows(), (Rows{4, 5}));
  }
}

TEST_F(Scenario, 05_ABatchGrowsWhileTheThreadIsBusy) {
  Load({NoTimeout()});
  slow_ = true;
  for (int row : {1, 2, 3, 4}) Send({row});
  FinishSlowBatch();
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1}}, Seen{0, {2, 3, 4}}));
}

TEST_F(Scenario, 06_AnOversizedRequestFailsAlone) {
  for (const bool splitting : {false, true}) {
    Load({Splitting(splitting)});
    const Reply& neighbor = Send({9});
    EXPECT_TRUE(FailsWith(*Send({1, 2, 3, 4, 5}).answer, kInvalidArgument,
                          "5 rows, but max_batch_size is 4"));
    AdvanceTo(kT);
    EXPECT_EQ(neighbor.rows(), Rows{9});
  }
}

TEST_F(Scenario, 07_SplittingFillsTheOpenBatch) {
  Load({Splitting()});
  Send({1, 2, 3});
  const Reply& second = Send({4, 5});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2, 3, 4}}, Seen{kT, {5}}));
  EXPECT_EQ(second.rows(), (Rows{4, 5}));
}

TEST_F(Scenario, 08_ALargeRequestRunsInPieces) {
  Load({Splitting(), Max(16), Allowed({2, 4})});
  Send({1});
  const Reply& large = Send({2, 3, 4, 5, 6, 7, 8, 9, 10});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2, 3, 4}}, Seen{0, {5, 6, 7, 8}}, Seen{kT, {9, 10}}));
  EXPECT_EQ(large.rows(), (Rows{2, 3, 4, 5, 6, 7, 8, 9, 10}));
}

TEST_F(Scenario, 09_OnlyTheGuiltyRequestFails) {
  Load({Splitting()});
  poison_ = 5;
  const Reply* replies[] = {&Send({1, 2, 3}), &Send({4, 5}), &Send({6})};
  AdvanceTo(kT);
  EXPECT_EQ(replies[0]->rows(), (Rows{1, 2, 3}));
  EXPECT_TRUE(FailsWith(*replies[1]->answer, kOutOfRange, "row 5 is poison"));
  EXPECT_EQ(replies[2]->rows(), Rows{6});
}

TEST_F(Scenario, 09_TheSearchIsBoundedAndNeverRepeatsSideEffects) {
  poison_ = 37;
  for (const bool has_side_effects : {false, true}) {
    Load({Max(64), {"_has_side_effects", has_side_effects}});
    std::vector<const Reply*> replies(64);
    for (int row = 0; row < 64; ++row) replies[row] = &Send({row});
    for (int row = 0; row < 64; ++row) {
      EXPECT_EQ(replies[row]->code(), has_side_effects || row == 37 ? kOutOfRange : kOk);
    }
    EXPECT_EQ(seen_.size(), has_side_effects ? 1 : 1 + 2 * 6);
    EXPECT_EQ(model_->batch_stats()[0].reruns, seen_.size() - 1);
  }
}

TEST_F(Scenario, 10_BatchDownLeavesLateRequestsForTheNextBatch) {
  for (const bool splitting : {true, false}) {
    Load({Text("batch_padding_policy", "BATCH_DOWN"), Splitting(splitting), Allowed({2, 4})});
    for (int row : {1, 2, 3}) Send({row});
    AdvanceTo(2 * kT);
    Send({1});
    Send({2, 3});
    AdvanceTo(3 * kT);
    EXPECT_THAT(
        seen_, ElementsAre(Seen{kT, {1, 2}}, Seen{5 * kT / 3, {3, 3}}, Seen{3 * kT, {1, 2, 3, 1}}));
  }
}

TEST_F(Scenario, 11_AFullQueueRefusesOnlyNewcomers) {
  Load({Max(2), Int("max_enqueued_batches", 2)});
  slow_ = true;
  const Reply* admitted[] = {&Send({1, 1}), &Send({2, 2}), &Send({3, 3})};
  EXPECT_TRUE(FailsWith(*Send({4, 4}).answer, kUnavailable, "max_enqueued_batches"));
  EXPECT_EQ(Send({5, 5}).code(), kUnavailable);
  for (const Reply* reply : admitted) {
    FinishSlowBatch();
    EXPECT_EQ(reply->code(), kOk);
  }
}

TEST_F(Scenario, 12_ARequestThatCanNeverFitIsToldWhy) {
  Load({Splitting(), Max(16), Allowed({4}), Int("max_enqueued_batches", 2)});
  EXPECT_TRUE(FailsWith(*Send(Rows(9)).answer, kInvalidArgument, "max_enqueued_batches"));
  EXPECT_EQ(Send(Rows(8)).code(), kOk);
}

TEST_F(Scenario, 13_OtherInnerShapesGoIntoOtherBatches) {
  Load({Int("max_enqueued_batches", 1)});
  const Reply& narrow = Send({MakeTensor({1, 2}, {1, 2})});
  const Reply& wide = Send({MakeTensor({1, 3}, {3, 4, 5})});
  Send({MakeTensor({1, 2}, {6, 7})});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{kT, {1, 2, 6, 7}}, Seen{kT, {3, 4, 5}}));
  EXPECT_EQ(narrow.rows(), (Rows{1, 2}));
  EXPECT_EQ(wide.rows(), (Rows{3, 4, 5}));
  EXPECT_EQ(Send({MakeTensor<int>({0, 3}, {})}).answer->value()[0].shape(), (Shape{0, 3}));
}

TEST_F(Scenario, 14_BadInputsFailTheirRequestAndBadOutputsReleaseEveryone) {
  ASSERT_OK(TryLoad({{Int("_num_batched", 2)}}, 2));
  EXPECT_TRUE(FailsWith(*Send({Tensor::Scalar(1), Vector({1})}).answer, kInvalidArgument,
                        "input 0 is a scalar"));
  EXPECT_TRUE(FailsWith(*Send({Vector({1}), Vector({1, 2})}).answer, kInvalidArgument,
                        "input 1 has 2 rows, but input 0 has 1"));
  for (const Shape& shape : {Shape{}, Shape{1}}) {
    Load();
    transform_ = [&](const Tensor& rows) { return rows.View(shape); };
    for (const Reply* reply : {&Send({1, 2}), &Send({3, 4})}) {
      EXPECT_TRUE(FailsWith(*reply->answer, kFailedPrecondition,
                            Cat("output 0 has the shape ", shape,
                                ", but its first size must be the batch's, which is 2")));
    }
  }
}

TEST_F(Scenario, 15_EachRequestKeepsItsOwnCapturedValues) {
  ASSERT_OK(TryLoad({{}}, 2));
  const Reply& ten = Send({Vector({1}), Tensor::Scalar(10)});
  const Reply& twenty = Send({Vector({2}), Tensor::Scalar(20)});
  Send({Vector({3}), Tensor::Scalar(10)});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{kT, {1, 3}}, Seen{kT, {2}}));
  EXPECT_EQ(ten.rows(), Rows{11});
  EXPECT_EQ(twenty.rows(), Rows{22});
}

TEST_F(Scenario, 16_NamesDecideWhatIsShared) {
  slow_ = true;
  const auto started_together = [&](const Attributes& first, const Attributes& second) {
    EXPECT_OK(TryLoad({first, second}));
    Send({1}, {}, 0);
    Send({2}, {}, 1);
    AdvanceTo(kT);
    return seen_;
  };
  const Attribute name = Text("shared_name", "both");
  EXPECT_THAT(started_together({}, {}), ElementsAre(Seen{kT, {1}}, Seen{kT, {2}}));
  EXPECT_THAT(started_together({name}, {name}), ElementsAre(Seen{kT, {1, 2}}));
  EXPECT_THAT(started_together({name}, {name, Text("container", "other")}),
              ElementsAre(Seen{kT, {1}}, Seen{kT, {2}}));
  EXPECT_THAT(started_together({name}, {name, Text("batching_queue", "other")}),
              ElementsAre(Seen{kT, {1}}));
  Send({3, 3, 3, 3}, {}, 0);
  FinishSlowBatch();
  EXPECT_EQ(seen_.back().rows, Rows{2}) << "the queues take turns";
}

TEST_F(Scenario, 17_NumBatchThreadsBoundsTheBatchesInFlight) {
  Load({Int("num_batch_threads", 2)});
  slow_ = true;
  for (int row : {1, 2, 3}) Send(Rows(4, row));
  EXPECT_EQ(seen_.size(), 2);
  FinishSlowBatch();
  EXPECT_EQ(seen_.size(), 3);
}

TEST_F(Scenario, 18_AStoppedRequestLeavesAtOnceAndHarmsNobody) {
  Load();
  const CancelHandle cancel;
  const Reply& cancelled = Send({1}, {.cancel = cancel});
  const Reply& patient = Send({2});
  const Reply& expiring = Send({3}, {.deadline = absl::Now() + absl::Milliseconds(1)});
  cancel.Cancel();
  EXPECT_EQ(cancelled.code(), kCancelled);
  while (!expiring.answer) Settle();  // A deadline is in real time. The batch's clock stands still.
  EXPECT_EQ(expiring.code(), kDeadlineExceeded);
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{kT, {2}}));
  EXPECT_EQ(patient.rows(), Rows{2});
}

TEST_F(Scenario, 19_InvalidAttributesAreNamed) {
  const std::vector<Attributes> cases = {
      {Max(0)},
      {Max(-1)},
      {Int("batch_timeout_micros", -1)},
      {Int("max_enqueued_batches", -1)},
      {Int("max_enqueued_batches", 0), Splitting()},
      {Allowed({4, 2, 4})},
      {Allowed({2, 3})},
      {Allowed({2, 8}), Splitting()},
      {Allowed({-1, 4})},
      {Text("batch_padding_policy", "PAD_DOWN")},
      {Text("mixed_priority_policy", "none")},
      {Int("low_priority_max_batch_size", -1)},
      {Int("low_priority_batch_timeout_micros", -1)},
      {Int("low_priority_max_enqueued_batches", -1)},
      {{"low_priority_allowed_batch_sizes", std::vector<int64_t>{2, 2}}}};
  for (const Attributes& attributes : cases) {
    EXPECT_TRUE(FailsWith(TryLoad({attributes}), kInvalidArgument, attributes[0].name));
  }
  EXPECT_OK(TryLoad({{Int("max_enqueued_batches", 0)}}));
}

TEST_F(Scenario, 20_TheEagerPolicyWaitsOnlyForACore) {
  Load({Eager()});
  slow_ = true;
  for (int row : {0, 1, 2, 3, 4}) Send({row});
  FinishSlowBatch();
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {0}}, Seen{0, {1}}, Seen{0, {2, 3, 4}}));
}

TEST_F(Scenario, 20_EagerBatchesTakeInWhatWaitsForTheExecutor) {
  Load({Eager()});
  int answered = 0;
  for (int row : {1, 2, 3}) {
    model_->RunAsync(model_->signatures()[0], {Vector({row})},
                     [&](const Answer& answer) { answered += answer.ok(); },
                     {.start_on_executor = true});
  }
  Settle();
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2, 3}}));
  EXPECT_EQ(answered, 3);
}

TEST_F(Scenario, 21_TheEagerPolicyAlwaysSplits) {
  Load({Eager(), Splitting(false)});
  slow_ = true;
  Send({8});
  Send({9});
  Send({1, 2, 3});
  const Reply& split = Send({4, 5});
  for (int i = 0; i < 4; ++i) FinishSlowBatch();
  EXPECT_EQ(seen_.at(2).rows, (Rows{1, 2, 3, 4}));
  EXPECT_EQ(split.rows(), (Rows{4, 5}));
}

TEST_F(Scenario, 22_LowRequestsFillABatchAsThePolicySays) {
  const std::pair<const char*, Rows> cases[] = {
      {"low_priority_padding_with_max_batch_size", {9, 1, 2, 3, 4, 5, 9, 9}},
      {"low_priority_padding_with_next_allowed_batch_size", {9, 1}},
      {"priority_isolation", {9, 9}},
      {"priority_merge", {9, 1, 2, 3, 4, 5, 9, 9}}};
  for (const auto& [policy, rows] : cases) {
    Load(WithLowLane(policy));
    for (int row : {1, 2, 3, 4, 5}) Send({row}, Low());
    Send({9});
    AdvanceTo(kT);
    EXPECT_THAT(seen_, ElementsAre(Seen{kT, rows})) << policy;
  }
}

TEST_F(Scenario, 22_MergedLowRowsCountTowardAFullBatch) {
  Load(WithLowLane("priority_merge"));
  const Reply& low = Send({1, 2, 3, 4, 5}, Low());
  Send({9, 9, 9, 9});
  AdvanceTo(2 * kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {9, 9, 9, 9, 1, 2, 3, 4}}, Seen{2 * kT, {5, 5}}));
  EXPECT_EQ(low.rows(), (Rows{1, 2, 3, 4, 5}));
}

TEST_F(Scenario, 23_LowRequestsRunAloneOnlyWhenNoOtherWaits) {
  Load(WithLowLane("priority_isolation"));
  Send({1}, Low());
  EXPECT_TRUE(
      FailsWith(*Send(Rows(8), Low()).answer, kUnavailable, "low_priority_max_enqueued_batches"));
  EXPECT_TRUE(FailsWith(*Send(Rows(9), Low()).answer, kUnavailable, "low_priority_max_batch_size"));
  AdvanceTo(2 * kT);
  Send({2}, Low());
  AdvanceTo(4 * kT - 1);
  Send({9});
  AdvanceTo(6 * kT);
  EXPECT_THAT(seen_,
              ElementsAre(Seen{2 * kT, {1}}, Seen{5 * kT - 1, {9, 9}}, Seen{5 * kT - 1, {2}}));
}

TEST_F(Scenario, 24_WarmUpRunsEveryAllowedSizeFirst) {
  Load({Allowed({2, 4})});
  const Reply& reply = Send({7}, {.warm_up = true});
  AdvanceTo(kT);
  EXPECT_THAT(seen_, ElementsAre(Seen{0, {7, 7}}, Seen{0, {7, 7, 7, 7}}, Seen{kT, {7, 7}}));
  EXPECT_EQ(reply.rows(), Rows{7});
}

TEST_F(Scenario, 25_ShutdownAnswersEveryoneWithoutWaiting) {
  for (const bool by_release : {false, true}) {
    Load(WithLowLane("priority_isolation"));
    const Reply* replies[] = {&Send({1}), &Send({2}), &Send({3}, Low())};
    EXPECT_THAT(seen_, IsEmpty());
    by_release ? model_.reset() : model_->Shutdown();
    Settle();
    EXPECT_THAT(seen_, ElementsAre(Seen{0, {1, 2}}, Seen{0, {3}}));
    for (const Reply* reply : replies) EXPECT_EQ(reply->code(), kOk);
  }
}

}  // namespace
}  // namespace tenon
