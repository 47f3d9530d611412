// The functions that a model offers.
#ifndef TENON_SIGNATURE_H_
#define TENON_SIGNATURE_H_

#include <string>
#include <string_view>
#include <vector>

#include "tenon/tensor.h"

namespace tenon {

struct TensorSpec {
  std::string name;
  DType dtype = DType::kInvalid;
  PartialShape shape;  // kUnknownSize stands for any size.
};

// Get one from its Model, and pass that very object back to it. A SavedModel's inputs and outputs
// are in order of name, which may not be the order that its author gave them.
struct Signature {
  // The position of the input or the output with that name. kNotFound lists the names.
  absl::StatusOr<size_t> FindInput(std::string_view input) const;
  absl::StatusOr<size_t> FindOutput(std::string_view output) const;

  bool HasDefault(size_t input) const {
    return input < defaults.size() && defaults[input].dtype() != DType::kInvalid;
  }

  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  // What to pass for an input that a request leaves out, if it HasDefault.
  std::vector<Tensor> defaults;
};

}  // namespace tenon

#endif  // TENON_SIGNATURE_H_
