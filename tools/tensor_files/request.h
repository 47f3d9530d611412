// Matching tensors from files and flags to a signature's inputs.
#ifndef TENON_TOOLS_TENSOR_FILES_REQUEST_H_
#define TENON_TOOLS_TENSOR_FILES_REQUEST_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/signature.h"
#include "tenon/tensor.h"
#include "tools/tensor_files/feature_types.h"

namespace tenon {

// Gathers the inputs of one call. Each is converted to its type; Model::Run checks the shapes.
class RequestInputs {
 public:
  // `signature` must outlive the request.
  explicit RequestInputs(const Signature& signature, LazyFeatureTypes feature_types = {});

  const Signature& signature() const { return *signature_; }
  const LazyFeatureTypes& feature_types() const { return feature_types_; }

  bool HasInput(std::string_view name) const { return by_name_.contains(name); }

  // The input called `name`. Failing that, "arr_N" is the Nth.
  absl::StatusOr<const TensorSpec*> Find(std::string_view name) const;
  // The input that a value without a name is for.
  absl::StatusOr<const TensorSpec*> FindOnly() const;

  // `input` is one of the signature's. If `value` is an error, this adds the input's name to it.
  absl::Status Set(const TensorSpec& input, const absl::StatusOr<Tensor>& value);

  // The tensors in the signature's order, or an error that names all those missing.
  absl::StatusOr<std::vector<Tensor>> Finish() &&;

 private:
  const Signature* signature_;
  LazyFeatureTypes feature_types_;
  std::map<std::string_view, const TensorSpec*> by_name_;
  std::vector<Tensor> inputs_;
};

// N, if `name` is "arr_N", as numpy names arrays.
std::optional<size_t> PositionNamedBy(std::string_view name);

// Such as `x: float32[?,4]`.
std::string Describe(const TensorSpec& spec);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_REQUEST_H_
