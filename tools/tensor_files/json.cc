#include "tools/tensor_files/json.h"

#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <utility>

#include "api/string_sink.h"
#include "rapidjson/encodedstream.h"
#include "rapidjson/error/en.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/reader.h"

namespace tenon {
namespace {

using Kind = JsonValue::Kind;

// Receives RapidJSON's events. Refusing to go deeper also ends the parser's recursion.
class TreeBuilder {
 public:
  bool Null() { return Add(Kind::kNull, "null"); }
  bool Bool(bool value) { return Add(Kind::kBool, value ? "true" : "false"); }
  bool RawNumber(const char* text, size_t size, bool) { return Add(Kind::kNumber, {text, size}); }
  bool String(const char* text, size_t size, bool) { return Add(Kind::kString, {text, size}); }
  bool Key(const char* text, size_t size, bool) {
    key_ = {text, size};
    return true;
  }
  bool StartObject() { return Open(Kind::kObject); }
  bool StartArray() { return Open(Kind::kArray); }
  bool EndObject(size_t) { return Close(); }
  bool EndArray(size_t) { return Close(); }

  // Never called, since every number arrives raw.
  static bool Int(int) { return false; }
  static bool Uint(unsigned) { return false; }
  static bool Int64(int64_t) { return false; }
  static bool Uint64(uint64_t) { return false; }
  static bool Double(double) { return false; }

  JsonValue TakeRoot() { return std::move(top_.items.front()); }

 private:
  bool Add(Kind kind, std::string_view text) {
    open_.back()->items.push_back({.kind = kind, .name = std::exchange(key_, {}), .text = text});
    return true;
  }
  bool Open(Kind kind) {
    if (open_.size() > JsonDocument::kMaxDepth) return false;
    Add(kind, {});
    open_.push_back(&open_.back()->items.back());
    return true;
  }
  bool Close() {
    open_.pop_back();
    return true;
  }

  JsonValue top_;
  std::vector<JsonValue*> open_ = {&top_};
  std::string_view key_;
};

// The error at the end of `before`.
absl::Status ErrorAfter(std::string_view before, std::string_view name, std::string_view message) {
  const size_t line_start = before.rfind('\n') + 1;
  return InvalidArgument(name, ":", std::ranges::count(before, '\n') + 1, ":",
                         before.size() - line_start + 1, ": ", message);
}

// `rest` is the text from where the parser stopped.
std::string Explain(rapidjson::ParseErrorCode code, std::string_view rest) {
  if (code == rapidjson::kParseErrorTermination) {
    return Cat("JSON may nest ", JsonDocument::kMaxDepth, " levels at most");
  }
  if (rest.starts_with('\'') || rest.starts_with("“")) {
    return "bad JSON: strings and names go in plain double quotes.";
  }
  if (rest.starts_with("True") || rest.starts_with("False")) {
    return "bad JSON: true and false are in lower case.";
  }
  if (code == rapidjson::kParseErrorDocumentRootNotSingular) {
    return "bad JSON: more follows the first value; a request is one object or array.";
  }
  return Cat("bad JSON: ", rapidjson::GetParseError_En(code));
}

absl::StatusOr<std::string> ToUtf8(std::string_view bytes, std::string_view name) {
  using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<uint32_t>, rapidjson::UTF8<>>;
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<uint32_t, rapidjson::MemoryStream> in(memory);
  StringSink out;
  bool valid = true;
  while (valid && in.Peek() != 0) valid = Transcoder::Transcode(in, out);
  if (!valid || memory.Tell() < bytes.size()) {
    return ErrorAfter(out.text, name, "this is not Unicode text; save JSON as UTF-8");
  }
  return std::move(out.text);
}

}  // namespace

const JsonValue* JsonValue::Find(std::string_view member) const {
  if (kind != Kind::kObject) return nullptr;
  const auto found = std::ranges::find(items, member, &JsonValue::name);
  return found == items.end() ? nullptr : &*found;
}

std::ostream& operator<<(std::ostream& out, const JsonValue& value) {
  constexpr size_t kShown = 40;
  const std::string text =
      Cat(value.text.substr(0, kShown), value.text.size() > kShown ? "..." : "");
  switch (value.kind) {
    case Kind::kString:
      return out << "the string " << std::quoted(text);
    case Kind::kArray:
      return out << "an array of " << value.items.size();
    case Kind::kObject:
      return out << "an object";
    default:
      return out << text;
  }
}

absl::StatusOr<JsonDocument> JsonDocument::Parse(std::string_view bytes, std::string_view name) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag | rapidjson::kParseCommentsFlag |
                              rapidjson::kParseTrailingCommasFlag;
  // RapidJSON counts in 32 bits.
  if (bytes.size() > INT32_MAX) return InvalidArgument(name, ": JSON may be 2 GiB at most");
  TENON_ASSIGN_OR_RETURN(const std::string text, ToUtf8(bytes, name));
  JsonDocument document;
  document.text_ = std::make_unique<std::string>(text);  // Parsing unescapes strings in place.
  rapidjson::InsituStringStream in(document.text_->data());
  TreeBuilder builder;
  if (const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(in, builder);
      result.IsError()) {
    const std::string_view before = std::string_view(text).substr(0, result.Offset());
    return ErrorAfter(before, name,
                      Explain(result.Code(), std::string_view(text).substr(before.size())));
  }
  document.root_ = builder.TakeRoot();
  return document;
}

}  // namespace tenon
