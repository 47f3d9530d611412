#include "compiler/source/screen_text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <unordered_map>

#include "absl/strings/ascii.h"

namespace tenon::compiler {
namespace {

// MLIR's parser recurses once for each open bracket.
constexpr int kMaxNesting = 256;
// Aliases nest without brackets, as a location does once for each frame of a traceback. Walking
// and printing them recurses, and printing spells each out wherever it is used.
constexpr int kMaxAliasNesting = 2048;
constexpr int64_t kMaxAliasUses = 1 << 22;
// Each element of a constant takes its type's whole width.
constexpr size_t kMaxWidthDigits = 3;
// An op spells each result's type, so results are fewer than bytes. Only a SwitchN does not.
constexpr size_t kSpareResults = 1 << 20;
constexpr uint32_t kFewResults = 16;  // Not worth counting.
constexpr uint32_t kMaxAlignment = 1 << 16;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '$'; }

// Whether `word` is a type such as i9999, or a shape that ends in one.
bool IsWideInteger(std::string_view word) {
  const size_t letter = word.find_last_not_of("0123456789");
  return letter != std::string_view::npos && word[letter] == 'i' &&
         word.size() - letter - 1 > kMaxWidthDigits &&
         word.find_first_not_of("0123456789xsu") == letter;
}

class Screen {
 public:
  explicit Screen(std::string_view text) : text_(text) {}

  size_t position() const { return std::min(at_, text_.size()); }

