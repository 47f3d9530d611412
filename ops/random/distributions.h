// From random words to random numbers, by the very steps that TensorFlow takes.
#ifndef TENON_OPS_RANDOM_DISTRIBUTIONS_H_
#define TENON_OPS_RANDOM_DISTRIBUTIONS_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "ops/simd/philox.h"
#include "tenon/op_context.h"

namespace tenon {

inline constexpr TypeSet kRandomIntegerTypes =
    kIndexTypes | TypeSet{DType::kUint32, DType::kUint64};

// How far apart in a stream TensorFlow puts numbers that take an unknown count of words.
inline constexpr uint64_t kReservedPerNumber = 256;

// Values of the operand `alg`.
inline constexpr int32_t kPhilox = 1;
inline constexpr int32_t kAnyAlgorithm = 3;

inline absl::Status CheckAlgorithm(int32_t alg) {
  if (alg == kPhilox || alg == kAnyAlgorithm) return absl::OkStatus();
  return InvalidArgument("alg ", alg, " is not Philox, which is ", kPhilox);
}

enum class Distribution : uint8_t { kUniform, kNormal, kTruncatedNormal, kInteger };

struct Sampler {
  Distribution distribution;
  DType dtype;
  uint64_t lowest = 0;  // Integers are below `lowest + range`; a range of 0 gives every integer.
  uint64_t range = 0;

  // The outcome is the same on any number of threads.
  absl::Status Fill(const Parallelism& threads, Philox stream, int64_t count, std::byte* out) const;
};

// Reads a stream word by word.
class RandomWords {
 public:
  RandomWords(Philox stream, PhiloxKernel* kernel) : stream_(stream), kernel_(kernel) {}

  uint32_t Next() {
    if (used_ == Philox::kWordsPerBlock) {
      kernel_(stream_, 1, block_);
      stream_ = stream_.After(1);
      used_ = 0;
    }
    return block_[used_++];
  }
  double NextFraction();
  std::array<double, 2> NextNormals();

 private:
  Philox stream_;
  PhiloxKernel* kernel_;
  uint32_t block_[Philox::kWordsPerBlock];
  int used_ = Philox::kWordsPerBlock;
};

// Fills each row of `classes` with draws by the softmax of that row of `logits`.
absl::Status DrawClasses(const ComputeContext& c, Philox stream, const Tensor& logits,
                         Tensor& classes);

}  // namespace tenon

#endif  // TENON_OPS_RANDOM_DISTRIBUTIONS_H_
