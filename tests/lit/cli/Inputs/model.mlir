func.func @main(%x: tensor<?x2xf32>, %y: tensor<?xf32>) -> tensor<?x2xf32>
    attributes {tf.entry_function = {inputs = "x,y", outputs = "sum"}} {
  %sum = "tf.AddV2"(%x, %y) : (tensor<?x2xf32>, tensor<?xf32>) -> tensor<?x2xf32> loc("layer/add")
  return %sum : tensor<?x2xf32>
}

func.func @echo(%ids: tensor<*xi32>, %text: tensor<*x!tf_type.string>)
    -> (tensor<*x!tf_type.string>, tensor<*xi32>)
    attributes {tf.entry_function = {inputs = "ids,text", outputs = "z/text:0,a"}} {
  return %text, %ids : tensor<*x!tf_type.string>, tensor<*xi32>
}

func.func @nothing() {
  return
}
