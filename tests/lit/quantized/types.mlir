// RUN: tenon run %s --function casts --input 'input_0=[[0.25, 1.0], [0.75, -100.0]]' | FileCheck %s --check-prefix CASTS
// RUN: tenon run %s --function composite --input 'input_0=[0, 130, 255]' | FileCheck %s --check-prefix COMPOSITE
// RUN: tenon run %s --function nibbles | FileCheck %s --check-prefix NIBBLES

!columns = tensor<2x2x!quant.uniform<i8<-127:127>:f32:1, {0.5, 0.25:4}>>
!bytes = tensor<3x!quant.uniform<u8:f32, 0.5:128>>

// CASTS: {{\[\[}}0, 8], [2, -127]]
// CASTS: {{\[\[}}0.0, 1.0], [1.0, -32.75]]
func.func @casts(%x: tensor<2x2xf32>) -> (!columns, tensor<2x2xf32>) {
  %seen = "quantfork.stats"(%x) {layerStats = dense<[-1.0, 1.0]> : tensor<2xf32>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %stored = "quantfork.qcast"(%seen) : (tensor<2x2xf32>) -> !columns
  %real = quant.dcast %stored : !columns to tensor<2x2xf32>
  return %stored, %real : !columns, tensor<2x2xf32>
}

// COMPOSITE: [128, 130, 140]
func.func @composite(%x: !bytes) -> !bytes {
  %y = "tf.PartitionedCall"(%x) {f = @relu6} : (!bytes) -> !bytes
  return %y : !bytes
}

func.func private @relu6(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = "tf.Relu6"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// NIBBLES: [-16.0, 14.0]
func.func @nibbles() -> tensor<2xf32> {
  %stored = "tfl.pseudo_qconst"() {value = dense<[-8, 7]> : tensor<2xi4>} : () -> tensor<2x!quant.uniform<i4:f32, 2.0>>
  %real = "tfl.dequantize"(%stored) : (tensor<2x!quant.uniform<i4:f32, 2.0>>) -> tensor<2xf32>
  return %real : tensor<2xf32>
}
