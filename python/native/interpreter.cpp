#include "interpreter.hpp"

#include <cxxabi.h>
#include <unistd.h>

namespace ringlet::detail::python {
namespace {

unsigned long main_thread = 0;

bool has_signal_raised() {
  const nanobind::gil_scoped_acquire gil;
  return PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
}

/// Keeps Python's state for one of the library's threads, with its `threading.local` values, from
/// one callback to the next. Make it under the GIL.
class KeptThreadState {
 public:
  KeptThreadState() { static_cast<void>(PyGILState_Ensure()); }
  ~KeptThreadState() {
    if (!nanobind::is_alive()) return;
    const nanobind::gil_scoped_acquire gil;
    PyGILState_Release(PyGILState_LOCKED);
  }
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
};

}  // namespace

// Python ends a daemon thread that asks for the GIL while the interpreter is ending. Unwinding out
// of a destructor would abort the process, so the thread sleeps until the process is gone.
GilRelease::~GilRelease() {
  try {
    PyEval_RestoreThread(state_);
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

void note_main_thread() {
  main_thread = nanobind::cast<unsigned long>(
      nanobind::module_::import_("threading").attr("main_thread")().attr("ident"));
}

InterruptionScope::Test signal_test() {
  return PyThread_get_thread_ident() == main_thread ? &has_signal_raised : nullptr;
}

void call_back(std::uint64_t number, std::span<const std::byte> message, std::uint64_t promise) {
  const bool is_library_thread = PyGILState_GetThisThreadState() == nullptr;
  const nanobind::gil_scoped_acquire gil;
  if (is_library_thread) {
    [[maybe_unused]] thread_local const KeptThreadState kept;
  }
  try {
    nanobind::module_::import_("ringlet._callbacks")
        .attr("dispatch")(number, nanobind::bytes{message.data(), message.size()}, promise);
  } catch (nanobind::python_error& error) {
    error.discard_as_unraisable("a Ringlet callback");
  }
}

}  // namespace ringlet::detail::python
