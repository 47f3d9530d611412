// RUN: not tenon-opt %s --split-input-file --tenon-import 2>&1 | FileCheck %s

// CHECK: INVALID_ARGUMENT: {{.*}}"inner": it cannot be fetched, since it lies inside a conditional
func.func @main(%p: tensor<i1>) -> tensor<i1> {
  %0 = tf_executor.graph {
    %s:3 = tf_executor.Switch %p, %p : tensor<i1> loc("inner")
    tf_executor.fetch %s#1 : tensor<i1>
  }
  return %0 : tensor<i1>
}

// -----

// CHECK: UNIMPLEMENTED: {{.*}}Merge: {{.*}} its inputs are not one from each branch of a conditional
func.func @main(%p: tensor<i1>) -> tensor<i1> {
  %0 = tf_executor.graph {
    %s:3 = tf_executor.Switch %p, %p : tensor<i1>
    %m:3 = tf_executor.Merge %s#1, %p : tensor<i1>
    tf_executor.fetch %m#0 : tensor<i1>
  }
  return %0 : tensor<i1>
}

// -----

// CHECK: UNIMPLEMENTED: {{.*}}Exit: {{.*}} it does not follow the false side of a loop's Switch
func.func @main(%p: tensor<i1>) -> tensor<i1> {
  %0 = tf_executor.graph {
    %e:2 = tf_executor.Exit %p : tensor<i1>
    tf_executor.fetch %e#0 : tensor<i1>
  }
  return %0 : tensor<i1>
}

// -----

// CHECK: tf.Assign: operand 0 cannot be traced back to one variable
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %v = "tf.VariableV2"() : () -> tensor<f32>
  %0 = "tf.Assign"(%x, %v) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK: INVALID_ARGUMENT: {{.*}}tf.TensorArrayV3: cannot have 0 operands
func.func @main() -> tensor<f32> {
  %0:2 = "tf.TensorArrayV3"() : () -> (tensor<2x!tf_type.resource>, tensor<f32>)
  return %0#1 : tensor<f32>
}
