// Each instruction that the body of a _Fused can have.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %a = "tf.Const"() {value = dense<[[0.25, -0.5, 0.875], [1.5, 7.0, -2.5]]> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %b = "tf.Const"() {value = dense<[0.5, 2.0, 0.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %c = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %unary = "tf._Fused"(%a, %b, %c) {body = ["Identity 0", "Neg 0", "Abs 0", "Sign 0", "Square 0", "Sqrt 0", "Rsqrt 0", "Reciprocal 0", "Floor 0", "Ceil 0", "Round 0", "Exp 0", "Log 0", "Log1p 0", "Tanh 0", "Sigmoid 0", "Erf 0", "Erfc 0", "Relu 0", "Relu6 0", "Elu 0", "Selu 0", "Softplus 0", "Softsign 0", "Sin 0", "Cos 0", "Tan 0", "Asin 0", "Acos 0", "Atan 0", "Sinh 0", "Cosh 0", "Asinh 0", "Acosh 0", "Atanh 0", "Expm1 0", "Erfinv 0", "Sum 0", "Mean 0", "Prod 0", "Max 0", "Min 0", "Softmax 0", "LogSoftmax 0", "Concat 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46"], results = [47]} : (tensor<2x3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<*xf32>
  %binary = "tf._Fused"(%a, %b, %c) {body = ["Atan2 0 1", "Pow 0 1", "Xlogy 0 1", "Xlog1py 0 1", "AddV2 0 1", "Sub 0 1", "Mul 0 1", "RealDiv 0 1", "DivNoNan 0 1", "SquaredDifference 0 1", "Maximum 0 1", "Minimum 0 1", "LeakyRelu 0 1", "Concat 3 4 5 6 7 8 9 10 11 12 13 14 15"], results = [16]} : (tensor<2x3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<*xf32>
  %ternary = "tf._Fused"(%a, %b, %c) {body = ["ClipByValue 0 1 2", "Slice 0 1 2", "Concat 3 4"], results = [5]} : (tensor<2x3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<*xf32>
  return %unary, %binary, %ternary : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}
