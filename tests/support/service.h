// A model with a signature for each way in which the runtime works, and requests whose answers are
// known.
#ifndef TENON_TESTS_SUPPORT_SERVICE_H_
#define TENON_TESTS_SUPPORT_SERVICE_H_

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/bytecode/program.h"
#include "tenon/model.h"

namespace tenon {

// Each of these gives `factor` times a value that depends only on the request:
//   dense    one planned matmul, whose rows are independent
//   streams  two of them, on two streams
//   batched  one of them, inside a BatchFunction
//   loop     a While
//   words    strings, and a table that an initializer fills
inline constexpr std::string_view kServiceSignatures[] = {"dense", "streams", "batched", "loop",
                                                          "words"};

// It also has "count", which adds its input to a variable that starts at 100, and gives the sum.
Program ServiceProgram(float factor = 1);

struct ServiceCall {
  // A call that is `bad` has to be refused, but only once it runs if that is possible.
  ServiceCall(std::string_view signature, int64_t rows, std::mt19937& random, bool bad = false);

  const Signature& SignatureIn(const Model& model) const;
  bool IsRight(const std::vector<Tensor>& outputs, float factor = 1) const;

  std::string_view signature;
  bool bad;
  std::vector<Tensor> inputs;
  std::vector<float> expected;
};

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_SERVICE_H_
