#include "ops/engines/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "ops/engines/block_copy.h"
#include "ops/engines/quad.h"
#include "ops/engines/tiling.h"

namespace tenon {
namespace {

using Axis = StridedCopy::Axis;

constexpr int64_t kTileBytes = 8192;       // Its source and its target both stay in L1.
constexpr int64_t kCachedBytes = 8 << 20;  // More than this is taken to come from memory.
constexpr int64_t kTransposeTile = 32;

template <typename Copier>
void CopyLine(Copier copy, Axis line, const std::byte* __restrict from, std::byte* __restrict to) {
  if constexpr (std::is_empty_v<Copier>) {
    if (line.from == 0 && line.to == copy.bytes) {  // Constant steps let this vectorize.
      for (int64_t i = 0; i < line.size; ++i) copy(from, to + i * copy.bytes);
      return;
    }
    if (line.from == -copy.bytes && line.to == copy.bytes) {
      for (int64_t i = 0; i < line.size; ++i) copy(from - i * copy.bytes, to + i * copy.bytes);
      return;
    }
  }
  for (int64_t i = 0; i < line.size; ++i) copy(from + i * line.from, to + i * line.to);
}

void CopyPlane(Axis rows, Axis columns, int64_t bytes, const std::byte* from, std::byte* to) {
  WithCopier(bytes, [&](auto copy) {
    for (int64_t row = 0; row < rows.size; ++row) {
      CopyLine(copy, columns, from + row * rows.from, to + row * rows.to);
    }
  });
}

// Transposes 4 by 4 elements of 4 bytes, in the vectors that every CPU has.
void TransposeQuad(const std::byte* from, int64_t from_pitch, std::byte* to, int64_t to_pitch) {
  using Quad [[gnu::vector_size(16)]] = uint32_t;
  Quad in[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&in[i], from + i * from_pitch, sizeof(Quad));
  TransposeQuads(in);
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_pitch, &in[i], sizeof(Quad));
}

void CopyTile(Axis rows, Axis columns, int64_t bytes, const std::byte* from, std::byte* to) {
  if (bytes != 4 || rows.from != 4 || columns.to != 4 || rows.size < 4 || columns.size < 4) {
    return CopyPlane(rows, columns, bytes, from, to);
  }
  // The last quad of a row or a column overlaps the one before it.
  for (int64_t i = 0; i < rows.size; i += 4) {
    const int64_t row = std::min(i, rows.size - 4);
    for (int64_t j = 0; j < columns.size; j += 4) {
      const int64_t column = std::min(j, columns.size - 4);
      TransposeQuad(from + row * 4 + column * columns.from, columns.from,
                    to + row * rows.to + column * 4, rows.to);
    }
  }
}

struct Tile {
  Axis rows;
  Axis columns;
  const std::byte* from;
  std::byte* to;
};

void Prefetch(const std::byte* first, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLineBytes) __builtin_prefetch(first + at, 0, 2);
  __builtin_prefetch(first + bytes - 1, 0, 2);
}

// Transposes `tile` a few rows at a time, and between them asks for a part of the next one. Asking
// for all of it at once would fill the CPU's queue of misses, and wait.
void CopyTileAhead(const Tile& tile, const Tile& next, int64_t bytes) {
  constexpr int64_t kBand = 4;
  const int64_t columns_each = CeilDiv(next.columns.size, CeilDiv(tile.rows.size, kBand));
  for (int64_t row = 0, column = 0; row < tile.rows.size; row += kBand) {
    for (const int64_t end = std::min(column + columns_each, next.columns.size); column < end;
         ++column) {
      Prefetch(next.from + column * next.columns.from, next.rows.size * bytes);
    }
    for (int64_t i = row; i < std::min(row + kBand, next.rows.size); ++i) {
      Prefetch(next.to + i * next.rows.to, next.columns.size * bytes);
    }
    CopyTile({std::min(kBand, tile.rows.size - row), tile.rows.from, tile.rows.to}, tile.columns,
             bytes, tile.from + row * tile.rows.from, tile.to + row * tile.rows.to);
  }
}

// Steps from one tile of `axis` to the next.
Axis TilesOf(Axis axis, int64_t tile) {
  return {CeilDiv(axis.size, tile), axis.from * tile, axis.to * tile};
}

Axis TileAt(Axis axis, int64_t tile, int64_t index) {
  return {std::min(tile, axis.size - index * tile), axis.from, axis.to};
}

// A position in a nest of loops, innermost first.
class Odometer {
 public:
  Odometer(std::span<const Axis> loops, int64_t trip) : loops_(loops), digits_(loops.size()) {
    for (size_t i = 0; trip > 0; ++i) {
      digits_[i] = trip % loops[i].size;
      trip /= loops[i].size;
      from_ += digits_[i] * loops[i].from;
      to_ += digits_[i] * loops[i].to;
    }
  }

  void Advance() {
    int64_t* digit = digits_.data();
    for (const Axis& loop : loops_) {
      from_ += loop.from;
      to_ += loop.to;
      if (++*digit < loop.size) return;
      from_ -= loop.size * loop.from;
      to_ -= loop.size * loop.to;
      *digit++ = 0;
    }
  }

  int64_t digit(int loop) const { return digits_.data()[loop]; }
  int64_t from() const { return from_; }
  int64_t to() const { return to_; }

