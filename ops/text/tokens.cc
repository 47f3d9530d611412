// Splitting strings into tokens, which view them, and joining neighbouring tokens into n-grams.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

// Sets the results to a sparse matrix of tokens. `split(text, take)` calls `take` with each.
template <typename Split>
absl::Status SetTokens(ComputeContext& c, const Split& split) {
  TENON_RETURN_IF_ERROR(CheckRank("input", c.input(0).shape(), 1));
  const std::span<const std::string_view> texts = c.input(0).values<std::string_view>();
  int64_t total = 0;
  Pacer pacer(c);
  for (const std::string_view text : texts) {
    SpendOn(pacer, text, 1);
    split(text, [&](std::string_view) { ++total; });
  }
  TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {total, 2}));
  TENON_ASSIGN_OR_RETURN(Tensor* const values, c.AllocateOutput(1, {total}));
  TENON_ASSIGN_OR_RETURN(Tensor* const shape, c.AllocateOutput(2, {2}));
  int64_t* place = indices->mutable_data<int64_t>();
  std::string_view* out = values->mutable_data<std::string_view>();
  int64_t longest = 0;
  for (int64_t row = 0; row < std::ssize(texts); ++row) {
    SpendOn(pacer, texts[row], 2);
    int64_t column = 0;
    split(texts[row], [&](std::string_view token) {
      *place++ = row;
      *place++ = column++;
      *out++ = token;
    });
    longest = std::max(longest, column);
  }
  std::ranges::copy(std::array{std::ssize(texts), longest}, shape->mutable_data<int64_t>());
  return absl::OkStatus();
}

struct SplitOp {
  absl::Status InferShapes(PrepareContext& c) const {
    SetSparseMatrixShapes(c);
    return CheckRank("input", c.shape(0), 1);
  }
};

// Each byte of the delimiter splits. With none, each byte of the text is a token.
struct StringSplit : SplitOp {
  bool skip_empty = true;

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const auto bytes, ScalarOf<std::string_view>("delimiter", c.input(1)));
    if (bytes.empty()) {
      return SetTokens(c, [](std::string_view text, const auto& take) {
        for (const char& byte : text) take({&byte, 1});
      });
    }
    std::array<bool, 256> splits = {};
    for (const uint8_t byte : bytes) splits[byte] = true;
    return SetTokens(c, [&](std::string_view text, const auto& take) {
      for (size_t begin = 0, end = 0; !text.empty() && begin <= text.size(); begin = ++end) {
        while (end < text.size() && !splits[static_cast<uint8_t>(text[end])]) ++end;
        if (end > begin || !skip_empty) take({text.data() + begin, end - begin});
      }
    });
  }
};

// In linear time, where std::string_view::find can be quadratic.
size_t Find(std::string_view text, std::string_view separator) {
  if (separator.size() == 1) return text.find(separator[0]);
  if (text.size() < separator.size()) return std::string_view::npos;
  const void* found = memmem(text.data(), text.size(), separator.data(), separator.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

// Like Python's str.split.
struct StringSplitV2 : SplitOp {
  int64_t maxsplit = -1;

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const auto separator, ScalarOf<std::string_view>("sep", c.input(1)));
    const int64_t most = maxsplit < 0 ? INT64_MAX : maxsplit;
    if (separator.empty() && most > 0) {
      return SetTokens(c, [most](std::string_view text, const auto& take) {
        const auto end = text.end();
        auto next = std::find_if_not(text.begin(), end, IsSpace);
        int64_t left = most;
        for (; left > 0 && next != end; --left) {
          const auto space = std::find_if(next, end, IsSpace);
          take({next, space});
          next = std::find_if_not(space, end, IsSpace);
        }
        if (left == 0) take({next, end});
      });
    }
    return SetTokens(c, [=](std::string_view text, const auto& take) {
      for (int64_t left = most; left > 0; --left) {
        const size_t at = Find(text, separator);
        if (at == std::string_view::npos) break;
        take(text.substr(0, at));
        text.remove_prefix(at + separator.size());
      }
      take(text);
    });
  }
};

struct StringNGrams {
  std::string separator;
  std::vector<int64_t> ngram_widths;
  std::string left_pad;
  std::string right_pad;
  int64_t pad_width = 0;
  bool preserve_short_sequences = false;

  // The n-grams of one width in one row. The first starts `padding` before the row.
  struct Run {
    int64_t width;
    int64_t padding;
    int64_t count;
  };

