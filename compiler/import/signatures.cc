#include <map>
#include <set>

#include "api/find_signature.h"
#include "compiler/dialects/tf_saved_model.h"
#include "compiler/import/import.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/resources.h"
#include "compiler/ir/rewriter.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

using tf_saved_model::GlobalTensorOp;
using tf_saved_model::kBoundInput;
using tf_saved_model::kExportedNames;
using tf_saved_model::kIndexPath;

std::vector<std::string> SignatureNamesOf(FuncOp function) {
  std::vector<std::string> names;
  if (const auto exported = function->getAttrOfType<mlir::ArrayAttr>(kExportedNames)) {
    for (mlir::Attribute name : exported) {
      if (const auto text = llvm::dyn_cast<mlir::StringAttr>(name)) names.push_back(text.str());
    }
  }
  if (names.empty()) names.push_back(function.getName().str());
  return names;
}

// Names the inputs, or the outputs, of one function.
class Namer {
 public:
  // `side` is "input" or "output".
  Namer(FuncOp function, const std::string& side) : side_(side) {
    const auto entry = function->getAttrOfType<mlir::DictionaryAttr>("tf.entry_function");
    if (const auto list = entry ? entry.getAs<mlir::StringAttr>(side + "s") : nullptr) {
      list.strref().split(entry_names_, ',');
    }
  }

  std::string Name(unsigned position, mlir::Attribute index_path) {
    std::string name = Join(llvm::dyn_cast_if_present<mlir::ArrayAttr>(index_path));
    if (name.empty() && position < entry_names_.size()) name = entry_names_[position].trim();
    return Unique(name.empty() ? Cat(side_, "_", taken_.size()) : name);
  }

  std::string Unique(const std::string& name) {
    std::string unique = name;
    while (!taken_.insert(unique).second) unique = Cat(name, "_", ++repeats_[name]);
    return unique;
  }

 private:
  static std::string Join(mlir::ArrayAttr path) {
    std::vector<std::string> steps;
    for (mlir::Attribute step : path ? path.getValue() : llvm::ArrayRef<mlir::Attribute>()) {
      if (const auto key = llvm::dyn_cast<mlir::StringAttr>(step)) steps.push_back(key.str());
      if (const auto index = llvm::dyn_cast<mlir::IntegerAttr>(step)) {
        steps.push_back(llvm::toString(index.getValue(), 10, /*Signed=*/true));
      }
    }
    return llvm::join(steps, ".");
  }

  std::string side_;
  llvm::SmallVector<llvm::StringRef> entry_names_;
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

// What a resource argument holds: its type says, or else an op that reads or assigns it.
mlir::Type ValueTypeOf(mlir::Value resource) {
  if (const mlir::Type subtype = SubtypeOf(resource.getType())) return subtype;
  for (mlir::Operation* user : resource.getUsers()) {
    mlir::Value value;
    if (IsAnyOf(user, {"ReadVariableOp", "ResourceGather"}) && user->getNumResults() == 1) {
      value = user->getResult(0);
    } else if (OpName(user).ends_with("VariableOp") && user->getNumOperands() == 2) {
      value = user->getOperand(1);
    }
    if (value) return TensorTypeOf(value.getContext(), DTypeOf(value), std::nullopt);
  }
  return nullptr;
}

bool IsData(mlir::Type type) {
  return llvm::isa_and_present<mlir::TensorType>(type) && kDataTypes.contains(DTypeOf(type));
}

// The first of the function's types that a caller could neither feed nor fetch; else null.
mlir::Type UnservableTypeOf(FuncOp function) {
  for (mlir::BlockArgument argument : function.getArguments()) {
    const bool is_variable = DTypeOf(argument) == DType::kResource;
    if (!function.getArgAttr(argument.getArgNumber(), kBoundInput) &&
        !IsData(is_variable ? ValueTypeOf(argument) : argument.getType())) {
      return argument.getType();
    }
  }
  const auto* found = llvm::find_if_not(function.getResultTypes(), IsData);
  return found == function.getResultTypes().end() ? nullptr : *found;
}

class Exporter {
 public:
  explicit Exporter(mlir::ModuleOp module)
      : module_(module), symbols_(module), builder_(module), initializers_(InitializersOf(module)) {
    for (FuncOp function : module.getOps<FuncOp>()) {
      function.walk([&](mlir::Operation* op) {
        for (mlir::Attribute name : FunctionsNamedBy(op)) called_.insert(Lookup(symbols_, name));
      });
    }
  }

