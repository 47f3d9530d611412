// Random graphs must give the same answers, or both fail, however they are compiled.
#include <array>
#include <limits>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Value = GraphText::Value;
using Values = GraphText::Values;

constexpr int64_t kSide = 4;

// Every value in the pool broadcasts to [rows, 4, 4], and has rank 3.
class RandomGraph {
 public:
  explicit RandomGraph(int seed) : random_(seed) {}

  std::string Write() {
    Values pool = {g_.Input("?x4x4xf32"), g_.Input("?x1x4xf32")};
    trips_ = g_.Input("i32");
    variable_ = g_.Op("VarHandleOp", {}, "shared_name = \"v\"", "!tf_type.resource");
    g_.Statement("AssignVariableOp", {variable_, pool[0]});
    Grow(pool, 4 + Below(14), 0);
    const Value position = g_.Int(Below(kSide));
    return g_.Returning(
        {Pick(pool), g_.Op("GatherV2", {Widen(pool.back()), position, g_.Int(1 + Below(2))})});
  }

 private:
  unsigned Below(int64_t limit) { return random_() % limit; }
  Value Pick(const Values& pool) {
    return pool[Below(2) == 0 ? pool.size() - 1 : Below(std::ssize(pool))];
  }

  Value Weights(int count, std::string_view type) {
    std::string numbers;
    for (int i = 0; i < count; ++i) numbers += Cat(i == 0 ? "" : ", ", Below(64) / 64.0 - 0.501);
    const Value flat = g_.Constant(Cat('[', numbers, ']'), Cat(count, "xf32"));
    return g_.Op("Reshape", {flat, g_.Constant(type, type.size() > 3 ? "2xi32" : "1xi32")});
  }
  Value Matrix() { return Weights(kSide * kSide, "[4, 4]"); }
  Value Widen(const Value& x) { return g_.Op("Mul", {x, g_.Constant("1.0", "4x4xf32")}); }
  Value Transpose(const Value& x, std::string_view order) {
    return g_.Op("Transpose", {x, g_.Constant(order, "3xi32")});
  }

  void Grow(Values& pool, unsigned count, int depth) {
    for (; count > 0; --count) {
      const unsigned kind = Below(depth < 2 ? 16 : 13);
      pool.push_back(kind < 13    ? Step(kind, Pick(pool), Pick(pool))
                     : kind == 13 ? Branch(pool, depth)
                                  : Recur(pool, depth));
    }
  }

  Value Step(unsigned kind, const Value& a, const Value& b) {
    constexpr std::array kUnary = {"Tanh", "Neg", "Relu", "Sigmoid", "Identity", "Softmax"};
    constexpr std::array kBinary = {"AddV2", "Sub", "Mul", "Maximum"};
    switch (kind) {
      case 0:
      case 1:
        return g_.Op(kUnary[Below(kUnary.size())], {a});
      case 2:
      case 3:
        return g_.Op(kBinary[Below(kBinary.size())], {a, b});
      case 4:
        return g_.Op(kBinary[Below(kBinary.size())], {a, g_.Float(Below(3))});
      case 5:
        return g_.Op("AddV2", {a, Weights(kSide, "4")});
      case 6:
      case 7:
        return g_.Op("BatchMatMulV2", {Widen(a), Matrix()}, Below(2) == 0 ? "adj_y = true" : "");
      case 8:
        return g_.Op("BatchMatMulV2", {Widen(a), Widen(b)});
      case 9:
        return Transpose(a, "[0, 2, 1]");
      case 10:
        return g_.Op("Mean", {a, g_.Int(1 + Below(2))}, "keep_dims = true");
      case 11:
        return g_.Op("Reshape", {g_.Op("Reshape", {a, g_.Constant("-1", "1xi32")}),
                                 g_.Op("Shape", {a}, "", "*xi32")});
      default:
        Value old = g_.Op("ReadVariableOp", {variable_});
        g_.Statement("AssignVariableOp", {variable_, a});
        return old;
    }
  }

  Value Branch(const Values& pool, int depth) {
    const auto branch = [&](const Values&) {
      Values inner = pool;
      Grow(inner, Below(3), depth + 1);
      return Values{Pick(inner)};
    };
    const Value condition = Below(3) == 0 ? g_.Int(Below(2)) : trips_;
    return g_.WithRegions("IfRegion", {condition}, {}, {branch, branch})[0];
  }

