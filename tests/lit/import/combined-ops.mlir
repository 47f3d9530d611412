// RUN: rm -rf %t && split-file %s %t
// RUN: tenon run %t/known.mlir | FileCheck %s
// RUN: not tenon run %t/unknown.mlir 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// The rows [1, 2] and [1, 1.5, 2] are mirrored by one on each side, and then summed in pairs.
// CHECK: [3.0], [3.0], [3.0]
// CHECK: [2.5], [2.5], [3.5], [3.5]
// CHECK: {{\[\[}}5.0]]
// CHECK: {{\[\[}}-2.5]]
// UNKNOWN: UNIMPLEMENTED:
// UNKNOWN: tf._FusedMatMul

//--- known.mlir
func.func @main() -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %image = "tf.Const"() {value = dense<[[[[1.0], [2.0]]]]> : tensor<1x1x2x1xf32>} : () -> tensor<1x1x2x1xf32>
  %paddings = "tf.Const"() {value = dense<[[0, 0], [0, 0], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %filter = "tf.Const"() {value = dense<1.0> : tensor<1x2x1x1xf32>} : () -> tensor<1x2x1x1xf32>
  %size = "tf.Const"() {value = dense<[1, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.FusedPadConv2D"(%image, %paddings, %filter) {mode = "REFLECT", strides = [1, 1, 1, 1], padding = "VALID"}
    : (tensor<1x1x2x1xf32>, tensor<4x2xi32>, tensor<1x2x1x1xf32>) -> tensor<*xf32>
  %1 = "tf.FusedResizeAndPadConv2D"(%image, %size, %paddings, %filter)
    {resize_align_corners = true, mode = "REFLECT", strides = [1, 1, 1, 1], padding = "VALID"}
    : (tensor<1x1x2x1xf32>, tensor<2xi32>, tensor<4x2xi32>, tensor<1x2x1x1xf32>) -> tensor<*xf32>

  %short = "tf.Const"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xbf16>} : () -> tensor<1x2xbf16>
  %row = "tf.Const"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %bias = "tf.Const"() {value = dense<-10.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %2 = "tf.SparseMatMul"(%short, %row) {transpose_b = true, a_is_sparse = true}
    : (tensor<1x2xbf16>, tensor<1x2xf32>) -> tensor<*xf32>
  %3 = "tf._FusedMatMul"(%row, %row, %bias)
    {transpose_b = true, fused_ops = ["BiasAdd", "LeakyRelu"], leakyrelu_alpha = 0.5 : f32}
    : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %0, %1, %2, %3 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

//--- unknown.mlir
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "tf._FusedMatMul"(%x, %x) {fused_ops = ["Other"]} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
