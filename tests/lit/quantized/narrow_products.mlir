// RUN: tenon-opt %s --tenon-infer-shapes --tenon-narrow-products | FileCheck %s

// CHECK-LABEL: func.func @zero_point_known_at_run_time
// CHECK: %[[ZERO:.+]] = "tf.AddV2"(%{{.+}}, %arg1)
// CHECK: "tf._IntegerMatMul"(%arg0, %{{.+}}, %[[ZERO]], %{{.+}}) {adj_x = false, packed = true}
func.func @zero_point_known_at_run_time(%x: tensor<?x3xi8>, %zero: tensor<1xi32>) -> tensor<?x2xi32> {
  %w = "tf.Const"() {value = dense<[[1, 2, 3], [-55, 5, 200]]> : tensor<2x3xi32>} : () -> tensor<2x3xi32>
  %wide = "tf.Cast"(%x) : (tensor<?x3xi8>) -> tensor<?x3xi32>
  %centred = "tf.Sub"(%wide, %zero) : (tensor<?x3xi32>, tensor<1xi32>) -> tensor<?x3xi32>
  %y = "tf.MatMul"(%centred, %w) {transpose_b = true} : (tensor<?x3xi32>, tensor<2x3xi32>) -> tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}

// CHECK-LABEL: func.func @depthwise_filter_is_not_packed
// CHECK: "tf._IntegerConv"(%arg0
// CHECK-NOT: packed
func.func @depthwise_filter_is_not_packed(%x: tensor<?x4x4x2xui8>) -> tensor<*xi32> {
  %w = "tf.Const"() {value = dense<3> : tensor<3x3x1x2xi32>} : () -> tensor<3x3x1x2xi32>
  %wide = "tf.Cast"(%x) : (tensor<?x4x4x2xui8>) -> tensor<*xi32>
  %y = "tf.Conv2D"(%wide, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xi32>, tensor<3x3x1x2xi32>) -> tensor<*xi32>
  return %y : tensor<*xi32>
}

// CHECK-LABEL: func.func @weights_span_more_than_a_byte
// CHECK: "tf.MatMul"
func.func @weights_span_more_than_a_byte(%x: tensor<?x2xi8>) -> tensor<?x1xi32> {
  %w = "tf.Const"() {value = dense<[[-56], [200]]> : tensor<2x1xi32>} : () -> tensor<2x1xi32>
  %wide = "tf.Cast"(%x) : (tensor<?x2xi8>) -> tensor<?x2xi32>
  %y = "tf.MatMul"(%wide, %w) : (tensor<?x2xi32>, tensor<2x1xi32>) -> tensor<?x1xi32>
  return %y : tensor<?x1xi32>
}

// CHECK-LABEL: func.func @zero_points_vary_along_the_sum
// CHECK: "tf.MatMul"
func.func @zero_points_vary_along_the_sum(%x: tensor<2x2xi8>, %zeros: tensor<2xi32>) -> tensor<2x2xi32> {
  %wide = "tf.Cast"(%x) : (tensor<2x2xi8>) -> tensor<2x2xi32>
  %centred = "tf.Sub"(%wide, %zeros) : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  %y = "tf.MatMul"(%centred, %wide) : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
