// Random ops. They differ in where their stream comes from: a seed, a key and a counter, or a
// generator that belongs to the node.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <string>

#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/engines/tiling.h"
#include "ops/operands.h"
#include "ops/random/distributions.h"
#include "ops/random/random_ops.h"
#include "ops/random/rejection_sampling.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/state/variable.h"
#include "tenon/state.h"

namespace tenon {
namespace {

uint64_t BitsAt(const std::byte* integers, DType dtype, int index) {
  return dtype == DType::kInt32 ? reinterpret_cast<const int32_t*>(integers)[index]
                                : reinterpret_cast<const uint64_t*>(integers)[index];
}

absl::Status CheckSeed(const Shape& seed) {
  if (MayBeEqual(seed, {2})) return absl::OkStatus();
  return InvalidArgument("seed must have the shape [2], not ", seed);
}

// Scrambles the seed, so that similar seeds give unrelated streams.
Philox StreamOfSeed(const std::byte* seed, DType dtype) {
  constexpr uint64_t kScramblingKey = 0x02461E293EC8F720;
  uint32_t words[Philox::kWordsPerBlock];
  simd::ChoosePhiloxKernel()({kScramblingKey, BitsAt(seed, dtype, 0), BitsAt(seed, dtype, 1)}, 1,
                             words);
  return {uint64_t{words[1]} << 32 | words[0], 0, uint64_t{words[3]} << 32 | words[2]};
}

// Operands 1 to 3 are a key, a counter and an algorithm.
absl::Status CheckKey(const auto& c) {
  const Shape& counter = OperandShape(c, 2);
  if (MayBeEqual(OperandShape(c, 1), {1}) && counter.rank() == 1 && counter[0] != 0 &&
      counter[0] != 1 && OperandShape(c, 3).rank() == 0) {
    return absl::OkStatus();
  }
  return InvalidArgument("key, counter and alg must have the shapes [1], [2] and []");
}

// For a dynamic op whose operands from 1 on are a seed, or else as CheckKey says.
absl::StatusOr<Philox> StreamOfOperands(const ComputeContext& c) {
  if (c.input_type(1) != DType::kUint64) {
    TENON_RETURN_IF_ERROR(CheckSeed(c.input(1).shape()));
    return StreamOfSeed(c.input(1).data(), c.input_type(1));
  }
  TENON_RETURN_IF_ERROR(CheckKey(c));
  TENON_RETURN_IF_ERROR(CheckAlgorithm(*c.input(3).data<int32_t>()));
  const auto* counter = c.input(2).data<uint64_t>();
  return Philox{*c.input(1).data<uint64_t>(), counter[0], counter[1]};
}

absl::Status SetBounds(Sampler& sampler, const std::byte* minval, const std::byte* maxval) {
  const auto lowest = static_cast<int64_t>(BitsAt(minval, sampler.dtype, 0));
  const auto limit = static_cast<int64_t>(BitsAt(maxval, sampler.dtype, 0));
  if (lowest >= limit) return InvalidArgument("minval ", lowest, " is not below maxval ", limit);
  sampler.lowest = lowest;
  sampler.range = static_cast<uint64_t>(limit) - sampler.lowest;
  return absl::OkStatus();
}

absl::Status CheckBounds(const Shape& minval, const Shape& maxval) {
  TENON_RETURN_IF_ERROR(CheckRank("minval", minval, 0));
  return CheckRank("maxval", maxval, 0);
}

absl::Status SetRequestedShape(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(0));
  c.SetOutput(0, std::move(shape));
  return absl::OkStatus();
}

// The operands are the shape; a seed, or else a key, a counter and an algorithm; and maybe bounds.
struct StatelessRandom {
  Distribution distribution;
  bool has_key;

