// RUN: tenon run %s --function negative_axis --input 'input_0=[[1, 2], [3, 4]]' | FileCheck %s --check-prefix=TRANSPOSED
// RUN: not tenon run %s --function promised_shape --input 'input_0=[1, 2, 3]' 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: tenon run %s --function cast_handle --input input_0=7 | FileCheck %s --check-prefix=READ
// RUN: tenon run %s --function tiny_scale --input 'input_0=[[3e38]]' | FileCheck %s --check-prefix=SCALED

// TRANSPOSED: [1, 3]
func.func @negative_axis(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %axes = "tf.Const"() {value = dense<[-1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = "tf.Transpose"(%x, %axes) : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}

// REFUSED: INVALID_ARGUMENT: {{.*}}tf.EnsureShape
func.func @promised_shape(%x: tensor<?xi32>) -> tensor<1xi32> {
  %checked = "tf.EnsureShape"(%x) {shape = #tf_type.shape<2>} : (tensor<?xi32>) -> tensor<2xi32>
  %shape = "tf.Shape"(%checked) : (tensor<2xi32>) -> tensor<1xi32>
  return %shape : tensor<1xi32>
}

// READ: "output_0": 7
func.func @cast_handle(%v: tensor<!tf_type.resource<tensor<i32>>>) -> tensor<i32> {
  %any = "tf.Cast"(%v) : (tensor<!tf_type.resource<tensor<i32>>>) -> tensor<*x!tf_type.resource>
  %y = "tf.ReadVariableOp"(%any) : (tensor<*x!tf_type.resource>) -> tensor<i32>
  return %y : tensor<i32>
}

// SCALED: [1.0]
func.func @tiny_scale(%x: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %one = "tf.Const"() {value = dense<1.0> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %huge = "tf.Const"() {value = dense<3.0e38> : tensor<f32>} : () -> tensor<f32>
  %product = "tf.MatMul"(%x, %one) : (tensor<?x1xf32>, tensor<1x1xf32>) -> tensor<?x1xf32>
  %y = "tf.RealDiv"(%product, %huge) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  return %y : tensor<?x1xf32>
}
