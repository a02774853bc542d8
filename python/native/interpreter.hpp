// How the library's threads and the Python interpreter meet.
//
// Every call that may wait or take a lock runs without the GIL. On the main thread, such a wait
// takes the GIL back at intervals to run signal handlers, and ends if one raises.
//
// The library holds no Python object, since it could drop one under a lock or after the interpreter
// has ended. It calls Python back by number, through `ringlet._callbacks.dispatch`. The package
// ends every system before the interpreter ends, so no such call comes later.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>

#include "mailbox/common/interruption.hpp"

namespace ringlet::detail::python {

/// Releases the GIL for as long as it lives.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  ~GilRelease();
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

 private:
  PyThreadState* state_;
};

/// Call it once, as the module is imported.
void note_main_thread();
/// Returns the test that runs signal handlers, or null on a thread that gets no signals.
InterruptionScope::Test signal_test();

/// Returns the result of `call`, which runs without the GIL. If a signal handler raises meanwhile,
/// it throws that exception instead.
template <class Call>
auto waiting(Call call) {
  const auto unlocked = [&] {
    const GilRelease release;
    const InterruptionScope scope{signal_test()};
    return call();
  };
  const auto throw_if_interrupted = [] {
    if (PyErr_Occurred() != nullptr) throw nanobind::python_error{};
  };
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      unlocked();
      throw_if_interrupted();
    } else {
      auto result = unlocked();
      throw_if_interrupted();
      return result;
    }
  } catch (const Error&) {
    throw_if_interrupted();
    throw;
  }
}

/// Does the same for a call that waits while it holds the system's locks, or that must not stop
/// halfway. A signal handler could need those locks, so it runs only after the call.
template <class Call>
auto uninterrupted(Call call) {
  const GilRelease release;
  const InterruptionScope scope{nullptr};
  return call();
}

/// Calls the Python callback with that number, from any thread.
void call_back(std::uint64_t number, std::span<const std::byte> message = {},
               std::uint64_t promise = 0);

}  // namespace ringlet::detail::python
