// RUN: tenon-opt %s --split-input-file --tf-mlrt-while-to-map-fn | FileCheck %s
// RUN: tenon run %s --section 0 --input 'input_0=[[1, 2], [3, 4], [5, 6]]' --input input_1=3 | FileCheck %s --check-prefix=THREE
// RUN: tenon run %s --section 0 --input 'input_0=[[1, 2]]' --input input_1=0 | FileCheck %s --check-prefix=NONE
// THREE: {{\[}}[-1.0, -2.0], [-3.0, -4.0], [-5.0, -6.0]]
// NONE: "output_0": []

!int = tensor<i32>
!list = tensor<!tf_type.variant>

// CHECK: func.func private @"main/MapFnBody"(%arg0: tensor<i32>, %arg1: tensor<?x2xf32>) -> tensor<2xf32>
// CHECK: tf_mlrt.tf_map_fn(%{{.*}}) {body_fn = @"main/MapFnBody"}
// CHECK-LABEL: func.func @main
// CHECK: "tf.Greater"(%arg1
// CHECK-NEXT: "tf.If"
func.func @main(%x: tensor<?x2xf32>, %n: !int) -> tensor<*xf32> {
  %zero = arith.constant dense<0> : !int
  %row = arith.constant dense<2> : tensor<1xi32>
  %empty = "tf.TensorListReserve"(%row, %n) : (tensor<1xi32>, !int) -> !list
  %0:4 = "tf.While"(%zero, %empty, %x, %n) {cond = @cond, body = @body} : (!int, !list, tensor<?x2xf32>, !int) -> (!int, !list, tensor<?x2xf32>, !int)
  %1 = "tf.TensorListStack"(%0#1, %row) : (!list, tensor<1xi32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
func.func private @cond(%i: !int, %list: !list, %x: tensor<?x2xf32>, %n: !int) -> tensor<i1> {
  %0 = "tf.Less"(%i, %n) : (!int, !int) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @body(%i: !int, %list: !list, %x: tensor<?x2xf32>, %n: !int) -> (!int, !list, tensor<?x2xf32>, !int) {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %0 = "tf.GatherV2"(%x, %i, %zero) : (tensor<?x2xf32>, !int, !int) -> tensor<2xf32>
  %1 = "tf.Neg"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.TensorListSetItem"(%list, %i, %1) : (!list, !int, tensor<2xf32>) -> !list
  %3 = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
  return %3, %2, %x, %n : !int, !list, tensor<?x2xf32>, !int
}

// -----

!int = tensor<i32>
!list = tensor<!tf_type.variant>

// CHECK-NOT: tf_map_fn
// CHECK-LABEL: func.func @trips_that_write_keep_their_order
// CHECK: "tf.While"
func.func @trips_that_write_keep_their_order(%n: !int) -> tensor<*xi32> {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %any = arith.constant dense<-1> : !int
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource>
  %empty = "tf.TensorListReserve"(%any, %n) : (!int, !int) -> !list
  %0:2 = "tf.WhileRegion"(%zero, %empty) ({
  ^bb0(%i: !int, %list: !list):
    %1 = "tf.Less"(%i, %n) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int, %list: !list):
    "tf.AssignVariableOp"(%v, %i) : (tensor<!tf_type.resource>, !int) -> ()
    %1 = "tf.TensorListSetItem"(%list, %i, %i) : (!list, !int, !int) -> !list
    %2 = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
    "tf.Yield"(%2, %1) : (!int, !list) -> ()
  }) : (!int, !list) -> (!int, !list)
  %all = "tf.TensorListStack"(%0#1, %any) : (!list, !int) -> tensor<*xi32>
  return %all : tensor<*xi32>
}
