// Calling libjpeg and libpng, which can be left only by longjmp.
#ifndef TENON_OPS_IMAGE_CODECS_CODEC_CALLS_H_
#define TENON_OPS_IMAGE_CODECS_CODEC_CALLS_H_

#include <csetjmp>
#include <cstdint>
#include <exception>

#include "ops/engines/pacer.h"

namespace tenon {

class CodecCalls {
 public:
  explicit CodecCalls(const Parallelism& threads) : pacer_(threads) {}

  // False if `step`, which must own nothing, has failed. It throws as a Pacer does.
  template <typename Step>
  bool Try(const Step& step) {
    if (setjmp(on_failure_) == 0) {
      step();
      return true;
    }
    if (interruption_) std::rethrow_exception(interruption_);
    return false;
  }

  // These two are for a step, and for the library's callbacks during one.
  [[noreturn]] void Fail() { std::longjmp(on_failure_, 1); }

  void Spend(int64_t count, double nanos_each) {
    try {
      pacer_.Spend(count, nanos_each);
    } catch (...) {
      interruption_ = std::current_exception();
    }
    if (interruption_) Fail();
  }

 private:
  Pacer pacer_;
  std::exception_ptr interruption_;
  std::jmp_buf on_failure_ = {};
};

}  // namespace tenon

#endif  // TENON_OPS_IMAGE_CODECS_CODEC_CALLS_H_