  absl::Status Prepare(PrepareContext& c) const {
    const int bounds = has_key ? 4 : 2;
    const bool is_bounded = c.num_inputs() > bounds;
    if (is_bounded) TENON_RETURN_IF_ERROR(CheckBounds(c.shape(bounds), c.shape(bounds + 1)));
    TENON_RETURN_IF_ERROR(has_key ? CheckKey(c) : CheckSeed(c.shape(1)));
    TENON_RETURN_IF_ERROR(SetRequestedShape(c));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([=, this, dtype = c.output_type(0), seed_type = c.input_type(1),
                  count = c.output_shape(0).num_elements()](const RunContext& io) {
      Sampler sampler{distribution, dtype};
      if (is_bounded) TENON_RETURN_IF_ERROR(SetBounds(sampler, io.in(bounds), io.in(bounds + 1)));
      if (!has_key) return sampler.Fill(io, StreamOfSeed(io.in(1), seed_type), count, io.out(0));
      TENON_RETURN_IF_ERROR(CheckAlgorithm(*io.in<int32_t>(3)));
      const uint64_t* counter = io.in<uint64_t>(2);
      return sampler.Fill(io, {*io.in<uint64_t>(1), counter[0], counter[1]}, count, io.out(0));
    });
  }
};

// Gives a key and a counter if it has a seed, and the algorithm if it has a result for that.
absl::Status GetKeyCounterAlg(PrepareContext& c) {
  const DType seed_type = c.num_inputs() > 0 ? c.input_type(0) : DType::kInvalid;
  const int alg = c.num_outputs() == 2 ? -1 : c.num_outputs() - 1;
  if (alg >= 0) c.SetOutput(alg, {});
  if (c.num_inputs() > 0) {
    TENON_RETURN_IF_ERROR(CheckSeed(c.shape(0)));
    c.SetOutput(0, {1});
    c.SetOutput(1, {2});
  }
  return c.Run([=](const RunContext& io) {
    if (alg >= 0) *io.out<int32_t>(alg) = kPhilox;
    if (seed_type == DType::kInvalid) return;
    const Philox stream = StreamOfSeed(io.in(0), seed_type);
    *io.out<uint64_t>(0) = stream.key;
    io.out<uint64_t>(1)[0] = stream.low;
    io.out<uint64_t>(1)[1] = stream.high;
  });
}

// Hands each call its own stretch of one stream.
class Generator final : public State {
 public:
  Generator(uint64_t seed, uint64_t seed2) : seed_(seed), seed2_(seed2), start_{seed, 0, seed2} {
    if (is_seeded()) return;
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> any;
    start_ = {any(entropy), 0, any(entropy)};
  }

  Ref<State> MakeBlank() const override { return MakeRef<Generator>(seed_, seed2_); }
  void TakeContents(State& fresh) override {
    if (is_seeded()) taken_ = static_cast<Generator&>(fresh).taken_.load();
  }

  Philox Take(uint64_t blocks) {
    return start_.After(taken_.fetch_add(blocks, std::memory_order_relaxed));
  }

 private:
  bool is_seeded() const { return seed_ != 0 || seed2_ != 0; }

  const uint64_t seed_;
  const uint64_t seed2_;
  Philox start_;
  std::atomic<uint64_t> taken_ = 0;
};

// With a seed, successive calls give the numbers that they give in TensorFlow.
struct Seeded {
  int64_t seed = 0;
  int64_t seed2 = 0;
  ResourceSlot generator;

  absl::Status Init(InitContext& c) {
    generator = c.DeclareResource("", [&] { return MakeRef<Generator>(seed, seed2); });
    return absl::OkStatus();
  }
  Philox Take(const ComputeContext& c, uint64_t blocks) const {
    return c.resource(generator).object<Generator>()->Take(blocks);
  }
};

struct StatefulRandom : Seeded {
  Distribution distribution;

  absl::Status InferShapes(PrepareContext& c) const { return SetRequestedShape(c); }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("shape", c.input(0).shape(), 1));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, Shape(IntsOf(c.input(0)))));
    const int64_t count = result->num_elements();
    Sampler sampler{distribution, result->dtype()};
    if (c.num_inputs() > 1) {
      TENON_RETURN_IF_ERROR(CheckBounds(c.input(1).shape(), c.input(2).shape()));
      if (count > 0)
        TENON_RETURN_IF_ERROR(SetBounds(sampler, c.input(1).data(), c.input(2).data()));
    }
    return sampler.Fill(c, Take(c, count * kReservedPerNumber), count, result->mutable_data());
  }
};

absl::Status ClassesShape(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("logits", c.shape(0), 2));
  int64_t draws = kUnknownSize;
  if (c.CanRead(1)) {
    TENON_ASSIGN_OR_RETURN(draws, c.ReadInt(1));
  }
  c.SetOutput(0, {c.shape(0)[0], std::max(draws, kUnknownSize)});
  return absl::OkStatus();
}

absl::StatusOr<Tensor*> AllocateClasses(ComputeContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("logits", c.input(0).shape(), 2));
  TENON_ASSIGN_OR_RETURN(const int32_t draws, ScalarOf<int32_t>("num_samples", c.input(1)));
  return c.AllocateOutput(0, {c.input(0).shape()[0], draws});
}

