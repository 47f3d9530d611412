#include "tenon/attribute.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "tenon/status.h"

namespace tenon {
namespace {

struct Speller {
  std::string operator()(const auto& value) const { return Cat(value); }
  std::string operator()(const std::string& text) const {
    return Cat('"', absl::CHexEscape(text), '"');
  }
  std::string operator()(FunctionId function) const { return Cat('@', function.index); }
  template <typename T>
  std::string operator()(const std::vector<T>& list) const {
    std::string text;
    for (const T& item : list) text += (text.empty() ? "" : ", ") + (*this)(item);
    return Cat('[', text, ']');
  }
};

}  // namespace

const AttributeValue* FindAttribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &found->value;
}

std::string ToString(const AttributeValue& value) { return std::visit(Speller{}, value); }

}  // namespace tenon
