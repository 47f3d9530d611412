// tf.Where: the coordinates of the elements that are not zero.
#include <algorithm>

#include "ops/array/array_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kConditionTypes = kNumberTypes | TypeSet{DType::kBool};

// Turns rising offsets into a tensor into their coordinates.
class PositionWriter {
 public:
  PositionWriter(const Shape& shape, int64_t* out) : shape_(shape), out_(out) {}

  void Write(std::span<const int64_t> offsets) {
    const int last = shape_.rank() - 1;
    const int64_t width = shape_.back();
    int64_t* __restrict out = out_;
    for (const int64_t offset : offsets) {
      while (offset - row_start_ >= width) {
        row_start_ += width;
        for (int axis = last - 1; ++row_[axis] == shape_[axis]; --axis) row_[axis] = 0;
      }
      if (last > 0) out[0] = row_[0];  // The common ranks need no loop.
      for (int axis = 1; axis < last; ++axis) out[axis] = row_[axis];
      out[last] = offset - row_start_;
      out += last + 1;
    }
    out_ = out;
  }

 private:
  const Shape& shape_;
  int64_t* out_;
  int64_t row_start_ = 0;
  int64_t row_[Shape::kMaxRank] = {};
};

absl::Status Where(ComputeContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = input.shape();
  const int rank = shape.rank();
  TENON_RETURN_IF_ERROR(CheckHasAxes("the condition", shape));
  return VisitType<kConditionTypes>(input.dtype(), [&]<typename T>() -> absl::Status {
    const std::span<const T> values = input.values<T>();
    const auto is_set = [](const T& value) { return value != T{}; };
    const int64_t count = std::ranges::count_if(values, is_set);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {count, rank}));
    if (count == 0 || rank == 0) return absl::OkStatus();
    PositionWriter writer(shape, result->mutable_data<int64_t>());
    constexpr size_t kChunk = 256;
    for (size_t first = 0; first < values.size(); first += kChunk) {
      int64_t found[kChunk];
      size_t size = 0;
      for (size_t i = first; i < std::min(values.size(), first + kChunk); ++i) {
        found[size] = static_cast<int64_t>(i);  // No branch, which would be a guess.
        size += is_set(values[i]);
      }
      writer.Write({found, size});
    }
    return absl::OkStatus();
  });
}

absl::Status WhereShape(PrepareContext& c) {
  c.SetOutput(0, {kUnknownSize, c.shape(0).rank()});
  return absl::OkStatus();
}

}  // namespace

void RegisterWhereOp(OpRegistry& ops) {
  ops.Add("Where", "T -> int64", Where, WhereShape).Where("T", kConditionTypes);
}

}  // namespace tenon
