// RUN: tenon-opt %s --tenon-simplify --tenon-optimize-loops | FileCheck %s

!int = tensor<i32>
!list = tensor<!tf_type.variant>
!state = tensor<?x4xf32>

// CHECK-LABEL: func.func @recurrent_layer
// CHECK-NOT: TensorList
// CHECK: %[[ALL:.+]] = "tf.BatchMatMulV2"(%arg0, %arg2)
// CHECK: %[[LOOP:.+]]:2 = "tf.WhileRegion"
// CHECK-NOT: {{TensorList|MatMul|LogicalAnd}}
// CHECK: "tf.GatherV2"(%[[ALL]],
// CHECK-NOT: {{TensorList|MatMul}}
// CHECK: "tf.ExpandDims"(%[[LOOP]]#1
func.func @recurrent_layer(%x: tensor<5x?x3xf32>, %h0: !state, %w: tensor<3x4xf32>) -> tensor<*xf32> {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %five = arith.constant dense<5> : !int
  %most = arith.constant dense<100> : !int
  %any = arith.constant dense<-1> : !int
  %inputs = "tf.TensorListFromTensor"(%x, %any) : (tensor<5x?x3xf32>, !int) -> !list
  %outputs = "tf.TensorListReserve"(%any, %one) : (!int, !int) -> !list
  %0:4 = "tf.WhileRegion"(%zero, %zero, %outputs, %h0) ({
  ^bb0(%trip: !int, %t: !int, %list: !list, %h: !state):
    %1 = "tf.Less"(%trip, %most) : (!int, !int) -> tensor<i1>
    %2 = "tf.Less"(%t, %five) : (!int, !int) -> tensor<i1>
    %3 = "tf.LogicalAnd"(%1, %2) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "tf.Yield"(%3) : (tensor<i1>) -> ()
  }, {
  ^bb0(%trip: !int, %t: !int, %list: !list, %h: !state):
    %1 = "tf.TensorListGetItem"(%inputs, %t, %any) : (!list, !int, !int) -> tensor<?x3xf32>
    %2 = "tf.MatMul"(%1, %w) : (tensor<?x3xf32>, tensor<3x4xf32>) -> !state
    %3 = "tf.AddV2"(%2, %h) : (!state, !state) -> !state
    %4 = "tf.TensorListSetItem"(%list, %zero, %3) : (!list, !int, !state) -> !list
    %5 = "tf.AddV2"(%trip, %one) : (!int, !int) -> !int
    %6 = "tf.AddV2"(%t, %one) : (!int, !int) -> !int
    "tf.Yield"(%5, %6, %4, %3) : (!int, !int, !list, !state) -> ()
  }) : (!int, !int, !list, !state) -> (!int, !int, !list, !state)
  %last = "tf.TensorListStack"(%0#2, %any) : (!list, !int) -> tensor<*xf32>
  return %last : tensor<*xf32>
}

// The loop may not run: then the division must not fail, and the list holds no state.
// CHECK-LABEL: func.func @maybe_no_trips
// CHECK: "tf.Exp"
// CHECK: "tf.WhileRegion"
// CHECK: "tf.FloorDiv"
// CHECK: "tf.TensorListStack"
func.func @maybe_no_trips(%n: !int, %d: !int, %h0: !state) -> tensor<*xf32> {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %any = arith.constant dense<-1> : !int
  %outputs = "tf.TensorListReserve"(%any, %one) : (!int, !int) -> !list
  %0:3 = "tf.WhileRegion"(%zero, %outputs, %h0) ({
  ^bb0(%i: !int, %list: !list, %h: !state):
    %1 = "tf.Less"(%i, %n) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int, %list: !list, %h: !state):
    %step = "tf.FloorDiv"(%n, %d) : (!int, !int) -> !int
    %1 = "tf.AddV2"(%i, %step) : (!int, !int) -> !int
    %2 = "tf.Exp"(%h0) : (!state) -> !state
    %3 = "tf.Mul"(%h, %2) : (!state, !state) -> !state
    %4 = "tf.TensorListSetItem"(%list, %zero, %3) : (!list, !int, !state) -> !list
    "tf.Yield"(%1, %4, %3) : (!int, !list, !state) -> ()
  }) : (!int, !list, !state) -> (!int, !list, !state)
  %last = "tf.TensorListStack"(%0#1, %any) : (!list, !int) -> tensor<*xf32>
  return %last : tensor<*xf32>
}

// CHECK-LABEL: func.func @a_list_whose_shape_check_may_fail_stays
// CHECK: "tf.TensorListGetItem"
func.func @a_list_whose_shape_check_may_fail_stays(%x: tensor<5x?xf32>, %i: !int) -> tensor<*xf32> {
  %three = arith.constant dense<3> : tensor<1xi32>
  %0 = "tf.TensorListFromTensor"(%x, %three) : (tensor<5x?xf32>, tensor<1xi32>) -> !list
  %1 = "tf.TensorListGetItem"(%0, %i, %three) : (!list, !int, tensor<1xi32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: func.func @only_a_loop_that_surely_ends_is_dropped
// CHECK-NOT: "tf.Less"
// CHECK: "tf.WhileRegion"()
func.func @only_a_loop_that_surely_ends_is_dropped(%n: !int, %forever: tensor<i1>) {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %0 = "tf.WhileRegion"(%zero) ({
  ^bb0(%i: !int):
    %1 = "tf.Less"(%i, %n) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int):
    %1 = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
    "tf.Yield"(%1) : (!int) -> ()
  }) : (!int) -> !int
  "tf.WhileRegion"() ({
    "tf.Yield"(%forever) : (tensor<i1>) -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: func.func @tensorflow_1_cell
// CHECK-NOT: {{TensorList|Minimum}}
// CHECK: %[[ALL:.+]] = "tf.BatchMatMulV2"(%arg0, {{.*}}tensor<3x4xf32>
// CHECK: "tf.WhileRegion"
// CHECK-NOT: {{TensorList|Concat}}
// CHECK-DAG: "tf.GatherV2"(%[[ALL]],
// CHECK-DAG: "tf.MatMul"({{.*}}tensor<4x4xf32>
func.func @tensorflow_1_cell(%x: tensor<?x2x3xf32>, %h0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %any = arith.constant dense<-1> : !int
  %w = arith.constant dense<0.5> : tensor<7x4xf32>
  %shape = "tf.Shape"(%x) : (tensor<?x2x3xf32>) -> tensor<3xi32>
  %steps = "tf.GatherV2"(%shape, %zero, %zero) : (tensor<3xi32>, !int, !int) -> !int
  %empty = "tf.TensorListReserve"(%any, %steps) : (!int, !int) -> !list
  %indices = "tf.Range"(%zero, %steps, %one) : (!int, !int, !int) -> tensor<?xi32>
  %inputs = "tf.TensorListScatterIntoExistingList"(%empty, %x, %indices) : (!list, tensor<?x2x3xf32>, tensor<?xi32>) -> !list
  %some = "tf.Maximum"(%one, %steps) : (!int, !int) -> !int
  %limit = "tf.Minimum"(%steps, %some) : (!int, !int) -> !int
  %0:2 = "tf.WhileRegion"(%zero, %h0) ({
  ^bb0(%t: !int, %h: tensor<2x4xf32>):
    %1 = "tf.Less"(%t, %limit) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%t: !int, %h: tensor<2x4xf32>):
    %1 = "tf.TensorListGetItem"(%inputs, %t, %any) : (!list, !int, !int) -> tensor<2x3xf32>
    %2 = "tf.ConcatV2"(%1, %h, %one) : (tensor<2x3xf32>, tensor<2x4xf32>, !int) -> tensor<2x7xf32>
    %3 = "tf.MatMul"(%2, %w) : (tensor<2x7xf32>, tensor<7x4xf32>) -> tensor<2x4xf32>
    %4 = "tf.AddV2"(%t, %one) : (!int, !int) -> !int
    "tf.Yield"(%4, %3) : (!int, tensor<2x4xf32>) -> ()
  }) : (!int, tensor<2x4xf32>) -> (!int, tensor<2x4xf32>)
  return %0#1 : tensor<2x4xf32>
}

// The list's last item stays unset.
// CHECK-LABEL: func.func @partial_scatter
// CHECK: "tf.TensorListScatterIntoExistingList"
func.func @partial_scatter(%x: tensor<2xf32>) -> tensor<*xf32> {
  %three = arith.constant dense<3> : !int
  %any = arith.constant dense<-1> : !int
  %indices = arith.constant dense<[0, 1]> : tensor<2xi32>
  %empty = "tf.TensorListReserve"(%any, %three) : (!int, !int) -> !list
  %list = "tf.TensorListScatterIntoExistingList"(%empty, %x, %indices) : (!list, tensor<2xf32>, tensor<2xi32>) -> !list
  %0 = "tf.TensorListStack"(%list, %any) : (!list, !int) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// It has to fail unless there are two rows.
// CHECK-LABEL: func.func @scatter_of_any_number_of_rows
// CHECK: "tf.TensorListScatterIntoExistingList"
func.func @scatter_of_any_number_of_rows(%x: tensor<?xf32>) -> tensor<*xf32> {
  %two = arith.constant dense<2> : !int
  %any = arith.constant dense<-1> : !int
  %indices = arith.constant dense<[0, 1]> : tensor<2xi32>
  %empty = "tf.TensorListReserve"(%any, %two) : (!int, !int) -> !list
  %list = "tf.TensorListScatterIntoExistingList"(%empty, %x, %indices) : (!list, tensor<?xf32>, tensor<2xi32>) -> !list
  %0 = "tf.TensorListStack"(%list, %any) : (!list, !int) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
