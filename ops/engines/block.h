// The unit of work of elementwise and row kernels.
#ifndef TENON_OPS_ENGINES_BLOCK_H_
#define TENON_OPS_ENGINES_BLOCK_H_

#include <cstdint>

namespace tenon {

// A matrix of results, and the operands that it is made from. Strides count elements. The result
// may lie exactly on an operand.
struct Block {
  static constexpr int kMaxOperands = 3;

  struct Operand {
    const void* data;
    int64_t row_stride;
    int64_t step;  // From one column to the next: 1, or 0 to repeat an element.
  };

  int64_t rows;
  int64_t columns;
  void* out;
  int64_t out_stride;
  Operand in[kMaxOperands];
};

// Returns null, or why some element has no answer.
using BlockLoop = const char* (*)(const Block&);

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BLOCK_H_
