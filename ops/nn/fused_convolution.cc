// The convolutions that the compiler makes. All are float32 and NHWC, have Conv2D's attributes for
// their window, and compute
//
//   activation(residual + convolution(input, filter) + bias)
//
// where the bias is [filters] and the residual, which may be absent, has the result's shape.
#include <array>

#include "ops/engines/convolution_chain.h"
#include "ops/engines/winograd.h"
#include "ops/nn/convolution.h"
#include "ops/nn/nn_ops.h"

namespace tenon {
namespace {

enum Operand : uint8_t { kInput, kFilter, kBias, kResidual };

absl::Status CheckBias(const Shape& bias, const ConvSpec& spec) {
  if (MayBeEqual(bias, {spec.filters})) return absl::OkStatus();
  return InvalidArgument("bias ", bias, " does not match the ", spec.filters, " filters");
}

// Sets the result's shape, and checks that any operand from `residual` on is one of that shape.
absl::Status SetResult(PrepareContext& c, const Shape& shape, int residual) {
  c.SetOutput(0, shape);
  if (c.num_inputs() > residual + 1) return InvalidArgument("takes at most one residual");
  if (c.num_inputs() > residual && !MayBeEqual(c.shape(residual), shape)) {
    return InvalidArgument("residual ", c.shape(residual), " does not match the result ", shape);
  }
  return absl::OkStatus();
}

struct FusedConvolution : WindowAttributes {
  absl::StatusOr<ConvSpec> Describe(PrepareContext& c, const Shape& filter, bool depthwise) const {
    if (layout != ImageLayout::kChannelsLast) return InvalidArgument("takes only NHWC");
    TENON_ASSIGN_OR_RETURN(ConvSpec spec,
                           DescribeConvolution(*this, c.shape(kInput), filter, depthwise));
    TENON_RETURN_IF_ERROR(CheckBias(c.shape(kBias), spec));
    TENON_RETURN_IF_ERROR(SetResult(c, OutputShape(spec.window, spec.filters), kResidual));
    c.SetFlops(CountFlops(spec));
    spec.activation = activation;
    return spec;
  }

  template <typename Engine>
  static absl::Status Run(PrepareContext& c, const Engine& engine) {
    c.SetScratch(engine.scratch_bytes());
    return c.Run([engine, has_residual = c.num_inputs() > kResidual](const RunContext& io) {
      engine.Run(io,
                 {io.in<float>(kInput), io.in<float>(kFilter), io.in<float>(kBias),
                  has_residual ? io.in<float>(kResidual) : nullptr, io.out<float>(0)},
                 io.scratch());
    });
  }

  Activation activation = Activation::kNone;
};

// The filter has Conv2D's shape, but its elements are in the order that PackFilter gives them.
// `skip_zeros` says that it is finite, and that the input may well have many zeros.
struct PackedConv2D : FusedConvolution {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(ConvSpec spec, Describe(c, c.shape(kFilter), /*depthwise=*/false));
    if (c.num_inputs() > kResidual) c.MayOverwrite(0, kResidual);
    if (!c.NeedsKernel()) return absl::OkStatus();
    spec.packed = true;
    spec.skip_zeros = skip_zeros;
    return Run(c, Convolution(spec, c.threads()));
  }

  bool skip_zeros = false;
};

// The filter is DepthwiseConv2dNative's. There is no residual.
struct FusedDepthwiseConv2D : FusedConvolution {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const ConvSpec spec, Describe(c, c.shape(kFilter), /*depthwise=*/true));
    return c.NeedsKernel() ? Run(c, Convolution(spec, c.threads())) : absl::OkStatus();
  }
};

// The filter is what TransformWinogradFilter makes of a 3x3 one. There is one group, and the
// strides and dilations are 1.
struct WinogradConv2D : FusedConvolution {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& filter = c.shape(kFilter);
    const Shape& bias = c.shape(kBias);
    if (!filter.IsFullyKnown() || !bias.IsFullyKnown()) return absl::OkStatus();
    const int tile = filter.rank() == 5 && filter[1] == 4 ? 2 : 4;
    if (filter.rank() != 5 || filter != WinogradFilterShape(tile, filter[3], bias.num_elements())) {
      return InvalidArgument("filter ", filter, " is not a transformed one for bias ", bias);
    }
    const Shape original = {kWinogradTaps, kWinogradTaps, filter[3], bias.num_elements()};
    TENON_ASSIGN_OR_RETURN(const ConvSpec spec, Describe(c, original, /*depthwise=*/false));
    if (!SuitsWinograd(spec)) {
      return InvalidArgument("takes only one group, and strides and dilations of 1");
    }
    return c.NeedsKernel() ? Run(c, WinogradConvolution(spec, tile, c.threads()))
                           : absl::OkStatus();
  }
};