 private:
  std::span<const Axis> loops_;
  absl::InlinedVector<int64_t, 8> digits_;
  int64_t from_ = 0;
  int64_t to_ = 0;
};

}  // namespace

void StridedCopy::AddAxis(int64_t size, int64_t from_stride, int64_t to_stride) {
  if (size == 1) return;
  count_ *= size;
  const Axis axis{size, from_stride * element_bytes_, to_stride * element_bytes_};
  if (axes_.empty()) {
    if (axis.from == block_bytes_ && axis.to == block_bytes_) {
      block_bytes_ *= size;
      return;
    }
  } else if (Axis& inner = axes_.back();
             axis.from == inner.size * inner.from && axis.to == inner.size * inner.to) {
    inner.size *= size;
    return;
  }
  axes_.push_back(axis);
}

void StridedCopy::Run(const Parallelism& threads, const std::byte* from, std::byte* to) const {
  if (count_ == 0) return;
  if (axes_.empty()) return CopyInParallel(threads, from, to, block_bytes_);
  if (axes_.size() > 2 || count_ * element_bytes_ > kTileBytes) {
    return RunInTiles(threads, from, to);
  }
  CopyTile(axes_.size() == 2 ? axes_.back() : Axis{}, axes_.front(), block_bytes_, from, to);
}

void StridedCopy::RunInTiles(const Parallelism& threads, const std::byte* from,
                             std::byte* to) const {
  absl::InlinedVector<Axis, 8> loops(axes_.begin(), axes_.end());
  if (loops.size() == 1) loops.emplace_back();

  // If the innermost loop uses little of each cache line that it reads, a tile pairs it with the
  // loop that reads the rest.
  bool transposes = false;
  if (block_bytes_ < kCacheLineBytes && std::abs(loops[0].from) > block_bytes_) {
    const auto partner = std::ranges::find(loops, block_bytes_, &Axis::from);
    transposes = partner != loops.end();
    if (transposes) std::swap(loops[1], *partner);
  }
  const Axis columns = loops[0];
  const Axis rows = loops[1];
  const int64_t blocks = std::max<int64_t>(1, kTileBytes / block_bytes_);
  const int64_t least_height = transposes ? std::min(rows.size, kTransposeTile) : 1;
  const int64_t width = std::min(columns.size, CeilDiv(blocks, least_height));
  const int64_t height = std::min(rows.size, std::max(least_height, blocks / width));
  loops[0] = TilesOf(columns, width);
  loops[1] = TilesOf(rows, height);

  // The CPU cannot follow as many streams as a transposing tile has.
  const bool prefetches = transposes && columns.to == block_bytes_ && height > 8 && width > 8 &&
                          count_ * element_bytes_ > kCachedBytes;
  int64_t tiles = 1;
  for (const Axis& loop : loops) tiles *= loop.size;
  threads.ParallelFor(
      tiles, CopyNanos(width * height, block_bytes_), [&](int64_t begin, int64_t end, int) {
        Odometer at(loops, begin);
        const auto current = [&] {
          return Tile{TileAt(rows, height, at.digit(1)), TileAt(columns, width, at.digit(0)),
                      from + at.from(), to + at.to()};
        };
        for (int64_t i = begin; i < end; ++i) {
          const Tile tile = current();
          at.Advance();
          if (prefetches) {
            CopyTileAhead(tile, current(), block_bytes_);
          } else {
            CopyTile(tile.rows, tile.columns, block_bytes_, tile.from, tile.to);
          }
        }
      });
}

absl::Status AliasOrCopy(PrepareContext& c, int input, StridedCopy copy, int64_t offset) {
  if (copy.is_contiguous()) {
    c.Alias(0, input, c.output_shape(0), offset);
    return absl::OkStatus();
  }
  const int64_t skipped = offset * SizeOf(c.input_type(input));
  return c.Run([copy = std::move(copy), input, skipped](const RunContext& io) {
    copy.Run(io, io.in(input) + skipped, io.out(0));
  });
}

Ints DenseStrides(const Shape& shape) {
  Ints strides(shape.rank());
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

void CopyRows(Axis rows, int64_t bytes, const std::byte* from, std::byte* to) {
  WithCopier(bytes, [&](auto copy) { CopyLine(copy, rows, from, to); });
}

void CopyInParallel(const Parallelism& threads, const std::byte* from, std::byte* to,
                    int64_t bytes) {
  if (bytes <= kTileBytes) return CopyBytes(from, to, bytes);
  threads.ParallelFor(
      CeilDiv(bytes, kTileBytes), CopyNanos(1, kTileBytes), [=](int64_t begin, int64_t end, int) {
        const int64_t first = begin * kTileBytes;
        std::memcpy(to + first, from + first, std::min(bytes, end * kTileBytes) - first);
      });
}

void FillElements(const Parallelism& threads, DType dtype, const std::byte* element, int64_t count,
                  std::byte* to) {
  const auto bytes = static_cast<int64_t>(SizeOf(dtype));
  threads.ParallelFor(count, CopyNanos(1, kTileBytes) / kTileBytes * static_cast<double>(bytes),
                      [=](int64_t begin, int64_t end, int) {
                        CopyRows({end - begin, 0, bytes}, bytes, element, to + begin * bytes);
                      });
}

}  // namespace tenon
