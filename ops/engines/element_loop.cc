#include "ops/engines/element_loop.h"

#include <algorithm>
#include <cstddef>

#include "ops/simd/half.h"

namespace tenon {
namespace {

constexpr int64_t kTile = 512;

// Copies the part of `operand` that `tile` reads into `room`.
Block::Operand Widened(DType dtype, Block::Operand operand, const Block& tile, float* room) {
  const int64_t width = operand.step == 0 ? 1 : tile.columns;
  const int64_t rows = operand.row_stride == 0 ? 1 : tile.rows;
  const int64_t runs = operand.row_stride == width ? 1 : rows;
  for (int64_t run = 0; run < runs; ++run) {
    simd::Widen(dtype, static_cast<const uint16_t*>(operand.data) + run * operand.row_stride,
                runs == 1 ? rows * width : width, room + run * width);
  }
  return {room, operand.row_stride == 0 ? 0 : width, operand.step};
}

}  // namespace

ElementLoop::ElementLoop(const ElementKernel& kernel, const OpTypes& types, unsigned repeats)
    : loop_(kernel.plain_loop != nullptr ? kernel.plain_loop
                                         : simd::ElementLoop(kernel.function, repeats)),
      widens_(kernel.widens),
      arity_(std::min(types.num_inputs(), Block::kMaxOperands)),
      out_type_(types.output_type(0)) {
  std::copy_n(types.input_types().begin(), arity_, in_types_.begin());
  if (out_type_ != DType::kFloat16 || repeats != 0) return;
  if (const BlockLoop direct = simd::Float16Loop(kernel.function)) {
    loop_ = direct;
    widens_ = false;
  }
}

const char* ElementLoop::RunWidened(const Block& block) const {
  alignas(64) float room[Block::kMaxOperands + 1][kTile];
  const bool narrows = simd::kHalfTypes.contains(out_type_);
  // A tile has several rows only if they adjoin in the result.
  const int64_t tile_rows =
      block.out_stride == block.columns ? std::max<int64_t>(1, kTile / block.columns) : 1;
  for (int64_t row = 0; row < block.rows; row += tile_rows) {
    for (int64_t column = 0; column < block.columns; column += kTile) {
      Block tile = block;
      tile.rows = std::min(tile_rows, block.rows - row);
      tile.columns = std::min(kTile, block.columns - column);
      for (int i = 0; i < arity_; ++i) {
        Block::Operand& operand = tile.in[i];
        operand.data = static_cast<const std::byte*>(operand.data) +
                       (row * operand.row_stride + column * operand.step) * SizeOf(in_types_[i]);
        if (simd::kHalfTypes.contains(in_types_[i])) {
          operand = Widened(in_types_[i], operand, tile, room[i]);
        }
      }
      void* out = static_cast<std::byte*>(block.out) +
                  (row * block.out_stride + column) * SizeOf(out_type_);
      tile.out = narrows ? room[Block::kMaxOperands] : out;
      if (const char* fault = loop_(tile)) return fault;
      if (narrows)
        simd::Narrow(out_type_, room[Block::kMaxOperands], tile.rows * tile.columns, out);
    }
  }
  return nullptr;
}

}  // namespace tenon
