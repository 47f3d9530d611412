// Quantizing, and products of integers. The weights are wider than one panel.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xi8>, tensor<*xi8>, tensor<*xi8>, tensor<*xf32>, tensor<*xi32>, tensor<*xi8>, tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>) {
  %scale = "tf.Const"() {value = dense<0.125> : tensor<f32>} : () -> tensor<f32>
  %zero = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %halves = "tf.Const"() {value = dense<[[0.0625, -0.1875, 0.3125, 50.0]]> : tensor<1x4xf32>} : () -> tensor<1x4xf32>
  %half_to_even = "tf._Quantize"(%halves, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127, round_mode = "HALF_TO_EVEN"} : (tensor<1x4xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %half_away_from_zero = "tf._Quantize"(%halves, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127, round_mode = "HALF_AWAY_FROM_ZERO"} : (tensor<1x4xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %rows:3 = "tf._QuantizeRows"(%halves) {symmetric = false} : (tensor<1x4xf32>) -> (tensor<*xi8>, tensor<*xf32>, tensor<*xi32>)
  %symmetric:3 = "tf._QuantizeRows"(%halves) {symmetric = true} : (tensor<1x4xf32>) -> (tensor<*xi8>, tensor<*xf32>, tensor<*xi32>)
  %a_real_shape = "tf.Const"() {value = dense<[2, 5]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a_real = "tf.PartitionedCall"(%a_real_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %a = "tf._Quantize"(%a_real, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127} : (tensor<*xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %b_real_shape = "tf.Const"() {value = dense<[5, 19]> : tensor<2xi32>} : () -> tensor<2xi32>
  %b_real = "tf.PartitionedCall"(%b_real_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %b = "tf._Quantize"(%b_real, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127} : (tensor<*xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %image_real_shape = "tf.Const"() {value = dense<[1, 3, 3, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %image_real = "tf.PartitionedCall"(%image_real_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %image = "tf._Quantize"(%image_real, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127} : (tensor<*xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %filter_real_shape = "tf.Const"() {value = dense<[3, 1, 3, 19]> : tensor<4xi32>} : () -> tensor<4xi32>
  %filter_real = "tf.PartitionedCall"(%filter_real_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %filter = "tf._Quantize"(%filter_real, %scale, %zero) {quantization_min_val = -128, quantization_max_val = 127} : (tensor<*xf32>, tensor<f32>, tensor<i32>) -> tensor<*xi8>
  %plain_product = "tf._IntegerMatMul"(%a, %b, %zero, %zero) {packed = false} : (tensor<*xi8>, tensor<*xi8>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %plain_convolution = "tf._IntegerConv"(%image, %filter, %zero, %zero) {strides = [1, 1, 2, 1], padding = "SAME", packed = false} : (tensor<*xi8>, tensor<*xi8>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %packed_product = "tf._IntegerMatMul"(%a, %b, %zero, %zero) {packed = true} : (tensor<*xi8>, tensor<*xi8>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %packed_convolution = "tf._IntegerConv"(%image, %filter, %zero, %zero) {strides = [1, 1, 2, 1], padding = "SAME", packed = true} : (tensor<*xi8>, tensor<*xi8>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  return %half_to_even, %half_away_from_zero, %rows#0, %rows#1, %rows#2, %symmetric#0, %symmetric#1, %symmetric#2, %plain_product, %plain_convolution, %packed_product, %packed_convolution : tensor<*xi8>, tensor<*xi8>, tensor<*xi8>, tensor<*xf32>, tensor<*xi32>, tensor<*xi8>, tensor<*xf32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>
}

// The sines of 0, 1, 2 and so on.
func.func private @wave(%shape: tensor<?xi32>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %count = "tf.Prod"(%shape, %zero) : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
  %places = "tf.Range"(%zero, %count, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %angles = "tf.Cast"(%places) : (tensor<?xi32>) -> tensor<?xf32>
  %sines = "tf.Sin"(%angles) : (tensor<?xf32>) -> tensor<?xf32>
  %wave = "tf.Reshape"(%sines, %shape) : (tensor<?xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %wave : tensor<*xf32>
}
