// RUN: tenon-opt %s --tenon-fuse-convolutions | FileCheck %s

// CHECK-LABEL: func.func @epilogue_is_fused
// CHECK-DAG: %[[W:[0-9]+]] = {{.*}}[4.000000e+00, 2.000000e+00], [1.200000e+01, 4.000000e+00]
// CHECK-DAG: %[[B:[0-9]+]] = {{.*}}dense<[1.600000e+01, 1.000000e+00]>
// CHECK: %[[Y:.+]] = "tf._PackedConv2D"(%arg0, %[[W]], %[[B]], %arg0) {{.*}}activation = "Relu"
// CHECK-NEXT: return %[[Y]]
func.func @epilogue_is_fused(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  %2 = "tf.Mul"(%1, %v) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  %3 = "tf.AddV2"(%2, %x) : (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %4 = "tf.Relu"(%3) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %4 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @shared_sum_is_not_fused
// CHECK: %[[Y:.+]] = "tf._PackedConv2D"{{.*}}activation = "None"
// CHECK: "tf.Relu"(%[[Y]])
func.func @shared_sum_is_not_fused(%x: tensor<1x4x4x2xf32>)
    -> (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Relu"(%0) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %0, %1 : tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @scale_after_the_activation_is_not_folded
// CHECK: %[[Y:.+]] = "tf._PackedConv2D"{{.*}}activation = "Relu6"
// CHECK: "tf.Mul"(%[[Y]],
func.func @scale_after_the_activation_is_not_folded(%x: tensor<1x4x4x2xf32>)
    -> tensor<1x4x4x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Relu6"(%0) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %2 = "tf.Mul"(%1, %v) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return %2 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @scale_that_overflows_the_filter_is_not_folded
// CHECK: tf.Conv2D
// CHECK: tf.Mul
func.func @scale_that_overflows_the_filter_is_not_folded(%x: tensor<1x4x4x2xf32>)
    -> tensor<1x4x4x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<2.0e38> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Mul"(%0, %v) : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return %1 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @variable_filter_is_not_packed
// CHECK: tf.Conv2D
func.func @variable_filter_is_not_packed(%x: tensor<1x4x4x2xf32>, %w: tensor<1x1x2x2xf32>)
    -> tensor<1x4x4x2xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  return %0 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: func.func @epilogue_passes_a_squeeze
// CHECK: %[[Y:.+]] = "tf._PackedConv2D"{{.*}}activation = "Relu"
// CHECK-NEXT: %[[Z:.+]] = "tf.Squeeze"(%[[Y]])
// CHECK-NEXT: return %[[Z]]
func.func @epilogue_passes_a_squeeze(%x: tensor<3x1x4x2xf32>) -> tensor<3x4x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[4.0, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<3x1x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<3x1x4x2xf32>
  %1 = "tf.Squeeze"(%0) {squeeze_dims = [-3]} : (tensor<3x1x4x2xf32>) -> tensor<3x4x2xf32>
  %2 = "tf.BiasAdd"(%1, %v) : (tensor<3x4x2xf32>, tensor<2xf32>) -> tensor<3x4x2xf32>
  %3 = "tf.Relu"(%2) : (tensor<3x4x2xf32>) -> tensor<3x4x2xf32>
  return %3 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @large_images_take_large_tiles
// CHECK: "tf._WinogradConv2D"{{.*}}tensor<1x6x6x64x64xf32>
func.func @large_images_take_large_tiles(%x: tensor<1x28x28x64xf32>) -> tensor<1x28x28x64xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x64x64xf32>} : () -> tensor<3x3x64x64xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x28x28x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x28x28x64xf32>
  return %0 : tensor<1x28x28x64xf32>
}

// CHECK-LABEL: func.func @small_images_take_small_tiles
// CHECK: "tf._WinogradConv2D"{{.*}}tensor<2x4x4x128x64xf32>
func.func @small_images_take_small_tiles(%x: tensor<1x7x7x128xf32>) -> tensor<1x7x7x128xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x128x128xf32>} : () -> tensor<3x3x128x128xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x7x7x128xf32>, tensor<3x3x128x128xf32>) -> tensor<1x7x7x128xf32>
  return %0 : tensor<1x7x7x128xf32>
}

