// DEFINE: %{prove} = tenon-opt --tenon-inline --tenon-simplify --tenon-find-independent-rows
// RUN: %{prove} %s | FileCheck %s
// CHECK: func.func @rnn{{.*}}tf._rows_independent

// A mean across the rows, which reaches the list only on the next trip.
// RUN: sed 's/"tf.Mean"(%%state, %%1)/"tf.Mean"(%%state, %%0)/' %s | %{prove} | FileCheck %s --check-prefix=MIXED
// As many trips as there are elements in the batch.
// RUN: sed 's/"tf.Less"(%%i, %%4)/"tf.Less"(%%i, %%size)/' %s | %{prove} | FileCheck %s --check-prefix=MIXED
// The rows end on the second axis.
// RUN: sed 's/return %%y/return %%all/' %s | %{prove} | FileCheck %s --check-prefix=MIXED
// MIXED: func.func @rnn
// MIXED-NOT: rows_independent

!list = tensor<!tf_type.variant>

func.func @rnn(%x: tensor<?x4x2xf32>) -> tensor<*xf32> {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %4 = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %swap = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %item = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %size = "tf.Size"(%x) : (tensor<?x4x2xf32>) -> tensor<i32>
  %by_time = "tf.Transpose"(%x, %swap) : (tensor<?x4x2xf32>, tensor<3xi32>) -> tensor<*xf32>
  %steps = "tf.TensorListFromTensor"(%by_time, %item) : (tensor<*xf32>, tensor<2xi32>) -> !list
  %empty = "tf.TensorListReserve"(%item, %4) : (tensor<2xi32>, tensor<i32>) -> !list
  %first = "tf.TensorListGetItem"(%steps, %0, %item) : (!list, tensor<i32>, tensor<2xi32>) -> tensor<*xf32>
  %loop:3 = "tf.WhileRegion"(%0, %first, %empty) ({
  ^bb0(%i: tensor<i32>, %state: tensor<*xf32>, %states: !list):
    %more = "tf.Less"(%i, %4) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %state: tensor<*xf32>, %states: !list):
    %step = "tf.TensorListGetItem"(%steps, %i, %item) : (!list, tensor<i32>, tensor<2xi32>) -> tensor<*xf32>
    %mean = "tf.Mean"(%state, %1) {keep_dims = true} : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    %new = "tf.Sub"(%step, %mean) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
    %longer = "tf.TensorListSetItem"(%states, %i, %state) : (!list, tensor<i32>, tensor<*xf32>) -> !list
    %next = "tf.AddV2"(%i, %1) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %new, %longer) : (tensor<i32>, tensor<*xf32>, !list) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<*xf32>, !list) -> (tensor<i32>, tensor<*xf32>, !list)
  %all = "tf.TensorListStack"(%loop#2, %item) {num_elements = 4} : (!list, tensor<2xi32>) -> tensor<*xf32>
  %y = "tf.Transpose"(%all, %swap) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
