// The functions that a model offers.
#ifndef TENON_SIGNATURE_H_
#define TENON_SIGNATURE_H_

#include <string>
#include <vector>

#include "tenon/tensor.h"

namespace tenon {

struct TensorSpec {
  std::string name;
  DType dtype = DType::kInvalid;
  PartialShape shape;  // kUnknownSize stands for any size.
};

// Get one from its Model, and pass that very object back to it.
struct Signature {
  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  // Empty, or for each input what to pass if a request leaves it out; that may hold nothing.
  std::vector<Tensor> defaults;
};

}  // namespace tenon

#endif  // TENON_SIGNATURE_H_
