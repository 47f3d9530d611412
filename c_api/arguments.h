// Reading the structs that a C host passes.
#ifndef TENON_C_API_ARGUMENTS_H_
#define TENON_C_API_ARGUMENTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "c_api/handles.h"

namespace tenon::c_api {

// A request's inputs, which borrow the host's elements and text. Moving it leaves them valid.
struct Inputs {
  // `signature` has the defaults, if there are any.
  absl::Status Add(const tenon_tensor* inputs, size_t count, const Signature& signature = {});

  absl::InlinedVector<Tensor, 4> tensors;
  std::vector<std::vector<std::string_view>> strings;  // The elements of the string tensors.
};

struct LoadArguments {
  LoadOptions options;
  std::vector<std::string> plugins;
  std::vector<Inputs> warm_up_inputs;  // What `options` borrows.
};

// These take null for the defaults, and structs from older and newer headers.
absl::Status Read(const tenon_load_options* given, LoadArguments& arguments);
absl::Status Read(const tenon_run_options* given, RunOptions& options);

inline const char* OrEmpty(const char* text) { return text == nullptr ? "" : text; }

}  // namespace tenon::c_api

#endif  // TENON_C_API_ARGUMENTS_H_