  absl::Status Init(InitContext&) {
    const auto is_valid = [](int64_t width) { return width > 0 && width <= INT32_MAX; };
    if (std::ranges::all_of(ngram_widths, is_valid) && pad_width <= INT32_MAX) {
      return absl::OkStatus();
    }
    return InvalidArgument("cannot have the ngram_widths ", ToString(ngram_widths),
                           " and pad_width ", pad_width);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, {kUnknownSize});
    c.SetOutput(1, c.shape(1));
    return absl::OkStatus();
  }

  template <typename Take>
  void ForEachRun(int64_t length, const Take& take) const {
    bool is_short = true;
    for (const int64_t width : ngram_widths) {
      const int64_t padding = pad_width < 0 ? width - 1 : std::min(pad_width, width - 1);
      if (length + 2 * padding < width) continue;
      take(Run{width, padding, length + 2 * padding - width + 1});
      is_short = false;
    }
    if (is_short && preserve_short_sequences && length > 0 && pad_width >= 0) {
      take(Run{length + 2 * pad_width, pad_width, 1});
    }
  }

  // Joins the padded row once, so that its n-grams are overlapping views of the same text.
  absl::Status Write(std::span<const std::string_view> row, Run run, Tensor& result,
                     std::string_view* out, Allocator* allocator) const {
    if (run.width == 1) {
      std::ranges::copy(row, out);
      return absl::OkStatus();
    }
    const int64_t parts = std::ssize(row) + 2 * run.padding;
    size_t size = run.padding * (left_pad.size() + right_pad.size()) + parts * separator.size();
    for (const std::string_view token : row) size += token.size();
    TENON_ASSIGN_OR_RETURN(char* cursor, result.AllocateText(size, allocator));
    for (int64_t i = 0; i < parts; ++i) {
      const int64_t token = i - run.padding;
      if (i < run.count) out[i] = {cursor, cursor};
      cursor = std::ranges::copy(token < 0                 ? left_pad
                                 : token < std::ssize(row) ? row[token]
                                                           : right_pad,
                                 cursor)
                   .out;
      if (const int64_t ended = i + 1 - run.width; ended >= 0)
        out[ended] = {std::to_address(out[ended].begin()), cursor};
      for (const char byte : separator) *cursor++ = byte;
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("data", c.input(0).shape(), 1));
    const std::span<const std::string_view> tokens = c.input(0).values<std::string_view>();
    if (tokens.empty() && c.input(1).shape() == Shape{0}) {
      c.SetOutput(0, c.input(0));
      c.SetOutput(1, c.input(1));
      return absl::OkStatus();
    }
    TENON_ASSIGN_OR_RETURN(const RowSplits rows, RowSplits::Of(c, 1, std::ssize(tokens)));
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto splits, room.Allocate(rows.count() + 1, c.allocator()));
    int64_t total = splits[0] = 0;
    Pacer pacer(c);
    for (int64_t i = 0; i < rows.count(); splits[++i] = total) {
      pacer.Spend(std::ssize(ngram_widths), 2);
      if (tokens.empty()) continue;  // TensorFlow then makes no n-grams of padding.
      ForEachRun(rows.length(i), [&](Run run) { total = AddSizes(total, run.count); });
    }
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, 1, splits));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {total}));
    std::string_view* out = result->mutable_data<std::string_view>();
    absl::Status status;
    for (int64_t i = 0; total > 0 && i < rows.count(); ++i) {
      ForEachRun(rows.length(i), [&](Run run) {
        if (!status.ok()) return;
        pacer.Spend(rows.length(i) + 2 * run.padding, 10);
        status = Write(tokens.subspan(rows[i], rows.length(i)), run, *result,
                       std::exchange(out, out + run.count), c.allocator());
      });
    }
    return status;
  }
};

}  // namespace

void RegisterTokenOps(OpRegistry& ops) {
  ops.Add("StringSplit", "string, string -> indices: int64, values: string, shape: int64",
          StringSplit{})
      .Attr("skip_empty", &StringSplit::skip_empty);
  ops.Add("StringSplitV2", "string, string -> indices: int64, values: string, shape: int64",
          StringSplitV2{})
      .Attr("maxsplit", &StringSplitV2::maxsplit);
  ops.Add("StringNGrams", "string, Tsplits -> ngrams: string, ngrams_splits: Tsplits",
          StringNGrams{})
      .Where("Tsplits", kIndexTypes)
      .Attr("separator", &StringNGrams::separator)
      .Attr("ngram_widths", &StringNGrams::ngram_widths)
      .Required()
      .Attr("left_pad", &StringNGrams::left_pad)
      .Attr("right_pad", &StringNGrams::right_pad)
      .Attr("pad_width", &StringNGrams::pad_width)
      .Attr("preserve_short_sequences", &StringNGrams::preserve_short_sequences);
}

}  // namespace tenon
