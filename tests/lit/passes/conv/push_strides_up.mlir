// RUN: tenon-opt %s --tenon-push-strides-up | FileCheck %s

// CHECK-LABEL: func.func @stride_moves_to_the_large_window
// CHECK-DAG: "tf.StridedSlice"(%arg0,
// CHECK-DAG: "tf.Conv2D"(%arg0, %arg1) {{.*}}[0, 0, 1, 1, 1, 1, 0, 0]{{.*}}strides = [1, 2, 2, 1]
// CHECK: %[[FEWER:.+]] = "tf.Relu"{{.*}} -> tensor<1x2x2x2xf32>
// CHECK-COUNT-2: "tf.Conv2D"(%[[FEWER]], %arg2) {{.*}}strides = [1, 1, 1, 1]
func.func @stride_moves_to_the_large_window(%x: tensor<1x4x4x2xf32>, %w: tensor<3x3x2x2xf32>, %u: tensor<1x1x2x2xf32>)
    -> (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) {
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Conv2D"(%0, %u) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %2 = "tf.AddV2"(%1, %x) : (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %3 = "tf.Relu"(%2) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %4 = "tf.Conv2D"(%3, %u) {padding = "VALID", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x2x2xf32>
  %5 = "tf.Conv2D"(%3, %u) {padding = "SAME", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %4, %5 : tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func.func @pixels_that_others_read_stay
// CHECK: "tf.Conv2D"(%arg0, %arg1) {{.*}}strides = [1, 1, 1, 1]
// CHECK: strides = [1, 2, 2, 1]
func.func @pixels_that_others_read_stay(%x: tensor<1x4x4x2xf32>, %u: tensor<1x1x2x2xf32>)
    -> (tensor<1x4x4x2xf32>, tensor<1x2x2x2xf32>) {
  %0 = "tf.Conv2D"(%x, %u) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Conv2D"(%0, %u) {padding = "VALID", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %0, %1 : tensor<1x4x4x2xf32>, tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func.func @stride_of_a_large_window_stays
// CHECK: "tf.Conv2D"(%arg0, %arg1) {{.*}}strides = [1, 1, 1, 1]
// CHECK: strides = [1, 2, 2, 1]
func.func @stride_of_a_large_window_stays(%x: tensor<1x4x4x2xf32>, %w: tensor<3x3x2x2xf32>)
    -> tensor<1x2x2x2xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]}
      : (tensor<1x4x4x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "SAME", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func.func @stride_with_no_convolution_above_stays
// CHECK-NOT: tf.StridedSlice
// CHECK: strides = [1, 2, 2, 1]
func.func @stride_with_no_convolution_above_stays(%x: tensor<1x4x4x2xf32>, %u: tensor<1x1x2x2xf32>)
    -> tensor<1x2x2x2xf32> {
  %0 = "tf.Relu"(%x) : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = "tf.Conv2D"(%0, %u) {padding = "VALID", strides = [1, 2, 2, 1]}
      : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %1 : tensor<1x2x2x2xf32>
}

// With a stride, an image of one pixel would give an empty result where it has to be refused.
// CHECK-LABEL: func.func @window_that_may_not_fit_keeps_its_stride
// CHECK: "tf.Conv2D"(%arg0, %arg1) {{.*}}strides = [1, 1, 1, 1]
// CHECK: strides = [1, 2, 2, 1]
func.func @window_that_may_not_fit_keeps_its_stride(%x: tensor<1x?x?x2xf32>, %w: tensor<3x3x2x2xf32>, %u: tensor<1x1x2x2xf32>)
    -> tensor<1x?x?x2xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]}
      : (tensor<1x?x?x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x?x?x2xf32>
  %1 = "tf.Conv2D"(%0, %u) {padding = "VALID", strides = [1, 2, 2, 1]}
      : (tensor<1x?x?x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x?x?x2xf32>
  return %1 : tensor<1x?x?x2xf32>
}
