// Three blocks, each as JAX writes it in StableHLO and as TensorFlow writes it. The two have the
// same weights, and should run equally fast.
#ifndef TENON_TESTS_SUPPORT_TWIN_MODELS_H_
#define TENON_TESTS_SUPPORT_TWIN_MODELS_H_

#include <random>
#include <sstream>
#include <string>
#include <string_view>

#include "tenon/status.h"

namespace tenon {

struct TwinModel {
  // `body` in a function from %x to %y. It reads the weights as %w0, %w1 and so on.
  std::string Source(std::string_view body) const {
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<float> uniform(-0.1F, 0.1F);
    std::string text = Cat(types, "func.func @main(%x: !x) -> !y {\n");
    std::istringstream shapes(weights);
    std::string shape;
    for (int index = 0; shapes >> shape; ++index) {
      std::istringstream sizes(shape);
      int64_t count = 1;
      for (int64_t size = 0; sizes >> size; sizes.ignore()) count *= size;
      text += Cat("%w", index, " = arith.constant dense<\"0x");
      for (; count > 0; --count) {
        const float weight = uniform(random);
        for (const uint8_t byte : std::string_view(reinterpret_cast<const char*>(&weight), 4)) {
          text += {"0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
        }
      }
      text += Cat("\"> : tensor<", shape, "xf32>\n");
    }
    return Cat(text, body, "return %y : !y\n}\n");
  }

  const char* types;
  const char* weights;
  const char* stablehlo;
  const char* tf;
};

inline constexpr TwinModel kTwinMlp = {
    R"(!x = tensor<32x256xf32>
!h = tensor<32x512xf32>
!y = tensor<32x10xf32>
!row = tensor<32xf32>
!s = tensor<f32>
)",
    "256x512 512 512x10 10",
    R"(%zero = stablehlo.constant dense<0.0> : !s
%least = stablehlo.constant dense<0xFF800000> : !s
%0 = stablehlo.dot_general %x, %w0, contracting_dims = [1] x [0] : (!x, tensor<256x512xf32>) -> !h
%1 = stablehlo.broadcast_in_dim %w1, dims = [1] : (tensor<512xf32>) -> tensor<1x512xf32>
%2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x512xf32>) -> !h
%3 = stablehlo.add %0, %2 : !h
%4 = stablehlo.broadcast_in_dim %zero, dims = [] : (!s) -> !h
%5 = stablehlo.maximum %3, %4 : !h
%6 = stablehlo.dot_general %5, %w2, contracting_dims = [1] x [0] : (!h, tensor<512x10xf32>) -> !y
%7 = stablehlo.broadcast_in_dim %w3, dims = [1] : (tensor<10xf32>) -> !y
%8 = stablehlo.add %6, %7 : !y
%9 = stablehlo.reduce(%8 init: %least) applies stablehlo.maximum across dimensions = [1] : (!y, !s) -> !row
%10 = stablehlo.broadcast_in_dim %least, dims = [] : (!s) -> !row
%11 = stablehlo.maximum %10, %9 : !row
%12 = stablehlo.broadcast_in_dim %11, dims = [0] : (!row) -> tensor<32x1xf32>
%13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<32x1xf32>) -> !y
%14 = stablehlo.subtract %8, %13 : !y
%15 = stablehlo.exponential %14 : !y
%16 = stablehlo.reduce(%15 init: %zero) applies stablehlo.add across dimensions = [1] : (!y, !s) -> !row
%17 = stablehlo.broadcast_in_dim %16, dims = [0] : (!row) -> !y
%y = stablehlo.divide %15, %17 : !y
)",
    R"(%0 = "tf.MatMul"(%x, %w0) : (!x, tensor<256x512xf32>) -> !h
%1 = "tf.BiasAdd"(%0, %w1) : (!h, tensor<512xf32>) -> !h
%2 = "tf.Relu"(%1) : (!h) -> !h
%3 = "tf.MatMul"(%2, %w2) : (!h, tensor<512x10xf32>) -> !y
%4 = "tf.BiasAdd"(%3, %w3) : (!y, tensor<10xf32>) -> !y
%y = "tf.Softmax"(%4) : (!y) -> !y
)"};

inline constexpr TwinModel kTwinConvolutions = {
    R"(!x = tensor<1x28x28x32xf32>
!h = tensor<1x28x28x64xf32>
!y = tensor<1x14x14x64xf32>
!s = tensor<f32>
)",
    "3x3x32x64 64 3x3x1x64 64",
    R"(%zero = stablehlo.constant dense<0.0> : !s
