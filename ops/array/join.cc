// Ops that join tensors along an axis, or cut one apart.
#include <algorithm>

#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/strided_copy.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

enum class Direction : uint8_t { kJoin, kCut };

// Each row of the whole is a row of every piece, side by side.
template <Direction kDirection>
struct PiecesKernel {
  int whole;  // The operand or the result that is.
  int64_t rows;
  int first_piece = 0;
  int64_t row_bytes = 0;
  absl::InlinedVector<int64_t, 8> piece_bytes;

  // Calls copy(rows, bytes, from, to) for each piece of the rows from `begin` up to `end`.
  template <typename Copy>
  void ForEachPiece(const RunContext& io, int64_t begin, int64_t end, const Copy& copy) const {
    int64_t offset = begin * row_bytes;
    int piece = first_piece;
    for (const int64_t bytes : piece_bytes) {
      if constexpr (kDirection == Direction::kJoin) {
        copy({end - begin, bytes, row_bytes}, bytes, io.in(piece) + begin * bytes,
             io.out(whole) + offset);
      } else {
        copy({end - begin, row_bytes, bytes}, bytes, io.in(whole) + offset,
             io.out(piece) + begin * bytes);
      }
      offset += bytes;
      ++piece;
    }
  }

  void operator()(const RunContext& io) const {
    constexpr int64_t kBandBytes = 16 << 10;  // A band of the whole stays in L1 for every piece.
    if (rows == 1) {
      ForEachPiece(io, 0, 1, [&](StridedCopy::Axis, int64_t bytes, auto* from, auto* to) {
        bytes > kBandBytes ? CopyInParallel(io, from, to, bytes) : CopyBytes(from, to, bytes);
      });
      return;
    }
    const int64_t band = std::max<int64_t>(8, kBandBytes / row_bytes);
    const double nanos = CopyNanos(1, row_bytes) + CopyNanos(std::ssize(piece_bytes), 0);
    io.ParallelFor(rows, nanos, [&](int64_t begin, int64_t end, int) {
      for (; begin < end; begin += band) {
        ForEachPiece(io, begin, std::min(end, begin + band), CopyRows);
      }
    });
  }
};

// Ends a Prepare whose result is `count` operands from `first` on, joined on `axis`.
absl::Status JoinOperands(PrepareContext& c, int first, int count, int axis) {
  if (!c.NeedsKernel()) return absl::OkStatus();
  const Shape& whole = c.output_shape(0);
  const int64_t total = whole.num_elements();
  PiecesKernel<Direction::kJoin> kernel{0, whole.Product(0, axis), first};
  kernel.piece_bytes.reserve(count);
  for (int i = first; i < first + count; ++i) {
    const Shape& piece = c.shape(i);
    const int64_t width = piece.Product(axis, piece.rank());
    if (width * kernel.rows == total) {
      c.Alias(0, i, whole);
      return absl::OkStatus();
    }
    kernel.piece_bytes.push_back(width * SizeOf(c.output_type(0)));
    kernel.row_bytes += kernel.piece_bytes.back();
  }
  return c.Run(std::move(kernel));
}

// Ends a Prepare whose results are the pieces of operand `input`, cut on `axis`.
absl::Status CutOperand(PrepareContext& c, int input, int axis) {
  if (!c.NeedsKernel()) return absl::OkStatus();
  PiecesKernel<Direction::kCut> kernel{input, c.shape(input).Product(0, axis)};
  const bool contiguous = kernel.rows == 1 || c.num_outputs() == 1;
  int64_t offset = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Shape& piece = c.output_shape(i);
    const int64_t width = piece.Product(axis, piece.rank());
    if (contiguous) {
      c.Alias(i, input, piece, offset);
    } else {
      kernel.piece_bytes.push_back(width * SizeOf(c.input_type(input)));
    }
    offset += width;
  }
  kernel.row_bytes = offset * SizeOf(c.input_type(input));
  return contiguous ? absl::OkStatus() : c.Run(std::move(kernel));
}

// Reads an operand that names an axis of `shape`. While it is unknown, results get their rank.
absl::StatusOr<int> ReadAxis(PrepareContext& c, int index, const Shape& shape) {
  if (!c.CanRead(index)) {
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, UnknownSizes(shape.rank()));
  }
  TENON_ASSIGN_OR_RETURN(const int64_t axis, c.ReadInt(index));
  return NormalizeAxis(axis, shape.rank());
}

// The pieces start at operand kFirst, and the axis comes before or after them.
template <int kFirst>
absl::Status Concat(PrepareContext& c) {
  const int count = c.num_inputs() - 1;
  if (count == 0) return InvalidArgument("has nothing to concatenate");
  Shape whole = c.shape(kFirst);
  TENON_ASSIGN_OR_RETURN(const int axis, ReadAxis(c, kFirst == 0 ? count : 0, whole));
  for (int i = 1; i < count; ++i) {
    const Shape& piece = c.shape(kFirst + i);
    bool matches = piece.rank() == whole.rank();
    for (int other = 0; matches && other < whole.rank(); ++other) {
      matches = other == axis || MayBeEqual(whole[other], piece[other]);
      whole[other] = other == axis ? AddSizes(whole[other], piece[other])
                                   : MergeSizes(whole[other], piece[other]);
    }
    if (!matches) {
      return InvalidArgument("operands 0 and ", i, " may differ only on axis ", axis, ", but are ",
                             c.shape(kFirst), " and ", piece);
    }
  }
  c.SetOutput(0, std::move(whole));
  return JoinOperands(c, kFirst, count, axis);
}

