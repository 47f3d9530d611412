// The ops of TensorFlow 1 that have no kernel, because the import rewrites them.
#ifndef TENON_COMPILER_TF1_SIGNATURES_H_
#define TENON_COMPILER_TF1_SIGNATURES_H_

#include <string_view>

namespace tenon::compiler::tf1 {

// In the registry's language, with a reference as its plain type. Empty for any other op.
std::string_view SignatureOf(std::string_view op_name);

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_SIGNATURES_H_
