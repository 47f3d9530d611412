// RUN: tenon-opt %s --tenon-infer-shapes --tenon-fuse-matmuls | FileCheck %s

// CHECK-LABEL: func.func @bias_residual_and_activation
// CHECK: %[[Y:.+]] = "tf._PackedMatMul"(%arg0, %{{.+}}, %{{.+}}, %arg0)
// CHECK-SAME: {activation = "Relu", has_bias = true}
// CHECK-NEXT: return %[[Y]]
func.func @bias_residual_and_activation(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %b = "tf.Const"() {value = dense<0.5> : tensor<2xf32>} : () -> tensor<2xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %biased = "tf.BiasAdd"(%product, %b) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %sum = "tf.AddV2"(%x, %biased) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %y = "tf.Relu"(%sum) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @scales_fold_into_weights_and_bias
// CHECK-DAG: %[[W:.+]] = "tf.Const"{{.*}}[6.0{{.*}}, 1.2{{0*}}e+01], [1.0{{0*}}e+01, 2.0{{0*}}e+01]
// CHECK-DAG: %[[B:.+]] = "tf.Const"{{.*}}[-2.0{{.*}}, -4.0
// CHECK: %[[Y:.+]] = "tf._PackedMatMul"(%arg0, %[[W]], %[[B]])
// CHECK-NEXT: return %[[Y]]
func.func @scales_fold_into_weights_and_bias(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %before = "tf.Const"() {value = dense<[3.0, 5.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %after = "tf.Const"() {value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %scaled = "tf.Mul"(%x, %before) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %product = "tf.MatMul"(%scaled, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %shifted = "tf.Sub"(%product, %one) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %y = "tf.Mul"(%after, %shifted) : (tensor<2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @through_a_reshape
// CHECK: %[[Y:.+]] = "tf._PackedMatMul"(%arg0, %{{.+}}, %arg1) {activation = "Tanh", has_bias = true}
// CHECK-NEXT: %[[RESHAPED:.+]] = "tf.Reshape"(%[[Y]],
// CHECK-NEXT: return %[[RESHAPED]]
func.func @through_a_reshape(%x: tensor<6x2xf32>, %b: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
  %shape = "tf.Const"() {value = dense<[2, 3, 4]> : tensor<3xi32>} : () -> tensor<3xi32>
  %product = "tf.MatMul"(%x, %w) : (tensor<6x2xf32>, tensor<2x4xf32>) -> tensor<6x4xf32>
  %reshaped = "tf.Reshape"(%product, %shape) : (tensor<6x4xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  %biased = "tf.BiasAdd"(%reshaped, %b) : (tensor<2x3x4xf32>, tensor<4xf32>) -> tensor<2x3x4xf32>
  %y = "tf.Tanh"(%biased) : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @shared_product_is_not_fused
// CHECK: %[[PRODUCT:.+]] = "tf._PackedMatMul"
// CHECK: "tf.Relu"(%[[PRODUCT]])
func.func @shared_product_is_not_fused(%x: tensor<?x2xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %y = "tf.Relu"(%product) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %product, %y : tensor<?x2xf32>, tensor<?x2xf32>
}

// CHECK-LABEL: func.func @nothing_follows_an_activation
// CHECK: %[[Y:.+]] = "tf._PackedMatMul"{{.*}}{activation = "Sigmoid"}
// CHECK: "tf.AddV2"(%[[Y]],
func.func @nothing_follows_an_activation(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %b = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %gate = "tf.Sigmoid"(%product) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %y = "tf.AddV2"(%gate, %b) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// Either operand of the sum may have one row.
// CHECK-LABEL: func.func @sum_that_may_broadcast_is_not_a_residual
// CHECK: "tf.AddV2"
func.func @sum_that_may_broadcast_is_not_a_residual(%x: tensor<?x2xf32>, %other: tensor<?x2xf32>)
    -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %y = "tf.AddV2"(%product, %other) : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @constant_for_each_row_is_not_folded
// CHECK: "tf.Mul"
func.func @constant_for_each_row_is_not_folded(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %scale = "tf.Const"() {value = dense<[[2.0], [3.0]]> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %product = "tf.MatMul"(%x, %w) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = "tf.Mul"(%product, %scale) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @scale_that_would_overflow_is_not_folded
// CHECK: "tf.Mul"
func.func @scale_that_would_overflow_is_not_folded(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0e30> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %scale = "tf.Const"() {value = dense<1.0e30> : tensor<f32>} : () -> tensor<f32>
  %product = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %y = "tf.Mul"(%product, %scale) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// A scale for each of these columns would not fit in memory.
// CHECK-LABEL: func.func @scale_of_an_input_that_does_not_fit_stays
// CHECK: "tf.Mul"
func.func @scale_of_an_input_that_does_not_fit_stays(%x: tensor<?x100000000000xf32>) -> tensor<*xf32> {
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %w = "tf.Const"() {value = dense<0.5> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %0 = "tf.Mul"(%x, %two) : (tensor<?x100000000000xf32>, tensor<f32>) -> tensor<*xf32>
  %1 = "tf.MatMul"(%0, %w) : (tensor<*xf32>, tensor<2x2xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
