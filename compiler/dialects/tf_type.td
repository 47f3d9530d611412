include "mlir/IR/AttrTypeBase.td"

def TfType_Dialect : Dialect {
  let name = "tf_type";
  let cppNamespace = "::tenon::tf_type";
  let summary = "TensorFlow's element types and attributes";
  let description = [{
    Reference types such as `!tf_type.f32ref` parse as the plain type, and quantized types as their
    storage integer. `#tf_type.func` parses as its symbol, and other attributes stay opaque.
  }];
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser& parser) const override;
    void printType(::mlir::Type type, ::mlir::DialectAsmPrinter& printer) const override;
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser& parser, ::mlir::Type) const override;
    void printAttribute(::mlir::Attribute attribute, ::mlir::DialectAsmPrinter& printer) const override;
  }];
}

def TfType_String : TypeDef<TfType_Dialect, "String"> {
  let mnemonic = "string";
}

class TfType_Handle<string name, string spelling> : TypeDef<TfType_Dialect, name> {
  let mnemonic = spelling;
  let parameters = (ins OptionalArrayRefParameter<"::mlir::Type">:$subtypes);
  let assemblyFormat = "(`<` $subtypes^ `>`)?";
}

def TfType_Resource : TfType_Handle<"Resource", "resource"> {
  let summary = "a variable or a table; a variable's subtype is that of its value";
}

def TfType_Variant : TfType_Handle<"Variant", "variant"> {
  let summary = "a list or an optional; a list's subtype is that of its elements";
}

def TfType_Shape : AttrDef<TfType_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "`#tf_type.shape<?x2>`, or `#tf_type.shape<*>` for an unknown rank";
  let parameters = (ins ArrayRefParameter<"int64_t">:$sizes, "bool":$ranked);
  let hasCustomAssemblyFormat = 1;
}

def TfType_Names : AttrDef<TfType_Dialect, "Names"> {
  let mnemonic = "names";
  let summary = "the names of a tensor type's unknown sizes";
  let description = [{
    In `tensor<?x8x?xf32, #tf_type.names<0, 3>>` the first size equals every other that is named 0.
    A size without a name has -1.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$names);
  let assemblyFormat = "`<` $names `>`";
}
