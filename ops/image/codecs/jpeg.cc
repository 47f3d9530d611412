#include <cstdio>

// These need FILE.
#include <jerror.h>
#include <jpeglib.h>

#include "ops/engines/scratch.h"
#include "ops/image/codecs/codec_calls.h"
#include "ops/image/codecs/codecs.h"

namespace tenon {
namespace {

class JpegReader {
 public:
  JpegReader(const Parallelism& threads, bool allow_truncation)
      : calls_(threads), allow_truncation_(allow_truncation) {
    info.err = jpeg_std_error(&errors_);
    info.client_data = this;
    errors_.error_exit = Fail;
    errors_.emit_message = [](j_common_ptr common, int) {
      if (common->err->msg_code == JWRN_JPEG_EOF && !Of(common).allow_truncation_) Fail(common);
    };
    // Each scan costs a pass over the image, and a few bytes can ask for one.
    progress_.progress_monitor = [](j_common_ptr common) {
      Of(common).calls_.Spend(Of(common).info.image_width, 20);
      if (Of(common).info.input_scan_number > kMaxScans) Fail(common);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  template <typename Step>
  absl::Status Try(const Step& step) {
    if (calls_.Try(step)) return absl::OkStatus();
    if (info.input_scan_number > kMaxScans) {
      return InvalidArgument("the JPEG has more scans than the limit of ", kMaxScans);
    }
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info), message);
    return InvalidArgument("cannot decode the JPEG: ", std::string_view(message));
  }

  absl::Status ReadHeader(std::string_view file) {
    return Try([&] {
      jpeg_create_decompress(&info);
      info.progress = &progress_;
      jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_read_header(&info, TRUE);
    });
  }

  jpeg_decompress_struct info = {};

 private:
  static constexpr int kMaxScans = 500;

  static JpegReader& Of(j_common_ptr common) {
    return *static_cast<JpegReader*>(common->client_data);
  }
  [[noreturn]] static void Fail(j_common_ptr common) { Of(common).calls_.Fail(); }

  CodecCalls calls_;
  bool allow_truncation_;
  jpeg_error_mgr errors_ = {};
  jpeg_progress_mgr progress_ = {};
};

// Adobe's files store their inks inverted.
void InksToRgb(std::span<const uint8_t> inks, bool inverted, uint8_t* rgb) {
  const auto light = [&](size_t i) { return inverted ? inks[i] : 255 - inks[i]; };
  for (size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (size_t i = 0; i < 3; ++i) *rgb++ = light(pixel + i) * light(pixel + 3) / 255;
  }
}

}  // namespace

absl::StatusOr<Shape> JpegShape(const ComputeContext& c, std::string_view file) {
  JpegReader reader(c, /*allow_truncation=*/false);
  TENON_RETURN_IF_ERROR(reader.ReadHeader(file));
  return Shape{reader.info.image_height, reader.info.image_width, reader.info.num_components};
}

absl::StatusOr<Tensor> DecodeJpeg(const ComputeContext& c, std::string_view file, int channels,
                                  const JpegOptions& options) {
  if (channels == 4) return InvalidArgument("a JPEG cannot be decoded to 4 channels");
  JpegReader reader(c, options.try_recover_truncated);
  TENON_RETURN_IF_ERROR(reader.ReadHeader(file));
  jpeg_decompress_struct& info = reader.info;
  if (channels == 0) channels = info.num_components == 1 ? 1 : 3;
  const bool has_inks = channels == 3 && info.out_color_space == JCS_CMYK;
  if (!has_inks) info.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  info.scale_denom = options.ratio;
  info.do_fancy_upsampling = options.fancy_upscaling ? TRUE : FALSE;
  info.dct_method = options.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  TENON_RETURN_IF_ERROR(reader.Try([&] { jpeg_calc_output_dimensions(&info); }));

  Reservation coefficients;  // libjpeg keeps them all if there are several scans.
  if (jpeg_has_multiple_scans(&info) != 0) {
    const size_t samples = size_t{info.image_height} * info.image_width * info.num_components;
    TENON_RETURN_IF_ERROR(coefficients.GrowTo(samples * sizeof(JCOEF), c.allocator()));
  }
  const int64_t width = info.output_width;
  TENON_ASSIGN_OR_RETURN(
      Tensor image,
      Tensor::Allocate(DType::kUint8, {info.output_height, width, channels}, c.allocator()));
  Scratch<uint8_t> room;
  TENON_ASSIGN_OR_RETURN(const auto inks, room.Allocate(has_inks ? 4 * width : 0, c.allocator()));
  TENON_RETURN_IF_ERROR(reader.Try([&] {
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      uint8_t* row = image.mutable_data<uint8_t>() + info.output_scanline * width * channels;
      uint8_t* target = has_inks ? inks.data() : row;
      jpeg_read_scanlines(&info, &target, 1);
      InksToRgb(inks, info.saw_Adobe_marker != 0, row);
    }
  }));
  return image;
}

}  // namespace tenon
