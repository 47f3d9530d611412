// RUN: not tenon compile %s -o %t --section 1 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE
// RUN: not tenon compile %s -o %t --section 2 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not tenon compile %s -o %t --section 3 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: not tenon compile %s -o %t --section 4 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: not tenon compile %s -o %t --section 5 2>&1 | FileCheck %s --check-prefix=LACKING
// RUN: tenon compile %s -o %t --section 5 --function fine
// RUN: not tenon compile %s -o %t --section 6 2>&1 | FileCheck %s --check-prefix=SECTION
// SECTION: INVALID_ARGUMENT: {{.*}} has no section 6: its sections are 0 to 5

// -----

// ATTRIBUTE: INVALID_ARGUMENT: node "dense/BiasAdd": tf.BiasAdd: attribute data_format: "HWNC" is not one of
func.func @main(%x: tensor<1x2xf32>, %b: tensor<2xf32>) -> tensor<1x2xf32> {
  %0 = "tf.BiasAdd"(%x, %b) {data_format = "HWNC"} : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32> loc(fused["BiasAdd:", "dense/BiasAdd@f"])
  return %0 : tensor<1x2xf32>
}

// -----

func.func @main(%x: tensor<i32>) -> tensor<i32> {
  // CALL: INVALID_ARGUMENT: {{.*}}errors.mlir:[[@LINE+1]]:8: tf.PartitionedCall: @callee takes (float32) instead of (int32)
  %0 = "tf.LegacyCall"(%x) {f = @callee} : (tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}
func.func private @callee(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}

// -----

func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %0 = "tf.CaseRegion"(%x) ({
    // ORDER: INVALID_ARGUMENT: {{.*}}errors.mlir:[[@LINE+1]]:10: tf.Neg: an operand is defined after it
    %1 = "tf.Neg"(%2) : (tensor<i32>) -> tensor<i32>
    %2 = "tf.Neg"(%1) : (tensor<i32>) -> tensor<i32>
    "tf.Yield"(%2) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %0 = tf_executor.graph {
    // SYNTAX: UNIMPLEMENTED: {{.*}}errors.mlir:[[@LINE+1]]:{{.*}} tf_executor.Fork is unsupported
    %no, %yes, %done = tf_executor.Fork %x, %p : tensor<f32>
    tf_executor.fetch %yes : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

// LACKING: UNIMPLEMENTED:
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // LACKING-NEXT: tf.Frobnicate at {{.*}}errors.mlir:[[@LINE+1]]:8, {{.*}}errors.mlir:[[@LINE+2]]:8
  %0 = "tf.Frobnicate"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Frobnicate"(%0) : (tensor<f32>) -> tensor<f32>
  // LACKING-NEXT: the type tensor<i4> at {{.*}}errors.mlir:[[@LINE+1]]:8
  %2 = "tf.Cast"(%1) : (tensor<f32>) -> tensor<i4>
  return %1 : tensor<f32>
}
func.func @fine(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
