// Ops that look at every element, and whose result's size depends on what they find.
#include <algorithm>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "ops/array/array_ops.h"
#include "ops/engines/scalar.h"
#include "ops/engines/scratch.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr TypeSet kConditionTypes = kNumberTypes | TypeSet{DType::kBool};
constexpr TypeSet kUniqueTypes = kDataTypes - kComplexTypes;

absl::Status Where(ComputeContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = input.shape();
  const int rank = shape.rank();
  return VisitType<kConditionTypes>(input.dtype(), [&]<typename T>() -> absl::Status {
    const std::span<const T> values = input.values<T>();
    const auto is_set = [](const T& value) { return value != T{}; };
    const int64_t count = std::ranges::count_if(values, is_set);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {count, rank}));
    int64_t* out = result->mutable_data<int64_t>();
    int64_t position[Shape::kMaxRank] = {};
    for (const T& value : values) {
      if (is_set(value)) out = std::copy_n(position, rank, out);
      for (int axis = rank - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) {
        position[axis] = 0;
      }
    }
    return absl::OkStatus();
  });
}

absl::Status WhereShape(PrepareContext& c) {
  c.SetOutput(0, {kUnknownSize, c.shape(0).rank()});
  return absl::OkStatus();
}

// What an element is compared by. Few types, since each costs a hash map's code.
template <typename T>
auto KeyOf(T value) {
  if constexpr (std::integral<T>) {
    return static_cast<int64_t>(value);
  } else if constexpr (std::same_as<T, std::string_view>) {
    return value;
  } else {
    return static_cast<double>(value);
  }
}

// Numbers each value by its first appearance, and gives how many differ. Every NaN is distinct.
template <typename T>
absl::StatusOr<int64_t> NumberValues(std::span<const T> values, std::span<int64_t> numbers,
                                     Allocator* allocator) {
  using Key = decltype(KeyOf(T{}));
  absl::flat_hash_map<Key, int64_t> seen;
  Reservation slots;
  int64_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Key key = KeyOf(values[i]);
    numbers[i] = IsNan(key) ? count : seen.try_emplace(key, count).first->second;
    if (numbers[i] < count) continue;
    ++count;
    TENON_RETURN_IF_ERROR(
        slots.GrowTo(seen.capacity() * sizeof(std::pair<Key, int64_t>), allocator));
  }
  return count;
}

absl::Status SetIndexOutput(ComputeContext& c, int output, std::span<const int64_t> values) {
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(output, {std::ssize(values)}));
  if (result->dtype() == DType::kInt32) {
    std::ranges::copy(values, result->mutable_data<int32_t>());
  } else {
    std::ranges::copy(values, result->mutable_data<int64_t>());
  }
  return absl::OkStatus();
}

absl::Status Unique(ComputeContext& c) {
  const Tensor& input = c.input(0);
  TENON_RETURN_IF_ERROR(CheckRank("x", input.shape(), 1));
  if (input.num_elements() > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("x has more elements than an int32 can count");
  }
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto numbers, room.Allocate(input.num_elements(), c.allocator()));
  int64_t count = 0;
  TENON_RETURN_IF_ERROR(VisitType<kUniqueTypes>(input.dtype(), [&]<typename T>() -> absl::Status {
    TENON_ASSIGN_OR_RETURN(count, NumberValues(input.values<T>(), numbers, c.allocator()));
    TENON_ASSIGN_OR_RETURN(Tensor* const distinct, c.AllocateOutput(0, {count}));
    for (int64_t i = std::ssize(numbers) - 1; i >= 0; --i) {  // The first of 0 and -0 stays.
      distinct->mutable_data<T>()[numbers[i]] = input.data<T>()[i];
    }
    return absl::OkStatus();
  }));
  TENON_RETURN_IF_ERROR(SetIndexOutput(c, 1, numbers));
  if (c.num_outputs() == 2) return absl::OkStatus();

  Scratch<int64_t> more_room;
  TENON_ASSIGN_OR_RETURN(const auto counts, more_room.Allocate(count, c.allocator()));
  std::ranges::fill(counts, 0);
  for (int64_t number : numbers) ++counts[number];
  return SetIndexOutput(c, 2, counts);
}

absl::Status UniqueShapes(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("x", c.shape(0), 1));
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, i == 1 ? c.shape(0) : UnknownSizes(1));
  return absl::OkStatus();
}

}  // namespace

void RegisterSearchOps(OpRegistry& ops) {
  ops.Add("Where", "T -> int64", Where, WhereShape).Where("T", kConditionTypes);
  ops.Add("Unique", "T -> T, index", Unique, UniqueShapes).Where("T", kUniqueTypes);
  ops.Add("UniqueWithCounts", "T -> T, index, index", Unique, UniqueShapes)
      .Where("T", kUniqueTypes);
}

}  // namespace tenon
