include "mlir/IR/OpBase.td"

def TfSavedModel_Dialect : Dialect {
  let name = "tf_saved_model";
  let cppNamespace = "::tenon::tf_saved_model";
  let summary = "What a SavedModel holds besides its functions";
}

def TfSavedModel_GlobalTensorOp : Op<TfSavedModel_Dialect, "global_tensor"> {
  let summary = "a variable, which functions get through `tf_saved_model.bound_input`";
  let arguments = (ins StrAttr:$sym_name, OptionalAttr<AnyAttr>:$value, OptionalAttr<TypeAttr>:$type,
                       UnitAttr:$is_mutable);
}

def TfSavedModel_AssetOp : Op<TfSavedModel_Dialect, "asset"> {
  let summary = "a file's name, which functions get through `tf_saved_model.bound_input`";
  let arguments = (ins StrAttr:$sym_name, StrAttr:$filename);
}

def TfSavedModel_SessionInitializerOp : Op<TfSavedModel_Dialect, "session_initializer"> {
  let summary = "the functions that run when the model is loaded";
  let arguments = (ins FlatSymbolRefArrayAttr:$initializers);
}
