#include "compiler/checkpoint/slices.h"

#include <algorithm>

#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

// The fewest bytes, big-endian, whose leading ones count them; a negative number is inverted.
void AppendOrderedNumber(int64_t number, std::string& key) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  int size = 1;
  while (7 * size - 1 < 64 && magnitude >> (7 * size - 1) != 0) ++size;
  for (int i = 0; i < size; ++i) {
    const int shift = 8 * (size - 1 - i);
    const int ones = std::clamp(size - 8 * i, 0, 8);
    const uint64_t byte = (shift < 64 ? magnitude >> shift : 0) | 0xFF00U >> ones;
    key += static_cast<char>(number < 0 ? ~byte : byte);
  }
}

int64_t OffsetOf(const Ints& place, const Box& box) {
  int64_t offset = 0;
  for (int axis = 0; axis < box.sizes.rank(); ++axis) {
    offset = offset * box.sizes[axis] + place[axis] - box.starts[axis];
  }
  return offset;
}

}  // namespace

std::optional<Box> Box::Within(const Shape& shape, const Ints& starts, const Ints& lengths) {
  if (std::ssize(starts) != shape.rank()) return std::nullopt;
  Box box{starts, Shape(lengths)};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    int64_t& size = box.sizes[axis];
    if (size == kWholeAxis) size = shape[axis];
    if (starts[axis] < 0 || size < 0 || size > shape[axis] - starts[axis]) return std::nullopt;
  }
  return box;
}

absl::StatusOr<Box> ParseSliceSpec(std::string_view spec, const Shape& shape) {
  if (spec.empty()) return Box::Whole(shape);
  const auto [dims, extents] = llvm::StringRef(spec).rsplit(' ');
  bool is_valid = true;
  Shape declared;
  for (const llvm::StringRef dim : llvm::split(dims, ' ')) {
    int64_t size = 0;
    is_valid &= llvm::to_integer(dim, size, 10);
    declared.Append(size);
  }
  Ints starts;
  Ints lengths;
  for (const llvm::StringRef extent : llvm::split(extents, ':')) {
    const auto [start, length] = extent.split(',');
    starts.push_back(0);
    lengths.push_back(kWholeAxis);
    is_valid &= extent == "-" || (llvm::to_integer(start, starts.back(), 10) &&
                                  llvm::to_integer(length, lengths.back(), 10));
  }
  std::optional<Box> box = Box::Within(shape, starts, lengths);
  if (is_valid && declared == shape && box) return *std::move(box);
  return InvalidArgument("\"", spec, "\" is not a slice of its shape, ", shape);
}

std::string SliceKey(std::string_view name, const Ints& starts, const Ints& lengths) {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xFF') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  key +=
      starts.empty() ? std::string(1, '\0') : std::string{'\1', static_cast<char>(starts.size())};
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    AppendOrderedNumber(starts[axis], key);
    AppendOrderedNumber(lengths[axis], key);
  }
  return key;
}

std::optional<Box> Overlap(const Box& a, const Box& b) {
  Box shared;
  for (int axis = 0; axis < a.sizes.rank(); ++axis) {
    const int64_t start = std::max(a.starts[axis], b.starts[axis]);
    const int64_t end = std::min(a.starts[axis] + a.sizes[axis], b.starts[axis] + b.sizes[axis]);
    if (end <= start) return std::nullopt;
    shared.starts.push_back(start);
    shared.sizes.Append(end - start);
  }
  return shared;
}

void CopyOverlap(const Tensor& from, const Box& from_box, Tensor& to, const Box& to_box) {
  const std::optional<Box> shared = Overlap(from_box, to_box);
  if (!shared) return;
  if (to.dtype() == DType::kString) to.KeepTextOf(from);
  const int rank = shared->sizes.rank();
  const int64_t row = rank == 0 ? 1 : shared->sizes.back();
  const auto element = static_cast<int64_t>(SizeOf(to.dtype()));
  Ints place = shared->starts;
  for (int64_t left = shared->sizes.num_elements(); left > 0; left -= row) {
    std::copy_n(from.data() + OffsetOf(place, from_box) * element, row * element,
                to.mutable_data() + OffsetOf(place, to_box) * element);
    for (int axis = rank - 2; axis >= 0; --axis) {
      if (++place[axis] < shared->starts[axis] + shared->sizes[axis]) break;
      place[axis] = shared->starts[axis];
    }
  }
}

}  // namespace tenon::compiler
