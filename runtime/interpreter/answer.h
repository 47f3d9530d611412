// The last steps of a request. Neither throws.
#ifndef TENON_RUNTIME_INTERPRETER_ANSWER_H_
#define TENON_RUNTIME_INTERPRETER_ANSWER_H_

#include <utility>
#include <vector>

#include "runtime/catch_exceptions.h"
#include "tenon/model.h"

namespace tenon {

// What the host is told of a run of `signature`. After an error, `outputs` is empty.
inline absl::Status Vouch(const Signature& signature, absl::Status status,
                          std::vector<Tensor>& outputs) {
  size_t i = 0;
  if (status.ok()) [[likely]] {
    while (i < outputs.size() && outputs[i].dtype() == signature.outputs[i].dtype) ++i;
    if (i == outputs.size()) return status;
  }
  status = CatchExceptions([&] {
    if (!status.ok()) return Annotate(status, signature.name);
    return InvalidArgument(signature.name, ": output \"", signature.outputs[i].name, "\" must be ",
                           signature.outputs[i].dtype, ", but is ", outputs[i]);
  });
  outputs.clear();
  return status;
}

// What a callback throws has nowhere to go.
inline void Answer(Model::Callback done, absl::Status status, std::vector<Tensor> outputs) {
  Attempted([&] {
    auto call = std::move(done);
    status.ok() ? call(std::move(outputs)) : call(std::move(status));
  }).IgnoreError();
}

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_ANSWER_H_
