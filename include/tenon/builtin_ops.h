// The ops that come with Tenon.
#ifndef TENON_BUILTIN_OPS_H_
#define TENON_BUILTIN_OPS_H_

namespace tenon {

class OpRegistry;

// Built on first use.
const OpRegistry& BuiltinOps();

}  // namespace tenon

#endif  // TENON_BUILTIN_OPS_H_
