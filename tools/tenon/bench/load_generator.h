// Sending requests and timing them.
#ifndef TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_
#define TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_

#include "tools/tenon/bench/measurement.h"
#include "tools/tenon/bench/service.h"

namespace tenon {

class LoadGenerator {
 public:
  // Both must outlive it. It sends each request twice, unless that takes longer than `duration`.
  LoadGenerator(Service& service, Machine& machine, Seconds duration);

  // Warms up under `load`, and then measures it for the duration. The requests are taken in turn.
  Measurement Measure(const Load& load);

  // A load that keeps every core busy and every batch full.
  Load SaturatingLoad() const;

 private:
  Measurement RunTrial(const Load& load, Seconds duration);

  Service& service_;
  Machine& machine_;
  const Seconds duration_;
  bool batches_ = false;
  Measurement first_requests_;  // Only their failures, until a measurement has taken them over.
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_
