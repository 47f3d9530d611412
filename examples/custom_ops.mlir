// Uses the ops of custom_ops.cc.
func.func @main(%x: tensor<2x?xf32>) -> tensor<2x?xf32>
    attributes {tf.entry_function = {inputs = "x", outputs = "y"}} {
  %factors = "tf.Const"() {value = dense<[1.0, 10.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %scaled = "tf.ScaleRows"(%x, %factors) {gain = 2.0 : f32}
    : (tensor<2x?xf32>, tensor<2xf32>) -> tensor<2x?xf32>
  %y = "tf.Delay"(%scaled) {micros = 1000 : i64} : (tensor<2x?xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}
