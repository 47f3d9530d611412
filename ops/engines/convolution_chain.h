// Convolutions in sequence, computed a band of rows at a time so that the images between them never
// leave the cache. An inverted residual block, whose middle is six times as wide as its ends, is
// what gains most. The bits are those of the convolutions run one by one.
#ifndef TENON_OPS_ENGINES_CONVOLUTION_CHAIN_H_
#define TENON_OPS_ENGINES_CONVOLUTION_CHAIN_H_

#include <cstddef>
#include <span>
#include <vector>

#include "ops/engines/convolution.h"
#include "ops/engines/pacer.h"

namespace tenon {

// A chain of fixed sizes. Make it in Prepare, and move it into the kernel.
class ConvolutionChain {
 public:
  static constexpr int kMaxStages = 4;

  // Each stage has two spatial axes, and reads the output of the one before.
  ConvolutionChain(std::span<const ConvSpec> specs, int threads);

  size_t scratch_bytes() const { return worker_bytes_ * threads_; }

  // Only the first stage's input, and the last one's residual and output, are used.
  void Run(const Parallelism& parallelism, std::span<const ConvOperands> operands,
           std::byte* scratch) const;

 private:
  struct Stage {
    Convolution convolution;
    RowRing input;
    size_t input_offset;  // In a worker's scratch; the first stage reads its operand.
  };
  struct Worker;

  void Produce(Pacer& pacer, Worker& worker, size_t stage, Interval rows) const;

  std::vector<Stage> stages_;
  int threads_;
  int64_t band_rows_;
  double nanos_per_row_ = 0;
  size_t worker_bytes_ = 0;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_CONVOLUTION_CHAIN_H_
