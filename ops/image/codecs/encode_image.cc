// Writing PNG and JPEG files.
#include <cstdio>

// These need FILE.
#include <jpeglib.h>
#include <png.h>

#include <bit>
#include <cstring>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "ops/engines/scratch.h"
#include "ops/image/codecs/codec_calls.h"
#include "ops/image/image_ops.h"
#include "ops/operands.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

struct EncodePng {
  int64_t compression = -1;

  static absl::StatusOr<Shape> ResultShape(const Shape& images) {
    if (images.rank() < 3 || images.back() > 4 ||
        images.Product(images.rank() - 3, images.rank()) == 0) {
      return InvalidArgument("images ", images, " need a height, a width and 1 to 4 channels");
    }
    return images.Slice(0, images.rank() - 3);
  }

  absl::Status Init(InitContext&) {
    if (compression >= -1 && compression <= 9) return absl::OkStatus();
    return InvalidArgument("compression ", compression, " is outside [-1, 9]");
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape, ResultShape(c.shape(0)));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  // Writes at the start of `room`, and leaves it what is still free.
  bool Write(CodecCalls& calls, const png_byte* pixels, const Shape& image, int bytes,
             std::span<char>& room) const {
    constexpr int kColors[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGB_ALPHA};
    png_structp png = png_create_write_struct(
        PNG_LIBPNG_VER_STRING, &calls,
        [](png_structp self, const char*) {
          static_cast<CodecCalls*>(png_get_error_ptr(self))->Fail();
        },
        [](png_structp, const char*) {});
    png_infop info = png_create_info_struct(png);
    const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
    return calls.Try([&] {
      if (info == nullptr) calls.Fail();
      png_set_write_fn(
          png, &room,
          [](png_structp self, png_bytep data, size_t size) {
            auto& rest = *static_cast<std::span<char>*>(png_get_io_ptr(self));
            if (size > rest.size()) png_error(self, "no room");
            std::memcpy(rest.data(), data, size);
            rest = rest.subspan(size);
          },
          [](png_structp) {});
      png_set_compression_level(png, static_cast<int>(compression));
      png_set_compression_mem_level(png, 9);
      png_set_IHDR(png, info, std::min<int64_t>(image[1], PNG_UINT_31_MAX),
                   std::min<int64_t>(image[0], PNG_UINT_31_MAX), 8 * bytes, kColors[image[2] - 1],
                   PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
      calls.Spend(1, 20'000);  // Setting up the compressor.
      png_write_info(png, info);
      if (std::endian::native == std::endian::little) png_set_swap(png);
      for (int64_t row = 0; row < image[0]; ++row) {
        calls.Spend(image[1] * image[2] * bytes, 30);
        png_write_row(png, pixels + row * image[1] * image[2] * bytes);
      }
      png_write_end(png, nullptr);
    });
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& images = c.input(0);
    TENON_ASSIGN_OR_RETURN(const Shape shape, ResultShape(images.shape()));
    TENON_ASSIGN_OR_RETURN(Tensor* const files, c.AllocateOutput(0, shape));
    const Shape image = images.shape().Slice(shape.rank());
    const auto bytes = static_cast<int>(SizeOf(images.dtype()));
    const int64_t size = image.num_elements() * bytes;
    Scratch<char> room;
    // Each row has a byte for its filter, and noise grows a little when it is deflated.
    TENON_ASSIGN_OR_RETURN(const std::span<char> file,
                           room.Allocate((size + image[0]) / 4 * 5 + 1024, c.allocator()));
    CodecCalls calls(c);
    for (int64_t i = 0; i < shape.num_elements(); ++i) {
      std::span<char> rest = file;
      if (!Write(calls, images.data<png_byte>() + i * size, image, bytes, rest)) {
        return InvalidArgument("an image of the shape ", image, " is too large for a PNG");
      }
      TENON_RETURN_IF_ERROR(files->SetString(i, {file.data(), rest.data()}, c.allocator()));
    }
    return absl::OkStatus();
  }
};

// The quality is an attribute, or else the second operand.
struct EncodeJpeg {
  int channels = 0;  // 0 for the image's own.
  int64_t quality = 95;
  bool progressive = false;
  bool optimize_size = false;
  bool chroma_downsampling = true;
  int density_unit = 1;
  int64_t x_density = 300;
  int64_t y_density = 300;
  std::string xmp_metadata;

  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, {});
    return CheckRank("image", c.shape(0), 3);
  }

