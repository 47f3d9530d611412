// Requests in the JSON of TensorFlow Serving's predict, classify and regress APIs.
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_REQUEST_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_REQUEST_H_

#include <string_view>

#include "tools/tensor_files/json.h"
#include "tools/tensor_files/request.h"

namespace tenon {

// The function that "signature_name" asks for; empty if it is absent.
std::string_view RequestedFunction(const JsonValue& root);

// Takes {"instances": [ROW, ...]}, {"inputs": COLUMNS}, or COLUMNS alone. A ROW or COLUMNS is an
// object keyed by input name, or the value of the only input. For that input it also takes
// {"examples": [FEATURES, ...], "context": FEATURES}, where each example gets the context's too.
absl::Status AddJsonInputs(const JsonValue& root, RequestInputs& request);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_REQUEST_H_
