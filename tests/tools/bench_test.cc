#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "tests/support/testing.h"
#include "tools/tenon/bench/load_generator.h"
#include "tools/tenon/bench/made_up_inputs.h"
#include "tools/tenon/bench/report.h"

namespace tenon {
namespace {

using namespace std::chrono_literals;

std::chrono::steady_clock::time_point fake_time;
std::chrono::steady_clock::time_point FakeNow() { return fake_time; }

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

TEST(MeasureOneClient, TakesRequestsInTurnAndLeavesOutTheWarmUp) {
  size_t sent = 0;
  const auto send = [&](size_t request) {
    EXPECT_EQ(request, sent % 3);
    fake_time += sent++ < 6 ? 100ms : 1ms;
    return absl::OkStatus();
  };
  const Measurement measurement = MeasureOneClient(send, 3, 1s, FakeNow);
  EXPECT_EQ(measurement.latencies.count(), 1000);
  EXPECT_EQ(measurement.latencies.max(), 1ms);
  EXPECT_EQ(FormatJson(measurement).substr(0, 74),
            R"({"requests": 1000, "failures": 0, "seconds": 1.000000000, "qps": 1000.0000)");
}

TEST(MeasureOneClient, CountsFailuresApart) {
  const auto send = [](size_t request) {
    fake_time += request == 0 ? 10ms : 40ms;
    return request == 0 ? absl::OkStatus() : Unavailable("full");
  };
  const Measurement measurement = MeasureOneClient(send, 2, 1s, FakeNow);
  EXPECT_EQ(measurement.latencies.count(), 20);
  EXPECT_EQ(measurement.latencies.max(), 10ms);
  EXPECT_EQ(measurement.failures, 24);  // Four in the warm-up.
  EXPECT_EQ(measurement.first_failure, Unavailable("full"));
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

}  // namespace
}  // namespace tenon
