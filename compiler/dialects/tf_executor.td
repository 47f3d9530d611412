include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TfExecutor_Dialect : Dialect {
  let name = "tf_executor";
  let cppNamespace = "::tenon::tf_executor";
  let summary = "TensorFlow graphs, whose nodes are ordered only by their edges";
  let useDefaultTypePrinterParser = 1;
}

def TfExecutor_Control : TypeDef<TfExecutor_Dialect, "Control"> {
  let mnemonic = "control";
  let summary = "an edge that carries no value";
}

class TfExecutor_Terminator<string mnemonic, string parent>
    : Op<TfExecutor_Dialect, mnemonic, [Terminator, HasParent<parent>]> {
  let arguments = (ins Variadic<AnyType>:$fetches);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "($fetches^ `:` type($fetches))? attr-dict";
}

def TfExecutor_FetchOp : TfExecutor_Terminator<"fetch", "GraphOp"> {
  let summary = "a graph's results, then control edges from whatever else has to run";
}

def TfExecutor_YieldOp : TfExecutor_Terminator<"yield", "IslandOp"> {
  let summary = "an island's results";
}

def TfExecutor_ControlTriggerOp : Op<TfExecutor_Dialect, "ControlTrigger", [HasParent<"GraphOp">]> {
  let summary = "joins control edges";
  let arguments = (ins Variadic<TfExecutor_Control>:$controls);
  let results = (outs TfExecutor_Control:$control);
  let assemblyFormat = "$controls attr-dict";
}

class TfExecutor_Container<string mnemonic, string terminator>
    : Op<TfExecutor_Dialect, mnemonic, [SingleBlockImplicitTerminator<terminator>, NoRegionArguments]> {
  let regions = (region SizedRegion<1>:$contents);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def TfExecutor_GraphOp : TfExecutor_Container<"graph", "FetchOp"> {
  let summary = "runs the islands that its fetch reaches";
  let results = (outs Variadic<AnyType>:$outputs);
}

def TfExecutor_IslandOp : TfExecutor_Container<"island", "YieldOp"> {
  let summary = "runs its ops in order";
  let description = [{
    ```mlir
    %sum, %done = tf_executor.island(%ready) wraps "tf.AddV2"(%a, %b) : (...) -> tensor<f32>
    ```
  }];
  let arguments = (ins Variadic<TfExecutor_Control>:$controls);
  let results = (outs Variadic<AnyType>:$outputs, TfExecutor_Control:$control);
}
