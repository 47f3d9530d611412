// Ops that find the distinct elements or slices of a tensor.
#include <algorithm>
#include <limits>

#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/engines/strided_copy.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "runtime/flat_map.h"

namespace tenon {
namespace {

constexpr TypeSet kUniqueTypes = kDataTypes - kComplexTypes;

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
                                     const ComputeContext& c) {
  Pacer pacer(c);
  using Key = decltype(KeyOf(T{}));
  FlatMap<Key, int64_t> seen;
  Reservation slots;
  int64_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Key key = KeyOf(values[i]);
    if constexpr (std::same_as<Key, std::string_view>) pacer.Spend(std::ssize(key), 0.1);
    pacer.Spend(1, 20);
    numbers[i] = IsNan(key) ? count : seen.try_emplace(key, count).first->second;
    if (numbers[i] < count) continue;
    ++count;
    TENON_RETURN_IF_ERROR(
        slots.GrowTo(seen.capacity() * sizeof(std::pair<Key, int64_t>), c.allocator()));
  }
  return count;
}

absl::StatusOr<int64_t> NumberElements(const Tensor& input, std::span<int64_t> numbers,
                                       const ComputeContext& c) {
  int64_t count = 0;
  TENON_RETURN_IF_ERROR(VisitType<kUniqueTypes>(input.dtype(), [&]<typename T>() -> absl::Status {
    TENON_ASSIGN_OR_RETURN(count, NumberValues(input.values<T>(), numbers, c));
    return absl::OkStatus();
  }));
  return count;
}

// The same for the slices along `axis`. A slice is known by the bytes of its elements' numbers.
absl::StatusOr<int64_t> NumberSlices(ComputeContext& c, int axis, std::span<int64_t> numbers) {
  const Tensor& input = c.input(0);
  const int64_t elements = input.num_elements();
  const int64_t count = std::ssize(numbers);
  if (elements == count) return NumberElements(input, numbers, c);
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto both, room.Allocate(2 * elements, c.allocator()));
  TENON_RETURN_IF_ERROR(NumberElements(input, both.first(elements), c).status());
  const int64_t inner = input.shape().Product(axis + 1, input.rank());
  const int64_t width = elements / count;
  StridedCopy by_slice(DType::kInt64);
  by_slice.AddAxis(inner, 1);
  by_slice.AddAxis(input.shape().Product(0, axis), count * inner);
  by_slice.AddAxis(count, inner);
  const std::span<std::byte> bytes = std::as_writable_bytes(both.last(elements));
  by_slice.Run(c, std::as_bytes(both).data(), bytes.data());
  Scratch<std::string_view> more_room;
  TENON_ASSIGN_OR_RETURN(const auto keys, more_room.Allocate(count, c.allocator()));
  for (int64_t i = 0; i < count; ++i) {
    keys[i] = {reinterpret_cast<const char*>(bytes.data()) + i * width * sizeof(int64_t),
               width * sizeof(int64_t)};
  }
  return NumberValues<std::string_view>(keys, numbers, c);
}

// Makes the first result from those slices of the first operand.
absl::Status PickSlices(ComputeContext& c, int axis, std::span<const int64_t> slices) {
  const Tensor& input = c.input(0);
  Shape shape = input.shape();
  const Gather gather{.tables = shape.Product(0, axis),
                      .table_rows = std::exchange(shape[axis], std::ssize(slices)),
                      .row_bytes = static_cast<int64_t>(shape.Product(axis + 1, shape.rank()) *
                                                        SizeOf(input.dtype()))};
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, shape));
  if (shape.num_elements() > 0) gather.Run(c, input.data(), slices, result->mutable_data());
  return absl::OkStatus();
}

absl::StatusOr<int> UniqueAxis(const ComputeContext& c) {
  const Tensor& input = c.input(0);
  if (c.num_inputs() == 2 && c.input(1).shape() == Shape{1}) {
    return NormalizeAxis(IntsOf(c.input(1))[0], input.rank());
  }
  if (c.num_inputs() == 2 && c.input(1).shape() != Shape{0}) {
    return InvalidArgument("axis must list one axis or none, but has the shape ",
                           c.input(1).shape());
  }
  TENON_RETURN_IF_ERROR(CheckRank("x", input.shape(), 1));
  return 0;
}

