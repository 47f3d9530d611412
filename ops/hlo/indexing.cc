// XLA's gather and scatter. Both pair each vector of indices with a window of the operand, and lay
// the windows out in one tensor: a gather's result, or a scatter's updates.
#include <algorithm>
#include <vector>

#include "ops/engines/strided_copy.h"
#include "ops/hlo/hlo_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

using Axes = std::vector<int64_t>;

bool Has(const Axes& axes, int64_t axis) { return std::ranges::count(axes, axis) > 0; }

// Whether no axis is outside [0, rank), or is listed twice in both lists together.
absl::Status CheckAxes(const char* name, int rank, const Axes& axes, const Axes& others = {}) {
  std::vector<bool> seen(rank);
  for (const Axes* list : {&axes, &others}) {
    for (const int64_t axis : *list) {
      if (axis < 0 || axis >= rank || seen[axis]) {
        return InvalidArgument("axis ", axis, " among ", name, " is repeated or outside [0, ", rank,
                               ")");
      }
      seen[axis] = true;
    }
  }
  return absl::OkStatus();
}

// The attributes of both ops, under a gather's names.
struct DimensionNumbers {
  Axes offset_dims;  // The axes of the laid-out tensor that run within a window.
  Axes collapsed_slice_dims;
  Axes start_index_map;
  Axes operand_batching_dims;
  Axes start_indices_batching_dims;
  int64_t index_vector_dim = 0;

  bool IsDropped(int axis) const {
    return Has(collapsed_slice_dims, axis) || Has(operand_batching_dims, axis);
  }

  int LaidOutRank(const Shape& indices) const {
    return static_cast<int>(offset_dims.size()) + indices.rank() -
           (index_vector_dim < indices.rank() ? 1 : 0);
  }

  absl::Status Check(const Shape& operand, const Shape& indices) const {
    if (index_vector_dim < 0 || index_vector_dim > indices.rank()) {
      return InvalidArgument("index_vector_dim ", index_vector_dim, " does not fit ", indices);
    }
    const int vector_axis = static_cast<int>(index_vector_dim);
    const int64_t length = vector_axis < indices.rank() ? indices[vector_axis] : 1;
    if (!MayBeEqual(length, std::ssize(start_index_map))) {
      return InvalidArgument("the indices ", indices, " are vectors of ", length, ", but ",
                             start_index_map.size(), " axes are indexed");
    }
    if (std::ssize(offset_dims) + std::ssize(collapsed_slice_dims) +
            std::ssize(operand_batching_dims) !=
        operand.rank()) {
      return InvalidArgument("the window's, collapsed and batching axes are not those of ",
                             operand);
    }
    if (!std::ranges::is_sorted(offset_dims)) {
      return InvalidArgument("the window's axes are not in order");
    }
    TENON_RETURN_IF_ERROR(CheckAxes("the window's axes", LaidOutRank(indices), offset_dims));
    TENON_RETURN_IF_ERROR(CheckAxes("the collapsed and batching axes", operand.rank(),
                                    collapsed_slice_dims, operand_batching_dims));
    TENON_RETURN_IF_ERROR(CheckAxes("the indexed and batching axes", operand.rank(),
                                    start_index_map, operand_batching_dims));
    TENON_RETURN_IF_ERROR(
        CheckAxes("the indices' batching axes", indices.rank(), start_indices_batching_dims));
    const auto match = [&](int64_t ours, int64_t theirs) {
      return theirs != vector_axis &&
             MayBeEqual(operand[static_cast<int>(ours)], indices[static_cast<int>(theirs)]);
    };
    if (std::ranges::equal(operand_batching_dims, start_indices_batching_dims, match)) {
      return absl::OkStatus();
    }
    return InvalidArgument("the batching axes of ", operand, " and ", indices, " do not match");
  }

  // `window` has a size for each axis of the operand.
  absl::StatusOr<Shape> LayOut(const Shape& operand, const Shape& indices,
                               const Shape& window) const {
    if (window.rank() != operand.rank()) {
      return InvalidArgument("the slice ", window, " needs a size for each axis of ", operand);
    }
    Shape shape = indices;
    if (index_vector_dim < indices.rank()) shape.Erase(static_cast<int>(index_vector_dim));
    for (int axis = 0, kept = 0; axis < operand.rank(); ++axis) {
      if (!IsDropped(axis)) {
        shape.Insert(static_cast<int>(offset_dims[kept++]), window[axis]);
      } else if (window[axis] > 1) {
        return InvalidArgument("axis ", axis, " of the slice ", window, " cannot be collapsed");
      }
    }
    return shape;
  }
};

