#include "bench/support/models.h"

#include <cmath>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "tenon/compiler.h"
#include "tests/support/graph_text.h"

namespace tenon {
namespace {

using Value = GraphText::Value;
using Values = GraphText::Values;

constexpr int kVocabulary = 10000;

// Layers with random weights, which are the same on every run.
class Network : public GraphText {
 public:
  // They have the variance that keeps a ReLU layer's outputs the size of its inputs.
  Value Weights(const Shape& shape) {
    std::vector<float> weights(shape.num_elements());
    const int64_t fan_in = std::ssize(weights) / (shape.rank() > 1 ? shape[shape.rank() - 1] : 1);
    const float bound = std::sqrt(6.0F / fan_in);
    std::uniform_real_distribution<float> uniform(-bound, bound);
    for (float& weight : weights) weight = uniform(random_);
    const std::string hex = absl::BytesToHexString(
        {reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(float)});
    return Constant("\"0x" + hex + '"', absl::StrJoin(shape, "x") + "xf32");
  }

  Value Ints(const std::vector<int>& values) {
    return Constant('[' + absl::StrJoin(values, ", ") + ']', Cat(values.size(), "xi32"));
  }

  // `activation` is an op's name, or null.
  Value Dense(const Value& x, int from, int to, const char* activation = nullptr) {
    const Value y = Op("BiasAdd", {Op("MatMul", {x, Weights({from, to})}), Weights({to})});
    return activation != nullptr ? Op(activation, {y}) : y;
  }

  Value Reshape(const Value& x, const std::vector<int>& sizes) {
    return Op("Reshape", {x, Ints(sizes)});
  }

  Value LayerNorm(const Value& x, int width) {
    const auto mean_of = [&](const Value& v) {
      return Op("Mean", {v, Ints({-1})}, "keep_dims = true");
    };
    const Value mean = mean_of(x);
    const Value variance = mean_of(Op("SquaredDifference", {x, mean}));
    const Value scale = Op("Rsqrt", {Op("AddV2", {variance, Float(1e-5)})});
    const Value normal = Op("Mul", {Op("Sub", {x, mean}), scale});
    return Op("AddV2", {Op("Mul", {normal, Weights({width})}), Weights({width})});
  }

