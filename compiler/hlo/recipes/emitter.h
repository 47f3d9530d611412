// Builds the tf ops that stand for one op. Sizes and axes are int64 tensors, so the same code
// serves any rank, known or not; arithmetic on those that are constant is done at once.
#ifndef TENON_COMPILER_HLO_RECIPES_EMITTER_H_
#define TENON_COMPILER_HLO_RECIPES_EMITTER_H_

#include <string_view>
#include <vector>

#include "compiler/ir/rewriter.h"

namespace tenon::compiler::hlo {

using mlir::Value;
using Axes = std::vector<int64_t>;

// first, first + 1, ... up to but without `last`.
Axes Sequence(int64_t first, int64_t last);
Axes Joined(std::initializer_list<Axes> lists);
// Whether `value` is a constant with nothing but `number` in it.
bool IsAll(Value value, int64_t number);
bool IsFloat(Value value);

// A Rewriter whose Build folds small constants, and takes an op that could never run for an error.
// The first error is kept in status(). Calls after it are safe, and what they build is dropped.
class Emitter : public Rewriter {
 public:
  using Rewriter::Rewriter;

  const absl::Status& status() const { return status_; }
  template <typename... Pieces>
  Values Fail(const Pieces&... pieces) {
    status_.Update(InvalidArgument(pieces...));
    return {};
  }

  // Build and BuildOp, as formulas spell them.
  Value Op(std::string_view name, mlir::ValueRange operands, const Attributes& attributes = {},
           DType dtype = DType::kInvalid) {
    return Build(name, operands, attributes, dtype);
  }
  Values Ops(std::string_view name, mlir::ValueRange operands, const Attributes& attributes,
             const std::vector<DType>& dtypes);
  // An op that gives bools.
  Value Test(std::string_view name, mlir::ValueRange operands) {
    return Op(name, operands, {}, DType::kBool);
  }
  // An op whose kernel may lack 16-bit floats, and is then run in float32.
  Value Widened(std::string_view name, mlir::ValueRange operands, const Attributes& attributes = {},
                DType dtype = DType::kInvalid);
  Value Select(Value condition, Value yes, Value no) {
    return Op("SelectV2", {condition, yes, no}, {}, DTypeOf(yes));
  }

  Value Int(int64_t value) { return IntScalar(value, DType::kInt64); }
  Value Vector(const Axes& values);
  // Integers of any type as int64, which stops at its limit.
  Value Indices(Value x);

  Value Rank(Value x);
  Value Sizes(Value x);
  Value Sizes(Value x, const Axes& axes);
  Value Size(Value x, int64_t axis);
  Value Count(Value x) { return Op("Prod", {Sizes(x), Int(0)}); }
  // The axes of `x` that are not among `axes`, in order.
  Value OtherAxes(Value x, const Axes& axes);

  Value Range(Value limit) { return Op("Range", {Int(0), limit, Int(1)}); }
  Value Take(Value x, Value indices) { return Op("GatherV2", {x, indices, Int(0)}); }
  // Of a vector, as a vector of one.
  Value Product(Value x) { return Op("Prod", {x, Int(0)}, {{"keep_dims", true}}); }

  // These leave out an op that would change nothing.
  Value Reshape(Value x, Value sizes);
  Value Flatten(Value x) { return RankOf(x) == 1 ? x : Reshape(x, Vector({-1})); }
  Value Broadcast(Value x, Value sizes);
  Value Transpose(Value x, Value axes);
  Value Pad(Value x, Value filler, Value low, Value high, Value interior);
  Value Slice(Value x, Value starts, Value limits, Value strides);

 protected:
  absl::Status* mutable_status() { return &status_; }

 private:
  Value Refine(Value result) override;
  void Check(mlir::Operation* op);

  absl::Status status_;
};

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_RECIPES_EMITTER_H_
