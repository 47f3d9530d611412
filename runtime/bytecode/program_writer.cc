#define XXH_INLINE_ALL
#include <xxhash.h>

#include <type_traits>
#include <vector>

#include "runtime/allocator.h"
#include "runtime/bytecode/file_layout.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/program_generated.h"

namespace tenon {
namespace {

using flatbuffers::Offset;

template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

size_t StoredSize(const Tensor& constant) {
  if (constant.dtype() != DType::kString) return constant.num_bytes();
  size_t size = 0;
  for (std::string_view text : constant.values<std::string_view>()) {
    size += sizeof(uint64_t) + text.size();
  }
  return size;
}

// Well within the 2 GB past which FlatBuffers' offsets wrap.
constexpr size_t kMaxMetadataBytes = size_t{1} << 30;

// Children are encoded in named locals, since the order in which arguments are evaluated, and with
// it the file's bytes, would depend on the compiler.
class Encoder {
 public:
  std::string_view Encode(const Program& program) {
    const auto functions = List(program.functions);
    const auto nodes = List(program.nodes);
    const auto constants = List(program.constants);
    const auto entry_points = List(program.entry_points);
    const auto initializers = List(program.initializers);
    out_.Finish(
        stored::CreateProgram(out_, functions, nodes, constants, entry_points, initializers));
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }

  bool overflowed() const { return overflowed_; }
  size_t weights_size() const { return weights_size_; }

 private:
  struct AttributeLists {
    void Add(float value) { floats.push_back(value); }
    void Add(const std::string& value) { strings.push_back(value); }
    void Add(const PartialShape& value) { shapes.push_back(value); }
    void Add(FunctionId value) { integers.push_back(value.index); }
    void Add(std::integral auto value) { integers.push_back(value); }
    void Add(DType value) { integers.push_back(static_cast<int64_t>(value)); }
    template <typename T>
    void Add(const std::vector<T>& values) {
      for (const T& value : values) Add(value);
    }

    std::vector<int64_t> integers;
    std::vector<float> floats;
    std::vector<std::string> strings;
    std::vector<PartialShape> shapes;
  };

  template <typename T>
    requires std::is_arithmetic_v<T>
  static T Item(T number) {
    return number;
  }
  static uint8_t Item(DType dtype) { return static_cast<uint8_t>(dtype); }
  static uint32_t Item(Operand operand) { return operand.reg * 2 + (operand.last_use ? 1 : 0); }
  Offset<flatbuffers::String> Item(const std::string& text) {
    return HasRoomFor(text.size()) ? out_.CreateString(text) : 0;
  }

  Offset<stored::Shape> Item(const PartialShape& shape) {
    return stored::CreateShape(out_, shape.has_value(), Sizes(shape.value_or(Shape{})));
  }

  Offset<stored::Attribute> Item(const Attribute& attribute) {
    AttributeLists lists;
    std::visit([&](const auto& value) { lists.Add(value); }, attribute.value);
    const auto name = Item(attribute.name);
    const auto integers = List(lists.integers);
    const auto floats = List(lists.floats);
    const auto strings = List(lists.strings);
    const auto shapes = List(lists.shapes);
    return stored::CreateAttribute(out_, name, attribute.value.index(), integers, floats, strings,
                                   shapes);
  }

  Offset<stored::Node> Item(const Node& node) {
    const auto op = Item(node.op);
    const auto name = Item(node.name);
    const auto input_types = List(node.input_types);
    const auto output_types = List(node.output_types);
    const auto attributes = List(node.attributes);
    return stored::CreateNode(out_, op, name, input_types, output_types, attributes);
  }

  Offset<stored::Instruction> Item(const Instruction& instruction) {
    const auto immediates = List(instruction.immediates);
    const auto operands = List(instruction.operands);
    const auto results = List(instruction.results);
    return stored::CreateInstruction(out_, static_cast<uint8_t>(instruction.opcode), immediates,
                                     operands, results);
  }

  Offset<stored::Function> Item(const Function& function) {
    const auto name = Item(function.name);
    const auto instructions = List(function.instructions);
    return stored::CreateFunction(out_, name, function.num_parameters, function.num_registers,
                                  instructions);
  }

