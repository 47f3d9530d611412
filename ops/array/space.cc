// Ops that move blocks of an image's pixels into its channels or its batch, and back.
#include <algorithm>
#include <vector>

#include "ops/array/array_ops.h"
#include "ops/engines/piecewise_copy.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

absl::Status CheckBlockSize(int64_t block_size) {
  if (block_size >= 2) return absl::OkStatus();
  return InvalidArgument("block_size ", block_size, " must be at least 2");
}

absl::StatusOr<int64_t> DivideEvenly(const char* name, int64_t size, int64_t divisor) {
  if (!IsKnown(size)) return divisor == 1 ? size : kUnknownSize;
  if (size != kTooLarge && size % divisor == 0) return size / divisor;
  return InvalidArgument(name, ' ', size, " is not a multiple of ", divisor);
}

struct SpaceAndDepth {
  bool to_depth;
  int64_t block_size = 0;
  bool channels_first = false;

  absl::Status Init(InitContext&) { return CheckBlockSize(block_size); }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("input", input, 4));
    const int channel = channels_first ? 1 : 3;
    const int y = channels_first ? 2 : 1;
    const int x = y + 1;
    Shape output = input;
    for (const int axis : {y, x, channel}) {
      const int64_t factor = MultiplySizes(block_size, axis == channel ? block_size : 1);
      if (to_depth == (axis == channel)) {
        output[axis] = MultiplySizes(input[axis], factor);
      } else {
        TENON_ASSIGN_OR_RETURN(
            output[axis], DivideEvenly(to_depth ? "the side" : "the depth", input[axis], factor));
      }
    }
    c.SetOutput(0, output);
    if (!c.NeedsKernel()) return absl::OkStatus();

    const Shape& deep = to_depth ? output : input;
    const Shape& wide = to_depth ? input : output;
    const Ints in_deep = DenseStrides(deep);
    const Ints in_wide = DenseStrides(wide);
    StridedCopy copy(c.input_type(0));
    const auto add_axis = [&](int64_t size, int64_t wide_stride, int64_t deep_stride) {
      copy.AddAxis(size, to_depth ? wide_stride : deep_stride,
                   to_depth ? deep_stride : wide_stride);
    };
    const int64_t pixel = wide[channel] * in_deep[channel];
    if (!channels_first) add_axis(wide[channel], 1, 1);
    add_axis(block_size, in_wide[x], pixel);
    add_axis(deep[x], block_size * in_wide[x], in_deep[x]);
    add_axis(block_size, in_wide[y], block_size * pixel);
    add_axis(deep[y], block_size * in_wide[y], in_deep[y]);
    if (channels_first) add_axis(wide[channel], in_wide[channel], in_deep[channel]);
    add_axis(wide[0], in_wide[0], in_deep[0]);
    return AliasOrCopy(c, 0, std::move(copy));
  }
};

// A slab at one end of an axis.
struct Border {
  StridedCopy fill;
  size_t offset;  // In bytes.
};

// The parts of a batch of blocks in which some image has padding.
std::vector<Border> Borders(DType dtype, const Shape& batched, const Ints& block,
                            const Ints& paddings) {
  std::vector<Border> borders;
  for (int i = 0; i < std::ssize(paddings); ++i) {
    if (paddings[i] == 0) continue;
    const int axis = i / 2 + 1;
    const int64_t inner = batched.Product(axis + 1, batched.rank());
    const int64_t width = (paddings[i] - 1) / block[i / 2] + 1;
    StridedCopy fill(dtype);
    fill.AddAxis(width * inner, 0);
    fill.AddAxis(batched.Product(0, axis), 0, batched[axis] * inner);
    borders.push_back({fill, (i % 2 == 0 ? 0 : batched[axis] - width) * inner * SizeOf(dtype)});
  }
  return borders;
}

struct SpaceAndBatch {
  bool to_batch;
  int64_t block_size = 0;  // Of the older ops, which have no operand for the block's shape.

  absl::StatusOr<Ints> ReadBlock(PrepareContext& c) const {
    if (c.num_inputs() == 2) {
      TENON_RETURN_IF_ERROR(CheckBlockSize(block_size));
      TENON_RETURN_IF_ERROR(CheckRank("input", c.shape(0), 4));
      return Ints{block_size, block_size};
    }
    TENON_RETURN_IF_ERROR(CheckRank("block_shape", c.shape(1), 1));
    TENON_ASSIGN_OR_RETURN(Ints block, c.ReadInts(1));
    if (std::ssize(block) >= c.shape(0).rank()) {
      return InvalidArgument("input ", c.shape(0), " lacks a batch and ", block.size(), " axes");
    }
    for (int64_t size : block) {
      if (size < 1) return InvalidArgument("block_shape holds ", size, ", which is not positive");
    }
    return block;
  }

