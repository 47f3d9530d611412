// RUN: tenon run %s --function strings --input 'input_0=["a","b"]' | FileCheck %s
// CHECK: "aa",{{ ?}}"bb"
func.func @strings(%x: tensor<?x!tf_type.string>) -> tensor<?x!tf_type.string> {
  %sum = "tf.Add"(%x, %x) : (tensor<?x!tf_type.string>, tensor<?x!tf_type.string>) -> tensor<?x!tf_type.string>
  return %sum : tensor<?x!tf_type.string>
}

!variant = tensor<!tf_type.variant>
!variants = tensor<?x!tf_type.variant>

// RUN: tenon run %s --function lists --input 'input_0=[10,20]' | FileCheck %s --check-prefix=LISTS
// LISTS: 20,{{ ?}}40
func.func @lists(%x: tensor<?xi32>) -> tensor<?xi32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %list = "tf.TensorListFromTensor"(%x, %any) : (tensor<?xi32>, tensor<i32>) -> !variant
  %zeros = "tf.ZerosLike"(%list) : (!variant) -> !variant
  %sum = "tf.AddN"(%list, %zeros, %list) : (!variant, !variant, !variant) -> !variant
  %stacked = "tf.TensorListStack"(%sum, %any) : (!variant, tensor<i32>) -> tensor<?xi32>
  return %stacked : tensor<?xi32>
}

// RUN: tenon run %s --function batch --input 'input_0=[77]' | FileCheck %s --check-prefix=BATCH
// BATCH: 77,{{ ?}}77
func.func @batch(%x: tensor<?xi32>) -> tensor<?xi32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %list = "tf.TensorListFromTensor"(%x, %any) : (tensor<?xi32>, tensor<i32>) -> !variant
  %none = "tf.EmptyTensorList"(%any, %any) : (tensor<i32>, tensor<i32>) -> !variant
  %outer = "tf.TensorListPushBack"(%none, %list) : (!variant, !variant) -> !variant
  %lists = "tf.TensorListStack"(%outer, %any) : (!variant, tensor<i32>) -> !variants
  %longer = "tf.TensorListPushBackBatch"(%lists, %x) : (!variants, tensor<?xi32>) -> !variants
  %shape = "tf.Shape"(%longer) : (!variants) -> tensor<1xi32>
  %count = "tf.Squeeze"(%shape) : (tensor<1xi32>) -> tensor<i32>
  %last = "tf.AddV2"(%count, %any) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %items = "tf.TensorListFromTensor"(%longer, %any) : (!variants, tensor<i32>) -> !variant
  %item = "tf.TensorListGetItem"(%items, %last, %any) : (!variant, tensor<i32>, tensor<i32>) -> !variant
  %stacked = "tf.TensorListStack"(%item, %any) : (!variant, tensor<i32>) -> tensor<?xi32>
  return %stacked : tensor<?xi32>
}
