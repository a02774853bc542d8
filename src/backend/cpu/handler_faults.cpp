#include "backend/cpu/handler_faults.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace ringlet::detail {
namespace {

/// Signal handlers fill this in too, so it must not allocate.
struct Fault {
  const char* what = nullptr;
  const char* file = nullptr;  ///< Null unless `what` is an assert's condition.
  unsigned line = 0;
};

thread_local std::jmp_buf* resume_after_fault = nullptr;
thread_local Batch* batch_of_thread = nullptr;
thread_local Fault last_fault;

/// Jumps to this thread's FaultScope. Returns only if the thread has none.
void leave_handler(const Fault& fault) {
  if (resume_after_fault == nullptr) return;
  last_fault = fault;
  std::longjmp(*resume_after_fault, 1);
}

void on_crash(int number, siginfo_t* info, void* /*context*/) {
  // A code of zero or less means that a process sent the signal, so no handler caused it.
  if (info->si_code > 0) {
    leave_handler({number == SIGFPE ? "an integer division by zero or overflow"
                   : number == SIGSEGV || number == SIGBUS ? "an illegal memory access"
                                                           : "a trap"});
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

Batch* running_batch() noexcept { return batch_of_thread; }

FaultScope::FaultScope(Batch& batch)
    : outer_(std::exchange(resume_after_fault, &resume)),
      outer_batch_(std::exchange(batch_of_thread, &batch)) {}

FaultScope::~FaultScope() {
  resume_after_fault = outer_;
  batch_of_thread = outer_batch_;
}

void FaultScope::throw_fault() {
  const auto [what, file, line] = last_fault;
  if (file == nullptr) throw HandlerFault{what};
  throw HandlerFault{fmt::format("assert({}) failed at {}:{}", what, file, line)};
}

void fail_assertion(const char* condition, const char* file, unsigned line,
                    const char* function) noexcept {
  leave_handler({condition, file, line});
  std::fprintf(stderr, "%s: %s:%u: %s: Assertion `%s' failed.\n", program_invocation_short_name,
               file, line, function != nullptr ? function : "", condition);
  std::abort();
}

void catch_handler_crashes() {
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  // SA_NODEFER leaves the signal unblocked, because longjmp does not restore the signal mask.
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
    sigaction(number, &action, nullptr);
}

}  // namespace ringlet::detail

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __wrap___assert_fail(const char* condition, const char* file,
                                                  unsigned line, const char* function) noexcept {
  ringlet::detail::fail_assertion(condition, file, line, function);
}
