// RUN: tenon-opt %s --tenon-simplify --tenon-widen-weights-at-load | FileCheck %s

// CHECK: session_initializer{{.*}}@widen_weights
// CHECK-LABEL: func.func private @widen_weights
// CHECK: tensor<64x16xi8>
// CHECK: "tf.Mul"
// CHECK: "tf.AssignVariableOp"

// CHECK-LABEL: func.func @large
// CHECK: %[[WEIGHTS:.+]] = "tf.ReadVariableOp"
// CHECK: "tf._PackedMatMul"(%arg0, %[[WEIGHTS]]) {activation = "Relu"}
func.func @large(%x: tensor<?x64xf32>) -> tensor<?x16xf32> {
  %stored = "tf.Const"() {value = dense<3> : tensor<64x16xi8>} : () -> tensor<64x16xi8>
  %scale = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %wide = "tf.Cast"(%stored) : (tensor<64x16xi8>) -> tensor<64x16xf32>
  %w = "tf.Mul"(%wide, %scale) : (tensor<64x16xf32>, tensor<f32>) -> tensor<64x16xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x64xf32>, tensor<64x16xf32>) -> tensor<?x16xf32>
  %y = "tf.Relu"(%product) : (tensor<?x16xf32>) -> tensor<?x16xf32>
  return %y : tensor<?x16xf32>
}

// CHECK-LABEL: func.func @small_is_folded
// CHECK-NEXT: dense<3.000000e+00> : tensor<4xf32>
func.func @small_is_folded() -> tensor<4xf32> {
  %stored = "tf.Const"() {value = dense<3> : tensor<4xi8>} : () -> tensor<4xi8>
  %wide = "tf.Cast"(%stored) : (tensor<4xi8>) -> tensor<4xf32>
  return %wide : tensor<4xf32>
}
