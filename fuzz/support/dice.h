// Random values of the kinds that ops take, mostly plausible and sometimes extreme.
#ifndef TENON_FUZZ_SUPPORT_DICE_H_
#define TENON_FUZZ_SUPPORT_DICE_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "tenon/attribute.h"
#include "tenon/tensor.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tenon::fuzz {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  size_t Below(size_t count) { return count == 0 ? 0 : random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }

  // Of a list that is not empty.
  template <typename List>
  auto& Pick(List& list) {
    return list[Below(std::size(list))];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // Drops, repeats, swaps or changes an item. `change` also makes the first one of an empty list.
  template <typename T, typename Change>
  void ChangeList(std::vector<T>& list, const Change& change) {
    const size_t choice = Below(8);
    if (list.empty()) {
      change(list.emplace_back());
    } else if (choice == 0) {
      list.erase(list.begin() + Below(list.size()));
    } else if (choice == 1) {
      list.insert(list.begin() + Below(list.size() + 1), T(Pick(list)));
    } else if (choice == 2) {
      std::swap(Pick(list), Pick(list));
    } else {
      change(Pick(list));
    }
  }

  int64_t Size();
  DType Type(TypeSet allowed = kDataTypes);
  Shape NewShape();
  // Holds small values. If the shape is too large for a fuzz input, one of its sizes becomes 0.
  Tensor NewTensor(DType dtype, Shape shape);
  // `like` with another type or shape. It keeps what values it can, repeating them if need be.
  Tensor Remake(const Tensor& like, DType dtype, Shape shape);

  void Change(bool& value) { value = !value; }
  void Change(int64_t& value);
  void Change(float& value) { value = static_cast<float>(Real()); }
  void Change(std::string& text);
  void Change(DType& dtype) { dtype = Type(kAllTypes); }
  void Change(Shape& shape);
  void Change(PartialShape& shape);
  void Change(FunctionId& function) { function.index = Below(4); }
  template <typename T>
  void Change(std::vector<T>& list) {
    ChangeList(list, [this](T& item) { Change(item); });
  }
  void Change(AttributeValue& value);
  // Its shape or its values, not its type.
  void Change(Tensor& tensor);

 private:
  double Real();
  void ChangeElement(Tensor& tensor, int64_t index);

  std::mt19937_64 random_;
};

}  // namespace tenon::fuzz

#endif  // TENON_FUZZ_SUPPORT_DICE_H_
