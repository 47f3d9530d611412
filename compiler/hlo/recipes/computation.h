// The regions of reduce, sort, scatter and their like: functions of scalars, already in tf ops.
#ifndef TENON_COMPILER_HLO_RECIPES_COMPUTATION_H_
#define TENON_COMPILER_HLO_RECIPES_COMPUTATION_H_

#include <string>

#include "compiler/hlo/recipes/emitter.h"

namespace tenon::compiler::hlo {

// Whether the computation takes and gives scalars of these types. If not, `e` fails.
bool CheckComputation(Emitter& e, mlir::Block& body, const std::vector<DType>& takes,
                      const std::vector<DType>& gives);

// What `wanted`, which are values of the body, would be at each place of `arguments`, which have
// one shape. A body of elementwise ops runs once, on the whole tensors. Any other runs in a loop.
Values Apply(Emitter& e, mlir::Block& body, const Values& arguments, mlir::ValueRange wanted);
inline Values Apply(Emitter& e, mlir::Block& body, const Values& arguments) {
  return Apply(e, body, arguments, body.back().getOperands());
}

// The op that makes `value`, if it is a well-formed `name` of `operands` operands, of which the
// first has the same element type. A source's own tf ops have not been checked yet.
mlir::Operation* SoundProducer(Value value, std::string_view name, unsigned operands = 1);

// Whether the body is small enough to be copied many times.
bool IsShort(mlir::Block& body);

// The value behind any tf.Identity.
Value Underlying(Value value);

// A result as a formula of the arguments' numbers, such as "AddV2(0,1)". Long ones are cut short.
std::string Formula(mlir::Block& body, int result = 0);

// The name of the commutative op that the body applies to its two arguments, or else "".
std::string_view CombinerOf(mlir::Block& body);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_RECIPES_COMPUTATION_H_
