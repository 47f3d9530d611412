// Tensor shapes.
#ifndef TENON_SHAPE_H_
#define TENON_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>

#include "absl/container/inlined_vector.h"

namespace tenon {

// A few integers: sizes, axes or strides.
using Ints = absl::InlinedVector<int64_t, 6>;

// A tensor's sizes are never negative. In a signature, and while a model is compiled, a negative
// size is one that is not known yet. The compiler also names unknown sizes, with the numbers from
// kFirstSymbol down: two sizes with one name are equal on every run. A shape rule keeps that
// knowledge simply by copying sizes from its operands to its results.
inline constexpr int64_t kUnknownSize = -1;
inline constexpr int64_t kUnknownEntry = -2;  // See PrepareContext::ReadSizes.
inline constexpr int64_t kFirstSymbol = -3;

constexpr bool IsKnown(int64_t size) { return size >= 0; }
constexpr bool MayBeEqual(int64_t a, int64_t b) { return a == b || !IsKnown(a) || !IsKnown(b); }
constexpr bool MustBeEqual(int64_t a, int64_t b) {
  return a == b && (IsKnown(a) || a <= kFirstSymbol);
}
// Of two sizes that have to be equal, the one that says more.
constexpr int64_t MergeSizes(int64_t a, int64_t b) {
  return IsKnown(a) || (!IsKnown(b) && a <= kFirstSymbol) ? a : b;
}

// The size of each axis, outermost first. `Shape{}` is a scalar's.
class Shape {
 public:
  static constexpr int kMaxRank = 32;
  static constexpr int64_t kMaxElements = int64_t{1} << 56;  // So byte counts cannot overflow.

  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes) : sizes_(sizes) {}
  explicit Shape(Ints sizes) : sizes_(std::move(sizes)) {}
  template <typename Integer>
  Shape(const Integer* first, const Integer* last) : sizes_(first, last) {}

  int rank() const { return static_cast<int>(sizes_.size()); }
  int64_t operator[](int axis) const { return begin()[axis]; }
  int64_t& operator[](int axis) { return sizes_.data()[axis]; }
  int64_t back() const { return (*this)[rank() - 1]; }
  const int64_t* begin() const { return sizes_.data(); }
  const int64_t* end() const { return begin() + rank(); }

  void Append(int64_t size) { sizes_.push_back(size); }
  void Append(const Shape& more) { sizes_.insert(sizes_.end(), more.begin(), more.end()); }
  void Insert(int axis, int64_t size) { sizes_.insert(sizes_.begin() + axis, size); }
  void Erase(int axis) { sizes_.erase(sizes_.begin() + axis); }
  // The axes from `first` up to, but without, `last`.
  Shape Slice(int first, int last) const { return Shape(begin() + first, begin() + last); }
  Shape Slice(int first) const { return Slice(first, rank()); }

  // The product of the sizes from `first` up to `last`; unknown if a size that matters is.
  int64_t Product(int first, int last) const {
    uint64_t product = 1;
    int64_t signs = 0;
    for (const int64_t* size = begin() + first; size < begin() + last; ++size) {
      product *= static_cast<uint64_t>(*size);
      signs |= *size;
    }
    return signs >= 0 ? static_cast<int64_t>(product) : PartlyKnownProduct(first, last);
  }
  int64_t num_elements() const { return Product(0, rank()); }

  bool IsFullyKnown() const;

  // Whether a tensor can have this shape: sizes known, and within kMaxRank and kMaxElements.
  bool IsValid() const {
    int64_t product = 1;
    for (int64_t size : *this) {
      if (size < 0 || __builtin_mul_overflow(product, size == 0 ? 1 : size, &product)) return false;
    }
    return product <= kMaxElements && rank() <= kMaxRank;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank() != b.rank()) return false;
    for (int axis = 0; axis < a.rank(); ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  int64_t PartlyKnownProduct(int first, int last) const;

  Ints sizes_;
};

// A shape whose rank may be unknown too.
using PartialShape = std::optional<Shape>;

bool MayBeEqual(const Shape& a, const Shape& b);
bool MustBeEqual(const Shape& a, const Shape& b);
// Needs MayBeEqual(a, b).
Shape MergeShapes(const Shape& a, const Shape& b);

// Prints "[?,128]", and "[...]" for an unknown rank.
std::ostream& operator<<(std::ostream& out, const Shape& shape);
std::ostream& operator<<(std::ostream& out, const PartialShape& shape);

}  // namespace tenon

#endif  // TENON_SHAPE_H_
