// RUN: tenon-opt %s --tenon-import --tenon-freeze-variables | FileCheck %s

// Only the variable that a signature writes is left to initialize.
// CHECK-LABEL: func.func private @initialize_variables
// CHECK-NOT: "table"
// CHECK: shared_name = "count"
// CHECK-NOT: "table"

// CHECK-LABEL: func.func @look_up
// CHECK: %[[TABLE:.+]] = "tf.Const"() {value = dense<[1, 2, 3]>
// CHECK: "tf.GatherV2"(%[[TABLE]], %arg0
// CHECK: "tf.ReadVariableOp"
!table = tensor<!tf_type.resource<tensor<3xi32>>>
!count = tensor<!tf_type.resource<tensor<i32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "table", type = tensor<3xi32>, value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "count", type = tensor<i32>, value = dense<0> : tensor<i32>} : () -> ()
  func.func @look_up(%i: tensor<i32>, %table: !table {tf_saved_model.bound_input = @table},
                     %count: !count {tf_saved_model.bound_input = @count}) -> (tensor<i32>, tensor<i32>) {
    %0 = "tf.ResourceGather"(%table, %i) : (!table, tensor<i32>) -> tensor<i32>
    %1 = "tf.ReadVariableOp"(%count) : (!count) -> tensor<i32>
    return %0, %1 : tensor<i32>, tensor<i32>
  }
  func.func @reset(%count: !count {tf_saved_model.bound_input = @count}) {
    %0 = arith.constant dense<5> : tensor<i32>
    "tf.AssignVariableOp"(%count, %0) : (!count, tensor<i32>) -> ()
    return
  }
}
