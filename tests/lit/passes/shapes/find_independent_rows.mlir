// RUN: tenon-opt %s --split-input-file --tenon-inline --tenon-simplify --tenon-find-independent-rows | FileCheck %s

// CHECK: func.func @embedding_and_dense_layer{{.*}}tf._rows_independent
func.func @embedding_and_dense_layer(%ids: tensor<?x3xi32>, %x: tensor<?x2xf32>) -> tensor<?x4xf32> {
  %table = "tf.Const"() {value = dense<1.0> : tensor<9x2xf32>} : () -> tensor<9x2xf32>
  %w = "tf.Const"() {value = dense<1.0> : tensor<8x4xf32>} : () -> tensor<8x4xf32>
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %flat = "tf.Const"() {value = dense<[-1, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
  %e = "tf.GatherV2"(%table, %ids, %0) : (tensor<9x2xf32>, tensor<?x3xi32>, tensor<i32>) -> tensor<*xf32>
  %f = "tf.Reshape"(%e, %flat) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %c = "tf.ConcatV2"(%f, %x, %1) : (tensor<*xf32>, tensor<?x2xf32>, tensor<i32>) -> tensor<*xf32>
  %p = "tf.MatMul"(%c, %w) : (tensor<*xf32>, tensor<8x4xf32>) -> tensor<*xf32>
  %y = "tf.Softmax"(%p) : (tensor<*xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: func.func @mean_over_the_batch
// CHECK-NOT: rows_independent
func.func @mean_over_the_batch(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %m = "tf.Mean"(%x, %0) : (tensor<?x2xf32>, tensor<i32>) -> tensor<2xf32>
  %y = "tf.Sub"(%x, %m) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @softmax_across_rows
// CHECK-NOT: rows_independent
func.func @softmax_across_rows(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = "tf.Softmax"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: func.func @reversed_rows
// CHECK-NOT: rows_independent
func.func @reversed_rows(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %back = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = "tf.StridedSlice"(%x, %0, %0, %back) {begin_mask = 1, end_mask = 1} : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: func.func @rows_broadcast_along_columns
// CHECK-NOT: rows_independent
func.func @rows_broadcast_along_columns(%x: tensor<?x2xf32>, %v: tensor<?xf32>) -> tensor<?x2xf32> {
  %y = "tf.AddV2"(%x, %v) : (tensor<?x2xf32>, tensor<?xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @scaled_by_the_number_of_rows
// CHECK-NOT: rows_independent
func.func @scaled_by_the_number_of_rows(%x: tensor<?xi32>) -> tensor<?xi32> {
  %n = "tf.Size"(%x) : (tensor<?xi32>) -> tensor<i32>
  %y = "tf.Mul"(%x, %n) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// CHECK-LABEL: func.func @rows_look_each_other_up
// CHECK-NOT: rows_independent
func.func @rows_look_each_other_up(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = "tf.Gather"(%x, %x) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// CHECK: func.func @bags_of_parsed_words{{.*}}tf._rows_independent
func.func @bags_of_parsed_words(%examples: tensor<?x!tf_type.string>) -> tensor<?x2xf32> {
  %table = "tf.Const"() {value = dense<1.0> : tensor<9x2xf32>} : () -> tensor<9x2xf32>
  %found = "tf._FindFeatures"(%examples) {keys = ["w"], types = [!tf_type.string]} : (tensor<?x!tf_type.string>) -> tensor<?x1x!tf_type.string>
  %y = "tf._HashedFeatureBag"(%table, %found) {num_buckets = 9} : (tensor<9x2xf32>, tensor<?x1x!tf_type.string>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @bags_of_the_batch_itself
// CHECK-NOT: rows_independent
func.func @bags_of_the_batch_itself(%x: tensor<?x2xf32>, %ids: tensor<?x3xi32>) -> tensor<?x2xf32> {
  %y = "tf._DenseBag"(%x, %ids) : (tensor<?x2xf32>, tensor<?x3xi32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @one_random_draw_for_all_rows
// CHECK-NOT: rows_independent
func.func @one_random_draw_for_all_rows(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%two) : (tensor<1xi32>) -> tensor<2xf32>
  %y = "tf.AddV2"(%x, %noise) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// CHECK-LABEL: func.func @rows_stacked_on_columns
// CHECK-NOT: rows_independent
func.func @rows_stacked_on_columns(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %axes = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %columns = "tf.Transpose"(%x, %axes) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %both = "tf.Pack"(%x, %columns) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<2x?x?xf32>
  %y = "tf.Sum"(%both, %first) : (tensor<2x?x?xf32>, tensor<i32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
