// What every fuzz target checks. A broken promise aborts, which libFuzzer records as a finding.
#ifndef TENON_FUZZ_SUPPORT_HARNESS_H_
#define TENON_FUZZ_SUPPORT_HARNESS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "tenon/compiler.h"
#include "tenon/tensor.h"

namespace tenon::fuzz {

// Small, so that no input has much to compute.
inline constexpr size_t kMemoryLimit = 2 << 20;

inline std::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

[[noreturn]] void Fail(std::string_view finding);

// Whether `status` is OK. Input may be refused, but never with kInternal, which admits a bug.
bool Accepted(const absl::Status& status);

// Reads all of `tensor`, as a host would, and checks that such a tensor can exist.
void Inspect(const Tensor& tensor);

// The same types, shapes and elements. NaNs match each other, and so do handles.
bool AreSame(std::span<const Tensor> a, std::span<const Tensor> b);

// Loads a .tnb and runs its signatures on made-up inputs, often enough to record and replay plans.
void LoadAndRun(std::string_view program);

// Compiles `source` with and without optimization, and runs what compiles.
void CompileAndRun(const ModelSource& source, CompileOptions options = {});

}  // namespace tenon::fuzz

#endif  // TENON_FUZZ_SUPPORT_HARNESS_H_
