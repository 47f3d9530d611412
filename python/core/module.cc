// tenon._core. tenon/_core.pyi gives its types, and tenon/__init__.py its friendlier face.
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/time/clock.h"
#include "api/batching_setting.h"
#include "api/text.h"
#include "pybind11/stl.h"
#include "python/core/arrays.h"
#include "python/core/bound_signature.h"
#include "tenon/compiler.h"
#include "tenon/plugin.h"

namespace tenon::python {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace)
using Texts = std::vector<std::string>;

// With the Python objects of its signatures, made once.
class BoundModel {
 public:
  explicit BoundModel(Model loaded) : model(std::move(loaded)) {
    const absl::StatusOr<const Signature*> by_default = model.FindSignature();
    for (const Signature& signature : model.signatures()) {
      const py::object bound = py::cast(BoundSignature(model, signature));
      signatures_[Decode(signature.name)] = bound;
      if (by_default.value_or(nullptr) == &signature) default_ = bound.cast<BoundSignature*>();
    }
  }

  py::object signatures() const {
    return py::reinterpret_steal<py::object>(PyDictProxy_New(signatures_.ptr()));
  }
  py::object Find(const std::string& name) const {
    return signatures_[Decode(Unwrap(model.FindSignature(name))->name)];
  }
  py::dict Call(const py::args& arguments, const py::kwargs& by_name) const {
    if (default_ == nullptr) Raise(model.FindSignature().status());
    return default_->Call(arguments, by_name);
  }

  Model model;

 private:
  py::dict signatures_;
  const BoundSignature* default_ = nullptr;
};

py::list Describe(const std::vector<TensorSpec>& specs) {
  const py::object make_spec = py::module_::import("tenon._arrays").attr("TensorSpec");
  py::list described;
  for (const auto& [name, dtype, shape] : specs) {
    py::list sizes;
    for (int64_t size : shape.value_or(Shape{})) {
      sizes.append(IsKnown(size) ? std::optional(size) : std::nullopt);
    }
    described.append(make_spec(Decode(name), NameOf(dtype),
                               shape ? py::object(py::tuple(sizes)) : py::object(py::none())));
  }
  return described;
}

py::dict RunWithOptions(const BoundSignature& signature, const py::object& inputs,
                        std::optional<double> timeout, const std::optional<CancelHandle>& canceller,
                        bool low_priority, bool check_numerics) {
  if (timeout && std::isnan(*timeout)) Raise(InvalidArgument("the timeout is NaN"));
  const RunOptions options = {
      .deadline = timeout ? absl::Now() + absl::Seconds(*timeout) : absl::InfiniteFuture(),
      .cancel = canceller,
      .priority = low_priority ? Priority::kLow : Priority::kNormal,
      .check_numerics = check_numerics};
  return signature.Run(inputs, options);
}

void DefineSignature(py::module_& module) {
  py::class_<CancelHandle>(module, "Canceller", "Stops the requests that it is given to.")
      .def(py::init())
      .def("cancel", &CancelHandle::Cancel, py::call_guard<py::gil_scoped_release>());

  using Self = const BoundSignature&;
  py::class_<BoundSignature>(module, "Signature", "A function of a model. Call it with its inputs.")
      .def_property_readonly("name", [](Self self) { return Decode(self.signature().name); })
      .def_property_readonly("inputs", [](Self self) { return Describe(self.signature().inputs); })
      .def_property_readonly("outputs",
                             [](Self self) { return Describe(self.signature().outputs); })
      .def("__call__", [](Self self, const py::args& arguments,
                          const py::kwargs& by_name) { return self.Call(arguments, by_name); })
      .def("run", &RunWithOptions, "inputs"_a, py::kw_only(), "timeout"_a = py::none(),
           "canceller"_a = py::none(), "low_priority"_a = false, "check_numerics"_a = false)
      .def("__repr__", [](const py::object& self) {
        return py::str("<tenon.Signature {}: {} -> {}>")
            .format(self.attr("name"), self.attr("inputs"), self.attr("outputs"));
      });
}

void DefineModel(py::module_& module) {
  using Self = const BoundModel&;
  py::class_<BoundModel>(module, "Model", "A loaded model. Calling it runs its default signature.")
      .def_property_readonly("signatures", &BoundModel::signatures)
      .def("signature", &BoundModel::Find, "name"_a = "")
      .def("__call__", &BoundModel::Call)
      .def(
          "__repr__",
          [](Self self) { return py::str("<tenon.Model {}>").format(py::list(self.signatures())); })
      .def("new_instance",
           [](Self self) {
             return BoundModel(WithoutGil([&] { return self.model.NewInstance(); }));
           })
      .def("reset", [](Self self) { WithoutGil([&] { return self.model.Reset(); }); })
      .def("shutdown",
           [](Self self) { WithoutGil([&] { return Attempted([&] { self.model.Shutdown(); }); }); })
      .def_property_readonly("memory_in_use", [](Self self) { return self.model.memory_in_use(); })
      .def(
          "batch_stats",
          [](Self self, const std::string& label) {
            return Decode(PrometheusText(self.model.batch_stats(), label));
          },
          "label"_a = "model");
}

