#include "ops/random/distributions.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/engines/tiling.h"

namespace tenon {
namespace {

template <typename T>
constexpr int kWordsEach = sizeof(T) == 8 ? 2 : 1;
template <typename T>
constexpr int kPerBlock = Philox::kWordsPerBlock / kWordsEach<T>;

// A random mantissa under the exponent of 1 lies in [1, 2).
template <typename T>
T Fraction(const uint32_t* words) {
  if constexpr (std::is_same_v<T, double>) {
    const uint64_t mantissa = uint64_t{words[0] & 0xFFFFF} << 32 | words[1];
    return std::bit_cast<double>(std::bit_cast<uint64_t>(1.0) | mantissa) - 1;
  } else {
    constexpr int kBits = std::numeric_limits<T>::digits - 1;
    const uint32_t mantissa = (words[0] & ((1U << kBits) - 1)) << (23 - kBits);
    return static_cast<T>(std::bit_cast<float>(std::bit_cast<uint32_t>(1.0F) | mantissa) - 1);
  }
}

// Box and Muller's pair of normal numbers.
template <typename T>
std::array<T, 2> NormalPair(const uint32_t* words) {
  const T radius = std::sqrt(-2 * std::log(std::max(Fraction<T>(words), static_cast<T>(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * Fraction<T>(words + kWordsEach<T>));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

// Calls `convert(words, count, out)` for runs of numbers that each take a fixed count of words.
template <typename T, typename Convert>
void FillInRuns(const Parallelism& threads, Philox stream, int64_t count, double nanos_each, T* out,
                const Convert& convert) {
  constexpr int64_t kBlocks = 256;
  constexpr int64_t kRun = kBlocks * kPerBlock<T>;
  PhiloxKernel* kernel = simd::ChoosePhiloxKernel();
  threads.ParallelFor(CeilDiv(count, kRun), kRun * nanos_each,
                      [&](int64_t begin, int64_t end, int) {
                        uint32_t words[kBlocks * Philox::kWordsPerBlock];
                        for (int64_t run = begin; run < end; ++run) {
                          const int64_t length = std::min(kRun, count - run * kRun);
                          kernel(stream.After(run * kBlocks), CeilDiv(length, kPerBlock<T>), words);
                          convert(words, length, out + run * kRun);
                        }
                      });
}

template <typename T>
void FillUniform(const Parallelism& threads, Philox stream, int64_t count, T* out) {
  FillInRuns(threads, stream, count, 1, out, [](const uint32_t* words, int64_t length, T* run) {
    for (int64_t i = 0; i < length; ++i) run[i] = Fraction<T>(words + i * kWordsEach<T>);
  });
}

template <typename T>
void FillNormal(const Parallelism& threads, Philox stream, int64_t count, T* out) {
  FillInRuns(threads, stream, count, 10, out, [](const uint32_t* words, int64_t length, T* run) {
    for (int64_t i = 0; i < length; i += 2) {
      const auto pair = NormalPair<ComputeType<T>>(words + i * kWordsEach<T>);
      run[i] = static_cast<T>(pair[0]);
      if (i + 1 < length) run[i + 1] = static_cast<T>(pair[1]);
    }
  });
}

// Each group of numbers draws from its own stretch of the stream until it has enough.
template <typename T>
void FillTruncatedNormal(const Parallelism& threads, Philox stream, int64_t count, T* out) {
  constexpr int64_t kGroup = kPerBlock<T>;
  PhiloxKernel* kernel = simd::ChoosePhiloxKernel();
  threads.ParallelFor(CeilDiv(count, kGroup), 60, [&](int64_t begin, int64_t end, int) {
    for (int64_t first = begin * kGroup; first < end * kGroup; first += kGroup) {
      RandomWords source(stream.After(first * (kReservedPerNumber / Philox::kWordsPerBlock)),
                         kernel);
      const int64_t last = std::min(first + kGroup, count);
      for (int64_t i = first; i < last;) {
        uint32_t words[2 * kWordsEach<T>];
        for (uint32_t& word : words) word = source.Next();
        for (const auto value : NormalPair<ComputeType<T>>(words)) {
          if (i < last && std::abs(value) < 2) out[i++] = static_cast<T>(value);
        }
      }
    }
  });
}

template <typename T>
void FillIntegers(const Parallelism& threads, Philox stream, int64_t count, T lowest, T range,
                  T* out) {
  FillInRuns(threads, stream, count, 2, out, [=](const uint32_t* words, int64_t length, T* run) {
    std::memcpy(run, words, length * sizeof(T));
    for (int64_t i = 0; range != 0 && i < length; ++i) run[i] = lowest + run[i] % range;
  });
}

// Running sums of the classes' weights. A logit that is not finite has none.
template <typename T>
void Accumulate(const T* logits, std::span<double> sums) {
  double highest = std::numeric_limits<double>::lowest();
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = static_cast<double>(logits[i]);
    if (std::isfinite(sums[i])) highest = std::max(highest, sums[i]);
  }
  double total = 0;
  for (double& sum : sums) sum = total += std::isfinite(sum) ? std::exp(sum - highest) : 0;
}

}  // namespace

absl::Status Sampler::Fill(const Parallelism& threads, Philox stream, int64_t count,
                           std::byte* out) const {
  if (distribution == Distribution::kInteger) {
    if (SizeOf(dtype) == 8) {
      FillIntegers(threads, stream, count, lowest, range, reinterpret_cast<uint64_t*>(out));
    } else {
      FillIntegers<uint32_t>(threads, stream, count, lowest, range,
                             reinterpret_cast<uint32_t*>(out));
    }
    return absl::OkStatus();
  }
  return VisitType<kFloatTypes>(dtype, [&]<typename T>() {
    const auto fill = distribution == Distribution::kUniform  ? FillUniform<T>
                      : distribution == Distribution::kNormal ? FillNormal<T>
                                                              : FillTruncatedNormal<T>;
    fill(threads, stream, count, reinterpret_cast<T*>(out));
    return absl::OkStatus();
  });
}

double RandomWords::NextFraction() {
  const uint32_t words[] = {Next(), Next()};
  return Fraction<double>(words);
}

std::array<double, 2> RandomWords::NextNormals() {
  const uint32_t words[] = {Next(), Next(), Next(), Next()};
  return NormalPair<double>(words);
}

absl::Status DrawClasses(const ComputeContext& c, Philox stream, const Tensor& logits,
                         Tensor& classes) {
  if (classes.num_elements() == 0) return absl::OkStatus();
  const int64_t choices = logits.shape()[1];
  const int64_t draws = classes.shape()[1];
  if (choices == 0) return InvalidArgument("logits ", logits.shape(), " have no classes");
  Scratch<double> room;
  TENON_ASSIGN_OR_RETURN(const std::span<double> sums, room.Allocate(choices, c.allocator()));
  RandomWords source(stream, simd::ChoosePhiloxKernel());
  Pacer pacer(c);
  for (int64_t row = 0; row < classes.shape()[0]; ++row) {
    pacer.Spend(choices, 5);
    TENON_RETURN_IF_ERROR(VisitType<kFloatTypes>(logits.dtype(), [&]<typename T>() {
      Accumulate(logits.data<T>() + row * choices, sums);
      return absl::OkStatus();
    }));
    for (int64_t i = row * draws; i < (row + 1) * draws; ++i) {
      pacer.Spend(1, 50);
      const auto drawn =
          std::ranges::upper_bound(sums, source.NextFraction() * sums.back()) - sums.begin();
      if (classes.dtype() == DType::kInt64) {
        classes.mutable_data<int64_t>()[i] = drawn;
      } else {
        classes.mutable_data<int32_t>()[i] = static_cast<int32_t>(drawn);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon
