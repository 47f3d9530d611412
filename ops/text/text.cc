#include "ops/text/text.h"

#include "absl/strings/escaping.h"

namespace tenon {

std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 100;
  return Cat('"', absl::Utf8SafeCEscape(ForAbseil(text.substr(0, kShown))),
             text.size() > kShown ? "\"..." : "\"");
}

}  // namespace tenon
