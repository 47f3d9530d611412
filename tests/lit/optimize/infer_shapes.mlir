// RUN: tenon-opt %s --tenon-infer-shapes | FileCheck %s

// CHECK-LABEL: func.func @sizes_travel_as_values
// CHECK: "tf.Fill"{{.*}} -> tensor<7x?xf32, #tf_type.names<0>>
func.func @sizes_travel_as_values(%x: tensor<?x4xf32>, %fill: tensor<f32>) -> tensor<*xf32> {
  %seven = arith.constant dense<7> : tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x4xf32>) -> tensor<*xi32>
  %sizes:2 = "tf.Unpack"(%shape) : (tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %new = "tf.Pack"(%seven, %sizes#0) : (tensor<i32>, tensor<*xi32>) -> tensor<*xi32>
  %0 = "tf.Fill"(%new, %fill) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: func.func @declared_types_are_not_trusted
// CHECK: "tf.Shape"(%arg0)
func.func @declared_types_are_not_trusted(%x: tensor<?xf32>) -> tensor<1xi32> {
  %0 = "tf.Neg"(%x) : (tensor<?xf32>) -> tensor<3xf32>
  %1 = "tf.Shape"(%0) : (tensor<3xf32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

// CHECK-LABEL: func.func @a_loop_keeps_only_steady_sizes
// CHECK: }) : {{.*}} -> tensor<?x?x4xf32, #tf_type.names<0, {{[1-9]}}>>
func.func @a_loop_keeps_only_steady_sizes(%x: tensor<?x1x4xf32>, %more: tensor<i1>) -> tensor<*xf32> {
  %axis = arith.constant dense<1> : tensor<i32>
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%cache: tensor<*xf32>):
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%cache: tensor<*xf32>):
    %1 = "tf.ConcatV2"(%cache, %x, %axis) : (tensor<*xf32>, tensor<?x1x4xf32>, tensor<i32>) -> tensor<*xf32>
    "tf.Yield"(%1) : (tensor<*xf32>) -> ()
  }) : (tensor<?x1x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// Either input may be the one of size 1.
// CHECK-LABEL: func.func @broadcast_sizes
// CHECK: "tf.AddV2"{{.*}} -> tensor<?xf32, #tf_type.names<2>>
// CHECK: "tf.Mul"{{.*}} -> tensor<?xf32, #tf_type.names<2>>
func.func @broadcast_sizes(%x: tensor<?xf32>, %mask: tensor<?xf32>) -> tensor<*xf32> {
  %0 = "tf.AddV2"(%x, %mask) : (tensor<?xf32>, tensor<?xf32>) -> tensor<*xf32>
  %1 = "tf.Mul"(%0, %mask) : (tensor<*xf32>, tensor<?xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: func.func @a_failing_rule_is_left_to_run_time
// CHECK: "tf.AddV2"{{.*}} -> tensor<*xf32>
func.func @a_failing_rule_is_left_to_run_time(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.AddV2"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
