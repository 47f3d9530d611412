// The format is that of mlir/docs/BytecodeFormat.md in llvm/llvm-project.
#include "compiler/hlo/artifact/screen.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "mlir/Bytecode/Encoding.h"

namespace tenon::compiler::hlo {
namespace {

namespace format = mlir::bytecode;

// Far above the nesting of any real region or Python stack, and safe to recurse to.
constexpr int kMaxRegionDepth = 64;
constexpr int kMaxEntryDepth = 1024;
// Entries share their parts, so a few can stand for more than a message could ever spell out.
constexpr int64_t kMaxEntryParts = 1 << 20;

enum class Dialect : uint8_t { kBuiltin, kVhlo, kShardy };

// By code, how an entry starts, as far as it holds references or counts: A is an attribute, T a
// type, 2 a pair of attributes, and n a number, and * makes a list of the next. MLIR does not check
// its own types, so w is the width and sign of an integer, s a size and E an element type. Null is
// a kind that artifacts do not hold.
constexpr const char* kBuiltinAttributes[] = {
    "*A", "*2",  "",   nullptr, "A",     nullptr, "T",     "",      "T",     "T",     "AA", "A",
    "*A", "*AA", "AA", "",      nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, "A*n"};
constexpr const char* kBuiltinTypes[] = {"w",     "",  nullptr, "",      "",      "",   "", nullptr,
                                         nullptr, "E", nullptr, nullptr, nullptr, "*sE"};
constexpr uint64_t kFirstBuiltinContainer = 10;  // The codes before it are those of elements.
constexpr const char* kVhloAttributes[] = {"", "*A", "", "", "",  "", "*2", "", "T", "T",   "",
                                           "", "",   "", "", "T", "", "T",  "", "",  "nnnA"};
constexpr const char* kVhloTypes[] = {"", "T",  "",    "",  "", "", "", "", "*T*T", "",    "",
                                      "", "",   "",    "",  "", "", "", "", "",     "*nT", "A*nT",
                                      "", "*T", "nTT", "T", "", "", "", "", "nTT"};

bool IsValidNumber(char kind, uint64_t number) {
  // A signed number has its sign in the lowest bit, and a dynamic size is the lowest of all.
  if (kind == 's') return number % 2 == 0 || number == UINT64_MAX;
  if (kind == 'w') return number / 4 > 0 && number / 4 <= 64 && number % 4 < 3;
  return true;
}

// After a failure it gives zeros.
class Cursor {
 public:
  Cursor(std::string_view bytes, bool& ok) : bytes_(bytes), ok_(ok) {}

  bool more() const { return ok_ && !bytes_.empty(); }
  size_t left() const { return bytes_.size(); }
  bool Expect(bool condition) { return ok_ = ok_ && condition; }

  std::string_view Take(uint64_t count) {
    if (!Expect(count <= bytes_.size())) return {};
    return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
  }

  uint8_t Byte() {
    const std::string_view byte = Take(1);
    return byte.empty() ? 0 : byte[0];
  }

  // The first byte's trailing zeros say how many bytes follow it.
  uint64_t Number() {
    const uint8_t first = Byte();
    const int following = std::countr_zero(first);
    uint64_t rest = 0;
    for (int i = 0; i < following; ++i) rest |= uint64_t{Byte()} << (8 * i);
    return following == 8 ? rest : rest << (7 - following) | first >> (following + 1);
  }

  // A count of things that each take a byte or more.
  uint64_t Count(uint64_t count) { return Expect(count <= bytes_.size()) ? count : 0; }
  uint64_t Count() { return Count(Number()); }
  uint64_t Below(uint64_t limit) {
    const uint64_t number = Number();
    return Expect(number < limit) ? number : 0;
  }
  void Skip(uint64_t numbers) {
    for (; numbers > 0; --numbers) Number();
  }

 private:
  std::string_view bytes_;
  bool& ok_;
};

class Screen {
 public:
  explicit Screen(int version) : version_(version) {}

