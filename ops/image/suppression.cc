// Non-maximum suppression: picking boxes by score, and passing over those that overlap a better
// one.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/image/image_ops.h"
#include "ops/operands.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kBoxTypes{DType::kFloat16, DType::kFloat32};

struct Candidate {
  float score;
  int32_t index;
  int32_t compared = 0;  // With so many of the picked boxes.

  // Of equal scores, the first wins.
  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

struct Criteria {
  int64_t limit = 0;
  float max_overlap = 0.5;
  float min_score = std::numeric_limits<float>::lowest();
  float sigma = 0;  // If positive, an overlap lowers a box's score rather than removing it.
};

// The picked boxes, with an array for each coordinate so that one box meets many in a vector loop.
class PickedBoxes {
 public:
  static constexpr int kFloatsEach = 5;

  PickedBoxes(const float* boxes, int64_t stride, std::span<float> room)
      : boxes_(boxes), stride_(stride), room_(room.data()), capacity_(room.size() / kFloatsEach) {}

  void Add(int64_t slot, int64_t index) {
    const Box box = BoxAt(index);
    const float fields[kFloatsEach] = {box.top, box.left, box.bottom, box.right, box.area};
    for (int i = 0; i < kFloatsEach; ++i) room_[i * capacity_ + slot] = fields[i];
  }

  // The intersection over the union of a box with each picked one from `begin` up to `end`.
  void Measure(int64_t index, int64_t begin, int64_t end, float* __restrict overlaps) const {
    const Box box = BoxAt(index);
    for (int64_t i = begin; i < end; ++i) {
      const auto field = [&](int number) { return room_[number * capacity_ + i]; };
      const float height = std::min(box.bottom, field(2)) - std::max(box.top, field(0));
      const float width = std::min(box.right, field(3)) - std::max(box.left, field(1));
      const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
      const float ratio = shared / (box.area + field(4) - shared);
      overlaps[i - begin] = shared > 0 ? ratio : 0;
    }
  }

 private:
  struct Box {
    float top, left, bottom, right;
    float area = (bottom - top) * (right - left);
  };

  Box BoxAt(int64_t index) const {
    const float* corners = boxes_ + index * stride_;
    return {std::min(corners[0], corners[2]), std::min(corners[1], corners[3]),
            std::max(corners[0], corners[2]), std::max(corners[1], corners[3])};
  }

  const float* boxes_;
  int64_t stride_;
  float* room_;
  int64_t capacity_;
};

// Stands in for PickedBoxes when the overlaps are given as a matrix.
struct GivenOverlaps {
  const float* matrix;
  int64_t count;
  const Candidate* picked;

