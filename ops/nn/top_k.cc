// Ops that rank the elements of each row.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/nn/nn_ops.h"
#include "ops/operands.h"
#include "ops/simd/float_function.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr int64_t kMaxLength = std::numeric_limits<int32_t>::max();

// An element as one integer, which is larger if its value is, or else if its index is lower. NaN is
// above every number. All element types share the code that sorts these two.
template <typename T>
using Rank = std::conditional_t<(sizeof(T) > 4), __uint128_t, uint64_t>;

template <typename T>
Rank<T> RankOf(T element, int64_t index) {
  using Bits = std::conditional_t<(sizeof(T) > 4), uint64_t, uint32_t>;
  constexpr Bits kTop = Bits{1} << (8 * sizeof(Bits) - 1);
  Bits key;
  if constexpr (std::integral<T>) {
    key = static_cast<Bits>(element) ^ (std::is_signed_v<T> ? kTop : 0);
  } else {
    const auto value = static_cast<ComputeType<T>>(element);
    const auto bits = std::bit_cast<Bits>(value);
    key = std::isnan(value) ? ~Bits{0} : bits > kTop ? ~bits : bits | kTop;
  }
  return Rank<T>{key} << 32 | static_cast<uint32_t>(~index);
}

uint32_t IndexOf(auto rank) { return ~static_cast<uint32_t>(rank); }

// Calls `arrange` with the falling order. Only many ranks are worth pacing each comparison for.
template <typename Arrange>
void WithFallingOrder(Pacer& pacer, int64_t count, const Arrange& arrange) {
  constexpr int64_t kMostUnpaced = 1 << 18;
  if (count > kMostUnpaced) return arrange(pacer.Paced(std::greater()));
  pacer.Spend(count, 10);
  arrange(std::greater());
}

// Moves the `k` highest of `count` ranks to the front, with the lowest of them last.
template <typename R>
[[gnu::noinline]] void KeepHighest(Pacer& pacer, R* ranks, int64_t count, int64_t k) {
  WithFallingOrder(pacer, count, [=](auto order) {
    std::nth_element(ranks, ranks + k - 1, ranks + count, order);
  });
}

template <typename R>
[[gnu::noinline]] void SortDown(Pacer& pacer, R* ranks, int64_t count) {
  WithFallingOrder(pacer, count, [=](auto order) { std::sort(ranks, ranks + count, order); });
}

// Picks the `k` largest elements of rows. Most of a long row is passed over a group at a time,
// since nothing there beats the k-th largest so far.
struct Selection {
  static constexpr int64_t kGroup = 16;

  // The ranks that Pick needs room for.
  int64_t room() const { return std::min(length, 2 * k + 2 * kGroup); }

  // Leaves them as KeepHighest does.
  template <typename T>
  void Pick(Pacer& pacer, const T* row, Rank<T>* ranks) const {
    if constexpr (std::same_as<T, float>) {
      if (k == 1) {  // This passes over NaN, whose place TensorFlow leaves open.
        ranks[0] = RankOf(T{}, find_largest(row, length));
        return;
      }
    }
    int64_t count = std::min(length, k + kGroup);
    for (int64_t i = 0; i < count; ++i) ranks[i] = RankOf(row[i], i);
    for (int64_t next = count;;) {
      KeepHighest(pacer, ranks, count, k);
      if (count = k; next == length) return;
      const auto bar = static_cast<ComputeType<T>>(row[IndexOf(ranks[k - 1])]);
      const auto may_beat = [&](int64_t i) {
        return !(static_cast<ComputeType<T>>(row[i]) <= bar);
      };
      while (next < length && count + std::min(kGroup, length - next) <= room()) {
        const int64_t end = std::min(length, next + kGroup);
        int any = end - next < kGroup;
        if (any == 0) {
          for (int64_t i = 0; i < kGroup; ++i) any |= may_beat(next + i);
        }
        for (int64_t i = next; any != 0 && i < end; ++i) {
          ranks[count] = RankOf(row[i], i);
          count += may_beat(i);
        }
        next = end;
      }
    }
  }

