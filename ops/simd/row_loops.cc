// The float32 loops that reduce rows or columns, and the softmaxes. The order of a reduction's
// operations depends on its length alone.
#include <algorithm>
#include <limits>

#include "ops/simd/float_function.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/row_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using enum FloatFunction;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
constexpr int64_t kLanes = hn::MaxLanes(D());
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// No accumulator takes more terms than this. Longer reductions are split in halves, so that their
// rounding error grows with the logarithm of their length.
constexpr int64_t kMaxChain = 32;

// Each reducer has the value of an empty reduction, and a way to join two vectors.
struct Adder {
  static constexpr float kEmpty = 0;
  template <class W>
  static HWY_INLINE W Join(W a, W b) {
    return hn::Add(a, b);
  }
};
struct Multiplier {
  static constexpr float kEmpty = 1;
  template <class W>
  static HWY_INLINE W Join(W a, W b) {
    return hn::Mul(a, b);
  }
};
template <bool kLargest>
struct Extreme {
  static constexpr float kEmpty = kLargest ? -kInfinity : kInfinity;
  template <class W>
  static HWY_INLINE W Join(W a, W b) {
    return kLargest ? Maximum(a, b) : Minimum(a, b);
  }
};
template <bool kLargest>
struct ExtremeNumber {  // Passes over NaNs, and is quicker for it.
  static constexpr float kEmpty = Extreme<kLargest>::kEmpty;
  template <class W>
  static HWY_INLINE W Join(W a, W b) {
    return kLargest ? AtLeast(a, b) : AtMost(a, b);
  }
};

template <class R, class Tag>
HWY_INLINE float JoinLanes(Tag /*d*/, hn::Vec<Tag> v) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::GetLane(v);
  } else {
    const hn::Half<Tag> half;
    return JoinLanes<R>(half, R::Join(LowerHalf(half, v), UpperHalf(half, v)));
  }
}

// What a row's reducer makes of the elements before it joins them.
struct Unchanged {
  HWY_INLINE V operator()(V x) const { return x; }
};
struct SquaredDistance {
  HWY_INLINE V operator()(V x) const {
    const V distance = hn::Sub(x, hn::Set(D(), center));
    return hn::Mul(distance, distance);
  }
  float center;
};

HWY_INLINE V FirstOr(float filler, V v, int64_t count) {
  return hn::IfThenElse(hn::FirstN(D(), count), v, hn::Set(D(), filler));
}

template <class R, class Term>
HWY_INLINE V ReduceShortRow(const float* x, int64_t count, Term term) {
  const D d;
  V a = hn::Set(d, R::kEmpty);
  if (count >= 4 * kLanes) {
    V b = a;
    V c = a;
    V e = a;
    HWY_UNROLL(1)
    for (; count >= 4 * kLanes; count -= 4 * kLanes, x += 4 * kLanes) {
      a = R::Join(a, term(hn::LoadU(d, x)));
      b = R::Join(b, term(hn::LoadU(d, x + kLanes)));
      c = R::Join(c, term(hn::LoadU(d, x + 2 * kLanes)));
      e = R::Join(e, term(hn::LoadU(d, x + 3 * kLanes)));
    }
    a = R::Join(R::Join(a, b), R::Join(c, e));
  }
  HWY_UNROLL(1)
  for (; count >= kLanes; count -= kLanes, x += kLanes) a = R::Join(a, term(hn::LoadU(d, x)));
  return count > 0 ? R::Join(a, FirstOr(R::kEmpty, term(LoadFirst(d, x, count)), count)) : a;
}

constexpr int64_t kShortRow = 4 * kLanes * kMaxChain;

// Where a row longer than kShortRow is split.
constexpr int64_t FirstHalf(int64_t count) { return (count / kShortRow + 1) / 2 * kShortRow; }

template <class R, class Term>
HWY_NOINLINE float ReduceLongRow(const float* x, int64_t count, Term term) {
  if (count <= kShortRow) return JoinLanes<R>(D(), ReduceShortRow<R>(x, count, term));
  const int64_t half = FirstHalf(count);
  return hn::GetLane(R::Join(hn::Set(D(), ReduceLongRow<R>(x, half, term)),
                             hn::Set(D(), ReduceLongRow<R>(x + half, count - half, term))));
}

template <class R, class Term = Unchanged>
HWY_INLINE float ReduceRow(const float* x, int64_t count, Term term = {}) {
  return count <= kShortRow ? JoinLanes<R>(D(), ReduceShortRow<R>(x, count, term))
                            : ReduceLongRow<R>(x, count, term);
}

