// C++17 over the C API, for hosts whose Abseil is not Tenon's. It is all in this header, and throws
// nothing of its own. c_api.h says what each call does, and how long views last.
#ifndef TENON_C_WRAPPER_H_
#define TENON_C_WRAPPER_H_

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/c_api.h"

namespace tenon::c {
namespace internal {

template <auto kFree>
struct Deleter {
  template <typename T>
  void operator()(T* handle) const {
    kFree(handle);
  }
};
template <typename T, auto kFree>
using Owner = std::unique_ptr<T, Deleter<kFree>>;

// Stands for a `T**` result in one call, and then hands what it got to `owner`.
template <typename OwnerType>
class Into {
 public:
  explicit Into(OwnerType& owner) : owner_(owner) {}
  Into(const Into&) = delete;
  Into& operator=(const Into&) = delete;
  ~Into() { owner_.reset(result_); }

  operator typename OwnerType::pointer*() { return &result_; }

 private:
  OwnerType& owner_;
  typename OwnerType::pointer result_ = nullptr;
};

}  // namespace internal

class [[nodiscard]] Status {
 public:
  Status() = default;
  explicit Status(tenon_status* status) : status_(status) {}

  bool ok() const { return status_ == nullptr; }
  tenon_code code() const { return tenon_status_code(status_.get()); }
  const char* message() const { return tenon_status_message(status_.get()); }

 private:
  internal::Owner<tenon_status, tenon_status_free> status_;
};

// A value, or why there is none. After a failure the value is an empty one, whose methods fail.
template <typename T>
struct [[nodiscard]] Result {
  bool ok() const { return status.ok(); }
  T& operator*() & { return value; }
  const T& operator*() const& { return value; }
  T operator*() && { return std::move(value); }
  T* operator->() { return &value; }
  const T* operator->() const { return &value; }

  Status status;
  T value = {};
};

template <typename T>
class Span {
 public:
  Span() = default;
  Span(const T* data, size_t size) : data_(data), size_(size) {}
  template <typename Range, typename = std::enable_if_t<std::is_convertible_v<
                                decltype(std::data(std::declval<const Range&>())), const T*>>>
  Span(const Range& range) : Span(std::data(range), std::size(range)) {}
  // Good until the end of the statement.
  Span(std::initializer_list<T> list) : Span(list.begin(), list.size()) {}

  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  const T& operator[](size_t index) const { return data_[index]; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

template <typename T>
constexpr tenon_dtype DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return TENON_BOOL;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int kLogSize = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<tenon_dtype>((std::is_signed_v<T> ? TENON_INT8 : TENON_UINT8) + kLogSize);
  } else if constexpr (std::is_same_v<T, float>) {
    return TENON_FLOAT32;
  } else if constexpr (std::is_same_v<T, double>) {
    return TENON_FLOAT64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return TENON_COMPLEX64;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return TENON_COMPLEX128;
  } else {
    static_assert(std::is_same_v<T, tenon_string>, "no element type is this C++ type");
    return TENON_STRING;
  }
}

// A view of elements that has its own copy of their shape. A default one leaves its input out.
class Input {
 public:
  Input() = default;
  Input(const tenon_tensor& view) : view_(view) {
    if (HoldsShape()) std::copy_n(view.shape, view.rank, shape_);
  }

  // Good as long as this is.
  tenon_tensor view() const& {
    tenon_tensor view = view_;
    if (HoldsShape()) view.shape = shape_;
    return view;
  }
  tenon_tensor view() && = delete;

 private:
  static constexpr int32_t kMaxRank = 32;

  // Running refuses any other shape, without reading it.
  bool HoldsShape() const {
    return view_.shape != nullptr && view_.rank > 0 && view_.rank <= kMaxRank;
  }

