// Gamma and Poisson numbers, by the very steps that TensorFlow takes.
#ifndef TENON_OPS_RANDOM_REJECTION_SAMPLING_H_
#define TENON_OPS_RANDOM_REJECTION_SAMPLING_H_

#include "ops/simd/philox.h"
#include "tenon/op_context.h"

namespace tenon {

enum class Law : uint8_t { kGamma, kPoisson };

inline constexpr TypeSet kLawTypes = kFloatTypes | kIndexTypes;

// The shape of `samples` ends with that of `parameters`, which are shapes or rates. Each sample has
// kReservedPerNumber blocks of the stream, so the outcome is the same on any number of threads.
absl::Status DrawSamples(const ComputeContext& c, Law law, Philox stream, const Tensor& parameters,
                         Tensor& samples);

}  // namespace tenon

#endif  // TENON_OPS_RANDOM_REJECTION_SAMPLING_H_
