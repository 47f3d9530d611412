// The sanitizers' settings for the project's own programs. Their runtimes call these functions.
// NOLINTBEGIN(bugprone-reserved-identifier)

// Debian's MLIR and protobuf are not instrumented, but their headers would poison the arenas that
// they share with us. An allocation that cannot be met has to fail as it does elsewhere.
extern "C" const char* __asan_default_options() {
  return "allow_user_poisoning=0:allocator_may_return_null=1:quarantine_size_mb=32";
}

// With UBSAN_OPTIONS=halt_on_error=0, one run lists every place instead.
extern "C" const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

// NOLINTEND(bugprone-reserved-identifier)