// Up to four _PackedConv2D and _FusedDepthwiseConv2D, each of which reads the one before. The
// operands are the input, a filter and a bias for each stage, and the last stage's residual if it
// has one. Each attribute is the stages' own, joined; `explicit_paddings` has 8 entries for every
// stage, and they count only if its `paddings` is EXPLICIT.
class ConvChain {
 public:
  absl::Status Init(InitContext& c) {
    const size_t count = depthwise.size();
    if (count < 1 || count > ConvolutionChain::kMaxStages || paddings.size() != count ||
        activations.size() != count || strides.size() != 4 * count ||
        dilations.size() != 4 * count || explicit_paddings.size() != 8 * count ||
        c.num_inputs() < FilterOf(count)) {
      return InvalidArgument("the attributes and operands do not describe 1 to ",
                             ConvolutionChain::kMaxStages, " stages");
    }
    if (depthwise.back() != 0 && c.num_inputs() > FilterOf(count)) {
      return InvalidArgument("a depthwise stage takes no residual");
    }
    for (size_t i = 0; i < count; ++i) {
      const auto part = [&](const std::vector<int64_t>& list, int64_t size) {
        return std::vector(list.begin() + i * size, list.begin() + (i + 1) * size);
      };
      FusedConvolution& stage = stages_.emplace_back();
      stage.strides = part(strides, 4);
      stage.dilations = part(dilations, 4);
      TENON_ASSIGN_OR_RETURN(stage.padding, Meaning<Padding>(paddings[i], kPaddings));
      TENON_ASSIGN_OR_RETURN(stage.activation,
                             Meaning<Activation>(activations[i], kActivationNames));
      if (stage.padding == Padding::kExplicit) stage.explicit_paddings = part(explicit_paddings, 8);
    }
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    std::array<ConvSpec, ConvolutionChain::kMaxStages> specs;
    const size_t count = stages_.size();
    Shape shape = c.shape(kInput);
    double flops = 0;
    for (size_t i = 0; i < count; ++i) {
      TENON_ASSIGN_OR_RETURN(specs[i], DescribeConvolution(stages_[i], shape, c.shape(FilterOf(i)),
                                                           depthwise[i] != 0));
      TENON_RETURN_IF_ERROR(CheckBias(c.shape(FilterOf(i) + 1), specs[i]));
      specs[i].packed = depthwise[i] == 0;
      specs[i].activation = stages_[i].activation;
      flops += CountFlops(specs[i]);
      shape = stages_[i].OutputShape(specs[i].window, specs[i].filters);
      if (shape.IsFullyKnown() && !shape.IsValid()) {
        return ResourceExhausted("the result ", shape, " of stage ", i, " is too large");
      }
    }
    TENON_RETURN_IF_ERROR(SetResult(c, shape, FilterOf(count)));
    c.SetFlops(flops);
    if (!c.NeedsKernel()) return absl::OkStatus();

    ConvolutionChain chain(std::span(specs.data(), count), c.threads());
    c.SetScratch(chain.scratch_bytes());
    const bool has_residual = c.num_inputs() > FilterOf(count);
    return c.Run([chain = std::move(chain), count, has_residual](const RunContext& io) {
      std::array<ConvOperands, ConvolutionChain::kMaxStages> operands;
      for (size_t i = 0; i < count; ++i) {
        operands[i] = {.filter = io.in<float>(FilterOf(i)), .bias = io.in<float>(FilterOf(i) + 1)};
      }
      operands[0].input = io.in<float>(kInput);
      if (has_residual) operands[count - 1].residual = io.in<float>(FilterOf(count));
      operands[count - 1].output = io.out<float>(0);
      chain.Run(io, operands, io.scratch());
    });
  }

  std::vector<int64_t> depthwise;
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<std::string> paddings;
  std::vector<int64_t> explicit_paddings;
  std::vector<std::string> activations;

 private:
  static int FilterOf(size_t stage) { return static_cast<int>(kFilter + 2 * stage); }

  template <typename T>
  static absl::StatusOr<T> Meaning(const std::string& spelling,
                                   std::span<const std::pair<std::string_view, T>> choices) {
    for (const auto& [name, meaning] : choices) {
      if (name == spelling) return meaning;
    }
    return InvalidArgument("no stage can have \"", spelling, "\"");
  }

  std::vector<FusedConvolution> stages_;
};

template <typename Op>
OpBuilder<Op> AddFused(OpRegistry& ops, std::string_view name, std::string_view signature) {
  return AddConvolutionOp(ops, name, signature, Op{})
      .Attr("activation", &Op::activation, kActivationNames);
}

}  // namespace

void RegisterFusedConvolutionOps(OpRegistry& ops) {
  constexpr std::string_view kWithResidual = "float32, float32, float32, float32... -> float32";
  AddFused<PackedConv2D>(ops, "_PackedConv2D", kWithResidual)
      .Attr("skip_zeros", &PackedConv2D::skip_zeros);
  AddFused<WinogradConv2D>(ops, "_WinogradConv2D", kWithResidual);
  AddFused<FusedDepthwiseConv2D>(ops, "_FusedDepthwiseConv2D",
                                 "float32, float32, float32 -> float32");
  ops.Add("_ConvChain", "float32... -> float32", ConvChain{})
      .Attr("depthwise", &ConvChain::depthwise)
      .Attr("strides", &ConvChain::strides)
      .Attr("dilations", &ConvChain::dilations)
      .Attr("paddings", &ConvChain::paddings)
      .Attr("explicit_paddings", &ConvChain::explicit_paddings)
      .Attr("activations", &ConvChain::activations);
}

}  // namespace tenon