  // A recurrent layer as Keras writes one, over the middle axis. Without a state it is a map.
  Value Recur(const Values& pool, int depth) {
    const Value any = g_.Int(-1);
    const Value sequence = Transpose(Widen(Pick(pool)), "[1, 0, 2]");
    const Value items = g_.Op("TensorListFromTensor", {sequence, any}, "", "!tf_type.variant");
    const Value limit = Below(3) == 0 ? trips_ : g_.Int(kSide);
    const Value list = g_.Op("TensorListReserve", {any, limit}, "", "!tf_type.variant");
    const auto condition = [&](const Values& v) {
      return Values{g_.Op("Less", {v[0], limit}, "", "i1")};
    };
    const auto body = [&](const Values& v) {
      const Value row = g_.Op("MatMul", {g_.Op("TensorListGetItem", {items, v[1], any}), Matrix()});
      Values inner = pool;
      if (Below(2) == 0) inner.push_back(g_.Op("ExpandDims", {v[3], g_.Int(1)}));
      Grow(inner, Below(3), depth + 1);
      const Value other = g_.Op("Mean", {Pick(inner), g_.Int(1)});
      const Value state = g_.Op("Tanh", {g_.Op("AddV2", {row, other})});
      const auto next = [&](const Value& i) { return g_.Op("AddV2", {i, g_.Int(1)}, "", "i32"); };
      return Values{next(v[0]), next(v[1]),
                    g_.Op("TensorListSetItem", {v[2], v[1], state}, "", "!tf_type.variant"), state};
    };
    const Values first = {g_.Int(0), g_.Int(0), list, g_.Op("Mean", {sequence, g_.Int(0)})};
    const Values last = g_.WithRegions("WhileRegion", first, first, {condition, body});
    const Value all = g_.Op("TensorListStack", {last[2], any});
    if (Below(2) == 0) return Transpose(all, "[1, 0, 2]");
    return g_.Op("ExpandDims", {g_.Op("GatherV2", {all, g_.Int(kSide - 1), g_.Int(0)}), g_.Int(1)});
  }

  std::mt19937 random_;
  GraphText g_;
  Value trips_;
  Value variable_;
};

std::vector<Tensor> RandomInputs(int seed) {
  std::mt19937 random(seed);
  const int64_t rows = std::array{3, 1, 0, 5}[seed % 4];
  Tensor x = RandomTensor({rows, kSide, kSide}, random);
  if (rows > 1) {
    x.mutable_data<float>()[1] = std::numeric_limits<float>::quiet_NaN();
    x.mutable_data<float>()[kSide * kSide] = std::numeric_limits<float>::infinity();
  }
  return {x, RandomTensor({seed % 3 == 0 ? 1 : rows, 1, kSide}, random),
          Tensor::Scalar<int32_t>(seed % 5 == 0 ? 0 : kSide)};
}

absl::StatusOr<std::vector<Tensor>> RunThrice(const std::string& mlir, bool optimize,
                                              const std::vector<Tensor>& inputs) {
  const absl::StatusOr<std::string> bytes =
      Compile(ModelSource::Text(mlir), {.optimize = optimize});
  EXPECT_OK(bytes);
  const Model model = Model::LoadFromMemory(bytes.value()).value();
  std::vector<Tensor> outputs;
  // The third call replays plans.
  for (int call = 0; call < 3; ++call) {
    TENON_RETURN_IF_ERROR(model.Run(model.signatures()[0], inputs, outputs));
  }
  return outputs;
}

TEST(RandomGraphsTest, OptimizingKeepsTheAnswers) {
  constexpr int kSeeds = 300;
  int compared = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const std::string mlir = RandomGraph(seed).Write();
    SCOPED_TRACE(Cat("seed ", seed, '\n', mlir));
    const std::vector<Tensor> inputs = RandomInputs(seed);
    // Optimizing may drop an op that nothing reads, and its error with it.
    const absl::StatusOr<std::vector<Tensor>> want = RunThrice(mlir, false, inputs);
    if (!want.ok()) continue;
    ++compared;
    const std::string eager = Cat("module attributes {tfrt.cost_threshold = 1} {\n", mlir, '}');
    const MlirStage stage = seed % 2 == 0 ? MlirStage::kTf : MlirStage::kTfMlrt;
    for (const std::string& text :
         {mlir, eager, EmitMlir(ModelSource::Text(eager), stage).value()}) {
      const absl::StatusOr<std::vector<Tensor>> got = RunThrice(text, true, inputs);
      ASSERT_OK(got);
      for (size_t i = 0; i < want->size(); ++i) ASSERT_TRUE(Near((*got)[i], (*want)[i], 1e-3));
    }
  }
  EXPECT_GT(compared, kSeeds * 3 / 4);
}

}  // namespace
}  // namespace tenon
