// RUN: tenon-opt %s --tenon-schedule | FileCheck %s

// The first read moves up, so that the arithmetic is one run. The second stays after the write.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: tf.ReadVariableOp
// CHECK-NEXT: tf.Neg
// CHECK-NEXT: tf.AddV2
// CHECK-NEXT: tf.Exp
// CHECK-NEXT: tf.AssignVariableOp
// CHECK-NEXT: tf.ReadVariableOp
func.func @main(%x: tensor<f32>, %v: tensor<!tf_type.resource>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  %2 = "tf.AddV2"(%0, %1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %2) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  %3 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  %4 = "tf.Exp"(%2) : (tensor<f32>) -> tensor<f32>
  return %3, %4 : tensor<f32>, tensor<f32>
}