  tenon_tensor view_ = {};
  int64_t shape_[kMaxRank] = {};
};

// Refers to `values`, which is an array, a vector or the like.
template <typename Range>
Input Borrow(Span<int64_t> shape, const Range& values) {
  using T = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(values))>>;
  return tenon_tensor{DTypeOf<T>(), static_cast<int32_t>(shape.size()), shape.begin(),
                      std::data(values), std::size(values) * sizeof(T)};
}

// Empty if the elements are not of the type T.
template <typename T>
Span<T> Values(const tenon_tensor& tensor) {
  if (tensor.dtype != DTypeOf<T>()) return {};
  return {static_cast<const T*>(tensor.data), tensor.num_bytes / sizeof(T)};
}

inline std::string_view Text(tenon_string text) { return {text.data, text.size}; }

// These know their own size.
struct LoadOptions : tenon_load_options {
  LoadOptions() : tenon_load_options() { struct_size = sizeof(tenon_load_options); }
};
struct RunOptions : tenon_run_options {
  RunOptions() : tenon_run_options() { struct_size = sizeof(tenon_run_options); }
};

class Outputs {
 public:
  size_t size() const {
    size_t count = 0;
    if (handle_ != nullptr) tenon_status_free(tenon_outputs_count(handle_.get(), &count));
    return count;
  }

  // Past the end it gives a tensor of no type, which has no Values.
  tenon_tensor operator[](size_t index) const {
    tenon_tensor tensor = {};
    tenon_status_free(tenon_outputs_get(handle_.get(), index, &tensor));
    return tensor;
  }

 private:
  friend class Model;

  internal::Owner<tenon_outputs, tenon_outputs_free> handle_;
};

class Canceller {
 public:
  static Result<Canceller> Create() {
    Canceller made;
    Status status(tenon_canceller_create(internal::Into(made.handle_)));
    return {std::move(status), std::move(made)};
  }

  Status Cancel() const { return Status(tenon_canceller_cancel(get())); }
  // For RunOptions::canceller.
  const tenon_canceller* get() const { return handle_.get(); }

 private:
  internal::Owner<tenon_canceller, tenon_canceller_free> handle_;
};

// It belongs to its model.
class Signature {
 public:
  const char* name() const { return Describe().name; }
  std::vector<tenon_tensor_spec> inputs() const {
    return List(Describe().num_inputs, tenon_signature_input);
  }
  std::vector<tenon_tensor_spec> outputs() const {
    return List(Describe().num_outputs, tenon_signature_output);
  }

  // Their positions in a request, and in its outputs.
  Result<size_t> FindInput(const std::string& name) const {
    return Find(name, tenon_signature_find_input);
  }
  Result<size_t> FindOutput(const std::string& name) const {
    return Find(name, tenon_signature_find_output);
  }

 private:
  friend class Model;

  tenon_signature_info Describe() const {
    tenon_signature_info info = {"", 0, 0};
    tenon_status_free(tenon_signature_describe(handle_, &info));
    return info;
  }
  std::vector<tenon_tensor_spec> List(size_t count, decltype(tenon_signature_input) get) const {
    std::vector<tenon_tensor_spec> specs(count);
    for (size_t i = 0; i < count; ++i) tenon_status_free(get(handle_, i, &specs[i]));
    return specs;
  }
  Result<size_t> Find(const std::string& name, decltype(tenon_signature_find_input) find) const {
    size_t index = SIZE_MAX;
    Status status(find(handle_, name.c_str(), &index));
    return {std::move(status), index};
  }

  const tenon_signature* handle_ = nullptr;
};

// Its const methods are thread-safe.
class Model {
 public:
  static Result<Model> Load(const std::string& path, const LoadOptions& options = {}) {
    return Make(tenon_model_load, path.c_str(), &options);
  }
  static Result<Model> LoadFromMemory(std::string_view bytes, const LoadOptions& options = {}) {
    return Make(tenon_model_load_from_memory, bytes.data(), bytes.size(), &options);
  }

