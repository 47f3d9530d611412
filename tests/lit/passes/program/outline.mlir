// RUN: tenon-opt %s --tenon-outline | FileCheck %s
// RUN: tenon-opt %s --tenon-outline --tenon-lower-loops --tenon-remove-unreachable | FileCheck %s --check-prefix=TRIP

// A captured value passes through the loop, and a constant is copied in.
// CHECK-LABEL: func.func private @"main/while_body"(%arg0: tensor<f32>, %arg1: tensor<f32>)
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: %[[NEXT:.+]] = "tf.Mul"
// CHECK-NEXT: return %[[NEXT]], %arg1
// CHECK-LABEL: func.func @main
// CHECK-NEXT: "tf.While"(%arg0, %arg1)

// TRIP-LABEL: func.func private @"main/while_body/tf_mlrt_body"
// TRIP: %[[NEXT:.+]] = "tf.Mul"
// TRIP-NEXT: %[[AGAIN:.+]] = "tf.Less"(%[[NEXT]], %arg1)
// TRIP-NEXT: return %[[NEXT]], %arg1, %[[AGAIN]]
// TRIP-LABEL: func.func @main
// TRIP-NEXT: %[[FIRST:.+]] = "tf.Less"(%arg0, %arg1)
// TRIP-NEXT: mlrt.while %[[FIRST]] @"main/while_body/tf_mlrt_body"(%arg0, %arg1)
func.func @main(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  %two = arith.constant dense<2.0> : tensor<f32>
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%value: tensor<f32>):
    %1 = "tf.Less"(%value, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tf.Yield"(%1, %value) : (tensor<i1>, tensor<f32>) -> ()
  }, {
  ^bb0(%value: tensor<f32>):
    %1 = "tf.Mul"(%value, %two) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
