// The product of a sparse and a dense matrix.
#include <algorithm>

#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"

namespace tenon {
namespace {

constexpr TypeSet kProductTypes = kFloatTypes | kComplexTypes | TypeSet{DType::kInt32};

template <typename T>
T ConjugateIf(bool conjugate, T value) {
  if constexpr (Complex<T>) return conjugate ? std::conj(value) : value;
  return value;
}

struct SparseProduct {
  int64_t entries;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool adjoint_a;
  bool adjoint_b;
  DType index_type;

  // The scratch holds sums in the type that T is computed in, and then b if it is transposed.
  template <typename T>
  size_t sum_bytes() const {
    return std::is_same_v<T, ComputeType<T>> ? 0 : rows * columns * sizeof(ComputeType<T>);
  }

  template <typename T>
  absl::Status Run(const RunContext& io) const {
    using Sum = ComputeType<T>;
    const T* b = io.in<T>(3);
    if (adjoint_b && depth > 0) {
      std::byte* transposed = io.scratch() + sum_bytes<T>();
      StridedCopy transpose(kDTypeOf<T>);
      transpose.AddAxis(columns, depth);
      transpose.AddAxis(depth, 1);
      transpose.Run(io, io.in(3), transposed);
      b = reinterpret_cast<const T*>(transposed);
    }
    Sum* sums = sum_bytes<T>() > 0 ? io.scratch<Sum>() : io.out<Sum>(0);
    std::fill_n(sums, rows * columns, Sum{0});
    const auto index = [&](int64_t i) { return IndexAt(index_type, io.in(0), i); };
    Pacer pacer(io);
    for (int64_t i = 0; i < entries; ++i) {
      pacer.Spend(columns, 0.5);
      const int64_t row = index(2 * i + (adjoint_a ? 1 : 0));
      const int64_t k = index(2 * i + (adjoint_a ? 0 : 1));
      if (row < 0 || row >= rows || k < 0 || k >= depth) {
        return InvalidArgument("entry ", i, " at [", index(2 * i), ",", index(2 * i + 1),
                               "] is outside a_shape");
      }
      const auto factor = Wrapping(ConjugateIf(adjoint_a, static_cast<Sum>(io.in<T>(1)[i])));
      const T* __restrict from = b + k * columns;
      Sum* __restrict to = sums + row * columns;
      for (int64_t j = 0, count = columns; j < count; ++j) {
        to[j] =
            Wrapping(to[j]) + factor * Wrapping(ConjugateIf(adjoint_b, static_cast<Sum>(from[j])));
      }
    }
    if (sum_bytes<T>() > 0) {
      std::transform(sums, sums + rows * columns, io.out<T>(0), [](Sum sum) { return T(sum); });
    }
    return absl::OkStatus();
  }
};

struct SparseDenseMatMul {
  bool adjoint_a = false;
  bool adjoint_b = false;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& b = c.shape(3);
    TENON_RETURN_IF_ERROR(CheckRank("a_values", c.shape(1), 1));
    TENON_RETURN_IF_ERROR(CheckRank("b", b, 2));
    if (!MayBeEqual(c.shape(0), {c.shape(1)[0], 2}) || !MayBeEqual(c.shape(2), {2})) {
      return InvalidArgument("a_indices ", c.shape(0), ", a_values ", c.shape(1), " and a_shape ",
                             c.shape(2), " are not a sparse matrix");
    }
    TENON_ASSIGN_OR_RETURN(const Shape a, c.ReadShape(2));
    const SparseProduct product{.entries = c.shape(1)[0],
                                .rows = a[adjoint_a ? 1 : 0],
                                .depth = a[adjoint_a ? 0 : 1],
                                .columns = b[adjoint_b ? 0 : 1],
                                .adjoint_a = adjoint_a,
                                .adjoint_b = adjoint_b,
                                .index_type = c.input_type(0)};
    if (!MayBeEqual(product.depth, b[adjoint_b ? 1 : 0])) {
      return InvalidArgument("the inner sizes of a ", a, " and b ", b, " differ");
    }
    c.SetOutput(0, {product.rows, product.columns});
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kProductTypes>(c.output_type(0), [&]<typename T>() {
      c.SetScratch(product.sum_bytes<T>() + (adjoint_b ? b.num_elements() * sizeof(T) : 0));
      return c.Run([product](const RunContext& io) { return product.Run<T>(io); });
    });
  }
};

}  // namespace

void RegisterSparseMatMul(OpRegistry& ops) {
  ops.Add("SparseTensorDenseMatMul", "index, T, const int64, T -> T", SparseDenseMatMul{})
      .Where("T", kProductTypes)
      .Attr("adjoint_a", &SparseDenseMatMul::adjoint_a)
      .Attr("adjoint_b", &SparseDenseMatMul::adjoint_b);
}

}  // namespace tenon
