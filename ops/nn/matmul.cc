// Products of two operands that are both known only at run time.
#include "ops/nn/matmul.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/engines/batched_gemm.h"
#include "ops/nn/matmul_other_types.h"
#include "ops/nn/nn_ops.h"

namespace tenon {
namespace {

// A tensor with its axes in another order. Strides mean something only once sizes are known.
struct View {
  explicit View(const Shape& dense) : shape(dense), strides(dense.rank()) {
    for (int axis = 0; axis < rank(); ++axis) strides[axis] = dense.Product(axis + 1, rank());
  }

  int rank() const { return shape.rank(); }
  // These count axes from the end, as broadcasting does: 1 is the last.
  int64_t size(int back) const { return back <= rank() ? shape[rank() - back] : 1; }
  int64_t stride(int back) const { return strides[rank() - back]; }
  int64_t broadcast_stride(int back) const { return size(back) == 1 ? 0 : stride(back); }

  void SwapLastAxes() {
    std::swap(shape[rank() - 1], shape[rank() - 2]);
    std::swap(strides[rank() - 1], strides[rank() - 2]);
  }

  View Transposed(const std::vector<int64_t>& axes) const {
    View view = *this;
    for (int axis = 0; axis < rank(); ++axis) {
      view.shape[axis] = shape[static_cast<int>(axes[axis])];
      view.strides[axis] = strides[axes[axis]];
    }
    return view;
  }

  Shape shape;
  Ints strides;
};

absl::StatusOr<Shape> ProductShape(const View& a, const View& b) {
  if (!MayBeEqual(a.size(1), b.size(2))) {
    return InvalidArgument("cannot multiply matrices of ", a.size(1), " columns by matrices of ",
                           b.size(2), " rows");
  }
  Shape shape;
  for (int back = std::max(a.rank(), b.rank()); back > 2; --back) {
    const int64_t x = a.size(back);
    const int64_t y = b.size(back);
    if (x == 1 || y == 1) {
      shape.Append(x == 1 ? y : x);
    } else if (!MayBeEqual(x, y)) {
      return InvalidArgument("the batch sizes ", x, " and ", y, " do not broadcast");
    } else {
      // Either of two unknown sizes may turn out to be 1.
      shape.Append(IsKnown(x) || IsKnown(y) || x == y ? MergeSizes(x, y) : kUnknownSize);
    }
  }
  shape.Append({a.size(2), b.size(1)});
  return shape;
}

void SetFlops(PrepareContext& c, const View& a) {
  c.SetFlops(2 * static_cast<double>(c.output_shape(0).num_elements()) *
             static_cast<double>(a.size(1)));
}

ProductLayout LayoutOf(const View& a, const View& b, const View& product) {
  ProductLayout layout = {.m = a.size(2),
                          .k = a.size(1),
                          .n = b.size(1),
                          .a_row = a.stride(2),
                          .a_column = a.stride(1),
                          .b_row = b.stride(2),
                          .b_column = b.stride(1),
                          .c_row = product.stride(2)};
  for (int back = 3; back <= product.rank(); ++back) {
    if (product.size(back) == 1) continue;
    layout.batch.push_back(
        {product.size(back),
         {a.broadcast_stride(back), b.broadcast_stride(back), product.stride(back)}});
  }
  return layout;
}

absl::Status Multiply(PrepareContext& c, ProductLayout layout, bool conjugate_a = false,
                      bool conjugate_b = false) {
  if (c.input_type(0) != DType::kFloat32 || c.input_type(1) != DType::kFloat32 ||
      c.output_type(0) != DType::kFloat32) {
    return MultiplyWidened(c, layout, conjugate_a, conjugate_b);
  }
  BatchedGemm gemm(std::move(layout), c.threads());
  c.SetScratch(gemm.scratch_bytes());
  return c.Run([gemm = std::move(gemm)](const RunContext& io) {
    gemm.Run(io, io.in<float>(0), io.in<float>(1), io.out<float>(0), io.scratch<float>());
  });
}

struct MatMul {
  // What the axes before the last two may be. A batched op's transposes also conjugate.
  enum class Batch { kNone, kEqual, kBroadcast };

  Batch batch;
  bool transpose_a = false;
  bool transpose_b = false;

