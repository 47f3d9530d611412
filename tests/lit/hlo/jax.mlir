// What JAX writes beside plain StableHLO.
// RUN: tenon run %s --function solve --input 'input_0=[[[4, 2], [2, 10]]]' | FileCheck %s --check-prefix=SOLVE
// RUN: tenon run %s --function spectra --input 'input_0=[[-3, 0], [9, 2]]' | FileCheck %s --check-prefix=SPECTRA
// RUN: tenon run %s --function bools | FileCheck %s --check-prefix=BOOLS
// RUN: tenon run %s --function bits --input 'input_0=[1, 1, 0, -2]' | FileCheck %s --check-prefix=BITS
!m = tensor<?x2x2xf32>
!square = tensor<2x2xf32>

// SOLVE: "output_0": {{\[\[}}[2.0, 0.0], [1.0, 3.0]]]
// SOLVE: "output_1": {{\[\[}}[2.0, 1.0], [0.0, 3.0]]]
// SOLVE: "output_2": [0]
func.func @solve(%a: !m) -> (!m, !m, tensor<?xi32>) {
  %sizes = shape.shape_of %a : !m -> tensor<3xindex>
  %l:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 76 : ui8}}
      : (!m) -> (!m, tensor<?xi32>)
  %x = stablehlo.custom_call @lapack_strsm_ffi(%l#0, %a, %sizes) {
      indices_of_shape_operands = dense<2> : tensor<1xi64>,
      mhlo.backend_config = {diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : ui8, uplo = 76 : ui8}}
      : (!m, !m, tensor<3xindex>) -> !m
  return %l#0, %x, %l#1 : !m, !m, tensor<?xi32>
}

// Both read only the upper triangle, which is diagonal.
// SPECTRA: "output_0": [-3.0, 2.0]
// SPECTRA: "output_1": [-3.0, 2.0]
// SPECTRA: "output_2": [9.0, 4.0]
func.func @spectra(%a: !square) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %0:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%a) {mhlo.backend_config = {mode = 86 : ui8, uplo = 85 : ui8}}
      : (!square) -> (!square, tensor<2xf32>, tensor<i32>)
  %1:2 = "tf.XlaSelfAdjointEig"(%a) {lower = false} : (!square) -> (tensor<2xf32>, !square)
  %b = stablehlo.constant dense<[[0.0, -4.0], [9.0, 0.0]]> : !square
  %2:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%b) {mhlo.backend_config = {mode = 78 : ui8}}
      : (!square) -> (!square, tensor<2xf32>, !square, !square, tensor<i32>)
  return %0#1, %1#0, %2#1 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// BOOLS: "output_0": [true, false, true]
// BOOLS: "output_1": [true, false, true]
func.func @bools() -> (tensor<3xi1>, tensor<3xi1>) {
  %bytes = stablehlo.constant dense<"0x010001"> : tensor<3xi1>
  %bits = stablehlo.constant dense<"0x05"> : tensor<3xi1>
  return %bytes, %bits : tensor<3xi1>, tensor<3xi1>
}

// BITS: "output_0": [15361, 15359, -32767, -16385]
// BITS: "output_1": [-2, 4611686018427387904]
// BITS: "output_2": [254]
func.func @bits(%x: tensor<4xf16>) -> (tensor<4xi16>, tensor<2xi64>, tensor<1xui8>) {
  %towards = stablehlo.constant dense<[2.0, 0.0, -1.0, 0.0]> : tensor<4xf16>
  %next = chlo.next_after %x, %towards : tensor<4xf16>, tensor<4xf16> -> tensor<4xf16>
  %0 = stablehlo.bitcast_convert %next : (tensor<4xf16>) -> tensor<4xi16>
  %a = stablehlo.constant dense<[-3, -9223372036854775808]> : tensor<2xi64>
  %b = stablehlo.constant dense<[9223372036854775807, -9223372036854775808]> : tensor<2xi64>
  %1 = "chlo.mulhi"(%a, %b) : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  %c = stablehlo.constant dense<255> : tensor<1xui8>
  %2 = "chlo.mulhi"(%c, %c) : (tensor<1xui8>, tensor<1xui8>) -> tensor<1xui8>
  return %0, %1, %2 : tensor<4xi16>, tensor<2xi64>, tensor<1xui8>
}
