// RUN: tenon-opt %s --tf-mlrt-assign-op-key | FileCheck %s --check-prefix=KEYS
// RUN: tenon-opt %s --tf-mlrt-assign-op-key --tf-to-mlrt | tenon-opt | FileCheck %s --implicit-check-not=__op_key
// RUN: not tenon-opt %s --tf-to-mlrt 2>&1 | FileCheck %s --check-prefix=NO-KEY

// KEYS: "tf.Const"() {value
// KEYS-NEXT: "tf.MatMul"{{.*}} {__op_key = 0 : i32
// KEYS-NEXT: "tf.AddV2"{{.*}} {__op_key = 1 : i32}
// KEYS-NOT: __op_key
// NO-KEY: tf.MatMul: it has no op key

// CHECK: %[[W:.+]] = tf_mlrt.constop {value = dense<1.0
// CHECK-NEXT: %[[A:.+]] = tf_mlrt.executeop(%arg0, %[[W]]) {op = "MatMul", op_key = 0 : i32} {transpose_b = true} :
// CHECK-NEXT: %[[B:.+]] = tf_mlrt.executeop(%[[A]], %arg0) {op = "AddV2", op_key = 1 : i32} :
// CHECK-NEXT: %[[C:.+]] = mlrt.cond %arg1 @yes @no(%[[B]])
// CHECK-NEXT: %[[D:.+]] = mlrt.case %arg1 [@no, @yes](%[[C]])
// CHECK-NEXT: mlrt.call @yes(%[[D]])
!t = tensor<2x2xf32>
func.func @main(%x: !t, %i: tensor<i32>) -> !t {
  %w = "tf.Const"() {value = dense<1.0> : !t} : () -> !t
  %0 = "tf.MatMul"(%x, %w) <{transpose_b = true}> {device = ""} : (!t, !t) -> !t
  %1 = "tf.AddV2"(%0, %x) : (!t, !t) -> !t
  %2 = "tf.If"(%i, %1) {then_branch = @yes, else_branch = @no} : (tensor<i32>, !t) -> !t
  %3 = "tf.Case"(%i, %2) {branches = [@no, @yes]} : (tensor<i32>, !t) -> !t
  %4 = "tf.StatefulPartitionedCall"(%3) {f = @yes} : (!t) -> !t
  return %4 : !t
}
func.func private @yes(%x: !t) -> !t {
  return %x : !t
}
func.func private @no(%x: !t) -> !t {
  return %x : !t
}