%six = stablehlo.constant dense<6.0> : !s
%least = stablehlo.constant dense<0xFF800000> : !s
%zeros = stablehlo.constant dense<0.0> : !h
%0 = stablehlo.convolution(%x, %w0) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
  window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1, feature_group_count = 1}
  : (!x, tensor<3x3x32x64xf32>) -> !h
%1 = stablehlo.broadcast_in_dim %w1, dims = [3] : (tensor<64xf32>) -> !h
%2 = stablehlo.add %0, %1 : !h
%3 = stablehlo.maximum %2, %zeros : !h
%4 = stablehlo.convolution(%3, %w2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
  window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1, feature_group_count = 64}
  : (!h, tensor<3x3x1x64xf32>) -> !h
%5 = stablehlo.broadcast_in_dim %w3, dims = [3] : (tensor<64xf32>) -> !h
%6 = stablehlo.add %4, %5 : !h
%7 = stablehlo.clamp %zero, %6, %six : (!s, !h, !s) -> !h
%y = "stablehlo.reduce_window"(%7, %least) ({
^entry(%a: !s, %b: !s):
  %larger = stablehlo.maximum %a, %b : !s
  stablehlo.return %larger : !s
}) {window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>} : (!h, !s) -> !y
)",
    R"(%0 = "tf.Conv2D"(%x, %w0) {strides = [1, 1, 1, 1], padding = "SAME"} : (!x, tensor<3x3x32x64xf32>) -> !h
%1 = "tf.BiasAdd"(%0, %w1) : (!h, tensor<64xf32>) -> !h
%2 = "tf.Relu"(%1) : (!h) -> !h
%sizes = arith.constant dense<[3, 3, 64, 1]> : tensor<4xi32>
%filter = "tf.Reshape"(%w2, %sizes) : (tensor<3x3x1x64xf32>, tensor<4xi32>) -> tensor<3x3x64x1xf32>
%3 = "tf.DepthwiseConv2dNative"(%2, %filter) {strides = [1, 1, 1, 1], padding = "SAME"} : (!h, tensor<3x3x64x1xf32>) -> !h
%4 = "tf.BiasAdd"(%3, %w3) : (!h, tensor<64xf32>) -> !h
%5 = "tf.Relu6"(%4) : (!h) -> !h
%y = "tf.MaxPool"(%5) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID"} : (!h) -> !y
)"};

// A layer norm, four heads of self-attention, and a residual sum.
inline constexpr TwinModel kTwinAttention = {
    R"(!x = tensor<2x64x128xf32>
!y = tensor<2x64x128xf32>
!w = tensor<128x128xf32>
!token = tensor<2x64xf32>
!kept = tensor<2x64x1xf32>
!split = tensor<2x64x4x32xf32>
!heads = tensor<2x4x64x32xf32>
!scores = tensor<2x4x64x64xf32>
!row = tensor<2x4x64xf32>
!s = tensor<f32>
)",
    "128x128 128x128 128x128 128x128",
    R"(%zero = stablehlo.constant dense<0.0> : !s
