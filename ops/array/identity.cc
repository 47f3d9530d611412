// Ops whose result is their operand, unchanged.
#include "ops/array/array_ops.h"

namespace tenon {
namespace {

absl::Status Identity(PrepareContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.Alias(i, i, c.shape(i));
  return absl::OkStatus();
}

// A library does not print into its host, so these two only pass on what they have to.
absl::Status Print(PrepareContext& c) {
  if (c.num_outputs() > 0) c.Alias(0, 0, c.shape(0));
  return absl::OkStatus();
}

struct IdentityN {
  absl::Status Init(InitContext& c) {
    if (c.num_inputs() != c.num_outputs()) {
      return InvalidArgument("has ", c.num_inputs(), " operands and ", c.num_outputs(), " results");
    }
    for (int i = 0; i < c.num_inputs(); ++i) {
      if (c.input_type(i) == c.output_type(i)) continue;
      return InvalidArgument("result ", i, " is ", c.output_type(i), ", not ", c.input_type(i));
    }
    return absl::OkStatus();
  }
  absl::Status Prepare(PrepareContext& c) const { return Identity(c); }
};

struct EnsureShape {
  PartialShape shape;

  absl::Status Prepare(PrepareContext& c) const {
    if (!shape) return Identity(c);
    if (!MayBeEqual(c.shape(0), *shape)) {
      return InvalidArgument("the shape ", c.shape(0), " is not the expected ", *shape);
    }
    Shape merged = c.shape(0);
    for (int axis = 0; axis < merged.rank(); ++axis) {
      if (IsKnown((*shape)[axis])) merged[axis] = (*shape)[axis];
    }
    c.Alias(0, 0, std::move(merged));
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterIdentityOps(OpRegistry& ops) {
  for (const char* name : {"DebugGradientIdentity", "DeepCopy", "GuaranteeConst", "Identity",
                           "PreventGradient", "Snapshot", "StopGradient"}) {
    ops.Add(name, "T -> T", Identity).Where("T", kAllTypes).MovesElements();
  }
  ops.Add("PlaceholderWithDefault", "T -> T(dtype)", Identity)
      .Where("T", kAllTypes)
      .MovesElements();
  ops.Add("IdentityN", "any... -> any(T)...", IdentityN{});
  ops.Add("Print", "T, any... -> T", Print);
  ops.Add("PrintV2", "string ->", Print);
  ops.Add("EnsureShape", "T -> T", EnsureShape{})
      .Where("T", kAllTypes)
      .Attr("shape", &EnsureShape::shape)
      .Required()
      .With(Effects::kChecks);
}

}  // namespace tenon
