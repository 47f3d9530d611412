// Reference counting, for what tensors own: memory, variables, tables and tensor lists.
#ifndef TENON_OBJECT_H_
#define TENON_OBJECT_H_

#include <atomic>
#include <concepts>
#include <cstdint>
#include <utility>

namespace tenon {

// The count lives in the object, so a reference is one word and sole ownership can be tested.
// That test is what lets an op change its operand in place.
class Object {
 public:
  Object() = default;
  Object(const Object&) {}
  Object& operator=(const Object&) = delete;

  bool unique() const { return references_.load(std::memory_order_acquire) == 1; }

 protected:
  virtual ~Object() = default;

 private:
  template <typename T>
  friend class Ref;

  virtual void Destroy() { delete this; }

  void Retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() {
    if (unique() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1) Destroy();
  }

  std::atomic<int64_t> references_ = 1;
};

// A counted reference to an Object, or null.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) static_cast<Object*>(object_)->Retain();
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <std::derived_from<T> Derived>
  Ref(Ref<Derived> other) : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) static_cast<Object*>(object_)->Release();
  }

  // Takes over the reference that a new object starts with.
  static Ref Adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  // Adds a reference to a live object.
  static Ref Share(T* object) {
    static_cast<Object*>(object)->Retain();
    return Adopt(object);
  }

  // The reverse of Adopt.
  T* release() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  template <typename Other>
  friend class Ref;

  T* object_ = nullptr;
};

template <typename T, typename... Arguments>
Ref<T> MakeRef(Arguments&&... arguments) {
  return Ref<T>::Adopt(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace tenon

#endif  // TENON_OBJECT_H_
