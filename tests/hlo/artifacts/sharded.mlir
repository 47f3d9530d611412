// jaxlib 0.10.2 serialized this for StableHLO 1.17.0, with Shardy's ops mixed in.
!x = tensor<2x3xf32>
sdy.mesh @mesh = <["data"=1]>
func.func @main(%x: !x {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) -> !x {
  %0 = stablehlo.tanh %x : !x
  %1 = sdy.sharding_constraint %0 <@mesh, [{"data", ?}, {}]> : !x
  sdy.sharding_group %1 group_id=0 : !x
  %2 = stablehlo.composite "my.step" %1 {decomposition = @step} : (!x) -> !x
  %mask = stablehlo.constant dense<[[true, false, true], [true, true, false]]> : tensor<2x3xi1>
  %3 = stablehlo.select %mask, %2, %x : tensor<2x3xi1>, !x
  %4:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%3) {mhlo.backend_config = {}}
      : (!x) -> (!x, tensor<2xi32>, tensor<i32>)
  return %4#0 : !x
}
func.func private @step(%x: !x) -> !x {
  %0 = stablehlo.logistic %x : !x
  return %0 : !x
}
