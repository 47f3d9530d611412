// RUN: tenon-opt %s --tenon-simplify-windows | FileCheck %s

// CHECK-LABEL: func.func @pad_becomes_padding
// CHECK-NOT: tf.Pad
// CHECK: "tf.Conv2D"(%arg0, %arg1)
// CHECK-SAME: explicit_paddings = [0, 0, 0, 1, 2, 0, 0, 0]
func.func @pad_becomes_padding(%x: tensor<1x4x4x2xf32>, %w: tensor<3x3x2x2xf32>)
    -> tensor<1x3x4x2xf32> {
  %p = "tf.Const"() {value = dense<[[0, 0], [0, 1], [2, 0], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x5x6x2xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x5x6x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x3x4x2xf32>
  return %1 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: func.func @padded_channels_stay
// CHECK: tf.Pad
func.func @padded_channels_stay(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x3x2xf32>)
    -> tensor<1x4x4x2xf32> {
  %p = "tf.Const"() {value = dense<[[0, 0], [0, 0], [0, 0], [0, 1]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x4x4x3xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x3xf32>, tensor<1x1x3x2xf32>) -> tensor<1x4x4x2xf32>
  return %1 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @pool_counts_the_zeros
// CHECK: "tf._ZeroPaddedMaxPool"(%arg0)
func.func @pool_counts_the_zeros(%x: tensor<1x4x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %p = "tf.Const"() {value = dense<[[0, 0], [0, 1], [2, 0], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x5x6x2xf32>
  %1 = "tf.MaxPool"(%0) {ksize = [1, 3, 3, 1], padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x5x6x2xf32>) -> tensor<1x3x4x2xf32>
  return %1 : tensor<1x3x4x2xf32>
}

// The zeros count toward the average, and the pool's own padding does not.
// CHECK-LABEL: func.func @pool_with_padding_of_its_own_stays
// CHECK: tf.Pad
// CHECK: tf.AvgPool
func.func @pool_with_padding_of_its_own_stays(%x: tensor<1x4x4x2xf32>) -> tensor<1x5x6x2xf32> {
  %p = "tf.Const"() {value = dense<[[0, 0], [0, 1], [2, 0], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %p) : (tensor<1x4x4x2xf32>, tensor<4x2xi32>) -> tensor<1x5x6x2xf32>
  %1 = "tf.AvgPool"(%0) {ksize = [1, 3, 3, 1], padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x5x6x2xf32>) -> tensor<1x5x6x2xf32>
  return %1 : tensor<1x5x6x2xf32>
}

// CHECK-LABEL: func.func @channels_move_last
// CHECK: %[[LAST:.+]] = "tf.Transpose"(%arg0,
// CHECK: %[[POOL:.+]] = "tf.MaxPool"(%[[LAST]])
// CHECK-SAME: ksize = [1, 3, 2, 1]
// CHECK: "tf.Transpose"(%[[POOL]],
func.func @channels_move_last(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x2x3xf32> {
  %0 = "tf.MaxPool"(%x) {ksize = [1, 1, 3, 2], padding = "VALID", strides = [1, 1, 1, 1],
      data_format = "NCHW"}
      : (tensor<1x2x4x4xf32>) -> tensor<1x2x2x3xf32>
  return %0 : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: func.func @batch_norm_becomes_arithmetic
// CHECK: dense<[2.000000e+00, 1.000000e+00]>
// CHECK: tf.Mul
// CHECK: dense<[-4.000000e+00, 0.000000e+00]>
// CHECK: tf.AddV2
func.func @batch_norm_becomes_arithmetic(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {epsilon = 0.0 : f32, is_training = false}
      : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      -> (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func.func @training_batch_norm_stays
// CHECK: tf.FusedBatchNorm
func.func @training_batch_norm_stays(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {epsilon = 0.0 : f32, is_training = true}
      : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      -> (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func.func @batch_norm_whose_statistics_are_read_stays
// CHECK: tf.FusedBatchNorm
func.func @batch_norm_whose_statistics_are_read_stays(%x: tensor<1x3x3x2xf32>)
    -> (tensor<1x3x3x2xf32>, tensor<2xf32>) {
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {epsilon = 0.0 : f32, is_training = false}
      : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      -> (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %0#0, %0#1 : tensor<1x3x3x2xf32>, tensor<2xf32>
}

// This type's kernel skips its padding, so an infinite weight would no longer make a NaN there.
// CHECK-LABEL: func.func @pad_before_a_float64_convolution_stays
// CHECK: "tf.Pad"
func.func @pad_before_a_float64_convolution_stays(%x: tensor<1x3x3x1xf64>, %w: tensor<2x2x1x1xf64>) -> tensor<1x4x4x1xf64> {
  %zeros = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %zeros) : (tensor<1x3x3x1xf64>, tensor<4x2xi32>) -> tensor<1x5x5x1xf64>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x5x5x1xf64>, tensor<2x2x1x1xf64>) -> tensor<1x4x4x1xf64>
  return %1 : tensor<1x4x4x1xf64>
}
