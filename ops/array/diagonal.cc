// Ops on the diagonals of matrices.
#include <algorithm>
#include <cstring>
#include <string>

#include "ops/array/array_ops.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/strided_copy.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// The diagonals from `lower` to `upper`. The main one is 0, and those above it are positive.
struct Band {
  int64_t count() const { return upper - lower + 1; }
  // Of the longest diagonal.
  int64_t Length(int64_t rows, int64_t columns) const {
    return std::min(rows + std::min<int64_t>(upper, 0), columns - std::max<int64_t>(lower, 0));
  }

  int64_t lower = 0;
  int64_t upper = 0;
};

// Which short diagonals are padded in front when they are packed into rows of one length.
struct Alignment {
  friend bool operator==(Alignment, Alignment) = default;

  bool pads_upper = false;
  bool pads_lower = false;
};

// Copies a band between matrices and its packed form, which has the highest diagonal first.
struct BandCopy {
  enum Direction : uint8_t { kPack, kUnpack };

  void Run(const RunContext& io, Direction direction, int input) const {
    const int64_t length = band.Length(rows, columns);
    if (matrices == 0 || length <= 0) return;
    const auto bytes = static_cast<int64_t>(SizeOf(dtype));
    const int from = direction == kPack ? 0 : 1;
    for (int64_t k = std::min(band.upper, columns - 1); k >= std::max(band.lower, 1 - rows); --k) {
      const int64_t size = Band{k, k}.Length(rows, columns);
      const bool padded = k > 0 ? alignment.pads_upper : k < 0 && alignment.pads_lower;
      // These have an entry for the matrices, then one for the packed form.
      const int64_t offset[] = {k > 0 ? k : -k * columns,
                                (band.upper - k) * length + (padded ? length - size : 0)};
      const int64_t step[] = {columns + 1, 1};
      const int64_t stride[] = {rows * columns, band.count() * length};
      StridedCopy copy(dtype);
      copy.AddAxis(size, step[from], step[1 - from]);
      copy.AddAxis(matrices, stride[from], stride[1 - from]);
      copy.Run(io, io.in(input) + offset[from] * bytes, io.out(0) + offset[1 - from] * bytes);
    }
  }

  DType dtype;
  int64_t matrices;
  int64_t rows;
  int64_t columns;
  Band band;
  Alignment alignment;
};

// Fills the result with the scalar operand `padding`, or zeros if there is none, and copies the
// band of the first operand into it.
absl::Status FillAndCopy(PrepareContext& c, const BandCopy& copy, BandCopy::Direction direction,
                         int padding) {
  return c.Run([=, has_padding = padding < c.num_inputs(),
                count = c.output_shape(0).num_elements()](const RunContext& io) {
    FillElements(io, copy.dtype, has_padding ? io.in(padding) : kZeroElement, count, io.out(0));
    copy.Run(io, direction, 0);
  });
}

absl::Status CheckMatrices(const Shape& shape) {
  if (shape.rank() >= 2) return absl::OkStatus();
  return InvalidArgument("input ", shape, " must have rank 2 or more");
}

// The main diagonal, if the op is too old to have the operand.
absl::StatusOr<Band> ReadBand(PrepareContext& c, int index) {
  if (index >= c.num_inputs()) return Band{};
  TENON_ASSIGN_OR_RETURN(const Ints k, c.ReadInts(index));
  if (c.shape(index).rank() > 1 || k.empty() || k.size() > 2) {
    return InvalidArgument("k must be one diagonal or two, but has the shape ", c.shape(index));
  }
  if (k.front() > k.back()) return InvalidArgument("k goes down, from ", k[0], " to ", k[1]);
  return Band{k.front(), k.back()};
}

absl::StatusOr<Shape> PackedShape(const Shape& matrices, Band band) {
  TENON_RETURN_IF_ERROR(CheckMatrices(matrices));
  const int64_t rows = matrices[matrices.rank() - 2];
  const int64_t columns = matrices.back();
  for (const int64_t k : {band.lower, band.upper}) {
    const int64_t limit = k < 0 ? rows : columns;
    if (k != 0 && IsKnown(limit) && std::abs(k) >= limit) {
      return InvalidArgument("the matrices of ", matrices, " have no diagonal ", k);
    }
  }
  Shape packed = matrices.Slice(0, matrices.rank() - 2);
  if (band.count() > 1) packed.Append(band.count());
  packed.Append(IsKnown(rows) && IsKnown(columns) ? band.Length(rows, columns) : kUnknownSize);
  return packed;
}

