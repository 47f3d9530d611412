// Choosing between two tensors, element by element.
#include <array>
#include <type_traits>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

struct Choose {
  template <typename Bits>
  Bits operator()(bool condition, Bits yes, Bits no) const {
    // A branch would be mispredicted, and the compiler does not vectorize a choice of two loads.
    if constexpr (std::is_integral_v<Bits>) return no ^ ((yes ^ no) & -Bits{condition});
    return condition ? yes : no;
  }
};

template <typename Bits>
ElementKernel ChoiceOf() {
  return KernelOf<FloatFunction::kNone, Choose, Bits, bool, Bits, Bits>();
}

ElementKernel ChoiceOf(DType dtype) {
  switch (SizeOf(dtype)) {
    case 1:
      return ChoiceOf<uint8_t>();
    case 2:
      return ChoiceOf<uint16_t>();
    case 4:
      return ChoiceOf<uint32_t>();
    case 8:
      return ChoiceOf<uint64_t>();
    default:
      return ChoiceOf<std::array<uint64_t, 2>>();
  }
}

absl::Status PrepareSelectV2(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(InferBroadcast(c));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return RunBroadcast(c, ChoiceOf(c.output_type(0)));
}

// The condition is a scalar, has the choices' shape, or is a vector that chooses among their rows.
absl::Status PrepareSelect(PrepareContext& c) {
  if (!MayBeEqual(c.shape(1), c.shape(2))) {
    return InvalidArgument("the choices have different shapes, ", c.shape(1), " and ", c.shape(2));
  }
  const Shape shape = MergeShapes(c.shape(1), c.shape(2));
  Shape condition = c.shape(0);
  const bool chooses_rows = condition.rank() == 1 && shape.rank() > 1;
  if (condition.rank() > 0 && !MayBeEqual(condition, chooses_rows ? shape.Slice(0, 1) : shape)) {
    return InvalidArgument("the condition ", condition, " does not match the choices ", shape);
  }
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();
  while (condition.rank() < shape.rank()) condition.Append(1);
  const Shape* const shapes[] = {&condition, &shape, &shape};
  return RunBroadcast(c, ChoiceOf(c.output_type(0)), shapes);
}

}  // namespace

void RegisterSelect(OpRegistry& ops) {
  ops.Add("Select", "bool, T, T -> T", PrepareSelect);
  ops.Add("SelectV2", "bool, T, T -> T", PrepareSelectV2);
}

}  // namespace tenon