absl::Status StatelessMultinomial(ComputeContext& c) {
  TENON_RETURN_IF_ERROR(CheckSeed(c.input(2).shape()));
  TENON_ASSIGN_OR_RETURN(Tensor* const classes, AllocateClasses(c));
  return DrawClasses(c, StreamOfSeed(c.input(2).data(), c.input_type(2)), c.input(0), *classes);
}

struct Multinomial : Seeded {
  absl::Status InferShapes(PrepareContext& c) const { return ClassesShape(c); }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Tensor* const classes, AllocateClasses(c));
    const uint64_t per_row = 2 * 4 * CeilDiv(classes->shape()[1], 4);  // As TensorFlow reserves.
    const Philox stream = Take(c, classes->shape()[0] * per_row * kReservedPerNumber);
    return DrawClasses(c, stream, c.input(0), *classes);
  }
};

// `take(blocks)` gives the stream.
absl::Status Shuffle(ComputeContext& c, absl::FunctionRef<Philox(uint64_t)> take) {
  const Tensor& input = c.input(0);
  if (input.num_elements() <= 1) {
    c.SetOutput(0, input);
    return absl::OkStatus();
  }
  const int64_t count = input.shape()[0];
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const std::span<int64_t> rows, room.Allocate(count, c.allocator()));
  std::iota(rows.begin(), rows.end(), 0);
  RandomWords source(take(CeilDiv(count - 1, Philox::kWordsPerBlock)), simd::ChoosePhiloxKernel());
  Pacer(c).InPieces(count - 1, 10, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) std::swap(rows[i], rows[i + source.Next() % (count - i)]);
  });
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, input.shape()));
  Gather{.table_rows = count, .row_bytes = static_cast<int64_t>(input.num_bytes()) / count}.Run(
      c, input.data(), rows, result->mutable_data());
  return absl::OkStatus();
}

struct RandomShuffle : Seeded {
  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }
  absl::Status Compute(ComputeContext& c) const {
    return Shuffle(c, [&](uint64_t blocks) { return Take(c, blocks); });
  }
};

absl::Status StatelessShuffle(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const Philox stream, StreamOfOperands(c));
  return Shuffle(c, [&](uint64_t /*blocks*/) { return stream; });
}

// The shape is that of the samples for each parameter.
struct SamplesForEach : Seeded {
  Law law;

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("shape", c.input(0).shape(), 1));
    Shape shape(IntsOf(c.input(0)));
    shape.Append(c.input(1).shape());
    TENON_ASSIGN_OR_RETURN(Tensor* const samples, c.AllocateOutput(0, shape));
    return DrawSamples(c, law, Take(c, shape.num_elements() * kReservedPerNumber), c.input(1),
                       *samples);
  }
};

// The shape is that of the result, and the parameters are the last operand.
template <Law kLaw>
absl::Status StatelessSamples(ComputeContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("shape", c.input(0).shape(), 1));
  const Shape shape(IntsOf(c.input(0)));
  const Tensor& parameters = c.input(c.num_inputs() - 1);
  if (shape.Slice(std::max(shape.rank() - parameters.rank(), 0)) != parameters.shape()) {
    return InvalidArgument("the shape ", shape, " does not end with that of ", parameters);
  }
  TENON_ASSIGN_OR_RETURN(const Philox stream, StreamOfOperands(c));
  TENON_ASSIGN_OR_RETURN(Tensor* const samples, c.AllocateOutput(0, shape));
  return DrawSamples(c, kLaw, stream, parameters, *samples);
}

// The variable is the state of a tf.random.Generator: a counter of two words, and a key.
absl::Status RngReadAndSkip(ComputeContext& c) {
  constexpr int64_t kWords = 3;
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  TENON_ASSIGN_OR_RETURN(const int32_t alg, ScalarOf<int32_t>("alg", c.input(1)));
  TENON_RETURN_IF_ERROR(CheckAlgorithm(alg));
  TENON_ASSIGN_OR_RETURN(const uint64_t numbers, ScalarOf<uint64_t>("delta", c.input(2)));
  TENON_ASSIGN_OR_RETURN(Tensor* const before, c.AllocateOutput(0, {kWords}));
  const std::unique_lock lock(variable->mutex());
  TENON_RETURN_IF_ERROR(variable->CheckHolds(DType::kInt64));
  Tensor& state = variable->value();
  if (state.rank() != 1 || state.num_elements() < kWords) {
    return InvalidArgument("a generator's state needs ", kWords, " words, but is ", state);
  }
  TENON_RETURN_IF_ERROR(variable->Unshare(c.allocator()));
  auto* words = state.mutable_data<uint64_t>();
  std::copy_n(words, kWords, before->mutable_data<uint64_t>());
  const Philox after = Philox{words[2], words[0], words[1]}.After(numbers * kReservedPerNumber);
  words[0] = after.low;
  words[1] = after.high;
  return absl::OkStatus();
}

