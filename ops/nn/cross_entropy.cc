// The cross entropy of a softmax. Each op gives a row's loss, and the loss's gradient.
#include <algorithm>

#include "ops/engines/broadcast.h"
#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/strided_copy.h"
#include "ops/math/softmax.h"
#include "ops/nn/nn_ops.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

constexpr double kNanosPerClass = 2;

template <typename T>
struct RowSoftmax {
  explicit RowSoftmax(int64_t length) : classes(length) {}

  void Log(const T* logits, T* out) const { log({1, classes, out, 0, {{logits, 0, 1}}}); }
  void Plain(const T* logits, T* out) const { plain({1, classes, out, 0, {{logits, 0, 1}}}); }

  int64_t classes;
  BlockLoop log = SoftmaxLoop(kDTypeOf<T>, /*logarithm=*/true);
  BlockLoop plain = SoftmaxLoop(kDTypeOf<T>, /*logarithm=*/false);
};

// The strides of an operand that is broadcast to a matrix.
struct MatrixStrides {
  explicit MatrixStrides(const Shape& shape)
      : row(shape.rank() == 2 && shape[0] != 1 ? shape[1] : 0),
        column(shape.rank() > 0 && shape.back() != 1 ? 1 : 0) {}

  int64_t row;
  int64_t column;
};

template <typename T>
struct DenseKernel {
  int64_t rows;
  RowSoftmax<T> softmax;
  MatrixStrides logit_strides;
  MatrixStrides label_strides;

  void RunRow(const RunContext& io, int64_t row) const {
    using Wide = ComputeType<T>;
    const int64_t classes = softmax.classes;
    const T* labels = io.in<T>(1) + row * label_strides.row;
    const auto label = [&, step = label_strides.column](int64_t i) {
      return static_cast<Wide>(labels[i * step]);
    };
    T* out = io.out<T>(1) + row * classes;
    const auto logits = [&]() -> const T* {
      const T* given = io.in<T>(0) + row * logit_strides.row;
      if (logit_strides.column == 1) return given;
      std::fill_n(out, classes, *given);
      return out;
    };
    softmax.Log(logits(), out);
    double loss = 0;
    for (int64_t i = 0; i < classes; ++i) loss -= label(i) * static_cast<Wide>(out[i]);
    io.out<T>(0)[row] = static_cast<T>(loss);
    softmax.Plain(logits(), out);
    for (int64_t i = 0; i < classes; ++i) {
      out[i] = static_cast<T>(static_cast<Wide>(out[i]) - label(i));
    }
  }

  void operator()(const RunContext& io) const {
    io.ParallelFor(rows, kNanosPerClass * static_cast<double>(softmax.classes),
                   [&](int64_t row, int64_t end, int) {
                     for (; row < end; ++row) RunRow(io, row);
                   });
  }
};

absl::Status DenseCrossEntropy(PrepareContext& c) {
  Shape shape = c.shape(0);
  TENON_RETURN_IF_ERROR(BroadcastInto(shape, c.shape(1)));
  TENON_RETURN_IF_ERROR(CheckRank("the broadcast of logits and labels", shape, 2));
  c.SetOutput(0, {shape[0]});
  c.SetOutput(1, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  if (shape[1] == 0) return FillWith(c, kZeroElement);
  return VisitType<kFloatTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run(DenseKernel<T>{shape[0], RowSoftmax<T>(shape[1]), MatrixStrides(c.shape(0)),
                                MatrixStrides(c.shape(1))});
  });
}

absl::Status SparseCrossEntropy(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("logits", shape, 2));
  if (!MayBeEqual(c.shape(1), {shape[0]})) {
    return InvalidArgument("labels ", c.shape(1), " do not match the rows of logits ", shape);
  }
  if (shape[1] == 0) return InvalidArgument("logits ", shape, " have no classes");
  c.SetOutput(0, {shape[0]});
  c.SetOutput(1, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  const RowFinder finder(c.input_type(1), shape[0], {shape[1]});
  c.SetScratch(finder.scratch_bytes());
  return VisitType<kFloatTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([finder, softmax = RowSoftmax<T>(shape[1])](const RunContext& io) -> absl::Status {
      TENON_ASSIGN_OR_RETURN(const auto labels, finder.Find(io.in(1), io.scratch<int64_t>()));
      const double nanos = kNanosPerClass * static_cast<double>(softmax.classes);
      io.ParallelFor(std::ssize(labels), nanos, [&](int64_t row, int64_t end, int) {
        for (; row < end; ++row) {
          const T* logits = io.in<T>(0) + row * softmax.classes;
          T* out = io.out<T>(1) + row * softmax.classes;
          softmax.Log(logits, out);
          io.out<T>(0)[row] = -out[labels[row]];
          softmax.Plain(logits, out);
          out[labels[row]] -= static_cast<T>(1);
        }
      });
      return absl::OkStatus();
    });
  });
}

}  // namespace

void RegisterCrossEntropyOps(OpRegistry& ops) {
  ops.Add("SoftmaxCrossEntropyWithLogits", "T, T -> loss: T, backprop: T", DenseCrossEntropy)
      .Where("T", kFloatTypes);
  ops.Add("SparseSoftmaxCrossEntropyWithLogits", "T, index -> loss: T, backprop: T",
          SparseCrossEntropy)
      .Where("T", kFloatTypes);
}

}  // namespace tenon
