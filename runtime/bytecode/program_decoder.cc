#include "runtime/bytecode/program_decoder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/allocator.h"
#include "runtime/program_generated.h"

namespace tenon {
namespace {

// Goes on with harmless values after a fault, and remembers the first one.
class Decoder {
 public:
  Decoder(size_t metadata_size, std::span<const std::byte> weights, const Ref<Object>& owner,
          Allocator* allocator)
      : items_left_(metadata_size), weights_(weights), owner_(owner), allocator_(allocator) {}

  absl::StatusOr<Program> Decode(const stored::Program& in) {
    Program program{List<Function>(in.functions()), List<Node>(in.nodes()),
                    List<Tensor>(in.constants()), List<EntryPoint>(in.entry_points()),
                    List<uint32_t>(in.initializers())};
    if (!status_.ok()) return status_;
    return program;
  }

 private:
  bool Require(bool holds, const char* fault) {
    if (!holds && status_.ok()) status_ = DataLoss(fault);
    return holds;
  }

  // A FlatBuffer can refer to one list many times, and so stand for far more than its own size.
  bool Afford(size_t items) {
    if (!Require(items <= items_left_, "lists overlap")) return false;
    items_left_ -= items;
    return true;
  }

  template <typename T, typename Stored>
  std::vector<T> List(const flatbuffers::Vector<Stored>* in) {
    std::vector<T> items;
    if (in == nullptr || !Afford(in->size()) ||
        !Require(reinterpret_cast<uintptr_t>(in->Data()) % alignof(Stored) == 0,
                 "a list is misaligned")) {
      return items;
    }
    items.reserve(in->size());
    for (const auto item : *in) items.push_back(Read(item, std::type_identity<T>{}));
    return items;
  }

  template <typename T>
  using As = std::type_identity<T>;

  template <typename T>
    requires std::is_arithmetic_v<T>
  static T Read(T number, As<T>) {
    return number;
  }
  static Operand Read(uint32_t code, As<Operand>) { return {code / 2, code % 2 == 1}; }

  DType Read(int64_t code, As<DType>) {
    const bool exists = Require(code > 0 && code < kNumDTypes, "an element type does not exist");
    return exists ? static_cast<DType>(code) : DType::kInvalid;
  }

  std::string Read(const flatbuffers::String* text, As<std::string> = {}) {
    return Afford(text->size()) ? text->str() : "";
  }

  Shape ReadSizes(const flatbuffers::Vector<int64_t>* in) {
    const std::vector<int64_t> sizes = List<int64_t>(in);
    Require(std::ranges::all_of(sizes, [](int64_t size) { return size >= kUnknownSize; }),
            "a size is negative");
    return Shape(Ints(sizes.begin(), sizes.end()));
  }

  PartialShape Read(const stored::Shape* in, As<PartialShape> = {}) {
    return in->ranked() ? PartialShape(ReadSizes(in->sizes())) : std::nullopt;
  }

  template <typename T>
  T Only(const std::vector<T>& values) {
    return Require(values.size() == 1, "an attribute lacks its value") ? values[0] : T{};
  }

  AttributeValue ReadValue(const stored::Attribute& in) {
    static_assert(std::variant_size_v<AttributeValue> == 12);
    switch (in.kind()) {
      case 0:
        return Only(List<int64_t>(in.integers())) != 0;
      case 1:
        return Only(List<int64_t>(in.integers()));
      case 2:
        return Only(List<float>(in.floats()));
      case 3:
        return Only(List<std::string>(in.strings()));
      case 4:
        return Only(List<DType>(in.integers()));
      case 5:
        return Only(List<PartialShape>(in.shapes()));
      case 6:
        return FunctionId{static_cast<uint32_t>(Only(List<int64_t>(in.integers())))};
      case 7:
        return List<int64_t>(in.integers());
      case 8:
        return List<float>(in.floats());
      case 9:
        return List<std::string>(in.strings());
      case 10:
        return List<DType>(in.integers());
      case 11:
        return List<PartialShape>(in.shapes());
      default:
        return Require(false, "a kind of attribute does not exist");
    }
  }

  Attribute Read(const stored::Attribute* in, As<Attribute>) {
    return {Read(in->name()), ReadValue(*in)};
  }

