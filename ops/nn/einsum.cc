// Einsum, as one batched matrix product. Transposes and diagonals are strides of that product, so
// a tensor is copied only if its axes cannot be seen as matrices where they lie.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "ops/engines/strided_copy.h"
#include "ops/engines/tiling.h"
#include "ops/math/reductions.h"
#include "ops/nn/einsum_equation.h"
#include "ops/nn/matmul_other_types.h"
#include "ops/nn/nn_ops.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Labels, outermost first.
using Labels = Ints;

Labels Joined(std::initializer_list<Labels> groups) {
  Labels all;
  for (const Labels& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

// A tensor as a stride for each label. That is 0 if it has no such axis, or one of size 1.
class Strides {
 public:
  Strides(const Labels& labels, const Shape& shape, size_t all_labels) : of_(all_labels) {
    const Ints dense = DenseStrides(shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) continue;
      if (!Has(labels[axis])) labels_.push_back(labels[axis]);
      of_[labels[axis]] += dense[axis];
    }
  }

  int64_t operator[](int64_t label) const { return of_[label]; }
  bool Has(int64_t label) const { return of_[label] != 0; }

  template <typename Predicate>
  Labels Those(const Predicate& predicate) const {
    Labels found;
    std::ranges::copy_if(labels_, std::back_inserter(found), predicate);
    return found;
  }
  const Labels& labels() const { return labels_; }

  // The stride of `group` as one axis.
  int64_t Of(const Labels& group) const { return group.empty() ? 1 : of_[group.back()]; }
  bool IsOneAxis(const Labels& group, const Ints& sizes) const {
    return std::ranges::adjacent_find(group, [&](int64_t outer, int64_t inner) {
             return of_[outer] != of_[inner] * sizes[inner];
           }) == group.end();
  }

 private:
  Ints of_;
  Labels labels_;
};

// A tensor's elements: an operand, the result, or a part of the scratch.
struct Place {
  static constexpr int kResult = -1;
  static constexpr int kScratch = -2;

  const std::byte* Read(const RunContext& io) const {
    return index >= 0 ? io.in(index) : Write(io);
  }
  std::byte* Write(const RunContext& io) const {
    return index == kResult ? io.out(0) : io.scratch() + offset;
  }

  int index;
  int64_t offset = 0;
};

struct View {
  Place place;
  Strides strides;
  int64_t elements;
};

// Lists the steps of a kernel.
class Steps {
 public:
  Steps(PrepareContext& c, const EinsumAxes& axes) : c_(c), axes_(axes), dtype_(c.output_type(0)) {}

  int64_t SizeOf(const Labels& labels) const { return axes_.ShapeOf(labels).num_elements(); }

  View Temporary(const Labels& labels) {
    const Shape shape = axes_.ShapeOf(labels);
    return {Reserve(shape.num_elements() * tenon::SizeOf(dtype_)),
            Strides(labels, shape, axes_.sizes.size()), shape.num_elements()};
  }

  void Clear(const View& to) {
    steps_.emplace_back([dtype = dtype_, to = to.place, count = to.elements](const RunContext& io) {
      FillElements(io, dtype, kZeroElement, count, to.Write(io));
    });
  }

  void Copy(const View& from, const View& to) {
    StridedCopy copy(dtype_);
    const Labels& labels = to.strides.labels();
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
      copy.AddAxis(axes_.sizes[*label], from.strides[*label], to.strides[*label]);
    }
    steps_.emplace_back([copy, from = from.place, to = to.place](const RunContext& io) {
      copy.Run(io, from.Read(io), to.Write(io));
    });
  }

  View Arranged(const View& view, const Labels& labels) {
    View arranged = Temporary(labels);
    Copy(view, arranged);
    return arranged;
  }

  // Sums over the labels that `is_kept` refuses.
  View Summed(View view, absl::FunctionRef<bool(int64_t)> is_kept) {
    const Labels kept = view.strides.Those(is_kept);
    if (kept.size() == view.strides.labels().size()) return view;
    const Labels all = view.strides.labels();
    if (SizeOf(all) != view.elements) view = Arranged(view, all);  // It is a diagonal.
    AxisSet summed = 0;
    for (size_t i = 0; i < all.size(); ++i) summed |= is_kept(all[i]) ? 0 : AxisSet{1} << i;
    View sums = Temporary(kept);
    steps_.emplace_back([reduction = Reduction(axes_.ShapeOf(all), summed), sum = SumLoop(dtype_),
                         from = view.place, to = sums.place](const RunContext& io) {
      io.ParallelFor(reduction.results(), static_cast<double>(reduction.terms()),
                     [&](int64_t begin, int64_t end, int) {
                       sum(reduction, from.Read(io), to.Write(io), begin, end);
                     });
    });
    return sums;
  }

  // Every label must be in two of the tensors, or in all three.
  absl::Status Multiply(View a, View b, const View& result) {
    const Labels& outputs = result.strides.labels();
    if (!outputs.empty() && !b.strides.Has(outputs.back())) std::swap(a, b);
    const Labels rows = result.strides.Those([&](int64_t x) { return !b.strides.Has(x); });
    const Labels columns = result.strides.Those([&](int64_t x) { return !a.strides.Has(x); });
    const Labels terms = a.strides.Those([&](int64_t x) { return !result.strides.Has(x); });
    const Labels batch =
        result.strides.Those([&](int64_t x) { return a.strides.Has(x) && b.strides.Has(x); });
    const auto is_matrices = [&](const View& view, const Labels& down, const Labels& across) {
      return view.strides.IsOneAxis(down, axes_.sizes) &&
             view.strides.IsOneAxis(across, axes_.sizes);
    };
    if (!is_matrices(a, rows, terms)) a = Arranged(a, Joined({batch, rows, terms}));
    if (!is_matrices(b, terms, columns)) b = Arranged(b, Joined({batch, terms, columns}));
    const bool is_direct = is_matrices(result, rows, columns) && result.strides.Of(columns) == 1 &&
                           SizeOf(outputs) == result.elements;
    const View product = is_direct ? result : Temporary(Joined({batch, rows, columns}));

    ProductLayout layout = {.m = SizeOf(rows),
                            .k = SizeOf(terms),
                            .n = SizeOf(columns),
                            .a_row = a.strides.Of(rows),
                            .a_column = a.strides.Of(terms),
                            .b_row = b.strides.Of(terms),
                            .b_column = b.strides.Of(columns),
                            .c_row = product.strides.Of(rows)};
    for (auto x = batch.rbegin(); x != batch.rend(); ++x) {
      layout.batch.push_back(
          {axes_.sizes[*x], {a.strides[*x], b.strides[*x], product.strides[*x]}});
    }
    TENON_ASSIGN_OR_RETURN(ProductKernel kernel,
                           ChooseProduct(layout, {dtype_, a.elements}, {dtype_, b.elements},
                                         {dtype_, product.elements}, c_.threads()));
    steps_.emplace_back([scratch = Reserve(kernel.scratch_bytes), run = std::move(kernel.run),
                         a = a.place, b = b.place, to = product.place](const RunContext& io) {
      run(io, a.Read(io), b.Read(io), to.Write(io), scratch.Write(io));
    });
    if (!is_direct) Copy(product, result);
    return absl::OkStatus();
  }

  absl::Status Finish() {
    c_.SetScratch(scratch_bytes_);
    return c_.Run([steps = std::move(steps_)](const RunContext& io) {
      for (const auto& step : steps) step(io);
    });
  }

 private:
  Place Reserve(int64_t bytes) {
    return {Place::kScratch,
            std::exchange(scratch_bytes_, scratch_bytes_ + RoundUp(bytes, kCacheLineBytes))};
  }

  PrepareContext& c_;
  const EinsumAxes& axes_;
  DType dtype_;
  int64_t scratch_bytes_ = 0;
  std::vector<std::function<void(const RunContext&)>> steps_;
};

