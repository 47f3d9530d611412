// Ops on whole lists.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) {
  %row = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %rows = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %list = "tf.TensorListFromTensor"(%rows, %row) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant>
  %zeros = "tf._ZerosLikeList"(%list) : (tensor<!tf_type.variant>) -> tensor<!tf_type.variant>
  %sum = "tf._AddLists"(%list, %zeros, %list) : (tensor<!tf_type.variant>, tensor<!tf_type.variant>, tensor<!tf_type.variant>) -> tensor<!tf_type.variant>
  %stacked = "tf.TensorListStack"(%sum, %row) : (tensor<!tf_type.variant>, tensor<1xi32>) -> tensor<*xf32>
  %shape = "tf._VariantShape"(%sum) : (tensor<!tf_type.variant>) -> tensor<*xi32>
  %size = "tf._VariantSize"(%sum) : (tensor<!tf_type.variant>) -> tensor<*xi32>
  %rank = "tf._VariantRank"(%sum) : (tensor<!tf_type.variant>) -> tensor<*xi32>
  return %stacked, %shape, %size, %rank : tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>
}
