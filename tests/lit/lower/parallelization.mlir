// RUN: tenon-opt %s --tf-mlrt-parallelization | FileCheck %s
// RUN: tenon-opt %s --tf-mlrt-parallelization=tfrt-cost-threshold=1 | FileCheck %s --check-prefix=EAGER

!big = tensor<256x256xf32>

// CHECK-LABEL: func.func private @heavy_stream_1(%arg0: tensor<256x256xf32>, %arg1: !mlrt.promise)
// CHECK-NEXT: %[[PRODUCT:.+]] = "tf.MatMul"(%arg0, %arg0)
// CHECK-NEXT: "tf_mlrt.tf_promise"(%arg1, %[[PRODUCT]])
// CHECK-LABEL: func.func @heavy
// CHECK-NEXT: %[[PROMISE:.+]], %[[FUTURE:.+]] = "tf_mlrt.allocate_futures"
// CHECK-NEXT: %[[HANDLE:.+]] = mlrt.async(%arg1, %[[PROMISE]]) {callee = @heavy_stream_1}
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg0)
// CHECK-NEXT: "tf_mlrt.tf_await"(%[[FUTURE]])
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: mlrt.await_handle %[[HANDLE]]
func.func @heavy(%a: !big, %b: !big) -> !big {
  %0 = "tf.MatMul"(%a, %a) : (!big, !big) -> !big
  %1 = "tf.MatMul"(%b, %b) : (!big, !big) -> !big
  %2 = "tf.AddV2"(%0, %1) : (!big, !big) -> !big
  return %2 : !big
}

// CHECK-NOT: lone_kernel_stream
// EAGER: mlrt.async{{.*}}@lone_kernel_stream_1
func.func @lone_kernel(%a: !big, %b: !big) -> (!big, !big) {
  %0 = "tf.Exp"(%a) : (!big) -> !big
  %1 = "tf.MatMul"(%0, %a) : (!big, !big) -> !big
  %2 = "tf.MatMul"(%0, %b) : (!big, !big) -> !big
  return %1, %2 : !big, !big
}

// CHECK-NOT: light_stream
// EAGER: mlrt.async{{.*}}@light_stream_1
func.func @light(%a: tensor<?x8xf32>) -> (tensor<?x8xf32>, tensor<?x8xf32>) {
  %0 = "tf.Exp"(%a) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  %1 = "tf.Neg"(%a) : (tensor<?x8xf32>) -> tensor<?x8xf32>
  return %0, %1 : tensor<?x8xf32>, tensor<?x8xf32>
}

// CHECK-LABEL: func.func private @effects_stream_1
// CHECK-NEXT: "tf.ReadVariableOp"
// CHECK-NEXT: "tf_mlrt.tf_promise"
// CHECK-NEXT: mlrt.promise_control
// CHECK-LABEL: func.func @effects
// CHECK: "tf.Exp"
// CHECK-NEXT: mlrt.await_control
// CHECK-NEXT: "tf.AssignVariableOp"
func.func @effects(%v: tensor<!tf_type.resource>, %x: tensor<4096xf32>) -> tensor<f32>
    attributes {tfrt.cost_threshold = 1 : i64} {
  %old = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  %0 = "tf.Exp"(%x) : (tensor<4096xf32>) -> tensor<4096xf32>
  "tf.AssignVariableOp"(%v, %0) : (tensor<!tf_type.resource>, tensor<4096xf32>) -> ()
  return %old : tensor<f32>
}
