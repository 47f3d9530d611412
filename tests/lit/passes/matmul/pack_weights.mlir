// RUN: tenon-opt %s --tenon-fuse-matmuls | FileCheck %s

// CHECK-LABEL: func.func @transposed_weights_are_turned_once
// CHECK: %[[W:.+]] = "tf.Const"{{.*}}[1.0{{.*}}, 3.0{{.*}}], [2.0{{.*}}, 4.0
// CHECK: "tf._PackedMatMul"(%arg0, %[[W]])
func.func @transposed_weights_are_turned_once(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}
      : () -> tensor<2x2xf32>
  %y = "tf.MatMul"(%x, %w) {transpose_b = true}
      : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @batched_product_with_one_matrix
// CHECK: %[[X:.+]] = "tf.Transpose"(%arg0,
// CHECK: "tf._PackedMatMul"(%[[X]], {{.*}} -> tensor<?x5x3xf32>
func.func @batched_product_with_one_matrix(%x: tensor<?x2x5xf32>) -> tensor<?x5x3xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<1x2x3xf32>} : () -> tensor<1x2x3xf32>
  %y = "tf.BatchMatMulV2"(%x, %w) {adj_x = true}
      : (tensor<?x2x5xf32>, tensor<1x2x3xf32>) -> tensor<?x5x3xf32>
  return %y : tensor<?x5x3xf32>
}

// Folding the scale would make a second copy of them.
// CHECK-LABEL: func.func @shared_weights_stay_shared
// CHECK: %[[Y:.+]] = "tf._PackedMatMul"(%arg0, %[[W:.+]]) :
// CHECK: %[[SCALED:.+]] = "tf.Mul"(%[[Y]],
// CHECK: "tf._PackedMatMul"(%[[SCALED]], %[[W]])
func.func @shared_weights_stay_shared(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %y = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %scaled = "tf.Mul"(%y, %two) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xf32>
  %z = "tf.MatMul"(%scaled, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %z : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @other_products_are_left
// CHECK-NOT: _PackedMatMul
// CHECK: return
func.func @other_products_are_left(%x: tensor<2x2x2xf32>, %y: tensor<2x2xf64>)
    -> (tensor<2x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2xf64>) {
  %two_matrices = "tf.Const"() {value = dense<1.0> : tensor<2x2x2xf32>} : () -> tensor<2x2x2xf32>
  %doubles = "tf.Const"() {value = dense<1.0> : tensor<2x2xf64>} : () -> tensor<2x2xf64>
  %a = "tf.BatchMatMulV2"(%x, %x) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %b = "tf.BatchMatMulV2"(%x, %two_matrices)
      : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %c = "tf.MatMul"(%y, %doubles) : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<2x2xf64>
  return %a, %b, %c : tensor<2x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2xf64>
}

// CHECK-LABEL: func.func @zeros_are_skipped_only_with_finite_weights
// CHECK: "tf._PackedMatMul"{{.*}}skip_zeros = true
// CHECK-NOT: skip_zeros
// CHECK: return
func.func @zeros_are_skipped_only_with_finite_weights(%x: tensor<?x2xf32>)
    -> (tensor<?x1xf32>, tensor<?x1xf32>) {
  %finite = "tf.Const"() {value = dense<1.0> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %infinite = "tf.Const"() {value = dense<0x7F800000> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %relu = "tf.Relu"(%x) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %a = "tf.MatMul"(%relu, %finite) : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  %b = "tf.MatMul"(%relu, %infinite) : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  return %a, %b : tensor<?x1xf32>, tensor<?x1xf32>
}
