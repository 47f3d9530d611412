// The scatter half of the engine in gather.h.
#include <algorithm>
#include <cstring>
#include <limits>

#include "ops/engines/block_copy.h"
#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/strided_copy.h"

namespace tenon {
namespace {

// Some columns of every update and of the table. Sizes count elements.
struct Band {
  const std::byte* updates;
  std::span<const int64_t> rows;
  std::byte* table;
  int64_t width;
  int64_t row_elements;
  int64_t step;  // From one element of the updates to the next.
};

template <Update kUpdate, typename T>
auto Combined(T a, T b) {
  if constexpr (std::same_as<T, bool>) {
    return a || b;
  } else if constexpr (kUpdate == Update::kAdd) {
    return Wrapping(a) + Wrapping(b);
  } else if constexpr (kUpdate == Update::kSub) {
    return Wrapping(a) - Wrapping(b);
  } else if constexpr (kUpdate == Update::kMul) {
    return Wrapping(a) * Wrapping(b);
  } else if constexpr (kUpdate == Update::kDiv && std::signed_integral<T>) {
    return static_cast<T>(b == -1 ? -Wrapping(a) : a / b);  // The CPU would trap on the lowest.
  } else if constexpr (kUpdate == Update::kDiv) {
    return a / b;
  } else {
    return kUpdate == Update::kMin ? std::min(a, b) : std::max(a, b);
  }
}

template <Update kUpdate, typename T>
void CombineBand(const Band& band) {
  const auto fold = [](T update, T& element) {
    using Wide = ComputeType<T>;
    element =
        static_cast<T>(Combined<kUpdate>(static_cast<Wide>(element), static_cast<Wide>(update)));
  };
  const auto [updates, rows, table, width, row_elements, step] = band;
  if (row_elements == 1) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (rows[i] == kNoRow) continue;
      fold(reinterpret_cast<const T*>(updates)[i * step], reinterpret_cast<T*>(table)[rows[i]]);
    }
    return;
  }
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] == kNoRow) continue;
    const T* __restrict update = reinterpret_cast<const T*>(updates) + i * row_elements * step;
    T* __restrict row = reinterpret_cast<T*>(table) + rows[i] * row_elements;
    for (int64_t j = 0; j < width; ++j) fold(update[j * step], row[j]);
  }
}

void ReplaceBand(const Band& band, int64_t element_bytes) {
  const int64_t row_bytes = band.row_elements * element_bytes;
  const int64_t copies = band.step == 0 ? band.width : 1;
  WithCopier(band.width / copies * element_bytes, [&, band](auto copy) {
    for (int64_t i = 0; i < std::ssize(band.rows); ++i) {
      if (band.rows[i] == kNoRow) continue;
      std::byte* row = band.table + band.rows[i] * row_bytes;
      if (band.step != 0) {
        copy(band.updates + i * row_bytes, row);
      } else {
        for (int64_t j = 0; j < copies; ++j) copy(band.updates, row + j * copy.bytes);
      }
    }
  });
}

template <Update kUpdate>
void CombineBand(const Band& band, DType dtype) {
  VisitType<TypesOf(kUpdate)>(dtype, [&]<typename T>() {
    CombineBand<kUpdate, T>(band);
    return absl::OkStatus();
  }).IgnoreError();
}

void UpdateBand(const Band& band, DType dtype, Update update) {
  switch (update) {
    case Update::kReplace:
      return ReplaceBand(band, SizeOf(dtype));
    case Update::kAdd:
      return CombineBand<Update::kAdd>(band, dtype);
    case Update::kSub:
      return CombineBand<Update::kSub>(band, dtype);
    case Update::kMul:
      return CombineBand<Update::kMul>(band, dtype);
    case Update::kDiv:
      return CombineBand<Update::kDiv>(band, dtype);
    case Update::kMin:
      return CombineBand<Update::kMin>(band, dtype);
    case Update::kMax:
      return CombineBand<Update::kMax>(band, dtype);
  }
}

}  // namespace

Element StartOf(Update update, DType dtype) {
  Element element;
  VisitType<kNumberTypes>(dtype, [&]<typename T>() {
    auto value = static_cast<T>(update == Update::kMul || update == Update::kDiv ? 1 : 0);
    if constexpr (!Complex<T>) {
      if (update == Update::kMin) value = Eigen::NumTraits<T>::highest();
      if (update == Update::kMax) value = Eigen::NumTraits<T>::lowest();
    }
    std::memcpy(element.bytes, &value, sizeof value);
    return absl::OkStatus();
  }).IgnoreError();
  return element;
}

void Scatter::Run(const Parallelism& threads, const std::byte* updates,
                  std::span<const int64_t> rows, std::byte* table) const {
  if (rows.empty() || row_elements == 0) return;
  // Threads share out the columns, since rows may repeat. A band is many cache lines wide.
  constexpr int64_t kBand = 256;
  const auto element_bytes = static_cast<int64_t>(SizeOf(dtype));
  const int64_t step = one_update ? 0 : 1;
  const auto update_bands = [&](int64_t begin, int64_t end, int) {
    const int64_t first = begin * kBand;
    UpdateBand({updates + first * step * element_bytes, rows, table + first * element_bytes,
                std::min(end * kBand, row_elements) - first, row_elements, step},
               dtype, update);
  };
  threads.ParallelFor((row_elements + kBand - 1) / kBand,
                      CopyNanos(std::ssize(rows), kBand * element_bytes), update_bands);
}

}  // namespace tenon
