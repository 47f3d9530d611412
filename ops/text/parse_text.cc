// Ops that read numbers and CSV records from text.
#include <algorithm>
#include <charconv>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/pacer.h"
#include "ops/results.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kParsedTypes =
    kIndexTypes | TypeSet{DType::kUint32, DType::kUint64, DType::kFloat32, DType::kFloat64};

template <typename T>
absl::Status ParseNumber(std::string_view text, T* out) {
  // This reads the usual spellings fastest. Abseil also takes spaces, a plus, hex and overflow.
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *out);
  if (error == std::errc() && end == text.data() + text.size()) return absl::OkStatus();
  bool is_valid = false;
  if constexpr (std::is_same_v<T, float>) {
    is_valid = absl::SimpleAtof(ForAbseil(text), out);
  } else if constexpr (std::is_same_v<T, double>) {
    is_valid = absl::SimpleAtod(ForAbseil(text), out);
  } else {
    is_valid = absl::SimpleAtoi(ForAbseil(text), out);
  }
  if (is_valid) return absl::OkStatus();
  return InvalidArgument(Quoted(text), " is not a valid ", kDTypeOf<T>);
}

absl::Status StringToNumber(PrepareContext& c) {
  c.SetOutput(0, c.shape(0));
  return VisitType<kParsedTypes>(c.output_type(0), [&]<typename T>() {
    return c.Run([count = c.shape(0).num_elements()](const RunContext& io) {
      Pacer pacer(io);
      for (int64_t i = 0; i < count; ++i) {
        SpendOn(pacer, io.in<std::string_view>(0)[i], 1);
        TENON_RETURN_IF_ERROR(ParseNumber(io.in<std::string_view>(0)[i], io.out<T>(0) + i));
      }
      return absl::OkStatus();
    });
  });
}

class CsvRecord {
 public:
  CsvRecord(std::string_view text, char delimiter, bool has_quotes)
      : rest_(text), delimiter_(delimiter), has_quotes_(has_quotes) {}

  bool HasField() {
    while (rest_.starts_with('\n') || rest_.starts_with('\r')) rest_.remove_prefix(1);
    return !rest_.empty() || ends_with_delimiter_;
  }

  // The field views the record, or else `unescaped`, which is then not empty.
  absl::StatusOr<std::string_view> TakeField(std::string& unescaped) {
    unescaped.clear();
    std::string_view field;
    if (has_quotes_ && rest_.starts_with('"')) {
      for (size_t quote = 0;; unescaped += field, unescaped += '"') {
        rest_.remove_prefix(1);
        quote = rest_.find('"');
        if (quote == std::string_view::npos) return InvalidArgument("a quote is not closed");
        field = rest_.substr(0, quote);
        rest_.remove_prefix(quote + 1);
        if (!rest_.starts_with('"')) break;
      }
      if (!unescaped.empty()) field = unescaped += field;
    } else {
      field = {rest_.begin(), std::ranges::find_if(rest_, [&](char byte) {
                 return byte == delimiter_ || byte == '\n' || byte == '\r' ||
                        (byte == '"' && has_quotes_);
               })};
      rest_.remove_prefix(field.size());
    }
    if (!rest_.empty() && rest_[0] != delimiter_) {
      return InvalidArgument("the field ", Quoted(field), " is followed by ",
                             Quoted(rest_.substr(0, 1)), ", not by the delimiter");
    }
    ends_with_delimiter_ = rest_.size() == 1;
    if (!rest_.empty()) rest_.remove_prefix(1);
    return field;
  }

 private:
  std::string_view rest_;
  char delimiter_;
  bool has_quotes_;
  bool ends_with_delimiter_ = false;
};

// Each result has an operand with its default, which is empty if the field is required.
struct DecodeCsv {
  std::string field_delim = ",";
  bool use_quote_delim = true;
  std::string na_value;
  std::vector<int64_t> select_cols;

