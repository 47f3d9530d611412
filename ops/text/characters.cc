// Ops that measure strings, change their case, or take parts of them.

#include <unicase.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "ops/engines/broadcast.h"
#include "ops/engines/broadcast_index.h"
#include "ops/engines/pacer.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

struct StringLength {
  TextUnit unit = TextUnit::kByte;

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    return c.Run([this, count = c.shape(0).num_elements()](const RunContext& io) {
      Pacer pacer(io);
      std::ranges::transform(
          std::span(io.in<std::string_view>(0), count), io.out<int32_t>(0),
          [&](std::string_view text) {
            if (unit == TextUnit::kByte) return static_cast<int32_t>(text.size());
            SpendOn(pacer, text, 0.25);
            return static_cast<int32_t>(std::ranges::count_if(text, StartsCharacter));
          });
    });
  }
};

struct ChangeCase {
  bool to_upper;
  bool is_utf8 = false;

  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }

  absl::Status SetUnicode(std::string_view text, Tensor& result, int64_t index,
                          Allocator* allocator) const {
    size_t size = 0;
    const std::unique_ptr<uint8_t, decltype(&std::free)> changed(
        (to_upper ? u8_toupper : u8_tolower)(reinterpret_cast<const uint8_t*>(text.data()),
                                             text.size(), nullptr, nullptr, nullptr, &size),
        std::free);
    if (changed == nullptr) return ResourceExhausted("no memory to change the case of a string");
    return result.SetString(index, {reinterpret_cast<char*>(changed.get()), size}, allocator);
  }

  absl::Status Compute(ComputeContext& c) const {
    const std::span<const std::string_view> texts = c.input(0).values<std::string_view>();
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, c.input(0).shape()));
    size_t size = 0;
    for (const std::string_view text : texts) size += text.size();
    TENON_ASSIGN_OR_RETURN(char* const block, result->AllocateText(size, c.allocator()));
    char* cursor = block;
    std::string_view* out = result->mutable_data<std::string_view>();
    for (const std::string_view text : texts) {
      *out++ = {cursor, text.size()};
      cursor = std::ranges::copy(text, cursor).out;
    }
    // One vector loop changes the ASCII letters of all the strings.
    const char first = to_upper ? 'a' : 'A';
    for (char& byte : std::span(block, size)) {
      byte ^= static_cast<uint8_t>(byte - first) < 26 ? 'a' - 'A' : 0;
    }
    if (!is_utf8 || IsAscii({block, size})) return absl::OkStatus();
    Pacer pacer(c);
    for (int64_t i = 0; i < std::ssize(texts); ++i) {
      SpendOn(pacer, texts[i], 10);
      if (!IsAscii(texts[i]))
        TENON_RETURN_IF_ERROR(SetUnicode(texts[i], *result, i, c.allocator()));
    }
    return absl::OkStatus();
  }
};

absl::Status StringStrip(PrepareContext& c) {
  c.SetOutput(0, c.shape(0));
  return c.Run([count = c.shape(0).num_elements()](const RunContext& io) {
    Pacer pacer(io);
    for (int64_t i = 0; i < count; ++i) {
      std::string_view text = io.in<std::string_view>(0)[i];
      SpendOn(pacer, text, 0.25);
      while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
      while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
      io.out<std::string_view>(0)[i] = text;
    }
  });
}

// Moves `at` over `count` characters, backwards if that is negative. False if there are too few.
bool SkipCharacters(std::string_view text, int64_t count, size_t& at) {
  for (; count > 0 && at < text.size(); --count) {
    ++at;
    while (at < text.size() && !StartsCharacter(text[at])) ++at;
  }
  for (; count < 0 && at > 0; ++count) {
    --at;
    while (at > 0 && !StartsCharacter(text[at])) --at;
  }
  return count == 0;
}

struct Substr {
  TextUnit unit = TextUnit::kByte;

  std::optional<std::string_view> PartOf(std::string_view text, int64_t pos, int64_t len) const {
    if (unit == TextUnit::kByte) {
      if (pos < -std::ssize(text) || pos > std::ssize(text)) return std::nullopt;
      return text.substr(pos < 0 ? text.size() + pos : pos, len);
    }
    size_t begin = pos < 0 ? text.size() : 0;
    if (!SkipCharacters(text, pos, begin) || (pos < 0 && len < 0)) return std::nullopt;
    size_t end = begin;
    SkipCharacters(text, std::max<int64_t>(len, 0), end);
    return text.substr(begin, end - begin);
  }

  absl::Status Prepare(PrepareContext& c) const {
    if (!MayBeEqual(c.shape(1), c.shape(2))) {
      return InvalidArgument("pos ", c.shape(1), " and len ", c.shape(2), " must have one shape");
    }
    const std::optional<Shape> common = BroadcastShapes(c.shape(0), c.shape(1));
    if (!common)
      return InvalidArgument("input ", c.shape(0), " and pos ", c.shape(1), " do not broadcast");
    c.SetOutput(0, *common);
    return c.Run([this, shape = *common, texts = c.shape(0), ranges = c.shape(1),
                  index_type = c.input_type(1)](const RunContext& io) {
      const int64_t count = shape.num_elements();
      Pacer pacer(io);
      const bool texts_repeat = texts.num_elements() != count;
      for (int64_t i = 0; i < count; ++i) {
        const std::string_view text =
            io.in<std::string_view>(0)[texts_repeat ? BroadcastIndex(texts, shape, i) : i];
        SpendOn(pacer, text, 0.5);
        const int64_t range = ranges.rank() == 0 ? 0 : BroadcastIndex(ranges, shape, i);
        const int64_t pos = IndexAt(index_type, io.in(1), range);
        const int64_t len = IndexAt(index_type, io.in(2), range);
        const std::optional<std::string_view> part = PartOf(text, pos, len);
        if (!part) return InvalidArgument("pos ", pos, " is outside the string ", Quoted(text));
        io.out<std::string_view>(0)[i] = *part;
      }
      return absl::OkStatus();
    });
  }
};

}  // namespace

void RegisterCharacterOps(OpRegistry& ops) {
  for (const bool to_upper : {false, true}) {
    ops.Add(to_upper ? "StringUpper" : "StringLower", "string -> string", ChangeCase{to_upper})
        .Attr("encoding", &ChangeCase::is_utf8, {{"", false}, {"utf-8", true}});
  }
  ops.Add("StringLength", "string -> int32", StringLength{})
      .Attr("unit", &StringLength::unit, kTextUnits);
  ops.Add("StringStrip", "string -> string", StringStrip);
  ops.Add("Substr", "string, T, T -> string", Substr{})
      .Where("T", kIndexTypes)
      .Attr("unit", &Substr::unit, kTextUnits);
}

}  // namespace tenon
