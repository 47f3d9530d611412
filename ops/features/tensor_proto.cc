// Tensors as serialized TensorProto messages.
#include <algorithm>
#include <string>

#include "ops/engines/strided_copy.h"
#include "ops/features/features_ops.h"
#include "ops/features/wire.h"
#include "ops/operands.h"
#include "protozero/pbf_writer.hpp"
#include "runtime/allocator.h"

namespace tenon {
namespace {

using WireType = protozero::pbf_wire_type;

enum Field : uint32_t { kDtype = 1, kShape = 2, kContent = 4, kStrings = 8 };
constexpr uint32_t kDimField = 2;   // Of a TensorShapeProto.
constexpr uint32_t kSizeField = 1;  // Of one of its dims.

struct ProtoType {
  DType dtype;
  int number;              // In TensorFlow's DataType.
  uint32_t field;          // That lists the values, when there is no content.
  size_t fixed_bytes = 0;  // Of each listed number, if they are not varints.
};

ProtoType ProtoTypeOf(DType dtype) {
  using enum DType;
  constexpr ProtoType kTypes[] = {
      {kFloat32, 1, 5, 4},      {kFloat64, 2, 6, 8}, {kInt32, 3, 7},         {kUint8, 4, 7},
      {kInt16, 5, 7},           {kInt8, 6, 7},       {kString, 7, kStrings}, {kComplex64, 8, 9, 4},
      {kInt64, 9, 10},          {kBool, 10, 11},     {kBfloat16, 14, 13},    {kUint16, 17, 7},
      {kComplex128, 18, 12, 8}, {kFloat16, 19, 13},  {kUint32, 22, 16},      {kUint64, 23, 17}};
  return *std::ranges::find(kTypes, dtype, &ProtoType::dtype);
}

absl::Status SerializeTensor(ComputeContext& c) {
  const Tensor& tensor = c.input(0);
  const bool is_text = tensor.dtype() == DType::kString;
  size_t size = tensor.num_bytes();
  for (int64_t i = 0; is_text && i < tensor.num_elements(); ++i) {
    size += tensor.data<std::string_view>()[i].size();
  }
  if (size > INT32_MAX) return InvalidArgument("a TensorProto cannot hold ", size, " bytes");
  Reservation room;
  TENON_RETURN_IF_ERROR(room.GrowTo(size, c.allocator()));

  std::string dims;
  for (const int64_t length : tensor.shape()) {
    std::string dim;
    if (length != 0) protozero::pbf_writer(dim).add_int64(kSizeField, length);
    protozero::pbf_writer(dims).add_message(kDimField, dim);
  }
  std::string message;
  protozero::pbf_writer writer(message);
  writer.add_enum(kDtype, ProtoTypeOf(tensor.dtype()).number);
  writer.add_message(kShape, dims);
  if (is_text) {
    for (const std::string_view text : tensor.values<std::string_view>()) {
      writer.add_bytes(kStrings, text.data(), text.size());
    }
  } else if (size > 0) {
    writer.add_bytes(kContent, tensor.data<char>(), size);
  }
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {}));
  return result->SetString(0, message, c.allocator());
}

// The last value of an integer field, or 0.
int64_t IntegerIn(std::string_view message, uint32_t field) {
  int64_t last = 0;
  WireMessage(message).ForEach<int64_t>(field, [&](int64_t value) { last = value; });
  return last;
}

absl::Status ReadContent(std::string_view content, Tensor& tensor) {
  const char* next = content.data();
  const char* const end = next + content.size();
  if (tensor.dtype() == DType::kString) {
    // All the lengths come first.
    const char* lengths = next;
    for (int64_t i = 0; i < tensor.num_elements(); ++i) protozero::skip_varint(&next, end);
    for (std::string_view& text : tensor.mutable_values<std::string_view>()) {
      const uint64_t length = protozero::decode_varint(&lengths, end);
      if (std::cmp_greater(length, end - next)) throw protozero::end_of_buffer_exception();
      text = {std::exchange(next, next + length), length};
    }
  } else if (content.size() == tensor.num_bytes()) {
    if (tensor.dtype() == DType::kBool) {
      std::copy(next, end, tensor.mutable_data<bool>());
    } else {
      std::copy(next, end, tensor.mutable_data<char>());
    }
    next = end;
  }
  if (next == end) return absl::OkStatus();
  return InvalidArgument(content.size(), " bytes of content do not fit ", tensor);
}

