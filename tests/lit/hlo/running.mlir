// RUN: tenon run %s --function custom_calls --input 'input_0=[0, 9, -9, 1]' | FileCheck %s --check-prefix=CALLS
// RUN: tenon run %s --function shapes --input 'input_0=[[1, 2, 3], [4, 5, 6]]' | FileCheck %s --check-prefix=SHAPES
// RUN: tenon run %s --function windows --input 'input_0=[1, 2, 3, 4]' --input input_1=2 | FileCheck %s --check-prefix=WINDOWS
// RUN: tenon run %s --function others --input 'input_0=[1, 2]' | FileCheck %s --check-prefix=OTHERS
// RUN: tenon run %s --function composite --input input_0=4 | FileCheck %s --check-prefix=COMPOSITE
// RUN: tenon run %s --function fusion --input 'input_0=[[1, 2, 3], [4, 5, -6]]' --input input_1=1 | FileCheck %s --check-prefix=FUSION
!s = tensor<f32>
!i = tensor<i32>

// CALLS: "output_0": [1, 3]
// CALLS: "output_1": [2, 0]
// CALLS: "output_2": [0.0, 1.0, -1.0, 0.8427
// CALLS: "output_3": [-9.0, 0.0]
// CALLS: "output_4": [false, false, true, false]
func.func @custom_calls(%x: tensor<4xf32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<4xf32>, tensor<2xf32>, tensor<4xi1>) {
  %0 = stablehlo.custom_call @Sharding(%x) {mhlo.sharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  %1:2 = stablehlo.custom_call @mhlo.topk(%0) {mhlo.attributes = {k = 2, largest = true}} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  %places = stablehlo.iota dim = 0 : tensor<4xi32>
  %most = stablehlo.constant dense<0x7F800000> : !s
  %none = stablehlo.constant dense<-1> : !i
  %2:2 = stablehlo.custom_call @ApproxTopK(%0, %places, %most, %none)
      {called_computations = [@less], mhlo.backend_config = {reduction_dim = 0, top_k = 2}}
      : (tensor<4xf32>, tensor<4xi32>, !s, !i) -> (tensor<2xf32>, tensor<2xi32>)
  %3 = stablehlo.custom_call @mhlo.erf(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %4:2 = mhlo.topk(%0, k = 2, largest = false) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  %5 = stablehlo.complex %3, %x : tensor<4xcomplex<f32>>
  %6 = stablehlo.complex %3, %3 : tensor<4xcomplex<f32>>
  %7 = stablehlo.compare LT, %5, %6 : (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>) -> tensor<4xi1>
  return %1#1, %2#1, %3, %4#0, %7 : tensor<2xi32>, tensor<2xi32>, tensor<4xf32>, tensor<2xf32>, tensor<4xi1>
}
func.func private @less(%a: !s, %b: !s, %i: !i, %j: !i) -> tensor<i1> {
  %0 = stablehlo.compare LT, %a, %b : (!s, !s) -> tensor<i1>
  return %0 : tensor<i1>
}

// SHAPES: "output_0": [1, 3, 5]
// SHAPES: "output_1": true
func.func @shapes(%x: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<i1>) {
  %zero = arith.constant 0 : index
  %two = index.constant 2
  %shape = shape.shape_of %x : tensor<?x?xi32> -> tensor<2xindex>
  %wanted = shape.const_shape [2, 3] : tensor<2xindex>
  %witness = shape.cstr_eq %shape, %wanted : tensor<2xindex>, tensor<2xindex>
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  %rows = tensor.dim %x, %zero : tensor<?x?xi32>
  %first = tensor.extract %shape[%zero] : tensor<2xindex>
  %start = arith.subi %rows, %first : index
  %sizes = tensor.from_elements %count : tensor<1xindex>
  %starts = tensor.from_elements %start : tensor<1xindex>
  %narrow = arith.index_cast %two : index to i32
  %strides = tensor.from_elements %narrow : tensor<1xi32>
  %flat = shape.assuming %witness -> (tensor<?xi32>) {
    %0 = mhlo.dynamic_reshape %x, %sizes : (tensor<?x?xi32>, tensor<1xindex>) -> tensor<?xi32>
    shape.assuming_yield %0 : tensor<?xi32>
  }
  %1 = mhlo.real_dynamic_slice %flat, %starts, %sizes, %strides
      : (tensor<?xi32>, tensor<1xindex>, tensor<1xindex>, tensor<1xi32>) -> tensor<?xi32>
  %2 = arith.cmpi slt, %rows, %count : index
  %3 = tensor.from_elements %2 : tensor<i1>
  return %1, %3 : tensor<?xi32>, tensor<i1>
}

// WINDOWS: "output_0": [3, 5, 7]
func.func @windows(%x: tensor<?xi32>, %size: !i) -> tensor<?xi32> {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %padding = stablehlo.constant dense<0> : tensor<1x2xi32>
  %sizes = stablehlo.reshape %size : (!i) -> tensor<1xi32>
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %sizes, %one, %one, %one, %padding)
      {called_computations = [@sum]}
      : (tensor<?xi32>, !i, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
func.func private @sum(%a: !i, %b: !i) -> !i {
  %0 = stablehlo.add %a, %b : !i
  return %0 : !i
}

// OTHERS: "output_0": {{\[}}[3, 5], [4, 6]]
// OTHERS: "output_1": [2]
// OTHERS: "output_2": [7, 7]
func.func @others(%x: tensor<2xi32>) -> (tensor<2x2xi32>, tensor<?xi32>, tensor<2xi32>) {
  %0 = "stablehlo.map"(%x, %x) ({
  ^entry(%a: !i, %b: !i):
    %r = func.call @sum(%a, %b) : (!i, !i) -> !i
    stablehlo.return %r : !i
  }) {dimensions = array<i64: 0>} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %1 = stablehlo.broadcast %0, sizes = [2] : (tensor<2xi32>) -> tensor<2x2xi32>
  %2 = chlo.broadcast_add %1, %x {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  %one = stablehlo.constant dense<1> : !i
  %3 = stablehlo.set_dimension_size %0, %one, dim = 0 : (tensor<2xi32>, !i) -> tensor<?xi32, #stablehlo.bounds<2>>
  %4 = tensor.cast %3 : tensor<?xi32, #stablehlo.bounds<2>> to tensor<?xi32>
  %low = stablehlo.constant dense<7> : !i
  %high = stablehlo.constant dense<8> : !i
  %sizes = stablehlo.constant dense<2> : tensor<1xi64>
  %5 = stablehlo.rng %low, %high, %sizes, distribution = UNIFORM : (!i, !i, tensor<1xi64>) -> tensor<2xi32>
  return %2, %4, %5 : tensor<2x2xi32>, tensor<?xi32>, tensor<2xi32>
}

// COMPOSITE: "output_0": 8
func.func @composite(%x: !i) -> !i {
  %0 = "tf.XlaCallModule"(%x, %x) {module = "", version = 5, _entry_function = @sum} : (!i, !i) -> !i
  return %0 : !i
}

// FUSION: "output_0": {{\[}}[5, -6]]
// FUSION: "output_1": [4.0, -6.0]
// FUSION: "output_2": [4.0, 250.0]
func.func @fusion(%x: tensor<2x3xi8>, %at: !i) -> (tensor<1x2xi8>, tensor<2xf32>, tensor<2xf32>) {
  %0 = "mhlo.fusion"(%x, %at) ({
  ^entry(%y: tensor<2x3xi8>, %start: !i):
    %r = "mhlo.dynamic-slice"(%y, %start, %start) {slice_sizes = dense<[1, 2]> : tensor<2xi64>}
        : (tensor<2x3xi8>, !i, !i) -> tensor<1x2xi8>
    mhlo.return %r : tensor<1x2xi8>
  }) {fusion_kind = #mhlo<fusion_kind kLoop>} : (tensor<2x3xi8>, !i) -> tensor<1x2xi8>
  %number = tensor.extract %at[] : !i
  %row = arith.index_cast %number : i32 to index
  %1 = tensor.extract_slice %x[%row, 0] [1, 2] [1, 2] : tensor<2x3xi8> to tensor<2xi8>
  %2 = arith.sitofp %1 : tensor<2xi8> to tensor<2xf32>
  %3 = arith.uitofp %1 : tensor<2xi8> to tensor<2xf32>
  return %0, %2, %3 : tensor<1x2xi8>, tensor<2xf32>, tensor<2xf32>
}
