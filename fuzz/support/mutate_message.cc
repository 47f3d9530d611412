#include "fuzz/support/mutate_message.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "fuzz/support/dice.h"
#include "fuzz/support/mutate_text.h"

namespace tenon::fuzz {
namespace {

using protozero::pbf_wire_type;

struct Field {
  protozero::pbf_tag_type number = 1;
  pbf_wire_type type = pbf_wire_type::varint;
  int64_t value = 0;
  std::string bytes;  // Of a length-delimited field.
};

// Empty unless `message` is one.
std::vector<Field> Parse(const std::string& message) try {
  std::vector<Field> fields;
  for (protozero::pbf_reader reader(message); reader.next();) {
    Field& field = fields.emplace_back(Field{reader.tag(), reader.wire_type()});
    if (field.type == pbf_wire_type::varint) {
      field.value = reader.get_int64();
    } else if (field.type == pbf_wire_type::fixed32) {
      field.value = reader.get_sfixed32();
    } else if (field.type == pbf_wire_type::fixed64) {
      field.value = reader.get_sfixed64();
    } else {
      field.bytes = reader.get_bytes();
    }
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string Serialize(const std::vector<Field>& fields) {
  std::string message;
  protozero::pbf_writer writer(message);
  for (const Field& field : fields) {
    if (field.type == pbf_wire_type::varint) {
      writer.add_int64(field.number, field.value);
    } else if (field.type == pbf_wire_type::fixed32) {
      writer.add_sfixed32(field.number, static_cast<int32_t>(field.value));
    } else if (field.type == pbf_wire_type::fixed64) {
      writer.add_sfixed64(field.number, field.value);
    } else {
      writer.add_bytes(field.number, field.bytes);
    }
  }
  return message;
}

// A longer field is likelier, since it holds more.
Field& PickField(std::vector<Field>& fields, Dice& dice) {
  Field& first = dice.Pick(fields);
  Field& second = dice.Pick(fields);
  return first.bytes.size() >= second.bytes.size() ? first : second;
}

using Path = std::vector<protozero::pbf_tag_type>;

// Another field that the same numbers lead to, such as another node's name.
std::string PickCousin(std::string message, const Path& path, Dice& dice) {
  for (const protozero::pbf_tag_type number : path) {
    std::vector<Field> fields = Parse(message);
    std::erase_if(fields, [number](const Field& field) { return field.number != number; });
    if (fields.empty()) break;
    message = dice.Pick(fields).bytes;
  }
  return message;
}

std::string Mutate(std::string bytes, const std::string& root, Path& path, Dice& dice) {
  constexpr size_t kMostDepth = 32;
  std::vector<Field> fields = Parse(bytes);
  if (!path.empty() && dice.OneIn(fields.empty() ? 2 : 12)) return PickCousin(root, path, dice);
  if (fields.empty() || path.size() >= kMostDepth) {
    const size_t size = bytes.size();
    bytes.resize(size + 8);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
  }
  const auto change = [&](Field& field) {
    if (field.type != pbf_wire_type::length_delimited) return dice.Change(field.value);
    path.push_back(field.number);
    field.bytes = Mutate(field.bytes, root, path, dice);
  };
  dice.OneIn(4) ? dice.ChangeList(fields, change) : change(PickField(fields, dice));
  return Serialize(fields);
}

}  // namespace

size_t MutateMessage(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Dice dice(seed);
  const std::string root(data, data + size);
  if (dice.OneIn(8) || Parse(root).empty()) return MutateText(data, size, max_size, seed);
  Path path;
  const std::string mutated = Mutate(root, root, path, dice);
  if (mutated.size() > max_size) return size;
  std::ranges::copy(mutated, data);
  return mutated.size();
}

}  // namespace tenon::fuzz
