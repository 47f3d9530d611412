// Threefry 2x32 with 20 rounds, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#include <algorithm>
#include <array>
#include <bit>

#include "ops/engines/tiling.h"
#include "ops/hlo/hlo_ops.h"

namespace tenon {
namespace {

std::array<uint32_t, 2> Encrypt(uint64_t key, uint64_t counter) {
  constexpr uint32_t kParity = 0x1BD11BDA;
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const auto low = static_cast<uint32_t>(key);
  const auto high = static_cast<uint32_t>(key >> 32);
  const uint32_t schedule[] = {low, high, low ^ high ^ kParity};
  uint32_t a = static_cast<uint32_t>(counter) + low;
  uint32_t b = static_cast<uint32_t>(counter >> 32) + high;
  for (uint32_t group = 0; group < 5; ++group) {
    for (const int rotation : kRotations[group % 2]) {
      a += b;
      b = std::rotl(b, rotation) ^ a;
    }
    a += schedule[(group + 1) % 3];
    b += schedule[(group + 2) % 3] + group + 1;
  }
  return {a, b};
}

// The words of a block are neighbours along this axis: the first even one, or else the longest.
int PairedAxis(const Shape& shape) {
  const int64_t* even = std::ranges::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  return static_cast<int>((even != shape.end() ? even : std::ranges::max_element(shape)) -
                          shape.begin());
}

// _HloThreeFry([key, counter], sizes) gives the next state and random bits, both as XLA does.
absl::Status PrepareThreeFry(PrepareContext& c) {
  if (!MayBeEqual(c.shape(0), {2})) {
    return InvalidArgument("the state has the shape ", c.shape(0), ", not [2]");
  }
  TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(1));
  c.SetOutput(0, {2});
  c.SetOutput(1, shape);
  if (!c.NeedsKernel() || !shape.IsValid()) return absl::OkStatus();
  if (shape.rank() == 0) shape = {1};
  const bool is_wide = c.output_type(1) == DType::kUint64;
  const int axis = PairedAxis(shape);
  const int64_t length = shape[axis];
  const int64_t inner = shape.Product(axis + 1, shape.rank());
  const int64_t pairs = CeilDiv(length, int64_t{2});
  const int64_t blocks = is_wide ? shape.num_elements() : shape.Product(0, axis) * pairs * inner;
  return c.Run([=](const RunContext& io) {
    constexpr double kNanosPerBlock = 10;
    const uint64_t* state = io.in<uint64_t>(0);
    io.ParallelFor(blocks, kNanosPerBlock, [&](int64_t block, int64_t end, int) {
      for (; block < end; ++block) {
        const std::array<uint32_t, 2> words = Encrypt(state[0], state[1] + block);
        if (is_wide) {
          io.out<uint64_t>(1)[block] = uint64_t{words[1]} << 32 | words[0];
          continue;
        }
        const int64_t position = block / inner % pairs * 2;
        uint32_t* out = io.out<uint32_t>(1) + (block / inner / pairs * length + position) * inner +
                        block % inner;
        out[0] = words[0];
        if (position + 1 < length) out[inner] = words[1];
      }
    });
    io.out<uint64_t>(0)[0] = state[0];
    io.out<uint64_t>(0)[1] = state[1] + blocks;
  });
}

}  // namespace

void RegisterHloThreeFry(OpRegistry& ops) {
  ops.Add("_HloThreeFry", "uint64, const int64 -> uint64, T", PrepareThreeFry)
      .Where("T", {DType::kUint32, DType::kUint64});
}

}  // namespace tenon