  void Add(int64_t, int64_t) {}
  void Measure(int64_t index, int64_t begin, int64_t end, float* overlaps) const {
    for (int64_t i = begin; i < end; ++i) *overlaps++ = matrix[index * count + picked[i].index];
  }
};

// Lowers the candidate's score for the boxes picked since it was last seen. False if it is out.
template <typename Overlaps>
bool Survives(Candidate& candidate, int64_t picked, const Overlaps& overlaps,
              const Criteria& criteria) {
  constexpr int64_t kChunk = 32;
  float measured[kChunk];
  for (int64_t end = picked; end > candidate.compared; end -= kChunk) {
    const int64_t count = std::min(kChunk, end - candidate.compared);
    overlaps.Measure(candidate.index, end - count, end, measured);
    if (criteria.sigma > 0) {
      for (int64_t i = count - 1; i >= 0; --i) {
        if (measured[i] == 0) continue;
        candidate.score *= std::exp(-0.5F / criteria.sigma * measured[i] * measured[i]);
      }
      continue;
    }
    int overlapping = 0;
    for (int64_t i = 0; i < count; ++i) overlapping |= measured[i] > criteria.max_overlap ? 1 : 0;
    if (overlapping != 0) return false;
  }
  candidate.compared = static_cast<int32_t>(picked);
  return candidate.score > criteria.min_score;
}

// Writes the best boxes to `picked`, and says how many they are. `heap` has room for every box.
template <typename Overlaps>
int64_t Pick(Pacer& pacer, const float* scores, int64_t stride, std::span<Candidate> heap,
             Overlaps overlaps, const Criteria& criteria, Candidate* picked) {
  auto end = heap.begin();
  for (int32_t i = 0; i < std::ssize(heap); ++i) {
    if (scores[i * stride] > criteria.min_score) *end++ = {scores[i * stride], i};
  }
  pacer.Spend(std::ssize(heap), 2);
  std::make_heap(heap.begin(), end, pacer.Paced(std::less()));
  int64_t count = 0;
  while (count < criteria.limit && end != heap.begin()) {
    std::pop_heap(heap.begin(), end--);
    const float score = end->score;
    pacer.Spend(100 + count, 1);
    if (!Survives(*end, count, overlaps, criteria)) continue;
    if (end->score == score) {
      picked[count] = *end;
      overlaps.Add(count++, end->index);
    } else {
      std::push_heap(heap.begin(), ++end);
    }
  }
  return count;
}

absl::StatusOr<Tensor> AsFloats(const Tensor& tensor, Allocator* allocator) {
  if (tensor.dtype() == DType::kFloat32) return tensor;
  TENON_ASSIGN_OR_RETURN(Tensor floats,
                         Tensor::Allocate(DType::kFloat32, tensor.shape(), allocator));
  std::ranges::copy(tensor.values<Float16>(), floats.mutable_data<float>());
  return floats;
}

// Leaves `value` as it is if the op has no such operand.
absl::Status ReadThreshold(const ComputeContext& c, int index, const char* name, float& value) {
  if (index >= c.num_inputs()) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(const Tensor operand, AsFloats(c.input(index), c.allocator()));
  TENON_ASSIGN_OR_RETURN(value, ScalarOf<float>(name, operand));
  return absl::OkStatus();
}

absl::Status CheckIouThreshold(float threshold) {
  if (threshold >= 0 && threshold <= 1) return absl::OkStatus();
  return InvalidArgument("iou_threshold ", threshold, " is outside [0, 1]");
}

// Each version adds an operand or a result to the one before.
struct NonMaxSuppression {
  bool takes_overlaps = false;
  float iou_threshold = 0.5;
  bool pad_to_max_output_size = false;

  absl::Status CheckBoxes(const auto& c) const {
    const Shape& boxes = OperandShape(c, 0);
    TENON_RETURN_IF_ERROR(CheckRank("boxes", boxes, 2));
    if (!MayBeEqual(boxes[1], takes_overlaps ? boxes[0] : 4) || boxes[0] > INT32_MAX) {
      return InvalidArgument(takes_overlaps ? "overlaps must be [N,N]" : "boxes must be [N,4]",
                             ", not ", boxes);
    }
    if (MayBeEqual(OperandShape(c, 1), {boxes[0]})) return absl::OkStatus();
    return InvalidArgument("scores ", OperandShape(c, 1), " must be one for each row of ", boxes);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownSize});
    if (c.num_outputs() > 1) c.SetOutput(c.num_outputs() - 1, {});
    return CheckBoxes(c);
  }

  absl::StatusOr<Criteria> ReadCriteria(const ComputeContext& c) const {
    Criteria criteria{.max_overlap = iou_threshold};
    TENON_ASSIGN_OR_RETURN(criteria.limit, ScalarOf<int32_t>("max_output_size", c.input(2)));
    TENON_RETURN_IF_ERROR(ReadThreshold(c, 3, "iou_threshold", criteria.max_overlap));
    TENON_RETURN_IF_ERROR(ReadThreshold(c, 4, "score_threshold", criteria.min_score));
    TENON_RETURN_IF_ERROR(ReadThreshold(c, 5, "soft_nms_sigma", criteria.sigma));
    if (!takes_overlaps) TENON_RETURN_IF_ERROR(CheckIouThreshold(criteria.max_overlap));
    if (criteria.limit >= 0 && criteria.sigma >= 0) return criteria;
    return InvalidArgument("max_output_size ", criteria.limit, " and soft_nms_sigma ",
                           criteria.sigma, " must not be negative");
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckBoxes(c));
    TENON_ASSIGN_OR_RETURN(const Criteria criteria, ReadCriteria(c));
    TENON_ASSIGN_OR_RETURN(const Tensor boxes, AsFloats(c.input(0), c.allocator()));
    TENON_ASSIGN_OR_RETURN(const Tensor scores, AsFloats(c.input(1), c.allocator()));
    const int64_t total = scores.num_elements();
    const int64_t most = std::min(total, criteria.limit);
    Scratch<Candidate> candidate_room;
    Scratch<float> box_room;
    TENON_ASSIGN_OR_RETURN(const auto room, candidate_room.Allocate(total + most, c.allocator()));
    TENON_ASSIGN_OR_RETURN(const auto fields,
                           box_room.Allocate(most * PickedBoxes::kFloatsEach, c.allocator()));
    Candidate* picked = room.data() + total;
    Pacer pacer(c);
    const auto pick = [&](auto overlaps) {
      return Pick(pacer, scores.data<float>(), 1, room.first(total), overlaps, criteria, picked);
    };
    const int64_t count = takes_overlaps ? pick(GivenOverlaps{boxes.data<float>(), total, picked})
                                         : pick(PickedBoxes(boxes.data<float>(), 4, fields));

    const int64_t length = pad_to_max_output_size ? criteria.limit : count;
    TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {length}));
    for (int64_t i = 0; i < length; ++i) {
      indices->mutable_data<int32_t>()[i] = i < count ? picked[i].index : 0;
    }
    if (c.num_outputs() > 1) {
      c.SetOutput(c.num_outputs() - 1, Tensor::Scalar(static_cast<int32_t>(count)));
    }
    if (c.num_outputs() < 3) return absl::OkStatus();
    TENON_ASSIGN_OR_RETURN(Tensor* const final_scores, c.AllocateOutput(1, {length}));
    return VisitType<kBoxTypes>(c.output_type(1), [&]<typename T>() {
      for (int64_t i = 0; i < length; ++i) {
        final_scores->mutable_data<T>()[i] = static_cast<T>(i < count ? picked[i].score : 0);
      }
      return absl::OkStatus();
    });
  }
};

