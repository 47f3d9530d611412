// The likeliest label sequences of a network trained with connectionist temporal classification.
#ifndef TENON_OPS_NN_BEAM_SEARCH_H_
#define TENON_OPS_NN_BEAM_SEARCH_H_

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/engines/pacer.h"
#include "runtime/allocator.h"

namespace tenon {

// It prunes just as TensorFlow's does. Probabilities are logarithms, and the last class is blank.
class BeamSearch {
 public:
  BeamSearch(int64_t width, Allocator* allocator, Pacer& pacer)
      : width_(width), allocator_(allocator), pacer_(pacer) {}

  absl::Status Step(std::span<const double> logits);

  // The paths, likeliest first.
  int64_t size() const { return std::ssize(beams_); }
  double LogProbability(int64_t path) const { return beams_[path].total; }
  std::vector<int64_t> Labels(int64_t path) const;

 private:
  static constexpr double kNever = -std::numeric_limits<double>::infinity();
  static constexpr int64_t kNone = -1;

  // A sequence of labels: a shorter one, and one more label.
  using Prefix = std::pair<int64_t, int64_t>;

  struct Beam {
    int64_t id;  // Among prefixes_, or kNone until it has survived a step.
    Prefix prefix;
    double blank;  // Of the alignments that end in a blank,
    double label;  // and of those that end in the last label.
    double total;
  };

  // The alignments of `beam` after which `label` is a new one.
  static double Before(const Beam& beam, int64_t label) {
    return label == beam.prefix.second ? beam.blank : beam.total;
  }

  void Extend(std::span<const double> odds, const std::vector<std::vector<int64_t>>& children,
              std::vector<Beam>& next) const;

  int64_t width_;
  Allocator* allocator_;
  Pacer& pacer_;
  Reservation room_;
  std::vector<Prefix> prefixes_ = {{kNone, kNone}};
  absl::flat_hash_map<Prefix, int64_t> ids_;
  std::vector<Beam> beams_ = {{0, {kNone, kNone}, 0, kNever, 0}};
};

}  // namespace tenon

#endif  // TENON_OPS_NN_BEAM_SEARCH_H_
