// Ops that do arithmetic on the whole of a variable.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "ops/engines/element_math.h"
#include "ops/math/arithmetic.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/state/state_ops.h"
#include "ops/state/variable.h"

namespace tenon {
namespace {

constexpr TypeSet kTrainableTypes = kFloatTypes | kComplexTypes;

template <absl::Status (*kPrepare)(PrepareContext&)>
absl::Status AssignWith(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  const std::unique_lock lock(variable->mutex());
  TENON_RETURN_IF_ERROR(variable->CheckIsLike(c.input(1)));
  // The value is lent to the sum, which overwrites it only if it is unique and nothing has failed.
  Tensor operands[] = {std::move(variable->value()), c.input(1)};
  const absl::Cleanup give_back = [&] { variable->value() = std::move(operands[0]); };
  TENON_ASSIGN_OR_RETURN(operands[0], c.Apply(kPrepare, operands, c.input_type(1)));
  return absl::OkStatus();
}

// Gives the variable's value and adds one to it, unless it has reached the limit.
struct CountUpTo {
  int64_t limit = 0;

  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreScalars(c); }
  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
    const std::unique_lock lock(variable->mutex());
    TENON_RETURN_IF_ERROR(variable->CheckHolds(c.output_type(0)));
    Tensor& value = variable->value();
    TENON_RETURN_IF_ERROR(CheckRank("the variable", value.shape(), 0));
    return VisitType<kIndexTypes>(value.dtype(), [&]<typename T>() -> absl::Status {
      const T count = *value.data<T>();
      if (count >= limit || count == std::numeric_limits<T>::max()) {
        return OutOfRange("the count has reached its limit of ", count);
      }
      c.SetOutput(0, std::exchange(value, Tensor::Scalar<T>(count + 1)));
      return absl::OkStatus();
    });
  }
};

// One step of an optimizer, whose operands are kCount variables, scalars, and last a gradient.
template <int kCount>
class Step {
 public:
  explicit Step(ComputeContext& c) : c_(c), gradient_(c.input(c.num_inputs() - 1)) {}

  // Checks the operands, and makes the variables writable until this is destroyed.
  absl::Status Begin() {
    for (int i = kCount; i < c_.num_inputs() - 1; ++i) {
      TENON_RETURN_IF_ERROR(CheckRank("each hyperparameter", c_.input(i).shape(), 0));
    }
    for (int i = 0; i < kCount; ++i) {
      TENON_ASSIGN_OR_RETURN(variables_[i], Variable::Of(c_.input(i)));
    }
    std::array by_address = variables_;  // One order for all ops, so that none can deadlock.
    std::ranges::sort(by_address);
    for (int i = 0; i < kCount; ++i) {
      if (i > 0 && by_address[i] == by_address[i - 1]) continue;
      locks_[i] = std::unique_lock(by_address[i]->mutex());
      TENON_RETURN_IF_ERROR(by_address[i]->CheckIsLike(gradient_));
      TENON_RETURN_IF_ERROR(by_address[i]->Unshare(c_.allocator()));
    }
    return absl::OkStatus();
  }

  template <typename T>
  ComputeType<T> Scalar(int operand) const {
    return static_cast<ComputeType<T>>(*c_.input(operand).template data<T>());
  }

  // Calls update(gradient, values) for each element, and stores the values as it leaves them.
  template <typename T, typename Update>
  absl::Status Run(const Update& update) const {
    using Wide = ComputeType<T>;
    std::array<T*, kCount> data;
    for (int v = 0; v < kCount; ++v) data[v] = variables_[v]->value().template mutable_data<T>();
    const T* gradient = gradient_.data<T>();
    c_.ParallelFor(gradient_.num_elements(), kCount, [&](int64_t begin, int64_t end, int) {
      for (int64_t i = begin; i < end; ++i) {
        std::array<Wide, kCount> values;
        for (int v = 0; v < kCount; ++v) values[v] = static_cast<Wide>(data[v][i]);
        update(static_cast<Wide>(gradient[i]), values);
        for (int v = 0; v < kCount; ++v) data[v][i] = static_cast<T>(values[v]);
      }
    });
    return absl::OkStatus();
  }

 private:
  ComputeContext& c_;
  const Tensor& gradient_;
  std::array<Variable*, kCount> variables_ = {};
  std::array<std::unique_lock<std::shared_mutex>, kCount> locks_;
};

absl::Status GradientDescent(ComputeContext& c) {
  Step<1> step(c);
  TENON_RETURN_IF_ERROR(step.Begin());
  return VisitType<kTrainableTypes>(c.input_type(1), [&]<typename T>() {
    const auto rate = step.Scalar<T>(1);
    return step.Run<T>([rate](auto gradient, auto& values) { values[0] -= gradient * rate; });
  });
}

struct Adam {
  bool use_nesterov = false;

  absl::Status Compute(ComputeContext& c) const {
    Step<3> step(c);
    TENON_RETURN_IF_ERROR(step.Begin());
    return VisitType<kTrainableTypes>(c.input_type(3), [&]<typename T>() {
      const ComputeType<T> one = 1;
      const auto beta1_power = step.Scalar<T>(3);
      const auto beta2_power = step.Scalar<T>(4);
      const auto rate = step.Scalar<T>(5) * std::sqrt(one - beta2_power) / (one - beta1_power);
      const auto beta1 = step.Scalar<T>(6);
      const auto beta2 = step.Scalar<T>(7);
      const auto epsilon = step.Scalar<T>(8);
      return step.Run<T>([&](auto gradient, auto& values) {
        auto& [weight, mean, square] = values;
        mean += (gradient - mean) * (one - beta1);
        square += (gradient * gradient - square) * (one - beta2);
        const auto direction = use_nesterov ? gradient * (one - beta1) + beta1 * mean : mean;
        weight -= direction * rate / (std::sqrt(square) + epsilon);
      });
    });
  }
};

}  // namespace

void RegisterTrainingOps(OpRegistry& ops) {
  ops.Add("AssignAddVariableOp", "resource, dtype ->", AssignWith<PrepareAdd>)
      .Where("dtype", kNumberTypes)
      .With(Effects::kWrites);
  ops.Add("AssignSubVariableOp", "resource, dtype ->", AssignWith<PrepareSub>)
      .Where("dtype", kNumberTypes)
      .With(Effects::kWrites);
  ops.Add("ResourceCountUpTo", "resource -> T", CountUpTo{})
      .Where("T", kIndexTypes)
      .Attr("limit", &CountUpTo::limit)
      .Required()
      .With(Effects::kWrites);
  ops.Add("ResourceApplyGradientDescent", "resource, T, T ->", GradientDescent)
      .Where("T", kTrainableTypes)
      .With(Effects::kWrites);
  ops.Add("ResourceApplyAdam", "resource, resource, resource, T, T, T, T, T, T, T ->", Adam{})
      .Where("T", kTrainableTypes)
      .Attr("use_nesterov", &Adam::use_nesterov)
      .With(Effects::kWrites);
}

}  // namespace tenon
