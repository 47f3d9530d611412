// The ops that decode images. As in TensorFlow, most go by the contents rather than by their name.
#include <algorithm>

#include "ops/engines/strided_copy.h"
#include "ops/image/codecs/codecs.h"
#include "ops/image/image_ops.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

enum class Format : uint8_t { kAny, kBmp, kGif, kJpeg, kPng };

absl::StatusOr<Format> FormatOf(std::string_view file) {
  if (file.starts_with("\xFF\xD8\xFF")) return Format::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1A\n")) return Format::kPng;
  if (file.starts_with("GIF8")) return Format::kGif;
  if (file.starts_with("BM")) return Format::kBmp;
  return InvalidArgument("the ", file.size(), " bytes are not a JPEG, PNG, GIF or BMP file");
}

// Stretches samples to the range of `dtype`. `factor` takes 8 bits to 16.
absl::StatusOr<Tensor> Widen(Tensor image, DType dtype, int factor, Allocator* allocator) {
  if (image.dtype() == dtype) return image;
  TENON_ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(dtype, image.shape(), allocator));
  if (dtype == DType::kUint16) {
    std::ranges::transform(image.values<uint8_t>(), wide.mutable_data<uint16_t>(),
                           [=](int sample) { return sample * factor; });
  } else if (image.dtype() == DType::kUint16) {
    std::ranges::transform(image.values<uint16_t>(), wide.mutable_data<float>(),
                           [](float sample) { return sample * (1.0F / UINT16_MAX); });
  } else {
    std::ranges::transform(image.values<uint8_t>(), wide.mutable_data<float>(),
                           [](float sample) { return sample * (1.0F / UINT8_MAX); });
  }
  return wide;
}

absl::StatusOr<Tensor> Crop(const Tensor& image, const Tensor& window, Allocator* allocator) {
  if (window.shape() != Shape{4}) {
    return InvalidArgument("crop_window must have the shape [4], not ", window.shape());
  }
  const Ints bounds = IntsOf(window);
  const Shape& whole = image.shape();
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t size = bounds[axis + 2];
    if (bounds[axis] >= 0 && size > 0 && bounds[axis] + size <= whole[axis]) continue;
    return InvalidArgument("cannot crop ", size, " pixels from ", bounds[axis], " on axis ", axis,
                           " of the image ", whole);
  }
  TENON_ASSIGN_OR_RETURN(
      Tensor part, Tensor::Allocate(DType::kUint8, {bounds[2], bounds[3], whole[2]}, allocator));
  const int64_t row_bytes = bounds[3] * whole[2];
  CopyRows({bounds[2], whole[1] * whole[2], row_bytes}, row_bytes,
           image.data() + (bounds[0] * whole[1] + bounds[1]) * whole[2], part.mutable_data());
  return part;
}

struct DecodeImage : JpegOptions {
  Format named;
  int64_t channels = 0;
  bool expand_animations = true;

  absl::Status Init(InitContext&) {
    if (channels != 0 && channels != 1 && channels != 3 && channels != 4) {
      return InvalidArgument("channels must be 0, 1, 3 or 4, not ", channels);
    }
    if (ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8) return absl::OkStatus();
    return InvalidArgument("ratio must be 1, 2, 4 or 8, not ", ratio);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    if (named == Format::kAny && expand_animations) return absl::OkStatus();
    Shape shape = UnknownSizes(named == Format::kGif ? 4 : 3);
    if (channels > 0) shape[shape.rank() - 1] = channels;
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Decode(const ComputeContext& c, std::string_view file,
                                Format format) const {
    const int wanted = static_cast<int>(channels);
    if (named != Format::kAny && (named == Format::kBmp) != (format == Format::kBmp)) {
      return InvalidArgument("BMP files, and no others, are for DecodeBmp");
    }
    if (format == Format::kJpeg) return DecodeJpeg(c, file, wanted, *this);
    if (c.num_inputs() > 1) return InvalidArgument("only a JPEG can be cropped as it is decoded");
    if (format == Format::kBmp) return DecodeBmp(c, file, wanted);
    if (format == Format::kPng) {
      return DecodePng(c, file, wanted, c.output_type(0) != DType::kUint8);
    }
    if (wanted != 0 && wanted != 3) return InvalidArgument("a GIF has 3 channels, not ", wanted);
    TENON_ASSIGN_OR_RETURN(Tensor frames, DecodeGif(c, file, !expand_animations));
    if (named == Format::kGif || (named == Format::kAny && expand_animations)) return frames;
    if (frames.shape()[0] == 1) return frames.View(frames.shape().Slice(1));
    return InvalidArgument("the GIF has ", frames.shape()[0], " frames, so it needs DecodeGif");
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const auto file, ScalarOf<std::string_view>("contents", c.input(0)));
    TENON_ASSIGN_OR_RETURN(const Format format, FormatOf(file));
    TENON_ASSIGN_OR_RETURN(Tensor image, Decode(c, file, format));
    if (c.num_inputs() > 1) {
      TENON_ASSIGN_OR_RETURN(image, Crop(image, c.input(1), c.allocator()));
    }
    Shape shape = image.shape();
    if (named == Format::kGif && shape.rank() == 3) shape.Insert(0, 1);
    const int factor = format == Format::kPng ? 257 : 256;  // So it is in TensorFlow.
    TENON_ASSIGN_OR_RETURN(image,
                           Widen(image.View(shape), c.output_type(0), factor, c.allocator()));
    c.SetOutput(0, std::move(image));
    return absl::OkStatus();
  }
};

absl::Status ExtractJpegShape(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const auto file, ScalarOf<std::string_view>("contents", c.input(0)));
  TENON_ASSIGN_OR_RETURN(const Shape shape, JpegShape(c, file));
  return SetIndexOutput(c, 0, shape);
}

}  // namespace

void RegisterImageDecodingOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, Format format) {
    return ops.Add(name, signature, DecodeImage{{}, format})
        .Attr("channels", &DecodeImage::channels);
  };
  const auto add_jpeg = [&](std::string_view name, std::string_view signature) {
    add(name, signature, Format::kJpeg)
        .Attr("ratio", &JpegOptions::ratio)
        .Attr("fancy_upscaling", &JpegOptions::fancy_upscaling)
        .Attr("try_recover_truncated", &JpegOptions::try_recover_truncated)
        .Attr("dct_method", &JpegOptions::accurate_dct,
              {{"INTEGER_ACCURATE", true}, {"INTEGER_FAST", false}, {"", false}});
  };
  add_jpeg("DecodeJpeg", "string -> uint8");
  add_jpeg("DecodeAndCropJpeg", "string, int32 -> uint8");
  add("DecodeBmp", "string -> uint8", Format::kBmp);
  add("DecodePng", "string -> dtype=uint8", Format::kPng)
      .Where("dtype", {DType::kUint8, DType::kUint16});
  add("DecodeImage", "string -> dtype=uint8", Format::kAny)
      .Where("dtype", {DType::kUint8, DType::kUint16, DType::kFloat32})
      .Attr("expand_animations", &DecodeImage::expand_animations);
  ops.Add("DecodeGif", "string -> uint8", DecodeImage{{}, Format::kGif, 3});
  ops.Add("ExtractJpegShape", "string -> index(output_type=int32)", ExtractJpegShape);
}

}  // namespace tenon
