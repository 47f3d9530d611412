#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using enum DType;

TEST(Random, GivesPhiloxsPublishedBlockAndCarriesIntoTheHighWord) {
  const auto words = [](int32_t count, uint64_t low, uint64_t high) {
    return Apply("StatelessRandomUniformFullIntV2",
                 {Vector({count}), Vector<uint64_t>({0}), Vector({low, high}), Tensor::Scalar(1)},
                 {{}, {kUint32}});
  };
  for (const simd::Target target : simd::SupportedTargets()) {
    const simd::ScopedTarget scope(target);
    EXPECT_THAT(ValuesOf<uint32_t>(words(4, 0, 0)),
                ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8));
    EXPECT_TRUE(Same(words(400, UINT64_MAX - 20, 7).View({4}, 21 * 4), words(4, 0, 8)));
  }
}

TEST(Random, IsTheSameOnAnyNumberOfThreads) {
  for (const char* op :
       {"StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"}) {
    const std::vector<Tensor> operands{Vector({50001}), Vector({1, 2})};
    EXPECT_TRUE(
        Same(Apply(op, operands, {{}, {kFloat32}, 1}), Apply(op, operands, {{}, {kFloat32}, 3})));
  }
}

TEST(Random, RepeatsOnlyWithASeed) {
  const auto draw = [](int64_t seed) {
    return Apply("RandomUniform", {Vector({8})}, {{{"seed", seed}}, {kFloat32}});
  };
  EXPECT_TRUE(Same(draw(5), draw(5)));
  EXPECT_FALSE(Same(draw(0), draw(0)));
}

}  // namespace
}  // namespace tenon
