#include "ops/nn/beam_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/sizes.h"

namespace tenon {
namespace {

double LogAdd(double a, double b) {
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(std::min(a, b) - larger));
}

}  // namespace

absl::Status BeamSearch::Step(std::span<const double> logits) {
  constexpr size_t kBytesPerPrefix = 128;  // With its slot, and its beam at two steps.
  const int64_t most = std::min(width_, MultiplySizes(size(), std::ssize(logits)));
  TENON_RETURN_IF_ERROR(
      room_.GrowTo((prefixes_.size() + most + logits.size()) * kBytesPerPrefix, allocator_));
  pacer_.Spend(std::ssize(logits), 10);
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const double logit : logits) sum += std::exp(logit - largest);
  if (std::isnan(sum)) return InvalidArgument("its scores are not finite");
  std::vector<double> odds(logits.begin(), logits.end());
  for (double& value : odds) value -= largest + std::log(sum);

  absl::flat_hash_map<int64_t, int64_t> positions;
  for (int64_t i = 0; i < size(); ++i) positions[beams_[i].id] = i;
  std::vector<std::vector<int64_t>> children(size());
  std::vector<Beam> next = beams_;
  for (int64_t i = 0; i < size(); ++i) {
    pacer_.Spend(1, 200);
    Beam& beam = next[i];
    const auto [parent, label] = beam.prefix;
    if (const auto found = positions.find(parent); found != positions.end()) {
      children[found->second].push_back(i);
      beam.label = LogAdd(beam.label, Before(beams_[found->second], label));
    }
    if (label != kNone) beam.label += odds[label];
    beam.blank = beam.total + odds.back();
    beam.total = LogAdd(beam.blank, beam.label);
  }
  Extend(odds, children, next);

  std::ranges::sort(next, pacer_.Paced(std::greater()), &Beam::total);
  for (Beam& beam : next) {
    if (beam.id != kNone) continue;
    pacer_.Spend(1, 100);
    const auto [entry, is_new] = ids_.try_emplace(beam.prefix, std::ssize(prefixes_));
    if (is_new) prefixes_.push_back(beam.prefix);
    beam.id = entry->second;
  }
  beams_ = std::move(next);
  return absl::OkStatus();
}

// Adds the longer prefixes to `next`, each in place of the least likely once it is full.
void BeamSearch::Extend(std::span<const double> odds,
                        const std::vector<std::vector<int64_t>>& children,
                        std::vector<Beam>& next) const {
  std::vector<int64_t> heap(next.size());
  std::iota(heap.begin(), heap.end(), 0);
  const auto is_likelier = [&](int64_t a, int64_t b) { return next[a].total > next[b].total; };
  std::ranges::make_heap(heap, is_likelier);
  const auto bar = [&] { return std::ssize(heap) < width_ ? kNever : next[heap.front()].total; };
  std::vector<bool> is_abandoned(size());
  std::vector<int64_t> child_with(odds.size(), kNone);
  for (int64_t i = 0; i < size(); ++i) {
    const Beam& beam = beams_[i];
    if (is_abandoned[i] || beam.total <= bar()) continue;
    pacer_.Spend(std::ssize(odds), 10);
    for (const int64_t child : children[i]) child_with[beams_[child].prefix.second] = child;
    for (int64_t label = 0; label + 1 < std::ssize(odds); ++label) {
      if (const int64_t child = std::exchange(child_with[label], kNone); child != kNone) {
        // A beam that has lost its place by the time that its parent reaches it is not extended.
        is_abandoned[child] = next[child].id == kNone;
        continue;
      }
      const double total = Before(beam, label) + odds[label];
      if (total <= bar()) continue;
      if (std::ssize(heap) < width_) {
        heap.push_back(std::ssize(next));
        next.emplace_back();
      } else {
        std::ranges::pop_heap(heap, is_likelier);
      }
      next[heap.back()] = {kNone, {beam.id, label}, kNever, total, total};
      std::ranges::push_heap(heap, is_likelier);
    }
  }
}

std::vector<int64_t> BeamSearch::Labels(int64_t path) const {
  std::vector<int64_t> labels;
  for (Prefix at = beams_[path].prefix; at.first != kNone; at = prefixes_[at.first])
    labels.push_back(at.second);
  std::ranges::reverse(labels);
  return labels;
}

}  // namespace tenon
