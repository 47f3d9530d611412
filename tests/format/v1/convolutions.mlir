// Convolutions and pools.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %image_shape = "tf.Const"() {value = dense<[1, 3, 3, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %image = "tf.PartitionedCall"(%image_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %filter_shape = "tf.Const"() {value = dense<[2, 2, 2, 70]> : tensor<4xi32>} : () -> tensor<4xi32>
  %filter = "tf.PartitionedCall"(%filter_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %bias_shape = "tf.Const"() {value = dense<[70]> : tensor<1xi32>} : () -> tensor<1xi32>
  %bias = "tf.PartitionedCall"(%bias_shape) {f = @wave} : (tensor<1xi32>) -> tensor<*xf32>
  %short_bias_shape = "tf.Const"() {value = dense<[2]> : tensor<1xi32>} : () -> tensor<1xi32>
  %short_bias = "tf.PartitionedCall"(%short_bias_shape) {f = @wave} : (tensor<1xi32>) -> tensor<*xf32>
  %depthwise_filter_shape = "tf.Const"() {value = dense<[3, 3, 2, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %depthwise_filter = "tf.PartitionedCall"(%depthwise_filter_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %residual_shape = "tf.Const"() {value = dense<[1, 2, 2, 70]> : tensor<4xi32>} : () -> tensor<4xi32>
  %residual = "tf.PartitionedCall"(%residual_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %packed = "tf._PackedConv2D"(%image, %filter, %bias, %residual) {strides = [1, 1, 1, 1], padding = "VALID", activation = "Relu"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %depthwise = "tf._FusedDepthwiseConv2D"(%image, %depthwise_filter, %short_bias) {strides = [1, 1, 1, 1], padding = "SAME", activation = "Relu6"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %transformed2_shape = "tf.Const"() {value = dense<[1, 4, 4, 2, 64]> : tensor<5xi32>} : () -> tensor<5xi32>
  %transformed2 = "tf.PartitionedCall"(%transformed2_shape) {f = @wave} : (tensor<5xi32>) -> tensor<*xf32>
  %winograd2 = "tf._WinogradConv2D"(%image, %transformed2, %short_bias) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %transformed4_shape = "tf.Const"() {value = dense<[1, 6, 6, 2, 64]> : tensor<5xi32>} : () -> tensor<5xi32>
  %transformed4 = "tf.PartitionedCall"(%transformed4_shape) {f = @wave} : (tensor<5xi32>) -> tensor<*xf32>
  %winograd4 = "tf._WinogradConv2D"(%image, %transformed4, %short_bias) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %transformed = "tf._PackWeights"(%depthwise_filter) {winograd_tile = 2} : (tensor<*xf32>) -> tensor<*xf32>
  %pointwise_filter_shape = "tf.Const"() {value = dense<[1, 1, 2, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %pointwise_filter = "tf.PartitionedCall"(%pointwise_filter_shape) {f = @wave} : (tensor<4xi32>) -> tensor<*xf32>
  %chain = "tf._ConvChain"(%image, %pointwise_filter, %short_bias, %depthwise_filter, %short_bias, %pointwise_filter, %short_bias, %image) {depthwise = [0, 1, 0], strides = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], dilations = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1], paddings = ["VALID", "EXPLICIT", "SAME"], explicit_paddings = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], activations = ["Relu6", "Relu", "None"]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %average = "tf._ZeroPaddedAvgPool"(%image) {strides = [1, 1, 1, 1], padding = "EXPLICIT", ksize = [1, 2, 2, 1], explicit_paddings = [0, 0, 1, 0, 0, 1, 0, 0]} : (tensor<*xf32>) -> tensor<*xf32>
  %largest = "tf._ZeroPaddedMaxPool"(%image) {strides = [1, 1, 1, 1], padding = "EXPLICIT", ksize = [1, 2, 2, 1], explicit_paddings = [0, 0, 1, 0, 0, 1, 0, 0]} : (tensor<*xf32>) -> tensor<*xf32>
  %hlo_largest = "tf._HloMaxPool"(%image) {strides = [1, 1, 1, 1], padding = "EXPLICIT", ksize = [1, 2, 2, 1], explicit_paddings = [0, 0, 1, 0, 0, 1, 0, 0]} : (tensor<*xf32>) -> tensor<*xf32>
  return %packed, %depthwise, %winograd2, %winograd4, %transformed, %chain, %average, %largest, %hlo_largest : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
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