  absl::StatusOr<Shape> OutputShape(Shape shape, const Ints& block, const Ints& margins) const {
    int64_t blocks = 1;
    for (int i = 0; i < std::ssize(block); ++i) {
      int64_t& size = shape[i + 1];
      const int64_t margin = AddSizes(margins[2 * i], margins[2 * i + 1]);
      blocks = MultiplySizes(blocks, block[i]);
      if (to_batch) {
        TENON_ASSIGN_OR_RETURN(size,
                               DivideEvenly("the padded size", AddSizes(size, margin), block[i]));
        continue;
      }
      size = MultiplySizes(size, block[i]);
      if (IsKnown(size) && (size < margin || size == kTooLarge)) {
        return InvalidArgument("cannot crop ", margin, " from ", size, " on axis ", i + 1);
      }
      size = IsKnown(size) || margin == 0 ? size - margin : kUnknownSize;
    }
    TENON_ASSIGN_OR_RETURN(shape[0], to_batch ? MultiplySizes(shape[0], blocks)
                                              : DivideEvenly("the batch size", shape[0], blocks));
    return shape;
  }

  // Each place in a block is a piece: every so many pixels of `wide`, and one run of `batched`.
  PiecewiseCopy Pieces(DType dtype, const Shape& wide, const Shape& batched, const Ints& block,
                       const Ints& margins) const {
    const auto piece = [&](int64_t size, PiecewiseCopy::Run in_wide, PiecewiseCopy::Run in_batch) {
      return to_batch ? PiecewiseCopy::Piece{size, in_wide, in_batch}
                      : PiecewiseCopy::Piece{size, in_batch, in_wide};
    };
    const Ints wide_strides = DenseStrides(wide);
    const Ints batched_strides = DenseStrides(batched);
    const int spatial_rank = static_cast<int>(block.size());
    PiecewiseCopy copy(dtype);
    copy.AddAxis({piece(wide_strides[spatial_rank], {0, 1}, {0, 1})});
    int64_t place_stride = wide[0] * batched_strides[0];
    for (int axis = spatial_rank; axis > 0; place_stride *= block[--axis]) {
      const int64_t side = block[axis - 1];
      std::vector<PiecewiseCopy::Piece> pieces;
      for (int64_t first = 0; first < std::min(side, wide[axis]); ++first) {
        const int64_t padded = first + margins[2 * (axis - 1)];
        const int64_t count = (wide[axis] - 1 - first) / side + 1;
        pieces.push_back(
            piece(count, {first * wide_strides[axis], count > 1 ? side * wide_strides[axis] : 0},
                  {padded % side * place_stride + padded / side * batched_strides[axis],
                   batched_strides[axis]}));
      }
      copy.AddAxis(std::move(pieces));
    }
    copy.AddAxis({piece(wide[0], {0, wide_strides[0]}, {0, batched_strides[0]})});
    return copy;
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    const int last = c.num_inputs() - 1;
    if (!c.CanRead(1) || !c.CanRead(last)) c.SetOutput(0, UnknownSizes(input.rank()));
    TENON_ASSIGN_OR_RETURN(const Ints block, ReadBlock(c));
    TENON_ASSIGN_OR_RETURN(const Ints margins,
                           ReadPaddings(c, last, to_batch ? "paddings" : "crops", block.size()));
    TENON_ASSIGN_OR_RETURN(const Shape output, OutputShape(input, block, margins));
    c.SetOutput(0, output);
    if (!c.NeedsKernel()) return absl::OkStatus();

    const DType dtype = c.input_type(0);
    if (input.num_elements() == 0) return FillWith(c, kZeroElement);
    return c.Run(
        [copy = Pieces(dtype, to_batch ? input : output, to_batch ? output : input, block, margins),
         borders = to_batch ? Borders(dtype, output, block, margins)
                            : std::vector<Border>()](const RunContext& io) {
          for (const Border& border : borders)
            border.fill.Run(io, kZeroElement, io.out(0) + border.offset);
          copy.Copy(io, io.in(0), io.out(0));
        });
  }
};

}  // namespace

void RegisterSpaceOps(OpRegistry& ops) {
  for (const bool from_space : {true, false}) {
    ops.Add(from_space ? "SpaceToDepth" : "DepthToSpace", "T -> T", SpaceAndDepth{from_space})
        .Attr("block_size", &SpaceAndDepth::block_size)
        .Required()
        .Attr("data_format", &SpaceAndDepth::channels_first, {{"NHWC", false}, {"NCHW", true}});
    ops.Add(from_space ? "SpaceToBatch" : "BatchToSpace", "T, const index -> T",
            SpaceAndBatch{from_space})
        .Attr("block_size", &SpaceAndBatch::block_size)
        .Required();
    ops.Add(from_space ? "SpaceToBatchND" : "BatchToSpaceND", "T, const index, const index -> T",
            SpaceAndBatch{from_space});
  }
}

}  // namespace tenon