// Suppresses within each class of each image, and then keeps the best of all classes.
struct CombinedNonMaxSuppression {
  bool pad_per_class = false;
  bool clip_boxes = true;

  static absl::Status CheckBoxes(const auto& c) {
    const Shape& boxes = OperandShape(c, 0);
    const Shape& scores = OperandShape(c, 1);
    TENON_RETURN_IF_ERROR(CheckRank("scores", scores, 3));
    if ((MayBeEqual(boxes, {scores[0], scores[1], 1, 4}) ||
         MayBeEqual(boxes, {scores[0], scores[1], scores[2], 4})) &&
        MultiplySizes(scores[1], scores[2]) <= INT32_MAX) {
      return absl::OkStatus();
    }
    return InvalidArgument("boxes ", boxes, " and scores ", scores,
                           " must be [batch,boxes,1 or classes,4] and [batch,boxes,classes]");
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckBoxes(c));
    const int64_t images = c.shape(0)[0];
    c.SetOutput(0, {images, kUnknownSize, 4});
    c.SetOutput(1, {images, kUnknownSize});
    c.SetOutput(2, {images, kUnknownSize});
    c.SetOutput(3, {images});
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckBoxes(c));
    Criteria criteria;
    TENON_ASSIGN_OR_RETURN(criteria.limit, ScalarOf<int32_t>("max_size_per_class", c.input(2)));
    TENON_ASSIGN_OR_RETURN(int64_t length, ScalarOf<int32_t>("max_total_size", c.input(3)));
    TENON_RETURN_IF_ERROR(ReadThreshold(c, 4, "iou_threshold", criteria.max_overlap));
    TENON_RETURN_IF_ERROR(ReadThreshold(c, 5, "score_threshold", criteria.min_score));
    TENON_RETURN_IF_ERROR(CheckIouThreshold(criteria.max_overlap));
    if (criteria.limit <= 0 || length <= 0) {
      return InvalidArgument("max_size_per_class ", criteria.limit, " and max_total_size ", length,
                             " must be positive");
    }
    const int64_t images = c.input(1).shape()[0];
    const int64_t total = c.input(1).shape()[1];
    const int64_t classes = c.input(1).shape()[2];
    const int64_t variants = c.input(0).shape()[2];
    if (pad_per_class) length = std::min(length, MultiplySizes(criteria.limit, classes));
    TENON_ASSIGN_OR_RETURN(Tensor* const best_boxes, c.AllocateOutput(0, {images, length, 4}));
    TENON_ASSIGN_OR_RETURN(Tensor* const best_scores, c.AllocateOutput(1, {images, length}));
    TENON_ASSIGN_OR_RETURN(Tensor* const best_classes, c.AllocateOutput(2, {images, length}));
    TENON_ASSIGN_OR_RETURN(Tensor* const counts, c.AllocateOutput(3, {images}));
    for (Tensor* result : {best_boxes, best_scores, best_classes}) {
      std::ranges::fill(result->mutable_values<float>(), 0.0F);
    }

    const int64_t most = std::min(total, criteria.limit);
    Scratch<Candidate> candidate_room;
    Scratch<float> box_room;
    TENON_ASSIGN_OR_RETURN(const auto room,
                           candidate_room.Allocate(total + most * classes, c.allocator()));
    TENON_ASSIGN_OR_RETURN(const auto fields,
                           box_room.Allocate(most * PickedBoxes::kFloatsEach, c.allocator()));
    Candidate* picked = room.data() + total;
    Pacer pacer(c);
    for (int64_t image = 0; image < images; ++image) {
      const float* scores = c.input(1).data<float>() + image * total * classes;
      const auto box_at = [&](int64_t box, int64_t label) {
        return c.input(0).data<float>() + ((image * total + box) * variants + label % variants) * 4;
      };
      int64_t count = 0;
      for (int64_t label = 0; total > 0 && label < classes; ++label) {
        const PickedBoxes overlaps(box_at(0, label), variants * 4, fields);
        const int64_t end = count + Pick(pacer, scores + label, classes, room.first(total),
                                         overlaps, criteria, picked + count);
        for (; count < end; ++count) picked[count].index += static_cast<int32_t>(label * total);
      }
      const int64_t kept = std::min(count, length);
      std::partial_sort(picked, picked + kept, picked + count,
                        pacer.Paced([](const Candidate& a, const Candidate& b) { return b < a; }));
      counts->mutable_data<int32_t>()[image] = static_cast<int32_t>(kept);
      for (int64_t i = 0, slot = image * length; i < kept; ++i, ++slot) {
        const int64_t label = picked[i].index / total;
        best_scores->mutable_data<float>()[slot] = picked[i].score;
        best_classes->mutable_data<float>()[slot] = static_cast<float>(label);
        const float* box = box_at(picked[i].index % total, label);
        std::transform(box, box + 4, best_boxes->mutable_data<float>() + slot * 4,
                       [&](float x) { return clip_boxes ? std::clamp(x, 0.0F, 1.0F) : x; });
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSuppressionOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature) {
    return ops.Add(name, signature, NonMaxSuppression{})
        .Where("T", kBoxTypes)
        .Where("T_threshold", kBoxTypes);
  };
  add("NonMaxSuppression", "T, T, int32 -> int32")
      .Attr("iou_threshold", &NonMaxSuppression::iou_threshold);
  add("NonMaxSuppressionV2", "T, T, int32, T_threshold -> int32");
  add("NonMaxSuppressionV3", "T, T, int32, T_threshold, T_threshold -> int32");
  add("NonMaxSuppressionV4",
      "T, T, int32, T_threshold, T_threshold -> selected_indices: int32, valid_outputs: int32")
      .Attr("pad_to_max_output_size", &NonMaxSuppression::pad_to_max_output_size);
  add("NonMaxSuppressionV5",
      "T, T, int32, T, T, T -> selected_indices: int32, selected_scores: T, valid_outputs: int32")
      .Attr("pad_to_max_output_size", &NonMaxSuppression::pad_to_max_output_size);
  ops.Add("NonMaxSuppressionWithOverlaps", "float32, float32, int32, float32, float32 -> int32",
          NonMaxSuppression{.takes_overlaps = true});
  ops.Add("CombinedNonMaxSuppression",
          "float32, float32, int32, int32, float32, float32 -> nmsed_boxes: float32, nmsed_scores: "
          "float32, nmsed_classes: float32, valid_detections: int32",
          CombinedNonMaxSuppression{})
      .Attr("pad_per_class", &CombinedNonMaxSuppression::pad_per_class)
      .Attr("clip_boxes", &CombinedNonMaxSuppression::clip_boxes);
}

}  // namespace tenon
