#include "ops/math/fused_program.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ops/engines/broadcast.h"

namespace tenon {
namespace {

using Kind = FusedInstruction::Kind;
using simd::FloatFunction;

absl::StatusOr<FusedInstruction> ParseInstruction(const std::string& text, int64_t num_values) {
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  Ints numbers(words.size() - 1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!absl::SimpleAtoi(words[i + 1], &numbers[i]) || numbers[i] < 0) {
      return InvalidArgument('"', words[i + 1], "\" is not a count");
    }
  }
  FusedInstruction instruction;
  if (words[0] == "Slice") {
    if (numbers.size() != 3) return InvalidArgument("needs a value, a first column and a count");
    instruction = {.kind = Kind::kSlice, .first_column = numbers[1], .columns = numbers[2]};
    numbers.resize(1);
  } else if (words[0] == "Concat") {
    if (numbers.empty()) return InvalidArgument("needs at least one value");
    instruction.kind = Kind::kConcat;
  } else {
    instruction = {.kind = Kind::kFunction, .function = simd::FunctionNamed(words[0])};
    if (instruction.function == FloatFunction::kNone) return InvalidArgument("no such function");
    const int arity = simd::InfoOf(instruction.function).arity;
    if (std::ssize(numbers) != arity)
      return InvalidArgument("the number of values must be ", arity);
  }
  for (const int64_t value : numbers) {
    if (value >= num_values) return InvalidArgument("value ", value, " is not made yet");
    instruction.inputs.push_back(static_cast<int>(value));
  }
  return instruction;
}

absl::StatusOr<Shape> ConcatShape(const Shape& a, const Shape& b) {
  const int last = a.rank() - 1;
  if (b.rank() != a.rank() || !MayBeEqual(a.Slice(0, last), b.Slice(0, last))) {
    return InvalidArgument("the shapes ", a, " and ", b, " differ before their last axis");
  }
  Shape shape = MergeShapes(a.Slice(0, last), b.Slice(0, last));
  int64_t columns = kUnknownSize;
  if (IsKnown(a.back()) && IsKnown(b.back()) &&
      __builtin_add_overflow(a.back(), b.back(), &columns)) {
    return InvalidArgument("the shapes ", a, " and ", b, " are too wide to join");
  }
  shape.Append(columns);
  return shape;
}

absl::StatusOr<Shape> ShapeOf(const FusedInstruction& instruction,
                              const FusedProgram::Shapes& shapes) {
  Shape shape = shapes[instruction.inputs[0]];
  const auto others = std::span(instruction.inputs).subspan(1);
  if (instruction.kind == Kind::kFunction) {
    for (const int input : others) TENON_RETURN_IF_ERROR(BroadcastInto(shape, shapes[input]));
    if (instruction.IsElementwise()) return shape;
  }
  if (shape.rank() == 0) return InvalidArgument("a scalar has no last axis");
  int64_t& columns = shape[shape.rank() - 1];
  if (instruction.kind == Kind::kSlice) {
    if (IsKnown(columns) && instruction.columns > columns - instruction.first_column) {
      return InvalidArgument(shape, " lacks ", instruction.columns, " columns from column ",
                             instruction.first_column, " on");
    }
    columns = instruction.columns;
  } else if (instruction.kind == Kind::kConcat) {
    for (const int input : others) {
      TENON_ASSIGN_OR_RETURN(shape, ConcatShape(shape, shapes[input]));
    }
  } else if (simd::InfoOf(instruction.function).reach == simd::Reach::kReduction) {
    columns = 1;
  }
  return shape;
}

// outer(inner(a, b), c) is combined(a, b, c).
struct Combination {
  FloatFunction outer;
  FloatFunction inner;
  FloatFunction combined;
  bool commutes;
};
constexpr Combination kCombinations[] = {
    {FloatFunction::kAdd, FloatFunction::kMul, FloatFunction::kMulAdd, true},
    {FloatFunction::kMul, FloatFunction::kSub, FloatFunction::kSubMul, true},
    {FloatFunction::kMaximum, FloatFunction::kMinimum, FloatFunction::kMinimumMaximum, false},
};

}  // namespace

absl::StatusOr<FusedProgram> FusedProgram::Parse(int num_operands,
                                                 std::span<const std::string> body,
                                                 std::span<const int64_t> results) {
  if (num_operands + results.size() > kMaxTensors || body.size() > kMaxInstructions) {
    return InvalidArgument("has over ", kMaxTensors, " operands and results, or over ",
                           kMaxInstructions, " instructions");
  }
  FusedProgram program{num_operands, std::vector<FusedInstruction>(num_operands)};
  for (const std::string& text : body) {
    absl::StatusOr<FusedInstruction> instruction =
        ParseInstruction(text, std::ssize(program.values));
    if (!instruction.ok()) return Annotate(instruction.status(), "instruction \"", text, '"');
    program.values.push_back(*std::move(instruction));
  }
  for (const int64_t value : results) {
    if (value < num_operands || value >= std::ssize(program.values) ||
        std::ranges::count(results, value) > 1) {
      return InvalidArgument("the result ", value, " is repeated, or no instruction makes it");
    }
    program.results.push_back(static_cast<int>(value));
  }
  return program;
}

void FusedProgram::Combine() {
  std::vector<int> uses(values.size());
  for (const int result : results) ++uses[result];
  for (const FusedInstruction& instruction : values) {
    for (const int input : instruction.inputs) ++uses[input];
  }
  // From the last, so that (x - mean) * scale * gain + bias becomes two instructions.
  for (auto outer = values.rbegin(); outer != values.rend(); ++outer) {
    if (outer->function == FloatFunction::kMean && uses[outer->inputs[0]] == 1) {
      const FusedInstruction& inner = values[outer->inputs[0]];
      if (inner.function == FloatFunction::kSquaredDifference &&
          values[inner.inputs[1]].function == FloatFunction::kMean) {
        outer->function = FloatFunction::kMeanSquaredDifference;
        outer->inputs = inner.inputs;
      }
    }
    for (const Combination& rule : kCombinations) {
      for (int side = 0; side <= int{rule.commutes} && outer->function == rule.outer; ++side) {
        const int input = outer->inputs[side];
        const FusedInstruction& inner = values[input];
        if (inner.function != rule.inner || uses[input] > 1) continue;
        outer->function = rule.combined;
        outer->inputs = {inner.inputs[0], inner.inputs[1], outer->inputs[1 - side]};
      }
    }
  }
}

absl::StatusOr<FusedProgram::Shapes> FusedProgram::InferShapes(const PrepareContext& c) const {
  Shapes shapes;
  shapes.reserve(values.size());
  for (int i = 0; i < num_operands; ++i) shapes.push_back(c.shape(i));
  for (const FusedInstruction& instruction : std::span(values).subspan(num_operands)) {
    TENON_ASSIGN_OR_RETURN(Shape shape, ShapeOf(instruction, shapes));
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace tenon
