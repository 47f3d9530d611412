// GIFs are read record by record, since DGifSlurp would allocate every frame outside the budget.
#include <gif_lib.h>

#include <algorithm>
#include <memory>

#include "absl/functional/function_ref.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/image/codecs/codecs.h"

namespace tenon {
namespace {

absl::Status GifError(int code) {
  const char* message = GifErrorString(code);
  return InvalidArgument("cannot decode the GIF: ", message == nullptr ? "it is damaged" : message);
}

int ReadBytes(GifFileType* gif, GifByteType* out, int size) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const size_t count = rest.copy(reinterpret_cast<char*>(out), size);
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

// Calls `read_pixels(gif, transparent_color)` at each of the first `limit` frames.
absl::Status ForEachFrame(std::string_view file, int64_t limit,
                          absl::FunctionRef<absl::Status(GifFileType&, int)> read_pixels) {
  int error = 0;
  const auto close = [](GifFileType* opened) { DGifCloseFile(opened, nullptr); };
  const std::unique_ptr<GifFileType, decltype(close)> gif(DGifOpen(&file, ReadBytes, &error));
  if (gif == nullptr) return GifError(error);
  GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
  while (limit > 0) {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    if (DGifGetRecordType(gif.get(), &record) != GIF_OK) return GifError(gif->Error);
    if (record == TERMINATE_RECORD_TYPE) break;
    if (record == IMAGE_DESC_RECORD_TYPE) {
      if (DGifGetImageHeader(gif.get()) != GIF_OK) return GifError(gif->Error);
      TENON_RETURN_IF_ERROR(
          read_pixels(*gif, std::exchange(control.TransparentColor, NO_TRANSPARENT_COLOR)));
      --limit;
      continue;
    }
    int code = 0;
    GifByteType* block = nullptr;
    if (DGifGetExtension(gif.get(), &code, &block) != GIF_OK) return GifError(gif->Error);
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) {
      DGifExtensionToGCB(block[0], block + 1, &control);
    }
    while (block != nullptr) {
      if (DGifGetExtensionNext(gif.get(), &block) != GIF_OK) return GifError(gif->Error);
    }
  }
  return absl::OkStatus();
}

// Where the `index`th stored row of an interlaced frame belongs.
int64_t InterlacedRow(int64_t index, int64_t height) {
  for (const auto& [first, step] : {std::pair{0, 8}, {4, 8}, {2, 4}}) {
    const int64_t rows = (height - first + step - 1) / step;
    if (index < rows) return first + index * step;
    index -= rows;
  }
  return 1 + 2 * index;
}

absl::Status Paint(Pacer& pacer, GifFileType& gif, int transparent, const Shape& shape,
                   GifPixelType* line, uint8_t* canvas) {
  const GifImageDesc& frame = gif.Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif.SColorMap;
  if (palette == nullptr) return InvalidArgument("a frame of the GIF has no palette");
  for (int64_t i = 0; i < frame.Height; ++i) {
    pacer.Spend(frame.Width, 5);
    if (DGifGetLine(&gif, line, frame.Width) != GIF_OK) return GifError(gif.Error);
    const int64_t y = frame.Top + (frame.Interlace ? InterlacedRow(i, frame.Height) : i);
    if (y >= shape[1]) continue;
    for (int64_t x = frame.Left; x < std::min<int64_t>(frame.Left + frame.Width, shape[2]); ++x) {
      const int color = line[x - frame.Left];
      if (color == transparent) continue;
      if (color >= palette->ColorCount) return InvalidArgument("the GIF has no color ", color);
      std::memcpy(canvas + (y * shape[2] + x) * 3, &palette->Colors[color], 3);
    }
  }
  return absl::OkStatus();
}

}  // namespace

// As in TensorFlow, the canvas is as large as the largest frame, and no frame is ever erased.
absl::StatusOr<Tensor> DecodeGif(const ComputeContext& c, std::string_view file,
                                 bool first_frame_only) {
  Shape shape{0, 0, 0, 3};
  TENON_RETURN_IF_ERROR(ForEachFrame(file, INT64_MAX, [&](GifFileType& gif, int) {
    if (gif.Image.Height <= 0 || gif.Image.Width <= 0) return GifError(D_GIF_ERR_IMAGE_DEFECT);
    ++shape[0];
    shape[1] = std::max<int64_t>(shape[1], gif.Image.Height);
    shape[2] = std::max<int64_t>(shape[2], gif.Image.Width);
    GifByteType* block = nullptr;
    do {
      if (DGifGetCodeNext(&gif, &block) != GIF_OK) return GifError(gif.Error);
    } while (block != nullptr);
    return absl::OkStatus();
  }));
  if (shape[0] == 0) return InvalidArgument("the GIF has no frames");
  if (first_frame_only) shape[0] = 1;

  TENON_ASSIGN_OR_RETURN(Tensor frames, Tensor::Allocate(DType::kUint8, shape, c.allocator()));
  Scratch<GifPixelType> room;
  TENON_ASSIGN_OR_RETURN(const auto line, room.Allocate(shape[2], c.allocator()));
  const int64_t frame_bytes = shape.Product(1, 4);
  uint8_t* canvas = frames.mutable_data<uint8_t>();
  std::fill_n(canvas, frame_bytes, 0);
  int64_t painted = 0;
  Pacer pacer(c);
  TENON_RETURN_IF_ERROR(ForEachFrame(file, shape[0], [&](GifFileType& gif, int transparent) {
    if (painted++ > 0)
      canvas = std::copy_n(canvas, frame_bytes, canvas + frame_bytes) - frame_bytes;
    pacer.Spend(frame_bytes, 0.2);
    return Paint(pacer, gif, transparent, shape, line.data(), canvas);
  }));
  return frames;
}

}  // namespace tenon