HWY_INLINE const float* RowOf(const Block& block, int64_t row) {
  return static_cast<const float*>(block.in[0].data) + row * block.in[0].row_stride;
}
HWY_INLINE float* ResultRowOf(const Block& block, int64_t row) {
  return static_cast<float*>(block.out) + row * block.out_stride;
}

template <class R, bool kAverage = false>
const char* ReduceRows(const Block& block) {
  for (int64_t row = 0; row < block.rows; ++row) {
    const float result = ReduceRow<R>(RowOf(block, row), block.columns);
    *ResultRowOf(block, row) = kAverage ? result / static_cast<float>(block.columns) : result;
  }
  return nullptr;
}

const char* MeanSquaredDifferences(const Block& block) {
  const auto* centers = static_cast<const float*>(block.in[1].data);
  for (int64_t row = 0; row < block.rows; ++row) {
    const SquaredDistance term{centers[row * block.in[1].row_stride]};
    *ResultRowOf(block, row) = ReduceRow<Adder>(RowOf(block, row), block.columns, term) /
                               static_cast<float>(block.columns);
  }
  return nullptr;
}

constexpr int64_t kStripColumns = 256;

// Reduces at most kStripColumns columns into `out`, which has room for whole vectors.
template <class R>
void ReduceStrip(const float* x, int64_t rows, int64_t stride, int64_t columns, float* out) {
  const D d;
  if (rows > kMaxChain) {
    const int64_t half = rows / 2;
    HWY_ALIGN float rest[kStripColumns];
    ReduceStrip<R>(x, half, stride, columns, out);
    ReduceStrip<R>(x + half * stride, rows - half, stride, columns, rest);
    for (int64_t i = 0; i < columns; i += kLanes) {
      hn::Store(R::Join(hn::Load(d, out + i), hn::Load(d, rest + i)), d, out + i);
    }
    return;
  }
  // Going over narrow rows several times hides from the CPU that they are one stream.
  if (stride == columns && columns > kLanes) {
    const auto next = reinterpret_cast<uintptr_t>(x + rows * stride);
    for (uintptr_t at = 0; at < rows * stride * sizeof(float); at += 64) {
      __builtin_prefetch(
          reinterpret_cast<const void*>(next + at));  // NOLINT(performance-no-int-to-ptr)
    }
  }
  for (int64_t i = 0; i < columns; i += kLanes) {
    const int64_t count = std::min(kLanes, columns - i);
    V even = hn::Set(d, R::kEmpty);
    V odd = even;
    int64_t row = 0;
    for (; row + 1 < rows; row += 2) {
      even = R::Join(even, LoadFirst(d, x + row * stride + i, count));
      odd = R::Join(odd, LoadFirst(d, x + (row + 1) * stride + i, count));
    }
    if (row < rows) even = R::Join(even, LoadFirst(d, x + row * stride + i, count));
    hn::Store(R::Join(even, odd), d, out + i);
  }
}

template <class R, bool kAverage = false>
const char* ReduceColumns(const Block& block) {
  const D d;
  const V rows = hn::Set(d, static_cast<float>(block.rows));
  HWY_ALIGN float strip[kStripColumns];
  for (int64_t first = 0; first < block.columns; first += kStripColumns) {
    const int64_t columns = std::min(kStripColumns, block.columns - first);
    ReduceStrip<R>(RowOf(block, 0) + first, block.rows, block.in[0].row_stride, columns, strip);
    for (int64_t i = 0; i < columns; i += kLanes) {
      const V result = hn::Load(d, strip + i);
      StoreFirst(kAverage ? hn::Div(result, rows) : result, d, ResultRowOf(block, 0) + first + i,
                 std::min(kLanes, columns - i));
    }
  }
  return nullptr;
}

// The sum of e^(x - shift). If kKeep, the terms go to `out`.
template <bool kKeep>
HWY_INLINE float SumExponentials(const float* x, int64_t count, float shift, float* out) {
  const D d;
  const V shifts = hn::Set(d, shift);
  double total = 0;
  for (int64_t i = 0; i < count;) {
    V sum = hn::Zero(d);
    const int64_t end = std::min(count, i + kShortRow);
    for (; i + kLanes <= end; i += kLanes) {
      const V term = Exp(d, hn::Sub(hn::LoadU(d, x + i), shifts));
      if constexpr (kKeep) hn::StoreU(term, d, out + i);
      sum = hn::Add(sum, term);
    }
    if (i < end) {
      const V term =
          Exp(d, hn::Sub(FirstOr(-kInfinity, LoadFirst(d, x + i, end - i), end - i), shifts));
      if constexpr (kKeep) StoreFirst(term, d, out + i, end - i);
      sum = hn::Add(sum, term);
      i = end;
    }
    total += JoinLanes<Adder>(d, sum);
  }
  return static_cast<float>(total);
}