  // Ends a Prepare. `finish(io, row number, row, ranks)` writes the results of one row.
  template <typename Finish>
  absl::Status Run(PrepareContext& c, Finish finish) const {
    const int64_t rows = c.shape(0).num_elements() / length;
    return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
      c.SetScratch((rows > 1 ? c.threads() : 1) * room() * sizeof(Rank<T>));
      return c.Run([*this, rows, finish](const RunContext& io) {
        const auto nanos = static_cast<double>(length + 200 * k) / 4;
        io.ParallelFor(rows, nanos, [&](int64_t row, int64_t end, int worker) {
          Rank<T>* ranks = io.scratch<Rank<T>>() + worker * room();
          Pacer pacer(io);
          for (; row < end; ++row) {
            Pick(pacer, io.in<T>(0) + row * length, ranks);
            if (sorts) SortDown(pacer, ranks, k - 1);
            finish(io, row, io.in<T>(0) + row * length, ranks);
          }
        });
      });
    });
  }

  int64_t length;
  int64_t k;
  bool sorts = false;
  simd::FindExtreme find_largest = simd::ExtremeFinder(/*largest=*/true);
};

absl::Status CheckLength(const Shape& input, int64_t least, int64_t most = kMaxLength) {
  if (!IsKnown(input.back()) || (input.back() >= least && input.back() <= most)) {
    return absl::OkStatus();
  }
  return InvalidArgument("the rows of ", input, " must have ", least, " to ", most, " elements");
}

// The results are sorted even if `sorted` does not ask for it.
struct TopK {
  int64_t k = 0;  // Of the older op, which has no operand for it.

  absl::Status Prepare(PrepareContext& c) const {
    Shape shape = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasAxes("input", shape));
    const auto set_outputs = [&](int64_t size) {
      shape[shape.rank() - 1] = size;
      c.SetOutput(0, shape);
      c.SetOutput(1, shape);
    };
    set_outputs(kUnknownSize);
    int64_t count = k;
    if (c.num_inputs() == 2) {
      TENON_RETURN_IF_ERROR(CheckRank("k", c.shape(1), 0));
      TENON_ASSIGN_OR_RETURN(count, c.ReadInt(1));
    }
    if (count < 0) return InvalidArgument("k ", count, " is negative");
    const DType index_type = c.output_type(1);
    TENON_RETURN_IF_ERROR(CheckLength(
        c.shape(0), count,
        index_type == DType::kInt16 ? std::numeric_limits<int16_t>::max() : kMaxLength));
    set_outputs(count);
    if (!c.NeedsKernel()) return absl::OkStatus();

    const auto finish = [=]<typename T>(const RunContext& io, int64_t row, const T* in,
                                        auto* ranks) {
      for (int64_t i = 0, at = row * count; i < count; ++i, ++at) {
        const uint32_t index = IndexOf(ranks[i]);
        io.out<T>(0)[at] = in[index];
        if (index_type == DType::kInt16) io.out<int16_t>(1)[at] = static_cast<int16_t>(index);
        if (index_type == DType::kInt32) io.out<int32_t>(1)[at] = static_cast<int32_t>(index);
        if (index_type == DType::kInt64) io.out<int64_t>(1)[at] = index;
      }
    };
    return Selection{c.shape(0).back(), count, /*sorts=*/true}.Run(c, finish);
  }
};

// Exact, as it is on TensorFlow's CPU.
struct ApproxTopK {
  int64_t k = 0;
  int64_t reduction_dimension = -1;
  bool is_max_k = true;

  absl::Status Prepare(PrepareContext& c) const {
    if (is_max_k && (reduction_dimension == -1 || reduction_dimension == c.shape(0).rank() - 1))
      return TopK{k}.Prepare(c);
    return Unimplemented("anything but the largest elements along the last axis");
  }
};

