// Image decoders. Each gives [height, width, channels], and takes 0 channels to mean the file's.
// The pixels are charged to the budget before any is decoded.
#ifndef TENON_OPS_IMAGE_CODECS_CODECS_H_
#define TENON_OPS_IMAGE_CODECS_CODECS_H_

#include <cstdint>
#include <string_view>

#include "tenon/op_context.h"

namespace tenon {

struct JpegOptions {
  int64_t ratio = 1;  // Divides the height and the width: 1, 2, 4 or 8.
  bool fancy_upscaling = true;
  bool accurate_dct = false;
  bool try_recover_truncated = false;
};

absl::StatusOr<Shape> JpegShape(const ComputeContext& c, std::string_view file);
absl::StatusOr<Tensor> DecodeJpeg(const ComputeContext& c, std::string_view file, int channels,
                                  const JpegOptions& options);

// The result is uint16 if `keep_16_bits` and the file has them, and else uint8 as for the others.
absl::StatusOr<Tensor> DecodePng(const ComputeContext& c, std::string_view file, int channels,
                                 bool keep_16_bits);

absl::StatusOr<Tensor> DecodeBmp(const ComputeContext& c, std::string_view file, int channels);

// Gives [frames, height, width, 3].
absl::StatusOr<Tensor> DecodeGif(const ComputeContext& c, std::string_view file,
                                 bool first_frame_only);

}  // namespace tenon

#endif  // TENON_OPS_IMAGE_CODECS_CODECS_H_
