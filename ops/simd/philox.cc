#include "ops/simd/philox.h"

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/philox.cc"
#include "hwy/foreach_target.h"
// This comes after it, to be read once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

// Blocks are independent, and the compiler puts one in each lane.
void WriteBlocks(Philox stream, int64_t blocks, uint32_t* words) {
  constexpr uint64_t kLow = 0xFFFFFFFF;
  for (int64_t i = 0; i < blocks; ++i) {
    const Philox at = stream.After(i);
    uint64_t a = at.low & kLow;
    uint64_t b = at.low >> 32;
    uint64_t c = at.high & kLow;
    uint64_t d = at.high >> 32;
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = (a & kLow) * 0xD2511F53;
      const uint64_t second = (c & kLow) * 0xCD9E8D57;
      a = (second >> 32) ^ b ^ (static_cast<uint32_t>(stream.key) + round * 0x9E3779B9);
      c = (first >> 32) ^ d ^ (static_cast<uint32_t>(stream.key >> 32) + round * 0xBB67AE85);
      b = second;
      d = first;
    }
    uint32_t* block = words + i * Philox::kWordsPerBlock;
    block[0] = static_cast<uint32_t>(a);
    block[1] = static_cast<uint32_t>(b);
    block[2] = static_cast<uint32_t>(c);
    block[3] = static_cast<uint32_t>(d);
  }
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

PhiloxKernel* ChoosePhiloxKernel() { return TENON_SIMD_CHOOSE(WriteBlocks); }

}  // namespace tenon::simd
#endif
