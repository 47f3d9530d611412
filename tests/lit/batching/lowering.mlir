// RUN: tenon compile %s --emit=tf_mlrt -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tenon run %t.mlir --input 'input_0=[1, 2, 3]' --input input_1=10 | FileCheck %s --check-prefix=ANSWER
// RUN: sed 's/max_batch_size = 4/max_batch_size = -4/' %s > %t.bad.mlir
// RUN: not tenon compile %t.bad.mlir -o %t.tnb 2>&1 | FileCheck %s --check-prefix=INVALID

// Inlining copies the op, but both copies name one queue and one function, so they share batches.
// CHECK: %[[FIRST:.+]] = tf_mlrt.batch_function(
// CHECK-SAME: _has_side_effects = false, _num_batched = 1 : i64, _rows_independent = true
// CHECK-SAME: f = [[BODY:@[^,]+]],
// CHECK-SAME: shared_name = [[NAME:"[^"]+"]]
// CHECK-SAME: -> !mlrt.future
// CHECK: tf_mlrt.await %[[FIRST]]
// CHECK: tf_mlrt.batch_function({{.*}}f = [[BODY]],{{.*}}shared_name = [[NAME]]
// ANSWER: 21, 22, 23
// INVALID: INVALID_ARGUMENT: {{.*}}max_batch_size must be from 1
func.func @main(%x: tensor<?xi32>, %k: tensor<i32>) -> tensor<?xi32> {
  %y = func.call @batched(%x, %k) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  %z = func.call @batched(%y, %k) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %z : tensor<?xi32>
}

func.func private @batched(%x: tensor<?xi32>, %k: tensor<i32>) -> tensor<?xi32> {
  %y = "tf.BatchFunction"(%x, %k) {f = @body, num_batch_threads = 1, max_batch_size = 4, batch_timeout_micros = 10, operandSegmentSizes = array<i32: 1, 1>} : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

func.func private @body(%x: tensor<?xi32>, %k: tensor<i32>) -> tensor<?xi32> {
  %y = "tf.AddV2"(%x, %k) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
