// Random networks of convolutions, optimized against not.
#include <array>
#include <cmath>

#include "absl/strings/escaping.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Value = GraphText::Value;

class RandomImageModel {
 public:
  static constexpr int64_t kChannels = 16;

  explicit RandomImageModel(int seed) : random_(seed) {}

  // Blocks with or without a shortcut, some of which end in a stride.
  std::string Write(std::string_view image_sizes) {
    Value x = g_.Input(Cat("?x", image_sizes, 'x', kChannels, "xf32"));
    for (int block = 0; block < 2; ++block) {
      Value y = x;
      for (int layers = 1 + Below(3); layers > 0; --layers) y = Finish(KeepingSize(y));
      x = Below(2) == 0 ? g_.Op("Relu", {g_.Op("AddV2", {x, y})}) : y;
      if (Below(3) > 0) x = Shrinking(x);
    }
    return g_.Returning({x});
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }

  Value Floats(int64_t count, std::string_view sizes, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random_);
    const std::string hex = absl::BytesToHexString(
        {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
    return g_.Constant(Cat("\"0x", hex, '"'), Cat(sizes, "xf32"));
  }
  Value Factors() { return Floats(kChannels, Cat(kChannels), 0.5f, 1.5f); }

  Value Convolve(const Value& x, int taps, bool depthwise, std::string_view attributes) {
    const int64_t filters = depthwise ? 1 : kChannels;
    const float limit = 1.5f / std::sqrt(static_cast<float>(taps * taps * filters));
    const Value filter = Floats(taps * taps * kChannels * filters,
                                Cat(taps, 'x', taps, 'x', kChannels, 'x', filters), -limit, limit);
    return g_.Op(depthwise ? "DepthwiseConv2dNative" : "Conv2D", {x, filter}, attributes);
  }

  Value Padded(const Value& x) {
    return g_.Op("Pad", {x, g_.Constant("[[0, 0], [0, 2], [1, 1], [0, 0]]", "4x2xi32")});
  }
  Value Transposed(const Value& x, std::string_view order) {
    return g_.Op("Transpose", {x, g_.Constant(order, "4xi32")});
  }

  Value KeepingSize(const Value& x) {
    constexpr std::string_view kSame = R"(strides = [1, 1, 1, 1], padding = "SAME")";
    switch (Below(5)) {
      case 0:
        return Convolve(Padded(x), 3, Below(2) == 0,
                        R"(strides = [1, 1, 1, 1], padding = "VALID")");
      case 1: {
        const std::string nchw = Cat(kSame, R"(, data_format = "NCHW", dilations = [1, 1, 2, 1])");
        return Transposed(Convolve(Transposed(x, "[0, 3, 1, 2]"), 2, false, nchw), "[0, 2, 3, 1]");
      }
      default:
        return Convolve(x, 1 + Below(3), Below(3) == 0, kSame);
    }
  }

  Value Shrinking(const Value& x) {
    constexpr std::string_view kStrided = R"(strides = [1, 2, 3, 1], padding = "VALID")";
    if (Below(3) > 0) return Convolve(x, 1, false, kStrided);
    return g_.Op(Below(2) == 0 ? "MaxPool" : "AvgPool", {Padded(x)},
                 Cat(kStrided, ", ksize = [1, 3, 3, 1]"));
  }

  Value Finish(Value y) {
    for (int left = Below(3); left > 0; --left) {
      y = g_.Op(std::array{"BiasAdd", "Sub", "Mul"}[Below(3)], {y, Factors()});
    }
    return g_.Op(std::array{"Identity", "Relu", "Relu6", "Tanh"}[Below(4)], {y});
  }

  std::mt19937 random_;
  GraphText g_;
};

TEST(ConvolutionsTest, OptimizingKeepsTheAnswers) {
  for (int seed = 0; seed < 60; ++seed) {
    // Depthwise convolutions on images of unknown size are chained.
    const std::string mlir = RandomImageModel(seed).Write(seed % 2 == 0 ? "?x?" : "13x16");
    std::mt19937 random(seed);
    const Tensor x = RandomTensor({1 + seed % 3, 13, 16, RandomImageModel::kChannels}, random);
    const auto load = [&](bool optimize) {
      return Model::LoadFromMemory(Compile(ModelSource::Text(mlir), {.optimize = optimize}).value())
          .value();
    };
    const auto run = [&](const Model& model) {
      return model.Run(model.signatures()[0], {&x, 1}).value().at(0);
    };
    const Tensor want = run(load(false));
    const Model optimized = load(true);
    // The third call replays a plan, in which a result may take the place of its residual.
    for (int call = 0; call < 3; ++call)
      ASSERT_TRUE(Near(run(optimized), want, 2e-4)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenon
