// Integer sums back to bytes: ties, a bias and a factor for each column, and both limits.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> tensor<*xi8> {
  %sums = "tf.Const"() {value = dense<[[0, 6], [2, 10], [900, -900]]> : tensor<3x2xi32>} : () -> tensor<3x2xi32>
  %factors = "tf.Const"() {value = dense<[0.5, 0.25]> : tensor<2xf32>} : () -> tensor<2xf32>
  %biases = "tf.Const"() {value = dense<[1, -4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %bytes = "tf._Rescale"(%sums, %factors, %biases) {quantization_axis = 1, quantization_min_val = -100, quantization_max_val = 100, zero_point = 3} : (tensor<3x2xi32>, tensor<2xf32>, tensor<2xi32>) -> tensor<*xi8>
  return %bytes : tensor<*xi8>
}