// CHECK-LABEL: func.func @few_channels_do_not_repay_the_transforms
// CHECK: tf._PackedConv2D
func.func @few_channels_do_not_repay_the_transforms(%x: tensor<1x28x28x2xf32>)
    -> tensor<1x28x28x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x2x2xf32>} : () -> tensor<3x3x2x2xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x28x28x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x28x28x2xf32>
  return %0 : tensor<1x28x28x2xf32>
}

// CHECK-LABEL: func.func @strides_rule_out_winograd
// CHECK: tf._PackedConv2D
func.func @strides_rule_out_winograd(%x: tensor<1x28x28x64xf32>) -> tensor<1x14x14x64xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<3x3x64x64xf32>} : () -> tensor<3x3x64x64xf32>
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 2, 2, 1]}
      : (tensor<1x28x28x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x14x14x64xf32>
  return %0 : tensor<1x14x14x64xf32>
}

// CHECK-LABEL: func.func @large_block_is_chained
// CHECK: "tf._ConvChain"(%arg0, {{.*}}, %arg0)
// CHECK-SAME: activations = ["Relu6", "None", "None"], depthwise = [0, 1, 0]
// CHECK-NEXT: return
func.func @large_block_is_chained(%x: tensor<1x112x112x8xf32>) -> tensor<1x112x112x8xf32> {
  %u = "tf.Const"() {value = dense<1.0> : tensor<1x1x8x48xf32>} : () -> tensor<1x1x8x48xf32>
  %v = "tf.Const"() {value = dense<1.0> : tensor<3x3x48x1xf32>} : () -> tensor<3x3x48x1xf32>
  %w = "tf.Const"() {value = dense<1.0> : tensor<1x1x48x8xf32>} : () -> tensor<1x1x48x8xf32>
  %0 = "tf.Conv2D"(%x, %u) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x112x112x8xf32>, tensor<1x1x8x48xf32>) -> tensor<1x112x112x48xf32>
  %1 = "tf.Relu6"(%0) : (tensor<1x112x112x48xf32>) -> tensor<1x112x112x48xf32>
  %2 = "tf.DepthwiseConv2dNative"(%1, %v) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x112x112x48xf32>, tensor<3x3x48x1xf32>) -> tensor<1x112x112x48xf32>
  %3 = "tf.Conv2D"(%2, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x112x112x48xf32>, tensor<1x1x48x8xf32>) -> tensor<1x112x112x8xf32>
  %4 = "tf.AddV2"(%x, %3) : (tensor<1x112x112x8xf32>, tensor<1x112x112x8xf32>) -> tensor<1x112x112x8xf32>
  return %4 : tensor<1x112x112x8xf32>
}

// CHECK-LABEL: func.func @block_that_fits_the_cache_is_not_chained
// CHECK: tf._PackedConv2D
// CHECK: tf._FusedDepthwiseConv2D
// CHECK: tf._PackedConv2D
func.func @block_that_fits_the_cache_is_not_chained(%x: tensor<1x7x7x8xf32>)
    -> tensor<1x7x7x8xf32> {
  %u = "tf.Const"() {value = dense<1.0> : tensor<1x1x8x48xf32>} : () -> tensor<1x1x8x48xf32>
  %v = "tf.Const"() {value = dense<1.0> : tensor<3x3x48x1xf32>} : () -> tensor<3x3x48x1xf32>
  %w = "tf.Const"() {value = dense<1.0> : tensor<1x1x48x8xf32>} : () -> tensor<1x1x48x8xf32>
  %0 = "tf.Conv2D"(%x, %u) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x7x7x8xf32>, tensor<1x1x8x48xf32>) -> tensor<1x7x7x48xf32>
  %1 = "tf.Relu6"(%0) : (tensor<1x7x7x48xf32>) -> tensor<1x7x7x48xf32>
  %2 = "tf.DepthwiseConv2dNative"(%1, %v) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x7x7x48xf32>, tensor<3x3x48x1xf32>) -> tensor<1x7x7x48xf32>
  %3 = "tf.Conv2D"(%2, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x7x7x48xf32>, tensor<1x1x48x8xf32>) -> tensor<1x7x7x8xf32>
  %4 = "tf.AddV2"(%x, %3) : (tensor<1x7x7x8xf32>, tensor<1x7x7x8xf32>) -> tensor<1x7x7x8xf32>
  return %4 : tensor<1x7x7x8xf32>
}
