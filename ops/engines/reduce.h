// The reduce engine. An op gives it a reducer, a class template over the element type:
//
//   template <typename T>
//   struct Sum {
//     void Add(ComputeType<T> x) { total += x; }
//     auto Result(int64_t count) const { return total; }
//     Accumulator<T> total = 0;
//   };
//   AddReduction<kNumberTypes, Sum, FloatFunction::kSum>(ops, "Sum");
//
// It may also have AddSome(terms, count), which takes the first few of some adjacent terms in a
// faster way and says how many that was.
//
// One thread makes each result, in an order that depends only on the reduced axes and their sizes.
#ifndef TENON_OPS_ENGINES_REDUCE_H_
#define TENON_OPS_ENGINES_REDUCE_H_

#include <complex>
#include <cstdint>
#include <string_view>

#include "ops/engines/element_math.h"
#include "ops/simd/float_function.h"
#include "tenon/op_registry.h"

namespace tenon {

using simd::FloatFunction;

// The widest type of T's kind. Integers are unsigned, so that they wrap around.
template <typename T>
using Accumulator =
    std::conditional_t<std::integral<T>, uint64_t,
                       std::conditional_t<Complex<T>, std::complex<double>, double>>;

// A bit for each axis that is reduced.
using AxisSet = uint32_t;

// An operand's axes, with neighbours merged when both are kept or both reduced.
class Reduction {
 public:
  struct Axis {
    int64_t size;
    int64_t stride;
  };
  using Axes = absl::InlinedVector<Axis, 3>;  // Innermost first, and never empty.

  Reduction(const Shape& shape, AxisSet axes);

  int64_t results() const { return results_; }
  int64_t terms() const { return terms_; }  // Of each result.

  // A result's terms lie in runs, along the innermost reduced axis.
  const Axis& run() const { return *reduced_.data(); }
  int64_t runs() const { return runs_; }
  int64_t OffsetOfResult(int64_t result) const { return Offset(kept_, 0, result); }
  int64_t OffsetOfRun(int64_t run) const { return Offset(reduced_, 1, run); }

 private:
  static int64_t Offset(const Axes& axes, size_t first, int64_t index);

  Axes kept_;
  Axes reduced_;
  int64_t results_ = 1;
  int64_t terms_ = 1;
  int64_t runs_ = 0;
};

// Makes the results from `begin` up to `end`.
using ReduceLoop = void (*)(const Reduction&, const void* in, void* out, int64_t begin,
                            int64_t end);

template <typename Reducer, typename Out, typename T>
void ReduceWith(const Reduction& reduction, const void* in, void* out, int64_t begin, int64_t end) {
  const auto [length, stride] = reduction.run();
  for (int64_t result = begin; result < end; ++result) {
    Reducer reducer;
    for (int64_t run = 0; run < reduction.runs(); ++run) {
      const T* terms =
          static_cast<const T*>(in) + reduction.OffsetOfResult(result) + reduction.OffsetOfRun(run);
      int64_t i = 0;
      if constexpr (requires { reducer.AddSome(terms, length); }) {
        if (stride == 1) i = reducer.AddSome(terms, length);
      }
      for (; i < length; ++i) {
        reducer.Add(static_cast<ComputeType<T>>(terms[i * stride]));
      }
    }
    static_cast<Out*>(out)[result] =
        static_cast<Out>(static_cast<ComputeType<Out>>(reducer.Result(reduction.terms())));
  }
}

// The shape rule of an op like Sum, whose second operand lists the axes.
absl::StatusOr<AxisSet> InferReduction(PrepareContext& c, bool keep_dims);

// These hand over the kernel that reduces the first operand. The second needs some axis to be
// reduced, and some elements.
absl::Status RunReduction(PrepareContext& c, AxisSet axes, ReduceLoop loop);
absl::Status RunFloatReduction(PrepareContext& c, AxisSet axes, FloatFunction function);

template <TypeSet kTypes, template <typename> class Reducer, FloatFunction kVector>
struct ReduceOp {
  bool keep_dims = false;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const AxisSet axes, InferReduction(c, keep_dims));
    if (!c.NeedsKernel()) return absl::OkStatus();
    if (kVector != FloatFunction::kNone && c.input_type(0) == DType::kFloat32 && axes != 0 &&
        c.shape(0).num_elements() > 0) {
      return RunFloatReduction(c, axes, kVector);
    }
    return VisitType<kTypes>(c.input_type(0), [&]<typename T>() {
      return RunReduction(c, axes, &ReduceWith<Reducer<T>, T, T>);
    });
  }
};

template <TypeSet kTypes, template <typename> class Reducer,
          FloatFunction kVector = FloatFunction::kNone>
void AddReduction(OpRegistry& ops, std::string_view name) {
  using Op = ReduceOp<kTypes, Reducer, kVector>;
  ops.Add(name, "T, const index -> T", Op{}).Where("T", kTypes).Attr("keep_dims", &Op::keep_dims);
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_REDUCE_H_
