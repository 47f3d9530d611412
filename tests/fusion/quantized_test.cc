// Layers with 8-bit weights: optimized against not, and the size of their files.
#include "absl/strings/escaping.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Value = GraphText::Value;

Value Bytes(GraphText& g, const Shape& shape, std::mt19937& random) {
  std::string bytes(shape.num_elements(), 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  std::string type;
  for (int64_t size : shape) type += Cat(size, 'x');
  return g.Constant(Cat("\"0x", absl::BytesToHexString(bytes), '"'), type + "i8");
}

Value Product(GraphText& g, const Value& x, const Value& weights, bool convolves, bool transposes,
              const char* type) {
  if (!convolves) return g.Op("MatMul", {x, weights}, Cat("transpose_b = ", transposes), type);
  return g.Op("Conv2D", {x, weights}, R"(strides = [1, 1, 1, 1], padding = "SAME")", type);
}

// As TensorFlow's quantizer spells a layer: in integers, or with only the weights quantized.
std::string WriteLayer(const Shape& weight_shape, bool in_integers, bool transposes,
                       std::mt19937& random) {
  const bool convolves = weight_shape.rank() == 4;
  const int64_t inputs = weight_shape[convolves ? 2 : transposes ? 1 : 0];
  const int64_t units = weight_shape[transposes ? 0 : weight_shape.rank() - 1];
  GraphText g;
  const Value x = g.Input(Cat(convolves ? "?x4x5x" : "?x", inputs, "xf32"));
  const Value weights = Bytes(g, weight_shape, random);
  Value y;
  if (in_integers) {
    const auto centre = [&](const Value& bytes, int zero_point) {
      return g.Op("Sub", {g.Op("Cast", {bytes}, "", "*xi32"), g.Int(zero_point)}, "", "*xi32");
    };
    const Value stored = g.Op("Cast", {g.Op("Mul", {x, g.Float(20)})}, "", "*xi8");
    y = g.Op("Cast",
             {Product(g, centre(stored, -3), centre(weights, 7), convolves, transposes, "*xi32")});
  } else {
    const Value real = g.Op("Mul", {g.Op("Cast", {weights}), g.Float(0.002)});
    y = Product(g, x, real, convolves, transposes, "*xf32");
  }
  const Value bias = g.Op("Cast", {Bytes(g, {units}, random)});
  return g.Returning({g.Op("Relu", {g.Op("BiasAdd", {y, bias})})});
}

TEST(QuantizedLayersTest, OptimizingKeepsTheAnswersAndTheSizeOfTheWeights) {
  constexpr int64_t kRestOfTheFile = 12'000;
  const Shape shapes[] = {{5, 3}, {301, 150}, {200, 128}, {700, 33}, {3, 3, 33, 70}, {2, 2, 3, 5}};
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Shape& shape = shapes[seed / 4];
    const bool transposes = shape.rank() == 2 && seed / 2 % 2 == 1;
    const std::string mlir = WriteLayer(shape, seed % 2 == 0, transposes, random);
    const std::string bytes = Compile(ModelSource::Text(mlir)).value();
    EXPECT_LT(std::ssize(bytes), shape.num_elements() + kRestOfTheFile);

    const Model optimized = Model::LoadFromMemory(bytes).value();
    const Model plain =
        Model::LoadFromMemory(Compile(ModelSource::Text(mlir), {.optimize = false}).value())
            .value();
    const Tensor x = RandomTensor(
        shape.rank() == 4 ? Shape{2, 4, 5, shape[2]} : Shape{9, shape[transposes ? 1 : 0]}, random);
    std::vector<Tensor> want;
    ASSERT_OK(plain.Run(plain.signatures()[0], {&x, 1}, want));
    for (int call = 0; call < 3; ++call) {
      std::vector<Tensor> got;
      ASSERT_OK(optimized.Run(optimized.signatures()[0], {&x, 1}, got));
      EXPECT_TRUE(Near(got[0], want[0], 1e-4));
    }
  }
}

}  // namespace
}  // namespace tenon
