include "mlir/IR/OpBase.td"

def TfMlrt_Dialect : Dialect {
  let name = "tf_mlrt";
  let cppNamespace = "::tenon::tf_mlrt";
  let summary = "The interpreter's instructions on tensors";
  let dependentDialects = ["::tenon::mlrt::MlrtDialect"];
}

class TfMlrt_MlrtType<string class_name, string description>
    : Type<CPred<"::llvm::isa<" # class_name # ">($_self)">, description, class_name>,
      BuildableType<"$_builder.getType<" # class_name # ">()">;
def TfMlrt_Future : TfMlrt_MlrtType<"::tenon::mlrt::FutureType", "a future">;
def TfMlrt_Promise : TfMlrt_MlrtType<"::tenon::mlrt::PromiseType", "a promise">;

class TfMlrt_Op<string mnemonic, list<Trait> traits = []> : Op<TfMlrt_Dialect, mnemonic, traits>;

def TfMlrt_ConstOp : TfMlrt_Op<"constop"> {
  let summary = "one of the program's constants";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyTensor:$output);
  let assemblyFormat = "attr-dict `:` type($output)";
}

class TfMlrt_NodeOp<string mnemonic> : TfMlrt_Op<mnemonic> {
  dag node = (ins Variadic<AnyTensor>:$args, StrAttr:$op, I32Attr:$op_key,
                  OptionalAttr<DictionaryAttr>:$op_attrs);
  let assemblyFormat = "`(` $args `)` attr-dict ($op_attrs^)? `:` functional-type(operands, results)";
}

def TfMlrt_ExecuteOp : TfMlrt_NodeOp<"executeop"> {
  let summary = "runs an op of the registry";
  let description = [{
    ```mlir
    %c = tf_mlrt.executeop(%a, %b) {op = "MatMul", op_key = 1 : i32} {transpose_b = true}
        : (tensor<?x4xf32>, tensor<2x4xf32>) -> tensor<?x2xf32>
    ```
  }];
  let arguments = node;
  let results = (outs Variadic<AnyTensor>:$outputs);
}

class TfMlrt_AsyncNodeOp<string mnemonic> : TfMlrt_NodeOp<mnemonic> {
  let arguments = !con(node, (ins TypeArrayAttr:$output_types));
  let results = (outs Variadic<TfMlrt_Future>:$futures);
}

def TfMlrt_AsyncExecuteOp : TfMlrt_AsyncNodeOp<"async_executeop"> {
  let summary = "starts an op that answers later, with tensors of `output_types`";
}

def TfMlrt_BatchFunctionOp : TfMlrt_AsyncNodeOp<"batch_function"> {
  let summary = "the same for tf.BatchFunction, which queues its operands for a batch";
}

def TfMlrt_AllocateFuturesOp : TfMlrt_Op<"allocate_futures", [SameVariadicResultSize]> {
  let summary = "makes promises of tensors, and their futures";
  let results = (outs Variadic<TfMlrt_Promise>:$promises, Variadic<TfMlrt_Future>:$futures);
}

class TfMlrt_Promising<string mnemonic> : TfMlrt_Op<mnemonic> {
  let summary = "sets a future";
  let arguments = (ins TfMlrt_Promise:$promise, AnyTensor:$value);
}

class TfMlrt_Awaiting<string mnemonic> : TfMlrt_Op<mnemonic> {
  let summary = "waits for a tensor";
  let arguments = (ins TfMlrt_Future:$future);
  let results = (outs AnyTensor:$value);
}

class TfMlrt_Mapping<string mnemonic> : TfMlrt_Op<mnemonic> {
  let summary = "calls a function on each index below `count`, in parallel, and stacks its results";
  let arguments = (ins AnyTensor:$count, Variadic<AnyTensor>:$args, FlatSymbolRefAttr:$body_fn);
  let results = (outs Variadic<AnyTensor>:$outputs);
  let assemblyFormat = "`(` operands `)` attr-dict `:` functional-type(operands, results)";
}

// These stand among tf ops until the lowering.
def TfMlrt_TfMapFnOp : TfMlrt_Mapping<"tf_map_fn">;
def TfMlrt_TfPromiseOp : TfMlrt_Promising<"tf_promise">;
def TfMlrt_TfAwaitOp : TfMlrt_Awaiting<"tf_await">;

def TfMlrt_MapFnOp : TfMlrt_Mapping<"map_fn">;

def TfMlrt_PromiseOp : TfMlrt_Promising<"promise"> {
  let assemblyFormat = "$promise `,` $value attr-dict `:` type($value)";
}

def TfMlrt_AwaitOp : TfMlrt_Awaiting<"await"> {
  let assemblyFormat = "$future attr-dict `:` type($value)";
}

def TfMlrt_AwaitAllOp : TfMlrt_Op<"await_all"> {
  let summary = "waits for several tensors";
  let arguments = (ins Variadic<TfMlrt_Future>:$futures);
  let results = (outs Variadic<AnyTensor>:$values);
  let assemblyFormat = "$futures attr-dict `:` type($values)";
}