  absl::Status Run(std::string_view bytes) {
    for (Cursor file(bytes, ok_); file.more();) {
      const uint8_t id = file.Byte();
      if (file.Expect(id < sections_.size() && sections_[id].empty())) {
        sections_[id] = file.Take(file.Number());
      }
    }
    ReadStrings(Section(format::Section::kString));
    TENON_RETURN_IF_ERROR(ReadDialects(Section(format::Section::kDialect)));
    ReadEntries(Section(format::Section::kAttrTypeOffset), Section(format::Section::kAttrType));
    for (size_t i = 0; ok_ && i < entries_.size(); ++i) ExtentOf(i, 0);
    if (Cursor properties = Section(format::Section::kProperties); properties.more()) {
      for (uint64_t left = properties.Count(); left > 0; --left)
        properties.Take(properties.Number());
    }
    if (Cursor resources = Section(format::Section::kResourceOffset); resources.more()) {
      resources.Expect(resources.Number() == 0 && !resources.more());
    }
    Cursor ir = Section(format::Section::kIR);
    Scope top;
    ReadBlock(ir, top, 0);
    if (is_too_large_) {
      return InvalidArgument("the module is damaged or past a limit: its regions may nest ",
                             kMaxRegionDepth, " deep, and a type or attribute may nest ",
                             kMaxEntryDepth, " deep and have ", kMaxEntryParts, " parts");
    }
    return ok_ ? absl::OkStatus() : InvalidArgument("the module is damaged");
  }

 private:
  // Of an entry, with those that it refers to spelled out.
  struct Extent {
    int height = 0;
    int64_t parts = 0;
  };
  struct Entry {
    std::string_view bytes;
    Dialect dialect;
    Extent extent = {};  // Zero until known.
  };
  // The values of the regions that are open, numbered from an isolated one inwards.
  struct Slot {
    bool is_defined = false;
    uint64_t uses = 0;
    uint64_t uses_needed = 0;  // By the order that is given for them.
  };
  struct Scope {
    std::vector<Slot> slots;
    size_t next = 0;
  };

  Cursor Section(format::Section::ID id) { return {sections_[id], ok_}; }

  // The sizes are in reverse, and count a final NUL.
  void ReadStrings(Cursor section) {
    std::vector<uint64_t> sizes(section.Count());
    for (uint64_t& size : llvm::reverse(sizes)) size = section.Number();
    for (const uint64_t size : sizes) {
      if (section.Expect(size > 0)) strings_.push_back(section.Take(size).substr(0, size - 1));
    }
    section.Expect(!section.more());
  }

  // A number with a flag in its lowest bit, from the version `since` on.
  uint64_t Flagged(Cursor& cursor, int since, bool& flag) const {
    const uint64_t number = cursor.Number();
    flag = version_ >= since && (number & 1) != 0;
    return version_ >= since ? number >> 1 : number;
  }

  std::string_view StringAt(uint64_t index) {
    ok_ = ok_ && index < strings_.size();
    return ok_ ? strings_[index] : "";
  }

  absl::Status ReadDialects(Cursor section) {
    bool flag = false;
    for (uint64_t left = section.Count(); ok_ && left > 0; --left) {
      const std::string_view name = StringAt(Flagged(section, format::kDialectVersioning, flag));
      if (ok_ && name != "builtin" && name != "vhlo" && name != "sdy") {
        return Unimplemented("the dialect ", name);
      }
      if (ok_ && flag) return Unimplemented("a versioned form of the dialect ", name);
      dialects_.push_back(name == "vhlo"  ? Dialect::kVhlo
                          : name == "sdy" ? Dialect::kShardy
                                          : Dialect::kBuiltin);
    }
    if (version_ >= format::kElideUnknownBlockArgLocation) section.Count();
    while (section.more()) {
      const bool is_builtin = ReadDialect(section) == Dialect::kBuiltin;
      for (uint64_t left = section.Count(); left > 0; --left) {
        const std::string_view name =
            StringAt(Flagged(section, format::kNativePropertiesEncoding, flag));
        section.Expect(is_builtin ? name == "module" || name == "unrealized_conversion_cast"
                                  : !name.empty());
      }
    }
    return absl::OkStatus();
  }

