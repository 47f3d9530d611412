// Whether this build runs under AddressSanitizer.
#ifndef TENON_RUNTIME_SYSTEM_SANITIZER_H_
#define TENON_RUNTIME_SYSTEM_SANITIZER_H_

#include "absl/base/config.h"

namespace tenon {

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
inline constexpr bool kHasAddressSanitizer = true;
#else
inline constexpr bool kHasAddressSanitizer = false;
#endif

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_SANITIZER_H_
