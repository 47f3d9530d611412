#include "compiler/graph/tensor_name.h"

#include <charconv>

namespace tenon::compiler {

TensorName TensorName::Of(std::string_view text) {
  if (text.starts_with('^')) return {text.substr(1), {}, 0, true};
  const size_t first = text.find(':');
  if (first == std::string_view::npos) return {text};
  const size_t last = text.rfind(':');
  TensorName name{text.substr(0, first)};
  const char* end = text.data() + text.size();
  const std::from_chars_result parsed = std::from_chars(text.data() + last + 1, end, name.index);
  if (parsed.ec != std::errc() || parsed.ptr != end) return {text};
  if (first != last) name.result = text.substr(first + 1, last - first - 1);
  return name;
}

}  // namespace tenon::compiler
