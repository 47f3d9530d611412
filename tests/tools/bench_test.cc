#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "tenon/trace.h"
#include "tests/support/testing.h"
#include "tools/tenon/bench/batching_flags.h"
#include "tools/tenon/bench/made_up_inputs.h"
#include "tools/tenon/bench/plot.h"
#include "tools/tenon/bench/profile_summary.h"
#include "tools/tensor_files/json.h"

namespace tenon {
namespace {

using namespace std::chrono_literals;

using testing::HasSubstr;

Measurement Point(double rate, Microseconds p99) {
  return {.load = Rate{rate},
          .requests = static_cast<int64_t>(rate),
          .latencies = Latencies{.p99 = p99},
          .elapsed = 1s};
}

TEST(LatencyHistogram, AgreesWithSorting) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  LatencyHistogram histogram;
  std::vector<std::chrono::nanoseconds> samples;
  for (int i = 0; i < 1024; ++i) {
    const int bits = 1 + i % 45;
    histogram.Record(samples.emplace_back(random() >> (64 - bits)));
  }
  std::ranges::sort(samples);
  for (size_t rank = 1; rank <= samples.size(); ++rank) {
    const Microseconds want = samples[rank - 1];
    EXPECT_NEAR(histogram.Quantile(rank / 1024.0).count(), want.count(),
                want < 2us ? 0 : want.count() * 0.0005);
  }
  EXPECT_EQ(histogram.max(), Microseconds(samples.back()));
}

TEST(Sweep, RaisesTheRateAndClosesInOnWhereTheTargetBreaks) {
  const auto measure = [](const Load& load) {
    const double rate = std::get<Rate>(load).per_second;
    return Point(rate, rate <= 330 ? 1ms : 20ms);
  };
  const Series series{"", Sweep(measure, {10ms, /*first_rate=*/100, /*step=*/100, 2})};
  std::vector<double> rates;
  rates.reserve(series.points.size());
  for (const Measurement& point : series.points) rates.push_back(point.qps());
  EXPECT_THAT(rates, testing::ElementsAre(100, 200, 300, 325, 350, 400));
  EXPECT_EQ(Best({&series, 1}, 10ms, Goal::kThroughput).point->qps(), 325);
}

TEST(Best, TakesOnlyPointsThatMeetTheTargetAndLoseNothing) {
  std::vector<Series> all = {{"slow", {Point(900, 11ms)}},
                             {"fails", {Point(800, 1ms)}},
                             {"behind", {Point(700, 1ms)}},
                             {"busy", {Point(600, 9ms)}},
                             {"prompt", {Point(500, 2ms)}}};
  all[1].points[0].failures = 1;
  all[2].points[0].unsent = 1;
  EXPECT_EQ(Best(all, 10ms, Goal::kThroughput).series->name, "busy");
  EXPECT_EQ(Best(all, 10ms, Goal::kLatency).series->name, "prompt");
  EXPECT_EQ(Best(all, 1us, Goal::kLatency).point, nullptr);
}

TEST(PlotLatency, KeepsUsersTextAsText) {
  const std::vector<Series> all = {{"</text>&", {Point(10, 1ms)}}, {"\xff\x01", {}}};
  const std::string svg = PlotLatency("<script>", all, 10ms);
  EXPECT_THAT(svg, HasSubstr(">&lt;script&gt;<"));
  EXPECT_THAT(svg, HasSubstr(">&lt;/text&gt;&amp;<"));
  EXPECT_THAT(svg, HasSubstr(R"(>\xff\x01<)"));
}

TEST(BatchingFlags, ReadsEachValueAsItsAttributesType) {
  const auto value_of = [](const std::string& text) { return ParseBatchingSetting(text)->value; };
  const AttributeValue sizes = std::vector<int64_t>{8, 16};
  EXPECT_EQ(value_of(" max_batch_size = 08"), AttributeValue(int64_t{8}));
  EXPECT_EQ(value_of("shared_name=8"), AttributeValue(std::string("8")));
  EXPECT_EQ(value_of("disable_padding=TRUE"), AttributeValue(true));
  EXPECT_EQ(value_of("allowed_batch_sizes=8,16"), sizes);
  EXPECT_EQ(value_of("allowed_batch_sizes=[8, 16]"), sizes);
  EXPECT_EQ(value_of("allowed_batch_sizes="), AttributeValue(std::vector<int64_t>{}));
  EXPECT_FALSE(ParseBatchingSetting("allowed_batch_sizes=8;16").ok());
}

TEST(BatchingFlags, PrintsWhatAShellReadsBack) {
  EXPECT_EQ((BatchingFlags{.whole = true, .settings = {"a=1,2", "b=it's $x"}}.ToString()),
            R"(--batch-whole --batching a=1,2 --batching 'b=it'\''s $x')");
}

const Profile kProfile = {.events = {{0, "MatMul", "a\"b", 5000, 1000, 2000, 0},
                                     {1, "MatMul", "\xff", 6500, 3000, 30000, 1},
                                     {0, "MatMul", "a\"b", 9000, 1000, 2000, 0}},
                          .plan_hits = 2,
                          .plan_misses = 1};

TEST(ProfileSummary, GivesTheMeanOfARequestByNodeAndByOp) {
  ProfileSummary summary;
  summary.Add(kProfile);
  summary.Add(kProfile);
  EXPECT_EQ(summary.ToJson().ToString(),
            R"({"requests": 2, "plan_hits": 2.000, "plan_misses": 1.000, "nodes": [)"
            R"({"node": "\\xff", "op": "MatMul", "us": 3.000, "calls": 1.000, "gflops": 10.000}, )"
            R"({"node": "a\"b", "op": "MatMul", "us": 2.000, "calls": 2.000, "gflops": 2.000}], )"
            R"("ops": [{"op": "MatMul", "us": 5.000, "calls": 3.000, "gflops": 6.800}]})");
}

TEST(ChromeTrace, IsJsonInMicrosecondsFromTheFirstNode) {
  EXPECT_TRUE(JsonDocument::Parse(ChromeTrace({}), "trace").ok());
  const std::string trace = ChromeTrace(kProfile);
  EXPECT_TRUE(JsonDocument::Parse(trace, "trace").ok());
  EXPECT_THAT(trace, HasSubstr(R"("tid": 2, "ts": 1.500, "dur": 3.000, "name": "MatMul")"));
}

TEST(MakeUpInputs, GivesValuesThatMostModelsAccept) {
  const std::vector<Tensor> inputs =
      MakeUpInputs({.inputs = {{"ids", DType::kInt64, Shape{kUnknownSize, 2}},
                               {"mask", DType::kBool, std::nullopt},
                               {"x", DType::kFloat32, Shape{1000}}}})
          .value();
  EXPECT_TRUE(Same(inputs[0], MakeTensor<int64_t>({1, 2}, {0, 0})));
  EXPECT_TRUE(Same(inputs[1], Tensor::Scalar(true)));
  EXPECT_THAT(ValuesOf<float>(inputs[2]),
              testing::Each(testing::AllOf(testing::Gt(0), testing::Le(1))));
}

TEST(MakeUpInputs, TakesDefaults) {
  const Tensor off = Tensor::Scalar(false);
  const auto inputs = MakeUpInputs({.inputs = {{"is_training", DType::kBool}}, .defaults = {off}});
  EXPECT_TRUE(Same(inputs.value()[0], off));
}

}  // namespace
}  // namespace tenon
