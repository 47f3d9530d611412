// RUN: tenon-opt %s --tenon-fuse-matmuls | FileCheck %s
// RUN: sed 's/0.044715/0.0447/' %s | tenon-opt --tenon-fuse-matmuls | FileCheck %s --check-prefix=KEPT
// RUN: sed 's|^  // Also: ||' %s | tenon-opt --tenon-fuse-matmuls | FileCheck %s --check-prefix=KEPT
// It is kept as it is if a constant differs, or if something else reads a step.

// CHECK: %[[Y:.+]] = "tf._PackedMatMul"{{.*}}{activation = "GeluTanh"}
// CHECK-NEXT: return %[[Y]]
// KEPT: "tf.Tanh"
func.func @gelu(%input: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %half = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %three = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %curve = "tf.Const"() {value = dense<0.044715> : tensor<f32>} : () -> tensor<f32>
  %slope = "tf.Const"() {value = dense<0.797884583> : tensor<f32>} : () -> tensor<f32>
  %x = "tf.MatMul"(%input, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %cube = "tf.Pow"(%x, %three) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %cubic = "tf.Mul"(%cube, %curve) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %sum = "tf.AddV2"(%x, %cubic) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %argument = "tf.Mul"(%sum, %slope) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %tanh = "tf.Tanh"(%argument) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %gate = "tf.AddV2"(%tanh, %one) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %halved = "tf.Mul"(%x, %half) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %y = "tf.Mul"(%halved, %gate) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  // Also: "tf.Observe"(%tanh) : (tensor<?x2xf32>) -> ()
  return %y : tensor<?x2xf32>
}
