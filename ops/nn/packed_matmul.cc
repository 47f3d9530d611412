// The dense layer that the compiler makes of a product with constant weights.
#include <algorithm>
#include <utility>

#include "ops/engines/gemm.h"
#include "ops/nn/nn_ops.h"

namespace tenon {
namespace {

// _PackedMatMul(x, weights[, bias][, residual]) is activation(residual + x weights + bias).
//
// x is [..., k] and the result [..., n]. The weights have the shape [k, n], but their elements are
// in the order of PackPanels. There is a bias, [n], if `has_bias`. A residual has the result's
// shape. `skip_zeros` promises finite weights, and says that x is likely to have many zeros.
//
// Weights of the shape [g, k, n] are g such matrices, each of which maps the next k of the g * k
// columns of x to the next n of the g * n columns of the result.
struct PackedMatMul {
  bool has_bias = false;
  Activation activation = Activation::kNone;
  bool skip_zeros = false;
  int residual = 0;  // Its place among the operands, if there is one.

  absl::Status Init(InitContext& c) {
    const int required = has_bias ? 3 : 2;
    if (c.num_inputs() != required && c.num_inputs() != required + 1) {
      return InvalidArgument("takes ", required, " operands and perhaps a residual, but has ",
                             c.num_inputs());
    }
    residual = c.num_inputs() > required ? required : 0;
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& x = c.shape(0);
    const Shape& weights = c.shape(1);
    if (x.rank() < 1 || weights.rank() < 2 || weights.rank() > 3) {
      return InvalidArgument("cannot multiply ", x, " by the weights ", weights);
    }
    Shape shape = x;
    shape[x.rank() - 1] = kUnknownSize;
    if (!weights.IsFullyKnown()) {
      c.SetOutput(0, std::move(shape));
      return absl::OkStatus();
    }
    const int64_t groups = weights.rank() == 3 ? weights[0] : 1;
    const int64_t k = weights[weights.rank() - 2];
    const int64_t n = weights.back();
    if (!MayBeEqual(x.back(), groups * k)) {
      return InvalidArgument("cannot multiply matrices of ", x.back(), " columns by matrices of ",
                             groups * k, " rows");
    }
    shape[x.rank() - 1] = groups * n;
    if (has_bias && (c.shape(2).rank() != 1 || !MayBeEqual(c.shape(2)[0], groups * n))) {
      return InvalidArgument("bias ", c.shape(2), " does not match the product ", shape);
    }
    if (residual != 0) {
      if (!MayBeEqual(c.shape(residual), shape)) {
        return InvalidArgument("residual ", c.shape(residual), " does not match the product ",
                               shape);
      }
      c.MayOverwrite(0, residual);
    }
    c.SetFlops(2 * static_cast<double>(shape.num_elements()) * static_cast<double>(k));
    c.SetOutput(0, std::move(shape));
    if (!c.NeedsKernel()) return absl::OkStatus();

    const Gemm gemm({.m = x.Product(0, x.rank() - 1),
                     .k = k,
                     .n = n,
                     .a_stride = groups * k,
                     .c_stride = groups * n,
                     .activation = activation,
                     .skip_zeros = skip_zeros,
                     .split_narrow_sums = true},
                    groups >= c.threads() ? 1 : c.threads());
    if (groups == 1) {
      return c.Run([gemm, *this](const RunContext& io) { gemm.Run(io, Operands(io)); });
    }
    return c.Run([gemm, groups, *this](const RunContext& io) { RunGroups(io, gemm, groups); });
  }

  GemmOperands Operands(const RunContext& io, int64_t group = 0, int64_t k = 0,
                        int64_t n = 0) const {
    return {.a = io.in<float>(0) + group * k,
            .b = io.in<float>(1) + group * k * n,
            .bias = has_bias ? io.in<float>(2) + group * n : nullptr,
            .residual = residual != 0 ? io.in<float>(residual) + group * n : nullptr,
            .c = io.out<float>(0) + group * n};
  }

  void RunGroups(const RunContext& io, const Gemm& gemm, int64_t groups) const {
    const int64_t tasks = gemm.num_tasks();
    io.ParallelFor(groups * tasks, gemm.nanos_per_task(), [&](int64_t begin, int64_t end, int) {
      for (int64_t group = begin / tasks; group * tasks < end; ++group) {
        gemm.RunTasks(Operands(io, group, gemm.spec().k, gemm.spec().n),
                      std::max<int64_t>(begin - group * tasks, 0),
                      std::min(end - group * tasks, tasks));
      }
    });
  }
};

}  // namespace

void RegisterPackedMatMulOp(OpRegistry& ops) {
  ops.Add("_PackedMatMul", "float32, float32, float32... -> float32", PackedMatMul{})
      .Attr("has_bias", &PackedMatMul::has_bias)
      .Attr("activation", &PackedMatMul::activation, kActivationNames)
      .Attr("skip_zeros", &PackedMatMul::skip_zeros);
}

}  // namespace tenon
