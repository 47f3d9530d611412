// A block reaches the same kernels, whichever dialect it is written in.
#include <set>

#include "tests/hlo/programs.h"
#include "tests/support/twin_models.h"

namespace tenon {
namespace {

std::multiset<std::string> KernelsOf(const std::string& source) {
  const std::string text = EmitMlir(ModelSource::Text(source), MlirStage::kTf).value();
  constexpr std::string_view kStart = "= \"tf.";
  std::multiset<std::string> names;
  for (size_t at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at)) {
    at += kStart.size();
    const std::string name = text.substr(at, text.find('"', at) - at);
    // The two pools share their loops, and differ only about NaN.
    if (name != "Const") names.insert(name == "_HloMaxPool" ? "MaxPool" : name);
  }
  return names;
}

void ExpectTwins(const TwinModel& twins, const Shape& input, const char* kernel) {
  const std::string stablehlo = twins.Source(twins.stablehlo);
  const std::string tf = twins.Source(twins.tf);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Tensor x = RandomTensor(input, random);
  const auto got = RunText(stablehlo, {x});
  const auto want = RunText(tf, {x});
  ASSERT_OK(got);
  ASSERT_OK(want);
  EXPECT_TRUE(Near(got->front(), want->front(), 1e-5));
  EXPECT_THAT(KernelsOf(stablehlo), testing::AllOf(KernelsOf(tf), testing::Contains(kernel)));
}

TEST(Twins, Mlp) { ExpectTwins(kTwinMlp, {32, 256}, "_PackedMatMul"); }
TEST(Twins, Convolutions) {
  ExpectTwins(kTwinConvolutions, {1, 28, 28, 32}, "_FusedDepthwiseConv2D");
}
TEST(Twins, Attention) { ExpectTwins(kTwinAttention, {2, 64, 128}, "_TransposedMatMul"); }

}  // namespace
}  // namespace tenon
