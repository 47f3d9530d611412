// RUN: tenon-opt %s --tenon-infer-shapes --tenon-respell-arithmetic --tenon-fuse-elementwise | FileCheck %s

// CHECK-LABEL: func.func @normalization
// CHECK: "tf._Fused"(%arg0, %arg1)
// CHECK-SAME: body = ["Mean 0", "SquaredDifference 0 2", "Mean 3", "Rsqrt 4", "Sub 0 2", "Mul 6 5", "AddV2 7 1"], results = [8]
// CHECK-NEXT: return
func.func @normalization(%x: tensor<?x8xf32>, %bias: tensor<8xf32>) -> tensor<?x8xf32> {
  %last = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %mean = "tf.Mean"(%x, %last) {keep_dims = true} : (tensor<?x8xf32>, tensor<i32>) -> tensor<?x1xf32>
  %squares = "tf.SquaredDifference"(%x, %mean) : (tensor<?x8xf32>, tensor<?x1xf32>) -> tensor<?x8xf32>
  %variance = "tf.Mean"(%squares, %last) {keep_dims = true} : (tensor<?x8xf32>, tensor<i32>) -> tensor<?x1xf32>
  %scale = "tf.Rsqrt"(%variance) : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %centered = "tf.Sub"(%x, %mean) : (tensor<?x8xf32>, tensor<?x1xf32>) -> tensor<?x8xf32>
  %scaled = "tf.Mul"(%centered, %scale) : (tensor<?x8xf32>, tensor<?x1xf32>) -> tensor<?x8xf32>
  %y = "tf.BiasAdd"(%scaled, %bias) : (tensor<?x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: func.func @gates_with_two_results
// CHECK: "tf._Fused"(%arg0)
// CHECK-SAME: body = ["Slice 0 0 4", "Slice 0 4 4", "Sigmoid 1", "Mul 3 2"], results = [3, 4]
// CHECK-NEXT: return
func.func @gates_with_two_results(%x: tensor<?x8xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %parts:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<?x8xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>)
  %gate = "tf.Sigmoid"(%parts#0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = "tf.Mul"(%gate, %parts#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %gate, %y : tensor<?x4xf32>, tensor<?x4xf32>
}

// CHECK-LABEL: func.func @cube_into_concat
// CHECK: body = ["Square 0", "Mul 1 0", "Concat 0 2"]
func.func @cube_into_concat(%x: tensor<?x8xf32>) -> tensor<?x16xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %three = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %cube = "tf.Pow"(%x, %three) : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
  %y = "tf.ConcatV2"(%x, %cube, %axis) : (tensor<?x8xf32>, tensor<?x8xf32>, tensor<i32>) -> tensor<?x16xf32>
  return %y : tensor<?x16xf32>
}

// CHECK-LABEL: func.func @dot_product
// CHECK: body = ["Mul 0 1", "Sum 2"]
// CHECK-NEXT: "tf.Squeeze"
func.func @dot_product(%a: tensor<?x8xf32>, %b: tensor<?x8xf32>) -> tensor<?xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %terms = "tf.Mul"(%a, %b) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %y = "tf.Sum"(%terms, %axis) : (tensor<?x8xf32>, tensor<i32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// A fused op would compute the gate again for each of the 49 places.
// CHECK-LABEL: func.func @repeated_rows_are_not_fused
// CHECK-NOT: tf._Fused
func.func @repeated_rows_are_not_fused(%x: tensor<?x49x8xf32>, %s: tensor<?x1x8xf32>) -> tensor<?x49x8xf32> {
  %gate = "tf.Sigmoid"(%s) : (tensor<?x1x8xf32>) -> tensor<?x1x8xf32>
  %y = "tf.Mul"(%x, %gate) : (tensor<?x49x8xf32>, tensor<?x1x8xf32>) -> tensor<?x49x8xf32>
  return %y : tensor<?x49x8xf32>
}

// The product needs the first op's result, and the last op needs the product.
// CHECK-LABEL: func.func @a_cycle_is_not_made
// CHECK-NOT: tf._Fused
func.func @a_cycle_is_not_made(%x: tensor<?x8xf32>, %w: tensor<8x8xf32>) -> tensor<?x8xf32> {
  %a = "tf.Tanh"(%x) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %b = "tf.MatMul"(%a, %w) : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x8xf32>
  %y = "tf.Mul"(%a, %b) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: func.func @other_axes_and_types_are_not_fused
// CHECK-NOT: tf._Fused
func.func @other_axes_and_types_are_not_fused(%x: tensor<4x8xf32>, %d: tensor<8xf64>)
    -> (tensor<1x8xf32>, tensor<2x4xf32>, tensor<8xf64>) {
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %terms = "tf.Exp"(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32>
  %sum = "tf.Sum"(%terms, %first) {keep_dims = true} : (tensor<4x8xf32>, tensor<i32>) -> tensor<1x8xf32>
  %begin = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %size = "tf.Const"() {value = dense<[2, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %corner = "tf.Slice"(%x, %begin, %size) : (tensor<4x8xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x4xf32>
  %small = "tf.Tanh"(%corner) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %e = "tf.Exp"(%d) : (tensor<8xf64>) -> tensor<8xf64>
  %f = "tf.Tanh"(%e) : (tensor<8xf64>) -> tensor<8xf64>
  return %sum, %small, %f : tensor<1x8xf32>, tensor<2x4xf32>, tensor<8xf64>
}

// The product reads the first part before the op on the second comes.
// CHECK-LABEL: func.func @a_late_op_moves_up
// CHECK: body = ["Slice 0 0 4", "Slice 0 4 4", "Tanh 2", "Mul 3 1"]
// CHECK-NEXT: "tf.MatMul"
// CHECK-NEXT: return
func.func @a_late_op_moves_up(%x: tensor<?x8xf32>, %w: tensor<4x4xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %parts:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<?x8xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>)
  %a = "tf.Tanh"(%parts#0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %b = "tf.MatMul"(%a, %w) : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %c = "tf.Mul"(%parts#1, %two) : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x4xf32>
  return %b, %c : tensor<?x4xf32>, tensor<?x4xf32>
}

// CHECK-LABEL: func.func @parametric_relu
// CHECK: "tf._Fused"(%arg0,
// CHECK-SAME: "Minimum 0 1", "Mul 3 2", "Relu 0", "AddV2 4 5"
// CHECK: "tf.Select"
func.func @parametric_relu(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %slopes = "tf.Const"() {value = dense<[0.5, -2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %positive = "tf.Greater"(%x, %zero) : (tensor<?x2xf32>, tensor<f32>) -> tensor<?x2xi1>
  %0 = "tf.Mul"(%slopes, %x) : (tensor<2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %1 = "tf.Select"(%positive, %x, %0) : (tensor<?x2xi1>, tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  // This one chooses by another tensor's sign.
  %2 = "tf.Mul"(%slopes, %y) : (tensor<2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %3 = "tf.Select"(%positive, %y, %2) : (tensor<?x2xi1>, tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %1, %3 : tensor<?x2xf32>, tensor<?x2xf32>
}
