// RUN: tenon-opt %s --tenon-absorb-matmul-transposes | FileCheck %s

// CHECK-LABEL: func.func @attention
// CHECK-NEXT: %[[SCORES:.+]] = "tf._TransposedMatMul"(%arg0, %arg1)
// CHECK-SAME: {a_axes = [1, 0, 2], b_axes = [1, 2, 0], result_axes = [0, 1, 2]}
// CHECK-NEXT: %[[Y:.+]] = "tf._TransposedMatMul"(%[[SCORES]], %arg2)
// CHECK-SAME: {a_axes = [0, 1, 2], b_axes = [1, 0, 2], result_axes = [1, 0, 2]}
// CHECK-NEXT: return %[[Y]]
func.func @attention(%q: tensor<5x2x4xf32>, %k: tensor<5x2x4xf32>, %v: tensor<5x2x4xf32>)
    -> tensor<5x2x4xf32> {
  %axes = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %queries = "tf.Transpose"(%q, %axes) : (tensor<5x2x4xf32>, tensor<3xi32>) -> tensor<2x5x4xf32>
  %keys = "tf.Transpose"(%k, %axes) : (tensor<5x2x4xf32>, tensor<3xi32>) -> tensor<2x5x4xf32>
  %values = "tf.Transpose"(%v, %axes) : (tensor<5x2x4xf32>, tensor<3xi32>) -> tensor<2x5x4xf32>
  %scores = "tf.BatchMatMulV2"(%queries, %keys) {adj_y = true}
      : (tensor<2x5x4xf32>, tensor<2x5x4xf32>) -> tensor<2x5x5xf32>
  %mixed = "tf.BatchMatMulV2"(%scores, %values)
      : (tensor<2x5x5xf32>, tensor<2x5x4xf32>) -> tensor<2x5x4xf32>
  %y = "tf.Transpose"(%mixed, %axes) : (tensor<2x5x4xf32>, tensor<3xi32>) -> tensor<5x2x4xf32>
  return %y : tensor<5x2x4xf32>
}

// CHECK-LABEL: func.func @scattered_elements_are_left_to_the_transpose
// CHECK-NOT: _TransposedMatMul
// CHECK: return
func.func @scattered_elements_are_left_to_the_transpose(%x: tensor<3x3x3xf32>)
    -> tensor<3x3x3xf32> {
  %axes = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %a = "tf.Transpose"(%x, %axes) : (tensor<3x3x3xf32>, tensor<3xi32>) -> tensor<3x3x3xf32>
  %product = "tf.BatchMatMulV2"(%a, %x)
      : (tensor<3x3x3xf32>, tensor<3x3x3xf32>) -> tensor<3x3x3xf32>
  %y = "tf.Transpose"(%product, %axes) : (tensor<3x3x3xf32>, tensor<3xi32>) -> tensor<3x3x3xf32>
  return %y : tensor<3x3x3xf32>
}
