// The functions that a matmul or a convolution can apply to its result.
#ifndef TENON_OPS_ENGINES_ACTIVATION_H_
#define TENON_OPS_ENGINES_ACTIVATION_H_

#include <cstdint>
#include <string_view>
#include <utility>

namespace tenon {

// Each keeps a NaN.
enum class Activation : uint8_t {
  kNone,
  kRelu,
  kRelu6,
  kSigmoid,
  kTanh,
  kGeluTanh,  // x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))
};

// The values of a fused op's `activation` attribute.
inline constexpr std::pair<std::string_view, Activation> kActivationNames[] = {
    {"None", Activation::kNone},   {"Relu", Activation::kRelu},
    {"Relu6", Activation::kRelu6}, {"Sigmoid", Activation::kSigmoid},
    {"Tanh", Activation::kTanh},   {"GeluTanh", Activation::kGeluTanh}};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_ACTIVATION_H_
