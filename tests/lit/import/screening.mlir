// What would crash or hang MLIR, or the steps that trust it, is refused first.
// RUN: not tenon compile %s -o %t --section 1 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not tenon compile %s -o %t --section 2 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not tenon compile %s -o %t --section 3 2>&1 | FileCheck %s --check-prefix=CYCLE

// -----

// CAST: INVALID_ARGUMENT: {{.*}}arith.extsi: it needs tensors of known rank
func.func @main(%x: tensor<*xi8>) -> tensor<*xi32> {
  %0 = arith.extsi %x : tensor<*xi8> to tensor<*xi32>
  return %0 : tensor<*xi32>
}

// -----

// RESULT: INVALID_ARGUMENT: {{.*}}%x#4294967295 needs more results than the text can define
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  return %x #4294967295 : tensor<f32>
}

// -----

// CYCLE: INVALID_ARGUMENT: {{.*}}tf_device.return: an operand is defined after it
func.func @main(%x: tensor<i32>) {
  "tf.CaseRegion"(%x) ({
    %0 = "tf_device.launch"() ({
      "tf_device.return"(%0) : (tensor<i32>) -> ()
    }) : () -> tensor<i32>
    "tf.Yield"() : () -> ()
  }) : (tensor<i32>) -> ()
  return
}
