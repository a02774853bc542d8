// Printing the messages that actors emit, as they come.
//
// It has its own thread, so that an answer that is slow holds up no emitted message. As with the
// AnswerPrinter, a write may never return, so the main thread waits for it only in steps.
#pragma once

#include <thread>

#include "cli/emission_queue.hpp"
#include "cli/outputs.hpp"
#include "cli/stop_request.hpp"

namespace ringlet::cli {

/// A thread that prints a queue's messages. It starts suspended, and requests a stop when the
/// output cannot be written.
class EmissionPrinter {
 public:
  EmissionPrinter(EmissionQueue& queue, JsonOutput& output, StopRequest& stop)
      : queue_(queue), output_(output), stop_(stop) {}
  /// Waits for a write that is under way, and prints nothing further.
  ~EmissionPrinter();

  void resume();
  /// Lets no further write start. Returns false if one is still under way after the timeout.
  bool suspend(Duration timeout);

 private:
  enum class Mode { suspended, printing, closing };

  void run();
  /// Writes the lines of the `count` oldest messages and pops those. Returns false to end the
  /// thread.
  bool write(const std::string& lines, std::size_t count);
  void set_mode(Mode mode);

  EmissionQueue& queue_;
  JsonOutput& output_;
  StopRequest& stop_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Mode mode_ = Mode::suspended;
  bool writing_ = false;
  std::thread thread_{[this] { run(); }};
};

}  // namespace ringlet::cli
