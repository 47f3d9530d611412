// The inputs that a request may leave out.
#ifndef TENON_API_INPUT_DEFAULTS_H_
#define TENON_API_INPUT_DEFAULTS_H_

#include "tenon/signature.h"

namespace tenon {

// Whether `signature.defaults[input]` exists and holds a value.
inline bool HasDefault(const Signature& signature, size_t input) {
  return input < signature.defaults.size() && signature.defaults[input].dtype() != DType::kInvalid;
}

}  // namespace tenon

#endif  // TENON_API_INPUT_DEFAULTS_H_