 private:
  std::minstd_rand random_;
};

}  // namespace

std::string Mlp() {
  Network net;
  Value x = net.Dense(net.Input("?x256xf32"), 256, 512, "Relu");
  x = net.Dense(x, 512, 256, "Relu");
  return net.Returning({net.Dense(x, 256, 10, "Softmax")});
}

std::string Ranker() {
  constexpr int kTables = 12;
  constexpr int kWidth = 32;
  Network net;
  Values parts = {net.Dense(net.Input("?x13xf32"), 13, kWidth, "Relu")};
  for (int table = 0; table < kTables; ++table) {
    parts.push_back(
        net.Op("GatherV2", {net.Weights({kVocabulary, kWidth}), net.Input("?xi32"), net.Int(0)}));
  }
  parts.push_back(net.Int(1));
  Value x = net.Dense(net.Op("ConcatV2", parts), (kTables + 1) * kWidth, 256, "Relu");
  x = net.Dense(x, 256, 64, "Relu");
  return net.Returning({net.Dense(x, 64, 1, "Sigmoid")});
}

std::string Lstm() {
  constexpr int kSteps = 32;
  constexpr int kFeatures = 64;
  constexpr int kState = 128;
  const std::string state_type = Cat("?x", kState, "xf32");
  Network net;
  const Value input = net.Input(Cat("?x", kSteps, 'x', kFeatures, "xf32"));
  const Value step_shape = net.Ints({-1, kFeatures});
  const Value steps = net.Op("TensorListFromTensor",
                             {net.Op("Transpose", {input, net.Ints({1, 0, 2})}), step_shape}, "",
                             Cat("!tf_type.variant<tensor<?x", kFeatures, "xf32>>"));
  const Value rows =
      net.Op("StridedSlice",
             {net.Op("Shape", {input}, "", "3xi32"), net.Ints({0}), net.Ints({1}), net.Ints({1})},
             "shrink_axis_mask = 1", "i32");
  const Value zeros = net.Op(
      "Fill", {net.Op("Pack", {rows, net.Int(kState)}, "", "2xi32"), net.Float(0)}, "", state_type);

  // The loop carries the step, the output and the cell.
  const auto test = [&](const Values& loop) -> Values {
    return {net.Op("Less", {loop[0], net.Int(kSteps)}, "", "i1")};
  };
  const auto body = [&](const Values& loop) -> Values {
    const Value x = net.Op("TensorListGetItem", {steps, loop[0], step_shape});
    const Value sums =
        net.Op("AddV2", {net.Dense(x, kFeatures, 4 * kState),
                         net.Op("MatMul", {loop[1], net.Weights({kState, 4 * kState})})});
    const auto part = [&](int index) { return net.Columns(sums, index * kState, kState); };
    const auto gated = [&](int gate, const Value& v) {
      return net.Op("Mul", {net.Op("Sigmoid", {part(gate)}), v}, "", state_type);
    };
    const Value cell =
        net.Op("AddV2", {gated(1, loop[2]), gated(0, net.Op("Tanh", {part(2)}))}, "", state_type);
    return {net.Op("AddV2", {loop[0], net.Int(1)}, "", "i32"), gated(3, net.Op("Tanh", {cell})),
            cell};
  };
  const Values first = {net.Int(0), zeros, zeros};
  return net.Returning({net.WithRegions("WhileRegion", first, first, {test, body})[1]});
}

std::string TransformerBlock() {
  constexpr int kTokens = 64;
  constexpr int kWidth = 128;
  constexpr int kHeads = 4;
  constexpr int kHeadWidth = kWidth / kHeads;
  Network net;
  Value x = net.Reshape(net.Input(Cat("?x", kTokens, 'x', kWidth, "xf32")), {-1, kWidth});
  const auto swap_tokens_and_heads = [&](const Value& v) {
    return net.Op("Transpose", {v, net.Ints({0, 2, 1, 3})});
  };
  const auto project = [&] {
    return swap_tokens_and_heads(
        net.Reshape(net.Dense(x, kWidth, kWidth), {-1, kTokens, kHeads, kHeadWidth}));
  };
  const Value queries = net.Op("Mul", {project(), net.Float(1 / std::sqrt(kHeadWidth))});
  const Value attention =
      net.Op("Softmax", {net.Op("BatchMatMulV2", {queries, project()}, "adj_y = true")});
  const Value mixed = net.Reshape(
      swap_tokens_and_heads(net.Op("BatchMatMulV2", {attention, project()})), {-1, kWidth});
  x = net.LayerNorm(net.Op("AddV2", {x, net.Dense(mixed, kWidth, kWidth)}), kWidth);
  const Value fed = net.Dense(net.Dense(x, kWidth, 4 * kWidth, "Relu"), 4 * kWidth, kWidth);
  x = net.LayerNorm(net.Op("AddV2", {x, fed}), kWidth);
  return net.Returning({net.Reshape(x, {-1, kTokens, kWidth})});
}

std::string ConvNet() {
  Network net;
  Value x = net.Input("?x32x32x3xf32");
  int channels = 3;
  for (int filters : {32, 64}) {
    for (int layer = 0; layer < 2; ++layer) {
      x = net.Op("Conv2D", {x, net.Weights({3, 3, std::exchange(channels, filters), filters})},
                 R"(strides = [1, 1, 1, 1], padding = "SAME")");
      x = net.Op("Relu", {net.Op("BiasAdd", {x, net.Weights({filters})})});
    }
    x = net.Op("MaxPool", {x},
               R"(ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID")");
  }
  x = net.Op("Mean", {x, net.Ints({1, 2})});
  return net.Returning({net.Dense(x, channels, 10, "Softmax")});
}

absl::StatusOr<Model> LoadModel(std::string (*source)(), const LoadOptions& options) {
  static std::map<std::string (*)(), std::string> compiled;
  std::string& bytes = compiled[source];
  if (bytes.empty()) {
    TENON_ASSIGN_OR_RETURN(bytes, Compile(ModelSource::Text(source())));
  }
  return Model::LoadFromMemory(bytes, options);
}

std::vector<Tensor> RandomInputs(const Signature& signature, int64_t rows,
                                 std::minstd_rand& random) {
  std::uniform_real_distribution<float> feature(-1, 1);
  std::uniform_int_distribution<int32_t> id(0, kVocabulary - 1);
  std::vector<Tensor> inputs;
  for (const TensorSpec& spec : signature.inputs) {
    Shape shape;
    for (int64_t size : *spec.shape) shape.Append(IsKnown(size) ? size : rows);
    Tensor& input = inputs.emplace_back(Tensor::Allocate(spec.dtype, shape).value());
    if (spec.dtype == DType::kInt32) {
      for (int32_t& value : input.mutable_values<int32_t>()) value = id(random);
    } else {
      for (float& value : input.mutable_values<float>()) value = feature(random);
    }
  }
  return inputs;
}

}  // namespace tenon