  Node Read(const stored::Node* in, As<Node>) {
    return {Read(in->op()), Read(in->name()), List<DType>(in->input_types()),
            List<DType>(in->output_types()), List<Attribute>(in->attributes())};
  }

  Instruction Read(const stored::Instruction* in, As<Instruction>) {
    Require(in->opcode() < kNumOpcodes, "an opcode does not exist");
    return {static_cast<Opcode>(in->opcode()), List<uint32_t>(in->immediates()),
            List<Operand>(in->operands()), List<uint32_t>(in->results())};
  }

  Function Read(const stored::Function* in, As<Function>) {
    return {Read(in->name()), in->num_parameters(), in->num_registers(),
            List<Instruction>(in->instructions())};
  }

  TensorSpec Read(const stored::TensorSpec* in, As<TensorSpec>) {
    return {Read(in->name()), Read(in->dtype(), As<DType>{}), Read(in->shape())};
  }

  EntryPoint Read(const stored::EntryPoint* in, As<EntryPoint>) {
    return {Read(in->name()),
            in->function(),
            List<TensorSpec>(in->inputs()),
            List<TensorSpec>(in->outputs()),
            in->rows_independent(),
            in->has_side_effects(),
            List<int64_t>(in->defaults())};
  }

  // Takes the next `size` bytes of the weights. Constants lie in order and never overlap.
  const std::byte* TakeWeights(size_t size) {
    if (!Require(size <= weights_.size() - weights_used_, "a constant ends past the weights")) {
      return nullptr;
    }
    return weights_.data() + std::exchange(weights_used_, weights_used_ + size);
  }

  Tensor Read(const stored::Constant* in, As<Tensor>) {
    const DType dtype = Read(in->dtype(), As<DType>{});
    Shape shape = ReadSizes(in->sizes());
    if (!Require(kDataTypes.contains(dtype) && shape.IsValid(), "a constant cannot exist") ||
        !Require(in->offset() >= weights_used_ && in->offset() <= weights_.size() &&
                     in->offset() % Buffer::kAlignment == 0,
                 "a constant is out of place")) {
      return {};
    }
    weights_used_ = in->offset();
    if (dtype == DType::kString) return ReadStrings(std::move(shape));
    const size_t size = shape.num_elements() * SizeOf(dtype);
    const std::byte* data = TakeWeights(size);
    if (dtype == DType::kBool && data != nullptr) {
      Require(std::all_of(data, data + size, [](std::byte b) { return b <= std::byte{1}; }),
              "a bool is neither true nor false");
    }
    return Tensor::Wrap(dtype, std::move(shape), data, owner_);
  }

  Tensor ReadStrings(Shape shape) {
    const std::byte* lengths = TakeWeights(shape.num_elements() * sizeof(uint64_t));
    if (lengths == nullptr) return {};
    absl::StatusOr<Tensor> strings = Tensor::Allocate(DType::kString, std::move(shape), allocator_);
    status_.Update(strings.status());
    if (!strings.ok()) return {};
    strings->KeepTextOf(Tensor::Wrap(DType::kString, {0}, nullptr, owner_));
    for (std::string_view& element : strings->mutable_values<std::string_view>()) {
      uint64_t length = 0;
      std::memcpy(&length, std::exchange(lengths, lengths + sizeof length), sizeof length);
      const std::byte* text = TakeWeights(length);
      if (text == nullptr) return {};
      element = {reinterpret_cast<const char*>(text), length};
    }
    return *std::move(strings);
  }

  size_t items_left_;
  const std::span<const std::byte> weights_;
  size_t weights_used_ = 0;
  const Ref<Object>& owner_;
  Allocator* const allocator_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Program> DecodeProgram(std::span<const std::byte> metadata,
                                      std::span<const std::byte> weights, const Ref<Object>& owner,
                                      Allocator* allocator) {
  if (metadata.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return DataLoss("the metadata is too large");
  const auto* bytes = reinterpret_cast<const uint8_t*>(metadata.data());
  flatbuffers::Verifier verifier(bytes, metadata.size(), /*max_depth=*/16,
                                 /*max_tables=*/static_cast<uint32_t>(metadata.size()));
  if (!stored::VerifyProgramBuffer(verifier)) return DataLoss("the metadata is malformed");
  return Decoder(metadata.size(), weights, owner, allocator).Decode(*stored::GetProgram(bytes));
}

}  // namespace tenon
