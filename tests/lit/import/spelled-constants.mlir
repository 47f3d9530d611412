// RUN: tenon-opt %s --tenon-import | FileCheck %s

// CHECK: dense<[-1, 2, 2]>
// CHECK: dense<{{\[}}[0, 7], [5, 0]]>
// CHECK: dense<["", "b"]>
func.func @main() -> (tensor<3x!tf_type.qint8>, tensor<2x2xi32>, tensor<2x!tf_type.string>) {
  %0 = "tf.Const"() {value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F51494E54382074656E736F725F7368617065207B2064696D207B2073697A653A2033207D207D20696E745F76616C3A202D3120696E745F76616C3A2032"> : tensor<3x!tf_type.qint8>} : () -> tensor<3x!tf_type.qint8>
  %1 = "tf.Const"() {value = sparse<[[1, 0], [0, 1]], [5, 7]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %2 = "tf.Const"() {value = sparse<[[1]], ["b"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  return %0, %1, %2 : tensor<3x!tf_type.qint8>, tensor<2x2xi32>, tensor<2x!tf_type.string>
}
