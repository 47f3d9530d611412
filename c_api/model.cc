// Loading models, their instances, and swapping them.
#include "tenon/model.h"

#include <algorithm>

#include "c_api/arguments.h"
#include "tenon/plugin.h"

namespace tenon::c_api {
namespace {

using Loader = absl::FunctionRef<absl::StatusOr<Model>(const LoadOptions&, const OpRegistry&)>;

absl::Status Load(const tenon_load_options* options, tenon_model** model, Loader load) {
  LoadArguments arguments;
  TENON_RETURN_IF_ERROR(Read(options, arguments));
  TENON_ASSIGN_OR_RETURN(const OpRegistry ops, LoadPlugins(arguments.plugins));
  TENON_ASSIGN_OR_RETURN(Model loaded, load(arguments.options, ops));
  *model = new tenon_model(std::move(loaded));
  return absl::OkStatus();
}

}  // namespace

extern "C" {

tenon_status* tenon_model_load(const char* path, const tenon_load_options* options,
                               tenon_model** model) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(model, "model"));
    TENON_RETURN_IF_ERROR(Require(path, "path"));
    return Load(options, model, [&](const LoadOptions& chosen, const OpRegistry& ops) {
      return Model::Load(path, chosen, ops);
    });
  });
}

tenon_status* tenon_model_load_from_memory(const void* bytes, size_t size,
                                           const tenon_load_options* options, tenon_model** model) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(model, "model"));
    TENON_RETURN_IF_ERROR(Require(bytes, "bytes"));
    return Load(options, model, [&](const LoadOptions& chosen, const OpRegistry& ops) {
      return Model::LoadFromMemory({static_cast<const char*>(bytes), size}, chosen, ops);
    });
  });
}

void tenon_model_free(tenon_model* model) { Free(model); }

tenon_status* tenon_model_new_instance(const tenon_model* model, tenon_model** instance) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(instance, "instance"));
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    TENON_ASSIGN_OR_RETURN(Model made, model->value.NewInstance());
    *instance = new tenon_model(std::move(made));
    return absl::OkStatus();
  });
}

tenon_status* tenon_model_reset(const tenon_model* model) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    return model->value.Reset();
  });
}

tenon_status* tenon_model_shutdown(const tenon_model* model) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    model->value.Shutdown();
    return absl::OkStatus();
  });
}

tenon_status* tenon_model_memory_in_use(const tenon_model* model, size_t* bytes) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    TENON_RETURN_IF_ERROR(Require(bytes, "bytes"));
    *bytes = model->value.memory_in_use();
    return absl::OkStatus();
  });
}

tenon_status* tenon_model_batch_stats(const tenon_model* model, const char* label, char** text) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(text, "text"));
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    TENON_RETURN_IF_ERROR(Require(label, "label"));
    const std::string stats = PrometheusText(model->value.batch_stats(), label);
    *text = new char[stats.size() + 1];
    std::copy_n(stats.c_str(), stats.size() + 1, *text);
    return absl::OkStatus();
  });
}

void tenon_text_free(char* text) { delete[] text; }

tenon_status* tenon_slot_create(const tenon_model* model, tenon_slot** slot) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(slot, "slot"));
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    *slot = new tenon_slot(model->value);
    return absl::OkStatus();
  });
}

tenon_status* tenon_slot_get(const tenon_slot* slot, tenon_model** model) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(model, "model"));
    TENON_RETURN_IF_ERROR(RequireHandle(slot, "slot"));
    *model = new tenon_model(slot->value.Get());
    return absl::OkStatus();
  });
}

tenon_status* tenon_slot_swap(tenon_slot* slot, const tenon_model* next) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(slot, "slot"));
    TENON_RETURN_IF_ERROR(RequireHandle(next, "next"));
    slot->value.Swap(next->value);
    return absl::OkStatus();
  });
}

void tenon_slot_free(tenon_slot* slot) { Free(slot); }

}  // extern "C"
}  // namespace tenon::c_api
