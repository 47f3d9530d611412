#include "ops/random/rejection_sampling.h"

#include <cmath>
#include <limits>

#include "ops/engines/element_math.h"
#include "ops/engines/scratch.h"
#include "ops/random/distributions.h"

namespace tenon {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Hands out one block's numbers, the last first, and then takes the next block that is free.
template <typename T>
class Draws {
 public:
  using Convert = std::array<T, 16 / sizeof(T)> (*)(RandomWords&);

  Draws(RandomWords& source, Convert convert) : source_(source), convert_(convert) {}

  T operator()() {
    if (left_ == 0) {
      block_ = convert_(source_);
      left_ = block_.size();
    }
    return block_[--left_];
  }

 private:
  RandomWords& source_;
  Convert convert_;
  std::array<T, 16 / sizeof(T)> block_ = {};
  size_t left_ = 0;
};

// Marsaglia and Tsang's method.
double Gamma(RandomWords& source, double alpha) {
  if (!(alpha > 0) || std::isinf(alpha)) return alpha >= 0 ? alpha : kNan;
  Draws<double> uniform(source, [](RandomWords& words) {
    return std::array{words.NextFraction(), words.NextFraction()};
  });
  Draws<double> normal(source, [](RandomWords& words) { return words.NextNormals(); });
  if (std::abs(alpha - 1) < std::numeric_limits<double>::epsilon()) return -std::log(1 - uniform());
  const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
  const double c = 1.0 / 3 / std::sqrt(d);
  while (true) {
    const double x = normal();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    if (u < 1 - 0.0331 * (x * x) * (x * x) || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))) {
      return d * v * (alpha < 1 ? std::pow(uniform(), 1 / alpha) : 1);
    }
  }
}

// Knuth's method for small rates, and else Hormann's transformed rejection.
double Poisson(RandomWords& source, double rate) {
  if (!std::isfinite(rate)) return rate < 0 ? 0 : rate;
  Draws<double> uniform(source, [](RandomWords& words) {
    return std::array{words.NextFraction(), words.NextFraction()};
  });
  if (rate < 10) {
    const double bar = std::exp(-rate);
    int count = 0;
    double product = uniform();
    while (product > bar) {
      product *= uniform();
      ++count;
    }
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  const double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
  while (true) {
    const double u = uniform() - 0.5;
    const double v = uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    int sign = 0;
    if (std::log(v * inverse_alpha / (a / (margin * margin) + b)) <=
        k * std::log(rate) - rate - lgamma_r(k + 1, &sign))
      return k;
  }
}

}  // namespace

absl::Status DrawSamples(const ComputeContext& c, Law law, Philox stream, const Tensor& parameters,
                         Tensor& samples) {
  if (samples.num_elements() == 0) return absl::OkStatus();
  Scratch<double> room;
  TENON_ASSIGN_OR_RETURN(const auto values,
                         room.Allocate(parameters.num_elements(), c.allocator()));
  TENON_RETURN_IF_ERROR(VisitType<kLawTypes>(parameters.dtype(), [&]<typename T>() {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<double>(parameters.data<T>()[i]);
    return absl::OkStatus();
  }));
  const int64_t each = samples.num_elements() / std::ssize(values);
  PhiloxKernel* kernel = simd::ChoosePhiloxKernel();
  return VisitType<kLawTypes>(samples.dtype(), [&]<typename T>() {
    c.ParallelFor(samples.num_elements(), 60, [&](int64_t i, int64_t end, int) {
      for (; i < end; ++i) {
        RandomWords source(stream.After(i * kReservedPerNumber), kernel);
        const double sample = (law == Law::kGamma ? Gamma : Poisson)(source, values[i / each]);
        const T highest = std::numeric_limits<T>::max();
        samples.mutable_data<T>()[i % each * values.size() + i / each] =
            std::integral<T> && !(sample < static_cast<double>(highest)) ? highest
                                                                         : static_cast<T>(sample);
      }
    });
    return absl::OkStatus();
  });
}

}  // namespace tenon
