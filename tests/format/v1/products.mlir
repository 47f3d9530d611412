// Products of floats. The weights are wider than one panel, so their layout shows.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %x_shape = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %x = "tf.PartitionedCall"(%x_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %weights_shape = "tf.Const"() {value = dense<[3, 70]> : tensor<2xi32>} : () -> tensor<2xi32>
  %weights = "tf.PartitionedCall"(%weights_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %bias_shape = "tf.Const"() {value = dense<[70]> : tensor<1xi32>} : () -> tensor<1xi32>
  %bias = "tf.PartitionedCall"(%bias_shape) {f = @wave} : (tensor<1xi32>) -> tensor<*xf32>
  %residual_shape = "tf.Const"() {value = dense<[2, 70]> : tensor<2xi32>} : () -> tensor<2xi32>
  %residual = "tf.PartitionedCall"(%residual_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %none = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "None"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %relu = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "Relu"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %relu6 = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "Relu6"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %sigmoid = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "Sigmoid"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %tanh = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "Tanh"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %gelutanh = "tf._PackedMatMul"(%x, %weights, %bias, %residual) {has_bias = true, activation = "GeluTanh"} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %skipping = "tf._PackedMatMul"(%x, %weights) {skip_zeros = true} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %wide_shape = "tf.Const"() {value = dense<[2, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
  %wide = "tf.PartitionedCall"(%wide_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %groups_shape = "tf.Const"() {value = dense<[2, 3, 70]> : tensor<3xi32>} : () -> tensor<3xi32>
  %groups = "tf.PartitionedCall"(%groups_shape) {f = @wave} : (tensor<3xi32>) -> tensor<*xf32>
  %grouped = "tf._PackedMatMul"(%wide, %groups) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %cube_shape = "tf.Const"() {value = dense<[3, 2, 4]> : tensor<3xi32>} : () -> tensor<3xi32>
  %cube = "tf.PartitionedCall"(%cube_shape) {f = @wave} : (tensor<3xi32>) -> tensor<*xf32>
  %transposed = "tf._TransposedMatMul"(%cube, %cube) {a_axes = [1, 0, 2], b_axes = [1, 2, 0], result_axes = [1, 0, 2]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %packed = "tf._PackWeights"(%weights) : (tensor<*xf32>) -> tensor<*xf32>
  return %none, %relu, %relu6, %sigmoid, %tanh, %gelutanh, %skipping, %grouped, %transposed, %packed : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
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
