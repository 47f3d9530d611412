// Random networks of dense layers, optimized against not.
#include <array>
#include <limits>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Value = GraphText::Value;

class RandomNetwork {
 public:
  static constexpr int64_t kInputs = 6;

  explicit RandomNetwork(int seed) : random_(seed) {}

  // A trunk, then experts that are all alike or all different, and then their join.
  std::string Write() {
    Value x = g_.Input(Cat("?x", kInputs, "xf32"));
    const int64_t width = 60 + Below(12);
    x = Layer(x, kInputs, width, random_());
    x = Layer(x, width, width, random_());
    const int64_t hidden = 1 + Below(20);
    const int64_t units = 1 + Below(20);
    std::array<uint64_t, 2> recipes = {random_(), random_()};
    const bool alike = Below(3) > 0;
    GraphText::Values experts;
    for (int64_t left = 2 + Below(3); left > 0; --left) {
      if (!alike) recipes = {random_(), random_()};
      experts.push_back(Layer(Layer(x, width, hidden, recipes[0]), hidden, units, recipes[1]));
    }
    std::ranges::shuffle(experts, random_);
    GraphText::Values results;
    if (Below(4) == 0) results.push_back(experts.front());
    const int64_t axis = Below(3) > 0 ? 1 : 0;
    const bool stacks = Below(2) == 0;
    if (!stacks) experts.push_back(g_.Int(axis));
    results.push_back(stacks ? g_.Op("Pack", experts, Cat("axis = ", axis))
                             : g_.Op("ConcatV2", experts));
    return g_.Returning(results);
  }

 private:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  std::string Numbers(int64_t count, double low, double high) {
    std::string text;
    for (int64_t i = 0; i < count; ++i) {
      text +=
          (i == 0 ? "" : ", ") + std::to_string(std::uniform_real_distribution(low, high)(random_));
    }
    return '[' + text + ']';
  }

  Value Factors(int64_t count) { return g_.Constant(Numbers(count, 0.5, 1.5), Cat(count, "xf32")); }

  Value Matrix(int64_t rows, int64_t columns) {
    std::string text;
    for (int64_t i = 0; i < rows; ++i) text += (i == 0 ? "" : ", ") + Numbers(columns, -0.2, 0.2);
    return g_.Constant('[' + text + ']', Cat(rows, 'x', columns, "xf32"));
  }

  // Its steps follow from `recipe`, and its constants are its own.
  Value Layer(const Value& x, int64_t inputs, int64_t units, uint64_t recipe) {
    std::mt19937 choices(recipe);
    Value y = choices() % 5 == 0 ? g_.Op("Mul", {Factors(inputs), x}) : x;
    y = choices() % 2 == 0 ? g_.Op("MatMul", {y, Matrix(units, inputs)}, "transpose_b = true")
                           : g_.Op("BatchMatMulV2", {y, Matrix(inputs, units)});
    for (auto left = choices() % 4; left > 0; --left) {
      if (choices() % 3 == 0 && inputs == units) y = g_.Op("AddV2", {y, x});
      y = g_.Op(std::array{"BiasAdd", "Sub", "Mul", "RealDiv"}[choices() % 4], {y, Factors(units)});
    }
    return g_.Op(std::array{"Identity", "Relu", "Relu6", "Sigmoid", "Tanh"}[choices() % 5], {y});
  }

  std::mt19937 random_;
  GraphText g_;
};

Model Load(const std::string& mlir, bool optimize) {
  return Model::LoadFromMemory(Compile(ModelSource::Text(mlir), {.optimize = optimize}).value())
      .value();
}

TEST(DenseLayersTest, OptimizingKeepsTheAnswers) {
  for (int seed = 0; seed < 60; ++seed) {
    const std::string mlir = RandomNetwork(seed).Write();
    std::mt19937 random(seed);
    Tensor x = RandomTensor({std::array{0, 1, 5, 100}[seed % 4], RandomNetwork::kInputs}, random);
    if (x.shape()[0] > 1) x.mutable_data<float>()[3] = std::numeric_limits<float>::quiet_NaN();
    const Model plain = Load(mlir, false);
    const Model optimized = Load(mlir, true);
    std::vector<Tensor> want;
    ASSERT_OK(plain.Run(plain.signatures()[0], {&x, 1}, want));
    // The third call replays a plan, in which a result may take the place of its residual.
    for (int call = 0; call < 3; ++call) {
      std::vector<Tensor> got;
      ASSERT_OK(optimized.Run(optimized.signatures()[0], {&x, 1}, got));
      ASSERT_EQ(got.size(), want.size());
      for (size_t i = 0; i < got.size(); ++i)
        ASSERT_TRUE(Near(got[i], want[i], 5e-5)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tenon
