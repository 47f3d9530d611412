// RUN: tenon-opt %s --tenon-simplify --tenon-push-slices | FileCheck %s

!rows = tensor<?x8x4xf32>

// CHECK-LABEL: func.func @first_token
// CHECK: %[[ROW:.+]] = "tf.Slice"(%arg0{{.*}} -> tensor<?x1x4xf32
// CHECK: "tf.BatchMatMulV2"(%[[ROW]], %arg1)
// CHECK: "tf.Mean"{{.*}} -> tensor<?x1x1xf32
// CHECK: "tf.Squeeze"
func.func @first_token(%x: !rows, %w: tensor<4x4xf32>) -> tensor<?x4xf32> {
  %last = arith.constant dense<-1> : tensor<i32>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %ones = arith.constant dense<1> : tensor<2xi32>
  %0 = "tf.BatchMatMulV2"(%x, %w) : (!rows, tensor<4x4xf32>) -> !rows
  %1 = "tf.Mean"(%0, %last) {keep_dims = true} : (!rows, tensor<i32>) -> tensor<?x8x1xf32>
  %2 = "tf.Sub"(%0, %1) : (!rows, tensor<?x8x1xf32>) -> !rows
  %3 = "tf.StridedSlice"(%2, %zeros, %ones, %ones) {begin_mask = 1, end_mask = 1, shrink_axis_mask = 2} : (!rows, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x4xf32>
  return %3 : tensor<?x4xf32>
}

// CHECK-LABEL: func.func @a_mean_over_tokens_needs_them_all
// CHECK: "tf.BatchMatMulV2"(%arg0, %arg1)
func.func @a_mean_over_tokens_needs_them_all(%x: !rows, %w: tensor<4x4xf32>) -> tensor<?x4xf32> {
  %one = arith.constant dense<1> : tensor<i32>
  %0 = "tf.BatchMatMulV2"(%x, %w) : (!rows, tensor<4x4xf32>) -> !rows
  %1 = "tf.Mean"(%0, %one) {keep_dims = true} : (!rows, tensor<i32>) -> tensor<?x1x4xf32>
  %2 = "tf.Sub"(%0, %1) : (!rows, tensor<?x1x4xf32>) -> !rows
  %3 = "tf.GatherV2"(%2, %one, %one) : (!rows, tensor<i32>, tensor<i32>) -> tensor<?x4xf32>
  return %3 : tensor<?x4xf32>
}

// CHECK-LABEL: func.func @a_value_that_is_also_returned_stays_whole
// CHECK-NOT: "tf.Slice"
func.func @a_value_that_is_also_returned_stays_whole(%x: !rows, %w: tensor<4x4xf32>) -> (!rows, tensor<?x4xf32>) {
  %one = arith.constant dense<1> : tensor<i32>
  %0 = "tf.BatchMatMulV2"(%x, %w) : (!rows, tensor<4x4xf32>) -> !rows
  %1 = "tf.GatherV2"(%0, %one, %one) : (!rows, tensor<i32>, tensor<i32>) -> tensor<?x4xf32>
  return %0, %1 : !rows, tensor<?x4xf32>
}
