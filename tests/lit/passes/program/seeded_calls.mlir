// RUN: tenon compile %s -o %t.tnb && tenon run %t.tnb | FileCheck %s
// RUN: tenon compile %s -O0 -o %t.tnb && tenon run %t.tnb | FileCheck %s
// As in TensorFlow, each call site has its own generator, so both calls draw the same number.
// CHECK-COUNT-2: 0.92373
func.func @main() -> (tensor<f32>, tensor<f32>) {
  %first = func.call @outer() : () -> tensor<f32>
  %second = func.call @outer() : () -> tensor<f32>
  return %first, %second : tensor<f32>, tensor<f32>
}
func.func private @outer() -> tensor<f32> {
  %number = func.call @draw() : () -> tensor<f32>
  return %number : tensor<f32>
}
func.func private @draw() -> tensor<f32> {
  %shape = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %number = "tf.RandomUniform"(%shape) {seed = 3 : i64, seed2 = 4 : i64} : (tensor<0xi32>) -> tensor<f32>
  return %number : tensor<f32>
}
