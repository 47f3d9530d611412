// Decoding the output of a network trained with connectionist temporal classification.
#include <algorithm>

#include "ops/engines/scratch.h"
#include "ops/nn/nn_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kScoreTypes{DType::kFloat32, DType::kFloat64};

// Takes scores of the shape [steps, batch, classes], and gives the labels as a sparse tensor.
struct GreedyDecoder {
  bool merge_repeated = false;
  int64_t blank_index = -1;

  absl::Status Check(const Shape& scores, const Shape& lengths) const {
    TENON_RETURN_IF_ERROR(CheckRank("inputs", scores, 3));
    if (scores.num_elements() == 0) return InvalidArgument("inputs ", scores, " are empty");
    if (!MayBeEqual(lengths, {scores[1]})) {
      return InvalidArgument("sequence_length ", lengths, " does not match axis 1 of ", scores);
    }
    if (IsKnown(scores[2]) && (blank_index < -scores[2] || blank_index >= scores[2])) {
      return InvalidArgument("blank_index ", blank_index, " is no class of inputs ", scores);
    }
    return absl::OkStatus();
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(Check(c.shape(0), c.shape(1)));
    c.SetOutput(0, {kUnknownSize, 2});
    c.SetOutput(1, {kUnknownSize});
    c.SetOutput(2, {2});
    c.SetOutput(3, {c.shape(0)[1], 1});
    return absl::OkStatus();
  }

  struct Label {
    int64_t sequence;
    int64_t position;
    int64_t value;
  };

  // Appends one sequence's labels at `next`, and gives the negated sum of its best scores.
  template <typename T>
  T Decode(const Tensor& scores, int64_t sequence, int64_t length, Label*& next) const {
    const int64_t classes = scores.shape()[2];
    const int64_t blank = blank_index < 0 ? blank_index + classes : blank_index;
    T cost = 0;
    for (int64_t step = 0, previous = -1, position = 0; step < length; ++step) {
      const T* row = scores.data<T>() + (step * scores.shape()[1] + sequence) * classes;
      const int64_t best = std::max_element(row, row + classes) - row;
      cost -= row[best];
      if (best != blank && !(merge_repeated && best == previous)) {
        *next++ = {sequence, position++, best};
      }
      previous = best;
    }
    return cost;
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& scores = c.input(0);
    TENON_RETURN_IF_ERROR(Check(scores.shape(), c.input(1).shape()));
    const int64_t steps = scores.shape()[0];
    const int64_t batch = scores.shape()[1];
    const std::span<const int32_t> lengths = c.input(1).values<int32_t>();
    if (const int32_t longest = std::ranges::max(lengths); longest > steps) {
      return FailedPrecondition("sequence_length ", longest, " exceeds the ", steps, " steps");
    }
    Scratch<Label> room;
    TENON_ASSIGN_OR_RETURN(const auto labels, room.Allocate(steps * batch, c.allocator()));
    TENON_ASSIGN_OR_RETURN(Tensor* const costs, c.AllocateOutput(3, {batch, 1}));
    Label* end = labels.data();
    TENON_RETURN_IF_ERROR(VisitType<kScoreTypes>(scores.dtype(), [&]<typename T>() {
      for (int64_t i = 0; i < batch; ++i) {
        costs->mutable_data<T>()[i] = Decode<T>(scores, i, lengths[i], end);
      }
      return absl::OkStatus();
    }));

    const int64_t count = end - labels.data();
    TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {count, 2}));
    TENON_ASSIGN_OR_RETURN(Tensor* const values, c.AllocateOutput(1, {count}));
    TENON_ASSIGN_OR_RETURN(Tensor* const shape, c.AllocateOutput(2, {2}));
    int64_t width = 0;
    for (int64_t i = 0; i < count; ++i) {
      indices->mutable_data<int64_t>()[2 * i] = labels[i].sequence;
      indices->mutable_data<int64_t>()[2 * i + 1] = labels[i].position;
      values->mutable_data<int64_t>()[i] = labels[i].value;
      width = std::max(width, labels[i].position + 1);
    }
    shape->mutable_data<int64_t>()[0] = batch;
    shape->mutable_data<int64_t>()[1] = width;
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterCtcOps(OpRegistry& ops) {
  ops.Add("CTCGreedyDecoder",
          "T, int32 -> decoded_indices: int64, decoded_values: int64, decoded_shape: int64, "
          "log_probability: T",
          GreedyDecoder{})
      .Where("T", kScoreTypes)
      .Attr("merge_repeated", &GreedyDecoder::merge_repeated)
      .Attr("blank_index", &GreedyDecoder::blank_index);
}

}  // namespace tenon
