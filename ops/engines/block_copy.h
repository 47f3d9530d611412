// Copying runs of bytes. Tensors are full of short runs, for which a call to memcpy costs more
// than the copy, so a loop over many runs of one length picks its copier once.
#ifndef TENON_OPS_ENGINES_BLOCK_COPY_H_
#define TENON_OPS_ENGINES_BLOCK_COPY_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tenon {

// A rough time for copying `blocks` runs of `bytes` each, for ParallelFor.
constexpr double CopyNanos(int64_t blocks, int64_t bytes) {
  constexpr double kNanosPerBlock = 0.5;
  constexpr double kBytesPerNano = 40;
  return static_cast<double>(blocks) *
         (kNanosPerBlock + static_cast<double>(bytes) / kBytesPerNano);
}

template <int64_t kBytes>
struct ExactCopier {
  static constexpr int64_t bytes = kBytes;
  void operator()(const std::byte* from, std::byte* to) const { std::memcpy(to, from, kBytes); }
};

// For kHalf to 2 * kHalf bytes: two moves that overlap.
template <int64_t kHalf>
struct ShortCopier {
  void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, kHalf);
    std::memcpy(to + bytes - kHalf, from + bytes - kHalf, kHalf);
  }
  int64_t bytes;
};

struct LongCopier {
  void operator()(const std::byte* from, std::byte* to) const { std::memcpy(to, from, bytes); }
  int64_t bytes;
};

// Calls `visitor` with the fastest copier for runs of `bytes`, or not at all if that is zero.
template <typename Visitor>
[[gnu::always_inline]] inline void WithCopier(int64_t bytes, const Visitor& visitor) {
  switch (std::bit_width(static_cast<uint64_t>(bytes))) {
    case 0:
      return;
    case 1:
      return visitor(ExactCopier<1>{});
    case 2:
      return bytes == 2 ? visitor(ExactCopier<2>{}) : visitor(ExactCopier<3>{});
    case 3:
      return bytes == 4 ? visitor(ExactCopier<4>{}) : visitor(ShortCopier<4>{bytes});
    case 4:
      return bytes == 8 ? visitor(ExactCopier<8>{}) : visitor(ShortCopier<8>{bytes});
    case 5:
      return visitor(ShortCopier<16>{bytes});
    case 6:
      return bytes == 32 ? visitor(ExactCopier<32>{}) : visitor(ShortCopier<32>{bytes});
    case 7:
      return bytes == 64 ? visitor(ExactCopier<64>{}) : visitor(ShortCopier<64>{bytes});
    default:
      return bytes == 128 ? visitor(ExactCopier<128>{}) : visitor(LongCopier{bytes});
  }
}

// One run, which may be empty.
inline void CopyBytes(const std::byte* from, std::byte* to, int64_t bytes) {
  WithCopier(bytes, [&](auto copy) { copy(from, to); });
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BLOCK_COPY_H_
