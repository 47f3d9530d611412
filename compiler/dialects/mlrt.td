include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Mlrt_Dialect : Dialect {
  let name = "mlrt";
  let cppNamespace = "::tenon::mlrt";
  let summary = "The interpreter's control flow and streams";
  let useDefaultTypePrinterParser = 1;
}

def Mlrt_Future : TypeDef<Mlrt_Dialect, "Future"> {
  let mnemonic = "future";
  let summary = "a value or a signal that will come";
}

def Mlrt_Promise : TypeDef<Mlrt_Dialect, "Promise"> {
  let mnemonic = "promise";
  let summary = "the duty to set a future, once";
}

def Mlrt_AsyncHandle : TypeDef<Mlrt_Dialect, "AsyncHandle"> {
  let mnemonic = "async_handle";
  let summary = "a running stream, which has to be awaited";
}

class Mlrt_Op<string mnemonic, list<Trait> traits = []> : Op<Mlrt_Dialect, mnemonic, traits>;

class Mlrt_CallingOp<string mnemonic, string head> : Mlrt_Op<mnemonic> {
  let results = (outs Variadic<AnyTensor>:$outputs);
  let assemblyFormat = head # "`(` $args `)` attr-dict `:` functional-type(operands, results)";
}

def Mlrt_CallOp : Mlrt_CallingOp<"call", "$callee"> {
  let summary = "calls a function, whose types may differ from the operands' in their shapes";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyTensor>:$args);
}

def Mlrt_CondOp : Mlrt_CallingOp<"cond", "$condition $a_true_fn $b_false_fn"> {
  let summary = "calls one of two functions";
  let arguments = (ins AnyTensor:$condition, Variadic<AnyTensor>:$args,
                       FlatSymbolRefAttr:$a_true_fn, FlatSymbolRefAttr:$b_false_fn);
}

def Mlrt_CaseOp : Mlrt_CallingOp<"case", "$index $branches"> {
  let summary = "calls the function at an index, or the last if there is none there";
  let arguments = (ins AnyTensor:$index, Variadic<AnyTensor>:$args, FlatSymbolRefArrayAttr:$branches);
}

def Mlrt_WhileOp : Mlrt_CallingOp<"while", "$condition $body_fn"> {
  let summary = "calls a function that returns the next values and then the next condition";
  let arguments = (ins AnyTensor:$condition, Variadic<AnyTensor>:$args, FlatSymbolRefAttr:$body_fn);
}

def Mlrt_AsyncOp : Mlrt_Op<"async"> {
  let summary = "starts a function without results as a stream";
  let arguments = (ins Variadic<AnyType>:$args, FlatSymbolRefAttr:$callee);
  let results = (outs Mlrt_AsyncHandle:$handle);
  let assemblyFormat = "`(` $args `)` attr-dict `:` functional-type(operands, results)";
}

def Mlrt_AllocateControlFuturesOp : Mlrt_Op<"allocate_control_futures", [SameVariadicResultSize]> {
  let summary = "makes promises that only signal, and their futures";
  let results = (outs Variadic<Mlrt_Promise>:$promises, Variadic<Mlrt_Future>:$futures);
}

class Mlrt_SignalOp<string mnemonic, TypeConstraint signals, string does> : Mlrt_Op<mnemonic> {
  let summary = does;
  let arguments = (ins signals:$signals);
  let assemblyFormat = "$signals attr-dict";
}

def Mlrt_PromiseControlOp : Mlrt_SignalOp<"promise_control", Mlrt_Promise, "signals">;
def Mlrt_AwaitControlOp : Mlrt_SignalOp<"await_control", Mlrt_Future, "waits for a signal">;
def Mlrt_AwaitAllControlOp
    : Mlrt_SignalOp<"await_all_control", Variadic<Mlrt_Future>, "waits for signals">;
def Mlrt_AwaitHandleOp : Mlrt_SignalOp<"await_handle", Mlrt_AsyncHandle, "waits for a stream">;
def Mlrt_AwaitAllHandleOp
    : Mlrt_SignalOp<"await_all_handle", Variadic<Mlrt_AsyncHandle>, "waits for streams">;
