// Ops that update some rows of a variable.
#include <algorithm>
#include <mutex>

#include "ops/engines/gather.h"
#include "ops/engines/scalar.h"
#include "ops/engines/scratch.h"
#include "ops/sizes.h"
#include "ops/state/state_ops.h"
#include "ops/state/variable.h"
#include "runtime/tensor_internals.h"

namespace tenon {
namespace {

template <typename F, typename T>
void Combine(const std::byte* update, int64_t step, int64_t count, std::byte* row) {
  using Wide = ComputeType<T>;
  const auto* from = reinterpret_cast<const T*>(update);
  auto* to = reinterpret_cast<T*>(row);
  for (int64_t i = 0; i < count; ++i) {
    to[i] = static_cast<T>(F{}(static_cast<Wide>(to[i]), static_cast<Wide>(from[i * step])));
  }
}

absl::Status CheckNoZeros(const Tensor& updates) {
  return VisitType<kNumberTypes>(updates.dtype(), [&]<typename T>() {
    const std::span<const T> values = updates.values<T>();
    if (std::find(values.begin(), values.end(), T{}) == values.end()) return absl::OkStatus();
    return InvalidArgument("cannot divide by updates that hold a zero");
  });
}

struct ResourceScatter {
  absl::Status (*choose)(DType, CombineRow&) = nullptr;
  bool divides = false;
  CombineRow combine = nullptr;

  absl::Status Init(InitContext& c) {
    return choose == nullptr ? absl::OkStatus() : choose(c.input_type(2), combine);
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Variable* const variable, Variable::Of(c.input(0)));
    const Tensor& indices = c.input(1);
    Tensor updates = c.input(2);
    const DType dtype = updates.dtype();
    if (dtype == DType::kString) TENON_RETURN_IF_ERROR(updates.Own(c.allocator()));
    if (divides) TENON_RETURN_IF_ERROR(CheckNoZeros(updates));

    const std::unique_lock lock(variable->mutex());
    TENON_RETURN_IF_ERROR(variable->CheckHolds(dtype));
    Tensor& table = variable->value();
    TENON_RETURN_IF_ERROR(CheckHasAxes("the variable", table.shape()));
    const Shape row = table.shape().Slice(1);
    Shape expected = indices.shape();
    expected.Append(row);
    if (updates.rank() > 0 && updates.shape() != expected) {
      return InvalidArgument("updates must be a scalar or have the shape ", expected, ", not ",
                             updates.shape());
    }
    const RowFinder finder(indices.dtype(), indices.num_elements(), {table.shape()[0]});
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto spare, room.Allocate(indices.num_elements(), c.allocator()));
    TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(indices.data(), spare.data()));
    TENON_RETURN_IF_ERROR(variable->Unshare(c.allocator()));

    if (dtype == DType::kString) table.KeepTextOf(updates);
    Scatter{dtype, row.num_elements(), updates.rank() == 0, combine}.Run(c, updates.data(), rows,
                                                                         table.mutable_data());
    // The update is done, and stands even if there is no room to drop the text that it replaced.
    if (dtype == DType::kString) TensorInternals::TidyText(table, c.allocator()).IgnoreError();
    return absl::OkStatus();
  }
};

template <TypeSet kTypes, typename F>
void AddScatter(OpRegistry& ops, std::string_view name, F /*function*/, bool divides = false) {
  const auto choose = [](DType dtype, CombineRow& combine) {
    return VisitType<kTypes>(dtype, [&]<typename T>() {
      combine = Combine<F, T>;
      return absl::OkStatus();
    });
  };
  ops.Add(name, "resource, index, dtype ->", ResourceScatter{choose, divides})
      .Where("dtype", kTypes)
      .With(Effects::kWrites);
}

// The lowest integer over -1 wraps around, where the CPU would trap.
struct Quotient {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::signed_integral<T>) {
      if (b == -1) return static_cast<T>(-Wrapping(a));
    }
    return a / b;
  }
};

}  // namespace

void RegisterVariableScatterOps(OpRegistry& ops) {
  ops.Add("ResourceScatterUpdate", "resource, index, dtype ->", ResourceScatter{})
      .With(Effects::kWrites);
  AddScatter<kNumberTypes>(ops, "ResourceScatterAdd",
                           [](auto a, auto b) { return Wrapping(a) + Wrapping(b); });
  AddScatter<kNumberTypes>(ops, "ResourceScatterSub",
                           [](auto a, auto b) { return Wrapping(a) - Wrapping(b); });
  AddScatter<kNumberTypes>(ops, "ResourceScatterMul",
                           [](auto a, auto b) { return Wrapping(a) * Wrapping(b); });
  AddScatter<kNumberTypes>(ops, "ResourceScatterDiv", Quotient{}, /*divides=*/true);
  AddScatter<kRealTypes>(ops, "ResourceScatterMin", [](auto a, auto b) { return std::min(a, b); });
  AddScatter<kRealTypes>(ops, "ResourceScatterMax", [](auto a, auto b) { return std::max(a, b); });
}

}  // namespace tenon
