#include "tenon/status.h"

#include <locale>
#include <sstream>

namespace tenon::internal {

std::string Concatenate(std::initializer_list<Printable> pieces) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);   // Else running out of memory would cut the text.
  out.imbue(std::locale::classic());  // The host's locale may group digits.
  out << std::boolalpha;
  for (const Printable& piece : pieces) piece.PrintTo(out);
  return std::move(out).str();
}

absl::Status MakeError(absl::StatusCode code, std::initializer_list<Printable> pieces) {
  return absl::Status(code, Concatenate(pieces));
}

}  // namespace tenon::internal
