#include "tenon/shape.h"

#include <algorithm>
#include <ostream>

namespace tenon {

bool Shape::IsFullyKnown() const { return std::all_of(begin(), end(), IsKnown); }

int64_t Shape::PartlyKnownProduct(int first, int last) const {
  int64_t product = 1;
  for (int axis = first; axis < last; ++axis) {
    const int64_t size = (*this)[axis];
    if (size == 0) return 0;
    if (size != 1) product = product == 1 ? size : kUnknownSize;  // Ones keep a size's name.
  }
  return product;
}

bool MayBeEqual(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return MayBeEqual(x, y); });
}

bool MustBeEqual(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return MustBeEqual(x, y); });
}

Shape MergeShapes(const Shape& a, const Shape& b) {
  Shape merged = a;
  for (int axis = 0; axis < a.rank(); ++axis) merged[axis] = MergeSizes(a[axis], b[axis]);
  return merged;
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis > 0) out << ',';
    if (IsKnown(shape[axis])) {
      out << shape[axis];
    } else {
      out << '?';
    }
  }
  return out << ']';
}

std::ostream& operator<<(std::ostream& out, const PartialShape& shape) {
  return shape ? out << *shape : out << "[...]";
}

}  // namespace tenon
