// On a GPU, a failed assert ends the system with a DeviceFault. These calls do the same on the CPU.
//
// A failed assert calls the C library's __assert_fail, which aborts. Whatever links Ringlet is
// linked with --wrap=__assert_fail, so its asserts come here instead. That function is declared not
// to throw, so the handler is left with longjmp. As on a GPU, its locals are not destroyed.
#pragma once

#include <csetjmp>
#include <ringlet/detail/node/batch.hpp>
#include <stdexcept>

namespace ringlet::detail {

/// A failed assert or a crash in a handler, as opposed to an exception that the handler threw.
class HandlerFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// While a FaultScope exists, a fault on its thread jumps to `resume`, and `running_batch` gives
/// that batch.
class FaultScope {
 public:
  explicit FaultScope(Batch& batch);
  ~FaultScope();
  FaultScope(const FaultScope&) = delete;
  FaultScope& operator=(const FaultScope&) = delete;

  /// Throws the HandlerFault that caused the jump.
  [[noreturn]] static void throw_fault();

  std::jmp_buf resume;

 private:
  std::jmp_buf* outer_;
  Batch* outer_batch_;
};

/// Returns `run_handlers()`, and throws HandlerFault if one of them faults.
template <class Run>
auto with_faults_thrown(Batch& batch, Run run_handlers) {
  FaultScope scope{batch};
  if (setjmp(scope.resume) != 0) FaultScope::throw_fault();
  return run_handlers();
}

/// The batch of the calling thread's FaultScope, or null. storage.hpp declares it too.
Batch* running_batch() noexcept;

/// Inside a handler, this jumps to the FaultScope. Elsewhere it prints the assertion and aborts.
[[noreturn]] void fail_assertion(const char* condition, const char* file, unsigned line,
                                 const char* function) noexcept;

/// Makes a handler's illegal access, trap or integer division by zero a fault too. It takes over
/// the process's signals for those, so only a program may call it, and never the library.
void catch_handler_crashes();

}  // namespace ringlet::detail