// A row that fits one vector stays in it, as gates and small classifiers do.
template <bool kLogarithm>
const char* SoftmaxShortRows(const Block& block) {
  const D d;
  const int64_t count = block.columns;
  for (int64_t row = 0; row < block.rows; ++row) {
    const V x = FirstOr(-kInfinity, LoadFirst(d, RowOf(block, row), count), count);
    const V shifted = hn::Sub(x, hn::Set(d, JoinLanes<ExtremeNumber<true>>(d, x)));
    const V terms = Exp(d, shifted);
    const V sum = hn::Set(d, JoinLanes<Adder>(d, terms));
    StoreFirst(kLogarithm ? hn::Sub(shifted, Log(d, sum)) : hn::Div(terms, sum), d,
               ResultRowOf(block, row), count);
  }
  return nullptr;
}

// Each step is done for several rows before the next, so that their latencies overlap.
template <bool kLogarithm>
const char* SoftmaxRows(const Block& block) {
  constexpr int64_t kGroup = 4;
  const D d;
  const int64_t count = block.columns;
  if (count <= kLanes) return SoftmaxShortRows<kLogarithm>(block);
  for (int64_t first = 0; first < block.rows; first += kGroup) {
    const int64_t rows = std::min(kGroup, block.rows - first);
    float largest[kGroup];
    float sums[kGroup];
    for (int64_t r = 0; r < rows; ++r) {
      largest[r] = ReduceRow<ExtremeNumber<true>>(RowOf(block, first + r), count);
    }
    for (int64_t r = 0; r < rows; ++r) {
      sums[r] = SumExponentials<!kLogarithm>(RowOf(block, first + r), count, largest[r],
                                             ResultRowOf(block, first + r));
    }
    for (int64_t r = 0; r < rows; ++r) {
      float* out = ResultRowOf(block, first + r);
      const float* in = kLogarithm ? RowOf(block, first + r) : out;
      const V shift = hn::Set(d, largest[r]);
      const V norm = kLogarithm ? Log(d, hn::Set(d, sums[r])) : hn::Set(d, 1 / sums[r]);
      const auto finish = [&](V x) HWY_ATTR {
        return kLogarithm ? hn::Sub(hn::Sub(x, shift), norm) : hn::Mul(x, norm);
      };
      int64_t i = 0;
      for (; i + kLanes <= count; i += kLanes) hn::StoreU(finish(hn::LoadU(d, in + i)), d, out + i);
      if (i < count) StoreFirst(finish(LoadFirst(d, in + i, count - i)), d, out + i, count - i);
    }
  }
  return nullptr;
}

template <bool kLargest>
int64_t Find(const float* x, int64_t count) {
  using R = ExtremeNumber<kLargest>;
  const D d;
  const float best = ReduceRow<R>(x, count);
  if (best == R::kEmpty) return 0;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, x + i), hn::Set(d, best)));
    if (lane >= 0) return i + lane;
  }
  return std::find(x + i, x + count - 1, best) - x;
}

}  // namespace

BlockLoop ReductionLoopOf(FloatFunction function, bool columns) {
  switch (function) {
    case kSum:
      return columns ? &ReduceColumns<Adder> : &ReduceRows<Adder>;
    case kMean:
      return columns ? &ReduceColumns<Adder, true> : &ReduceRows<Adder, true>;
    case kProd:
      return columns ? &ReduceColumns<Multiplier> : &ReduceRows<Multiplier>;
    case kMax:
      return columns ? &ReduceColumns<Extreme<true>> : &ReduceRows<Extreme<true>>;
    case kMin:
      return columns ? &ReduceColumns<Extreme<false>> : &ReduceRows<Extreme<false>>;
    default:
      return nullptr;
  }
}

BlockLoop RowLoopOf(FloatFunction function) {
  if (function == kMeanSquaredDifference) return &MeanSquaredDifferences;
  if (function == kSoftmax) return &SoftmaxRows<false>;
  if (function == kLogSoftmax) return &SoftmaxRows<true>;
  return ReductionLoopOf(function, false);
}

FindExtreme FinderOf(bool largest) { return largest ? &Find<true> : &Find<false>; }

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

BlockLoop RowLoop(FloatFunction function) { return TENON_SIMD_CHOOSE(RowLoopOf)(function); }

BlockLoop ColumnLoop(FloatFunction function) {
  return TENON_SIMD_CHOOSE(ReductionLoopOf)(function, true);
}

FindExtreme ExtremeFinder(bool largest) { return TENON_SIMD_CHOOSE(FinderOf)(largest); }

}  // namespace tenon::simd
#endif
