// RUN: tenon-opt %s --split-input-file --tenon-import | FileCheck %s

// CHECK: initializers = [@initialize_variables]
// CHECK: func.func private @initialize_variables
// CHECK: dense<2.0
// CHECK: "tf.AssignVariableOp"
// CHECK: func.func @f(%arg0: tensor<f32> {tf_saved_model.index_path = ["0.x"]})
// CHECK-SAME: tf_saved_model.index_path = ["y"]
// CHECK-SAME: tf_saved_model.exported_names = ["serve"]
// CHECK: "tf.VarHandleOp"() {shared_name = "scale"}
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "scale", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%scale: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @scale},
               %x: tensor<f32> {tf_saved_model.index_path = [0, "x"]})
      -> (tensor<f32> {tf_saved_model.index_path = ["y"]}) attributes {tf_saved_model.exported_names = ["serve"]} {
    %0 = "tf.ReadVariableOp"(%scale) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    return %0 : tensor<f32>
  }
}

// -----

// CHECK-LABEL: func.func @repeated_names
// CHECK-SAME: ["a"]{{.*}}["a_1"]{{.*}}["input_2"]{{.*}}["output_0"]
func.func @repeated_names(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>) -> tensor<f32>
    attributes {tf.entry_function = {inputs = "a,a", outputs = ""}} {
  return %a : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @resource_argument(%arg0: tensor<2xf32> {tf_saved_model.index_path = ["input_0"]}
// CHECK-SAME: -> (tensor<*xf32> {tf_saved_model.index_path = ["input_0"]})
// CHECK-NEXT: %[[VARIABLE:.+]] = "tf.VarHandleOp"
// CHECK-NEXT: "tf.AssignVariableOp"(%[[VARIABLE]], %arg0)
// CHECK-NEXT: "tf.AssignAddVariableOp"(%[[VARIABLE]], %arg1)
// CHECK-NEXT: %[[LAST:.+]] = "tf.ReadVariableOp"(%[[VARIABLE]])
// CHECK-NEXT: return %[[LAST]]
func.func @resource_argument(%v: tensor<!tf_type.resource<tensor<2xf32>>>, %x: tensor<2xf32>) {
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<2xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: func.func @unnamed_variables
// CHECK: shared_name = "_unnamed_0"
// CHECK: shared_name = "_unnamed_1"
func.func @unnamed_variables() {
  %0 = "tf.VarHandleOp"() {shared_name = ""} : () -> tensor<!tf_type.resource>
  %1 = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
  return
}
