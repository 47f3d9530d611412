// The body of a _Fused op: a list of float32 instructions, each of which makes one value. Values
// are numbered from 0, the op's operands first. An instruction names only earlier values:
//
//   "Mul 0 1"        A function in simd::kFloatFunctions. Its operands broadcast, and a function of
//                    rows works along the last axis, which a reduction keeps with the size 1.
//   "Slice 2 64 32"  32 columns of value 2, from column 64 on. Columns are the last axis.
//   "Concat 3 4 5"   The columns of these values, side by side.
#ifndef TENON_OPS_MATH_FUSED_PROGRAM_H_
#define TENON_OPS_MATH_FUSED_PROGRAM_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ops/simd/float_function.h"
#include "tenon/op_context.h"

namespace tenon {

struct FusedInstruction {
  enum class Kind : uint8_t { kOperand, kFunction, kSlice, kConcat };

  bool IsElementwise() const {
    return kind == Kind::kFunction && simd::InfoOf(function).reach == simd::Reach::kElement;
  }

  Kind kind = Kind::kOperand;
  simd::FloatFunction function = simd::FloatFunction::kNone;
  absl::InlinedVector<int, 3> inputs;
  int64_t first_column = 0;  // Of a slice.
  int64_t columns = 0;
};

struct FusedProgram {
  static constexpr int kMaxTensors = 64;  // Operands and results together.
  static constexpr int kMaxInstructions = 256;

  using Shapes = absl::InlinedVector<Shape, 16>;

  // `results` are different values, none of them an operand.
  static absl::StatusOr<FusedProgram> Parse(int num_operands, std::span<const std::string> body,
                                            std::span<const int64_t> results);

  // Lets one instruction do the work of two where it can. The choice does not depend on shapes, so
  // neither does the rounding. Instructions that no result needs any more stay in the list.
  void Combine();

  // The shape of each value.
  absl::StatusOr<Shapes> InferShapes(const PrepareContext& c) const;

  int num_operands = 0;
  std::vector<FusedInstruction> values;
  std::vector<int> results;
};

}  // namespace tenon

#endif  // TENON_OPS_MATH_FUSED_PROGRAM_H_
