// Translating axes, and lists by axis, from one image layout to another.
#include <algorithm>
#include <string>

#include "ops/array/array_ops.h"
#include "ops/results.h"

namespace tenon {
namespace {

struct Formats {
  std::string source = "NHWC";
  std::string target = "NCHW";

  absl::Status Check() const {
    const auto is_single = [&](char axis) { return std::ranges::count(source, axis) == 1; };
    if ((source.size() == 4 || source.size() == 5) && std::ranges::all_of(source, is_single) &&
        std::ranges::is_permutation(source, target)) {
      return absl::OkStatus();
    }
    return InvalidArgument("\"", source, "\" and \"", target,
                           "\" are not two orders of 4 or 5 axes");
  }
};

struct DimMap : Formats {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(Check());
    c.SetOutput(0, c.shape(0));
    if (!c.CanRead(0)) return absl::OkStatus();
    TENON_ASSIGN_OR_RETURN(Ints axes, c.ReadInts(0));
    const int64_t rank = std::ssize(source);
    for (int64_t& axis : axes)
      axis = static_cast<int64_t>(target.find(source[(axis % rank + rank) % rank]));
    return WriteIntegers(c, std::move(axes));
  }
};

// The operand has an entry, or a pair, for every axis or for only the spatial ones.
struct VecPermute : Formats {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(Check());
    const Shape& shape = c.shape(0);
    c.SetOutput(0, shape);
    if (!c.CanRead(0)) return absl::OkStatus();
    Formats used = *this;
    if (shape.rank() > 0 && shape[0] != std::ssize(source)) {
      for (std::string* format : {&used.source, &used.target}) {
        std::erase_if(*format, [](char axis) { return axis == 'N' || axis == 'C'; });
      }
    }
    const int64_t axes = std::ssize(used.source);
    if (shape != Shape{axes} && shape != Shape{axes, 2}) {
      return InvalidArgument("the shape ", shape, " does not fit the format ", source);
    }
    TENON_ASSIGN_OR_RETURN(const Ints given, c.ReadInts(0));
    Ints permuted;
    for (const char axis : used.target) {
      const int64_t* entry = &given[used.source.find(axis) * shape.rank()];
      permuted.insert(permuted.end(), entry, entry + shape.rank());
    }
    return WriteIntegers(c, std::move(permuted));
  }
};

}  // namespace

void RegisterDataFormatOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, const auto& op) {
    ops.Add(name, "const T -> T", op)
        .Where("T", kIndexTypes)
        .Attr("src_format", &Formats::source)
        .Attr("dst_format", &Formats::target);
  };
  add("DataFormatDimMap", DimMap{});
  add("DataFormatVecPermute", VecPermute{});
}

}  // namespace tenon
