// RUN: tenon-opt %s --tenon-simplify --tenon-require-ranks | FileCheck %s

!any = tensor<*xf32>

// CHECK-LABEL: func.func @one_rank_works
// CHECK:      "tf.EnsureShape"(%arg0) {shape = #tf_type.shape<?x?>}
// CHECK-NEXT: "tf.MatMul"{{.*}} -> tensor<?x4xf32
// CHECK-NEXT: "tf.Relu"
// CHECK-NEXT: "tf.MatMul"{{.*}} -> tensor<?x3xf32
func.func @one_rank_works(%x: !any, %w: tensor<3x4xf32>) -> !any {
  %0 = "tf.MatMul"(%x, %w) : (!any, tensor<3x4xf32>) -> !any
  %1 = "tf.Relu"(%0) : (!any) -> !any
  %2 = "tf.MatMul"(%1, %w) {transpose_b = true} : (!any, tensor<3x4xf32>) -> !any
  return %2 : !any
}

// CHECK-LABEL: func.func @many_ranks_work
// CHECK-NOT: EnsureShape
// CHECK: "tf.Reshape"{{.*}} -> tensor<?x2xf32
func.func @many_ranks_work(%x: !any, %w: tensor<3x4xf32>) -> !any {
  %shape = arith.constant dense<[-1, 2]> : tensor<2xi32>
  %0 = "tf.BatchMatMulV2"(%x, %w) : (!any, tensor<3x4xf32>) -> !any
  %1 = "tf.Reshape"(%0, %shape) : (!any, tensor<2xi32>) -> !any
  return %1 : !any
}
