// RUN: tenon run %s --section 0 --input 'input_0=[1, 2, 3]' | FileCheck %s
// RUN: not tenon compile %s --section 1 -o %t.tnb 2>&1 | FileCheck %s --check-prefix DAMAGED

// CHECK: [0.0, 1.0, 3.0]
// CHECK: [0, 1, 2]
// CHECK: [6.0, 5.0, 3.0]
func.func @main(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xi32>, tensor<3xf32>) {
  %axis = arith.constant dense<0> : tensor<i32>
  // {exclusive: true, unread: {a: 1}}
  %flag = "tfl.custom"(%x, %axis) <{custom_code = "Cumsum", custom_option = #tfl<const_bytes : "0x6578636c757369766500756e7265616400610001030101010104021b1202010201096824042401">}> : (tensor<3xf32>, tensor<i32>) -> tensor<3xf32>
  // {boundaries: [1.5, 2.5]}
  %list = "tfl.custom"(%x) <{custom_code = "Bucketize", custom_option = #tfl<const_bytes : "0x626f756e6461726965730000020000000000c03f000020400e0e011b0101010f2a022401">}> : (tensor<3xf32>) -> tensor<3xi32>
  // A NodeDef with reverse = true.
  %flex = "tfl.custom"(%x, %axis) <{custom_code = "FlexCumsum", custom_option = #tfl<const_bytes : "0x0643756d73756d0017120643756d73756d2a0d0a0772657665727365120228010002211a1414042801">}> : (tensor<3xf32>, tensor<i32>) -> tensor<3xf32>
  return %flag, %list, %flex : tensor<3xf32>, tensor<3xi32>, tensor<3xf32>
}

// -----

// DAMAGED: INVALID_ARGUMENT: {{.*}}custom_option is not a FlexBuffer
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = "tfl.custom"(%x) <{custom_code = "FlexErf", custom_option = #tfl<const_bytes : "0x7F2801">}> : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
