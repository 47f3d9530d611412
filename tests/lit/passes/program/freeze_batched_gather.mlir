// RUN: tenon run %s --input 'input_0=[[1], [0]]' | FileCheck %s

// A negative batch_dims counts from the end of the indices, not of the variable.
// CHECK: [3, 4]
// CHECK-SAME: [5, 6]
!table = tensor<!tf_type.resource<tensor<2x2x2xi32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "table", value = dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : tensor<2x2x2xi32>} : () -> ()
  func.func @main(%ids: tensor<2x1xi32>, %table: !table {tf_saved_model.bound_input = @table}) -> tensor<*xi32> {
    %0 = "tf.ResourceGather"(%table, %ids) {batch_dims = -1} : (!table, tensor<2x1xi32>) -> tensor<*xi32>
    return %0 : tensor<*xi32>
  }
}