absl::Status RunEinsum(PrepareContext& c, const EinsumAxes& axes) {
  const auto view_of = [&](int index, const Labels& labels, const Shape& shape) {
    return View{{index}, Strides(labels, shape, axes.sizes.size()), shape.num_elements()};
  };
  const int last = c.num_inputs() - 1;
  const View result = view_of(Place::kResult, axes.result, c.output_shape(0));
  const View a = view_of(0, axes.operands[0], c.shape(0));
  const View b = view_of(last, axes.operands[last], c.shape(last));
  if (a.elements == 0 || b.elements == 0) return FillWith(c, kZeroElement);

  Steps steps(c, axes);
  // A label that the result repeats puts the values on a diagonal.
  if (steps.SizeOf(result.strides.labels()) != result.elements) steps.Clear(result);
  const auto summed = [&](const View& view, const View& other) {
    return steps.Summed(view,
                        [&](int64_t x) { return result.strides.Has(x) || other.strides.Has(x); });
  };
  if (last == 0) {
    steps.Copy(summed(a, result), result);
  } else {
    TENON_RETURN_IF_ERROR(steps.Multiply(summed(a, b), summed(b, a), result));
  }
  return steps.Finish();
}

struct Einsum {
  std::string text;
  EinsumEquation equation;

  absl::Status Init(InitContext& c) {
    TENON_ASSIGN_OR_RETURN(equation, EinsumEquation::Parse(text, c.num_inputs()));
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape shapes[] = {c.shape(0), c.shape(c.num_inputs() - 1)};
    TENON_ASSIGN_OR_RETURN(const EinsumAxes axes,
                           equation.Apply(std::span(shapes, c.num_inputs())));
    c.SetOutput(0, axes.ShapeOf(axes.result));
    double flops = c.num_inputs();
    for (int64_t label = 0; label < std::ssize(axes.sizes); ++label) {
      const auto has_it = [&](const Ints& labels) { return std::ranges::count(labels, label) > 0; };
      if (has_it(axes.result) || std::ranges::all_of(axes.operands, has_it)) {
        flops *= static_cast<double>(std::max<int64_t>(axes.sizes[label], 1));
      }
    }
    c.SetFlops(flops);
    return c.NeedsKernel() ? RunEinsum(c, axes) : absl::OkStatus();
  }
};

}  // namespace

void RegisterEinsumOp(OpRegistry& ops) {
  ops.Add("Einsum", "T... -> T", Einsum{})
      .Where("T", kNumberTypes)
      .Attr("equation", &Einsum::text)
      .Required();
}

}  // namespace tenon