// Finds the windows. No tensor involved is empty.
class Windows {
 public:
  // A loop within a window. Strides count elements.
  struct Axis {
    int64_t size;
    int64_t in_operand;
    int64_t laid_out;
  };
  struct Place {
    int64_t in_operand = 0;
    int64_t laid_out = 0;
    bool was_clamped = false;
  };

  Windows(const DimensionNumbers& numbers, const Shape& operand, const Shape& indices,
          const Shape& window, const Shape& laid_out) {
    const Ints operand_strides = DenseStrides(operand);
    const Ints index_strides = DenseStrides(indices);
    const Ints laid_out_strides = DenseStrides(laid_out);
    for (int axis = 0; axis < operand.rank(); ++axis) {
      if (numbers.IsDropped(axis)) continue;
      inner_.push_back({window[axis], operand_strides[axis],
                        laid_out_strides[numbers.offset_dims[inner_.size()]]});
    }
    for (const int64_t indexed : numbers.start_index_map) {
      const int axis = static_cast<int>(indexed);
      starts_.push_back(
          {operand[axis] - std::max<int64_t>(window[axis], 1), operand_strides[axis]});
    }
    for (int axis = 0, outer = 0; axis < indices.rank(); ++axis) {
      if (axis == numbers.index_vector_dim) {
        entry_stride_ = index_strides[axis];
        continue;
      }
      while (Has(numbers.offset_dims, outer)) ++outer;
      const Axes& paired = numbers.start_indices_batching_dims;
      const size_t pair = std::ranges::find(paired, axis) - paired.begin();
      const int64_t batch_stride =
          pair < paired.size() ? operand_strides[numbers.operand_batching_dims[pair]] : 0;
      outer_.push_back(
          {{indices[axis], batch_stride, laid_out_strides[outer++]}, index_strides[axis]});
      count_ *= indices[axis];
    }
  }

  int64_t count() const { return count_; }
  std::span<const Axis> inner() const { return {inner_.data(), inner_.size()}; }

  Place Find(const int64_t* indices, int64_t window) const {
    Place place;
    for (size_t i = outer_.size(); i-- > 0;) {
      const Outer& axis = outer_[i];
      const int64_t position = i == 0 ? window : window % axis.size;
      if (i > 0) window /= axis.size;
      place.in_operand += position * axis.in_operand;
      place.laid_out += position * axis.laid_out;
      indices += position * axis.in_indices;
    }
    for (size_t i = 0; i < starts_.size(); ++i) {
      const int64_t given = indices[i * entry_stride_];
      const int64_t start = std::clamp<int64_t>(given, 0, starts_[i].last);
      place.was_clamped |= start != given;
      place.in_operand += start * starts_[i].stride;
    }
    return place;
  }

 private:
  struct Outer : Axis {
    int64_t in_indices;
  };
  struct Start {
    int64_t last;
    int64_t stride;
  };

  absl::InlinedVector<Axis, 4> inner_;
  absl::InlinedVector<Outer, 4> outer_;
  absl::InlinedVector<Start, 4> starts_;
  int64_t entry_stride_ = 0;
  int64_t count_ = 1;
};

