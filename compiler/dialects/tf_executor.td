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

def TfExecutor_Token : TypeDef<TfExecutor_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "ties the two ends of a loop's back edge together";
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

// A node of TensorFlow 1's control flow. Its operands are values, and then control edges.
class TfExecutor_Node<string mnemonic> : Op<TfExecutor_Dialect, mnemonic, [HasParent<"GraphOp">]> {
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyTensor>:$outputs, TfExecutor_Control:$control);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def TfExecutor_SwitchOp : TfExecutor_Node<"Switch"> {
  let summary = "(data, predicate) -> (data if false, data if true); the other result is dead";
}

def TfExecutor_SwitchNOp : TfExecutor_Node<"_SwitchN"> {
  let summary = "(data, index) -> data at that index, or at the last; the other results are dead";
  let arguments = (ins Variadic<AnyType>:$inputs, OptionalAttr<I64Attr>:$num_outs);
}

def TfExecutor_MergeOp : TfExecutor_Node<"Merge"> {
  let summary = "(values...) -> (the one that is not dead, its position)";
}

def TfExecutor_EnterOp : TfExecutor_Node<"Enter"> {
  let summary = "hands a value to a loop's first trip, or to all if it is constant";
  let arguments = (ins Variadic<AnyType>:$inputs, StrAttr:$frame_name,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_constant,
                       OptionalAttr<I64Attr>:$parallel_iterations);
}

def TfExecutor_ExitOp : TfExecutor_Node<"Exit"> {
  let summary = "hands a value out of a loop";
}

def TfExecutor_LoopCondOp : TfExecutor_Node<"LoopCond"> {
  let summary = "marks the predicate that ends a loop";
}

def TfExecutor_SourceOp : TfExecutor_Node<"NextIteration.Source"> {
  let summary = "what the sink that has its token took on the trip before";
  let results = (outs AnyTensor:$output, TfExecutor_Token:$token, TfExecutor_Control:$control);
}

def TfExecutor_SinkOp : TfExecutor_Node<"NextIteration.Sink"> {
  let summary = "(token, value): hands the value to the next trip";
  let results = (outs);
}
