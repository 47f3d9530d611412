// RUN: tenon-opt %s --tenon-fuse-matmuls --tenon-merge-matmuls | FileCheck %s

// CHECK-LABEL: func.func @siblings_become_one_layer
// CHECK: %[[W:.+]] = "tf.Const"{{.*}}[1.0{{.*}}, 2.0{{.*}}, 2.0{{.*}} : tensor<2x3xf32>
// CHECK: %[[B:.+]] = "tf.Const"{{.*}}[0.0{{.*}}, 5.0{{.*}}, 5.0
// CHECK: %[[ALL:.+]] = "tf._PackedMatMul"(%arg0, %[[W]], %[[B]])
// CHECK: %[[PARTS:.+]]:2 = "tf.SplitV"(%[[ALL]],
// CHECK-NEXT: return %[[PARTS]]#0, %[[PARTS]]#1
func.func @siblings_become_one_layer(%x: tensor<?x2xf32>) -> (tensor<?x1xf32>, tensor<?x2xf32>) {
  %u = "tf.Const"() {value = dense<1.0> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %v = "tf.Const"() {value = dense<2.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %bias = "tf.Const"() {value = dense<5.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %a = "tf.MatMul"(%x, %u) : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  %product = "tf.MatMul"(%x, %v) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  %b = "tf.BiasAdd"(%product, %bias) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %a, %b : tensor<?x1xf32>, tensor<?x2xf32>
}

// The stack lists the second expert first.
// CHECK-LABEL: func.func @experts_become_two_ops
// CHECK: %[[FIRST:.+]] = "tf.Const"{{.*}}[2.0{{.*}}, 1.0{{.*}} : tensor<2x6xf32>
// CHECK: %[[HIDDEN:.+]] = "tf._PackedMatMul"(%arg0, %[[FIRST]])
// CHECK: %[[SECOND:.+]] = "tf.Const"{{.*}}[4.0{{.*}}[3.0{{.*}} : tensor<2x3x4xf32>
// CHECK: %[[ALL:.+]] = "tf._PackedMatMul"(%[[HIDDEN]], %[[SECOND]])
// CHECK: %[[Y:.+]] = "tf.Reshape"(%[[ALL]],
// CHECK-NEXT: return %[[Y]]
func.func @experts_become_two_ops(%x: tensor<?x2xf32>) -> tensor<?x2x4xf32> {
  %u1 = "tf.Const"() {value = dense<1.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %v1 = "tf.Const"() {value = dense<2.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %u2 = "tf.Const"() {value = dense<3.0> : tensor<3x4xf32>} : () -> tensor<3x4xf32>
  %v2 = "tf.Const"() {value = dense<4.0> : tensor<3x4xf32>} : () -> tensor<3x4xf32>
  %a1 = "tf.MatMul"(%x, %u1) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %b1 = "tf.MatMul"(%x, %v1) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %a2 = "tf.MatMul"(%a1, %u2) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  %b2 = "tf.MatMul"(%b1, %v2) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  %y = "tf.Pack"(%b2, %a2) {axis = 1 : i64}
      : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x2x4xf32>
  return %y : tensor<?x2x4xf32>
}

// CHECK-LABEL: func.func @stack_on_another_axis_stays
// CHECK: "tf.Pack"
func.func @stack_on_another_axis_stays(%x: tensor<?x2xf32>) -> tensor<2x?x3xf32> {
  %u = "tf.Const"() {value = dense<1.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %v = "tf.Const"() {value = dense<2.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %a = "tf.MatMul"(%x, %u) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %b = "tf.MatMul"(%x, %v) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %y = "tf.Pack"(%a, %b) {axis = 0 : i64} : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<2x?x3xf32>
  return %y : tensor<2x?x3xf32>
}

// CHECK-LABEL: func.func @different_activations_stay_apart
// CHECK-COUNT-2: "tf._PackedMatMul"
func.func @different_activations_stay_apart(%x: tensor<?x2xf32>)
    -> (tensor<?x3xf32>, tensor<?x3xf32>) {
  %u = "tf.Const"() {value = dense<1.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %v = "tf.Const"() {value = dense<2.0> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %a = "tf.MatMul"(%x, %u) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %product = "tf.MatMul"(%x, %v) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %b = "tf.Relu"(%product) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %a, %b : tensor<?x3xf32>, tensor<?x3xf32>
}

// CHECK-LABEL: func.func @layers_with_work_enough_stay_apart
// CHECK-COUNT-2: "tf._PackedMatMul"
func.func @layers_with_work_enough_stay_apart(%x: tensor<32x64xf32>)
    -> (tensor<32x64xf32>, tensor<32x64xf32>) {
  %u = "tf.Const"() {value = dense<1.0> : tensor<64x64xf32>} : () -> tensor<64x64xf32>
  %v = "tf.Const"() {value = dense<2.0> : tensor<64x64xf32>} : () -> tensor<64x64xf32>
  %a = "tf.MatMul"(%x, %u) : (tensor<32x64xf32>, tensor<64x64xf32>) -> tensor<32x64xf32>
  %b = "tf.MatMul"(%x, %v) : (tensor<32x64xf32>, tensor<64x64xf32>) -> tensor<32x64xf32>
  return %a, %b : tensor<32x64xf32>, tensor<32x64xf32>
}
