#include "fuzz/support/dice.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "tools/tensor_files/numbers.h"

namespace tenon::fuzz {
namespace {

constexpr int64_t kMostBytes = 8192;

Tensor Zeros(DType dtype, Shape shape) {
  if (shape.rank() > Shape::kMaxRank) shape = shape.Slice(0, Shape::kMaxRank);
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
  if (!shape.IsValid()) shape = {0};
  if (shape.num_elements() * static_cast<int64_t>(SizeOf(dtype)) > kMostBytes) {
    shape[static_cast<int>(std::ranges::min_element(shape) - shape.begin())] = 0;
  }
  Tensor tensor = Tensor::Allocate(dtype, std::move(shape)).value();
  if (dtype != DType::kString) std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
  return tensor;
}

}  // namespace

int64_t Dice::Size() {
  if (!OneIn(4)) return OneOf({1, 2, 2, 3, 3, 4});
  if (!OneIn(8)) return OneOf({0, 0, 0, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 129, 257, 1025});
  return (int64_t{1} << OneOf({16, 24, 31, 32, 40, 55})) - OneOf({0, 1});
}

double Dice::Real() {
  using Float = std::numeric_limits<float>;
  const double sign = OneIn(3) ? -1 : 1;
  if (OneIn(2)) return sign * static_cast<double>(Below(17)) / 8;
  return sign *
         OneOf<double>({0, 1e-30, 255.5, 6e4, 0x1p31, 0x1p32, 0x1p63, 1e30, 1e300,
                        Float::denorm_min(), Float::max(), Float::infinity(), Float::quiet_NaN()});
}

DType Dice::Type(TypeSet allowed) {
  DType dtype = OneOf({DType::kFloat32, DType::kFloat32, DType::kInt32, DType::kInvalid});
  while (!allowed.contains(dtype)) dtype = static_cast<DType>(Below(kNumDTypes));
  return dtype;
}

Shape Dice::NewShape() {
  Shape shape;
  const int64_t usual = Size();
  for (int rank = OneOf({0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 7}); rank > 0; --rank) {
    shape.Append(OneIn(2) && usual < 8 ? usual : Size());
  }
  return shape;
}

Tensor Dice::NewTensor(DType dtype, Shape shape) {
  Tensor tensor = Zeros(dtype, std::move(shape));
  const size_t style = Below(5);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const auto number = static_cast<int64_t>(style < 3 ? style : style == 3 ? i : Below(3));
    if (dtype == DType::kString) {
      tensor.mutable_data<std::string_view>()[i] =
          OneOf<std::string_view>({"", "a", "1", "-2.5", "b c,d", "\xc3\xa9", "\xff"});
    } else if (dtype == DType::kBool) {
      tensor.mutable_data<bool>()[i] = number % 2 == 1;
    } else {
      SetNumber(tensor, i, static_cast<long double>(number), Rounding::kToNearest);
    }
  }
  return tensor;
}

Tensor Dice::Remake(const Tensor& like, DType dtype, Shape shape) {
  const bool converts = kNumberTypes.contains(dtype) && kNumberTypes.contains(like.dtype());
  if (like.num_elements() == 0 || (dtype != like.dtype() && !converts)) {
    return NewTensor(dtype, std::move(shape));
  }
  Tensor tensor = Zeros(dtype, std::move(shape));
  const size_t size = SizeOf(dtype);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const int64_t from = i % like.num_elements();
    if (dtype == like.dtype()) {
      std::memcpy(tensor.mutable_data() + i * size, like.data() + from * size, size);
    } else {
      SetNumber(tensor, i, GetNumber(like, from), Rounding::kToNearest);
    }
  }
  if (dtype == DType::kString) tensor.KeepTextOf(like);
  return tensor;
}

void Dice::Change(int64_t& value) {
  const size_t choice = Below(8);
  auto bits = static_cast<uint64_t>(value);
  if (choice < 2) {
    bits += OneOf({-1, 1});
  } else if (choice < 4) {
    bits = Below(9) - 3;
  } else if (choice < 5) {
    bits = Size();
  } else {
    bits = (uint64_t{1} << OneOf({7, 8, 15, 16, 20, 30, 31, 31, 32, 55, 62, 63, 63})) - Below(2);
    if (OneIn(3)) bits = -bits;
  }
  value = static_cast<int64_t>(bits);
}

void Dice::Change(std::string& text) {
  constexpr size_t kMostGrowth = 16;
  const size_t size = text.size();
  text.resize(size + kMostGrowth);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
}

void Dice::Change(Shape& shape) {
  if (OneIn(40)) {
    while (shape.rank() < Shape::kMaxRank) shape.Insert(0, 1);
    return;
  }
  std::vector<int64_t> sizes(shape.begin(), shape.end());
  ChangeList(sizes, [this](int64_t& size) { size = Size(); });
  shape = Shape(Ints(sizes.begin(), sizes.end()));
}

void Dice::Change(PartialShape& shape) {
  if (!shape || OneIn(10)) {
    shape = shape ? PartialShape() : NewShape();
  } else if (shape->rank() > 0 && OneIn(3)) {
    (*shape)[static_cast<int>(Below(shape->rank()))] =
        OneIn(4) ? std::numeric_limits<int64_t>::max() : kUnknownSize;
  } else {
    Change(*shape);
  }
}

void Dice::Change(AttributeValue& value) {
  std::visit([this](auto& alternative) { Change(alternative); }, value);
}

void Dice::ChangeElement(Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) {
    std::string text(tensor.data<std::string_view>()[index]);
    Change(text);
    tensor.SetString(index, text).IgnoreError();
  } else if (dtype == DType::kBool) {
    Change(tensor.mutable_data<bool>()[index]);
  } else if (kIntegerTypes.contains(dtype)) {
    int64_t value = 0;
    std::byte* element = tensor.mutable_data() + index * SizeOf(dtype);
    std::memcpy(&value, element, SizeOf(dtype));
    Change(value);
    std::memcpy(element, &value, SizeOf(dtype));
  } else {
    const double imaginary = kComplexTypes.contains(dtype) ? Real() : 0;
    SetNumber(tensor, index, {Real(), imaginary}, Rounding::kToNearest);
  }
}

void Dice::Change(Tensor& tensor) {
  Shape shape = tensor.shape();
  const bool reshapes = tensor.num_elements() == 0 || OneIn(3);
  if (reshapes) Change(shape);
  tensor = Remake(tensor, tensor.dtype(), std::move(shape));
  if (reshapes || tensor.num_elements() == 0) return;
  ChangeElement(tensor, static_cast<int64_t>(Below(tensor.num_elements())));
  if (OneIn(8)) {
    ChangeElement(tensor, 0);
    tensor = Remake(tensor.View({}), tensor.dtype(), tensor.shape());
  }
}

}  // namespace tenon::fuzz