  absl::Status Run(const std::string& only) {
    TENON_ASSIGN_OR_RETURN(const std::vector<FuncOp> entries, ChooseEntries(only));
    for (FuncOp function : module_.getOps<FuncOp>()) function.setPrivate();
    for (FuncOp entry : entries) {
      TENON_RETURN_IF_ERROR(
          At(entry, Export(entry, only.empty() ? SignatureNamesOf(entry) : std::vector{only})));
    }
    for (FuncOp& initializer : initializers_) {
      TENON_RETURN_IF_ERROR(At(initializer, PrepareInitializer(initializer)));
    }
    // Variables are restored before anything else is initialized.
    const auto restore = llvm::find_if(initializers_, [&](FuncOp function) {
      return function->getAttr(tf_saved_model::kInitializerType) ==
             builder_.getStringAttr("restore_op");
    });
    if (restore != initializers_.end()) std::rotate(initializers_.begin(), restore, restore + 1);
    if (!variables_.empty()) TENON_RETURN_IF_ERROR(InitializeVariables(entries.front()));
    ReplaceSavedModelOps();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::vector<FuncOp>> ChooseEntries(const std::string& only) {
    std::vector<FuncOp> entries;
    std::set<std::string> names;
    for (FuncOp function : module_.getOps<FuncOp>()) {
      if (!function.isPublic() || llvm::is_contained(initializers_, function)) continue;
      // Hand-written modules seldom mark their loop bodies private.
      if (called_.contains(function) && UnservableTypeOf(function)) continue;
      entries.push_back(function);
      for (const std::string& name : SignatureNamesOf(function)) {
        if (name == only && !only.empty()) return std::vector{function};
        if (!names.insert(name).second) {
          return At(function, InvalidArgument("two functions are exported as \"", name, "\""));
        }
      }
    }
    if (only.empty()) {
      if (entries.empty()) return InvalidArgument("the module has no public function");
      return entries;
    }
    if (const auto function = symbols_.lookup<FuncOp>(only)) return std::vector{function};
    return NotFound("there is no function \"", only,
                    "\"; the model has: ", llvm::join(names, ", "));
  }

  // Its callers inside the module keep the function as it is.
  absl::StatusOr<FuncOp> Detach(FuncOp function) {
    if (function.isExternal()) return InvalidArgument("the function has no body");
    if (!function.getBody().hasOneBlock()) {
      return Unimplemented("a function of several blocks is unsupported");
    }
    if (!called_.contains(function)) return function;
    const FuncOp copy = function.clone();
    symbols_.insert(copy, function->getIterator());
    function->removeAttr(kExportedNames);
    return copy;
  }

  absl::Status Export(FuncOp original, const std::vector<std::string>& names) {
    TENON_ASSIGN_OR_RETURN(FuncOp function, Detach(original));
    if (const mlir::Type type = UnservableTypeOf(function)) {
      return Unimplemented("@", original.getName().str(),
                           " cannot be a signature: it has the type ", Spell(type),
                           ", which cannot be fed or fetched");
    }
    Namer input_namer(function, "input");
    Namer output_namer(function, "output");
    llvm::SmallVector<mlir::Attribute> inputs;
    llvm::SmallVector<mlir::Attribute> outputs;
    for (const auto [i, type] : llvm::enumerate(function.getResultTypes())) {
      outputs.push_back(
          Describe(output_namer.Name(i, function.getResultAttr(i, kIndexPath)), type));
    }
    for (const auto [i, argument] : llvm::enumerate(function.getArguments())) {
      if (function.getArgAttr(i, kBoundInput)) continue;
      const std::string name = input_namer.Name(i, function.getArgAttr(i, kIndexPath));
      mlir::NamedAttrList description(Describe(name));
      if (const mlir::Attribute value = function.getArgAttr(i, kDefaultValue)) {
        description.set(kDefaultValue, value);
      }
      inputs.push_back(description.getDictionary(builder_.getContext()));
      if (DTypeOf(argument) != DType::kResource) continue;
      PassVariableByValue(argument);
      outputs.push_back(Describe(output_namer.Unique(name)));
    }
    TENON_RETURN_IF_ERROR(BindInputs(function));
    function.setAllArgAttrs(inputs);
    function.setAllResultAttrs(outputs);
    function.setPublic();
    function->removeAttr("tf.entry_function");
    function->setAttr(kExportedNames, builder_.getStrArrayAttr(llvm::SmallVector<llvm::StringRef>(
                                          names.begin(), names.end())));
    return absl::OkStatus();
  }

  mlir::DictionaryAttr Describe(const std::string& name, mlir::Type declared = nullptr) {
    mlir::NamedAttrList attributes;
    attributes.set(kIndexPath, builder_.getStrArrayAttr({name}));
    if (const PartialShape shape = ShapeOf(declared)) {
      attributes.set(kDeclaredShape, EncodeShape(builder_.getContext(), shape));
    }
    return attributes.getDictionary(builder_.getContext());
  }

  // The argument becomes the variable's first value, and its last value becomes one more result.
  static void PassVariableByValue(mlir::BlockArgument argument) {
    mlir::Block& block = *argument.getOwner();
    Rewriter rewriter(&block.front());
    rewriter.SetLocation(argument.getLoc());
    const mlir::Type type = ValueTypeOf(argument);
    const mlir::Value variable = rewriter.Variable(kAnonymousName.str());
    argument.replaceAllUsesWith(variable);
    argument.setType(type);
    rewriter.BuildOp("AssignVariableOp", {variable, argument}, {}, {});
    rewriter.InsertBefore(&block.back());
    block.back().insertOperands(block.back().getNumOperands(),
                                rewriter.Build("ReadVariableOp", variable, {}, DTypeOf(type)));
  }

  absl::Status BindInputs(FuncOp function) {
    llvm::BitVector bound(function.getNumArguments());
    for (const auto [i, argument] : llvm::enumerate(function.getArguments())) {
      const mlir::Attribute reference = function.getArgAttr(i, kBoundInput);
      if (!reference) continue;
      Rewriter rewriter(&function.front().front());
      rewriter.SetLocation(argument.getLoc());
      TENON_ASSIGN_OR_RETURN(const mlir::Value value, BoundValue(reference, argument, rewriter));
      argument.replaceAllUsesWith(value);
      bound.set(i);
    }
    function.front().eraseArguments(bound);
    function.removeArgAttrsAttr();
    UpdateType(function);
    return absl::OkStatus();
  }

  absl::StatusOr<mlir::Value> BoundValue(mlir::Attribute reference, mlir::BlockArgument argument,
                                         Rewriter& rewriter) {
    const auto name = llvm::dyn_cast<mlir::FlatSymbolRefAttr>(reference);
    mlir::Operation* symbol = name ? symbols_.lookup(name.getAttr()) : nullptr;
    if (auto asset = llvm::dyn_cast_if_present<tf_saved_model::AssetOp>(symbol)) {
      return rewriter.StringScalar(asset.getFilename());
    }
    auto global = llvm::dyn_cast_if_present<GlobalTensorOp>(symbol);
    if (!global) {
      return InvalidArgument("argument ", argument.getArgNumber(),
                             " is bound to something that is neither a global tensor nor an asset");
    }
    if (DTypeOf(argument) != DType::kResource) return ValueOf(global, rewriter);
    if (global.getValueAttr() && !argument.use_empty()) variables_.insert(global);
    return rewriter.Variable(global.getSymName().str());
  }

  static absl::StatusOr<mlir::Value> ValueOf(GlobalTensorOp global, Rewriter& rewriter) {
    rewriter.SetLocation(global.getLoc());
    const auto value = llvm::dyn_cast_if_present<mlir::ElementsAttr>(global.getValueAttr());
    if (value) return rewriter.Constant(value);
    return At(global, TensorOf(global.getValueAttr()).status());
  }

  absl::Status PrepareInitializer(FuncOp& function) {
    TENON_ASSIGN_OR_RETURN(function, Detach(function));
    function.front().back().setOperands({});
    function.removeResAttrsAttr();
    function->removeAttr(kExportedNames);
    TENON_RETURN_IF_ERROR(BindInputs(function));
    if (function.getNumArguments() == 0) return absl::OkStatus();
    return Unimplemented("an initializer with inputs that are not bound is unsupported");
  }

  absl::Status InitializeVariables(FuncOp neighbor) {
    FuncOp function = AddFunction(symbols_, "initialize_variables", neighbor);
    builder_.setInsertionPointToEnd(&function.front());
    Rewriter rewriter(mlir::func::ReturnOp::create(builder_, function.getLoc()));
    for (GlobalTensorOp global : variables_) {
      TENON_ASSIGN_OR_RETURN(const mlir::Value value, ValueOf(global, rewriter));
      rewriter.BuildOp("AssignVariableOp", {rewriter.Variable(global.getSymName().str()), value},
                       {}, {});
    }
    initializers_.insert(initializers_.begin(), function);
    return absl::OkStatus();
  }

  void ReplaceSavedModelOps() {
    for (mlir::Operation& op : llvm::make_early_inc_range(*module_.getBody())) {
      if (llvm::isa_and_present<tf_saved_model::TfSavedModelDialect>(op.getDialect())) op.erase();
    }
    SetInitializers(module_, initializers_);
  }

  mlir::ModuleOp module_;
  mlir::SymbolTable symbols_;
  mlir::OpBuilder builder_;
  std::vector<FuncOp> initializers_;
  llvm::DenseSet<mlir::Operation*> called_;
  llvm::SetVector<GlobalTensorOp> variables_;  // Those in use that have a value.
};

}  // namespace

std::string DefaultSignatureOf(mlir::ModuleOp module) {
  struct Named {
    std::string name;
  };
  const std::vector<FuncOp> initializers = InitializersOf(module);
  std::vector<Named> all;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!function.isPublic() || llvm::is_contained(initializers, function)) continue;
    for (std::string& name : SignatureNamesOf(function)) all.push_back({std::move(name)});
  }
  const absl::StatusOr<Named*> found = FindSignatureIn(std::span(all), "");
  return found.ok() ? (*found)->name : "";
}

absl::Status ExportSignatures(mlir::ModuleOp module, const std::string& function) {
  return Exporter(module).Run(function);
}

}  // namespace tenon::compiler
