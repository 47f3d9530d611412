// TensorFlow's fused LSTM and GRU cells.
#include <algorithm>

#include "ops/engines/gemm.h"
#include "ops/engines/pacer.h"
#include "ops/nn/nn_ops.h"
#include "ops/simd/float_function.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

using simd::FloatFunction;

// Applies a function to a [rows, columns] matrix, whose rows are `stride` apart.
class Gate {
 public:
  Gate(FloatFunction function, int64_t rows, int64_t columns)
      : loop_(simd::ElementLoop(function, 0)), rows_(rows), columns_(columns) {}

  void operator()(const float* in, int64_t stride, float* out) const {
    loop_({rows_, columns_, out, columns_, {{in, stride, 1}}});
  }

 private:
  BlockLoop loop_;
  int64_t rows_;
  int64_t columns_;
};

absl::Status CheckShape(const PrepareContext& c, int operand, const char* name,
                        const Shape& shape) {
  if (MayBeEqual(c.shape(operand), shape)) return absl::OkStatus();
  return InvalidArgument(name, " has the shape ", c.shape(operand), ", not ", shape);
}

absl::Status CheckInput(const Shape& x, int rank) {
  TENON_RETURN_IF_ERROR(CheckRank("x", x, rank));
  return x.back() == 0 ? InvalidArgument("x ", x, " has no features") : absl::OkStatus();
}

// One step, or if the first operand is a count of steps, a sequence of them.
struct Lstm {
  enum Operand : uint8_t {
    kX,
    kCellBefore,
    kHiddenBefore,
    kWeights,
    kPeepI,
    kPeepF,
    kPeepO,
    kBias
  };
  enum Result : uint8_t { kI, kCell, kF, kO, kCandidate, kSquashedCell, kHidden, kResults };

  bool forgets_first = false;  // The gates are in the order i, f, c, o, and not i, c, f, o.
  float forget_bias = 1;
  float cell_clip = 3;
  bool use_peephole = false;

  struct Kernel {
    absl::Status operator()(const RunContext& io) const {
      const int64_t length = first == 0 ? 1 : *io.in<int64_t>(0);
      if (length < 0 || length > steps)
        return InvalidArgument("seq_len_max ", length, " is outside [0, ", steps, "]");
      const int64_t size = batch * units;
      for (int i = 0; i < kResults; ++i)
        std::fill(io.out<float>(i) + length * size, io.out<float>(i) + steps * size, 0.0f);
      const float* weights = io.in<float>(first + kWeights);
      project.Run(io, {.a = io.in<float>(first + kX),
                       .b = weights,
                       .bias = io.in<float>(first + kBias),
                       .c = io.scratch<float>()});
      const float* cell = io.in<float>(first + kCellBefore);
      const float* hidden = io.in<float>(first + kHiddenBefore);
      Pacer pacer(io);
      for (int64_t at = 0; at < length * size; at += size) {
        pacer.Spend(size, 10 + static_cast<double>(units) / 10);
        float* gates = io.scratch<float>() + 4 * at;
        recur.Run(io, {.a = hidden,
                       .b = weights + project.spec().k * 4 * units,
                       .residual = gates,
                       .c = gates});
        Step(io, gates, cell, at);
        cell = io.out<float>(kCell) + at;
        hidden = io.out<float>(kHidden) + at;
      }
      return absl::OkStatus();
    }

    void Step(const RunContext& io, float* gates, const float* before, int64_t at) const {
      const auto result = [&](Result which) { return io.out<float>(which) + at; };
      const auto open = [&](int position, float bias, Operand peephole, const float* cell,
                            Result which) {
        const float* peep = io.in<float>(first + peephole);
        for (int64_t row = 0; row < batch && (op->use_peephole || bias != 0); ++row) {
          float* gate = gates + (4 * row + position) * units;
          for (int64_t i = 0; i < units; ++i)
            gate[i] += op->use_peephole ? bias + cell[row * units + i] * peep[i] : bias;
        }
        sigmoid(gates + position * units, 4 * units, result(which));
      };
      open(0, 0, kPeepI, before, kI);
      open(op->forgets_first ? 1 : 2, op->forget_bias, kPeepF, before, kF);
      tanh(gates + (op->forgets_first ? 2 : 1) * units, 4 * units, result(kCandidate));
      float* cell = result(kCell);
      const float limit =
          op->cell_clip > 0 ? op->cell_clip : std::numeric_limits<float>::infinity();
      for (int64_t i = 0; i < batch * units; ++i) {
        cell[i] = std::clamp(result(kI)[i] * result(kCandidate)[i] + result(kF)[i] * before[i],
                             -limit, limit);
      }
      tanh(cell, units, result(kSquashedCell));
      open(3, 0, kPeepO, cell, kO);
      for (int64_t i = 0; i < batch * units; ++i)
        result(kHidden)[i] = result(kO)[i] * result(kSquashedCell)[i];
    }

    const Lstm* op;
    int first;
    int64_t steps;
    int64_t batch;
    int64_t units;
    Gemm project;
    Gemm recur;
    Gate sigmoid{FloatFunction::kSigmoid, batch, units};
    Gate tanh{FloatFunction::kTanh, batch, units};
  };