  absl::Status Run() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '"') {
        TENON_RETURN_IF_ERROR(ReadString());
      } else if (Sees("//")) {
        at_ = text_.find_first_of("\n\r", at_);
      } else if (Sees(in_metadata_ ? "#-}" : "{-#")) {
        in_metadata_ = !in_metadata_;
        at_ += 3;
      } else if (Sees("->")) {
        at_ += 2;
      } else if (c == '#' || c == '!') {
        TENON_RETURN_IF_ERROR(ReadAlias());
      } else if (c == '%') {
        TENON_RETURN_IF_ERROR(ReadValue());
      } else if (c == '@' || c == '^') {
        TakeName();
      } else if (IsWordCharacter(c)) {
        TENON_RETURN_IF_ERROR(ReadWord());
      } else {
        TENON_RETURN_IF_ERROR(ReadPunctuation(c));
      }
    }
    return absl::OkStatus();
  }

 private:
  // What an alias stands for, with the aliases in it spelled out.
  struct Extent {
    int nesting = 1;
    int64_t uses = 1;
  };

  bool Sees(std::string_view token) const { return text_.substr(at_).starts_with(token); }

  void SkipString() {
    size_t last_other = 0;
    do {
      at_ = text_.find('"', at_ + 1);
      if (at_ == std::string_view::npos) return;
      last_other = text_.find_last_not_of('\\', at_ - 1);
    } while ((at_ - last_other) % 2 == 0);
    ++at_;
  }

  // A blob starts with its alignment, in little-endian hex, and the parser allocates with that.
  absl::Status ReadString() {
    constexpr std::string_view kBlobStart = "\"0x";
    constexpr size_t kDigits = 8;
    const size_t start = at_;
    SkipString();
    if (!in_metadata_) return absl::OkStatus();
    std::string_view blob = text_.substr(start, position() - start);
    if (!blob.starts_with(kBlobStart)) return absl::OkStatus();
    blob.remove_prefix(kBlobStart.size());
    if (blob.size() <= kDigits + 1) return absl::OkStatus();  // It is empty.
    uint32_t swapped = 0;
    const std::string_view digits = blob.substr(0, kDigits);
    std::from_chars(digits.data(), digits.data() + digits.size(), swapped, 16);
    const uint32_t alignment = __builtin_bswap32(swapped);
    if (alignment > 0 && alignment <= kMaxAlignment) return absl::OkStatus();
    return InvalidArgument("a resource's alignment is ", alignment, ", but must be from 1 to ",
                           kMaxAlignment);
  }

  // A sigil and the name after it, which may have dashes.
  std::string_view TakeName() {
    const size_t start = at_++;
    while (at_ < text_.size() && (IsWordCharacter(text_[at_]) || (Sees("-") && !Sees("->")))) ++at_;
    return text_.substr(start, at_ - start);
  }

  void SkipBlanks() {
    while (at_ < text_.size() && (absl::ascii_isspace(text_[at_]) || Sees("//"))) {
      at_ = Sees("//") ? text_.find_first_of("\n\r", at_) : at_ + 1;
    }
    at_ = position();
  }

  absl::Status ReadWord() {
    const size_t start = at_;
    while (at_ < text_.size() && IsWordCharacter(text_[at_])) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (word == "affine_map" || word == "affine_set") {
      return Unimplemented(word, " is unsupported");
    }
    if (word == "array") return ReadArrayType();
    if (IsWideInteger(word)) return Unimplemented("the integers of ", word, " are too wide");
    return absl::OkStatus();
  }

  // The parser asks an array's element type for its width, and crashes if that is an index.
  absl::Status ReadArrayType() {
    SkipBlanks();
    if (!Sees("<")) return absl::OkStatus();
    TENON_RETURN_IF_ERROR(ReadPunctuation('<'));
    SkipBlanks();
    if (!Sees("index") && !Sees("!")) return absl::OkStatus();
    return InvalidArgument("an array's elements must be of a plain integer or float type");
  }

  // On %name#N the parser makes room for N results, before it knows whether there are as many.
  absl::Status ReadValue() {
    const std::string_view name = TakeName();
    SkipBlanks();
    if (!Sees("#")) return absl::OkStatus();
    uint32_t number = 0;  // The parser refuses what does not fit.
    std::from_chars(text_.data() + at_ + 1, text_.data() + text_.size(), number);
    if (number <= kFewResults) return absl::OkStatus();
    uint32_t& highest = highest_results_[name];
    results_ += std::max(highest, number) - highest;
    highest = std::max(highest, number);
    if (results_ <= kSpareResults + text_.size()) return absl::OkStatus();
    return InvalidArgument(name, "#", number, " needs more results than the text can define");
  }

  absl::Status ReadAlias() {
    const std::string_view name = TakeName();
    SkipBlanks();
    if (depth_ == 0 && Sees("=")) {
      ++at_;
      SkipBlanks();
      definition_start_ = at_;
      defined_ = &(aliases_[name] = {});
      return absl::OkStatus();
    }
    const auto used = aliases_.find(name);
    if (defined_ == nullptr || used == aliases_.end() || &used->second == defined_)
      return absl::OkStatus();
    defined_->nesting = std::max(defined_->nesting, depth_ + used->second.nesting);
    defined_->uses += used->second.uses;
    if (defined_->nesting <= kMaxAliasNesting && defined_->uses <= kMaxAliasUses) {
      return absl::OkStatus();
    }
    return InvalidArgument("an alias nests more than ", kMaxAliasNesting,
                           " deep, or stands for more than ", kMaxAliasUses, " others");
  }

  absl::Status ReadPunctuation(char c) {
    // An op's region, unlike a dictionary, does not start a definition.
    if (depth_ == 0 && (Sees("({") || (c == '{' && at_ != definition_start_))) defined_ = nullptr;
    ++at_;
    if (c == ')' || c == ']' || c == '}' || c == '>') {
      depth_ = std::max(0, depth_ - 1);
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      if (++depth_ > kMaxNesting) {
        return InvalidArgument("brackets are nested more than ", kMaxNesting, " deep");
      }
      if (defined_ != nullptr) defined_->nesting = std::max(defined_->nesting, depth_);
    }
    return absl::OkStatus();
  }

  const std::string_view text_;
  size_t at_ = 0;
  int depth_ = 0;
  bool in_metadata_ = false;  // Between {-# and #-}.
  std::unordered_map<std::string_view, Extent> aliases_;
  Extent* defined_ = nullptr;  // The alias whose definition is being read.
  size_t definition_start_ = 0;
  std::unordered_map<std::string_view, uint32_t> highest_results_;  // By the value's name.
  size_t results_ = 0;                                              // Their sum.
};

}  // namespace

absl::Status ScreenText(std::string_view text, std::string_view path) {
  Screen screen(text);
  absl::Status fault = screen.Run();
  if (fault.ok()) return fault;
  return Annotate(fault, path, ":",
                  1 + std::ranges::count(text.substr(0, screen.position()), '\n'));
}

}  // namespace tenon::compiler