  Dialect ReadDialect(Cursor& cursor) {
    const uint64_t index = cursor.Below(dialects_.size());
    return ok_ ? dialects_[index] : Dialect::kBuiltin;
  }

  // Attributes come first, and then types.
  void ReadEntries(Cursor offsets, Cursor data) {
    attributes_ = offsets.Count();
    const uint64_t total = attributes_ + offsets.Count();
    while (offsets.more()) {
      const Dialect dialect = ReadDialect(offsets);
      const uint64_t count = offsets.Count();
      offsets.Expect(entries_.size() + count <=
                     (entries_.size() < attributes_ ? attributes_ : total));
      for (uint64_t i = 0; ok_ && i < count; ++i) {
        bool is_binary = false;
        entries_.push_back({data.Take(Flagged(offsets, 0, is_binary)), dialect});
        offsets.Expect(is_binary);
      }
    }
    offsets.Expect(entries_.size() == total);
  }

  const char* LayoutOf(size_t index, uint64_t code) const {
    using Layouts = llvm::ArrayRef<const char*>;
    if (entries_[index].dialect == Dialect::kShardy) return "";  // They are passed over.
    const bool is_vhlo = entries_[index].dialect == Dialect::kVhlo;
    const Layouts layouts = index < attributes_
                                ? (is_vhlo ? Layouts(kVhloAttributes) : Layouts(kBuiltinAttributes))
                                : (is_vhlo ? Layouts(kVhloTypes) : Layouts(kBuiltinTypes));
    if (code < layouts.size()) return layouts[code];
    return is_vhlo ? "" : nullptr;
  }

  bool IsWithinLimit(bool is_within) {
    is_too_large_ |= ok_ && !is_within;
    return is_within;
  }

  // A cycle shows as a path that is too long.
  Extent ExtentOf(size_t index, int depth) {
    if (entries_[index].extent.height > 0) return entries_[index].extent;
    Cursor entry(entries_[index].bytes, ok_);
    const char* field = LayoutOf(index, entry.Number());
    Extent extent = {1, 1};
    for (entry.Expect(field != nullptr && IsWithinLimit(depth < kMaxEntryDepth));
         ok_ && *field != 0; ++field) {
      uint64_t count = *field == '*' ? (++field, entry.Count()) : 1;
      if (*field == '2') count *= 2;
      for (; ok_ && count > 0; --count) {
        const Extent part = ReadField(entry, *field, depth);
        extent = {std::max(extent.height, part.height + 1), extent.parts + part.parts};
        entry.Expect(
            IsWithinLimit(extent.height <= kMaxEntryDepth && extent.parts <= kMaxEntryParts));
      }
    }
    return entries_[index].extent = extent;
  }

  Extent ReadField(Cursor& entry, char kind, int depth) {
    if (kind == 'n' || kind == 's' || kind == 'w') {
      entry.Expect(IsValidNumber(kind, entry.Number()));
      return {};
    }
    const uint64_t index = kind == 'T' || kind == 'E'
                               ? attributes_ + entry.Below(entries_.size() - attributes_)
                               : entry.Below(attributes_);
    if (ok_ && kind == 'E') {
      const uint64_t code = Cursor(entries_[index].bytes, ok_).Number();
      entry.Expect(entries_[index].dialect == Dialect::kBuiltin && code < kFirstBuiltinContainer);
    }
    return ok_ ? ExtentOf(index, depth + 1) : Extent();
  }

  void ReadUseOrders(Cursor& ir, Scope& scope, uint64_t values) {
    for (uint64_t left = values > 1 ? ir.Count() : 1; ok_ && left > 0; --left) {
      const size_t slot = scope.next + (values > 1 ? ir.Below(values) : 0);
      bool are_pairs = false;
      uint64_t count = ir.Count(Flagged(ir, 0, are_pairs));
      for (ir.Expect(values > 0 && slot < scope.slots.size()); ok_ && count > 0; --count) {
        uint64_t& needed = scope.slots[slot].uses_needed;
        needed = std::max(needed, ir.Below(UINT32_MAX) + 1);
      }
    }
  }

