// Fourier transforms over the last one, two or three axes.
#include "ops/engines/fft.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ops/engines/pacer.h"
#include "ops/engines/strided_copy.h"
#include "ops/engines/tiling.h"
#include "ops/signal/signal_ops.h"
#include "ops/sizes.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

template <typename T>
class Transformer {
 public:
  // `points` is the shape of the signals, and `bins` that of their spectra.
  Transformer(const Shape& points, Shape bins, int axes, bool is_real, bool inverse)
      : bins_(std::move(bins)), first_axis_(bins_.rank() - axes), inverse_(inverse) {
    for (int i = 0; i < axes - (is_real ? 1 : 0); ++i) {
      MakeRoomFor(complex_.emplace_back(points[first_axis_ + i]));
    }
    if (is_real) MakeRoomFor(real_.emplace(points.back()).core());
  }

  size_t work_bytes(int threads) const { return AlignUp(threads * work_each_ * sizeof(T)); }

  // Over several axes, the inverse of a real transform works in `spectra`, which may be `in`.
  void Run(const RunContext& io, const std::byte* in, std::byte* spectra) const {
    const auto* from = reinterpret_cast<const Complex*>(in);
    auto* to = real_ && inverse_ ? reinterpret_cast<Complex*>(spectra) : io.out<Complex>(0);
    const int64_t lines = bins_.Product(0, bins_.rank() - 1);
    if (real_ && !inverse_) {
      ForEachTile(io, real_->core(), 1, lines,
                  [&](Pacer& pacer, int64_t, int64_t line, int64_t count, T* work) {
                    real_->Forward(pacer, reinterpret_cast<const T*>(in) + line * real_->length(),
                                   to + line * real_->bins(), count, work);
                  });
      from = to;
    }
    for (int i = 0; i < std::ssize(complex_); ++i) {
      RunAxis(io, i, from, to);
      from = to;
    }
    if (real_ && inverse_) {
      ForEachTile(io, real_->core(), 1, lines,
                  [&](Pacer& pacer, int64_t, int64_t line, int64_t count, T* work) {
                    real_->Inverse(pacer, from + line * real_->bins(),
                                   io.out<T>(0) + line * real_->length(), count, work);
                  });
    }
  }

 private:
  using Complex = std::complex<T>;

  void MakeRoomFor(const ComplexFft<T>& fft) {
    const int64_t most_lines = CeilDiv(2 * bins_.num_elements(), fft.length());
    work_each_ = std::max(work_each_, std::min(most_lines, fft.max_lines()) * fft.work_per_line());
  }

  // Calls `run(pacer, group, first_line, line_count, work)` to cover `groups` of `lines` each.
  template <typename F>
  void ForEachTile(const RunContext& io, const ComplexFft<T>& fft, int64_t groups, int64_t lines,
                   const F& run) const {
    const int64_t tile = std::min(lines, fft.max_lines());
    const int64_t tiles = CeilDiv(lines, tile);
    const double nanos = static_cast<double>(tile) * fft.nanos_per_line();
    io.ParallelFor(groups * tiles, nanos, [&](int64_t begin, int64_t end, int worker) {
      Pacer pacer(io);
      for (int64_t i = begin; i < end; ++i) {
        const int64_t line = i % tiles * tile;
        run(pacer, i / tiles, line, std::min(tile, lines - line),
            io.scratch<T>() + worker * work_each_);
      }
    });
  }

  void RunAxis(const RunContext& io, int index, const Complex* from, Complex* to) const {
    const ComplexFft<T>& fft = complex_[index];
    const int64_t outer = bins_.Product(0, first_axis_ + index);
    const int64_t inner = bins_.Product(first_axis_ + index + 1, bins_.rank());
    const int64_t line_step = inner == 1 ? fft.length() : 1;
    ForEachTile(io, fft, inner == 1 ? 1 : outer, inner == 1 ? outer : inner,
                [&](Pacer& pacer, int64_t group, int64_t line, int64_t count, T* work) {
                  const int64_t at = group * fft.length() * inner + line * line_step;
                  fft.Run(pacer, from + at, to + at, count, line_step, inner, inverse_, work);
                });
  }

  Shape bins_;
  int first_axis_;
  bool inverse_;
  int64_t work_each_ = 0;
  std::vector<ComplexFft<T>> complex_;
  std::optional<RealFft<T>> real_;
};

