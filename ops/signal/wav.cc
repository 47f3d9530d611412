// WAV files of 16-bit PCM.
#include <algorithm>
#include <cmath>

#include "ops/little_endian.h"
#include "ops/operands.h"
#include "ops/signal/signal_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr float kFullScale = 32768;
constexpr uint16_t kPcm = 1;

// The body of the "fmt " chunk.
struct Format {
  uint16_t encoding;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t bytes_per_second;
  uint16_t bytes_per_frame;
  uint16_t bits_per_sample;
};

absl::StatusOr<std::string_view> FindChunk(std::string_view file, std::string_view id) {
  if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WAVE") {
    return InvalidArgument("the contents do not start as a WAV file does");
  }
  for (size_t at = 12; at + 8 <= file.size();) {
    const size_t size = FieldAt<uint32_t>(file, at + 4);
    if (size > file.size() - at - 8) {
      return InvalidArgument("the WAV file ends within its chunk of ", size, " bytes at ", at);
    }
    if (file.substr(at, 4) == id) return file.substr(at + 8, size);
    at += 8 + size + size % 2;
  }
  return InvalidArgument("the WAV file has no \"", id, "\" chunk");
}

absl::StatusOr<Format> ReadFormat(std::string_view file) {
  TENON_ASSIGN_OR_RETURN(const std::string_view chunk, FindChunk(file, "fmt "));
  if (chunk.size() < sizeof(Format)) return InvalidArgument("the WAV file's format is cut short");
  const auto format = FieldAt<Format>(chunk, 0);
  if (format.encoding != kPcm || format.bits_per_sample != 16) {
    return InvalidArgument("the WAV file has ", format.bits_per_sample, "-bit samples in format ",
                           format.encoding, ", not 16-bit PCM");
  }
  if (format.channels == 0 || format.bytes_per_frame != 2 * format.channels ||
      format.bytes_per_second != format.bytes_per_frame * format.sample_rate) {
    return InvalidArgument("the WAV file's byte counts do not fit its ", format.channels,
                           " channels at ", format.sample_rate, " Hz");
  }
  return format;
}

// Missing samples are silence, and missing channels repeat the last.
struct DecodeWav {
  int64_t desired_channels = -1;
  int64_t desired_samples = -1;

  absl::Status Init(InitContext&) {
    if (desired_channels >= -1 && desired_samples >= -1) return absl::OkStatus();
    return InvalidArgument("cannot give ", desired_samples, " samples of ", desired_channels,
                           " channels");
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("contents", c.shape(0), 0));
    c.SetOutput(0, {desired_samples, desired_channels});
    c.SetOutput(1, {});
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const auto file, ScalarOf<std::string_view>("contents", c.input(0)));
    TENON_ASSIGN_OR_RETURN(const Format format, ReadFormat(file));
    TENON_ASSIGN_OR_RETURN(const std::string_view data, FindChunk(file, "data"));
    const int64_t stored = std::ssize(data) / format.bytes_per_frame;
    const int64_t samples = desired_samples < 0 ? stored : desired_samples;
    const int64_t channels = desired_channels < 0 ? format.channels : desired_channels;
    TENON_ASSIGN_OR_RETURN(Tensor* const audio, c.AllocateOutput(0, {samples, channels}));
    c.SetOutput(1, Tensor::Scalar(static_cast<int32_t>(format.sample_rate)));

    const auto value = [data](int64_t i) { return FieldAt<int16_t>(data, 2 * i) / kFullScale; };
    const int64_t heard = std::min(stored, samples);
    float* out = audio->mutable_data<float>();
    if (channels == format.channels) {
      for (int64_t i = 0; i < heard * channels; ++i) out[i] = value(i);
    } else {
      for (int64_t i = 0; i < heard; ++i) {
        for (int64_t j = 0; j < channels; ++j) {
          out[i * channels + j] =
              value(i * format.channels + std::min<int64_t>(j, format.channels - 1));
        }
      }
    }
    std::fill(out + heard * channels, out + samples * channels, 0.0F);
    return absl::OkStatus();
  }
};

absl::Status EncodeWav(ComputeContext& c) {
  constexpr uint32_t kHeaderBytes = 44;
  const Tensor& audio = c.input(0);
  TENON_RETURN_IF_ERROR(CheckRank("audio", audio.shape(), 2));
  TENON_ASSIGN_OR_RETURN(const int32_t rate, ScalarOf<int32_t>("sample_rate", c.input(1)));
  const int64_t channels = audio.shape()[1];
  if (rate <= 0 || channels < 1 || channels > INT16_MAX ||
      2 * audio.num_elements() > UINT32_MAX - kHeaderBytes) {
    return InvalidArgument("a WAV file cannot hold audio ", audio.shape(), " at ", rate, " Hz");
  }
  const auto data_bytes = static_cast<uint32_t>(2 * audio.num_elements());
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {}));
  TENON_ASSIGN_OR_RETURN(char* out, result->AllocateText(kHeaderBytes + data_bytes, c.allocator()));
  *result->mutable_data<std::string_view>() = {out, kHeaderBytes + data_bytes};
  const auto write = [&](std::string_view tag, auto field) {
    std::memcpy(std::ranges::copy(tag, out).out, &field, sizeof field);
    out += tag.size() + sizeof field;
  };
  const auto frame_bytes = static_cast<uint16_t>(2 * channels);
  write("RIFF", kHeaderBytes - 8 + data_bytes);
  write("WAVEfmt ", uint32_t{sizeof(Format)});
  write("", Format{kPcm, static_cast<uint16_t>(channels), static_cast<uint32_t>(rate),
                   static_cast<uint32_t>(rate) * frame_bytes, frame_bytes, 16});
  write("data", data_bytes);
  for (const float sample : audio.values<float>()) {
    const float level = std::clamp(std::round(sample * kFullScale), -kFullScale, kFullScale - 1);
    write("", static_cast<int16_t>(std::isnan(level) ? 0 : level));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterWavOps(OpRegistry& ops) {
  ops.Add("DecodeWav", "string -> audio: float32, sample_rate: int32", DecodeWav{})
      .Attr("desired_channels", &DecodeWav::desired_channels)
      .Attr("desired_samples", &DecodeWav::desired_samples);
  ops.Add("EncodeWav", "float32, int32 -> string", EncodeWav);
}

}  // namespace tenon
