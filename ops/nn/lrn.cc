// Local response normalization: each channel is scaled down by the energy of its neighbours.
#include <algorithm>

#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"
#include "ops/simd/float_function.h"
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

struct LrnKernel : LrnParameters {
  void RunPixel(const float* __restrict in, float* __restrict out) const {
    const int64_t count = channels;
    for (int64_t i = 0; i < count; ++i) out[i] = in[i] * in[i];
    for (int64_t away = 1; away <= depth_radius && away < count; ++away) {
      for (int64_t i = away; i < count; ++i) out[i] += in[i - away] * in[i - away];
      for (int64_t i = away; i < count; ++i) out[i - away] += in[i] * in[i];
    }
  }

  void RunPixels(const float* __restrict in, int64_t pixels, float* __restrict out) const {
    for (int64_t i = 0; i < pixels; ++i) RunPixel(in + i * channels, out + i * channels);
    const int64_t count = pixels * channels;
    const Block all{1, count, out, 0, {{out, 0, 1}}};
    for (int64_t i = 0; i < count; ++i) out[i] = bias + alpha * out[i];
    if (beta == 1) {  // The base may be negative, and has no logarithm then.
      for (int64_t i = 0; i < count; ++i) out[i] = in[i] / out[i];
      return;
    }
    log(all);
    for (int64_t i = 0; i < count; ++i) out[i] *= -beta;
    exp(all);
    for (int64_t i = 0; i < count; ++i) out[i] *= in[i];
  }

  void Run(const Parallelism& threads, const float* in, int64_t pixels, float* out) const {
    constexpr int64_t kTileFloats = 2048;  // They stay in L1 from one pass to the next.
    const int64_t tile = CeilDiv(kTileFloats, channels);
    threads.ParallelFor(pixels, static_cast<double>(channels), [&](int64_t at, int64_t end, int) {
      for (; at < end; at += tile) {
        RunPixels(in + at * channels, std::min(tile, end - at), out + at * channels);
      }
    });
  }

  int64_t channels;
  BlockLoop log = simd::ElementLoop(kLog, /*repeats=*/0);
  BlockLoop exp = simd::ElementLoop(kExp, /*repeats=*/0);
};

struct Lrn : LrnParameters {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("input", shape, 4));
    if (depth_radius < 0) return InvalidArgument("depth_radius ", depth_radius, " is negative");
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const LrnKernel kernel{*this, shape.back()};
    return VisitType<kLrnTypes>(c.input_type(0), [&]<typename T>() {
      const StagedImages<T> input(shape, ImageLayout::kChannelsLast, 0);
      const StagedImages<T> output(shape, ImageLayout::kChannelsLast, input.end());
      c.SetScratch(output.end());
      return c.Run([=, pixels = shape.Product(0, 3)](const RunContext& io) {
        output.Write(io, 0, [&](float* to) { kernel.Run(io, input.Read(io, 0), pixels, to); });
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
