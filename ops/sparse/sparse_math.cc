// Arithmetic on sparse tensors.
#include <algorithm>
#include <cmath>

#include "ops/axis.h"
#include "ops/engines/element_math.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/sparse/sparse_tensor.h"

namespace tenon {
namespace {

enum class Operation : uint8_t { kAdd, kMultiply, kDivide, kMaximum, kMinimum };

// An integer divisor must not be zero.
template <typename T>
T Combine(Operation operation, T a, T b) {
  if constexpr (!Complex<T>) {
    if (operation == Operation::kMaximum) return MaximumOf(a, b);
    if (operation == Operation::kMinimum) return MinimumOf(a, b);
  }
  if (operation == Operation::kAdd) return static_cast<T>(Wrapping(a) + Wrapping(b));
  const bool negates =
      std::signed_integral<T> && b == static_cast<T>(-1);  // Dividing may overflow.
  return static_cast<T>(operation == Operation::kMultiply || negates
                            ? static_cast<T>(Wrapping(a) * Wrapping(b))
                            : static_cast<T>(a / b));
}

// The element of a dense tensor that is broadcast to where an entry is.
absl::StatusOr<int64_t> DenseOffset(const SparseTensor& sparse, int64_t entry, const Shape& dense) {
  int64_t offset = 0;
  for (int axis = 0, own = dense.rank() - sparse.rank(); axis < sparse.rank(); ++axis, ++own) {
    const int64_t index = sparse[entry][axis];
    if (index < 0 || index >= sparse.shape[axis]) {
      return InvalidArgument("entry ", entry, " has the index ", index, " on axis ", axis,
                             " of the shape ", sparse.shape);
    }
    if (own >= 0 && dense[own] != 1) offset = offset * dense[own] + index;
  }
  return offset;
}

// The end of the run of entries from `first` on that agree on their leading `axes`.
int64_t GroupEnd(const SparseTensor& sorted, int64_t first, int axes) {
  int64_t end = first + 1;
  while (end < sorted.count() &&
         std::ranges::equal(sorted[end].first(axes), sorted[first].first(axes)))
    ++end;
  return end;
}

struct SparseDenseCwise {
  Operation operation;

  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, c.shape(1));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const SparseTensor sparse, SparseTensor::Of(c, 0));
    const Tensor& dense = c.input(3);
    for (int own = 0, axis = sparse.rank() - dense.rank(); own < dense.rank(); ++own, ++axis) {
      const int64_t size = dense.shape()[own];
      if (axis >= 0 && (size == 1 || size == sparse.shape[axis])) continue;
      return InvalidArgument("dense ", dense.shape(), " does not broadcast to ", sparse.shape);
    }
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {sparse.count()}));
    return VisitType<kRealTypes>(dense.dtype(), [&]<typename T>() -> absl::Status {
      for (int64_t i = 0; i < sparse.count(); ++i) {
        TENON_ASSIGN_OR_RETURN(const int64_t offset, DenseOffset(sparse, i, dense.shape()));
        const T other = dense.data<T>()[offset];
        if (std::integral<T> && operation == Operation::kDivide && other == T{0}) {
          return InvalidArgument("entry ", i, " is divided by zero");
        }
        result->mutable_data<T>()[i] = Combine(operation, sparse.values.data<T>()[i], other);
      }
      return absl::OkStatus();
    });
  }
};

absl::Status SparseTensorDenseAdd(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const SparseTensor sparse, SparseTensor::Of(c, 0));
  if (sparse.shape != c.input(3).shape()) {
    return InvalidArgument("a ", sparse.shape, " and b ", c.input(3).shape(), " differ in shape");
  }
  TENON_ASSIGN_OR_RETURN(Tensor sums, c.input(3).Clone(c.allocator()));
  return VisitType<kNumberTypes>(sums.dtype(), [&]<typename T>() -> absl::Status {
    for (int64_t i = 0; i < sparse.count(); ++i) {
      TENON_ASSIGN_OR_RETURN(const int64_t offset, DenseOffset(sparse, i, sparse.shape));
      T& sum = sums.mutable_data<T>()[offset];
      sum = Combine(Operation::kAdd, sum, sparse.values.data<T>()[i]);
    }
    c.SetOutput(0, std::move(sums));
    return absl::OkStatus();
  });
}

// Merges two tensors whose entries are in order. A sum has a threshold, below which it is dropped.
struct SparseMerge {
  Operation operation;

