#include <algorithm>
#include <cstdlib>

#include "ops/image/codecs/codecs.h"
#include "ops/little_endian.h"
#include "ops/sizes.h"

namespace tenon {

absl::StatusOr<Tensor> DecodeBmp(const ComputeContext& c, std::string_view file, int channels) {
  constexpr size_t kLeastHeader = 32;
  if (file.size() < kLeastHeader) return InvalidArgument("the BMP's header is cut short");
  const int64_t start = FieldAt<uint32_t>(file, 10);
  const int64_t width = FieldAt<int32_t>(file, 18);
  const int64_t signed_height = FieldAt<int32_t>(file, 22);  // Negative if the top row is first.
  const int64_t height = std::abs(signed_height);
  const int bits = FieldAt<uint16_t>(file, 28);
  const int stored = bits / 8;
  if (channels == 0) channels = stored;
  if ((bits != 8 && bits != 24 && bits != 32) || (channels == 1 && stored > 1)) {
    return InvalidArgument("cannot decode a BMP of ", bits, "-bit pixels to ", channels,
                           " channels");
  }
  const int64_t row_bytes = (width * stored + 3) / 4 * 4;
  if (width <= 0 || height == 0 || MultiplySizes(row_bytes, height) > std::ssize(file) - start) {
    return InvalidArgument("a BMP of ", file.size(), " bytes cannot be ", width, "x", height);
  }
  TENON_ASSIGN_OR_RETURN(Tensor image,
                         Tensor::Allocate(DType::kUint8, {height, width, channels}, c.allocator()));
  char* out = image.mutable_data<char>();
  for (int64_t y = 0; y < height; ++y) {
    const char* in = file.data() + start + (signed_height < 0 ? y : height - 1 - y) * row_bytes;
    for (int64_t x = 0; x < width; ++x, in += stored) {
      for (int i = 0; i < std::min(channels, 3); ++i) *out++ = in[stored == 1 ? 0 : 2 - i];
      if (channels == 4) *out++ = stored == 4 ? in[3] : '\xFF';
    }
  }
  return image;
}

}  // namespace tenon
