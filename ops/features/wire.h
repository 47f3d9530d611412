// Reading the fields of a protocol buffer.
#ifndef TENON_OPS_FEATURES_WIRE_H_
#define TENON_OPS_FEATURES_WIRE_H_

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "protozero/pbf_reader.hpp"

namespace tenon {

// The unread part of a message. Nearly every field of a tf.Example is the one expected next, and
// under 128 bytes long: such a field is taken in a few instructions, and protozero reads the rest.
// Malformed input throws a protozero::exception.
class WireMessage {
 public:
  explicit WireMessage(std::string_view bytes) : rest_(bytes) {}

  // The first byte of a length-delimited field, whose number is below 16.
  static constexpr uint32_t TagOf(uint32_t field) { return protozero::tag_and_type(field, kBytes); }

  // Finds the next length-delimited `field`, if there is one.
  [[gnu::always_inline]] bool Next(uint32_t field, std::string_view& bytes) {
    if (TakeShort(field, bytes)) return true;
    if (rest_.empty()) return false;
    const Found found = Search(rest_, field);
    bytes = found.bytes;
    rest_ = found.rest;
    return found.exists;
  }

  // Calls `take` with each std::string_view, float or int64_t of a repeated field, packed or not.
  template <typename T, typename Take>
  [[gnu::always_inline]] void ForEach(uint32_t field, const Take& take) {
    std::string_view bytes;
    if constexpr (std::is_same_v<T, std::string_view>) {
      while (Next(field, bytes)) take(bytes);
    } else {
      while (TakeShort(field, bytes)) Unpack<T>(bytes, take);
      if (!rest_.empty()) ForEachNumber<T>(rest_, field, take);
    }
  }

 private:
  using WireType = protozero::pbf_wire_type;
  static constexpr WireType kBytes = WireType::length_delimited;

  struct Found {
    bool exists = false;
    std::string_view bytes;
    std::string_view rest;
  };

  static std::string_view ViewOf(protozero::data_view view) { return {view.data(), view.size()}; }

  [[gnu::always_inline]] bool TakeShort(uint32_t field, std::string_view& bytes) {
    if (rest_.size() < 2 || static_cast<uint8_t>(rest_[0]) != TagOf(field)) return false;
    const size_t size = static_cast<uint8_t>(rest_[1]);
    if (size >= 0x80 || size + 2 > rest_.size()) return false;
    bytes = {rest_.data() + 2, size};
    rest_.remove_prefix(size + 2);
    return true;
  }

  [[gnu::noinline]] static Found Search(std::string_view message, uint32_t field) {
    protozero::pbf_reader reader(message.data(), message.size());
    if (!reader.next(field, kBytes)) return {};
    const std::string_view bytes = ViewOf(reader.get_view());
    return {true, bytes, ViewOf(reader.data())};
  }

  template <typename T, typename Take>
  [[gnu::always_inline]] static void Unpack(std::string_view packed, const Take& take) {
    const char* const end = packed.data() + packed.size();
    if constexpr (std::is_same_v<T, float>) {
      if (packed.size() % sizeof(float) != 0) throw protozero::invalid_length_exception();
      for (const char* next = packed.data(); next != end; next += sizeof(float)) {
        take(*protozero::const_fixed_iterator<float>(next));
      }
    } else {
      for (const char* next = packed.data(); next != end;) {
        take(static_cast<int64_t>(protozero::decode_varint(&next, end)));
      }
    }
  }

  template <typename T, typename Take>
  static void ForEachNumber(std::string_view message, uint32_t field, const Take& take) {
    constexpr bool kIsFloat = std::is_same_v<T, float>;
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(field);) {
      if (reader.has_wire_type(kBytes)) {
        Unpack<T>(ViewOf(reader.get_view()), take);
      } else if (!reader.has_wire_type(kIsFloat ? WireType::fixed32 : WireType::varint)) {
        throw protozero::unknown_pbf_wire_type_exception();
      } else if constexpr (kIsFloat) {
        take(reader.get_float());
      } else {
        take(reader.get_int64());
      }
    }
  }

  std::string_view rest_;
};

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_WIRE_H_
