// RUN: tenon run %s --input 'input_0=[[12, 5], [10, 20]]' | FileCheck %s

!f = tensor<f32>
!bytes = tensor<2x2x!tf_type.quint8>

// A step is 1 and zero is at 10, so the matrix is [[2, -5], [0, 10]].
// CHECK: {{\[\[}}4, -60], [0, 100]]
// CHECK: {{\[\[}}82, 50], [80, 130]]
// CHECK: {{\[\[}}82, 80], [80, 83]]
func.func @main(%x: !bytes) -> (tensor<2x2x!tf_type.qint32>, !bytes, !bytes) {
  %min = arith.constant dense<-10.0> : !f
  %max = arith.constant dense<245.0> : !f
  %low = arith.constant dense<-160.0> : !f
  %high = arith.constant dense<350.0> : !f
  %square:3 = "tf.QuantizedMatMul"(%x, %x, %min, %max, %min, %max) : (!bytes, !bytes, !f, !f, !f, !f) -> (tensor<2x2x!tf_type.qint32>, !f, !f)
  %halved:3 = "tf.Requantize"(%square#0, %square#1, %square#2, %low, %high) : (tensor<2x2x!tf_type.qint32>, !f, !f, !f, !f) -> (!bytes, !f, !f)
  %clipped:3 = "tf.QuantizedRelu6"(%halved#0, %halved#1, %halved#2) : (!bytes, !f, !f) -> (!bytes, !f, !f)
  return %square#0, %halved#0, %clipped#0 : tensor<2x2x!tf_type.qint32>, !bytes, !bytes
}