  // Writes to `merged`, which has room for all, and gives the number of entries.
  template <typename T>
  int64_t Merge(const SparseTensor& a, const SparseTensor& b, double threshold,
                SparseTensor& merged) const {
    int64_t count = 0;
    for (int64_t i = 0, j = 0; i < a.count() || j < b.count();) {
      const bool in_a =
          j == b.count() || (i < a.count() && !std::ranges::lexicographical_compare(b[j], a[i]));
      const bool in_b = !in_a || (j < b.count() && std::ranges::equal(a[i], b[j]));
      std::ranges::copy(in_a ? a[i] : b[j],
                        merged.indices.mutable_data<int64_t>() + count * a.rank());
      const T value = Combine(operation, in_a ? a.values.data<T>()[i++] : T{0},
                              in_b ? b.values.data<T>()[j++] : T{0});
      merged.values.mutable_data<T>()[count] = value;
      using Wide = std::conditional_t<Complex<T>, T, double>;
      if (!in_a || !in_b || operation != Operation::kAdd ||
          std::abs(static_cast<Wide>(value)) >= threshold)
        ++count;
    }
    return count;
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const SparseTensor a, SparseTensor::Of(c, 0));
    TENON_ASSIGN_OR_RETURN(const SparseTensor b, SparseTensor::Of(c, 3));
    if (a.shape != b.shape)
      return InvalidArgument("a ", a.shape, " and b ", b.shape, " differ in shape");
    double threshold = 0;
    if (operation == Operation::kAdd) {
      TENON_RETURN_IF_ERROR(CheckRank("thresh", c.input(6).shape(), 0));
      TENON_RETURN_IF_ERROR(VisitType<kRealTypes>(c.input_type(6), [&]<typename T>() {
        threshold = static_cast<double>(*c.input(6).data<T>());
        return absl::OkStatus();
      }));
      c.SetOutput(2, c.input(2));
    }
    SparseTensor merged = a;
    TENON_RETURN_IF_ERROR(merged.Allocate(a.count() + b.count(), c.allocator()));
    return VisitType<kNumberTypes>(a.values.dtype(), [&]<typename T>() {
      const int64_t count = Merge<T>(a, b, threshold, merged);
      c.SetOutput(0, merged.indices.View({count, a.rank()}));
      c.SetOutput(1, merged.values.View({count}));
      return absl::OkStatus();
    });
  }
};

// Only entries take part: where there is none, the result is zero. It is dense, or else sparse.
struct SparseReduce {
  Operation operation;
  bool keep_dims = false;

  // The same entries in order, with the reduced axes shrunk to one place. `shape` is the result's.
  absl::StatusOr<SparseTensor> Collapse(const ComputeContext& c, Shape& shape, Ints& kept) const {
    TENON_ASSIGN_OR_RETURN(SparseTensor sparse, SparseTensor::Of(c, 0));
    TENON_ASSIGN_OR_RETURN(sparse.indices, sparse.indices.Clone(c.allocator()));
    Ints is_reduced(sparse.rank(), 0);
    for (const int32_t given : c.input(3).values<int32_t>()) {
      TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, sparse.rank()));
      if (std::exchange(is_reduced[axis], 1) != 0) continue;
      sparse.shape[axis] = 1;
      for (int64_t i = 0; i < sparse.count(); ++i) {
        sparse.indices.mutable_data<int64_t>()[i * sparse.rank() + axis] = 0;
      }
    }
    for (int axis = 0; axis < sparse.rank(); ++axis) {
      if (is_reduced[axis] != 0 && !keep_dims) continue;
      kept.push_back(axis);
      shape.Append(sparse.shape[axis]);
    }
    return sparse.InOrder(c);
  }

  absl::Status Compute(ComputeContext& c) const {
    Shape shape;
    Ints kept;
    TENON_ASSIGN_OR_RETURN(const SparseTensor sorted, Collapse(c, shape, kept));
    const bool is_dense = c.num_outputs() == 1;
    int64_t groups = 0;
    for (int64_t i = 0; i < sorted.count(); i = GroupEnd(sorted, i, sorted.rank())) ++groups;
    int64_t* place = nullptr;
    if (!is_dense) {
      TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {groups, shape.rank()}));
      place = indices->mutable_data<int64_t>();
      TENON_RETURN_IF_ERROR(SetIndexOutput(c, 2, shape));
    }
    TENON_ASSIGN_OR_RETURN(Tensor* const result,
                           is_dense ? c.AllocateOutput(0, shape) : c.AllocateOutput(1, {groups}));
    std::fill_n(result->mutable_data(), result->num_bytes(), std::byte{0});
    for (int64_t group = 0, first = 0, end = 0; group < groups; ++group, first = end) {
      end = GroupEnd(sorted, first, sorted.rank());
      int64_t offset = group;
      if (is_dense) {
        TENON_ASSIGN_OR_RETURN(offset, DenseOffset(sorted, first, sorted.shape));
      } else {
        for (const int64_t axis : kept) *place++ = sorted[first][axis];
      }
      TENON_RETURN_IF_ERROR(VisitType<kNumberTypes>(result->dtype(), [&]<typename T>() {
        T total = sorted.values.data<T>()[first];
        for (int64_t i = first + 1; i < end; ++i)
          total = Combine(operation, total, sorted.values.data<T>()[i]);
        result->mutable_data<T>()[offset] = total;
        return absl::OkStatus();
      }));
    }
    return absl::OkStatus();
  }
};

