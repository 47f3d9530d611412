// FusedBatchNorm. With constant statistics the compiler folds it away, so what runs here is mostly
// the training form, which older models use for layer and instance normalization.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/engines/window.h"
#include "ops/nn/nn_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kImageTypes = kFloatTypes - TypeSet{DType::kFloat64};

enum Operand : uint8_t { kX, kScale, kOffset, kMean, kVariance };
enum Result : uint8_t { kY, kNewMean, kNewVariance, kUsedMean, kUsedVariance, kReserve };

// The input as [outer, channels, inner].
struct Channels {
  // Calls `visit(channel, index)` for the elements of the channels in `some`.
  template <typename F>
  void ForEach(Interval some, const F& visit) const {
    for (int64_t o = 0; o < outer; ++o) {
      if (inner == 1) {
        for (int64_t c = some.begin; c < some.end; ++c) visit(c, o * count + c);
        continue;
      }
      for (int64_t c = some.begin; c < some.end; ++c) {
        for (int64_t i = 0; i < inner; ++i) visit(c, (o * count + c) * inner + i);
      }
    }
  }

  int64_t outer;
  int64_t count;
  int64_t inner;
};

struct FusedBatchNorm {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& x = c.shape(kX);
    if (x.rank() != 4 && x.rank() != 5) return InvalidArgument("x ", x, " must have rank 4 or 5");
    const int axis = ChannelAxis(layout, x.rank());
    int64_t count = x[axis];
    constexpr std::string_view kNames[] = {"x", "scale", "offset", "mean", "variance"};
    for (int operand = kScale; operand <= kVariance; ++operand) {
      const Shape& vector = c.shape(operand);
      const bool is_read = operand < kMean || !is_training || BlendsStatistics();
      if (vector.rank() != 1 || (is_read && !MayBeEqual(vector[0], count))) {
        return InvalidArgument(kNames[operand], " ", vector, " does not match axis ", axis,
                               " of x ", x);
      }
      if (is_read) count = MergeSizes(count, vector[0]);
    }
    c.SetOutput(kY, x);
    for (int result = kNewMean; result < c.num_outputs(); ++result) {
      c.SetOutput(result, result == kReserve ? Shape{} : Shape{count});
    }
    c.MayOverwrite(kY, kX);
    if (!c.NeedsKernel()) return absl::OkStatus();

    const Channels channels{x.Product(0, axis), count, x.Product(axis + 1, x.rank())};
    const bool has_reserve = c.num_outputs() > kReserve;
    c.SetScratch(count * (sizeof(double) + sizeof(float)));
    return VisitType<kImageTypes>(c.input_type(kX), [&]<typename T>() {
      return c.Run([this, channels, has_reserve](const RunContext& io) {
        if (has_reserve) *io.out<float>(kReserve) = 0;
        // Threads take whole cache lines of channels.
        const int64_t step = channels.inner == 1 ? 16 : 1;
        const double nanos = static_cast<double>(channels.outer * channels.inner * step);
        io.ParallelFor(
            (channels.count + step - 1) / step, nanos, [&](int64_t begin, int64_t end, int) {
              Normalize<T>(io, channels, {begin * step, std::min(channels.count, end * step)});
            });
      });
    });
  }

  bool BlendsStatistics() const { return exponential_avg_factor != 1; }

  template <typename T>
  void Normalize(const RunContext& io, const Channels& channels, Interval some) const {
    const T* x = io.in<T>(kX);
    float* mean = io.out<float>(kUsedMean);
    float* variance = io.out<float>(kUsedVariance);
    double* sums = io.scratch<double>();
    float* factors = reinterpret_cast<float*>(sums + channels.count);
    const double samples = static_cast<double>(channels.outer * channels.inner);

    const auto average = [&](float* averages, const auto& term) {
      std::fill(sums + some.begin, sums + some.end, 0.0);
      channels.ForEach(some,
                       [&](int64_t c, int64_t i) { sums[c] += term(c, static_cast<float>(x[i])); });
      for (int64_t c = some.begin; c < some.end; ++c) averages[c] = sums[c] / samples;
    };
    if (is_training) {
      average(mean, [](int64_t, float value) { return value; });
      average(variance,
              [&](int64_t c, float value) { return (value - mean[c]) * (value - mean[c]); });
    } else {
      std::copy_n(io.in<float>(kMean) + some.begin, some.size(), mean + some.begin);
      std::copy_n(io.in<float>(kVariance) + some.begin, some.size(), variance + some.begin);
    }
    for (int64_t c = some.begin; c < some.end; ++c) {
      factors[c] = io.in<float>(kScale)[c] / std::sqrt(variance[c] + epsilon);
      ReportStatistics(io, c, samples);
    }

    const float* offset = io.in<float>(kOffset);
    T* y = io.out<T>(kY);
    channels.ForEach(some, [&](int64_t c, int64_t i) {
      y[i] = static_cast<T>((static_cast<float>(x[i]) - mean[c]) * factors[c] + offset[c]);
    });
  }

  void ReportStatistics(const RunContext& io, int64_t c, double samples) const {
    float mean = io.out<float>(kUsedMean)[c];
    float variance = io.out<float>(kUsedVariance)[c];
    if (samples == 0) {
      mean = variance = std::numeric_limits<float>::quiet_NaN();
    } else if (is_training) {
      variance *= static_cast<float>(samples / std::max(samples - 1, 1.0));  // Bessel's correction.
      if (BlendsStatistics()) {
        mean = std::lerp(io.in<float>(kMean)[c], mean, exponential_avg_factor);
        variance = std::lerp(io.in<float>(kVariance)[c], variance, exponential_avg_factor);
      }
    }
    io.out<float>(kNewMean)[c] = mean;
    io.out<float>(kNewVariance)[c] = variance;
  }

  float epsilon = 0.0001f;
  float exponential_avg_factor = 1;
  ImageLayout layout = ImageLayout::kChannelsLast;
  bool is_training = true;
};

