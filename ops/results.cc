#include "ops/results.h"

#include <algorithm>
#include <limits>

namespace tenon {
namespace {

absl::Status SetEveryShape(PrepareContext& c, const Shape& shape) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
  return absl::OkStatus();
}

// Sizes, counts and positions, which are never far below zero, must fit an int32 or int64 result.
absl::Status CheckFit(DType dtype, std::span<const int64_t> values) {
  if (dtype != DType::kInt32 || values.empty()) return absl::OkStatus();
  const int64_t largest = std::ranges::max(values);
  if (largest <= std::numeric_limits<int32_t>::max()) return absl::OkStatus();
  return InvalidArgument("the size ", largest, " does not fit in int32");
}

void WriteAs(DType dtype, std::span<const int64_t> values, std::byte* to) {
  if (dtype == DType::kInt32) {
    std::ranges::copy(values, reinterpret_cast<int32_t*>(to));
  } else {
    std::ranges::copy(values, reinterpret_cast<int64_t*>(to));
  }
}

}  // namespace

absl::Status ResultsAreScalars(PrepareContext& c) { return SetEveryShape(c, {}); }
absl::Status ResultsAreVectors(PrepareContext& c) { return SetEveryShape(c, {kUnknownSize}); }
absl::Status ResultsLikeFirstOperand(PrepareContext& c) { return SetEveryShape(c, c.shape(0)); }

absl::Status SetIndexOutput(ComputeContext& c, int output, std::span<const int64_t> values,
                            bool is_scalar) {
  TENON_RETURN_IF_ERROR(CheckFit(c.output_type(output), values));
  TENON_ASSIGN_OR_RETURN(Tensor* const result,
                         c.AllocateOutput(output, is_scalar ? Shape{} : Shape{std::ssize(values)}));
  WriteAs(result->dtype(), values, result->mutable_data());
  return absl::OkStatus();
}

absl::Status WriteIntegers(PrepareContext& c, Ints values) {
  const DType dtype = c.output_type(0);
  TENON_RETURN_IF_ERROR(CheckFit(dtype, values));
  Ints lengths(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) lengths[i] = c.output_shape(i).num_elements();
  return c.Run(
      [values = std::move(values), lengths = std::move(lengths), dtype](const RunContext& io) {
        const int64_t* next = values.data();
        for (int i = 0; i < std::ssize(lengths); next += lengths[i++]) {
          WriteAs(dtype, std::span(next, lengths[i]), io.out(i));
        }
      });
}

absl::Status FillWith(PrepareContext& c, const std::byte* element) {
  if (!c.NeedsKernel()) return absl::OkStatus();
  return c.Run([element, dtype = c.output_type(0), count = c.output_shape(0).num_elements()](
                   const RunContext& io) { FillElements(io, dtype, element, count, io.out(0)); });
}

}  // namespace tenon
