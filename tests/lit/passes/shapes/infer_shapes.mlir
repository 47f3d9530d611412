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

// CHECK-LABEL: func.func @a_variable_has_what_its_assignments_share
// CHECK: "tf.ReadVariableOp"{{.*}} -> tensor<?x4xf32
func.func @a_variable_has_what_its_assignments_share(%x: tensor<2x4xf32>, %y: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<2x4xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<2x4xf32>
  "tf.AssignVariableOp"(%v, %y) : (tensor<!tf_type.resource>, tensor<3x4xf32>) -> ()
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @a_handle_that_is_passed_on_proves_nothing
// CHECK: "tf.ReadVariableOp"{{.*}} -> tensor<*xf32>
func.func @a_handle_that_is_passed_on_proves_nothing(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<2xf32> {
  %v = "tf.VarHandleOp"() {shared_name = "w"} : () -> tensor<!tf_type.resource>
  %alias = "tf.Identity"(%v) : (tensor<!tf_type.resource>) -> tensor<!tf_type.resource>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  "tf.AssignVariableOp"(%alias, %y) : (tensor<!tf_type.resource>, tensor<3xf32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @a_filled_list_has_its_items_shape
// CHECK: "tf.TensorListStack"{{.*}} -> tensor<5x?xf32, #tf_type.names<0>>
!int = tensor<i32>
!list = tensor<!tf_type.variant>
func.func @a_filled_list_has_its_items_shape(%x: tensor<?xf32>) -> tensor<*xf32> {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %five = arith.constant dense<5> : !int
  %any = arith.constant dense<-1> : !int
  %empty = "tf.TensorListReserve"(%any, %five) : (!int, !int) -> !list
  %0:2 = "tf.WhileRegion"(%zero, %empty) ({
  ^bb0(%i: !int, %list: !list):
    %1 = "tf.Less"(%i, %five) : (!int, !int) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !int, %list: !list):
    %1 = "tf.TensorListSetItem"(%list, %i, %x) : (!list, !int, tensor<?xf32>) -> !list
    %2 = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
    "tf.Yield"(%2, %1) : (!int, !list) -> ()
  }) : (!int, !list) -> (!int, !list)
  %all = "tf.TensorListStack"(%0#1, %any) {num_elements = 5} : (!list, !int) -> tensor<*xf32>
  return %all : tensor<*xf32>
}

// The second size wraps around to a negative number, which must not pass for the name of a size.
// CHECK-LABEL: func.func @a_cast_makes_no_names
// CHECK: %[[FILLED:.+]] = "tf.Fill"
// CHECK: "tf.Shape"(%[[FILLED]])
func.func @a_cast_makes_no_names(%x: tensor<?xf32>, %one: tensor<f32>) -> tensor<2xi32> {
  %large = arith.constant dense<4294067296> : tensor<1xi64>
  %axis = arith.constant dense<0> : tensor<i32>
  %0 = "tf.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %1 = "tf.ConcatV2"(%0, %large, %axis) : (tensor<1xi64>, tensor<1xi64>, tensor<i32>) -> tensor<2xi64>
  %2 = "tf.Cast"(%1) : (tensor<2xi64>) -> tensor<2xi32>
  %3 = "tf.Fill"(%2, %one) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  %4 = "tf.Shape"(%3) : (tensor<*xf32>) -> tensor<2xi32>
  return %4 : tensor<2xi32>
}

// Each round of inference finds one more value that changes. Nested, such loops would take for ever.
// CHECK-LABEL: func.func @a_loop_that_settles_slowly_gets_no_shapes
// CHECK: return {{.*}} : tensor<*xf32>
!t = tensor<*xf32>
func.func @a_loop_that_settles_slowly_gets_no_shapes(%x: tensor<2xf32>, %y: tensor<3xf32>, %go: tensor<i1>) -> !t {
  %0 = "tf.Identity"(%x) : (tensor<2xf32>) -> !t
  %1:11 = "tf.WhileRegion"(%0, %0, %0, %0, %0, %0, %0, %0, %0, %0, %0) ({
  ^bb0(%a: !t, %b: !t, %c: !t, %d: !t, %e: !t, %f: !t, %g: !t, %h: !t, %i: !t, %j: !t, %k: !t):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !t, %b: !t, %c: !t, %d: !t, %e: !t, %f: !t, %g: !t, %h: !t, %i: !t, %j: !t, %k: !t):
    "tf.Yield"(%y, %a, %b, %c, %d, %e, %f, %g, %h, %i, %j)
        : (tensor<3xf32>, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) -> ()
  }) : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
  return %1#10 : !t
}
