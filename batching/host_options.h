// Applying BatchingOptions, by rewriting a program before it is linked.
#ifndef TENON_BATCHING_HOST_OPTIONS_H_
#define TENON_BATCHING_HOST_OPTIONS_H_

#include "runtime/bytecode/program.h"
#include "tenon/batching.h"
#include "tenon/op_registry.h"

namespace tenon::batching {

// `program` is verified, and stays valid.
absl::Status ApplyHostOptions(const BatchingOptions& options, const OpRegistry& ops,
                              Program& program);

}  // namespace tenon::batching

#endif  // TENON_BATCHING_HOST_OPTIONS_H_