template <typename Op>
OpBuilder<Op> AddSeeded(OpRegistry& ops, std::string_view name, std::string_view signature, Op op) {
  return ops.Add(name, signature, op)
      .Attr("seed", &Seeded::seed)
      .Attr("seed2", &Seeded::seed2)
      .With(Effects::kWrites);
}

}  // namespace

void RegisterSamplingOps(OpRegistry& ops) {
  using enum Distribution;
  const auto add = [&](const std::string& stateless, std::string_view stateful,
                       Distribution distribution, TypeSet types,
                       const std::string& tail = " -> dtype=float32") {
    ops.Add(stateless, "const index, index" + tail, StatelessRandom{distribution, false})
        .Where("dtype", types);
    ops.Add(stateless + "V2", "const index, uint64, uint64, int32" + tail,
            StatelessRandom{distribution, true})
        .Where("dtype", types);
    if (stateful.empty()) return;
    const char* type_attribute = distribution == kInteger ? "(Tout)" : "";
    AddSeeded(ops, stateful, "const index" + tail + type_attribute,
              StatefulRandom{{}, distribution})
        .Where("dtype", types);
  };
  add("StatelessRandomUniform", "RandomUniform", kUniform, kFloatTypes);
  add("StatelessRandomNormal", "RandomStandardNormal", kNormal, kFloatTypes);
  add("StatelessTruncatedNormal", "TruncatedNormal", kTruncatedNormal, kFloatTypes);
  add("StatelessRandomUniformInt", "RandomUniformInt", kInteger, kIndexTypes,
      ", dtype, dtype -> dtype");
  add("StatelessRandomUniformFullInt", "", kInteger, kRandomIntegerTypes, " -> dtype=uint64");

  ops.Add("RngReadAndSkip", "resource, int32, uint64 -> int64", RngReadAndSkip)
      .With(Effects::kWrites);
  ops.Add("StatelessRandomGetAlg", "-> int32", GetKeyCounterAlg);
  ops.Add("StatelessRandomGetKeyCounter", "index -> key: uint64, counter: uint64",
          GetKeyCounterAlg);
  ops.Add("StatelessRandomGetKeyCounterAlg", "index -> key: uint64, counter: uint64, alg: int32",
          GetKeyCounterAlg);
  ops.Add("StatelessMultinomial", "T, const int32, index -> index(output_dtype=int64)",
          StatelessMultinomial, ClassesShape)
      .Where("T", kFloatTypes);
  AddSeeded(ops, "Multinomial", "T, const int32 -> index(output_dtype=int64)", Multinomial{})
      .Where("T", kFloatTypes);
  AddSeeded(ops, "RandomShuffle", "T -> T", RandomShuffle{});
  ops.Add("StatelessShuffle", "T, uint64, uint64, int32 -> T", StatelessShuffle,
          ResultsLikeFirstOperand);

  AddSeeded(ops, "RandomGamma", "index, T -> T", SamplesForEach{{}, Law::kGamma})
      .Where("T", kFloatTypes);
  AddSeeded(ops, "RandomPoisson", "index, T -> T(dtype)", SamplesForEach{{}, Law::kPoisson})
      .Where("T", kFloatTypes);
  AddSeeded(ops, "RandomPoissonV2", "index, R -> dtype=int64", SamplesForEach{{}, Law::kPoisson})
      .Where("R", kLawTypes)
      .Where("dtype", kLawTypes);
  ops.Add("StatelessRandomGammaV2", "const index, index, T -> T(dtype)",
          StatelessSamples<Law::kGamma>, SetRequestedShape)
      .Where("T", kFloatTypes);
  ops.Add("StatelessRandomGammaV3", "const index, uint64, uint64, int32, T -> T(dtype)",
          StatelessSamples<Law::kGamma>, SetRequestedShape)
      .Where("T", kFloatTypes);
  ops.Add("StatelessRandomPoisson", "const index, index, Rtype -> dtype",
          StatelessSamples<Law::kPoisson>, SetRequestedShape)
      .Where("Rtype", kLawTypes)
      .Where("dtype", kLawTypes);
}

}  // namespace tenon
