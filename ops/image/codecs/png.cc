#include <png.h>

#include <cstring>
#include <string>

#include "ops/image/codecs/codec_calls.h"
#include "ops/image/codecs/codecs.h"

namespace tenon {
namespace {

class PngReader {
 public:
  PngReader(const Parallelism& threads, std::string_view file) : calls_(threads), rest_(file) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::StatusOr<Tensor> Decode(int channels, bool keep_16_bits, Allocator* allocator) {
    int passes = 0;
    TENON_RETURN_IF_ERROR(Try([&] {
      png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail,
                                    [](png_structp, const char*) {});
      info_ = png_create_info_struct(png_);
      if (info_ == nullptr) calls_.Fail();
      png_set_read_fn(png_, this, Read);
      png_read_info(png_, info_);
      ChooseConversions(channels, keep_16_bits);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    }));
    const DType dtype = png_get_bit_depth(png_, info_) == 16 ? DType::kUint16 : DType::kUint8;
    const int64_t height = png_get_image_height(png_, info_);
    const Shape shape{height, png_get_image_width(png_, info_), png_get_channels(png_, info_)};
    TENON_ASSIGN_OR_RETURN(Tensor image, Tensor::Allocate(dtype, shape, allocator));
    TENON_RETURN_IF_ERROR(Try([&] {
      const size_t row_bytes = png_get_rowbytes(png_, info_);
      for (int64_t row = 0; row < passes * height; ++row) {
        png_read_row(png_, image.mutable_data<png_byte>() + row % height * row_bytes, nullptr);
      }
      png_read_end(png_, nullptr);
    }));
    return image;
  }

 private:
  [[noreturn]] static void Fail(png_structp png, const char* message) {
    auto& reader = *static_cast<PngReader*>(png_get_error_ptr(png));
    reader.message_ = message;
    reader.calls_.Fail();
  }

  static void Read(png_structp png, png_bytep out, size_t size) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    reader.calls_.Spend(static_cast<int64_t>(size), 200);  // A byte may inflate to a thousand.
    std::string_view& rest = reader.rest_;
    if (size > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(out, rest.data(), size);
    rest.remove_prefix(size);
  }

  template <typename Step>
  absl::Status Try(const Step& step) {
    if (calls_.Try(step)) return absl::OkStatus();
    return InvalidArgument("cannot decode the PNG: ", message_);
  }

  void ChooseConversions(int channels, bool keep_16_bits) {
    const int depth = png_get_bit_depth(png_, info_);
    const int type = png_get_color_type(png_, info_);
    const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
    const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
    const bool has_transparency = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    if (channels == 0) {
      channels = type != PNG_COLOR_TYPE_PALETTE ? png_get_channels(png_, info_)
                 : has_transparency             ? 4
                                                : 3;
    }
    if (channels % 2 != 0) {
      png_set_strip_alpha(png_);
    } else if (has_transparency) {
      png_set_tRNS_to_alpha(png_);
    } else if (!has_alpha) {
      png_set_add_alpha(png_, (1U << depth) - 1, PNG_FILLER_AFTER);  // TensorFlow's opaque.
    }
    if (depth == 16) keep_16_bits ? png_set_swap(png_) : png_set_strip_16(png_);
    if (type == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png_);
    if (!has_color && depth < 8) png_set_expand_gray_1_2_4_to_8(png_);
    if (has_color && channels < 3) png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    if (!has_color && channels >= 3) png_set_gray_to_rgb(png_);
  }

  CodecCalls calls_;
  std::string_view rest_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::string message_ = "out of memory";
};

}  // namespace

absl::StatusOr<Tensor> DecodePng(const ComputeContext& c, std::string_view file, int channels,
                                 bool keep_16_bits) {
  return PngReader(c, file).Decode(channels, keep_16_bits, c.allocator());
}

}  // namespace tenon
