// tf.sets: each row along the last axis of a dense or a sparse tensor is a set.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kMemberTypes =
    kSignedTypes | TypeSet{DType::kUint8, DType::kUint16, DType::kString};

// One form for all element types.
struct Member {
  friend auto operator<=>(const Member&, const Member&) = default;

  int64_t set;
  int64_t number;
  std::string_view text;
};

// The members of all the sets of an operand, in order and without repeats.
class Sets {
 public:
  absl::Status Read(const ComputeContext& c, int operand, bool is_sparse, bool must_be_in_order) {
    SparseTensor given{.values = c.input(operand), .shape = c.input(operand).shape()};
    if (is_sparse) {
      TENON_ASSIGN_OR_RETURN(given, SparseTensor::Of(c, operand));
    }
    if (given.rank() < 2)
      return InvalidArgument("sets of the shape ", given.shape, " need 2 axes or more");
    shape_ = given.shape.Slice(0, given.rank() - 1);
    if (!shape_.IsValid()) return InvalidArgument("the shape ", given.shape, " has too many sets");
    const Tensor& values = c.input(is_sparse ? operand + 1 : operand);
    TENON_ASSIGN_OR_RETURN(members_, room_.Allocate(values.num_elements(), c.allocator()));
    for (int64_t i = 0; i < std::ssize(members_); ++i) {
      members_[i] = {is_sparse ? 0 : i / given.shape.back(), 0, {}};
      if (!is_sparse) continue;
      if (must_be_in_order && i > 0 &&
          !std::ranges::lexicographical_compare(given[i - 1], given[i])) {
        return InvalidArgument("index ", i, " is repeated or out of order");
      }
      for (int axis = 0; axis < given.rank(); ++axis) {
        if (!IsBelow(given[i][axis], given.shape[axis]))
          return IndexOutOfRange(i, given[i][axis], given.shape[axis]);
        if (axis < shape_.rank()) members_[i].set = members_[i].set * shape_[axis] + given[i][axis];
      }
    }
    TENON_RETURN_IF_ERROR(VisitType<kMemberTypes>(values.dtype(), [&]<typename T>() {
      for (size_t i = 0; i < members_.size(); ++i) {
        if constexpr (std::integral<T>) {
          members_[i].number = values.data<T>()[i];
        } else {
          members_[i].text = values.data<T>()[i];
        }
      }
      return absl::OkStatus();
    }));
    Pacer pacer(c);
    std::sort(members_.begin(), members_.end(), pacer.Paced(std::less()));
    members_ = {members_.begin(), std::unique(members_.begin(), members_.end())};
    return absl::OkStatus();
  }

  const Shape& shape() const { return shape_; }
  std::span<const Member> members() const { return members_; }

 private:
  Shape shape_;
  Scratch<Member> room_;
  std::span<Member> members_;
};

absl::Status SetSparseResults(ComputeContext& c, Shape shape, std::span<const Member> members) {
  const int last = shape.rank();
  TENON_ASSIGN_OR_RETURN(Tensor* const indices,
                         c.AllocateOutput(0, {std::ssize(members), last + 1}));
  TENON_ASSIGN_OR_RETURN(Tensor* const values, c.AllocateOutput(1, {std::ssize(members)}));
  int64_t largest = 0;
  for (int64_t i = 0, place = 0; i < std::ssize(members); ++i, ++place) {
    if (i > 0 && members[i].set != members[i - 1].set) place = 0;
    largest = std::max(largest, place + 1);
    int64_t* index = indices->mutable_data<int64_t>() + i * (last + 1);
    index[last] = place;
    int64_t rest = members[i].set;
    for (int axis = last - 1; axis >= 0; rest /= shape[axis--]) index[axis] = rest % shape[axis];
  }
  shape.Append(largest);
  TENON_RETURN_IF_ERROR(SetIndexOutput(c, 2, {shape.begin(), shape.end()}));
  return VisitType<kMemberTypes>(values->dtype(), [&]<typename T>() {
    std::ranges::transform(members, values->mutable_data<T>(), [](const Member& member) {
      if constexpr (std::integral<T>) {
        return static_cast<T>(member.number);
      } else {
        return member.text;
      }
    });
    return absl::OkStatus();
  });
}

enum class Operation : uint8_t { kAMinusB, kBMinusA, kIntersection, kUnion };

// A sparse operand is three, and the dense one comes first.
struct SetOperation {
  Operation operation = Operation::kUnion;
  bool validate_indices = true;

  absl::Status InferShapes(PrepareContext& c) const { return SparseResultShapes(c); }

  absl::Status Compute(ComputeContext& c) const {
    const bool both_sparse = c.num_inputs() == 6;
    Sets first;
    Sets second;
    TENON_RETURN_IF_ERROR(first.Read(c, 0, both_sparse, validate_indices));
    TENON_RETURN_IF_ERROR(
        second.Read(c, both_sparse ? 3 : 1, c.num_inputs() > 2, validate_indices));
    if (first.shape() != second.shape()) {
      return InvalidArgument("the sets are laid out as ", first.shape(), " and as ",
                             second.shape());
    }
    std::span<const Member> a = first.members();
    std::span<const Member> b = second.members();
    if (operation == Operation::kBMinusA) std::swap(a, b);
    Scratch<Member> room;
    TENON_ASSIGN_OR_RETURN(const auto all, room.Allocate(a.size() + b.size(), c.allocator()));
    const Member* end = operation == Operation::kUnion
                            ? std::ranges::set_union(a, b, all.data()).out
                        : operation == Operation::kIntersection
                            ? std::ranges::set_intersection(a, b, all.data()).out
                            : std::ranges::set_difference(a, b, all.data()).out;
    return SetSparseResults(c, first.shape(), all.first(end - all.data()));
  }
};

struct SetSize {
  bool validate_indices = true;

  absl::Status Compute(ComputeContext& c) const {
    Sets sets;
    TENON_RETURN_IF_ERROR(sets.Read(c, 0, true, validate_indices));
    TENON_ASSIGN_OR_RETURN(Tensor* const sizes, c.AllocateOutput(0, sets.shape()));
    std::ranges::fill(sizes->mutable_values<int32_t>(), 0);
    for (const Member& member : sets.members()) ++sizes->mutable_data<int32_t>()[member.set];
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSetOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, const std::string& operands) {
    ops.Add(name, operands + " -> result_indices: int64, result_values: T, result_shape: int64",
            SetOperation{})
        .Where("T", kMemberTypes)
        .Attr("set_operation", &SetOperation::operation,
              {{"a-b", Operation::kAMinusB},
               {"b-a", Operation::kBMinusA},
               {"intersection", Operation::kIntersection},
               {"union", Operation::kUnion}})
        .Required()
        .Attr("validate_indices", &SetOperation::validate_indices);
  };
  add("DenseToDenseSetOperation", "T, T");
  add("DenseToSparseSetOperation", "T, int64, T, int64");
  add("SparseToSparseSetOperation", "int64, T, int64, int64, T, int64");
  ops.Add("SetSize", "int64, T, int64 -> int32", SetSize{})
      .Where("T", kMemberTypes)
      .Attr("validate_indices", &SetSize::validate_indices);
}

}  // namespace tenon
