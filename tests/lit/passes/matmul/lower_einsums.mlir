// RUN: tenon-opt %s --tenon-lower-einsums | FileCheck %s

// CHECK-LABEL: func.func @projection_into_heads
// CHECK: %[[Y:.+]] = "tf.BatchMatMulV2"(%arg0, {{.*}}tensor<4x6xf32>)
// CHECK: "tf.Reshape"(%[[Y]],
func.func @projection_into_heads(%x: tensor<?x5x4xf32>) -> tensor<?x5x2x3xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<4x2x3xf32>} : () -> tensor<4x2x3xf32>
  %y = "tf.Einsum"(%x, %w) {equation = "abc,cde->abde"}
      : (tensor<?x5x4xf32>, tensor<4x2x3xf32>) -> tensor<?x5x2x3xf32>
  return %y : tensor<?x5x2x3xf32>
}

// CHECK-LABEL: func.func @weights_are_turned_to_fit
// CHECK: %[[W:.+]] = "tf.Const"{{.*}}[1.0{{.*}}, 3.0{{.*}}], [2.0{{.*}}, 4.0
// CHECK: %[[X:.+]] = "tf.Reshape"(%arg0,
// CHECK: "tf.BatchMatMulV2"(%[[X]], %[[W]])
func.func @weights_are_turned_to_fit(%x: tensor<?x1x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>}
      : () -> tensor<2x1x2xf32>
  %y = "tf.Einsum"(%x, %w) {equation = "...cd,ecd->...e"}
      : (tensor<?x1x2xf32>, tensor<2x1x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @a_matrix_for_each_head_stays
// CHECK: "tf.Einsum"
func.func @a_matrix_for_each_head_stays(%x: tensor<?x2x4xf32>) -> tensor<?x2x3xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x4x3xf32>} : () -> tensor<2x4x3xf32>
  %y = "tf.Einsum"(%x, %w) {equation = "ahc,hcd->ahd"}
      : (tensor<?x2x4xf32>, tensor<2x4x3xf32>) -> tensor<?x2x3xf32>
  return %y : tensor<?x2x3xf32>
}
