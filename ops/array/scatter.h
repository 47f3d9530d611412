// Scatters whose indices have several coordinates, for the ops that build on them.
#ifndef TENON_OPS_ARRAY_SCATTER_H_
#define TENON_OPS_ARRAY_SCATTER_H_

#include "ops/engines/gather.h"

namespace tenon {

// Each index has its coordinates along the last axis, but a vector is indices of one coordinate.
absl::Status CheckScatterNd(const Shape& table, const Shape& indices, const Shape& updates);

// The engine's parts for operands that have passed CheckScatterNd.
struct ScatterNd : Scatter {
  ScatterNd(DType element_type, const Shape& table, DType index_type, const Shape& indices,
            Update how, BadIndices policy);

  static int Depth(const Shape& indices) {
    return indices.rank() == 1 ? 1 : static_cast<int>(indices.back());
  }

  RowFinder finder;
};

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_SCATTER_H_
