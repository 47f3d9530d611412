#include "api/text.h"

#include "absl/strings/escaping.h"
#include "api/string_sink.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/writer.h"

namespace tenon {
namespace {

bool IsUtf8Of(std::string_view text, bool (*accepts)(unsigned code_point)) {
  rapidjson::MemoryStream in(text.data(), text.size());
  unsigned code_point = 0;
  while (in.Tell() < text.size()) {
    if (!rapidjson::UTF8<>::Decode(in, &code_point) || !accepts(code_point)) return false;
  }
  return true;
}

bool CanBeShown(unsigned code_point) {
  const bool is_control = code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
  return !is_control && code_point != 0xFFFE && code_point != 0xFFFF;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  return IsUtf8Of(text, [](unsigned) { return true; });
}

std::string Legible(std::string_view text) {
  if (IsUtf8Of(text, CanBeShown)) return std::string(text);
  return absl::CHexEscape({text.data(), text.size()});
}

std::string JsonString(std::string_view text) {
  if (!IsUtf8(text)) return JsonString(Legible(text));
  StringSink quoted;
  rapidjson::Writer<StringSink>(quoted).String(text.empty() ? "" : text.data(), text.size());
  return std::move(quoted.text);
}

}  // namespace tenon
