// RUN: tenon-opt %s --tenon-infer-shapes --tenon-fuse-bags | FileCheck %s

!table = tensor<10x4xf32>
!rows = tensor<2x5x4xf32>

// CHECK-LABEL: func.func @masked_sum
// CHECK: %[[BAGS:.+]] = "tf._DenseBag"(%arg0, %arg1, %arg2)
// CHECK-NEXT: return %[[BAGS]]
func.func @masked_sum(%table: !table, %ids: tensor<2x5xi32>, %mask: tensor<2x5x1xf32>) -> tensor<2x4xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%table, %ids) : (!table, tensor<2x5xi32>) -> !rows
  %1 = "tf.Mul"(%mask, %0) : (tensor<2x5x1xf32>, !rows) -> !rows
  %2 = "tf.Sum"(%1, %axis) : (!rows, tensor<i32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @mean
// CHECK: "tf._DenseBag"(%arg0, %arg1) {combiner = "mean"}
func.func @mean(%table: !table, %ids: tensor<2x5xi32>) -> tensor<2x4xf32> {
  %axis = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%table, %ids) : (!table, tensor<2x5xi32>) -> !rows
  %1 = "tf.Mean"(%0, %axis) : (!rows, tensor<i32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-NOT: _DenseBag

// The mean of no rows is NaN, where an empty bag is zero.
func.func @mean_of_maybe_none(%table: !table, %ids: tensor<2x?xi32>) -> tensor<2x4xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%table, %ids) : (!table, tensor<2x?xi32>) -> tensor<2x?x4xf32>
  %1 = "tf.Mean"(%0, %axis) : (tensor<2x?x4xf32>, tensor<i32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

func.func @weights_that_broadcast(%table: !table, %ids: tensor<2x5xi32>, %mask: tensor<1x5x1xf32>) -> tensor<2x4xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%table, %ids) : (!table, tensor<2x5xi32>) -> !rows
  %1 = "tf.Mul"(%0, %mask) : (!rows, tensor<1x5x1xf32>) -> !rows
  %2 = "tf.Sum"(%1, %axis) : (!rows, tensor<i32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

func.func @sum_over_the_batch(%table: !table, %ids: tensor<2x5xi32>) -> tensor<5x4xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%table, %ids) : (!table, tensor<2x5xi32>) -> !rows
  %1 = "tf.Sum"(%0, %axis) : (!rows, tensor<i32>) -> tensor<5x4xf32>
  return %1 : tensor<5x4xf32>
}
