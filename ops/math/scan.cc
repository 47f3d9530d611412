// Running sums and products along an axis.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/axis.h"
#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"
#include "ops/engines/tiling.h"
#include "ops/math/math_ops.h"
#include "ops/sizes.h"
#include "tenon/op_registry.h"

namespace tenon {
namespace {

struct Sum {
  static constexpr float kStart = 0;
  static constexpr double kNanos = 1;
  auto operator()(auto a, auto b) const { return Wrapping(a) + Wrapping(b); }
};

struct Product {
  static constexpr float kStart = 1;
  static constexpr double kNanos = 1;
  auto operator()(auto a, auto b) const { return Wrapping(a) * Wrapping(b); }
};

struct LogSumExp {
  static constexpr float kStart = -std::numeric_limits<float>::infinity();
  static constexpr double kNanos = 20;
  template <typename T>
  T operator()(T a, T b) const {
    // TensorFlow's rule for a NaN in `b`: it counts as a second copy of the running total.
    const T larger = std::max(a, b);
    return larger == kStart ? larger : larger + std::log1p(std::exp(std::min(a, b) - larger));
  }
};

// Neighbouring columns that are scanned together. Sizes count elements.
struct Columns {
  static constexpr int64_t kMaxWidth = 512;

  int64_t width;
  int64_t length;
  int64_t step;  // Negative for a scan from the end.
  bool exclusive;
};

template <typename F, typename T>
void ScanColumns(Pacer& pacer, Columns columns, const std::byte* from, std::byte* to) {
  using Wide = ComputeType<T>;
  const auto next = [](T total, T x) {
    return static_cast<T>(F{}(static_cast<Wide>(total), static_cast<Wide>(x)));
  };
  const auto start = static_cast<T>(F::kStart);
  const auto* in = reinterpret_cast<const T*>(from);
  auto* out = reinterpret_cast<T*>(to);
  const int64_t width = columns.width;
  const int64_t step = columns.step;
  const int64_t lag = columns.exclusive ? step : 0;
  for (int64_t j = 0; j < width; ++j) out[j] = columns.exclusive ? start : next(start, in[j]);
  pacer.InPieces(columns.length - 1, F::kNanos * static_cast<double>(width),
                 [=](int64_t begin, int64_t end) {
                   const int64_t stop = (end + 1) * step;
                   if (width == 1) {
                     T total = out[begin * step];
                     for (int64_t at = (begin + 1) * step; at != stop; at += step) {
                       out[at] = total = next(total, in[at - lag]);
                     }
                     return;
                   }
                   for (int64_t at = (begin + 1) * step; at != stop; at += step) {
                     for (int64_t j = 0; j < width; ++j)
                       out[at + j] = next(out[at - step + j], in[at - lag + j]);
                   }
                 });
}

using ScanLoop = void (*)(Pacer&, Columns, const std::byte* from, std::byte* to);

struct Scan {
  ScanLoop (*choose)(DType);
  bool exclusive = false;
  bool reverse = false;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("axis", c.shape(1), 0));
    c.SetOutput(0, shape);
    TENON_ASSIGN_OR_RETURN(const int64_t given, c.ReadInt(1));
    TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, shape.rank()));
    if (!c.NeedsKernel()) return absl::OkStatus();

    const int64_t inner = shape.Product(axis + 1, shape.rank());
    const Columns all{std::min(inner, Columns::kMaxWidth), shape[axis], reverse ? -inner : inner,
                      exclusive};
    const int64_t bands = CeilDiv(inner, all.width);
    return c.Run([=, loop = choose(c.input_type(0)), tasks = shape.Product(0, axis) * bands,
                  first_row = reverse ? all.length - 1 : 0,
                  bytes = SizeOf(c.input_type(0))](const RunContext& io) {
      const double nanos = static_cast<double>(all.length * CeilDiv(all.width, 4));
      io.ParallelFor(tasks, nanos, [&](int64_t task, int64_t end, int) {
        Pacer pacer(io);
        for (int64_t outer = task / bands, band = task % bands; task < end; ++outer, band = 0) {
          for (; band < bands && task < end; ++band, ++task) {
            Columns some = all;
            some.width = std::min(all.width, inner - band * all.width);
            const int64_t first = (outer * all.length + first_row) * inner + band * all.width;
            loop(pacer, some, io.in(0) + first * bytes, io.out(0) + first * bytes);
          }
        }
      });
    });
  }
};

template <TypeSet kTypes, typename F>
void AddScan(OpRegistry& ops, std::string_view name) {
  const auto choose = [](DType dtype) {
    ScanLoop loop = nullptr;
    VisitType<kTypes>(dtype, [&]<typename T>() {
      loop = &ScanColumns<F, T>;
      return absl::OkStatus();
    }).IgnoreError();
    return loop;
  };
  ops.Add(name, "T, const index -> T", Scan{choose})
      .Where("T", kTypes)
      .Attr("exclusive", &Scan::exclusive)
      .Attr("reverse", &Scan::reverse);
}

}  // namespace

void RegisterScans(OpRegistry& ops) {
  AddScan<kNumberTypes, Sum>(ops, "Cumsum");
  AddScan<kNumberTypes, Product>(ops, "Cumprod");
  AddScan<kFloatTypes, LogSumExp>(ops, "CumulativeLogsumexp");
}

}  // namespace tenon