// Over the entries of each innermost row, which it puts in order.
absl::Status SparseSoftmax(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const SparseTensor given, SparseTensor::Of(c, 0));
  if (given.rank() < 2) return InvalidArgument("the shape ", given.shape, " needs two axes");
  TENON_ASSIGN_OR_RETURN(const SparseTensor sorted, given.InOrder(c));
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {sorted.count()}));
  return VisitType<kFloatTypes>(result->dtype(), [&]<typename T>() {
    for (int64_t first = 0, end = 0; first < sorted.count(); first = end) {
      end = GroupEnd(sorted, first, sorted.rank() - 1);
      const std::span logits(sorted.values.data<T>() + first, end - first);
      const auto weight = [highest = *std::max_element(logits.begin(), logits.end())](T logit) {
        return std::exp(static_cast<ComputeType<T>>(logit) - static_cast<ComputeType<T>>(highest));
      };
      double total = 0;
      for (const T logit : logits) total += weight(logit);
      std::ranges::transform(logits, result->mutable_data<T>() + first,
                             [&](T logit) { return static_cast<T>(weight(logit) / total); });
    }
    return absl::OkStatus();
  });
}

}  // namespace

void RegisterSparseMathOps(OpRegistry& ops) {
  using enum Operation;
  for (const auto& [name, operation] :
       {std::pair{"Add", kAdd}, {"Div", kDivide}, {"Mul", kMultiply}}) {
    ops.Add(Cat("SparseDenseCwise", name), "int64, T, int64, T -> T", SparseDenseCwise{operation})
        .Where("T", kRealTypes);
  }
  for (const auto& [name, operation] : {std::pair{"Maximum", kMaximum}, {"Minimum", kMinimum}}) {
    ops.Add(Cat("SparseSparse", name),
            "int64, T, int64, int64, T, int64 -> output_indices: int64, output_values: T",
            SparseMerge{operation})
        .Where("T", kRealTypes);
  }
  ops.Add("SparseAdd",
          "int64, T, int64, int64, T, int64, Treal -> sum_indices: int64, sum_values: T, "
          "sum_shape: int64",
          SparseMerge{kAdd})
      .Where("T", kNumberTypes)
      .Where("Treal", kRealTypes);
  ops.Add("SparseTensorDenseAdd", "int64, T, int64, T -> T", SparseTensorDenseAdd)
      .Where("T", kNumberTypes);
  ops.Add("SparseSoftmax", "int64, T, int64 -> T", SparseSoftmax).Where("T", kFloatTypes);
  const auto add_reduction = [&](std::string_view name, std::string_view results,
                                 Operation operation) {
    ops.Add(name, Cat("int64, T, int64, int32 -> ", results), SparseReduce{operation})
        .Where("T", operation == kAdd ? kNumberTypes : kRealTypes)
        .Attr("keep_dims", &SparseReduce::keep_dims);
  };
  constexpr char kSparseResults[] = "output_indices: int64, output_values: T, output_shape: int64";
  add_reduction("SparseReduceMax", "T", kMaximum);
  add_reduction("SparseReduceSum", "T", kAdd);
  add_reduction("SparseReduceMaxSparse", kSparseResults, kMaximum);
  add_reduction("SparseReduceSumSparse", kSparseResults, kAdd);
}

}  // namespace tenon
