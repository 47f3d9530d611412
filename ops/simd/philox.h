// Philox 4x32-10, the counter-based generator behind TensorFlow's random ops.
#ifndef TENON_OPS_SIMD_PHILOX_H_
#define TENON_OPS_SIMD_PHILOX_H_

#include <cstdint>

namespace tenon {

// A place in a stream of blocks, each of four random words.
struct Philox {
  static constexpr int kWordsPerBlock = 4;

  Philox After(uint64_t blocks) const {
    return {key, low + blocks, high + (low + blocks < low ? 1 : 0)};
  }

  uint64_t key;
  uint64_t low;  // The two halves of the counter.
  uint64_t high;
};

// Writes the first `blocks` blocks.
using PhiloxKernel = void(Philox stream, int64_t blocks, uint32_t* words);

namespace simd {

PhiloxKernel* ChoosePhiloxKernel();

}  // namespace simd
}  // namespace tenon

#endif  // TENON_OPS_SIMD_PHILOX_H_