// Copies the leading corner of a larger tensor.
StridedCopy CornerOf(DType dtype, const Shape& whole, const Shape& corner) {
  const Ints strides = DenseStrides(whole);
  StridedCopy copy(dtype);
  for (int axis = whole.rank() - 1; axis >= 0; --axis) copy.AddAxis(corner[axis], strides[axis]);
  return copy;
}

// A real transform has its lengths as a second operand, and crops a longer input.
struct Fft {
  int axes;
  bool inverse;

  static bool IsDouble(DType dtype) {
    return dtype == DType::kFloat64 || dtype == DType::kComplex128;
  }

  absl::Status Init(InitContext& c) {
    if (IsDouble(c.input_type(0)) == IsDouble(c.output_type(0))) return absl::OkStatus();
    return InvalidArgument("cannot transform ", c.input_type(0), " to ", c.output_type(0));
  }

  absl::StatusOr<Shape> SignalShape(PrepareContext& c) const {
    Shape points = c.shape(0);
    if (points.rank() < axes) return InvalidArgument("input ", points, " needs ", axes, " axes");
    if (c.num_inputs() == 1) return points;
    if (!MayBeEqual(c.shape(1), {axes})) {
      return InvalidArgument("fft_length has the shape ", c.shape(1), ", not [", axes, "]");
    }
    TENON_ASSIGN_OR_RETURN(const Shape lengths, c.ReadShape(1));
    points = points.Slice(0, points.rank() - axes);
    points.Append(lengths);
    return points;
  }

  absl::Status Prepare(PrepareContext& c) const {
    const bool is_real = c.num_inputs() == 2;
    const Shape& given = c.shape(0);
    TENON_ASSIGN_OR_RETURN(const Shape points, SignalShape(c));
    Shape bins = points;
    if (int64_t& last = bins[bins.rank() - 1]; is_real && last != 0) {
      last = IsKnown(last) ? last / 2 + 1 : kUnknownSize;
    }
    const Shape& needed = inverse ? bins : points;
    for (int axis = 0; axis < given.rank(); ++axis) {
      if (given[axis] <= 0 || given[axis] >= needed[axis]) continue;
      return InvalidArgument("input ", given, " is smaller than ", needed,
                             ", which fft_length asks for");
    }
    c.SetOutput(0, inverse ? points : bins);
    if (!c.NeedsKernel()) return absl::OkStatus();
    if (given.num_elements() == 0) {
      const size_t bytes = c.output_shape(0).num_elements() * SizeOf(c.output_type(0));
      return c.Run([bytes](const RunContext& io) { std::fill_n(io.out(0), bytes, std::byte{0}); });
    }

    const auto run = [&]<typename T>(Transformer<T> transformer) {
      const size_t work_bytes = transformer.work_bytes(c.threads());
      const StridedCopy crop = CornerOf(c.input_type(0), given, needed);
      const bool is_staged = !crop.is_contiguous() || (is_real && inverse && axes > 1);
      c.SetScratch(work_bytes + (is_staged ? needed.num_elements() * SizeOf(c.input_type(0)) : 0));
      return c.Run([=, transformer = std::move(transformer)](const RunContext& io) {
        std::byte* staged = io.scratch() + work_bytes;
        if (!crop.is_contiguous()) crop.Run(io, io.in(0), staged);
        transformer.Run(io, crop.is_contiguous() ? io.in(0) : staged, staged);
      });
    };
    return IsDouble(c.input_type(0))
               ? run(Transformer<double>(points, bins, axes, is_real, inverse))
               : run(Transformer<float>(points, bins, axes, is_real, inverse));
  }
};

}  // namespace

void RegisterFftOps(OpRegistry& ops) {
  const auto add = [&](const std::string& name, std::string_view signature, Fft op) {
    ops.Add(name, signature, op)
        .Where("Tcomplex", kComplexTypes)
        .Where("Treal", {DType::kFloat32, DType::kFloat64});
  };
  for (int axes = 1; axes <= 3; ++axes) {
    const std::string name = axes == 1 ? "FFT" : Cat("FFT", axes, "D");
    add(name, "Tcomplex -> Tcomplex", {axes, false});
    add("I" + name, "Tcomplex -> Tcomplex", {axes, true});
    add("R" + name, "Treal, const int32 -> Tcomplex=complex64", {axes, false});
    add("IR" + name, "Tcomplex, const int32 -> Treal=float32", {axes, true});
  }
}

}  // namespace tenon
