// The floating-point mode that kernels run in.
#ifndef TENON_RUNTIME_SYSTEM_FLUSH_DENORMALS_H_
#define TENON_RUNTIME_SYSTEM_FLUSH_DENORMALS_H_

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tenon {

// While it lives, this thread treats denormal numbers as zero, as TensorFlow does. The host's own
// mode comes back afterwards.
class FlushDenormals {
 public:
  // False undoes an enclosing one, for a host's code.
  explicit FlushDenormals(bool flush = true)
      : wanted_(flush ? saved_ | kFlushBits : saved_ & ~kFlushBits) {
    if (wanted_ != saved_) SetMode(wanted_);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() {
    if (wanted_ != saved_) SetMode(saved_);
  }

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kFlushBits = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero.
  static uint64_t Mode() { return _mm_getcsr(); }
  static void SetMode(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlushBits = 1 << 24;  // FPCR.FZ.
  static uint64_t Mode() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void SetMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "Tenon runs on x86-64 and AArch64."
#endif

  const uint64_t saved_ = Mode();
  const uint64_t wanted_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_FLUSH_DENORMALS_H_