// The form that graphs from before 2016 have. Its operands are x, mean, variance, offset and scale.
struct GlobalBatchNorm {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("t", shape, 4));
    for (int i = 1; i < c.num_inputs(); ++i) {
      if (MayBeEqual(c.shape(i), {shape[3]})) continue;
      return InvalidArgument("operand ", i, " has the shape ", c.shape(i), ", not [", shape[3],
                             "]");
    }
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    c.MayOverwrite(0, 0);
    c.SetScratch(shape[3] * sizeof(float));
    return c.Run([this, pixels = shape.Product(0, 3), channels = shape[3]](const RunContext& io) {
      auto* factors = io.scratch<float>();
      for (int64_t i = 0; i < channels; ++i) {
        factors[i] = (scales ? io.in<float>(4)[i] : 1) / std::sqrt(io.in<float>(2)[i] + epsilon);
      }
      io.ParallelFor(pixels, static_cast<double>(channels) / 8,
                     [=, &io](int64_t pixel, int64_t end, int) {
                       for (; pixel < end; ++pixel) {
                         const float* in = io.in<float>(0) + pixel * channels;
                         float* out = io.out<float>(0) + pixel * channels;
                         for (int64_t i = 0; i < channels; ++i)
                           out[i] = (in[i] - io.in<float>(1)[i]) * factors[i] + io.in<float>(3)[i];
                       }
                     });
    });
  }

  float epsilon = 0;
  bool scales = false;
};

void AddBatchNorm(OpRegistry& ops, std::string_view name, std::string_view signature,
                  TypeSet types) {
  auto op = ops.Add(name, signature, FusedBatchNorm{});
  op.Where("T", types)
      .Where("U", {DType::kFloat32})
      .Attr("epsilon", &FusedBatchNorm::epsilon)
      .Attr("exponential_avg_factor", &FusedBatchNorm::exponential_avg_factor)
      .Attr("data_format", &FusedBatchNorm::layout, kImageLayouts)
      .Attr("is_training", &FusedBatchNorm::is_training);
}

}  // namespace

void RegisterBatchNormOps(OpRegistry& ops) {
  ops.Add("BatchNormWithGlobalNormalization", "T, T, T, T, T -> T", GlobalBatchNorm{})
      .Where("T", {DType::kFloat32})
      .Attr("variance_epsilon", &GlobalBatchNorm::epsilon)
      .Required()
      .Attr("scale_after_normalization", &GlobalBatchNorm::scales)
      .Required();
  AddBatchNorm(
      ops, "FusedBatchNorm",
      "T, U, U, U, U -> y: T, batch_mean: U(T), batch_variance: U(T), reserve_space_1: U(T), "
      "reserve_space_2: U(T)",
      {DType::kFloat32});
  AddBatchNorm(ops, "FusedBatchNormV2",
               "T, U, U, U, U -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, "
               "reserve_space_2: U",
               kImageTypes);
  AddBatchNorm(ops, "FusedBatchNormV3",
               "T, U, U, U, U -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, "
               "reserve_space_2: U, reserve_space_3: U",
               kImageTypes);
}

}  // namespace tenon
