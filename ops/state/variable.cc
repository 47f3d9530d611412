// Ops that make, read and assign variables.
#include "ops/state/variable.h"

#include <mutex>
#include <string_view>

#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/engines/gather.h"
#include "ops/results.h"
#include "ops/state/container.h"
#include "ops/state/resource_key.h"
#include "ops/state/state_ops.h"

namespace tenon {
namespace {

// TensorFlow's shared_name for a variable that is new each time its op runs.
constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

struct VarHandle {
  std::string container;
  std::string shared_name;
  ResourceSlot slot;
  bool is_anonymous = false;

  absl::Status Init(InitContext& c) {
    is_anonymous = shared_name == kAnonymous;
    if (is_anonymous) return absl::OkStatus();
    slot = c.DeclareResource(ResourceKey("variable", container, shared_name),
                             [&] { return MakeRef<Variable>(shared_name); });
    return absl::OkStatus();
  }
  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreScalars(c); }
  absl::Status Compute(ComputeContext& c) const {
    c.SetOutput(0, is_anonymous ? Tensor::Handle(DType::kResource, MakeRef<Variable>("anonymous"))
                                : c.resource(slot));
    return absl::OkStatus();
  }
};

absl::Status Read(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  const std::shared_lock lock(variable->mutex());
  TENON_RETURN_IF_ERROR(variable->CheckHolds(c.output_type(0)));
  c.SetOutput(0, variable->value());
  return absl::OkStatus();
}

struct Assign {
  bool validate_shape = false;

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
    Tensor value = c.TakeInput(1);
    TENON_RETURN_IF_ERROR(value.Own(c.allocator()));
    const std::unique_lock lock(variable->mutex());
    if (variable->is_initialized()) {
      TENON_RETURN_IF_ERROR(validate_shape ? variable->CheckIsLike(value)
                                           : variable->CheckHolds(value.dtype()));
    }
    std::swap(variable->value(), value);  // The old value is freed outside the lock.
    return absl::OkStatus();
  }
};

absl::Status IsInitialized(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  const std::shared_lock lock(variable->mutex());
  c.SetOutput(0, Tensor::Scalar(variable->is_initialized()));
  return absl::OkStatus();
}

struct Destroy {
  bool ignore_lookup_error = true;

  absl::Status Compute(ComputeContext& c) const {
    Variable* variable = c.input(0).object<Variable>();
    if (variable == nullptr) return absl::OkStatus();  // Other resources last as the model does.
    const std::unique_lock lock(variable->mutex());
    if (!ignore_lookup_error && !variable->is_initialized()) {
      return NotFound("variable \"", variable->name(), "\" does not exist");
    }
    variable->value().Reset();
    return absl::OkStatus();
  }
};

// Runs a planned op on the variable's value, and on the indices that may follow its handle. The
// lock spares a concurrent update from copying the whole table.
absl::Status ApplyToValue(ComputeContext& c,
                          absl::FunctionRef<absl::Status(PrepareContext&)> prepare) {
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  const bool gathers = c.num_inputs() > 1;
  const std::shared_lock lock(variable->mutex());
  TENON_RETURN_IF_ERROR(gathers ? variable->CheckHolds(c.output_type(0))
                                : variable->CheckInitialized());
  Tensor operands[] = {variable->value(), gathers ? c.input(1) : Tensor()};
  TENON_ASSIGN_OR_RETURN(Tensor result,
                         c.Apply(prepare, std::span(operands, c.num_inputs()), c.output_type(0)));
  c.SetOutput(0, std::move(result));
  return absl::OkStatus();
}

absl::Status ShapeOfValue(ComputeContext& c) { return ApplyToValue(c, PrepareShapes); }

struct ResourceGather {
  int64_t batch_dims = 0;

  absl::Status Compute(ComputeContext& c) const {
    const int64_t axis = batch_dims < 0 ? batch_dims + c.input(1).rank() : batch_dims;
    return ApplyToValue(c, [&](PrepareContext& p) { return PrepareGather(p, axis, batch_dims); });
  }
};

absl::Status ResourceGatherNd(ComputeContext& c) {
  return ApplyToValue(c, [](PrepareContext& p) { return PrepareGatherNd(p, BadIndices::kRefuse); });
}

}  // namespace

void RegisterVariableOps(OpRegistry& ops) {
  ops.Add("VarHandleOp", "-> resource", VarHandle{})
      .Attr("container", &VarHandle::container)
      .Attr("shared_name", &VarHandle::shared_name)
      .With(Effects::kReads);
  ops.Add("ReadVariableOp", "resource -> dtype", Read)
      .Where("dtype", kStorableTypes)
      .With(Effects::kReads);
  ops.Add("AssignVariableOp", "resource, dtype ->", Assign{})
      .Where("dtype", kStorableTypes)
      .Attr("validate_shape", &Assign::validate_shape)
      .With(Effects::kWrites);
  ops.Add("VarIsInitializedOp", "resource -> bool", IsInitialized, ResultsAreScalars)
      .With(Effects::kReads);
  ops.Add("DestroyResourceOp", "resource ->", Destroy{})
      .Attr("ignore_lookup_error", &Destroy::ignore_lookup_error)
      .With(Effects::kWrites);
  ops.Add("VariableShape", "resource -> index(out_type=int32)", ShapeOfValue).With(Effects::kReads);
  ops.Add("ResourceGather", "resource, index -> dtype", ResourceGather{})
      .Attr("batch_dims", &ResourceGather::batch_dims)
      .With(Effects::kReads);
  ops.Add("ResourceGatherNd", "resource, index -> dtype", ResourceGatherNd).With(Effects::kReads);
}

}  // namespace tenon
