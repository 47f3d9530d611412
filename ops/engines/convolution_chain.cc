#include "ops/engines/convolution_chain.h"

#include <algorithm>
#include <array>
#include <new>

namespace tenon {
namespace {

// Enough rows for the matrix products to run at their speed.
constexpr int64_t kBandPixels = 48;

// The rows of the input that some output rows of one image need. Both count through the batch.
Interval SourceRows(const WindowAxis& height, Interval rows) {
  const int64_t image = rows.begin / height.output;
  const int64_t first = image * height.output;
  const Interval sources = height.Sources({rows.begin - first, rows.end - first});
  return {image * height.input + sources.begin, image * height.input + sources.end};
}

}  // namespace

// What a thread keeps from band to band, at the start of its scratch.
struct ConvolutionChain::Worker {
  std::span<const ConvOperands> operands;
  std::byte* scratch;                     // For whichever stage is running, and then the rings.
  std::array<Interval, kMaxStages> held;  // The rows in each stage's ring.
};

ConvolutionChain::ConvolutionChain(std::span<const ConvSpec> specs, int threads)
    : threads_(threads), band_rows_(CeilDiv(kBandPixels, specs.back().window.width.output)) {
  for (const ConvSpec& spec : specs) {
    const RowRing whole{spec.InputRowFloats(), spec.window.batch * spec.window.height.input};
    const Stage& stage = stages_.emplace_back(Stage{Convolution(spec, 1), whole, 0});
    worker_bytes_ = std::max(worker_bytes_, stage.convolution.worker_scratch_bytes());
    nanos_per_row_ += stage.convolution.nanos_per_row() *
                      static_cast<double>(spec.window.height.output) /
                      static_cast<double>(specs.back().window.height.output);
  }
  int64_t rows = band_rows_;
  for (size_t i = specs.size() - 1; i > 0; --i) {
    const WindowAxis& height = specs[i].window.height;
    const int64_t steps = std::max<int64_t>(std::min(rows, height.output) - 1, 0);
    rows = std::min(height.input, steps * height.stride + height.Extent());
    stages_[i].input.capacity = rows;
    stages_[i].input_offset = worker_bytes_;
    worker_bytes_ += RoundUp(rows * specs[i].InputRowFloats(), kCacheLineFloats) * sizeof(float);
  }
  worker_bytes_ += RoundUp(sizeof(Worker), kCacheLineBytes);
}

void ConvolutionChain::Run(const Parallelism& parallelism, std::span<const ConvOperands> operands,
                           std::byte* scratch) const {
  for (int i = 0; i < threads_; ++i) {
    std::byte* own = scratch + i * worker_bytes_;
    new (own) Worker{operands, own + RoundUp(sizeof(Worker), kCacheLineBytes), {}};
  }
  const Window& last = stages_.back().convolution.spec().window;
  const int64_t height = last.height.output;
  const int64_t bands = std::min(height, RoundUp(CeilDiv(height, band_rows_), threads_));
  const double nanos = nanos_per_row_ * static_cast<double>(height) / static_cast<double>(bands);
  parallelism.ParallelFor(last.batch * bands, nanos, [&](int64_t band, int64_t end, int index) {
    Worker& worker = *std::launder(reinterpret_cast<Worker*>(scratch + index * worker_bytes_));
    Pacer pacer(parallelism);
    for (; band < end; ++band) {
      const int64_t top = band / bands * height;
      const Interval rows = EvenPart(height, bands, band % bands);
      Produce(pacer, worker, stages_.size() - 1, {top + rows.begin, top + rows.end});
    }
  });
}

// Computes some rows of a stage's output, after whatever its ring lacks for them.
void ConvolutionChain::Produce(Pacer& pacer, Worker& worker, size_t stage, Interval rows) const {
  const auto ring_of = [&](size_t i) {
    return reinterpret_cast<float*>(worker.scratch + stages_[i].input_offset);
  };
  const auto& [convolution, input, offset] = stages_[stage];
  const ConvSpec& spec = convolution.spec();
  ConvOperands operands = worker.operands[stage];
  if (stage > 0) {
    const Interval needed = SourceRows(spec.window.height, rows);
    Interval& held = worker.held[stage];
    const bool continues =
        needed.begin >= held.begin && needed.begin <= held.end && needed.end >= held.end;
    const Interval missing = {continues ? held.end : needed.begin, needed.end};
    if (missing.size() > 0) Produce(pacer, worker, stage - 1, missing);
    held = needed;
    operands.input = ring_of(stage);
  }

  if (stage + 1 == stages_.size()) {
    return convolution.RunRows(
        pacer, operands.FromPixel(rows.begin * spec.window.width.output, spec.filters), input, rows,
        worker.scratch);
  }
  const RowRing& output = stages_[stage + 1].input;
  while (rows.size() > 0) {
    const Interval piece = output.Unbroken(rows);
    operands.output = ring_of(stage + 1) + output.Offset(piece.begin);
    convolution.RunRows(pacer, operands, input, piece, worker.scratch);
    rows.begin = piece.end;
  }
}

}  // namespace tenon
