// A constant of each element type.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<2xi1>, tensor<2xi8>, tensor<2xi16>, tensor<2xi32>, tensor<2xi64>, tensor<2xui8>, tensor<2xui16>, tensor<2xui32>, tensor<2xui64>, tensor<2xf16>, tensor<2xbf16>, tensor<2xf32>, tensor<2xf64>, tensor<2xcomplex<f32>>, tensor<2xcomplex<f64>>, tensor<2x!tf_type.string>) {
  %i1 = "tf.Const"() {value = dense<[true, false]> : tensor<2xi1>} : () -> tensor<2xi1>
  %i8 = "tf.Const"() {value = dense<[1, -100]> : tensor<2xi8>} : () -> tensor<2xi8>
  %i16 = "tf.Const"() {value = dense<[1, -100]> : tensor<2xi16>} : () -> tensor<2xi16>
  %i32 = "tf.Const"() {value = dense<[1, -100]> : tensor<2xi32>} : () -> tensor<2xi32>
  %i64 = "tf.Const"() {value = dense<[1, -100]> : tensor<2xi64>} : () -> tensor<2xi64>
  %ui8 = "tf.Const"() {value = dense<[1, 200]> : tensor<2xui8>} : () -> tensor<2xui8>
  %ui16 = "tf.Const"() {value = dense<[1, 200]> : tensor<2xui16>} : () -> tensor<2xui16>
  %ui32 = "tf.Const"() {value = dense<[1, 200]> : tensor<2xui32>} : () -> tensor<2xui32>
  %ui64 = "tf.Const"() {value = dense<[1, 200]> : tensor<2xui64>} : () -> tensor<2xui64>
  %f16 = "tf.Const"() {value = dense<[1.5, -3.0]> : tensor<2xf16>} : () -> tensor<2xf16>
  %bf16 = "tf.Const"() {value = dense<[1.5, -3.0]> : tensor<2xbf16>} : () -> tensor<2xbf16>
  %f32 = "tf.Const"() {value = dense<[1.5, -3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %f64 = "tf.Const"() {value = dense<[1.5, -3.0]> : tensor<2xf64>} : () -> tensor<2xf64>
  %complexf32 = "tf.Const"() {value = dense<[(1.0, -2.5), (0.0, 3.0)]> : tensor<2xcomplex<f32>>} : () -> tensor<2xcomplex<f32>>
  %complexf64 = "tf.Const"() {value = dense<[(1.0, -2.5), (0.0, 3.0)]> : tensor<2xcomplex<f64>>} : () -> tensor<2xcomplex<f64>>
  %string = "tf.Const"() {value = dense<["", "text"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  return %i1, %i8, %i16, %i32, %i64, %ui8, %ui16, %ui32, %ui64, %f16, %bf16, %f32, %f64, %complexf32, %complexf64, %string : tensor<2xi1>, tensor<2xi8>, tensor<2xi16>, tensor<2xi32>, tensor<2xi64>, tensor<2xui8>, tensor<2xui16>, tensor<2xui32>, tensor<2xui64>, tensor<2xf16>, tensor<2xbf16>, tensor<2xf32>, tensor<2xf64>, tensor<2xcomplex<f32>>, tensor<2xcomplex<f64>>, tensor<2x!tf_type.string>
}
