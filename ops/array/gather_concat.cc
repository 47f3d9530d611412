// _GatherConcat: many embedding lookups that write straight into the matrix that joins them.
//
// The operands are N pieces and then tensors of indices. Every operand is seen as a matrix whose
// rows are its first axis. Row r of the result joins one row of each piece i, which is
//
//   r                                            if sources[i] is -1, and else
//   operands[sources[i]][r, columns[i]],         floor-modulo moduli[i] unless that is 0.
#include <algorithm>
#include <vector>

#include "ops/array/array_ops.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/gather.h"
#include "ops/engines/parallel_try.h"
#include "ops/operands.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr int64_t kNotGathered = -1;

struct Piece {
  int64_t rows;
  int64_t row_bytes;
  int64_t source;
  int64_t column;
  int64_t index_stride;
  int64_t modulus;
  DType index_type;

  int64_t RowFor(const std::byte* indices, int64_t example) const {
    const int64_t index = IndexAt(index_type, indices, example * index_stride + column);
    if (modulus == 0) return index;
    const int64_t remainder = index % modulus;
    return remainder < 0 ? remainder + modulus : remainder;
  }
};

// Finds all the rows first, so that each can be prefetched well before it is copied.
struct GatherConcatKernel {
  std::vector<Piece> pieces;
  int64_t examples;
  int64_t example_bytes = 0;

  absl::Status FindRows(const RunContext& io, int64_t begin, int64_t end,
                        const std::byte** rows) const {
    const int count = static_cast<int>(pieces.size());
    for (int i = 0; i < count; ++i) {
      const Piece piece = pieces[i];
      const std::byte* table = io.in(i);
      const std::byte* indices = piece.source == kNotGathered ? nullptr : io.in(piece.source);
      for (int64_t example = begin; example < end; ++example) {
        const int64_t row = piece.source == kNotGathered ? example : piece.RowFor(indices, example);
        if (!IsBelow(row, piece.rows)) {
          return Annotate(IndexOutOfRange(example, row, piece.rows), "table ", int{i});
        }
        rows[(example - begin) * count + i] = table + row * piece.row_bytes;
      }
    }
    return absl::OkStatus();
  }

  void CopyRows(std::span<const std::byte* const> rows, std::byte* to) const {
    constexpr int64_t kPrefetchDistance = 32;
    const int64_t count = std::ssize(rows);
    const int64_t typical_bytes = pieces[pieces.size() / 2].row_bytes;
    for (int64_t i = 0; i < std::min(count, kPrefetchDistance); ++i) {
      PrefetchRow(rows[i], typical_bytes);
    }
    for (int64_t i = 0; i < count;) {
      for (const Piece& piece : pieces) {
        if (i + kPrefetchDistance < count) PrefetchRow(rows[i + kPrefetchDistance], typical_bytes);
        const int64_t bytes = piece.row_bytes;
        CopyBytes(rows[i++], to, bytes);
        to += bytes;
      }
    }
  }

  absl::Status operator()(const RunContext& io) const {
    constexpr double kNanosPerRow = 4;
    const int64_t count = std::ssize(pieces);
    const double nanos = CopyNanos(1, example_bytes) + kNanosPerRow * static_cast<double>(count);
    return ParallelTry(io, examples, nanos, [&](int64_t begin, int64_t end) {
      const std::span rows(io.scratch<const std::byte*>() + begin * count, (end - begin) * count);
      TENON_RETURN_IF_ERROR(FindRows(io, begin, end, rows.data()));
      CopyRows(rows, io.out(0) + begin * example_bytes);
      return absl::OkStatus();
    });
  }
};

struct GatherConcat {
  std::vector<int64_t> sources;
  std::vector<int64_t> columns;
  std::vector<int64_t> moduli;

  int num_pieces() const { return static_cast<int>(sources.size()); }

  absl::Status Init(InitContext& c) {
    if (sources.empty() || std::ssize(sources) > c.num_inputs() ||
        columns.size() != sources.size() || moduli.size() != sources.size()) {
      return InvalidArgument("sources, columns and moduli must have an entry for each piece");
    }
    for (int i = 0; i < num_pieces(); ++i) {
      const bool has_indices = IsBelow(sources[i], c.num_inputs()) &&
                               kIndexTypes.contains(c.input_type(static_cast<int>(sources[i])));
      if (c.input_type(i) != c.output_type(0) || (sources[i] != kNotGathered && !has_indices) ||
          columns[i] < 0 || moduli[i] < 0) {
        return InvalidArgument("piece ", i, " has the wrong type, source, column or modulus");
      }
    }
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    const auto width_of = [&](int i) { return c.shape(i).Product(1, c.shape(i).rank()); };
    for (int i = 0; i < c.num_inputs(); ++i) {
      TENON_RETURN_IF_ERROR(CheckHasAxes("each operand", c.shape(i)));
    }
    int64_t examples = kUnknownSize;
    int64_t width = 0;
    for (int i = 0; i < num_pieces(); ++i) {
      const int batched = sources[i] == kNotGathered ? i : static_cast<int>(sources[i]);
      if (!MayBeEqual(examples, c.shape(batched)[0])) {
        return InvalidArgument("piece ", i, " has ", c.shape(batched)[0], " rows, not ", examples);
      }
      if (sources[i] != kNotGathered && IsKnown(width_of(batched)) &&
          columns[i] >= width_of(batched)) {
        return InvalidArgument("the indices ", c.shape(batched), " have no column ", columns[i]);
      }
      examples = MergeSizes(examples, c.shape(batched)[0]);
      width = AddSizes(width, width_of(i));
    }
    c.SetOutput(0, {examples, width});
    if (!c.NeedsKernel()) return absl::OkStatus();

    const auto element_bytes = static_cast<int64_t>(SizeOf(c.output_type(0)));
    GatherConcatKernel kernel{{}, examples, width * element_bytes};
    kernel.pieces.reserve(num_pieces());
    for (int i = 0; i < num_pieces(); ++i) {
      const int indices = sources[i] == kNotGathered ? i : static_cast<int>(sources[i]);
      kernel.pieces.push_back({c.shape(i)[0], width_of(i) * element_bytes, sources[i], columns[i],
                               width_of(indices), moduli[i], c.input_type(indices)});
    }
    c.SetScratch(MultiplySizes(examples, num_pieces() * sizeof(std::byte*)));
    return c.Run(std::move(kernel));
  }
};

}  // namespace

void RegisterGatherConcat(OpRegistry& ops) {
  ops.Add("_GatherConcat", "any... -> T", GatherConcat{})
      .Attr("sources", &GatherConcat::sources)
      .Attr("columns", &GatherConcat::columns)
      .Attr("moduli", &GatherConcat::moduli);
}

}  // namespace tenon
