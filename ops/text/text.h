// What the ops on text share.
#ifndef TENON_OPS_TEXT_TEXT_H_
#define TENON_OPS_TEXT_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/string_view.h"
#include "ops/engines/pacer.h"
#include "tenon/op_context.h"

namespace tenon {

enum class TextUnit : uint8_t { kByte, kUtf8Char };
inline constexpr std::pair<std::string_view, TextUnit> kTextUnits[] = {
    {"BYTE", TextUnit::kByte}, {"UTF8_CHAR", TextUnit::kUtf8Char}};

inline bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }
inline bool IsSpace(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

inline bool IsAscii(std::string_view text) {
  char bits = 0;
  for (const char byte : text) bits |= byte;
  return (bits & 0x80) == 0;
}

inline absl::string_view ForAbseil(std::string_view text) { return {text.data(), text.size()}; }

// The start of `text`, escaped and in quotes, for an error.
std::string Quoted(std::string_view text);

// Counts one string's work. Many elements may view the same text, so the size of a tensor says
// little about the time that it takes.
inline void SpendOn(Pacer& pacer, std::string_view text, double nanos_per_byte) {
  constexpr int64_t kBytesOfOverhead = 16;
  pacer.Spend(std::ssize(text) + kBytesOfOverhead, nanos_per_byte);
}

// Sets each element of the result to what `rewrite(text, buffer)` makes of that of operand 0. It
// returns a status, and finds the last element's text in the buffer.
template <typename Rewrite>
absl::Status RewriteEach(ComputeContext& c, const Rewrite& rewrite) {
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, c.input(0).shape()));
  std::string buffer;
  int64_t index = 0;
  Pacer pacer(c);
  for (const std::string_view text : c.input(0).values<std::string_view>()) {
    SpendOn(pacer, text, 5);
    TENON_RETURN_IF_ERROR(rewrite(text, buffer));
    TENON_RETURN_IF_ERROR(result->SetString(index++, buffer, c.allocator()));
  }
  return absl::OkStatus();
}

}  // namespace tenon

#endif  // TENON_OPS_TEXT_TEXT_H_