absl::Status Unique(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const int axis, UniqueAxis(c));
  const int64_t size = c.input(0).shape()[axis];
  if (size > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("x has more elements than an int32 can count");
  }
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto numbers, room.Allocate(size, c.allocator()));
  TENON_ASSIGN_OR_RETURN(const int64_t count, NumberSlices(c, axis, numbers));
  Scratch<int64_t> more_room;
  TENON_ASSIGN_OR_RETURN(const auto firsts, more_room.Allocate(count, c.allocator()));
  for (int64_t i = size - 1; i >= 0; --i) firsts[numbers[i]] = i;
  TENON_RETURN_IF_ERROR(PickSlices(c, axis, firsts));
  TENON_RETURN_IF_ERROR(SetIndexOutput(c, 1, numbers));
  if (c.num_outputs() == 2) return absl::OkStatus();

  const std::span<int64_t> counts = firsts;
  std::ranges::fill(counts, 0);
  for (int64_t number : numbers) ++counts[number];
  return SetIndexOutput(c, 2, counts);
}

absl::Status UniqueShapes(PrepareContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, UnknownSizes(1));
  if (c.num_inputs() == 2) {
    c.SetOutput(0, UnknownSizes(c.shape(0).rank()));
    return absl::OkStatus();
  }
  c.SetOutput(1, c.shape(0));
  return CheckRank("x", c.shape(0), 1);
}

// The elements of x that are not in y, and their places.
absl::Status ListDiff(ComputeContext& c) {
  const Tensor& x = c.input(0);
  const Tensor& y = c.input(1);
  TENON_RETURN_IF_ERROR(CheckRank("x", x.shape(), 1));
  TENON_RETURN_IF_ERROR(CheckRank("y", y.shape(), 1));
  const int64_t total = x.num_elements() + y.num_elements();
  if (total > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("x and y have more elements than an int32 can count");
  }
  TENON_ASSIGN_OR_RETURN(Tensor joined, Tensor::Allocate(x.dtype(), {total}, c.allocator()));
  std::copy_n(x.data(), x.num_bytes(), std::copy_n(y.data(), y.num_bytes(), joined.mutable_data()));
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto numbers, room.Allocate(total, c.allocator()));
  TENON_RETURN_IF_ERROR(NumberElements(joined, numbers, c).status());
  int64_t last_of_y = -1;
  for (const int64_t number : numbers.first(y.num_elements()))
    last_of_y = std::max(last_of_y, number);
  int64_t count = 0;
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    if (numbers[y.num_elements() + i] > last_of_y) numbers[count++] = i;
  }
  TENON_RETURN_IF_ERROR(PickSlices(c, 0, numbers.first(count)));
  return SetIndexOutput(c, 1, numbers.first(count));
}

}  // namespace

void RegisterUniqueOps(OpRegistry& ops) {
  ops.Add("Unique", "T -> y: T, idx: index(out_idx=int32)", Unique, UniqueShapes)
      .Where("T", kUniqueTypes);
  ops.Add("UniqueWithCounts", "T -> y: T, idx: index(out_idx=int32), count: index(out_idx=int32)",
          Unique, UniqueShapes)
      .Where("T", kUniqueTypes);
  ops.Add("UniqueV2", "T, index -> y: T, idx: index(out_idx=int32)", Unique, UniqueShapes)
      .Where("T", kUniqueTypes);
  ops.Add("UniqueWithCountsV2",
          "T, index -> y: T, idx: index(out_idx=int32), count: index(out_idx=int32)", Unique,
          UniqueShapes)
      .Where("T", kUniqueTypes);
  ops.Add("ListDiff", "T, T -> out: T, idx: index(out_idx=int32)", ListDiff, ResultsAreVectors)
      .Where("T", kUniqueTypes);
}

}  // namespace tenon
