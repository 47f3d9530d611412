// Resources that requests change.
#ifndef TENON_STATE_H_
#define TENON_STATE_H_

#include "tenon/object.h"

namespace tenon {

// A resource (see InitContext::DeclareResource) of which each instance of a model has its own.
// Instances share all other resources.
class State : public Object {
 public:
  // One like this was before any op had used it. It is first called at the end of loading, when a
  // resource that can no longer change may return itself, to be shared. Thread-safe.
  virtual Ref<State> MakeBlank() const = 0;

  // For Model::Reset: takes the contents of `fresh`, which came from MakeBlank and which nothing
  // else uses. Requests may be using this one. It cannot fail.
  virtual void TakeContents(State& fresh) = 0;
};

}  // namespace tenon

#endif  // TENON_STATE_H_
