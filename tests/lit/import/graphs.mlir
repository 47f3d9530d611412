// RUN: tenon-opt %s --allow-unregistered-dialect --tenon-import | FileCheck %s --implicit-check-not=tf_executor

// An island that the fetch does not reach is dropped, though Tenon lacks its op.
// CHECK-LABEL: func.func @reachable_islands
// CHECK-NEXT: "tf.Assert"(%arg1, %arg0) {summarize = 2 : i64}
// CHECK-NEXT: %[[NEG:.+]] = "tf.Neg"(%arg0) :
// CHECK-NEXT: %[[ABS:.+]] = "tf.Abs"(%[[NEG]])
// CHECK-NEXT: return %[[ABS]]
func.func @reachable_islands(%x: tensor<f32>, %ok: tensor<i1>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %unused, %c0 = tf_executor.island wraps "tf.Frobnicate"(%x) : (tensor<f32>) -> tensor<f32>
    %c1 = tf_executor.island wraps "tf.Assert"(%ok, %x) <{summarize = 2 : i64}> {device = ""} : (tensor<i1>, tensor<f32>) -> ()
    %c2 = tf_executor.island(%c1) wraps "tf.NoOp"() : () -> ()
    %both:2 = tf_executor.island(%c2) {
      %1 = "tf.Neg"(%x) {T = f32, other.note = #other.thing<1>} : (tensor<f32>) -> tensor<f32>
      %2 = "tf.Abs"(%1) : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %2 : tensor<f32>
    }
    %c3 = tf_executor.island wraps "tf.Assert"(%ok, %x) : (tensor<i1>, tensor<f32>) -> ()
    %c4 = tf_executor.ControlTrigger %c2
    tf_executor.fetch %both#0, %c4 : tensor<f32>, !tf_executor.control
  }
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @empty_graph
// CHECK-NEXT: return
func.func @empty_graph() {
  tf_executor.graph {
  }
  return
}

// CHECK-LABEL: func.func @device_region
// CHECK-NEXT: %[[NEG:.+]] = "tf.Neg"
// CHECK-NEXT: return %[[NEG]]
func.func @device_region(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf_device.launch"() <{device = "CPU:0"}> ({
    %1 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    "tf_device.return"(%1) : (tensor<f32>) -> ()
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}
