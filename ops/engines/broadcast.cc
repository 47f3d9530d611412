#include "ops/engines/broadcast.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace tenon {
namespace {

// Threads share out this many elements at a time, which keeps them off each other's cache lines.
constexpr int64_t kChunk = 1024;

// What both kinds of kernel below know.
struct Call {
  Call(const PrepareContext& c, const ElementKernel& kernel)
      : count(c.output_shape(0).num_elements()),
        nanos(kernel.nanos),
        parameter(kernel.parameter.value_or(0)),
        arity(c.num_inputs()),
        out_size(SizeOf(c.output_type(0))) {
    for (int i = 0; i < arity; ++i) sizes[i] = SizeOf(c.input_type(i));
  }

  // `part(begin, end)` does a range of the result's elements, and returns as a BlockLoop does.
  template <typename Part>
  absl::Status Run(const RunContext& io, const Part& part) const {
    const char* fault = nullptr;
    if (count <= kChunk) {
      fault = part(0, count);
    } else {
      std::atomic<const char*> any = nullptr;
      io.ParallelFor((count + kChunk - 1) / kChunk, nanos * kChunk,
                     [&](int64_t begin, int64_t end, int) {
                       const char* found = part(begin * kChunk, std::min(end * kChunk, count));
                       if (found != nullptr) any = found;
                     });
      fault = any;
    }
    return fault == nullptr ? absl::OkStatus() : absl::InvalidArgumentError(fault);
  }

  void AddParameter(Block& block) const {
    if (arity < Block::kMaxOperands) block.in[arity] = {&parameter, 0, 0};
  }

  ElementLoop loop;
  int64_t count;
  float nanos;
  float parameter;
  uint8_t arity;
  uint8_t out_size;
  std::array<uint8_t, Block::kMaxOperands> sizes = {};
};

// Each operand is as large as the result, or is one element.
struct FlatKernel : Call {
  absl::Status operator()(const RunContext& io) const {
    return Run(io, [&](int64_t begin, int64_t end) {
      Block block;
      block.rows = 1;
      block.columns = end - begin;
      block.out = io.out(0) + begin * out_size;
      block.out_stride = 0;
      for (int i = 0; i < arity; ++i) {
        block.in[i] = {io.in(i) + begin * steps[i] * sizes[i], 0, steps[i]};
      }
      AddParameter(block);
      return loop(block);
    });
  }

  std::array<uint8_t, Block::kMaxOperands> steps = {};
};

struct StridedKernel : Call {
  absl::Status operator()(const RunContext& io) const {
    return Run(io, [&](int64_t begin, int64_t end) {
      const char* fault = nullptr;
      while (begin < end && fault == nullptr) {
        const Block block = BlockAt(io, begin, end);
        fault = loop(block);
        begin += block.rows * block.columns;
      }
      return fault;
    });
  }

  // The largest block that starts at the element `begin`: part of a row, or whole rows.
  Block BlockAt(const RunContext& io, int64_t begin, int64_t end) const {
    const int64_t width = walk.size(0);
    const int64_t row = begin / width;
    const int64_t column = begin % width;
    Block block;
    block.columns = std::min(width - column, end - begin);
    block.rows = block.columns < width
                     ? 1
                     : std::min(walk.size(1) - row % walk.size(1), (end - begin) / width);
    block.out = io.out(0) + begin * out_size;
    block.out_stride = width;
    for (int i = 0; i < arity; ++i) {
      const int64_t offset = walk.Offset(i, 1, row) + column * walk.stride(0, i);
      block.in[i] = {io.in(i) + offset * sizes[i], walk.stride(1, i), walk.stride(0, i)};
    }
    AddParameter(block);
    return block;
  }

  BroadcastWalk walk;
};

int64_t SizeFromEnd(const Shape& shape, int place) {
  return place < shape.rank() ? shape[shape.rank() - 1 - place] : 1;
}

}  // namespace

std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int place = 0; place < std::min(a.rank(), b.rank()); ++place) {
    const int64_t x = SizeFromEnd(a, place);
    const int64_t y = SizeFromEnd(b, place);
    int64_t& size = result[result.rank() - 1 - place];
    if (x == 1 || y == 1 || x == y) {
      size = x == 1 ? y : x;
    } else if (IsKnown(x) && IsKnown(y)) {
      return std::nullopt;
    } else {
      size = std::max({x, y, kUnknownSize});  // Either unknown size could be a 1.
    }
  }
  return result;
}

absl::Status BroadcastInto(Shape& shape, const Shape& other) {
  if (other.rank() == 0 || other == shape) return absl::OkStatus();
  std::optional<Shape> both = BroadcastShapes(shape, other);
  if (!both) return InvalidArgument("the shapes ", shape, " and ", other, " do not broadcast");
  shape = *std::move(both);
  return absl::OkStatus();
}

absl::Status InferBroadcast(PrepareContext& c) {
  Shape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) TENON_RETURN_IF_ERROR(BroadcastInto(shape, c.shape(i)));
  c.SetOutput(0, std::move(shape));
  return absl::OkStatus();
}

BroadcastWalk::BroadcastWalk(const Shape& result, std::span<const Shape* const> operands)
    : width_(static_cast<int>(operands.size()) + 1) {
  const int count = width_ - 1;
  Ints passed(count, 1);  // Each operand's elements in the axes so far.
  for (int place = 0; place < result.rank(); ++place) {
    const int64_t extent = SizeFromEnd(result, place);
    if (extent == 1) continue;
    const auto stride_of = [&](int i) {
      return SizeFromEnd(*operands[i], place) == 1 ? 0 : passed.data()[i];
    };
    bool merges = rank_ > 0;
    for (int i = 0; i < count && merges; ++i) {
      merges = stride_of(i) == stride(rank_ - 1, i) * size(rank_ - 1);
    }
    if (merges) {
      table_[(rank_ - 1) * width_] *= extent;
    } else {
      ++rank_;
      table_.push_back(extent);
      for (int i = 0; i < count; ++i) table_.push_back(stride_of(i));
    }
    for (int i = 0; i < count; ++i) passed.data()[i] *= SizeFromEnd(*operands[i], place);
  }
}

absl::Status RunBroadcast(PrepareContext& c, const ElementKernel& kernel,
                          std::span<const Shape* const> shapes) {
  FlatKernel flat{Call(c, kernel)};
  bool is_flat = true;
  unsigned repeats = kernel.parameter ? 1u << flat.arity : 0;
  std::array<const Shape*, Block::kMaxOperands> own_shapes;
  for (int i = 0; i < flat.arity; ++i) {
    own_shapes[i] = &c.shape(i);
    const int64_t count = c.shape(i).num_elements();
    if (count == flat.count) {
      flat.steps[i] = 1;
      c.MayOverwrite(0, i);
    } else if (count == 1) {
      repeats |= 1u << i;
    } else {
      is_flat = false;
    }
  }
  if (is_flat) {
    flat.loop = ElementLoop(kernel, c, repeats);
    return c.Run(flat);
  }
  if (shapes.empty()) shapes = std::span(own_shapes).first(flat.arity);
  StridedKernel strided{Call(c, kernel), BroadcastWalk(c.output_shape(0), shapes)};
  for (int i = 0; i < flat.arity; ++i) repeats |= strided.walk.stride(0, i) == 0 ? 1u << i : 0;
  strided.loop = ElementLoop(kernel, c, repeats);
  return c.Run(std::move(strided));
}

}  // namespace tenon
