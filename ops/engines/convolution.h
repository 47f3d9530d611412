// Float32 convolution of images whose channels come last:
//
//   output = activation(residual + convolution(input, filter) + bias)
//
// A pixel's bits depend neither on the other images nor on how the work is divided.
#ifndef TENON_OPS_ENGINES_CONVOLUTION_H_
#define TENON_OPS_ENGINES_CONVOLUTION_H_

#include <cstddef>
#include <cstdint>

#include "ops/engines/gemm.h"
#include "ops/engines/pacer.h"
#include "ops/engines/window.h"

namespace tenon {

// The filter is [taps..., group_channels(), filters]. A depthwise convolution is one with a group
// for each channel.
struct ConvSpec {
  int64_t group_channels() const { return window.channels / groups; }
  int64_t group_filters() const { return filters / groups; }
  // The products in one output element.
  int64_t Terms() const { return window.Taps() * group_channels(); }
  int64_t InputRowFloats() const { return window.width.input * window.channels; }
  int64_t OutputRowFloats() const { return window.width.output * filters; }

  Window window;
  int64_t filters = 0;
  int64_t groups = 1;
  bool packed = false;  // The filter has been through PackFilter.
  Activation activation = Activation::kNone;
  bool skip_zeros = false;  // As in GemmSpec.
};

// Stores a [terms, filters] filter as one packed matrix (see gemm.h) for each group.
void PackFilter(const float* filter, int64_t terms, int64_t filters, int64_t groups, float* packed);

struct ConvOperands {
  // The same, but the output and the residual start so many pixels later.
  ConvOperands FromPixel(int64_t pixel, int64_t filters) const {
    return {input, filter, bias, residual == nullptr ? nullptr : residual + pixel * filters,
            output + pixel * filters};
  }

  const float* input = nullptr;
  const float* filter = nullptr;
  const float* bias = nullptr;      // Or null.
  const float* residual = nullptr;  // Or null, as it is if depthwise. It may be `output`.
  float* output = nullptr;
};

// Where the rows of a batch of images lie, in a buffer that may hold only the latest of them.
struct RowRing {
  int64_t Offset(int64_t row) const { return (row < capacity ? row : row % capacity) * row_floats; }
  // The longest start of `rows` that lies in one piece.
  Interval Unbroken(Interval rows) const {
    return {rows.begin, std::min(rows.end, rows.begin + capacity - rows.begin % capacity)};
  }

  int64_t row_floats = 0;
  int64_t capacity = 0;
};

// A convolution of fixed sizes. Make it in Prepare, and copy it into the kernel.
class Convolution {
 public:
  Convolution(const ConvSpec& spec, int threads);

  const ConvSpec& spec() const { return spec_; }
  double nanos_per_row() const {
    return nanos_per_pixel_ * static_cast<double>(spec_.window.width.output);
  }

  size_t worker_scratch_bytes() const { return worker_scratch_bytes_; }
  size_t scratch_bytes() const { return worker_scratch_bytes_ * threads_; }

  void Run(const Parallelism& parallelism, const ConvOperands& operands, std::byte* scratch) const;

  // Computes some output rows on the calling thread, with one worker's scratch. The input lies as
  // `ring` says, while the output and the residual begin at the first of `rows`.
  void RunRows(Pacer& pacer, const ConvOperands& operands, const RowRing& ring, Interval rows,
               std::byte* scratch) const;

 private:
  enum class Method : uint8_t {
    kPointwise,  // The input is a matrix already.
    kPatches,    // A table of pointers presents each window as a row of a matrix.
    kDepthwise,
  };
  using DepthwiseKernel = void(const ConvSpec&, const ConvOperands&, const RowRing&, Interval);

  static Method ChooseMethod(const ConvSpec& spec);
  GemmSpec Product() const;
  void RunDepthwise(Pacer& pacer, const ConvOperands& operands, const RowRing& ring,
                    Interval rows) const;
  void RunPointwise(Pacer& pacer, const ConvOperands& operands, int64_t pixels) const;

  const float** ListPatches(const float* input, const RowRing& ring, Interval pixels, int64_t group,
                            std::byte* scratch) const;
  void MultiplyPatches(const ConvOperands& operands, const float* const* patches, int64_t pixels,
                       int64_t group, Interval columns) const;

  ConvSpec spec_;
  int threads_;
  Method method_;
  int64_t segment_taps_;  // How many neighbours along a row one pointer stands for.
  Gemm gemm_;
  DepthwiseKernel* depthwise_ = nullptr;
  int64_t block_pixels_ = 0;
  size_t worker_scratch_bytes_ = 0;
  double nanos_per_pixel_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_CONVOLUTION_H_