  std::vector<Signature> signatures() const {
    size_t count = 0;
    tenon_status_free(tenon_model_count_signatures(get(), &count));
    std::vector<Signature> all(count);
    for (size_t i = 0; i < count; ++i) {
      tenon_status_free(tenon_model_get_signature(get(), i, &all[i].handle_));
    }
    return all;
  }
  Result<Signature> FindSignature(const std::string& name = {}) const {
    Signature found;
    Status status(tenon_model_find_signature(get(), name.c_str(), &found.handle_));
    return {std::move(status), found};
  }

  Status Run(Signature signature, Span<Input> inputs, Outputs& outputs,
             const RunOptions& options = {}) const {
    if (outputs.handle_ == nullptr) {
      Status status(tenon_outputs_create(internal::Into(outputs.handle_)));
      if (!status.ok()) return status;
    }
    return Status(tenon_model_run(get(), signature.handle_, ViewsOf(inputs).data(), inputs.size(),
                                  &options, outputs.handle_.get()));
  }

  // Calls `done` exactly once, with a Result<Outputs>. It must not throw.
  template <typename Callback>
  void RunAsync(Signature signature, Span<Input> inputs, Callback done,
                const RunOptions& options = {}) const {
    const tenon_callback answer = [](void* context, tenon_status* status, tenon_outputs* handle) {
      const std::unique_ptr<Callback> callback(static_cast<Callback*>(context));
      Outputs outputs;
      outputs.handle_.reset(handle);
      (*callback)(Result<Outputs>{Status(status), std::move(outputs)});
    };
    const std::vector<tenon_tensor> views = ViewsOf(inputs);
    auto* const context = new Callback(std::move(done));
    tenon_status* const refusal = tenon_model_run_async(get(), signature.handle_, views.data(),
                                                        inputs.size(), &options, answer, context);
    if (refusal != nullptr) answer(context, refusal, nullptr);
  }

  Result<Model> NewInstance() const { return Make(tenon_model_new_instance, get()); }
  Status Reset() const { return Status(tenon_model_reset(get())); }
  Status Shutdown() const { return Status(tenon_model_shutdown(get())); }

  size_t memory_in_use() const {
    size_t bytes = 0;
    tenon_status_free(tenon_model_memory_in_use(get(), &bytes));
    return bytes;
  }
  Result<std::string> BatchStats(const std::string& label) const {
    internal::Owner<char, tenon_text_free> text;
    Status status(tenon_model_batch_stats(get(), label.c_str(), internal::Into(text)));
    return {std::move(status), text == nullptr ? "" : text.get()};
  }

  const tenon_model* get() const { return handle_.get(); }

 private:
  friend class ModelSlot;

  static std::vector<tenon_tensor> ViewsOf(Span<Input> inputs) {
    std::vector<tenon_tensor> views(inputs.size());
    for (size_t i = 0; i < views.size(); ++i) views[i] = inputs[i].view();
    return views;
  }

  template <typename Function, typename... Arguments>
  static Result<Model> Make(Function make, Arguments... arguments) {
    Model made;
    Status status(make(arguments..., internal::Into(made.handle_)));
    return {std::move(status), std::move(made)};
  }

  internal::Owner<tenon_model, tenon_model_free> handle_;
};

// Thread-safe.
class ModelSlot {
 public:
  static Result<ModelSlot> Create(const Model& model) {
    ModelSlot made;
    Status status(tenon_slot_create(model.get(), internal::Into(made.handle_)));
    return {std::move(status), std::move(made)};
  }

  Result<Model> Get() const { return Model::Make(tenon_slot_get, handle_.get()); }
  Status Swap(const Model& next) { return Status(tenon_slot_swap(handle_.get(), next.get())); }

 private:
  internal::Owner<tenon_slot, tenon_slot_free> handle_;
};

}  // namespace tenon::c

#endif  // TENON_C_WRAPPER_H_
