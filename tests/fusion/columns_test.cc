// Random transforms of columns that are then joined, optimized against not.
#include <array>
#include <limits>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Value = GraphText::Value;

class RandomColumns {
 public:
  static constexpr int64_t kWidth = 12;

  explicit RandomColumns(int seed) : random_(seed), stacks_(seed % 3 == 0) {}

  std::string Write() {
    const Value x = g_.Input(Cat("?x", kWidth, "xf32"));
    // A few recipes, so that many columns share each.
    const std::array<unsigned, 3> recipes = {Below(1000), Below(1000), Below(1000)};
    GraphText::Values parts;
    GraphText::Values results;
    for (unsigned left = 3 + Below(12); left > 0; --left) {
      const int64_t count = stacks_ ? 1 : 1 + Below(3);
      parts.push_back(Transform(Take(x, count), Take(x, count), count, recipes[Below(3)]));
      if (Below(8) == 0) results.push_back(parts.back());
      if (Below(8) == 0) parts.push_back(parts.back());
    }
    if (!stacks_) parts.push_back(g_.Int(1));
    results.push_back(stacks_ ? g_.Op("Pack", parts, "axis = 1") : g_.Op("ConcatV2", parts));
    return g_.Returning(results);
  }

 private:
  unsigned Below(int64_t limit) { return random_() % limit; }

  Value Take(const Value& x, int64_t count) {
    const int64_t first = Below(kWidth - count + 1);
    if (!stacks_) return g_.Columns(x, first, count);
    const Value place = g_.Constant(Cat("[0, ", first - kWidth, ']'), "2xi32");
    return g_.Op("StridedSlice", {x, place, place, g_.Constant("1", "2xi32")},
                 "begin_mask = 1, end_mask = 1, shrink_axis_mask = 2");
  }

  Value Transform(const Value& column, const Value& other, int64_t count, unsigned recipe) {
    Value v = column;
    for (; recipe > 0; recipe /= 7) {
      const double number = Below(100) / 25.0 - 2.02;
      const Value constant =
          count == 2 ? g_.Constant(Cat('[', number, ", 0.5]"), "2xf32") : g_.Float(number);
      const std::array<std::pair<const char*, GraphText::Values>, 7> steps = {
          {{"Tanh", {v}},
           {"Sub", {v, constant}},
           {"Sub", {constant, v}},
           {"Mul", {v, column}},
           {"AddV2", {other, v}},
           {"Minimum", {v, constant}},
           {"LeakyRelu", {v}}}};
      v = g_.Op(steps[recipe % 7].first, steps[recipe % 7].second);
    }
    return v;
  }

  std::mt19937 random_;
  bool stacks_;
  GraphText g_;
};

std::vector<Tensor> RunOn(const Tensor& x, const std::string& mlir, bool optimize) {
  const Model model =
      Model::LoadFromMemory(Compile(ModelSource::Text(mlir), {.optimize = optimize}).value())
          .value();
  std::vector<Tensor> outputs;
  // The third call replays a plan, whose buffers overlap.
  for (int call = 0; call < 3; ++call)
    EXPECT_OK(model.Run(model.signatures()[0], {&x, 1}, outputs));
  return outputs;
}

TEST(ColumnsTest, OptimizingKeepsTheAnswers) {
  for (int seed = 0; seed < 100; ++seed) {
    const std::string mlir = RandomColumns(seed).Write();
    std::mt19937 random(seed);
    Tensor x = RandomTensor({std::array{0, 1, 5, 300}[seed % 4], RandomColumns::kWidth}, random);
    if (x.num_elements() > 0) x.mutable_data<float>()[3] = std::numeric_limits<float>::quiet_NaN();
    const std::vector<Tensor> want = RunOn(x, mlir, false);
    const std::vector<Tensor> got = RunOn(x, mlir, true);
    ASSERT_EQ(got.size(), want.size());
    for (size_t i = 0; i < got.size(); ++i) ASSERT_TRUE(Near(got[i], want[i], 1e-5)) << mlir;
  }
}

}  // namespace
}  // namespace tenon