struct BandOp {
  BandCopy CopyOf(DType dtype, const Shape& matrices, Band band) const {
    const int rank = matrices.rank();
    return {dtype,    matrices.Product(0, rank - 2), matrices[rank - 2], matrices.back(), band,
            alignment};
  }

  Alignment alignment;
};

struct MatrixDiag : BandOp {
  // Each of `rows` and `columns` is -1 if it was left open.
  static absl::StatusOr<Shape> MatrixShape(Band band, int64_t length, int64_t rows,
                                           int64_t columns) {
    if (!IsKnown(length))
      return Shape{std::max(rows, kUnknownSize), std::max(columns, kUnknownSize)};
    const int64_t least_rows = length - std::min<int64_t>(band.upper, 0);
    const int64_t least_columns = length + std::max<int64_t>(band.lower, 0);
    if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
    Shape shape{rows == -1 ? least_rows : rows, columns == -1 ? least_columns : columns};
    if (std::min(shape[0] - least_rows, shape[1] - least_columns) == 0) return shape;
    return InvalidArgument("diagonals ", band.lower, " to ", band.upper, " of length ", length,
                           " do not fit a matrix of ", shape);
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& packed = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasAxes("diagonal", packed));
    TENON_ASSIGN_OR_RETURN(const Band band, ReadBand(c, 1));
    const int batch_rank = packed.rank() - (band.count() > 1 ? 2 : 1);
    if (band.count() > 1 && (batch_rank < 0 || !MayBeEqual(packed[batch_rank], band.count()))) {
      return InvalidArgument("diagonal ", packed, " does not hold ", band.count(), " diagonals");
    }
    int64_t rows = -1;
    int64_t columns = -1;
    if (c.num_inputs() > 1) {
      TENON_RETURN_IF_ERROR(CheckRank("num_rows", c.shape(2), 0));
      TENON_RETURN_IF_ERROR(CheckRank("num_cols", c.shape(3), 0));
      TENON_RETURN_IF_ERROR(CheckRank("padding_value", c.shape(4), 0));
      TENON_ASSIGN_OR_RETURN(rows, c.ReadInt(2));
      TENON_ASSIGN_OR_RETURN(columns, c.ReadInt(3));
    }
    TENON_ASSIGN_OR_RETURN(const Shape matrix, MatrixShape(band, packed.back(), rows, columns));
    Shape output = packed.Slice(0, batch_rank);
    output.Append(matrix);
    c.SetOutput(0, output);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return FillAndCopy(c, CopyOf(c.input_type(0), output, band), BandCopy::kUnpack, 4);
  }
};

struct MatrixDiagPart : BandOp {
  absl::Status Prepare(PrepareContext& c) const {
    if (c.num_inputs() > 1) TENON_RETURN_IF_ERROR(CheckRank("padding_value", c.shape(2), 0));
    TENON_ASSIGN_OR_RETURN(const Band band, ReadBand(c, 1));
    TENON_ASSIGN_OR_RETURN(Shape packed, PackedShape(c.shape(0), band));
    c.SetOutput(0, std::move(packed));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return FillAndCopy(c, CopyOf(c.input_type(0), c.shape(0), band), BandCopy::kPack, 2);
  }
};

struct MatrixSetDiag : BandOp {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    c.SetOutput(0, input);
    TENON_ASSIGN_OR_RETURN(const Band band, ReadBand(c, 2));
    TENON_ASSIGN_OR_RETURN(const Shape packed, PackedShape(input, band));
    if (!MayBeEqual(c.shape(1), packed)) {
      return InvalidArgument("diagonal has the shape ", c.shape(1), ", not ", packed);
    }
    if (!c.NeedsKernel()) return absl::OkStatus();
    return UpdateOperand(c, [copy = CopyOf(c.input_type(0), input, band)](const RunContext& io) {
      copy.Run(io, BandCopy::kUnpack, 1);
    });
  }
};