  absl::Status CheckRanks(const Shape& a, const Shape& b) const {
    if (batch == Batch::kNone && (a.rank() != 2 || b.rank() != 2)) {
      return InvalidArgument("needs two matrices; got ", a, " and ", b);
    }
    if (batch == Batch::kEqual && a.rank() >= 2 && b.rank() >= 2 &&
        !MayBeEqual(a.Slice(0, a.rank() - 2), b.Slice(0, b.rank() - 2))) {
      return InvalidArgument("the batch sizes of ", a, " and ", b, " differ");
    }
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRanks(c.shape(0), c.shape(1)));
    const bool conjugates = batch != Batch::kNone;
    return PrepareBatchMatMul(c, transpose_a, transpose_b, [&](ProductLayout layout) {
      return Multiply(c, std::move(layout), conjugates && transpose_a, conjugates && transpose_b);
    });
  }
};

// _TransposedMatMul(a, b) is
//
//   Transpose(BatchMatMulV2(Transpose(a, a_axes), Transpose(b, b_axes)), result_axes)
//
// without the copies. The three permutations are equally long, and `result_axes` leaves the last
// axis in its place.
struct TransposedMatMul {
  std::vector<int64_t> a_axes;
  std::vector<int64_t> b_axes;
  std::vector<int64_t> result_axes;
  std::vector<int64_t> product_axes;  // The inverse of `result_axes`.

  absl::Status Init(InitContext&) {
    const int64_t rank = std::ssize(result_axes);
    if (rank < 2 || rank > Shape::kMaxRank || result_axes.back() != rank - 1) {
      return InvalidArgument("result_axes ", ToString(result_axes),
                             " must have at least two axes, and keep the last one last");
    }
    product_axes.resize(rank);
    for (int64_t axis = 0; axis < rank; ++axis) product_axes[axis] = axis;
    for (const std::vector<int64_t>* axes : {&a_axes, &b_axes, &result_axes}) {
      if (!std::ranges::is_permutation(*axes, product_axes)) {
        return InvalidArgument(ToString(*axes), " is not a permutation of ", rank, " axes");
      }
    }
    for (int64_t axis = 0; axis < rank; ++axis) product_axes[result_axes[axis]] = axis;
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    const int64_t rank = std::ssize(result_axes);
    if (c.shape(0).rank() != rank || c.shape(1).rank() != rank) {
      return InvalidArgument("needs operands of rank ", rank, "; got ", c.shape(0), " and ",
                             c.shape(1));
    }
    const View a = View(c.shape(0)).Transposed(a_axes);
    const View b = View(c.shape(1)).Transposed(b_axes);
    TENON_ASSIGN_OR_RETURN(const Shape shape, ProductShape(a, b));
    c.SetOutput(0, View(shape).Transposed(result_axes).shape);
    SetFlops(c, a);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return Multiply(c, LayoutOf(a, b, View(c.output_shape(0)).Transposed(product_axes)));
  }
};

}  // namespace

absl::Status PrepareBatchMatMul(PrepareContext& c, bool transpose_a, bool transpose_b,
                                absl::FunctionRef<absl::Status(ProductLayout)> choose_kernel) {
  View a(c.shape(0));
  View b(c.shape(1));
  if (a.rank() < 2 || b.rank() < 2) {
    return InvalidArgument("needs operands of rank 2 or more; got ", a.shape, " and ", b.shape);
  }
  if (transpose_a) a.SwapLastAxes();
  if (transpose_b) b.SwapLastAxes();
  TENON_ASSIGN_OR_RETURN(Shape shape, ProductShape(a, b));
  c.SetOutput(0, std::move(shape));
  SetFlops(c, a);
  if (!c.NeedsKernel()) return absl::OkStatus();
  return choose_kernel(LayoutOf(a, b, View(c.output_shape(0))));
}

void RegisterMatMulOps(OpRegistry& ops) {
  ops.Add("MatMul", "T, T -> T", MatMul{MatMul::Batch::kNone})
      .Where("T", kNumberTypes)
      .Attr("transpose_a", &MatMul::transpose_a)
      .Attr("transpose_b", &MatMul::transpose_b);
  const auto add_batched = [&](std::string_view name, std::string_view signature,
                               MatMul::Batch batch) {
    return ops.Add(name, signature, MatMul{batch})
        .Attr("adj_x", &MatMul::transpose_a)
        .Attr("adj_y", &MatMul::transpose_b);
  };
  add_batched("BatchMatMul", "T, T -> T", MatMul::Batch::kEqual).Where("T", kNumberTypes);
  add_batched("BatchMatMulV2", "T, T -> T", MatMul::Batch::kBroadcast).Where("T", kNumberTypes);
  add_batched("BatchMatMulV3", "Ta, Tb -> Tout", MatMul::Batch::kBroadcast)
      .Where("Ta", kNumberTypes)
      .Where("Tb", kNumberTypes)
      .Where("Tout", kNumberTypes);
  ops.Add("_TransposedMatMul", "float32, float32 -> float32", TransposedMatMul{})
      .Attr("a_axes", &TransposedMatMul::a_axes)
      .Required()
      .Attr("b_axes", &TransposedMatMul::b_axes)
      .Required()
      .Attr("result_axes", &TransposedMatMul::result_axes)
      .Required();
}

}  // namespace tenon
