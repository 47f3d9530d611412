// A map from text, for the short keys that features and vocabularies have.
#ifndef TENON_OPS_ENGINES_TEXT_MAP_H_
#define TENON_OPS_ENGINES_TEXT_MAP_H_

#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "runtime/flat_map.h"

namespace tenon {

// A view of text that also holds its two ends. Up to 16 bytes they are all of it, so such a key is
// hashed and compared with no call, and without a visit to the text.
class TextKey {
 public:
  [[gnu::always_inline]] TextKey(std::string_view text) : text_(text) {
    if (text.size() >= sizeof(uint64_t)) {
      LoadEnds<uint64_t>();
    } else if (text.size() >= sizeof(uint32_t)) {
      LoadEnds<uint32_t>();
    } else if (!text.empty()) {
      LoadEnds<uint8_t>();
      head_ = head_ << 8 | static_cast<uint8_t>(text[text.size() / 2]);
    }
  }

  std::string_view text() const { return text_; }

  friend bool operator==(const TextKey& a, const TextKey& b) {
    return a.head_ == b.head_ && a.tail_ == b.tail_ && a.text_.size() == b.text_.size() &&
           (a.is_short() || a.text_ == b.text_);
  }

  template <typename State>
  friend State AbslHashValue(State state, const TextKey& key) {
    if (key.is_short()) [[likely]] {
      return State::combine(std::move(state), key.head_, key.tail_ + key.text_.size());
    }
    return State::combine(std::move(state), absl::string_view(key.text_.data(), key.text_.size()));
  }

 private:
  bool is_short() const { return text_.size() <= 2 * sizeof(uint64_t); }

  template <typename Word>
  void LoadEnds() {
    Word head;
    Word tail;
    std::memcpy(&head, &text_.front(), sizeof head);
    std::memcpy(&tail, text_.data() + text_.size() - sizeof tail, sizeof tail);
    head_ = head;
    tail_ = tail;
  }

  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  std::string_view text_;
};

// The text of its keys must outlive it.
template <typename Value>
using TextMap = FlatMap<TextKey, Value>;

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_TEXT_MAP_H_