// _HloGather(operand, start_indices, slice_sizes) is stablehlo.gather.
struct Gather : DimensionNumbers {
  absl::Status Prepare(PrepareContext& c) const {
    const Shape& operand = c.shape(0);
    TENON_RETURN_IF_ERROR(Check(operand, c.shape(1)));
    TENON_ASSIGN_OR_RETURN(const Shape window, c.ReadShape(2));
    TENON_ASSIGN_OR_RETURN(const Shape shape, LayOut(operand, c.shape(1), window));
    for (int axis = 0; axis < operand.rank(); ++axis) {
      if (IsKnown(operand[axis]) && window[axis] > operand[axis]) {
        return InvalidArgument("the slice ", window, " does not fit in ", operand);
      }
    }
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    if (operand.num_elements() == 0) {
      return InvalidArgument("there is nothing to gather from ", operand);
    }
    const Windows windows(*this, operand, c.shape(1), window, shape);
    StridedCopy copy(c.input_type(0));
    for (size_t i = windows.inner().size(); i-- > 0;) {
      const Windows::Axis& axis = windows.inner()[i];
      copy.AddAxis(axis.size, axis.in_operand, axis.laid_out);
    }
    return c.Run([windows, copy, size = SizeOf(c.input_type(0))](const RunContext& io) {
      for (int64_t i = 0; i < windows.count(); ++i) {
        const Windows::Place place = windows.Find(io.in<int64_t>(1), i);
        copy.Run(io, io.in(0) + place.in_operand * size, io.out(0) + place.laid_out * size);
      }
    });
  }
};

void WritePlaces(std::span<const Windows::Axis> axes, int64_t first, int64_t* out) {
  if (axes.empty()) {
    *out = first;
    return;
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    WritePlaces(axes.subspan(1), first + i * axes[0].in_operand, out + i * axes[0].laid_out);
  }
}

// _HloScatterPlaces(operand_sizes, scatter_indices, update_sizes) has the updates' shape. For each
// update of a stablehlo.scatter it gives the position of its target in the flattened operand, or
// a negative number if any of its window lies outside.
struct ScatterPlaces : DimensionNumbers {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Shape operand, c.ReadShape(0));
    TENON_ASSIGN_OR_RETURN(const Shape updates, c.ReadShape(2));
    const Shape& indices = c.shape(1);
    TENON_RETURN_IF_ERROR(Check(operand, indices));
    TENON_RETURN_IF_ERROR(CheckRank("the updates", updates, LaidOutRank(indices)));
    Shape window;
    for (int axis = 0, kept = 0; axis < operand.rank(); ++axis) {
      window.Append(IsDropped(axis) ? 1 : updates[static_cast<int>(offset_dims[kept++])]);
      if (!IsDropped(axis) && IsKnown(operand[axis]) && window.back() > operand[axis]) {
        return InvalidArgument("the windows of the updates ", updates, " do not fit in ", operand);
      }
    }
    TENON_ASSIGN_OR_RETURN(const Shape shape, LayOut(operand, indices, window));
    if (!MayBeEqual(shape, updates)) {
      return InvalidArgument("the updates ", updates, " do not match the indices ", indices);
    }
    c.SetOutput(0, updates);
    if (!c.NeedsKernel()) return absl::OkStatus();
    if (!operand.IsValid()) return InvalidArgument("no tensor has the shape ", operand);
    if (operand.num_elements() == 0) {
      return c.Run([count = updates.num_elements()](const RunContext& io) {
        std::fill_n(io.out<int64_t>(0), count, -1);
      });
    }
    return c.Run([windows = Windows(*this, operand, indices, window, updates),
                  outside = -operand.num_elements()](const RunContext& io) {
      for (int64_t i = 0; i < windows.count(); ++i) {
        const Windows::Place place = windows.Find(io.in<int64_t>(1), i);
        WritePlaces(windows.inner(), place.was_clamped ? outside : place.in_operand,
                    io.out<int64_t>(0) + place.laid_out);
      }
    });
  }
};

template <typename Op>
void AddIndexing(OpRegistry& ops, std::string_view name, std::string_view signature) {
  ops.Add(name, signature, Op{})
      .Attr("offset_dims", &Op::offset_dims)
      .Attr("collapsed_slice_dims", &Op::collapsed_slice_dims)
      .Attr("start_index_map", &Op::start_index_map)
      .Attr("operand_batching_dims", &Op::operand_batching_dims)
      .Attr("start_indices_batching_dims", &Op::start_indices_batching_dims)
      .Attr("index_vector_dim", &Op::index_vector_dim);
}

}  // namespace

void RegisterHloIndexing(OpRegistry& ops) {
  AddIndexing<Gather>(ops, "_HloGather", "T, int64, const int64 -> T");
  AddIndexing<ScatterPlaces>(ops, "_HloScatterPlaces", "const int64, int64, const int64 -> int64");
}

}  // namespace tenon