// Writes as many of the listed values as fit, and gives their bytes.
size_t ReadListed(std::string_view message, Tensor& tensor) {
  const ProtoType type = ProtoTypeOf(tensor.dtype());
  const size_t capacity = tensor.num_bytes();
  size_t written = 0;
  const auto write = [&](const void* bytes, size_t size) {
    size = std::min(size, capacity - written);
    std::copy_n(static_cast<const std::byte*>(bytes), size, tensor.mutable_data() + written);
    written += size;
  };
  if (type.dtype == DType::kString) {
    WireMessage(message).ForEach<std::string_view>(
        type.field, [&](std::string_view text) { write(&text, SizeOf(DType::kString)); });
  } else if (type.fixed_bytes == 0) {
    WireMessage(message).ForEach<int64_t>(type.field, [&](int64_t value) {
      if (type.dtype == DType::kBool) value = value != 0 ? 1 : 0;
      write(&value, SizeOf(type.dtype));
    });
  } else {
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(type.field);) {
      if (reader.has_wire_type(WireType::length_delimited)) {
        const protozero::data_view packed = reader.get_view();
        if (packed.size() % type.fixed_bytes != 0) throw protozero::invalid_length_exception();
        write(packed.data(), packed.size());
      } else if (reader.has_wire_type(type.fixed_bytes == 4 ? WireType::fixed32
                                                            : WireType::fixed64)) {
        const uint64_t bits = type.fixed_bytes == 4 ? reader.get_fixed32() : reader.get_fixed64();
        write(&bits, type.fixed_bytes);
      } else {
        reader.skip();
      }
    }
  }
  return written;
}

absl::Status ReadTensor(ComputeContext& c, std::string_view message) {
  const DType dtype = c.output_type(0);
  if (const int64_t number = IntegerIn(message, kDtype); number != ProtoTypeOf(dtype).number) {
    return InvalidArgument("the TensorProto has the dtype number ", number, ", not that of ",
                           dtype);
  }
  Shape shape;
  WireMessage(message).ForEach<std::string_view>(kShape, [&](std::string_view dims) {
    WireMessage(dims).ForEach<std::string_view>(kDimField, [&](std::string_view dim) {
      if (shape.rank() <= Shape::kMaxRank) shape.Append(IntegerIn(dim, kSizeField));
    });
  });
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, std::move(shape)));
  std::string_view content;
  WireMessage(message).ForEach<std::string_view>(kContent,
                                                 [&](std::string_view bytes) { content = bytes; });
  if (result->num_elements() == 0) return absl::OkStatus();
  if (!content.empty()) return ReadContent(content, *result);

  // The last listed value repeats.
  const size_t size = SizeOf(dtype);
  const size_t listed = ReadListed(message, *result) / size;
  std::byte* rest = result->mutable_data() + listed * size;
  if (const int64_t missing = result->num_elements() - listed; missing > 0) {
    FillElements(c, dtype, listed == 0 ? kZeroElement : rest - size, missing, rest);
  }
  return absl::OkStatus();
}

absl::Status ParseTensor(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const auto message, ScalarOf<std::string_view>("serialized", c.input(0)));
  try {
    return ReadTensor(c, message);
  } catch (const protozero::exception& exception) {
    return InvalidArgument("it is not a serialized TensorProto: ", exception.what());
  }
}

}  // namespace

void RegisterTensorProtoOps(OpRegistry& ops) {
  ops.Add("SerializeTensor", "T -> string", SerializeTensor);
  ops.Add("ParseTensor", "string -> out_type", ParseTensor);
}

}  // namespace tenon