absl::Status Diag(PrepareContext& c) {
  Shape output = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckHasAxes("diagonal", output));
  output.Append(c.shape(0));
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();
  const int64_t side = c.shape(0).num_elements();
  return FillAndCopy(c, {c.input_type(0), 1, side, side}, BandCopy::kUnpack, 1);
}

absl::Status DiagPart(PrepareContext& c) {
  const Shape& input = c.shape(0);
  const Shape half = input.Slice(0, input.rank() / 2);
  if (half.rank() == 0 || !MayBeEqual(half, input.Slice(half.rank()))) {
    return InvalidArgument("the shape ", input, " must be two equal halves");
  }
  c.SetOutput(0, half);
  if (!c.NeedsKernel()) return absl::OkStatus();
  StridedCopy copy(c.input_type(0));
  copy.AddAxis(half.num_elements(), half.num_elements() + 1);
  return AliasOrCopy(c, 0, std::move(copy));
}

// How many diagonals MatrixBandPart keeps on one side, of matrices with `size` rows or columns.
absl::StatusOr<int64_t> ReadReach(PrepareContext& c, int index, const char* name, int64_t size) {
  TENON_RETURN_IF_ERROR(CheckRank(name, c.shape(index), 0));
  TENON_ASSIGN_OR_RETURN(const int64_t reach, c.ReadInt(index));
  if (IsKnown(size) && reach > size) return InvalidArgument(name, ' ', reach, " exceeds ", size);
  return reach < 0 ? size : reach;
}

absl::Status MatrixBandPart(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckMatrices(input));
  c.SetOutput(0, input);
  const int64_t rows = input[input.rank() - 2];
  const int64_t columns = input.back();
  TENON_ASSIGN_OR_RETURN(const int64_t below, ReadReach(c, 1, "num_lower", rows));
  TENON_ASSIGN_OR_RETURN(const int64_t above, ReadReach(c, 2, "num_upper", columns));
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.MayOverwrite(0, 0);
  const auto bytes = static_cast<int64_t>(SizeOf(c.input_type(0)));
  return c.Run([=, lines = input.num_elements() / columns](const RunContext& io) {
    const int64_t line_bytes = columns * bytes;
    io.ParallelFor(lines, CopyNanos(1, line_bytes), [&](int64_t line, int64_t end, int) {
      for (int64_t row = line % rows; line < end; ++line, row = row + 1 < rows ? row + 1 : 0) {
        const int64_t first = std::clamp<int64_t>(row - below, 0, columns) * bytes;
        const int64_t last = std::min(row + above + 1, columns) * bytes;
        const std::byte* from = io.in(0) + line * line_bytes;
        std::byte* to = io.out(0) + line * line_bytes;
        std::memset(to, 0, first);
        if (from != to) CopyBytes(from + first, to + first, last - first);
        std::memset(to + last, 0, line_bytes - last);
      }
    });
  });
}

// The second version adds `operands` to the first, and the third an alignment.
template <typename Op>
void AddVersions(OpRegistry& ops, const std::string& name, const std::string& first_operands,
                 const std::string& operands) {
  const std::string signature = first_operands + ", " + operands + " -> T";
  ops.Add(name, first_operands + " -> T", Op{});
  ops.Add(name + "V2", signature, Op{});
  ops.Add(name + "V3", signature, Op{{{.pads_upper = true}}})
      .Attr("align", &Op::alignment,
            {{"LEFT_LEFT", {false, false}},
             {"LEFT_RIGHT", {false, true}},
             {"RIGHT_LEFT", {true, false}},
             {"RIGHT_RIGHT", {true, true}}});
}

}  // namespace

void RegisterDiagonalOps(OpRegistry& ops) {
  AddVersions<MatrixDiag>(ops, "MatrixDiag", "T", "const int32, const int32, const int32, T");
  AddVersions<MatrixDiagPart>(ops, "MatrixDiagPart", "T", "const int32, T");
  AddVersions<MatrixSetDiag>(ops, "MatrixSetDiag", "T, T", "const int32");
  ops.Add("Diag", "T -> T", Diag).Where("T", kNumberTypes);
  ops.Add("DiagPart", "T -> T", DiagPart).Where("T", kNumberTypes);
  ops.Add("MatrixBandPart", "T, const index, const index -> T", MatrixBandPart);
}

}  // namespace tenon
