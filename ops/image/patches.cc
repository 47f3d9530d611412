// Ops that lay out what lies under each position of a sliding window.
#include <algorithm>
#include <vector>

#include "ops/engines/block_copy.h"
#include "ops/engines/strided_copy.h"
#include "ops/engines/window.h"
#include "ops/image/image_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Writes one line of taps for each patch of an output row. `in` is null for a row of padding.
void CopyTaps(const WindowAxis& axis, int64_t pixel_bytes, int64_t patch_bytes, const std::byte* in,
              std::byte* out) {
  for (int64_t x = 0; x < axis.output; ++x, out += patch_bytes) {
    const Interval inside = in == nullptr ? Interval{0, 0} : axis.TapsInside(x);
    const int64_t count = inside.end - inside.begin;
    if (count < axis.taps) std::fill_n(out, axis.taps * pixel_bytes, std::byte{0});
    if (count <= 0) continue;
    const std::byte* from = in + axis.Source(x, inside.begin) * pixel_bytes;
    std::byte* to = out + inside.begin * pixel_bytes;
    if (axis.dilation == 1) {
      CopyBytes(from, to, count * pixel_bytes);
    } else {
      CopyRows({count, axis.dilation * pixel_bytes, pixel_bytes}, pixel_bytes, from, to);
    }
  }
}

struct ExtractPatches : WindowAttributes {
  std::vector<int64_t> ksizes;

  absl::Status Init(InitContext&) { return CheckSteps("ksizes", ksizes); }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape taps(ksizes.data() + 1, ksizes.data() + 1 + spatial_rank);
    TENON_ASSIGN_OR_RETURN(const Window window, Place(c.shape(0), taps));
    int64_t patch = window.channels;
    for (const int64_t size : taps) patch = MultiplySizes(patch, size);
    c.SetOutput(0, OutputShape(window, patch));
    if (!c.NeedsKernel()) return absl::OkStatus();
    const int64_t pixel_bytes = window.channels * SizeOf(c.input_type(0));
    const int64_t patch_bytes = window.Taps() * pixel_bytes;
    return c.Run([=](const RunContext& io) {
      const auto copy_rows = [&](int64_t begin, int64_t end, int) {
        for (int64_t row = begin; row < end; ++row) {
          const RowPosition position(window, row);
          std::byte* out = io.out(0) + row * window.width.output * patch_bytes;
          for (int64_t line = 0; line < window.depth.taps * window.height.taps; ++line) {
            const int64_t source =
                position.SourceRow(window, line / window.height.taps, line % window.height.taps);
            const std::byte* in = source == RowPosition::kPadding
                                      ? nullptr
                                      : io.in(0) + source * window.width.input * pixel_bytes;
            CopyTaps(window.width, pixel_bytes, patch_bytes, in,
                     out + line * window.width.taps * pixel_bytes);
          }
        }
      };
      io.ParallelFor(window.OutputRows(),
                     CopyNanos(window.width.output * window.Taps(), pixel_bytes), copy_rows);
    });
  }
};

}  // namespace

void RegisterPatchOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, int spatial_rank) {
    return ops.Add(name, "T -> T", ExtractPatches{{.spatial_rank = spatial_rank}})
        .Attr("ksizes", &ExtractPatches::ksizes)
        .Required()
        .Attr("strides", &ExtractPatches::strides)
        .Required()
        .Attr("padding", &ExtractPatches::padding, std::span(kPaddings).first(2))
        .Required();
  };
  add("ExtractImagePatches", 2).Attr("rates", &ExtractPatches::dilations).Required();
  add("ExtractVolumePatches", 3);
}

}  // namespace tenon
