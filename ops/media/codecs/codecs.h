// Image decoders. Each gives [height, width, channels], and takes 0 channels to mean the file's.
// The pixels are charged to `allocator` before any is decoded.
#ifndef TENON_OPS_MEDIA_CODECS_CODECS_H_
#define TENON_OPS_MEDIA_CODECS_CODECS_H_

#include <csetjmp>
#include <cstdint>
#include <string_view>

#include "tenon/tensor.h"

namespace tenon {

struct JpegOptions {
  int64_t ratio = 1;  // Divides the height and the width: 1, 2, 4 or 8.
  bool fancy_upscaling = true;
  bool accurate_dct = false;
  bool try_recover_truncated = false;
};

absl::StatusOr<Shape> JpegShape(std::string_view file);
absl::StatusOr<Tensor> DecodeJpeg(std::string_view file, int channels, const JpegOptions& options,
                                  Allocator* allocator);

// The result is uint16 if `keep_16_bits` and the file has them, and else uint8 as for the others.
absl::StatusOr<Tensor> DecodePng(std::string_view file, int channels, bool keep_16_bits,
                                 Allocator* allocator);

absl::StatusOr<Tensor> DecodeBmp(std::string_view file, int channels, Allocator* allocator);

// Gives [frames, height, width, 3].
absl::StatusOr<Tensor> DecodeGif(std::string_view file, bool first_frame_only,
                                 Allocator* allocator);

// libjpeg and libpng leave a failed call by longjmp, so `step` must own nothing.
template <typename Step>
bool RunsThrough(std::jmp_buf& on_failure, const Step& step) {
  if (setjmp(on_failure) != 0) return false;
  step();
  return true;
}

}  // namespace tenon

#endif  // TENON_OPS_MEDIA_CODECS_CODECS_H_
