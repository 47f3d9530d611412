// RUN: not tenon compile %s --section 0 -o %t.tnb 2>&1 | FileCheck %s --check-prefix MISSING
// RUN: not tenon compile %s --section 1 -o %t.tnb 2>&1 | FileCheck %s --check-prefix ABSENT
// RUN: not tenon compile %s --section 2 -o %t.tnb 2>&1 | FileCheck %s --check-prefix ATTRIBUTE
// RUN: not tenon compile %s --section 3 -o %t.tnb 2>&1 | FileCheck %s --check-prefix ARITY
// RUN: not tenon compile %s --section 4 -o %t.tnb 2>&1 | FileCheck %s --check-prefix AXES

// MISSING: UNIMPLEMENTED
// MISSING-NEXT: tf.NoSuchOp at
// MISSING-NEXT: tfl.add with the activation SIGN_BIT at
// MISSING-NEXT: tfl.custom "Mystery" at
// MISSING-NEXT: tfl.svdf at
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = "tfl.custom"(%x) <{custom_code = "Mystery", custom_option = #tfl<const_bytes : "0x">}> : (tensor<2xf32>) -> tensor<2xf32>
  %b = "tfl.svdf"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %c = tfl.add %b, %b {fused_activation_function = "SIGN_BIT"} : tensor<2xf32>
  %d = "tf.NoSuchOp"(%c) : (tensor<2xf32>) -> tensor<2xf32>
  return %d : tensor<2xf32>
}

// -----

// ABSENT: INVALID_ARGUMENT: {{.*}}tfl.fully_connected{{.*}}operand 1 must have a value
func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %n = "tfl.no_value"() <{value}> : () -> none
  %y = "tfl.fully_connected"(%x, %n, %n) : (tensor<1x2xf32>, none, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// ATTRIBUTE: INVALID_ARGUMENT: {{.*}}attribute axis must be an integer
func.func @main(%x: tensor<2xf32>) -> tensor<4xf32> {
  %y = "tfl.concatenation"(%x, %x) <{axis = "last"}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// ARITY: INVALID_ARGUMENT: {{.*}}tfl.lstm{{.*}}cannot have 2 operands
func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %y = "tfl.lstm"(%x, %x) : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// AXES: INVALID_ARGUMENT: {{.*}}dimension_numbers must name each of 3 axes once
func.func @main(%x: tensor<1x1x1xf32>, %w: tensor<1x1x1xi8>, %scale: tensor<f32>, %zero: tensor<i32>) -> tensor<*xf32> {
  %y = "tf.UniformQuantizedConvolutionHybrid"(%x, %w, %scale, %zero) {padding = "SAME", dimension_numbers = "\10\07\1A\01\01"}
      : (tensor<1x1x1xf32>, tensor<1x1x1xi8>, tensor<f32>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
