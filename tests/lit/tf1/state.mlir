// RUN: tenon-opt %s --tenon-import | FileCheck %s

!f = tensor<f32>
!i = tensor<i32>
!ref = tensor<!tf_type.f32ref>
!array = tensor<2x!tf_type.resource>

// CHECK-LABEL: func.func @read_when_consumed
// CHECK-NEXT: %[[V:.+]] = "tf.VarHandleOp"() {shared_name = "v"}
// CHECK-NEXT: "tf.AssignVariableOp"(%[[V]], %arg0) {validate_shape = true}
// CHECK-NEXT: "tf.AssignAddVariableOp"(%[[V]], %arg0)
// CHECK-NEXT: %[[READ:.+]] = "tf.ReadVariableOp"(%[[V]])
// CHECK-NEXT: "tf.Neg"(%[[READ]])
func.func @read_when_consumed(%x: !f) -> !f {
  %v = "tf.VariableV2"() {shared_name = "v"} : () -> !ref
  %snapshot = "tf.Identity"(%v) : (!ref) -> !f
  %set = "tf.Assign"(%v, %x) : (!ref, !f) -> !ref
  %sum = "tf.AssignAdd"(%set, %x) : (!ref, !f) -> !ref
  %0 = "tf.Neg"(%snapshot) : (!f) -> !f
  return %0 : !f
}

// The read sees the write, though it takes the flow from before it.
// CHECK-LABEL: func.func @write_in_a_branch
// CHECK:      %[[LIST:.+]] = "tf.TensorListReserve"
// CHECK:      %[[AFTER:.+]] = "tf.IfRegion"
// CHECK-NEXT:   %[[SET:.+]] = "tf.TensorListSetItem"(%[[LIST]], %arg1, %arg0)
// CHECK:        "tf.Yield"(%[[SET]])
// CHECK:        "tf.Yield"(%[[LIST]])
// CHECK:      "tf.TensorListGetItem"(%[[AFTER]], %arg1,
func.func @write_in_a_branch(%x: !f, %i: !i, %p: tensor<i1>) -> !f {
  %array, %flow = "tf.TensorArrayV3"(%i) {dynamic_size = true} : (!i) -> (!array, !f)
  "tf.IfRegion"(%p) ({
    %0 = "tf.TensorArrayWriteV3"(%array, %i, %x, %flow) : (!array, !i, !f, !f) -> !f
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : (tensor<i1>) -> ()
  %1 = "tf.TensorArrayReadV3"(%array, %i, %flow) : (!array, !i, !f) -> !f
  return %1 : !f
}

// CHECK-LABEL: func.func @oldest_array
// CHECK:      %[[LIST:.+]] = "tf.TensorListFromTensor"(%arg0,
// CHECK:      "tf.TensorListStack"(%[[LIST]],
func.func @oldest_array(%x: tensor<?xf32>, %size: !i, %flow: !f) -> tensor<?xf32> {
  %array = "tf.TensorArray"(%size) : (!i) -> tensor<2x!tf_type.stringref>
  %0 = "tf.TensorArrayUnpack"(%array, %x, %flow) : (tensor<2x!tf_type.stringref>, tensor<?xf32>, !f) -> !f
  %1 = "tf.TensorArrayPack"(%array, %0) : (tensor<2x!tf_type.stringref>, !f) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func.func @unstack_variants
// CHECK: %[[LIST:.+]] = "tf.TensorListFromTensor"
// CHECK: "tf.TensorListGetItem"(%[[LIST]],
!variants = tensor<*x!tf_type.variant>
func.func @unstack_variants(%splits: tensor<?xi64>, %values: tensor<?xf32>, %n: !i) -> !i {
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %rows = "tf.RaggedTensorToVariant"(%splits, %values) {batched_input = true} : (tensor<?xi64>, tensor<?xf32>) -> !variants
  %all = "tf.Range"(%zero, %n, %one) : (!i, !i, !i) -> tensor<?xi32>
  %array, %flow = "tf.TensorArrayV3"(%n) : (!i) -> (!array, !f)
  %0 = "tf.TensorArrayScatterV3"(%array, %all, %rows, %flow) : (!array, tensor<?xi32>, !variants, !f) -> !f
  %row = "tf.TensorArrayReadV3"(%array, %zero, %0) : (!array, !i, !f) -> !variants
  %rank = "tf.Rank"(%row) : (!variants) -> !i
  return %rank : !i
}
