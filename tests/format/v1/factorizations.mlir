// The ops that JAX's calls of LAPACK are lowered to.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %a = "tf.Const"() {value = dense<[[1.0, 2.0], [4.0, -3.0], [2.0, 7.0]]> : tensor<3x2xf32>} : () -> tensor<3x2xf32>
  %lu:2 = "tf._HloLu"(%a) : (tensor<3x2xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %qr:2 = "tf._HloQr"(%a) : (tensor<3x2xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %q = "tf._HloReflect"(%qr#0, %qr#1) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %lu#0, %lu#1, %qr#0, %qr#1, %q : tensor<*xf32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}
