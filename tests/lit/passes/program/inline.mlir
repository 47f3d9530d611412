// RUN: tenon-opt %s --split-input-file --tenon-inline | FileCheck %s

// CHECK-NOT: func.func private
// CHECK-LABEL: func.func @calls_and_branches
// CHECK-NEXT: %[[NEG:.+]] = "tf.Neg"(%arg1)
// CHECK-NEXT: "tf.IfRegion"(%arg0)
// CHECK-NEXT: "tf.Neg"(%[[NEG]])
func.func private @negate(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @calls_and_branches(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %0 = func.call @negate(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.StatelessIf"(%p, %0) {then_branch = @negate, else_branch = #tf_type.func<@negate, {}>} : (tensor<i1>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @recursion_stays
// CHECK-NEXT: "tf.PartitionedCall"(%arg0) {f = @forever}
func.func @recursion_stays(%x: tensor<f32>) -> tensor<f32> {
  %0 = func.call @forever(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @forever(%x: tensor<f32>) -> tensor<f32> {
  %0 = func.call @forever(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
