// Maxima under a window that pooling's kernels cannot give: with weights, or with their places.
#include <algorithm>
#include <limits>

#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"
#include "ops/nn/nn_ops.h"
#include "ops/nn/window_op.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Calls `visit(output pixel, input pixel, tap, is first)` for each tap that is not on padding.
// Pixels count through all the images.
template <typename Visit>
void ForEachTap(const Parallelism& threads, const Window& window, const Visit& visit) {
  const auto nanos = static_cast<double>(window.width.output * window.Taps() * window.channels);
  threads.ParallelFor(window.OutputRows(), nanos, [&](int64_t row, int64_t end, int) {
    Pacer pacer(threads);
    for (; row < end; ++row) {
      const RowPosition at(window, row);
      const Interval down = window.height.TapsInside(at.y);
      for (int64_t x = 0; x < window.width.output; ++x) {
        const Interval across = window.width.TapsInside(x);
        pacer.Spend(down.size() * across.size() * window.channels, 1);
        for (int64_t i = down.begin; i < down.end; ++i) {
          const int64_t source = at.SourceRow(window, 0, i) * window.width.input;
          for (int64_t j = across.begin; j < across.end; ++j) {
            visit(row * window.width.output + x, source + window.width.Source(x, j),
                  i * window.width.taps + j, i == down.begin && j == across.begin);
          }
        }
      }
    }
  });
}

struct Dilation : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& filter = c.shape(1);
    TENON_RETURN_IF_ERROR(CheckRank("filter", filter, 3));
    TENON_ASSIGN_OR_RETURN(const Window window, Place(c.shape(0), filter));
    if (!MayBeEqual(filter[2], window.channels)) {
      return InvalidArgument("filter ", filter, " is not for the channels of input ", c.shape(0));
    }
    c.SetOutput(0, OutputShape(window, window.channels));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([window, count = c.output_shape(0).num_elements()](const RunContext& io) {
        std::fill_n(io.out<T>(0), count, Eigen::NumTraits<T>::lowest());
        ForEachTap(io, window,
                   [&, channels = window.channels](int64_t to, int64_t from, int64_t tap, bool) {
                     const T* in = io.in<T>(0) + from * channels;
                     const T* weights = io.in<T>(1) + tap * channels;
                     T* out = io.out<T>(0) + to * channels;
                     for (int64_t i = 0, end = channels; i < end; ++i) {
                       out[i] =
                           std::max(out[i], static_cast<T>(Wrapping(in[i]) + Wrapping(weights[i])));
                     }
                   });
      });
    });
  }
};

struct MaxPoolWithArgmax : WindowAttributes {
  std::vector<int64_t> ksize;
  bool include_batch_in_index = false;

  absl::Status Init(InitContext&) { return CheckSteps("ksize", ksize); }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Window window, Place(c.shape(0), {ksize[1], ksize[2]}));
    for (int i = 0; i < 2; ++i) c.SetOutput(i, OutputShape(window, window.channels));
    if (!c.NeedsKernel()) return absl::OkStatus();
    if (window.InputPixels() == 0) return InvalidArgument("input ", c.shape(0), " has no pixels");
    const int64_t pixels = window.InputPixels() * (include_batch_in_index ? window.batch : 1);
    return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([=](const RunContext& io) {
        ForEachTap(
            io, window,
            [&, channels = window.channels](int64_t to, int64_t from, int64_t, bool is_first) {
              const T* in = io.in<T>(0) + from * channels;
              T* out = io.out<T>(0) + to * channels;
              int64_t* places = io.out<int64_t>(1) + to * channels;
              const int64_t place = from % pixels * channels;
              for (int64_t i = 0, end = channels; i < end; ++i) {
                const bool wins = is_first || out[i] < in[i];
                out[i] = wins ? in[i] : out[i];
                places[i] = wins ? place + i : places[i];
              }
            });
      });
    });
  }
};

template <typename Op>
OpBuilder<Op> AddOp(OpRegistry& ops, std::string_view name, std::string_view signature) {
  return ops.Add(name, signature, Op{})
      .Where("T", kRealTypes)
      .Attr("strides", &Op::strides)
      .Required()
      .Attr("padding", &Op::padding, std::span(kPaddings).first(2))
      .Required();
}

}  // namespace

void RegisterWindowMaxima(OpRegistry& ops) {
  AddOp<Dilation>(ops, "Dilation2D", "T, T -> T").Attr("rates", &Dilation::dilations).Required();
  AddOp<MaxPoolWithArgmax>(ops, "MaxPoolWithArgmax", "T -> output: T, argmax: int64")
      .Attr("ksize", &MaxPoolWithArgmax::ksize)
      .Required()
      .Attr("include_batch_in_index", &MaxPoolWithArgmax::include_batch_in_index);
}

}  // namespace tenon