  void Compress(jpeg_compress_struct& info, const Tensor& image, int level,
                std::string_view xmp) const {
    const Shape& shape = image.shape();
    info.image_height = shape[0];
    info.image_width = shape[1];
    info.input_components = static_cast<int>(shape[2]);
    info.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    info.optimize_coding = optimize_size ? TRUE : FALSE;
    info.density_unit = density_unit;
    info.X_density = x_density;
    info.Y_density = y_density;
    jpeg_set_quality(&info, level, TRUE);
    if (progressive) jpeg_simple_progression(&info);
    if (!chroma_downsampling) info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&info, TRUE);
    if (!xmp.empty())
      jpeg_write_marker(&info, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                        xmp.size());
    for (int64_t y = 0; y < shape[0]; ++y) {
      auto* row = const_cast<JSAMPLE*>(image.data<JSAMPLE>() + y * shape[1] * shape[2]);
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& image = c.input(0);
    const Shape& shape = image.shape();
    TENON_RETURN_IF_ERROR(CheckRank("image", shape, 3));
    if (channels != 0 ? shape[2] != channels : shape[2] != 1 && shape[2] != 3) {
      return InvalidArgument("a JPEG of this format cannot have ", shape[2], " channels");
    }
    if (image.num_elements() == 0 || std::max(shape[0], shape[1]) > JPEG_MAX_DIMENSION) {
      return InvalidArgument("the sides of image ", shape, " must be 1 to ", JPEG_MAX_DIMENSION);
    }
    int64_t level = quality;
    if (c.num_inputs() > 1) {
      TENON_ASSIGN_OR_RETURN(level, ScalarOf<int32_t>("quality", c.input(1)));
    }
    if (level < 0 || level > 100) return InvalidArgument("quality ", level, " is outside [0, 100]");
    const std::string xmp =
        xmp_metadata.empty() ? "" : Cat("http://ns.adobe.com/xap/1.0/", '\0', xmp_metadata);
    // Whole blocks of noise, at the best quality, take less than two bytes for each sample.
    Scratch<JOCTET> room;
    TENON_ASSIGN_OR_RETURN(
        const std::span<JOCTET> file,
        room.Allocate(2 * (shape[0] + 16) * (shape[1] + 16) * shape[2] + xmp.size() + 4096,
                      c.allocator()));

    CodecCalls calls(c);
    jpeg_error_mgr errors = {};
    jpeg_compress_struct info = {.err = jpeg_std_error(&errors), .client_data = &calls};
    errors.error_exit = [](j_common_ptr self) {
      static_cast<CodecCalls*>(self->client_data)->Fail();
    };
    errors.emit_message = [](j_common_ptr, int) {};
    jpeg_destination_mgr target = {file.data(), file.size(), [](j_compress_ptr) {},
                                   [](j_compress_ptr) -> boolean { return FALSE; },
                                   [](j_compress_ptr) {}};
    jpeg_progress_mgr progress = {[](j_common_ptr self) {
      static_cast<CodecCalls*>(self->client_data)
          ->Spend(reinterpret_cast<j_compress_ptr>(self)->image_width, 20);
    }};
    const absl::Cleanup destroy = [&] { jpeg_destroy_compress(&info); };
    const bool written = calls.Try([&] {
      jpeg_create_compress(&info);
      info.progress = &progress;
      info.dest = &target;
      Compress(info, image, static_cast<int>(level), xmp);
    });
    if (!written) {
      char message[JMSG_LENGTH_MAX];
      errors.format_message(reinterpret_cast<j_common_ptr>(&info), message);
      return InvalidArgument("cannot encode the JPEG: ", std::string_view(message));
    }
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {}));
    return result->SetString(
        0, {reinterpret_cast<const char*>(file.data()), file.size() - target.free_in_buffer},
        c.allocator());
  }
};

}  // namespace

void RegisterImageEncodingOps(OpRegistry& ops) {
  ops.Add("EncodePng", "T -> string", EncodePng{})
      .Where("T", {DType::kUint8, DType::kUint16})
      .Attr("compression", &EncodePng::compression);
  ops.Add("EncodeJpegVariableQuality", "uint8, int32 -> string", EncodeJpeg{});
  ops.Add("EncodeJpeg", "uint8 -> string", EncodeJpeg{})
      .Attr("format", &EncodeJpeg::channels, {{"", 0}, {"grayscale", 1}, {"rgb", 3}})
      .Attr("quality", &EncodeJpeg::quality)
      .Attr("progressive", &EncodeJpeg::progressive)
      .Attr("optimize_size", &EncodeJpeg::optimize_size)
      .Attr("chroma_downsampling", &EncodeJpeg::chroma_downsampling)
      .Attr("density_unit", &EncodeJpeg::density_unit, {{"in", 1}, {"cm", 2}})
      .Attr("x_density", &EncodeJpeg::x_density)
      .Attr("y_density", &EncodeJpeg::y_density)
      .Attr("xmp_metadata", &EncodeJpeg::xmp_metadata);
}

}  // namespace tenon
