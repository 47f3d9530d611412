// Spectrograms and mel-frequency cepstral coefficients. Both sum in double, as TensorFlow does,
// since the logarithm of a quiet band would magnify float's rounding.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "ops/engines/fft.h"
#include "ops/engines/pacer.h"
#include "ops/engines/tiling.h"
#include "ops/signal/signal_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

class Spectrograph {
 public:
  Spectrograph(int64_t window_size, int64_t stride, bool squared, const Shape& result)
      : fft_(2 * (result[2] - 1)),
        hann_(window_size),
        stride_(stride),
        channels_(result[0]),
        frames_(result[1]),
        tile_(std::min(fft_.core().max_lines(), channels_ * frames_)),
        squared_(squared) {
    const double step = 2 * std::numbers::pi / static_cast<double>(window_size);
    for (int64_t i = 0; i < window_size; ++i) {
      hann_[i] = 0.5 - 0.5 * std::cos(step * static_cast<double>(i));
    }
  }

  // A tile's frames, their spectra, and the transform's own room.
  int64_t doubles_per_worker() const {
    return tile_ * (fft_.length() + 2 * fft_.bins() + fft_.core().work_per_line());
  }

  void operator()(const RunContext& io) const {
    const int64_t lines = channels_ * frames_;
    const double nanos = 2 * static_cast<double>(tile_) * fft_.core().nanos_per_line();
    io.ParallelFor(CeilDiv(lines, tile_), nanos, [&](int64_t begin, int64_t end, int worker) {
      for (int64_t first = begin * tile_; first < end * tile_; first += tile_) {
        RunTile(io, first, std::min(tile_, lines - first),
                io.scratch<double>() + worker * doubles_per_worker());
      }
    });
  }

 private:
  void RunTile(const RunContext& io, int64_t first, int64_t count, double* frames) const {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t line = first + i;
      const float* in = io.in<float>(0) + line % frames_ * stride_ * channels_ + line / frames_;
      double* frame = frames + i * fft_.length();
      for (int64_t k = 0; k < std::ssize(hann_); ++k) frame[k] = in[k * channels_] * hann_[k];
      std::fill(frame + hann_.size(), frame + fft_.length(), 0.0);
    }
    double* spectra = frames + tile_ * fft_.length();
    Pacer pacer(io);
    fft_.Forward(pacer, frames, reinterpret_cast<std::complex<double>*>(spectra), count,
                 spectra + 2 * tile_ * fft_.bins());
    float* out = io.out<float>(0) + first * fft_.bins();
    for (int64_t i = 0; i < count * fft_.bins(); ++i, spectra += 2) {
      const auto power = static_cast<float>(spectra[0] * spectra[0] + spectra[1] * spectra[1]);
      out[i] = squared_ ? power : std::sqrt(power);
    }
  }

  RealFft<double> fft_;
  std::vector<double> hann_;
  int64_t stride_;
  int64_t channels_;
  int64_t frames_;
  int64_t tile_;
  bool squared_;
};

struct AudioSpectrogram {
  int64_t window_size = 0;
  int64_t stride = 0;
  bool magnitude_squared = false;

  absl::Status Init(InitContext&) {
    if (window_size >= 2 && window_size <= INT32_MAX && stride >= 1) return absl::OkStatus();
    return InvalidArgument("cannot have the window_size ", window_size, " and stride ", stride);
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("input", c.shape(0), 2));
    const int64_t samples = c.shape(0)[0];
    const int64_t frames = !IsKnown(samples)       ? kUnknownSize
                           : samples < window_size ? 0
                                                   : 1 + (samples - window_size) / stride;
    const auto length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window_size)));
    c.SetOutput(0, {c.shape(0)[1], frames, length / 2 + 1});
    if (!c.NeedsKernel()) return absl::OkStatus();
    Spectrograph spectrograph(window_size, stride, magnitude_squared, c.output_shape(0));
    c.SetScratch(c.threads() * spectrograph.doubles_per_worker() * sizeof(double));
    return c.Run(std::move(spectrograph));
  }
};