using Selection = std::tuple<Texts, std::string, std::string>;
using TypedValue = std::pair<py::object, std::string>;
using WarmUp = std::pair<std::vector<TypedValue>, std::string>;

BoundModel Load(const std::optional<std::string>& path, const py::buffer& contents, int threads,
                size_t memory_limit, size_t request_memory_limit,
                std::optional<size_t> max_call_depth, std::optional<double> initializer_timeout,
                bool map_file, bool batching, const Texts& batching_settings,
                Texts batched_signatures, bool assume_independent_rows,
                const std::vector<Selection>& selections, const std::vector<WarmUp>& warm_ups,
                const Texts& plugins) {
  LoadOptions options = {.threads = threads,
                         .memory_limit = memory_limit,
                         .request_memory_limit = request_memory_limit,
                         .batching = {batching, Unwrap(ParseBatchingSettings(batching_settings)),
                                      std::move(batched_signatures), assume_independent_rows},
                         .map_file = map_file};
  if (max_call_depth) options.max_call_depth = *max_call_depth;
  if (initializer_timeout) options.initializer_timeout = absl::Seconds(*initializer_timeout);
  for (const auto& [outputs, signature, name] : selections) {
    options.selections.push_back({signature, outputs, name});
  }
  BorrowedTensors borrowed;
  for (const auto& [inputs, signature] : warm_ups) {
    for (const auto& [value, type_name] : inputs) {
      const std::optional<DType> dtype = DTypeNamed(type_name);
      if (!dtype) Raise(InvalidArgument("a warm-up input has the type ", type_name));
      borrowed.Add(value, *dtype, py::str("warm-up"));
    }
    const std::span<const Tensor> added = borrowed.tensors().last(inputs.size());
    options.warm_up.push_back({signature, {added.begin(), added.end()}});
  }
  const py::buffer_info bytes = contents.request();
  return BoundModel(WithoutGil([&]() -> absl::StatusOr<Model> {
    TENON_ASSIGN_OR_RETURN(const OpRegistry ops, LoadPlugins(plugins));
    if (path) return Model::Load(*path, options, ops);
    return Model::LoadFromMemory(
        {static_cast<const char*>(bytes.ptr), static_cast<size_t>(bytes.size)}, options, ops);
  }));
}

// The bytes are empty if they went to `output`. The compiler's notices come with them.
py::tuple CompileModel(std::string path, std::optional<std::string> text,
                       const std::optional<std::string>& output, bool optimize,
                       std::string function, Texts tags, Texts feeds, Texts fetches,
                       const Texts& plugins) {
  const ModelSource source = text ? ModelSource::Text(*std::move(text), std::move(path))
                                  : ModelSource::File(std::move(path));
  CompileOptions options;
  options.optimize = optimize;
  options.function = std::move(function);
  options.tags = std::move(tags);
  options.feeds = std::move(feeds);
  options.fetches = std::move(fetches);
  Texts notices;
  options.on_notice = [&](std::string_view notice) { notices.push_back(Legible(notice)); };
  const py::bytes compiled = WithoutGil([&]() -> absl::StatusOr<std::string> {
    TENON_ASSIGN_OR_RETURN(const OpRegistry ops, LoadPlugins(plugins));
    options.ops = &ops;
    if (!output) return Compile(source, options);
    TENON_RETURN_IF_ERROR(CompileToFile(source, *output, options));
    return "";
  });
  return py::make_tuple(compiled, notices);
}

void DefineModule(py::module_& module) {
  InitArrays();
  module.attr("version") = TENON_VERSION;
  DefineSignature(module);
  DefineModel(module);
  module.def("load", &Load, py::kw_only(), "path"_a, "contents"_a, "threads"_a, "memory_limit"_a,
             "request_memory_limit"_a, "max_call_depth"_a, "initializer_timeout"_a, "map_file"_a,
             "batching"_a, "batching_settings"_a, "batched_signatures"_a,
             "assume_independent_rows"_a, "selections"_a, "warm_ups"_a, "plugins"_a);
  module.def("compile", &CompileModel, py::kw_only(), "path"_a, "text"_a, "output"_a, "optimize"_a,
             "function"_a, "tags"_a, "feeds"_a, "fetches"_a, "plugins"_a);
}

}  // namespace
}  // namespace tenon::python

PYBIND11_MODULE(_core, module) { tenon::python::DefineModule(module); }