%least = stablehlo.constant dense<0xFF800000> : !s
%width = stablehlo.constant dense<128.0> : !token
%epsilon = stablehlo.constant dense<1.0e-5> : !kept
%scale = stablehlo.constant dense<0.176> : !scores
%0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [2] : (!x, !s) -> !token
%1 = stablehlo.divide %0, %width : !token
%2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (!token) -> !x
%3 = stablehlo.subtract %x, %2 : !x
%4 = stablehlo.multiply %3, %3 : !x
%5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.add across dimensions = [2] : (!x, !s) -> !token
%6 = stablehlo.divide %5, %width : !token
%7 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (!token) -> !kept
%8 = stablehlo.add %7, %epsilon : !kept
%9 = stablehlo.rsqrt %8 : !kept
%10 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (!kept) -> !x
%n = stablehlo.multiply %3, %10 : !x
%q0 = stablehlo.dot_general %n, %w0, contracting_dims = [2] x [0] : (!x, !w) -> !x
%k0 = stablehlo.dot_general %n, %w1, contracting_dims = [2] x [0] : (!x, !w) -> !x
%v0 = stablehlo.dot_general %n, %w2, contracting_dims = [2] x [0] : (!x, !w) -> !x
%q = stablehlo.reshape %q0 : (!x) -> !split
%k = stablehlo.reshape %k0 : (!x) -> !split
%v = stablehlo.reshape %v0 : (!x) -> !split
%11 = stablehlo.dot_general %q, %k, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3] : (!split, !split) -> !scores
%12 = stablehlo.multiply %11, %scale : !scores
%13 = stablehlo.reduce(%12 init: %least) applies stablehlo.maximum across dimensions = [3] : (!scores, !s) -> !row
%14 = stablehlo.broadcast_in_dim %13, dims = [0, 1, 2] : (!row) -> !scores
%15 = stablehlo.subtract %12, %14 : !scores
%16 = stablehlo.exponential %15 : !scores
%17 = stablehlo.reduce(%16 init: %zero) applies stablehlo.add across dimensions = [3] : (!scores, !s) -> !row
%18 = stablehlo.broadcast_in_dim %17, dims = [0, 1, 2] : (!row) -> !scores
%19 = stablehlo.divide %16, %18 : !scores
%20 = stablehlo.dot_general %19, %v, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1] : (!scores, !split) -> !heads
%21 = stablehlo.transpose %20, dims = [0, 2, 1, 3] : (!heads) -> !split
%22 = stablehlo.reshape %21 : (!split) -> !x
%23 = stablehlo.dot_general %22, %w3, contracting_dims = [2] x [0] : (!x, !w) -> !x
%y = stablehlo.add %x, %23 : !y
)",
    R"(%last = arith.constant dense<2> : tensor<i32>
%epsilon = arith.constant dense<1.0e-5> : !s
%scale = arith.constant dense<0.176> : !s
%split = arith.constant dense<[2, 64, 4, 32]> : tensor<4xi32>
%joined = arith.constant dense<[2, 64, 128]> : tensor<3xi32>
%swap = arith.constant dense<[0, 2, 1, 3]> : tensor<4xi32>
%0 = "tf.Mean"(%x, %last) {keep_dims = true} : (!x, tensor<i32>) -> !kept
%1 = "tf.Sub"(%x, %0) : (!x, !kept) -> !x
%2 = "tf.Square"(%1) : (!x) -> !x
%3 = "tf.Mean"(%2, %last) {keep_dims = true} : (!x, tensor<i32>) -> !kept
%4 = "tf.AddV2"(%3, %epsilon) : (!kept, !s) -> !kept
%5 = "tf.Rsqrt"(%4) : (!kept) -> !kept
%n = "tf.Mul"(%1, %5) : (!x, !kept) -> !x
%q0 = "tf.BatchMatMulV2"(%n, %w0) : (!x, !w) -> !x
%k0 = "tf.BatchMatMulV2"(%n, %w1) : (!x, !w) -> !x
%v0 = "tf.BatchMatMulV2"(%n, %w2) : (!x, !w) -> !x
%q1 = "tf.Reshape"(%q0, %split) : (!x, tensor<4xi32>) -> !split
%k1 = "tf.Reshape"(%k0, %split) : (!x, tensor<4xi32>) -> !split
%v1 = "tf.Reshape"(%v0, %split) : (!x, tensor<4xi32>) -> !split
%q = "tf.Transpose"(%q1, %swap) : (!split, tensor<4xi32>) -> !heads
%k = "tf.Transpose"(%k1, %swap) : (!split, tensor<4xi32>) -> !heads
%v = "tf.Transpose"(%v1, %swap) : (!split, tensor<4xi32>) -> !heads
%6 = "tf.BatchMatMulV2"(%q, %k) {adj_y = true} : (!heads, !heads) -> !scores
%7 = "tf.Mul"(%6, %scale) : (!scores, !s) -> !scores
%8 = "tf.Softmax"(%7) : (!scores) -> !scores
%9 = "tf.BatchMatMulV2"(%8, %v) : (!scores, !heads) -> !heads
%10 = "tf.Transpose"(%9, %swap) : (!heads, tensor<4xi32>) -> !split
%11 = "tf.Reshape"(%10, %joined) : (!split, tensor<3xi32>) -> !x
%12 = "tf.BatchMatMulV2"(%11, %w3) : (!x, !w) -> !x
%y = "tf.AddV2"(%x, %12) : (!x, !x) -> !y
)"};

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_TWIN_MODELS_H_
