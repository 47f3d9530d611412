// The engine of every op that rearranges elements in a regular pattern: slices, transposes,
// broadcasts, reversals and fills. It knows the size of an element, and not its type.
#ifndef TENON_OPS_ENGINES_STRIDED_COPY_H_
#define TENON_OPS_ENGINES_STRIDED_COPY_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "tenon/op_context.h"

namespace tenon {

// A nest of loops that copies one element in its body. This transposes a [2,3] matrix:
//
//   StridedCopy copy(dtype);
//   copy.AddAxis(2, /*from_stride=*/3);
//   copy.AddAxis(3, /*from_stride=*/1);
//   copy.Run(io, io.in(0), io.out(0));
class StridedCopy {
 public:
  // A loop. Its steps are in bytes.
  struct Axis {
    int64_t size = 1;
    int64_t from = 0;
    int64_t to = 0;
  };

  explicit StridedCopy(DType dtype) : element_bytes_(SizeOf(dtype)), block_bytes_(element_bytes_) {}

  // Puts a loop around those added so far. Strides count elements, and may be negative; that of
  // the source may be zero. No two trips may write the same element.
  void AddAxis(int64_t size, int64_t from_stride, int64_t to_stride);
  // The same, for a dense target.
  void AddAxis(int64_t size, int64_t from_stride) { AddAxis(size, from_stride, count_); }

  // Whether it amounts to copying one run of bytes.
  bool is_contiguous() const { return axes_.empty(); }

  // The pointers are to the first element copied. Source and target must not overlap.
  void Run(const Parallelism& threads, const std::byte* from, std::byte* to) const;

 private:
  void RunInTiles(const Parallelism& threads, const std::byte* from, std::byte* to) const;

  int64_t element_bytes_;
  int64_t block_bytes_;  // The innermost loops, as far as they are contiguous on both sides.
  int64_t count_ = 1;
  absl::InlinedVector<Axis, 4> axes_;  // The other loops, innermost first.
};

// Ends a Prepare whose only result is `copy` of operand `input` from the element at `offset`: as
// an alias if it can be, and else with a kernel. Call it below NeedsKernel.
absl::Status AliasOrCopy(PrepareContext& c, int input, StridedCopy copy, int64_t offset = 0);

// The distance, in elements, between neighbours on each axis of a dense tensor.
Ints DenseStrides(const Shape& shape);

// Copies `rows.size` runs of `bytes` on this thread.
void CopyRows(StridedCopy::Axis rows, int64_t bytes, const std::byte* from, std::byte* to);

// Copies one run of bytes, which may be long.
void CopyInParallel(const Parallelism& threads, const std::byte* from, std::byte* to,
                    int64_t bytes);

// Writes `count` copies of `element`.
void FillElements(const Parallelism& threads, DType dtype, const std::byte* element, int64_t count,
                  std::byte* to);

// The zero of every type, and the empty string.
alignas(16) inline constexpr std::byte kZeroElement[16] = {};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_STRIDED_COPY_H_
