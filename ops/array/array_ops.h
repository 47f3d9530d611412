// The files of this family, and the ops of it that others build on with ComputeContext::Apply.
#ifndef TENON_OPS_ARRAY_ARRAY_OPS_H_
#define TENON_OPS_ARRAY_ARRAY_OPS_H_

#include <cstdint>

#include "ops/engines/gather.h"
#include "ops/engines/strided_copy.h"
#include "tenon/op_registry.h"

namespace tenon {

void RegisterBoundOps(OpRegistry& ops);
void RegisterDataFormatOps(OpRegistry& ops);
void RegisterDiagonalOps(OpRegistry& ops);
void RegisterFillOps(OpRegistry& ops);
void RegisterGatherConcat(OpRegistry& ops);
void RegisterGatherOps(OpRegistry& ops);
void RegisterIdentityOps(OpRegistry& ops);
void RegisterIndexMathOps(OpRegistry& ops);
void RegisterJoinOps(OpRegistry& ops);
void RegisterLayoutOps(OpRegistry& ops);
void RegisterPartitionOps(OpRegistry& ops);
void RegisterScatterOps(OpRegistry& ops);
void RegisterSearchOps(OpRegistry& ops);
void RegisterShapeOps(OpRegistry& ops);
void RegisterShiftOps(OpRegistry& ops);
void RegisterSliceOps(OpRegistry& ops);
void RegisterSpaceOps(OpRegistry& ops);

// Result i is the shape of operand i.
absl::Status PrepareShapes(PrepareContext& c);

// These take a table and its indices.
absl::Status PrepareGather(PrepareContext& c, int64_t axis, int64_t batch_dims);
absl::Status PrepareGatherNd(PrepareContext& c, BadIndices policy);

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

// Reads a pair of sizes for each of `axes` axes. `name` is the operand's, for the error.
absl::StatusOr<Ints> ReadPaddings(PrepareContext& c, int index, const char* name, int64_t axes);

// These end a Prepare whose results' shapes are set. The results, end to end, are `values`,
absl::Status WriteIntegers(PrepareContext& c, Ints values);
// or the result is `element` throughout, which must outlive the kernel,
absl::Status FillWith(PrepareContext& c, const std::byte* element);
// or it starts as the first operand, and `kernel` changes it.
template <typename Kernel>
absl::Status UpdateOperand(PrepareContext& c, Kernel kernel) {
  c.MayOverwrite(0, 0);
  const int64_t bytes = c.shape(0).num_elements() * SizeOf(c.input_type(0));
  return c.Run([bytes, kernel = std::move(kernel)](const RunContext& io) {
    if (io.in(0) != io.out(0)) CopyInParallel(io, io.in(0), io.out(0), bytes);
    return kernel(io);
  });
}

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_ARRAY_OPS_H_
