// The sliding windows of convolutions, reduce_window and select_and_scatter.
#ifndef TENON_COMPILER_HLO_RECIPES_WINDOWS_H_
#define TENON_COMPILER_HLO_RECIPES_WINDOWS_H_

#include "compiler/hlo/recipes/lowering.h"

namespace tenon::compiler::hlo {

// Vectors with an entry for each axis.
struct Windows {
  // Reads the op's strides, padding and dilations, for windows of the given sizes.
  static Windows Read(Lowering& e, Value sizes, llvm::StringRef base_dilations,
                      llvm::StringRef window_dilations);

  // `x` with the padding and the holes that the windows see.
  Value Pad(Emitter& e, Value x, Value filler) const;

  // How many windows fit along each axis.
  Value Counts(Emitter& e, Value padded) const;

  // Calls `step` in a loop, once for each position in a window, with the elements that all the
  // windows of each of `padded` have there.
  using Step =
      absl::FunctionRef<Values(Value position, const Values& state, const Values& elements)>;
  Values Fold(Emitter& e, const Values& padded, const Values& state, Step step) const;

  Value sizes;
  Value strides;
  Value low;
  Value high;
  Value base_dilations;
  Value dilations;
};

// `values` as an attribute with an entry for the batch before them, and one for channels after.
std::vector<int64_t> AroundImage(const Ints& values, int64_t filler);

// The explicit_paddings of a tf op, from constant paddings of its spatial axes.
std::vector<int64_t> ExplicitPaddings(const Ints& low, const Ints& high);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_RECIPES_WINDOWS_H_
