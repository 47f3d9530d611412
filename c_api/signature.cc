// Finding a model's signatures, and what they take and give.
#include "c_api/arguments.h"

namespace tenon::c_api {
namespace {

using Side = std::vector<TensorSpec> Signature::*;

const char* SideName(Side side) { return side == &Signature::inputs ? "inputs" : "outputs"; }

const tenon_signature* HandleOf(const Signature* signature) {
  return reinterpret_cast<const tenon_signature*>(signature);
}

tenon_status* GetSpec(const tenon_signature* signature, Side side, size_t index,
                      tenon_tensor_spec* spec) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(Require(signature, "signature"));
    TENON_RETURN_IF_ERROR(Require(spec, "spec"));
    const std::vector<TensorSpec>& specs = FromC(signature).*side;
    TENON_RETURN_IF_ERROR(RequireIndex(index, specs.size(), SideName(side)));
    const auto& [name, dtype, shape] = specs[index];
    *spec = {name.c_str(), static_cast<int32_t>(dtype), shape ? shape->rank() : -1,
             shape ? shape->begin() : nullptr,
             side == &Signature::inputs && FromC(signature).HasDefault(index)};
    return absl::OkStatus();
  });
}

tenon_status* FindIndex(const tenon_signature* signature, decltype(&Signature::FindInput) find,
                        const char* name, size_t* index) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(Require(signature, "signature"));
    TENON_RETURN_IF_ERROR(Require(name, "name"));
    TENON_RETURN_IF_ERROR(Require(index, "index"));
    TENON_ASSIGN_OR_RETURN(*index, (FromC(signature).*find)(name));
    return absl::OkStatus();
  });
}

}  // namespace

extern "C" {

tenon_status* tenon_model_find_signature(const tenon_model* model, const char* name,
                                         const tenon_signature** signature) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(signature, "signature"));
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    TENON_ASSIGN_OR_RETURN(const Signature* found, model->value.FindSignature(OrEmpty(name)));
    *signature = HandleOf(found);
    return absl::OkStatus();
  });
}

tenon_status* tenon_model_count_signatures(const tenon_model* model, size_t* count) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    TENON_RETURN_IF_ERROR(Require(count, "count"));
    *count = model->value.signatures().size();
    return absl::OkStatus();
  });
}

tenon_status* tenon_model_get_signature(const tenon_model* model, size_t index,
                                        const tenon_signature** signature) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(signature, "signature"));
    TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
    const std::span<const Signature> all = model->value.signatures();
    TENON_RETURN_IF_ERROR(RequireIndex(index, all.size(), "signatures"));
    *signature = HandleOf(&all[index]);
    return absl::OkStatus();
  });
}

tenon_status* tenon_signature_describe(const tenon_signature* signature,
                                       tenon_signature_info* info) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(Require(signature, "signature"));
    TENON_RETURN_IF_ERROR(Require(info, "info"));
    const Signature& described = FromC(signature);
    *info = {described.name.c_str(), described.inputs.size(), described.outputs.size()};
    return absl::OkStatus();
  });
}

tenon_status* tenon_signature_input(const tenon_signature* signature, size_t index,
                                    tenon_tensor_spec* spec) {
  return GetSpec(signature, &Signature::inputs, index, spec);
}

tenon_status* tenon_signature_output(const tenon_signature* signature, size_t index,
                                     tenon_tensor_spec* spec) {
  return GetSpec(signature, &Signature::outputs, index, spec);
}

tenon_status* tenon_signature_find_input(const tenon_signature* signature, const char* name,
                                         size_t* index) {
  return FindIndex(signature, &Signature::FindInput, name, index);
}

tenon_status* tenon_signature_find_output(const tenon_signature* signature, const char* name,
                                          size_t* index) {
  return FindIndex(signature, &Signature::FindOutput, name, index);
}

}  // extern "C"
}  // namespace tenon::c_api
