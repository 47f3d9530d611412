// The parts in which a partitioned variable is stored and restored.
#ifndef TENON_COMPILER_CHECKPOINT_SLICES_H_
#define TENON_COMPILER_CHECKPOINT_SLICES_H_

#include <optional>
#include <string>
#include <string_view>

#include "tenon/tensor.h"

namespace tenon::compiler {

// As a slice's length: the whole axis.
inline constexpr int64_t kWholeAxis = -1;

// A block of a tensor.
struct Box {
  static Box Whole(const Shape& shape) { return {Ints(shape.rank(), 0), shape}; }
  // Nothing unless that lies inside `shape`.
  static std::optional<Box> Within(const Shape& shape, const Ints& starts, const Ints& lengths);

  friend bool operator==(const Box&, const Box&) = default;

  Ints starts;
  Shape sizes;
};

// Reads what RestoreV2 asks for, such as "200 2 70,130:-". Empty is the whole tensor.
absl::StatusOr<Box> ParseSliceSpec(std::string_view spec, const Shape& shape);

// The key in the index of the entry that holds this slice of the tensor `name`.
std::string SliceKey(std::string_view name, const Ints& starts, const Ints& lengths);

// Nothing if they share no element.
std::optional<Box> Overlap(const Box& a, const Box& b);

// Each tensor holds its box. Copies the elements that the boxes share.
void CopyOverlap(const Tensor& from, const Box& from_box, Tensor& to, const Box& to_box);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_CHECKPOINT_SLICES_H_
