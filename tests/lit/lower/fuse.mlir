// RUN: tenon-opt %s --tf-mlrt-fuse | FileCheck %s

// CHECK: %[[BOTH:.+]]:2 = tf_mlrt.await_all %arg0, %arg1 : tensor<f32>, tensor<i32>
// CHECK-NEXT: mlrt.await_all_control %arg0, %arg1
// CHECK-NEXT: tf_mlrt.promise %arg2, %[[BOTH]]#1
// CHECK-NEXT: tf_mlrt.await %arg0
// CHECK-NEXT: mlrt.await_all_handle %arg3, %arg4
func.func @main(%f: !mlrt.future, %g: !mlrt.future, %p: !mlrt.promise, %h: !mlrt.async_handle, %k: !mlrt.async_handle) {
  %0 = tf_mlrt.await %f : tensor<f32>
  %1 = tf_mlrt.await %g : tensor<i32>
  mlrt.await_control %f
  mlrt.await_control %g
  tf_mlrt.promise %p, %1 : tensor<i32>
  %2 = tf_mlrt.await %f : tensor<f32>
  mlrt.await_handle %h
  mlrt.await_handle %k
  return
}
