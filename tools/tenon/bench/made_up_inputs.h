// Inputs for a benchmark that was given none.
#ifndef TENON_TOOLS_TENON_BENCH_MADE_UP_INPUTS_H_
#define TENON_TOOLS_TENON_BENCH_MADE_UP_INPUTS_H_

#include <vector>

#include "tenon/signature.h"
#include "tenon/tensor.h"

namespace tenon {

// An input with a default gets that. The others get the values that the most models accept, and the
// same on every call. Integers are 0, which is an index into anything. Floats are random in (0, 1],
// since zeros would flatter kernels that skip them. Booleans are true, and strings are empty, which
// is a valid tf.Example. An unknown size is 1, and an unknown rank 0.
absl::StatusOr<std::vector<Tensor>> MakeUpInputs(const Signature& signature);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_MADE_UP_INPUTS_H_
