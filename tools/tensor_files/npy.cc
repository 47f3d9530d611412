#include "tools/tensor_files/npy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "api/string_sink.h"
#include "rapidjson/encodings.h"
#include "tools/tensor_files/budget.h"
#include "tools/tensor_files/npy_header.h"

namespace tenon {
namespace {

// Where the file has the element that is at `index` in row-major order.
int64_t StoredIndex(const NpyHeader& header, int64_t index) {
  if (!header.fortran_order) return index;
  int64_t stored = 0;
  for (int axis = header.shape.rank() - 1; axis >= 0; --axis) {
    stored = stored * header.shape[axis] + index % header.shape[axis];
    index /= header.shape[axis];
  }
  return stored;
}

std::string_view ItemAt(const NpyHeader& header, std::string_view elements, int64_t index) {
  return elements.substr(StoredIndex(header, index) * header.item_size, header.item_size);
}

void ReadNumbers(const NpyHeader& header, std::string_view elements, Tensor& tensor) {
  char* const data = tensor.mutable_data<char>();
  char* const end = data + elements.size();
  if (header.fortran_order) {
    for (int64_t i = 0, count = tensor.num_elements(); i < count; ++i) {
      std::ranges::copy(ItemAt(header, elements, i), data + i * header.item_size);
    }
  } else {
    std::ranges::copy(elements, data);
  }
  if (header.big_endian) {
    const size_t part_size = header.item_size / (kComplexTypes.contains(header.dtype) ? 2 : 1);
    for (char* part = data; part < end; part += part_size) std::reverse(part, part + part_size);
  }
  // numpy takes any byte but 0 for true, and C++ takes only 1.
  if (header.dtype == DType::kBool) std::replace_if(data, end, [](char c) { return c != 0; }, 1);
}

absl::Status EncodeUtf8(std::string_view utf32, bool big_endian, StringSink& utf8) {
  for (size_t i = 0; i < utf32.size(); i += sizeof(uint32_t)) {
    uint32_t code = 0;
    std::memcpy(&code, utf32.data() + i, sizeof code);
    if (big_endian) code = __builtin_bswap32(code);
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
      return InvalidArgument("a string holds the code ", code, ", which is no Unicode character");
    }
    rapidjson::UTF8<>::Encode(utf8, code);
  }
  return absl::OkStatus();
}

absl::Status ReadStrings(const NpyHeader& header, std::string_view elements, Tensor& tensor) {
  StringSink utf8;
  for (int64_t i = 0, count = tensor.num_elements(); i < count; ++i) {
    std::string_view text = ItemAt(header, elements, i);
    if (header.unicode) {
      utf8.text.clear();
      TENON_RETURN_IF_ERROR(EncodeUtf8(text, header.big_endian, utf8));
      text = utf8.text;
    }
    while (text.ends_with('\0')) text.remove_suffix(1);
    TENON_RETURN_IF_ERROR(tensor.SetString(i, text, MachineBudget()));
  }
  return absl::OkStatus();
}

absl::StatusOr<NpyFile> EncodeStrings(const Tensor& tensor) {
  size_t width = 1;
  for (std::string_view text : tensor.values<std::string_view>()) {
    if (text.ends_with('\0')) {
      return InvalidArgument(
          "a string ends in a NUL byte, which numpy would drop; leave out --output to print it");
    }
    width = std::max(width, text.size());
  }
  const Shape padded_shape = {tensor.num_elements(), static_cast<int64_t>(width)};
  TENON_ASSIGN_OR_RETURN(Tensor padded,
                         Tensor::Allocate(DType::kUint8, padded_shape, MachineBudget()));
  char* next = padded.mutable_data<char>();
  for (std::string_view text : tensor.values<std::string_view>()) {
    next = std::fill_n(std::ranges::copy(text, next).out, width - text.size(), '\0');
  }
  return NpyFile{FormatNpyHeader(DType::kString, tensor.shape(), width), std::move(padded)};
}

}  // namespace

bool LooksLikeNpy(std::string_view bytes) { return bytes.starts_with(kNpyMagic); }

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) {
  TENON_ASSIGN_OR_RETURN(const NpyHeader header, ConsumeNpyHeader(bytes));
  size_t expected = 0;
  if (__builtin_mul_overflow(header.shape.num_elements(), header.item_size, &expected) ||
      expected != bytes.size()) {
    return DataLoss("the .npy header describes ", header.dtype, header.shape, ", but ",
                    bytes.size(), " bytes follow it");
  }
  TENON_ASSIGN_OR_RETURN(Tensor tensor,
                         Tensor::Allocate(header.dtype, header.shape, MachineBudget()));
  if (header.dtype == DType::kString) {
    TENON_RETURN_IF_ERROR(ReadStrings(header, bytes, tensor));
  } else {
    ReadNumbers(header, bytes, tensor);
  }
  return tensor;
}

absl::StatusOr<NpyFile> EncodeNpy(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (!kDataTypes.contains(dtype)) return Unimplemented("a ", dtype, " cannot be saved");
  if (dtype == DType::kString) return EncodeStrings(tensor);
  return NpyFile{FormatNpyHeader(dtype, tensor.shape(), SizeOf(dtype)), tensor};
}

}  // namespace tenon
