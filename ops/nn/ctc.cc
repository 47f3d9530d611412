// Decoding the output of a network trained with connectionist temporal classification.
#include <algorithm>
#include <vector>

#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/nn/beam_search.h"
#include "ops/nn/nn_ops.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kScoreTypes{DType::kFloat32, DType::kFloat64};

// The operands are scores of the shape [steps, batch, classes], and each sequence's length.
absl::Status CheckOperands(const Shape& scores, const Shape& lengths) {
  TENON_RETURN_IF_ERROR(CheckRank("inputs", scores, 3));
  if (scores.num_elements() == 0) return InvalidArgument("inputs ", scores, " are empty");
  if (MayBeEqual(lengths, {scores[1]})) return absl::OkStatus();
  return InvalidArgument("sequence_length ", lengths, " does not match axis 1 of ", scores);
}

absl::Status CheckLengths(std::span<const int32_t> lengths, int64_t steps) {
  const int32_t longest = std::ranges::max(lengths);
  if (longest <= steps) return absl::OkStatus();
  return FailedPrecondition("sequence_length ", longest, " exceeds the ", steps, " steps");
}

struct Label {
  int64_t sequence;
  int64_t position;
  int64_t value;
};

// The results are sparse tensors of labels, one for each path: all their indices, then values, then
// shapes. The last has a score for each sequence and path.
int PathsOf(const OpTypes& types) { return types.num_outputs() / 3; }

void SetResultShapes(PrepareContext& c) {
  const int paths = PathsOf(c);
  for (int path = 0; path < paths; ++path) {
    c.SetOutput(path, {kUnknownSize, 2});
    c.SetOutput(paths + path, {kUnknownSize});
    c.SetOutput(2 * paths + path, {2});
  }
  c.SetOutput(3 * paths, {c.shape(0)[1], paths});
}

absl::Status SetLabels(ComputeContext& c, int path, std::span<const Label> labels) {
  const int64_t count = std::ssize(labels);
  TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(path, {count, 2}));
  TENON_ASSIGN_OR_RETURN(Tensor* const values, c.AllocateOutput(PathsOf(c) + path, {count}));
  TENON_ASSIGN_OR_RETURN(Tensor* const shape, c.AllocateOutput(2 * PathsOf(c) + path, {2}));
  int64_t width = 0;
  for (int64_t i = 0; i < count; ++i) {
    indices->mutable_data<int64_t>()[2 * i] = labels[i].sequence;
    indices->mutable_data<int64_t>()[2 * i + 1] = labels[i].position;
    values->mutable_data<int64_t>()[i] = labels[i].value;
    width = std::max(width, labels[i].position + 1);
  }
  shape->mutable_data<int64_t>()[0] = c.input(0).shape()[1];
  shape->mutable_data<int64_t>()[1] = width;
  return absl::OkStatus();
}

struct GreedyDecoder {
  bool merge_repeated = false;
  int64_t blank_index = -1;

  absl::Status Check(const Shape& scores, const Shape& lengths) const {
    TENON_RETURN_IF_ERROR(CheckOperands(scores, lengths));
    if (IsKnown(scores[2]) && (blank_index < -scores[2] || blank_index >= scores[2])) {
      return InvalidArgument("blank_index ", blank_index, " is no class of inputs ", scores);
    }
    return absl::OkStatus();
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(Check(c.shape(0), c.shape(1)));
    SetResultShapes(c);
    return absl::OkStatus();
  }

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
    TENON_RETURN_IF_ERROR(CheckLengths(lengths, steps));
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
    return SetLabels(c, 0, {labels.data(), end});
  }
};

struct BeamSearchDecoder {
  int64_t beam_width = 1;
  bool merge_repeated = true;

  absl::Status Init(InitContext& c) {
    if (PathsOf(c) >= 1 && PathsOf(c) <= beam_width) return absl::OkStatus();
    return InvalidArgument("top_paths ", PathsOf(c), " must be 1 to beam_width ", beam_width);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckOperands(c.shape(0), c.shape(1)));
    SetResultShapes(c);
    return absl::OkStatus();
  }

  template <typename T>
  absl::Status Decode(const ComputeContext& c, Pacer& pacer, int64_t sequence,
                      std::span<Label*> ends, T* odds) const {
    const Shape& shape = c.input(0).shape();
    BeamSearch search(beam_width, c.allocator(), pacer);
    for (int64_t step = 0; step < c.input(1).data<int32_t>()[sequence]; ++step) {
      const T* logits = c.input(0).data<T>() + (step * shape[1] + sequence) * shape[2];
      TENON_RETURN_IF_ERROR(search.Step(std::vector<double>(logits, logits + shape[2])));
    }
    if (search.size() < std::ssize(ends))
      return InvalidArgument("it has only ", search.size(), " paths");
    for (int64_t path = 0; path < std::ssize(ends); ++path) {
      odds[path] = static_cast<T>(search.LogProbability(path));
      std::vector<int64_t> labels = search.Labels(path);
      if (merge_repeated) labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
      for (int64_t i = 0; i < std::ssize(labels); ++i) *ends[path]++ = {sequence, i, labels[i]};
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Shape& shape = c.input(0).shape();
    TENON_RETURN_IF_ERROR(CheckOperands(shape, c.input(1).shape()));
    TENON_RETURN_IF_ERROR(CheckLengths(c.input(1).values<int32_t>(), shape[0]));
    const int paths = PathsOf(c);
    const int64_t most = shape[0] * shape[1];
    Scratch<Label> room;
    TENON_ASSIGN_OR_RETURN(const auto labels,
                           room.Allocate(MultiplySizes(paths, most), c.allocator()));
    std::vector<Label*> ends(paths);
    for (int path = 0; path < paths; ++path) ends[path] = &labels[path * most];
    TENON_ASSIGN_OR_RETURN(Tensor* const odds, c.AllocateOutput(3 * paths, {shape[1], paths}));
    Pacer pacer(c);
    for (int64_t i = 0; i < shape[1]; ++i) {
      const absl::Status status = VisitType<kScoreTypes>(odds->dtype(), [&]<typename T>() {
        return Decode(c, pacer, i, ends, odds->mutable_data<T>() + i * paths);
      });
      if (!status.ok()) return Annotate(status, "sequence ", i);
    }
    for (int path = 0; path < paths; ++path)
      TENON_RETURN_IF_ERROR(SetLabels(c, path, {&labels[path * most], ends[path]}));
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterCtcOps(OpRegistry& ops) {
  ops.Add("CTCBeamSearchDecoder",
          "T, int32 -> decoded_indices: int64...top_paths, decoded_values: int64...top_paths, "
          "decoded_shape: int64...top_paths, log_probability: T",
          BeamSearchDecoder{})
      .Where("T", kScoreTypes)
      .Attr("beam_width", &BeamSearchDecoder::beam_width)
      .Required()
      .Attr("merge_repeated", &BeamSearchDecoder::merge_repeated);
  ops.Add("CTCGreedyDecoder",
          "T, int32 -> decoded_indices: int64, decoded_values: int64, decoded_shape: int64, "
          "log_probability: T",
          GreedyDecoder{})
      .Where("T", kScoreTypes)
      .Attr("merge_repeated", &GreedyDecoder::merge_repeated)
      .Attr("blank_index", &GreedyDecoder::blank_index);
}

}  // namespace tenon
