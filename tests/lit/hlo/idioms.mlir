// RUN: tenon-opt %s --tenon-import --tenon-simplify --tenon-recognize-idioms | FileCheck %s
!x = tensor<2x3xf32>

// CHECK-LABEL: func.func @sigmoid
// CHECK-NEXT: "tf.Sigmoid"(%arg0)
func.func @sigmoid(%x: !x) -> !x {
  %ones = stablehlo.constant dense<1.0> : !x
  %0 = stablehlo.negate %x : !x
  %1 = stablehlo.exponential %0 : !x
  %2 = stablehlo.add %ones, %1 : !x
  %3 = stablehlo.divide %ones, %2 : !x
  return %3 : !x
}

// CHECK-LABEL: func.func @means
// CHECK: "tf.Mean"(%arg0, %{{.+}}) {keep_dims = true}
// CHECK-NOT: tf.Mean
// CHECK: "tf.RealDiv"
func.func @means(%x: !x, %y: !x) -> (!x, tensor<2xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<3.0> : tensor<2xf32>
  %not_the_count = stablehlo.constant dense<2.0> : tensor<2xf32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (!x, tensor<f32>) -> tensor<2xf32>
  %1 = stablehlo.divide %0, %count : tensor<2xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<2xf32>) -> !x
  %3 = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1] : (!x, tensor<f32>) -> tensor<2xf32>
  %4 = stablehlo.divide %3, %not_the_count : tensor<2xf32>
  return %2, %4 : !x, tensor<2xf32>
}

// Only the first takes whole rows.
// CHECK-LABEL: func.func @lookups
// CHECK: %[[CLAMPED:.+]] = "tf.ClipByValue"
// CHECK: "tf.GatherV2"(%arg0, %[[CLAMPED]],
// CHECK: "tf._HloGather"
func.func @lookups(%table: !x, %ids: tensor<?xi32>) -> (tensor<?x3xf32>, tensor<?x2xf32>) {
  %0 = "stablehlo.gather"(%table, %ids) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (!x, tensor<?xi32>) -> tensor<?x3xf32>
  %1 = "stablehlo.gather"(%table, %ids) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>} : (!x, tensor<?xi32>) -> tensor<?x2xf32>
  return %0, %1 : tensor<?x3xf32>, tensor<?x2xf32>
}
