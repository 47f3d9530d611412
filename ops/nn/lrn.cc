// Local response normalization: each channel is scaled down by the energy of its neighbours.
#include <algorithm>

#include "ops/engines/pacer.h"
#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"
#include "ops/simd/float_function.h"
#include "ops/simd/wide_vectors.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

using enum simd::FloatFunction;

constexpr TypeSet kLrnTypes = kFloatTypes - TypeSet{DType::kFloat64};

struct LrnParameters {
  int64_t depth_radius = 5;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5f;
};

// Works on a tile of pixels whose channels have zeros on both sides, so that each step is one long
// loop.
class LrnKernel {
 public:
  LrnKernel(const LrnParameters& parameters, int64_t channels)
      : parameters_(parameters),
        channels_(channels),
        radius_(std::min(parameters.depth_radius, channels - 1)),
        pitch_(channels + radius_),
        tile_(CeilDiv(kTileFloats, pitch_)) {}

  // For one worker.
  int64_t scratch_floats() const { return 2 * tile_ * pitch_ + 2 * radius_; }

  void Run(const Parallelism& threads, const float* in, int64_t pixels, float* out,
           float* scratch) const {
    threads.ParallelFor(pixels, static_cast<double>(channels_),
                        [&](int64_t at, int64_t end, int worker) {
                          float* room = scratch + worker * scratch_floats();
                          std::fill_n(room, scratch_floats(), 0);
                          Pacer pacer(threads);
                          for (; at < end; at += tile_) {
                            simd::WithWideVectors([=, this, &pacer] {
                              RunTile(pacer, in + at * channels_, std::min(tile_, end - at),
                                      out + at * channels_, room, room + tile_ * pitch_);
                            });
                          }
                        });
  }

 private:
  static constexpr int64_t kTileFloats = 1024;  // They stay in L1 from one step to the next.

  [[gnu::always_inline]] void RunTile(Pacer& pacer, const float* __restrict in, int64_t pixels,
                                      float* __restrict out, float* __restrict scales,
                                      float* __restrict squares) const {
    const auto [depth_radius, bias, alpha, beta] = parameters_;
    const int64_t channels = channels_;
    const int64_t count = pixels * pitch_;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const float* from = in + pixel * channels;
      float* to = squares + radius_ + pixel * pitch_;
      for (int64_t i = 0; i < channels; ++i) to[i] = from[i] * from[i];
    }
    std::copy_n(squares, count, scales);
    for (int64_t tap = 1; tap <= 2 * radius_; ++tap) {
      pacer.Spend(count, 0.1);
      for (int64_t i = 0; i < count; ++i) scales[i] += squares[i + tap];
    }
    for (int64_t i = 0; i < count; ++i) scales[i] = bias + alpha * scales[i];
    const Block all{1, count, scales, 0, {{scales, 0, 1}}};
    if (beta == 1 || beta == 0.5f) {
      simd::ElementLoop(beta == 1 ? kReciprocal : kRsqrt, /*repeats=*/0)(all);
    } else {
      simd::ElementLoop(kLog, /*repeats=*/0)(all);
      for (int64_t i = 0; i < count; ++i) scales[i] *= -beta;
      simd::ElementLoop(kExp, /*repeats=*/0)(all);
    }
    for (int64_t pixel = 0; pixel < pixels; ++pixel, in += channels, out += channels) {
      for (int64_t i = 0; i < channels; ++i) out[i] = in[i] * scales[pixel * pitch_ + i];
    }
  }

  LrnParameters parameters_;
  int64_t channels_;
  int64_t radius_;
  int64_t pitch_;
  int64_t tile_;
};

struct Lrn : LrnParameters {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("input", shape, 4));
    if (depth_radius < 0) return InvalidArgument("depth_radius ", depth_radius, " is negative");
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const LrnKernel kernel(*this, shape.back());
    return VisitType<kLrnTypes>(c.input_type(0), [&]<typename T>() {
      const StagedImages<T> input(shape, ImageLayout::kChannelsLast, 0);
      const StagedImages<T> output(shape, ImageLayout::kChannelsLast, input.end());
      c.SetScratch(output.end() + c.threads() * kernel.scratch_floats() * sizeof(float));
      return c.Run([=, pixels = shape.Product(0, 3)](const RunContext& io) {
        output.Write(io, 0, [&](float* to) {
          kernel.Run(io, input.Read(io, 0), pixels, to,
                     reinterpret_cast<float*>(io.scratch() + output.end()));
        });
      });
    });
  }
};

}  // namespace

void RegisterLrnOp(OpRegistry& ops) {
  ops.Add("LRN", "T -> T", Lrn{})
      .Where("T", kLrnTypes)
      .Attr("depth_radius", &Lrn::depth_radius)
      .Attr("bias", &Lrn::bias)
      .Attr("alpha", &Lrn::alpha)
      .Attr("beta", &Lrn::beta);
}

}  // namespace tenon
