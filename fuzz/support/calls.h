// Sequences of op calls, and how they are mutated.
#ifndef TENON_FUZZ_SUPPORT_CALLS_H_
#define TENON_FUZZ_SUPPORT_CALLS_H_

#include <string_view>
#include <vector>

#include "fuzz/support/dice.h"
#include "runtime/bytecode/program.h"

namespace tenon::fuzz {

struct Call {
  Node node;
  // One for each of the node's input types. Those for handles hold nothing: they stand for the
  // latest handles that earlier calls made.
  std::vector<Tensor> operands;
};

// Calls are stored as a .tnb without functions, whose nodes take the constants in turn. Anything
// else gives no calls.
std::vector<Call> DecodeCalls(std::string_view bytes);
Program ProgramOf(const std::vector<Call>& calls);

void Mutate(std::vector<Call>& calls, Dice& dice);

// Changes, adds or drops an attribute that the node's op defines.
void ChangeAttribute(Node& node, Dice& dice);
// Makes the node one of another op, with the same signature if there is one.
void ChangeOp(Node& node, Dice& dice);

// Ends a custom mutator: writes `program` over `data` if it fits, and gives the size of the result.
size_t Replace(uint8_t* data, size_t size, size_t max_size, const Program& program);

}  // namespace tenon::fuzz

#endif  // TENON_FUZZ_SUPPORT_CALLS_H_
