// RUN: tenon run %s | FileCheck %s
// RUN: tenon compile %s --emit=tf_mlrt -o %t.mlir && tenon run %t.mlir | FileCheck %s

// CHECK: [7, 7]
// CHECK: [1.0, 2.0]
// CHECK: ["a", "0x41"]
// CHECK: [true, false, true]
// CHECK: [255, 1]
// CHECK: [1.0, 3.0]
func.func @main() -> (tensor<2xsi32>, tensor<2xf32>, tensor<2x!tf_type.string>, tensor<3xi1>, tensor<2xui8>, tensor<2x!tf_type.f32ref>) {
  %splat = "tf.Const"() {value = dense<7> : tensor<2xsi32>} : () -> tensor<2xsi32>
  %hex = "tf.Const"() <{value = dense<"0x0000803F00000040"> : tensor<2xf32>}> : () -> tensor<2xf32>
  %text = "tf.Const"() {value = dense<["a", "0x41"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  %bools = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %bytes = arith.constant dense<[255, 1]> : tensor<2xui8>
  %complex = "tf.Const"() {value = dense<[(1.0, -1.5), (3.0, 4.0)]> : tensor<2xcomplex<f32>>} : () -> tensor<2xcomplex<f32>>
  %real = "tf.Cast"(%complex) : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  return %splat, %hex, %text, %bools, %bytes, %real : tensor<2xsi32>, tensor<2xf32>, tensor<2x!tf_type.string>, tensor<3xi1>, tensor<2xui8>, tensor<2xf32>
}
