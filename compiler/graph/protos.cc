#include "compiler/graph/protos.h"

#include <algorithm>
#include <climits>

#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"

namespace tenon::compiler {
namespace {

namespace pb = google::protobuf;

constexpr int kReferenceOffset = 100;
constexpr int kMaxNesting = 100;  // As in a binary message.

// For each DType the first is the plain one.
constexpr std::pair<proto::DataType, DType> kTypes[] = {
    {proto::DT_FLOAT, DType::kFloat32},       {proto::DT_DOUBLE, DType::kFloat64},
    {proto::DT_HALF, DType::kFloat16},        {proto::DT_BFLOAT16, DType::kBfloat16},
    {proto::DT_INT8, DType::kInt8},           {proto::DT_INT16, DType::kInt16},
    {proto::DT_INT32, DType::kInt32},         {proto::DT_INT64, DType::kInt64},
    {proto::DT_UINT8, DType::kUint8},         {proto::DT_UINT16, DType::kUint16},
    {proto::DT_UINT32, DType::kUint32},       {proto::DT_UINT64, DType::kUint64},
    {proto::DT_COMPLEX64, DType::kComplex64}, {proto::DT_COMPLEX128, DType::kComplex128},
    {proto::DT_BOOL, DType::kBool},           {proto::DT_STRING, DType::kString},
    {proto::DT_RESOURCE, DType::kResource},   {proto::DT_VARIANT, DType::kVariant},
    {proto::DT_QINT8, DType::kInt8},          {proto::DT_QINT16, DType::kInt16},
    {proto::DT_QINT32, DType::kInt32},        {proto::DT_QUINT8, DType::kUint8},
    {proto::DT_QUINT16, DType::kUint16}};

// Without a collector, protobuf would print its errors and warnings.
class FirstError : public pb::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    constexpr size_t kMaxMessageSize = 200;  // It may quote a whole constant.
    if (text.empty())
      text = Cat(line + 1, ":", column + 1, ": ", message.substr(0, kMaxMessageSize));
  }

  std::string text;
};

// Text names the type inside an Any, by TensorFlow's name for it.
class AnyTypes : public pb::TextFormat::Finder {
 public:
  const pb::Descriptor* FindAnyType(const pb::Message& /*message*/, const std::string& /*prefix*/,
                                    const std::string& name) const override {
    return name == "tensorflow.AssetFileDef" ? proto::AssetFile::descriptor()
                                             : proto::Unread::descriptor();
  }
};

absl::Status CheckSize(std::string_view bytes, const std::string& name) {
  if (bytes.size() < INT_MAX) return absl::OkStatus();
  return InvalidArgument(name, " has ", bytes.size(), " bytes, but a protobuf is under 2 GiB");
}

}  // namespace

absl::Status ParseBinary(std::string_view bytes, const std::string& name, pb::Message& message) {
  TENON_RETURN_IF_ERROR(CheckSize(bytes, name));
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return absl::OkStatus();
  return InvalidArgument(name, " is cut short or damaged, or is not a TensorFlow file");
}

absl::Status ParseText(std::string_view text, const std::string& name, pb::Message& message) {
  TENON_RETURN_IF_ERROR(CheckSize(text, name));
  FirstError error;
  const AnyTypes any_types;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetFinder(&any_types);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  if (parser.Parse(&stream, &message)) return absl::OkStatus();
  return InvalidArgument(name, ":", error.text);
}

proto::DataType WithoutReference(proto::DataType type) {
  return static_cast<proto::DataType>(type % kReferenceOffset);
}

DType DTypeOf(proto::DataType type) {
  const auto* found =
      std::ranges::find(kTypes, WithoutReference(type), &std::pair<proto::DataType, DType>::first);
  return found == std::end(kTypes) ? DType::kInvalid : found->second;
}

proto::DataType DataTypeOf(DType dtype) {
  const auto* found = std::ranges::find(kTypes, dtype, &std::pair<proto::DataType, DType>::second);
  return found == std::end(kTypes) ? proto::DT_INVALID : found->first;
}

PartialShape ShapeOf(const proto::TensorShape& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Shape sizes;
  for (const proto::TensorShape::Dim& dim : shape.dim()) {
    sizes.Append(dim.size() < 0 ? kUnknownSize : dim.size());
  }
  return sizes;
}

}  // namespace tenon::compiler