  void Define(Scope& scope, uint64_t values) {
    ok_ = ok_ && values <= scope.slots.size() - scope.next;
    for (; ok_ && values > 0; --values) scope.slots[scope.next++].is_defined = true;
  }

  void ReadBlock(Cursor& ir, Scope& scope, int depth) {
    bool has_arguments = false;
    uint64_t ops = ir.Count(Flagged(ir, 0, has_arguments));
    if (has_arguments && ir.Expect(depth > 0)) {  // The outermost block has no room for values.
      const uint64_t arguments = ir.Count();
      for (uint64_t i = 0; i < arguments; ++i) {
        bool has_location = false;
        Flagged(ir, format::kElideUnknownBlockArgLocation, has_location);
        if (has_location || version_ < format::kElideUnknownBlockArgLocation) ir.Number();
      }
      if (version_ >= format::kUseListOrdering && ir.Byte() != 0)
        ReadUseOrders(ir, scope, arguments);
      Define(scope, arguments);
    }
    for (; ok_ && ops > 0; --ops) ReadOp(ir, scope, depth);
  }

  void ReadOp(Cursor& ir, Scope& scope, int depth) {
    namespace mask = format::OpEncodingMask;
    ir.Number();  // The name.
    const uint8_t parts = ir.Byte();
    const auto has = [&](uint8_t part) { return (parts & part) != 0; };
    ir.Expect(!has(mask::kHasSuccessors) &&
              (version_ >= format::kUseListOrdering || !has(mask::kHasUseListOrders)) &&
              (version_ >= format::kNativePropertiesEncoding || !has(mask::kHasProperties)));
    ir.Number();  // The location.
    if (has(mask::kHasAttrs)) ir.Number();
    if (has(mask::kHasProperties)) ir.Number();
    const uint64_t results = has(mask::kHasResults) ? ir.Count() : 0;
    ir.Skip(results);
    for (uint64_t left = has(mask::kHasOperands) ? ir.Count() : 0; left > 0; --left) {
      const uint64_t slot = ir.Below(scope.slots.size());
      if (ok_ && ir.Expect(scope.slots[slot].is_defined)) ++scope.slots[slot].uses;
    }
    if (has(mask::kHasUseListOrders)) ReadUseOrders(ir, scope, results);
    Define(scope, results);
    if (!has(mask::kHasInlineRegions)) return;
    bool is_isolated = false;
    const uint64_t regions = ir.Count(Flagged(ir, 0, is_isolated));
    Scope own;
    if (!is_isolated || version_ < format::kLazyLoading) {
      return ReadRegions(ir, is_isolated ? own : scope, regions, depth + 1);
    }
    ir.Expect(regions > 0 && ir.Byte() == format::Section::kIR);
    Cursor section(ir.Take(ir.Number()), ok_);
    ReadRegions(section, own, regions, depth + 1);
  }

  void ReadRegions(Cursor& ir, Scope& scope, uint64_t regions, int depth) {
    const size_t outer_size = scope.slots.size();
    const size_t outer_next = scope.next;
    for (; regions > 0 && ir.Expect(IsWithinLimit(depth < kMaxRegionDepth) && ir.Number() == 1);
         --regions) {
      scope.next = outer_size;
      scope.slots.resize(outer_size + ir.Count());
      ReadBlock(ir, scope, depth);
      ir.Expect(std::all_of(scope.slots.begin() + static_cast<ptrdiff_t>(outer_size),
                            scope.slots.end(),
                            [](const Slot& s) { return s.is_defined && s.uses >= s.uses_needed; }));
      scope.slots.resize(outer_size);
    }
    scope.next = outer_next;
  }

  int version_;
  bool ok_ = true;
  bool is_too_large_ = false;
  std::array<std::string_view, format::Section::kNumSections> sections_;
  std::vector<std::string_view> strings_;
  std::vector<Dialect> dialects_;
  std::vector<Entry> entries_;
  uint64_t attributes_ = 0;
};

}  // namespace

absl::Status ScreenBytecode(std::string_view sections, int version) {
  return Screen(version).Run(sections);
}

}  // namespace tenon::compiler::hlo
