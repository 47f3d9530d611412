// Ops that update a part of a variable.
#include <algorithm>
#include <mutex>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "ops/array/scatter.h"
#include "ops/array/strided_slice.h"
#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/scratch.h"
#include "ops/sizes.h"
#include "ops/state/state_ops.h"
#include "ops/state/variable.h"
#include "runtime/tensor_internals.h"

namespace tenon {
namespace {

absl::Status CheckNoZeros(const Tensor& updates) {
  return VisitType<kNumberTypes>(updates.dtype(), [&]<typename T>() {
    const std::span<const T> values = updates.values<T>();
    if (std::find(values.begin(), values.end(), T{}) == values.end()) return absl::OkStatus();
    return InvalidArgument("cannot divide by updates that hold a zero");
  });
}

// Operands 0 to 2 are a variable, indices and updates. `arrange` checks them against its value.
absl::Status UpdateVariable(ComputeContext& c,
                            absl::FunctionRef<absl::StatusOr<ScatterNd>(const Tensor&)> arrange) {
  TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
  const Tensor& indices = c.input(1);
  Tensor updates = c.input(2);
  const DType dtype = updates.dtype();
  if (dtype == DType::kString) TENON_RETURN_IF_ERROR(updates.Own(c.allocator()));

  const std::unique_lock lock(variable->mutex());
  TENON_RETURN_IF_ERROR(variable->CheckHolds(dtype));
  Tensor& table = variable->value();
  TENON_ASSIGN_OR_RETURN(const ScatterNd scatter, arrange(table));
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto spare, room.Allocate(indices.num_elements(), c.allocator()));
  TENON_ASSIGN_OR_RETURN(const auto rows, scatter.finder.Find(indices.data(), spare.data()));
  TENON_RETURN_IF_ERROR(variable->Unshare(c.allocator()));

  if (dtype == DType::kString) table.KeepTextOf(updates);
  scatter.Run(c, updates.data(), rows, table.mutable_data());
  // The update is done, and stands even if there is no room to drop the text that it replaced.
  if (dtype == DType::kString) TensorInternals::TidyText(table, c.allocator()).IgnoreError();
  return absl::OkStatus();
}

struct ResourceScatter {
  Update update;

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& indices = c.input(1);
    const Tensor& updates = c.input(2);
    if (update == Update::kDiv) TENON_RETURN_IF_ERROR(CheckNoZeros(updates));
    return UpdateVariable(c, [&](const Tensor& table) -> absl::StatusOr<ScatterNd> {
      TENON_RETURN_IF_ERROR(CheckHasAxes("the variable", table.shape()));
      Shape expected = indices.shape();
      expected.Append(table.shape().Slice(1));
      if (updates.rank() > 0 && updates.shape() != expected) {
        return InvalidArgument("updates must be a scalar or have the shape ", expected, ", not ",
                               updates.shape());
      }
      ScatterNd scatter(table.dtype(), table.shape(), indices.dtype(), {indices.num_elements()},
                        update, BadIndices::kRefuse);
      scatter.one_update = updates.rank() == 0;
      return scatter;
    });
  }
};

// Unlike ResourceScatter, it takes indices with several coordinates.
struct ResourceScatterNd {
  Update update;
  BadIndices policy = BadIndices::kRefuse;

  absl::Status Compute(ComputeContext& c) const {
    return UpdateVariable(c, [&](const Tensor& table) -> absl::StatusOr<ScatterNd> {
      const Tensor& indices = c.input(1);
      TENON_RETURN_IF_ERROR(CheckScatterNd(table.shape(), indices.shape(), c.input(2).shape()));
      return ScatterNd(table.dtype(), table.shape(), indices.dtype(), indices.shape(), update,
                       policy);
    });
  }
};

struct SliceAssign : SliceMasks {
  absl::Status Init(InitContext&) { return Check(); }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
    Tensor operands[] = {{}, c.input(1), c.input(2), c.input(3), c.input(4)};
    const DType dtype = c.input_type(4);
    if (dtype == DType::kString) TENON_RETURN_IF_ERROR(operands[4].Own(c.allocator()));
    const std::unique_lock lock(variable->mutex());
    TENON_RETURN_IF_ERROR(variable->CheckHolds(dtype));
    // Taking the value lets it change in place, after which only text can still fail.
    operands[0] = dtype == DType::kString ? variable->value() : std::move(variable->value());
    const absl::Cleanup put_back = [&] { variable->value() = std::move(operands[0]); };
    const auto replace = [&](PrepareContext& slice) { return PrepareStridedSlice(slice, *this); };
    TENON_ASSIGN_OR_RETURN(operands[0], c.Apply(replace, operands, dtype));
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterVariableScatterOps(OpRegistry& ops) {
  AddStridedSlice<SliceAssign>(ops, "ResourceStridedSliceAssign",
                               "resource, Index, Index, Index, T ->")
      .With(Effects::kWrites);

  for (const auto& [suffix, update] : {std::pair<std::string, Update>("Update", Update::kReplace),
                                       {"Add", Update::kAdd},
                                       {"Sub", Update::kSub},
                                       {"Mul", Update::kMul},
                                       {"Div", Update::kDiv},
                                       {"Min", Update::kMin},
                                       {"Max", Update::kMax}}) {
    ops.Add("ResourceScatter" + suffix, "resource, index, dtype ->", ResourceScatter{update})
        .Where("dtype", TypesOf(update))
        .With(Effects::kWrites);
    if (update == Update::kMul || update == Update::kDiv) continue;
    ops.Add("ResourceScatterNd" + suffix, "resource, index, T ->", ResourceScatterNd{update})
        .Where("T", TypesOf(update))
        .Attr("bad_indices_policy", &ResourceScatterNd::policy, kBadIndicesPolicies)
        .With(Effects::kWrites);
  }
}

}  // namespace tenon
