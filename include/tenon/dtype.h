// Element types.
#ifndef TENON_DTYPE_H_
#define TENON_DTYPE_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string_view>

namespace tenon {

// The numbers are stored in .tnb files, so they never change.
enum class DType : uint8_t {
  kInvalid = 0,  // Of a tensor that holds nothing.
  kBool = 1,
  kInt8 = 2,
  kInt16 = 3,
  kInt32 = 4,
  kInt64 = 5,
  kUint8 = 6,
  kUint16 = 7,
  kUint32 = 8,
  kUint64 = 9,
  kFloat16 = 10,
  kBfloat16 = 11,
  kFloat32 = 12,
  kFloat64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kString = 16,    // Each element is a std::string_view.
  kResource = 17,  // A scalar handle to a variable or a table.
  kVariant = 18,   // A scalar handle to a tensor list or an optional.
};
inline constexpr int kNumDTypes = 19;

// The bytes in one element; 0 for handles, which have no elements to address.
constexpr size_t SizeOf(DType dtype) {
  constexpr uint8_t kSizes[kNumDTypes] = {
      0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, sizeof(std::string_view), 0, 0};
  return kSizes[static_cast<int>(dtype)];
}

// TensorFlow's Python name for the type, such as "float32".
std::string_view NameOf(DType dtype);
std::optional<DType> DTypeNamed(std::string_view name);
std::ostream& operator<<(std::ostream& out, DType dtype);

// The DType whose elements are the C++ type T.
template <typename T>
inline constexpr DType kDTypeOf = DType::kInvalid;
// clang-format off
template <> inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <> inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <> inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <> inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <> inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <> inline constexpr DType kDTypeOf<uint8_t> = DType::kUint8;
template <> inline constexpr DType kDTypeOf<uint16_t> = DType::kUint16;
template <> inline constexpr DType kDTypeOf<uint32_t> = DType::kUint32;
template <> inline constexpr DType kDTypeOf<uint64_t> = DType::kUint64;
template <> inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <> inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <> inline constexpr DType kDTypeOf<std::complex<float>> = DType::kComplex64;
template <> inline constexpr DType kDTypeOf<std::complex<double>> = DType::kComplex128;
template <> inline constexpr DType kDTypeOf<std::string_view> = DType::kString;
// clang-format on

// A set of element types. It can be a template argument, so one constant can both constrain an
// op's signature and choose which kernels are instantiated.
struct TypeSet {
  constexpr TypeSet(std::initializer_list<DType> dtypes) {
    for (DType dtype : dtypes) bits |= uint32_t{1} << static_cast<int>(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits >> static_cast<int>(dtype) & 1) != 0; }

  friend constexpr TypeSet operator|(TypeSet a, TypeSet b) {
    a.bits |= b.bits;
    return a;
  }
  friend constexpr TypeSet operator-(TypeSet a, TypeSet b) {
    a.bits &= ~b.bits;
    return a;
  }

  uint32_t bits = 0;
};
std::ostream& operator<<(std::ostream& out, TypeSet types);

inline constexpr TypeSet kIndexTypes{DType::kInt32, DType::kInt64};
inline constexpr TypeSet kSignedTypes = kIndexTypes | TypeSet{DType::kInt8, DType::kInt16};
inline constexpr TypeSet kUnsignedTypes{DType::kUint8, DType::kUint16, DType::kUint32,
                                        DType::kUint64};
inline constexpr TypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr TypeSet kFloatTypes{DType::kFloat16, DType::kBfloat16, DType::kFloat32,
                                     DType::kFloat64};
inline constexpr TypeSet kComplexTypes{DType::kComplex64, DType::kComplex128};
inline constexpr TypeSet kRealTypes = kIntegerTypes | kFloatTypes;
inline constexpr TypeSet kNumberTypes = kRealTypes | kComplexTypes;
inline constexpr TypeSet kDataTypes = kNumberTypes | TypeSet{DType::kBool, DType::kString};
inline constexpr TypeSet kHandleTypes{DType::kResource, DType::kVariant};
inline constexpr TypeSet kAllTypes = kDataTypes | kHandleTypes;

}  // namespace tenon

#endif  // TENON_DTYPE_H_