struct NthElement {
  bool reverse = false;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasAxes("input", input));
    TENON_RETURN_IF_ERROR(CheckRank("n", c.shape(1), 0));
    c.SetOutput(0, input.Slice(0, input.rank() - 1));
    TENON_ASSIGN_OR_RETURN(const int64_t n, c.ReadInt(1));
    if (n < 0) return InvalidArgument("n ", n, " is negative");
    TENON_RETURN_IF_ERROR(CheckLength(input, n + 1));
    if (!c.NeedsKernel()) return absl::OkStatus();
    const int64_t k = reverse ? n + 1 : input.back() - n;
    return Selection{input.back(), k}.Run(
        c, [k]<typename T>(const RunContext& io, int64_t row, const T* in, auto* ranks) {
          io.out<T>(0)[row] = in[IndexOf(ranks[k - 1])];
        });
  }
};

// False if the target is out of range, or if a prediction is not finite.
bool IsInTopK(std::span<const float> predictions, int64_t target, int64_t k) {
  if (target < 0 || target >= std::ssize(predictions)) return false;
  const float bar = predictions[target];
  constexpr size_t kChunk = 64;  // The loop over one has no exit, so that it vectorizes.
  int32_t better = 0;
  for (size_t first = 0; first < predictions.size(); first += kChunk) {
    int32_t bad = 0;
    for (const float prediction :
         predictions.subspan(first, std::min(kChunk, predictions.size() - first))) {
      better += prediction > bar;
      bad |= !std::isfinite(prediction);
    }
    if (bad != 0 || better >= k) return false;
  }
  return true;
}

struct InTopK {
  int64_t k = 0;  // Of the older op, which has no operand for it.

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& predictions = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("predictions", predictions, 2));
    TENON_RETURN_IF_ERROR(CheckLength(predictions, 0));
    if (!MayBeEqual(c.shape(1), {predictions[0]})) {
      return InvalidArgument("targets ", c.shape(1), " do not match the rows of ", predictions);
    }
    const bool has_operand = c.num_inputs() == 3;
    if (has_operand) TENON_RETURN_IF_ERROR(CheckRank("k", c.shape(2), 0));
    c.SetOutput(0, MergeShapes(c.shape(1), {predictions[0]}));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([has_operand, k = k, dtype = c.input_type(1), rows = predictions[0],
                  length = predictions[1]](const RunContext& io) {
      const int64_t count = has_operand ? IndexAt(dtype, io.in(2), 0) : k;
      io.ParallelFor(rows, static_cast<double>(length) / 4, [&](int64_t row, int64_t end, int) {
        for (; row < end; ++row) {
          io.out<bool>(0)[row] = IsInTopK(std::span(io.in<float>(0) + row * length, length),
                                          IndexAt(dtype, io.in(1), row), count);
        }
      });
    });
  }
};

}  // namespace

void RegisterTopKOps(OpRegistry& ops) {
  ops.Add("TopK", "T -> values: T, indices: int32", TopK{})
      .Where("T", kRealTypes)
      .Attr("k", &TopK::k)
      .Required();
  ops.Add("TopKV2", "T, const Tk -> values: T, indices: index_type=int32", TopK{})
      .Where("T", kRealTypes)
      .Where("Tk", kGatherIndexTypes)
      .Where("index_type", kGatherIndexTypes);
  ops.Add("ApproxTopK", "T -> values: T, indices: int32", ApproxTopK{})
      .Where("T", kFloatTypes)
      .Attr("k", &ApproxTopK::k)
      .Required()
      .Attr("reduction_dimension", &ApproxTopK::reduction_dimension)
      .Attr("is_max_k", &ApproxTopK::is_max_k);
  ops.Add("NthElement", "T, const int32 -> T", NthElement{})
      .Where("T", kRealTypes)
      .Attr("reverse", &NthElement::reverse);
  ops.Add("InTopK", "float32, index -> bool", InTopK{}).Attr("k", &InTopK::k).Required();
  ops.Add("InTopKV2", "float32, T, T -> bool", InTopK{}).Where("T", kIndexTypes);
}

}  // namespace tenon
