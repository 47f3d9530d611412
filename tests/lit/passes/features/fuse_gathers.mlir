// RUN: tenon-opt %s --tenon-infer-shapes --tenon-fuse-gathers | FileCheck %s

!table = tensor<10x4xf32>
!ids = tensor<?xi64>
!rows = tensor<?x4xf32>

// CHECK-LABEL: func.func @columns_into_a_concat
// CHECK-NEXT: %[[JOINED:.+]] = "tf._GatherConcat"(%arg3, %arg0, %arg1, %arg2) {columns = [0, 1, 0], moduli = [0, 10, 0], sources = [-1, 3, 3]}
// CHECK-NEXT: return %[[JOINED]]
func.func @columns_into_a_concat(%a: !table, %b: !table, %ids: tensor<?x2xi64>, %dense: tensor<?x3xf32>) -> tensor<?x11xf32> {
  %axis = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %ten = "tf.Const"() {value = dense<10> : tensor<i64>} : () -> tensor<i64>
  %columns:2 = "tf.Unpack"(%ids) {axis = 1} : (tensor<?x2xi64>) -> (!ids, !ids)
  %wrapped = "tf.FloorMod"(%columns#1, %ten) : (!ids, tensor<i64>) -> !ids
  %0 = "tf.Gather"(%a, %wrapped) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%b, %columns#0) : (!table, !ids) -> !rows
  %2 = "tf.ConcatV2"(%dense, %0, %1, %axis) : (tensor<?x3xf32>, !rows, !rows, tensor<i32>) -> tensor<?x11xf32>
  return %2 : tensor<?x11xf32>
}

// A negative modulus gives negative ids, which must still be refused.
// CHECK-LABEL: func.func @into_a_stack
// CHECK: %[[WRAPPED:.+]] = "tf.FloorMod"
// CHECK: %[[JOINED:.+]] = "tf._GatherConcat"(%arg0, %arg0, %[[WRAPPED]], %arg1) {columns = [0, 0], moduli = [0, 0], sources = [2, 3]}
// CHECK: dense<[-1, 2, 4]>
// CHECK: "tf.Reshape"(%[[JOINED]],
func.func @into_a_stack(%a: !table, %ids: !ids) -> tensor<?x2x4xf32> {
  %negative = "tf.Const"() {value = dense<-10> : tensor<i64>} : () -> tensor<i64>
  %wrapped = "tf.FloorMod"(%ids, %negative) : (!ids, tensor<i64>) -> !ids
  %0 = "tf.Gather"(%a, %wrapped) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%a, %ids) : (!table, !ids) -> !rows
  %2 = "tf.Pack"(%0, %1) {axis = 1} : (!rows, !rows) -> tensor<?x2x4xf32>
  return %2 : tensor<?x2x4xf32>
}

// CHECK-LABEL: func.func @into_a_sum
// CHECK: "tf._GatherConcat"(%arg0, %arg1, %arg2, %arg3)
// CHECK: "tf.Sum"
func.func @into_a_sum(%a: !table, %b: !table, %c: !table, %ids: !ids) -> !rows {
  %0 = "tf.Gather"(%a, %ids) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%b, %ids) : (!table, !ids) -> !rows
  %2 = "tf.Gather"(%c, %ids) : (!table, !ids) -> !rows
  %3 = "tf.AddN"(%0, %1, %2) : (!rows, !rows, !rows) -> !rows
  return %3 : !rows
}

// CHECK-NOT: _GatherConcat

func.func @joined_along_the_batch(%a: !table, %b: !table, %ids: !ids) -> !rows {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%a, %ids) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%b, %ids) : (!table, !ids) -> !rows
  %2 = "tf.ConcatV2"(%0, %1, %axis) : (!rows, !rows, tensor<i32>) -> !rows
  return %2 : !rows
}

func.func @lookup_with_another_user(%a: !table, %b: !table, %ids: !ids) -> (tensor<?x2x4xf32>, !rows) {
  %0 = "tf.Gather"(%a, %ids) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%b, %ids) : (!table, !ids) -> !rows
  %2 = "tf.Pack"(%0, %1) {axis = 1} : (!rows, !rows) -> tensor<?x2x4xf32>
  return %2, %1 : tensor<?x2x4xf32>, !rows
}

func.func @several_ids_for_each_example(%a: !table, %b: !table, %ids: tensor<?x3xi64>) -> tensor<?x2x3x4xf32> {
  %0 = "tf.Gather"(%a, %ids) : (!table, tensor<?x3xi64>) -> tensor<?x3x4xf32>
  %1 = "tf.Gather"(%b, %ids) : (!table, tensor<?x3xi64>) -> tensor<?x3x4xf32>
  %2 = "tf.Pack"(%0, %1) {axis = 1} : (tensor<?x3x4xf32>, tensor<?x3x4xf32>) -> tensor<?x2x3x4xf32>
  return %2 : tensor<?x2x3x4xf32>
}

func.func @reshape_that_may_fail(%a: !table, %b: !table, %ids: !ids) -> tensor<5x2x4xf32> {
  %shape = "tf.Const"() {value = dense<[5, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Gather"(%a, %ids) : (!table, !ids) -> !rows
  %1 = "tf.Gather"(%b, %ids) : (!table, !ids) -> !rows
  %2 = "tf.Reshape"(%0, %shape) : (!rows, tensor<2xi32>) -> tensor<5x4xf32>
  %3 = "tf.Reshape"(%1, %shape) : (!rows, tensor<2xi32>) -> tensor<5x4xf32>
  %4 = "tf.Pack"(%2, %3) {axis = 1} : (tensor<5x4xf32>, tensor<5x4xf32>) -> tensor<5x2x4xf32>
  return %4 : tensor<5x2x4xf32>
}