double MelOf(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Overlapping triangular filters, evenly spaced in mels. A bin lies between two of their peaks.
class MelFilters {
 public:
  MelFilters(int64_t count, double lowest, double highest, double hertz_per_bin)
      : count_(count), first_bin_(static_cast<int64_t>(1.5 + lowest / hertz_per_bin)) {
    const double spacing = (MelOf(highest) - MelOf(lowest)) / static_cast<double>(count + 1);
    for (int64_t bin = first_bin_; bin <= static_cast<int64_t>(highest / hertz_per_bin); ++bin) {
      const double place =
          (MelOf(static_cast<double>(bin) * hertz_per_bin) - MelOf(lowest)) / spacing;
      const int64_t below = std::clamp<int64_t>(static_cast<int64_t>(place), 0, count);
      shares_.push_back({below, static_cast<double>(below + 1) - place});
    }
  }

  // Filter i's energy goes to `bands[i + 1]`; the first and the last band are spare.
  void Apply(const float* powers, double* bands) const {
    std::fill_n(bands, count_ + 2, 0.0);
    for (size_t i = 0; i < shares_.size();) {
      const int64_t below = shares_[i].below;
      double total = 0;
      double lower_part = 0;
      for (; i < shares_.size() && shares_[i].below == below; ++i) {
        const double magnitude = std::sqrt(powers[first_bin_ + i]);
        total += magnitude;
        lower_part += magnitude * shares_[i].weight;
      }
      bands[below] += lower_part;
      bands[below + 1] += total - lower_part;
    }
  }

 private:
  struct Share {
    int64_t below;
    double weight;
  };

  int64_t count_;
  int64_t first_bin_;
  std::vector<Share> shares_;
};

struct Mfcc {
  static constexpr int64_t kMaxFilters = 4096;

  float upper_frequency_limit = 4000;
  float lower_frequency_limit = 20;
  int64_t filters = 40;
  int64_t coefficients = 13;

  absl::Status Init(InitContext&) {
    if (coefficients < 1 || coefficients > filters || filters > kMaxFilters) {
      return InvalidArgument("needs 1 <= dct_coefficient_count <= filterbank_channel_count <= ",
                             kMaxFilters, ", but has ", coefficients, " and ", filters);
    }
    if (lower_frequency_limit >= 0 && upper_frequency_limit > lower_frequency_limit) {
      return absl::OkStatus();
    }
    return InvalidArgument("cannot have frequencies from ", lower_frequency_limit, " to ",
                           upper_frequency_limit);
  }

  // The cosine transform's weights, with a row for each filter.
  std::vector<double> Cosines() const {
    const auto count = static_cast<double>(filters);
    std::vector<double> cosines;
    for (int band = 0; band < filters; ++band) {
      for (int i = 0; i < coefficients; ++i) {
        cosines.push_back(std::sqrt(2 / count) *
                          std::cos(i * std::numbers::pi / count * (band + 0.5)));
      }
    }
    return cosines;
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("spectrogram", shape, 3));
    TENON_RETURN_IF_ERROR(CheckRank("sample_rate", c.shape(1), 0));
    c.SetOutput(0, {shape[0], shape[1], coefficients});
    if (!c.NeedsKernel()) return absl::OkStatus();
    TENON_ASSIGN_OR_RETURN(const int64_t rate, c.ReadInt(1));
    const int64_t bins = shape[2];
    const double hertz_per_bin = 0.5 * static_cast<double>(rate) / static_cast<double>(bins - 1);
    if (rate <= 0 || bins < 2 ||
        upper_frequency_limit / hertz_per_bin >= static_cast<double>(bins)) {
      return InvalidArgument(bins, " bins at the sample rate ", rate,
                             " do not reach the upper_frequency_limit ", upper_frequency_limit);
    }
    const int64_t room = filters + 2 + coefficients;
    c.SetScratch(c.threads() * room * sizeof(double));
    const MelFilters mel(filters, lower_frequency_limit, upper_frequency_limit, hertz_per_bin);
    return c.Run(
        [=, this, cosines = Cosines(), frames = shape[0] * shape[1]](const RunContext& io) {
          constexpr double kLeastEnergy = 1e-12;
          const double nanos = static_cast<double>(8 * bins + (40 + coefficients) * filters) / 4;
          io.ParallelFor(frames, nanos, [&](int64_t begin, int64_t end, int worker) {
            double* bands = io.scratch<double>() + worker * room;
            double* sums = bands + filters + 2;
            for (int64_t frame = begin; frame < end; ++frame) {
              mel.Apply(io.in<float>(0) + frame * bins, bands);
              std::fill_n(sums, coefficients, 0.0);
              for (int64_t band = 0; band < filters; ++band) {
                const double level =
                    std::log(static_cast<float>(std::max(bands[band + 1], kLeastEnergy)));
                const double* row = cosines.data() + band * coefficients;
                for (int64_t i = 0; i < coefficients; ++i) sums[i] += row[i] * level;
              }
              std::copy_n(sums, coefficients, io.out<float>(0) + frame * coefficients);
            }
          });
        });
  }
};

}  // namespace

void RegisterAudioFeatureOps(OpRegistry& ops) {
  ops.Add("AudioSpectrogram", "float32 -> float32", AudioSpectrogram{})
      .Attr("window_size", &AudioSpectrogram::window_size)
      .Required()
      .Attr("stride", &AudioSpectrogram::stride)
      .Required()
      .Attr("magnitude_squared", &AudioSpectrogram::magnitude_squared);
  ops.Add("Mfcc", "float32, const int32 -> float32", Mfcc{})
      .Attr("upper_frequency_limit", &Mfcc::upper_frequency_limit)
      .Attr("lower_frequency_limit", &Mfcc::lower_frequency_limit)
      .Attr("filterbank_channel_count", &Mfcc::filters)
      .Attr("dct_coefficient_count", &Mfcc::coefficients);
}

}  // namespace tenon