  Offset<stored::Constant> Item(const Tensor& constant) {
    const size_t offset = weights_size_;
    weights_size_ += AlignUp(StoredSize(constant));
    return stored::CreateConstant(out_, Item(constant.dtype()), Sizes(constant.shape()), offset);
  }

  Offset<stored::TensorSpec> Item(const TensorSpec& spec) {
    const auto name = Item(spec.name);
    const auto shape = Item(spec.shape);
    return stored::CreateTensorSpec(out_, name, Item(spec.dtype), shape);
  }

  Offset<stored::EntryPoint> Item(const EntryPoint& entry) {
    const auto name = Item(entry.name);
    const auto inputs = List(entry.inputs);
    const auto outputs = List(entry.outputs);
    const auto defaults = List(entry.defaults);
    return stored::CreateEntryPoint(out_, name, entry.function, inputs, outputs,
                                    entry.rows_independent, entry.has_side_effects, defaults);
  }

  // An empty list is left out.
  template <typename T>
  auto List(const std::vector<T>& items) -> Offset<flatbuffers::Vector<decltype(Item(items[0]))>> {
    if (items.empty()) return 0;
    std::vector<decltype(Item(items[0]))> encoded;
    encoded.reserve(items.size());
    for (const T& item : items) {
      if (!HasRoomFor(items.size() * sizeof encoded[0])) return 0;
      encoded.push_back(Item(item));
    }
    return out_.CreateVector(encoded);
  }

  bool HasRoomFor(size_t bytes) {
    overflowed_ |= out_.GetSize() + bytes > kMaxMetadataBytes;
    return !overflowed_;
  }

  Offset<flatbuffers::Vector<int64_t>> Sizes(const Shape& shape) {
    return List(std::vector<int64_t>(shape.begin(), shape.end()));
  }

  flatbuffers::FlatBufferBuilder out_;
  size_t weights_size_ = 0;
  bool overflowed_ = false;
};

// Passes bytes on while it counts and hashes them. After a failure it does nothing.
class ChecksummedOutput {
 public:
  explicit ChecksummedOutput(absl::FunctionRef<absl::Status(std::string_view)> write)
      : write_(write) {
    XXH3_64bits_reset(&hash_);
  }

  void Write(std::string_view bytes) {
    if (!status_.ok() || bytes.empty()) return;
    XXH3_64bits_update(&hash_, bytes.data(), bytes.size());
    size_ += bytes.size();
    status_ = write_(bytes);
  }

  void Align() {
    static constexpr char kZeros[Buffer::kAlignment] = {};
    Write({kZeros, AlignUp(size_) - size_});
  }

  absl::Status Finish() {
    Write(BytesOf(FileChecksum{XXH3_64bits_digest(&hash_)}));
    return status_;
  }

 private:
  XXH3_state_t hash_{};
  absl::FunctionRef<absl::Status(std::string_view)> write_;
  size_t size_ = 0;
  absl::Status status_;
};

void WriteElements(const Tensor& constant, ChecksummedOutput& out) {
  if (constant.dtype() != DType::kString) {
    return out.Write({constant.data<char>(), constant.num_bytes()});
  }
  const std::span<const std::string_view> strings = constant.values<std::string_view>();
  for (std::string_view text : strings) out.Write(BytesOf(uint64_t{text.size()}));
  for (std::string_view text : strings) out.Write(text);
}

}  // namespace

absl::Status WriteProgram(const Program& program,
                          absl::FunctionRef<absl::Status(std::string_view)> write) {
  Encoder encoder;
  const std::string_view metadata = encoder.Encode(program);
  if (encoder.overflowed()) {
    return ResourceExhausted("the model's ops and attributes, without its weights, take more than ",
                             kMaxMetadataBytes, " bytes, which is the most that a .tnb holds");
  }
  const FileHeader header{.format_version = kFormatVersion,
                          .metadata_size = static_cast<uint32_t>(metadata.size()),
                          .file_size = AlignUp(sizeof(FileHeader) + metadata.size()) +
                                       encoder.weights_size() + sizeof(FileChecksum)};
  ChecksummedOutput out(write);
  out.Write(BytesOf(header));
  out.Write(metadata);
  out.Align();
  for (const Tensor& constant : program.constants) {
    WriteElements(constant, out);
    out.Align();
  }
  return out.Finish();
}

}  // namespace tenon
