// RUN: tenon-opt %s --tenon-import | FileCheck %s

// CHECK-LABEL: func.func @broadcasts_vanish
// CHECK-NOT: tf.BroadcastTo
// CHECK: "tf.ExpandDims"(%arg1,
// CHECK-NOT: tf.BroadcastTo
// CHECK: "tf.Relu"
// CHECK-NEXT: return
func.func @broadcasts_vanish(%x: tensor<2x3xf32>, %rows: tensor<2xf32>) -> tensor<2x3xf32> {
  %zeros = mhlo.constant dense<0.0> : tensor<2x3xf32>
  %0 = "mhlo.broadcast_in_dim"(%rows) {broadcast_dimensions = dense<0> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<2x3xf32>
  %1 = mhlo.add %x, %0 : tensor<2x3xf32>
  %2 = mhlo.maximum %zeros, %1 : tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// With no operand of the whole shape, one broadcast has to stay.
// CHECK-LABEL: func.func @broadcast_moves_last
// CHECK: %[[EXP:.+]] = "tf.Exp"(%arg0)
// CHECK: "tf.BroadcastTo"(%[[EXP]],
func.func @broadcast_moves_last(%x: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.broadcast %x, sizes = [2] : (tensor<3xf32>) -> tensor<2x3xf32>
  %1 = stablehlo.exponential %0 : tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @bytes_are_not_widened
// CHECK-NEXT: "tf.BatchMatMulV3"(%arg0, %arg1) : (tensor<2x3xi8>, tensor<3x4xi8>) -> tensor<2x4xi32>
func.func @bytes_are_not_widened(%a: tensor<2x3xi8>, %b: tensor<3x4xi8>) -> tensor<2x4xi32> {
  %0 = "tf.XlaDotV2"(%a, %b) {dimension_numbers = "\0A\01\01\12\01\00"} : (tensor<2x3xi8>, tensor<3x4xi8>) -> tensor<2x4xi32>
  return %0 : tensor<2x4xi32>
}

// CHECK-LABEL: func.func @tuples_and_tokens(
// CHECK-NEXT: return %arg1, %arg0 : tensor<i32>, tensor<f32>
func.func @tuples_and_tokens(%pair: tuple<tensor<f32>, tuple<tensor<i32>>>, %token: !stablehlo.token)
    -> (tuple<tuple<tensor<i32>>, tensor<f32>>, !stablehlo.token) {
  %0 = stablehlo.get_tuple_element %pair[0] : (tuple<tensor<f32>, tuple<tensor<i32>>>) -> tensor<f32>
  %1 = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<f32>, tuple<tensor<i32>>>) -> tuple<tensor<i32>>
  %2 = stablehlo.tuple %1, %0 : tuple<tuple<tensor<i32>>, tensor<f32>>
  %3 = stablehlo.after_all %token : !stablehlo.token
  stablehlo.return %2, %3 : tuple<tuple<tensor<i32>>, tensor<f32>>, !stablehlo.token
}

// CHECK-LABEL: func.func @argmax
// CHECK-NOT: tf.WhileRegion
// CHECK: "tf.ArgMax"(%arg0,
func.func @argmax(%x: tensor<5xf32>) -> tensor<i32> {
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %first = stablehlo.constant dense<0> : tensor<i32>
  %places = stablehlo.iota dim = 0 : tensor<5xi32>
  %0:2 = stablehlo.reduce(%x init: %least), (%places init: %first) across dimensions = [0]
      : (tensor<5xf32>, tensor<5xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
  reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %1 = stablehlo.compare GT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %2 = stablehlo.compare NE, %a, %a, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %wins = stablehlo.or %1, %2 : tensor<i1>
    %3 = stablehlo.compare EQ, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.compare LT, %i, %j, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %5 = stablehlo.and %3, %4 : tensor<i1>
    %6 = stablehlo.or %wins, %5 : tensor<i1>
    %7 = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
    %8 = stablehlo.select %6, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %7, %8 : tensor<f32>, tensor<i32>
  }
  return %0#1 : tensor<i32>
}

// CHECK-LABEL: func.func @two_keys
// CHECK-NOT: tf.WhileRegion
// CHECK-COUNT-2: "tf._HloSort"
func.func @two_keys(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.XlaVariadicSort"(%x, %y, %axis) {comparator = @lexicographic} : (tensor<?xi32>, tensor<?xi32>, tensor<i32>) -> (tensor<?xi32>, tensor<?xi32>)
  return %0#1 : tensor<?xi32>
}
func.func private @lexicographic(%a: tensor<i32>, %b: tensor<i32>, %c: tensor<i32>, %d: tensor<i32>) -> tensor<i1> {
  %0 = "tf.Less"(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1 = "tf.Equal"(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %2 = "tf.Greater"(%c, %d) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %3 = "tf.LogicalAnd"(%1, %2) : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %4 = "tf.LogicalOr"(%0, %3) : (tensor<i1>, tensor<i1>) -> tensor<i1>
  return %4 : tensor<i1>
}