  absl::Status Init(InitContext& c) {
    if (field_delim.size() != 1) {
      return InvalidArgument("field_delim ", Quoted(field_delim), " must be one byte");
    }
    if (!select_cols.empty() &&
        (std::ssize(select_cols) != c.num_outputs() || select_cols[0] < 0 ||
         std::ranges::adjacent_find(select_cols, std::greater_equal()) != select_cols.end())) {
      return InvalidArgument("select_cols ", ToString(select_cols),
                             " must rise, one for each result");
    }
    bool fits = c.num_inputs() == c.num_outputs() + 1;
    for (int i = 0; fits && i < c.num_outputs(); ++i) {
      fits = c.input_type(i + 1) == c.output_type(i) &&
             (kParsedTypes | TypeSet{DType::kString}).contains(c.output_type(i));
    }
    return fits ? absl::OkStatus() : InvalidArgument("needs a default of each result's type");
  }

  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }

  absl::Status Store(std::string_view field, const Tensor& fallback, Tensor& result,
                     int64_t row) const {
    if (field.empty() || field == na_value) {
      if (fallback.num_elements() == 0) return InvalidArgument("it is missing, and has no default");
      const auto size = static_cast<int64_t>(SizeOf(result.dtype()));
      CopyBytes(fallback.data(), result.mutable_data() + row * size, size);
      return absl::OkStatus();
    }
    if (result.dtype() == DType::kString) {
      result.mutable_data<std::string_view>()[row] = field;
      return absl::OkStatus();
    }
    return VisitType<kParsedTypes>(result.dtype(), [&]<typename T>() {
      return ParseNumber(field, result.mutable_data<T>() + row);
    });
  }

  absl::Status DecodeRecord(ComputeContext& c, std::span<Tensor* const> results,
                            int64_t row) const {
    CsvRecord record(c.input(0).data<std::string_view>()[row], field_delim[0], use_quote_delim);
    std::string unescaped;
    for (int column = 0, i = 0; i < std::ssize(results); ++column) {
      if (!record.HasField()) return InvalidArgument("it has only ", column, " fields");
      TENON_ASSIGN_OR_RETURN(std::string_view field, record.TakeField(unescaped));
      if (!select_cols.empty() && select_cols[i] != column) continue;
      Tensor& result = *results[i++];
      if (!unescaped.empty() && result.dtype() == DType::kString) {
        TENON_RETURN_IF_ERROR(result.SetString(row, field, c.allocator()));
        field = result.data<std::string_view>()[row];
      }
      const absl::Status status = Store(field, c.input(i), result, row);
      if (!status.ok()) return Annotate(status, "field ", column);
    }
    if (!select_cols.empty() || !record.HasField()) return absl::OkStatus();
    return InvalidArgument("it has more than ", results.size(), " fields");
  }

  absl::Status Compute(ComputeContext& c) const {
    std::vector<Tensor*> results(c.num_outputs());
    for (int i = 0; i < c.num_outputs(); ++i) {
      if (const Tensor& fallback = c.input(i + 1);
          fallback.rank() > 1 || fallback.num_elements() > 1) {
        return InvalidArgument("default ", i, " is ", fallback.shape(), ", not one value or none");
      }
      TENON_ASSIGN_OR_RETURN(results[i], c.AllocateOutput(i, c.input(0).shape()));
    }
    Pacer pacer(c);
    for (int64_t row = 0; row < c.input(0).num_elements(); ++row) {
      SpendOn(pacer, c.input(0).data<std::string_view>()[row], 5);
      const absl::Status status = DecodeRecord(c, results, row);
      if (!status.ok()) return Annotate(status, "record ", row);
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterTextParsingOps(OpRegistry& ops) {
  ops.Add("StringToNumber", "string -> out_type=float32", StringToNumber)
      .Where("out_type", kParsedTypes);
  ops.Add("DecodeCSV", "string, any... -> any(OUT_TYPE)...", DecodeCsv{})
      .Attr("field_delim", &DecodeCsv::field_delim)
      .Attr("use_quote_delim", &DecodeCsv::use_quote_delim)
      .Attr("na_value", &DecodeCsv::na_value)
      .Attr("select_cols", &DecodeCsv::select_cols);
}

}  // namespace tenon
