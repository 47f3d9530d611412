// What would crash or hang MLIR, or the steps that trust it, is refused first.
// RUN: not tenon compile %s -o %t --section 1 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not tenon compile %s -o %t --section 2 2>&1 | FileCheck %s --check-prefix=RESULT
// RUN: not tenon compile %s -o %t --section 3 2>&1 | FileCheck %s --check-prefix=CYCLE
// RUN: not tenon compile %s -o %t --section 4 2>&1 | FileCheck %s --check-prefix=BLOB
// RUN: not tenon compile %s -o %t --section 5 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: not tenon compile %s -o %t --section 6 2>&1 | FileCheck %s --check-prefix=LIST
// RUN: tenon compile %s -o %t --section 7
// RUN: not tenon compile %s -o %t --section 8 2>&1 | FileCheck %s --check-prefix=NESTED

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

// -----

// BLOB: INVALID_ARGUMENT: {{.*}}a resource's alignment is 0, but must be from 1 to 65536
func.func @main() {
  return
}
{-# dialect_resources: {builtin: {weights: "0x00000000AA"}} #-}

// -----

// VECTOR: INVALID_ARGUMENT: {{.*}}tf.Const: the value is not a valid tensor
func.func @main() -> tensor<2xi32> {
  %0 = "tf.Const"() {value = dense<1> : vector<2xi32>} : () -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

// LIST: INVALID_ARGUMENT: {{.*}}attribute squeeze_dims is of the wrong kind
func.func @main(%x: tensor<1xf32>) -> tensor<f32> {
  %0 = "tf.Squeeze"(%x) {squeeze_dims = dense<0> : tensor<4611686018427387904x2xi64>}
      : (tensor<1xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// A size's name that is out of range counts as none.
!named = tensor<?xf32, #tf_type.names<9223372036854775807>>
func.func @main(%x: !named) -> !named {
  return %x : !named
}

// -----

// NESTED: INVALID_ARGUMENT: {{.*}}func.func: it cannot be inside tf.CaseRegion
func.func @main(%x: tensor<i32>) {
  "tf.CaseRegion"(%x) ({
    func.func private @inner()
    "tf.Yield"() : () -> ()
  }) : (tensor<i32>) -> ()
  return
}
