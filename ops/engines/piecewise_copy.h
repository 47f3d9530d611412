// The engine of rearrangements that are regular in pieces, such as rolls and mirrored padding.
#ifndef TENON_OPS_ENGINES_PIECEWISE_COPY_H_
#define TENON_OPS_ENGINES_PIECEWISE_COPY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ops/engines/pacer.h"
#include "ops/engines/strided_copy.h"

namespace tenon {

// Each axis is cut into pieces, and every way to choose a piece on each axis is one StridedCopy.
class PiecewiseCopy {
 public:
  // Where a piece lies on one side, in elements.
  struct Run {
    int64_t offset;
    int64_t stride;
  };
  struct Piece {
    int64_t size;
    Run from;
    Run to;
  };

  explicit PiecewiseCopy(DType dtype) : dtype_(dtype) {}

  // Puts an axis around those added so far. Pieces may be empty.
  void AddAxis(std::vector<Piece> pieces) {
    std::erase_if(pieces, [](const Piece& piece) { return piece.size == 0; });
    axes_.push_back(std::move(pieces));
  }

  void Copy(const Parallelism& threads, const std::byte* from, std::byte* to) const {
    Pacer pacer(threads);
    CopyFrom(pacer, 0, StridedCopy(dtype_), threads, from, to);
  }

 private:
  void CopyFrom(Pacer& pacer, size_t axis, const StridedCopy& inner, const Parallelism& threads,
                const std::byte* from, std::byte* to) const {
    if (axis == axes_.size()) return inner.Run(threads, from, to);
    const auto bytes = static_cast<int64_t>(SizeOf(dtype_));
    for (const Piece& piece : axes_[axis]) {
      pacer.Spend(1, 50);
      StridedCopy copy = inner;
      copy.AddAxis(piece.size, piece.from.stride, piece.to.stride);
      CopyFrom(pacer, axis + 1, copy, threads, from + piece.from.offset * bytes,
               to + piece.to.offset * bytes);
    }
  }

  DType dtype_;
  std::vector<std::vector<Piece>> axes_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_PIECEWISE_COPY_H_
