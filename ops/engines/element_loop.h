// The innermost loop of an elementwise op.
#ifndef TENON_OPS_ENGINES_ELEMENT_LOOP_H_
#define TENON_OPS_ENGINES_ELEMENT_LOOP_H_

#include <array>
#include <optional>

#include "ops/engines/block.h"
#include "ops/simd/float_function.h"
#include "tenon/op_context.h"

namespace tenon {

struct ElementKernel {
  BlockLoop plain_loop = nullptr;  // Null for the vector loops of `function`.
  simd::FloatFunction function = simd::FloatFunction::kNone;
  float nanos = 0;      // Roughly, for one element.
  bool widens = false;  // The loop has float32 wherever the op has a 16-bit float.
  // If set, the loop gets it as one more operand, after the op's own.
  std::optional<float> parameter;
};

// A kernel, made ready for one op's types and steps. It is called as a BlockLoop is.
class ElementLoop {
 public:
  ElementLoop() = default;
  // `repeats` has a bit for each operand whose step is 0.
  ElementLoop(const ElementKernel& kernel, const OpTypes& types, unsigned repeats);

  const char* operator()(const Block& block) const {
    return widens_ ? RunWidened(block) : loop_(block);
  }

 private:
  // Goes through float32 copies of a tile at a time, which stay in L1.
  const char* RunWidened(const Block& block) const;

  BlockLoop loop_ = nullptr;
  bool widens_ = false;
  uint8_t arity_ = 0;
  DType out_type_ = DType::kInvalid;
  std::array<DType, Block::kMaxOperands> in_types_ = {};
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_ELEMENT_LOOP_H_