  absl::Status Prepare(PrepareContext& c) const {
    const int first = c.num_inputs() - kBias - 1;
    if (first > 0) TENON_RETURN_IF_ERROR(CheckRank("seq_len_max", c.shape(0), 0));
    Shape shape = c.shape(first + kX);
    TENON_RETURN_IF_ERROR(CheckInput(shape, 2 + first));
    TENON_RETURN_IF_ERROR(CheckRank("cs_prev", c.shape(first + kCellBefore), 2));
    const int64_t batch = shape[first];
    const int64_t features = shape.back();
    const int64_t units = c.shape(first + kCellBefore)[1];
    const int64_t width = MultiplySizes(4, units);
    TENON_RETURN_IF_ERROR(CheckShape(c, first + kCellBefore, "cs_prev", {batch, units}));
    TENON_RETURN_IF_ERROR(CheckShape(c, first + kHiddenBefore, "h_prev", {batch, units}));
    TENON_RETURN_IF_ERROR(CheckShape(c, first + kWeights, "w", {AddSizes(features, units), width}));
    TENON_RETURN_IF_ERROR(CheckShape(c, first + kBias, "b", {width}));
    for (const Operand peephole : {kPeepI, kPeepF, kPeepO}) {
      if (use_peephole)
        TENON_RETURN_IF_ERROR(CheckShape(c, first + peephole, "a peephole", {units}));
    }
    shape[first + 1] = units;
    for (int i = 0; i < kResults; ++i) c.SetOutput(i, shape);
    const int64_t steps = first > 0 ? shape[0] : 1;
    if (!c.NeedsKernel()) return absl::OkStatus();
    c.SetFlops(8 * static_cast<double>(shape.num_elements()) *
               static_cast<double>(features + units));
    c.SetScratch(4 * shape.num_elements() * sizeof(float));
    return c.Run(Kernel{
        this, first, steps, batch, units,
        Gemm({.m = steps * batch, .k = features, .n = width, .b_stride = width}, c.threads()),
        Gemm({.m = batch, .k = units, .n = width, .b_stride = width}, c.threads())});
  }
};

absl::Status PrepareGru(PrepareContext& c) {
  enum Operand : uint8_t {
    kX,
    kBefore,
    kGateWeights,
    kCandidateWeights,
    kGateBias,
    kCandidateBias
  };
  enum Result : uint8_t { kReset, kUpdate, kCandidate, kHidden };
  TENON_RETURN_IF_ERROR(CheckInput(c.shape(kX), 2));
  TENON_RETURN_IF_ERROR(CheckRank("h_prev", c.shape(kBefore), 2));
  const int64_t batch = c.shape(kX)[0];
  const int64_t features = c.shape(kX)[1];
  const int64_t units = c.shape(kBefore)[1];
  const int64_t width = MultiplySizes(2, units);
  TENON_RETURN_IF_ERROR(CheckShape(c, kBefore, "h_prev", {batch, units}));
  TENON_RETURN_IF_ERROR(CheckShape(c, kGateWeights, "w_ru", {AddSizes(features, units), width}));
  TENON_RETURN_IF_ERROR(
      CheckShape(c, kCandidateWeights, "w_c", {AddSizes(features, units), units}));
  TENON_RETURN_IF_ERROR(CheckShape(c, kGateBias, "b_ru", {width}));
  TENON_RETURN_IF_ERROR(CheckShape(c, kCandidateBias, "b_c", {units}));
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {batch, units});
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.SetScratch(batch * width * sizeof(float));
  // Makes a kernel of [x, state] w + b.
  const auto layer = [&](int64_t n, Operand weights, Operand bias) {
    return [=, project = Gemm({.m = batch, .k = features, .n = n, .b_stride = n}, c.threads()),
            recur = Gemm({.m = batch, .k = units, .n = n, .b_stride = n}, c.threads())](
               const RunContext& io, const float* state, float* out) {
      project.Run(io, {.a = io.in<float>(kX),
                       .b = io.in<float>(weights),
                       .bias = io.in<float>(bias),
                       .c = out});
      recur.Run(io,
                {.a = state, .b = io.in<float>(weights) + features * n, .residual = out, .c = out});
    };
  };
  return c.Run([=, gates = layer(width, kGateWeights, kGateBias),
                candidates = layer(units, kCandidateWeights, kCandidateBias),
                sigmoid = Gate(FloatFunction::kSigmoid, batch, units),
                tanh = Gate(FloatFunction::kTanh, batch, units)](const RunContext& io) {
    const float* before = io.in<float>(kBefore);
    float* hidden = io.out<float>(kHidden);
    float* candidate = io.out<float>(kCandidate);
    gates(io, before, io.scratch<float>());
    sigmoid(io.scratch<float>(), width, io.out<float>(kReset));
    sigmoid(io.scratch<float>() + units, width, io.out<float>(kUpdate));
    for (int64_t i = 0; i < batch * units; ++i) hidden[i] = before[i] * io.out<float>(kReset)[i];
    candidates(io, hidden, candidate);
    tanh(candidate, units, candidate);
    for (int64_t i = 0; i < batch * units; ++i)
      hidden[i] = io.out<float>(kUpdate)[i] * (before[i] - candidate[i]) + candidate[i];
  });
}

}  // namespace

void RegisterRecurrentOps(OpRegistry& ops) {
  constexpr TypeSet kTypes{DType::kFloat32};
  const auto add_lstm = [&](std::string_view name, const std::string& count, Lstm op) {
    return ops
        .Add(name, count + "T, T, T, T, T, T, T, T -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T",
             op)
        .Where("T", kTypes)
        .Attr("cell_clip", &Lstm::cell_clip)
        .Attr("use_peephole", &Lstm::use_peephole);
  };
  add_lstm("LSTMBlockCell", "", {}).Attr("forget_bias", &Lstm::forget_bias);
  add_lstm("BlockLSTM", "int64, ", {}).Attr("forget_bias", &Lstm::forget_bias);
  add_lstm("BlockLSTMV2", "int64, ", {.forgets_first = true, .forget_bias = 0, .cell_clip = 0});
  ops.Add("GRUBlockCell", "T, T, T, T, T, T -> r: T, u: T, c: T, h: T", PrepareGru)
      .Where("T", kTypes);
}

}  // namespace tenon
