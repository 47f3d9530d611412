// A compiled program: what the compiler emits, a .tnb stores and the loader links.
// docs/bytecode.md describes it.
#ifndef TENON_RUNTIME_BYTECODE_PROGRAM_H_
#define TENON_RUNTIME_BYTECODE_PROGRAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tenon/attribute.h"
#include "tenon/signature.h"
#include "tenon/tensor.h"

namespace tenon {

// The numbers are stored in .tnb files, so they never change. In each comment the immediates are in
// brackets, then come the operands and the results.
enum class Opcode : uint8_t {
  kReturn = 0,           // [] values ->. The last instruction of every function, and only that.
  kConstant = 1,         // [constant] -> value
  kExecuteOp = 2,        // [op key] values -> values
  kAsyncExecuteOp = 3,   // [op key] values -> futures
  kCall = 4,             // [function] arguments -> results
  kCond = 5,             // [then, else] condition, arguments -> results. See IsTrue.
  kCase = 6,             // [branches] int32 index, arguments -> results. Out of range is the last.
  kWhile = 7,            // [body] condition, values -> values. The body returns values, condition.
  kAsync = 8,            // [function] arguments -> future, which is set when the function returns.
  kAllocateFutures = 9,  // [] -> N promises, then their N futures
  kPromise = 10,         // [] promise, optional value ->. Without a value it only signals.
  kAwait = 11,           // [] N futures -> their N values, or none.
  // [body] int32 N > 0, arguments -> results. Calls body(i, arguments) for each int32 i below N, on
  // any threads, and stacks each of its results on a new first axis. The body must not suspend.
  kMapFn = 12,
};
inline constexpr int kNumOpcodes = 13;

struct Operand {
  uint32_t reg = 0;
  // The value is moved, and its register is empty afterwards. If an instruction names a register
  // several times, only the last of them can be the last use.
  bool last_use = false;
};

// No result shares a register with an operand of the same instruction, or with another result.
struct Instruction {
  Opcode opcode = Opcode::kReturn;
  std::vector<uint32_t> immediates;
  std::vector<Operand> operands;
  std::vector<uint32_t> results;
};

struct Function {
  std::string name;
  uint32_t num_parameters = 0;  // They arrive in the first registers.
  uint32_t num_registers = 0;
  std::vector<Instruction> instructions;
};

// One use of an op. Its op key is its position in Program::nodes.
struct Node {
  std::string op;    // As in the registry: "AddV2".
  std::string name;  // The user's name for the node, else its place in the source. May be empty.
  std::vector<DType> input_types;
  std::vector<DType> output_types;
  Attributes attributes;
};

struct EntryPoint {
  std::string name;
  uint32_t function = 0;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  bool rows_independent = false;  // Row i of each output depends only on row i of the inputs.
  bool has_side_effects = true;
  std::vector<int64_t>
      defaults;  // Empty, or for each input the constant that is its default, or -1.
};

struct Program {
  std::vector<Function> functions;
  std::vector<Node> nodes;
  std::vector<Tensor> constants;  // Numbers and strings, not handles.
  std::vector<EntryPoint> entry_points;
  std::vector<uint32_t> initializers;  // Functions without parameters, run in order at load.
};

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_PROGRAM_H_
