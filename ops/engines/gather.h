// The engine of gathers and scatters. Both see a tensor as a table of equal rows of bytes, and
// both check every index before they move anything.
#ifndef TENON_OPS_ENGINES_GATHER_H_
#define TENON_OPS_ENGINES_GATHER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "tenon/op_context.h"

namespace tenon {

inline constexpr TypeSet kGatherIndexTypes = kIndexTypes | TypeSet{DType::kInt16};

enum class BadIndices : uint8_t { kRefuse, kIgnore, kIgnoreNegative };
inline constexpr std::pair<std::string_view, BadIndices> kBadIndicesPolicies[] = {
    {"DEFAULT", BadIndices::kRefuse},
    {"ERROR", BadIndices::kRefuse},
    {"IGNORE", BadIndices::kIgnore},
    {"", BadIndices::kRefuse}};

// Stands for an index that was out of range, and ignored.
inline constexpr int64_t kNoRow = -1;

// Whether `index` is in [0, limit).
constexpr bool IsBelow(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

// Asks for the start of a row that is about to be read. The CPU follows a long one by itself.
inline void PrefetchRow(const std::byte* row, int64_t bytes) {
  __builtin_prefetch(row);
  if (bytes > 64) __builtin_prefetch(row + 64);
}

// Turns indices into the numbers of rows.
class RowFinder {
 public:
  // There are `count` indices, each with a coordinate of type `dtype` for every one of `limits`:
  // the sizes of the axes that they index.
  RowFinder(DType dtype, int64_t count, Shape limits, BadIndices policy = BadIndices::kRefuse)
      : limits_(std::move(limits)), count_(count), dtype_(dtype), policy_(policy) {}

  size_t scratch_bytes() const { return IndicesAreRows() ? 0 : count_ * sizeof(int64_t); }

  // The rows lie in `indices` or in `scratch`.
  absl::StatusOr<std::span<const int64_t>> Find(const std::byte* indices, int64_t* scratch) const;

 private:
  bool IndicesAreRows() const {
    return dtype_ == DType::kInt64 && limits_.rank() == 1 && policy_ == BadIndices::kRefuse;
  }
  template <typename Index>
  absl::StatusOr<std::span<const int64_t>> FindAs(const Index* indices, int64_t* scratch) const;

  Shape limits_;
  int64_t count_;
  DType dtype_;
  BadIndices policy_;
};

// The error for entry `position` of some indices.
[[gnu::cold]] absl::Status IndexOutOfRange(int64_t position, int64_t index, int64_t limit);

// Picks rows from each of `batches * tables` tables that lie end to end. Each batch has its own
// part of the row numbers, which its tables share.
struct Gather {
  int64_t batches = 1;
  int64_t tables = 1;
  int64_t table_rows = 0;
  int64_t row_bytes = 0;

  // kNoRow gives a row of zeros.
  void Run(const Parallelism& threads, const std::byte* from, std::span<const int64_t> rows,
           std::byte* to) const;
};

// What an update does to an element. Integers wrap around, and must not be divided by zero.
enum class Update : uint8_t { kReplace, kAdd, kSub, kMul, kDiv, kMin, kMax };

constexpr TypeSet TypesOf(Update update) {
  if (update == Update::kReplace) return kDataTypes;
  if (update == Update::kAdd) return kNumberTypes | TypeSet{DType::kBool};
  return update == Update::kMin || update == Update::kMax ? kRealTypes : kNumberTypes;
}

// One element of any type.
struct Element {
  alignas(8) std::byte bytes[16] = {};
};

// The number that a series of updates starts from: 0, 1, or the finite extreme.
Element StartOf(Update update, DType dtype);

// Applies updates to rows in order, so that the outcome is the same on any number of threads.
struct Scatter {
  DType dtype = DType::kInvalid;
  int64_t row_elements = 0;
  bool one_update = false;           // A single element updates everything.
  Update update = Update::kReplace;  // It must take `dtype`.

  // kNoRow skips its update.
  void Run(const Parallelism& threads, const std::byte* updates, std::span<const int64_t> rows,
           std::byte* table) const;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_GATHER_H_