struct Pack {
  int64_t axis = 0;

  absl::Status Prepare(PrepareContext& c) const {
    if (c.num_inputs() == 0) return InvalidArgument("has nothing to stack");
    Shape whole = c.shape(0);
    for (int i = 1; i < c.num_inputs(); ++i) {
      if (c.shape(i) == whole) continue;
      if (!MayBeEqual(whole, c.shape(i))) {
        return InvalidArgument("operand ", i, " has the shape ", c.shape(i), ", not ", whole);
      }
      whole = MergeShapes(whole, c.shape(i));
    }
    TENON_ASSIGN_OR_RETURN(const int new_axis, NormalizeAxis(axis, whole.rank() + 1));
    whole.Insert(new_axis, c.num_inputs());
    c.SetOutput(0, std::move(whole));
    return JoinOperands(c, 0, c.num_inputs(), new_axis);
  }
};

struct Unpack {
  int64_t axis = 0;

  absl::Status Prepare(PrepareContext& c) const {
    Shape piece = c.shape(0);
    TENON_ASSIGN_OR_RETURN(const int old_axis, NormalizeAxis(axis, piece.rank()));
    if (!MayBeEqual(piece[old_axis], c.num_outputs())) {
      return InvalidArgument("cannot unstack axis ", old_axis, " of ", piece, " into ",
                             c.num_outputs(), " results");
    }
    if (c.num_outputs() == 0) return absl::OkStatus();
    piece.Erase(old_axis);
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, piece);
    return CutOperand(c, 0, old_axis);
  }
};

absl::Status Split(PrepareContext& c) {
  const int count = c.num_outputs();
  Shape piece = c.shape(1);
  TENON_RETURN_IF_ERROR(CheckRank("split_dim", c.shape(0), 0));
  TENON_ASSIGN_OR_RETURN(const int axis, ReadAxis(c, 0, piece));
  if (count == 0 || (IsKnown(piece[axis]) && piece[axis] % count != 0)) {
    return InvalidArgument("cannot split axis ", axis, " of ", piece, " evenly ", count, " ways");
  }
  piece[axis] = IsKnown(piece[axis]) || count == 1 ? piece[axis] / count : kUnknownSize;
  for (int i = 0; i < count; ++i) c.SetOutput(i, piece);
  return CutOperand(c, 1, axis);
}

absl::Status SplitV(PrepareContext& c) {
  const int count = c.num_outputs();
  const Shape& whole = c.shape(0);
  if (count == 0 || !MayBeEqual(c.shape(1), {count})) {
    return InvalidArgument("size_splits has the shape ", c.shape(1), " for ", count, " results");
  }
  TENON_ASSIGN_OR_RETURN(const int axis, ReadAxis(c, 2, whole));
  Shape piece = whole;
  piece[axis] = kUnknownSize;
  if (!c.CanRead(1)) {
    for (int i = 0; i < count; ++i) c.SetOutput(i, piece);
  }
  TENON_ASSIGN_OR_RETURN(const Ints sizes, c.ReadInts(1));
  int64_t sum = 0;
  bool has_rest = false;
  for (int64_t size : sizes) {
    if (size < -1) return InvalidArgument("size_splits holds the negative size ", size);
    if (size == -1 && count == 1) return InvalidArgument("size_splits must not be just [-1]");
    if (size == -1 && has_rest) return InvalidArgument("size_splits holds -1 more than once");
    has_rest |= size == -1;
    if (size > 0) sum = AddSizes(sum, size);
  }
  if (IsKnown(whole[axis]) && (has_rest ? sum > whole[axis] : sum != whole[axis])) {
    return InvalidArgument("size_splits add up to ", sum, ", which does not fit axis ", axis,
                           " of ", whole);
  }
  const int64_t rest = IsKnown(whole[axis]) ? whole[axis] - sum : kUnknownSize;
  for (int i = 0; i < count; ++i) {
    piece[axis] = sizes[i] == -1 ? rest : sizes[i];
    c.SetOutput(i, piece);
  }
  return CutOperand(c, 0, axis);
}

}  // namespace

void RegisterJoinOps(OpRegistry& ops) {
  ops.Add("Concat", "const int32, T... -> T", Concat<1>);
  ops.Add("ConcatV2", "T..., const index -> T", Concat<0>).MovesElements();
  ops.Add("Pack", "T... -> T", Pack{}).Attr("axis", &Pack::axis).MovesElements();
  ops.Add("Unpack", "T -> T...num", Unpack{}).Attr("axis", &Unpack::axis).MovesElements();
  ops.Add("Split", "const int32, T -> T...num_split", Split);
  ops.Add("SplitV", "T, const Tlen, const int32 -> T...num_split", SplitV)
      .Where("Tlen", kIndexTypes | TypeSet{DType::kInt8})
      .MovesElements();
}

}  // namespace tenon
