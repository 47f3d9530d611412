// RUN: tenon-opt %s --tenon-infer-shapes --tenon-widen-columns | FileCheck %s

// CHECK-LABEL: func.func @one_transform
// CHECK: %[[MEANS:.+]] = "tf.Const"{{.*}}dense<[1.000000e+00, 2.000000e+00, 1.000000e+00]>
// CHECK: %[[WIDE:.+]] = "tf.Sub"(%arg0, %[[MEANS]])
// CHECK: "tf.ConcatV2"(%[[WIDE]], %arg1, %{{[^,]*}})
func.func @one_transform(%x: tensor<?x3xf32>, %other: tensor<?x32xf32>) -> tensor<?x35xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %c:3 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<?x3xf32>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>)
  %0 = "tf.Sub"(%c#0, %one) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %1 = "tf.Sub"(%c#1, %two) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %2 = "tf.Sub"(%c#2, %one) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %y = "tf.ConcatV2"(%0, %1, %2, %other, %axis) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x32xf32>, tensor<i32>) -> tensor<?x35xf32>
  return %y : tensor<?x35xf32>
}

// CHECK-LABEL: func.func @stacked_columns_with_one_exception
// CHECK: %[[TAKEN:.+]] = "tf.Const"{{.*}}dense<[0, 2, 3]>
// CHECK: %[[COLUMNS:.+]] = "tf.GatherV2"(%arg0, %[[TAKEN]],
// CHECK: %[[WIDE:.+]] = "tf.Abs"(%[[COLUMNS]])
// CHECK: %[[BOTH:.+]] = "tf.ConcatV2"(%[[WIDE]],
// CHECK: %[[ORDER:.+]] = "tf.Const"{{.*}}dense<[0, 3, 1, 2]>
// CHECK: "tf.GatherV2"(%[[BOTH]], %[[ORDER]],
func.func @stacked_columns_with_one_exception(%x: tensor<?x4xi64>) -> tensor<?x4xi64> {
  %c:4 = "tf.Unpack"(%x) {axis = 1} : (tensor<?x4xi64>) -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>, tensor<?xi64>)
  %0 = "tf.Abs"(%c#0) : (tensor<?xi64>) -> tensor<?xi64>
  %2 = "tf.Abs"(%c#2) : (tensor<?xi64>) -> tensor<?xi64>
  %3 = "tf.Abs"(%c#3) : (tensor<?xi64>) -> tensor<?xi64>
  %y = "tf.Pack"(%0, %c#1, %2, %3) {axis = 1} : (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>, tensor<?xi64>) -> tensor<?x4xi64>
  return %y : tensor<?x4xi64>
}

// The caller reads one of the three, which leaves too few.
// CHECK-LABEL: func.func @a_shared_result_is_not_computed_twice
// CHECK-COUNT-3: "tf.Exp"(%arg
func.func @a_shared_result_is_not_computed_twice(%a: tensor<?x1xf32>, %b: tensor<?x1xf32>, %c: tensor<?x1xf32>)
    -> (tensor<?x3xf32>, tensor<?x1xf32>) {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Exp"(%a) : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %1 = "tf.Exp"(%b) : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %2 = "tf.Exp"(%c) : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %y = "tf.ConcatV2"(%0, %1, %2, %axis) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<i32>) -> tensor<?x3xf32>
  return %y, %0 : tensor<?x3xf32>, tensor<?x1xf32>
}

// CHECK-LABEL: func.func @an_operand_that_broadcasts_is_not_joined
// CHECK-COUNT-3: "tf.Mul"(%arg
func.func @an_operand_that_broadcasts_is_not_joined(%a: tensor<4x2xf32>, %b: tensor<4x2xf32>, %c: tensor<4x2xf32>, %s: tensor<4x1xf32>)
    -> tensor<4x6xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Mul"(%a, %s) : (tensor<4x2xf32>, tensor<4x1xf32>) -> tensor<4x2xf32>
  %1 = "tf.Mul"(%b, %s) : (tensor<4x2xf32>, tensor<4x1xf32>) -> tensor<4x2xf32>
  %2 = "tf.Mul"(%c, %s) : (tensor<4x2xf32>, tensor<4x1xf32>) -> tensor<4x2xf32>
  %y = "tf.ConcatV2"(%0, %1, %2, %axis) : (tensor<4x2xf32>, tensor<4x2xf32>, tensor<4x2xf32>, tensor<i32>) -> tensor<4x6xf32>
  return %y : tensor<4x6xf32>
}
