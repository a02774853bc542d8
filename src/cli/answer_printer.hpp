// Printing the outcomes of the lines that `ringlet run` reads.
//
// The main thread sends each line's message and pushes a Pending. The printer's thread waits for
// the answers in that order and writes them, so a slow answer does not hold up the sending. The
// output's reader may stall, and leave the printer in a write that never returns. So the main
// thread waits for it only in steps, and can give up on it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <ringlet/dynamic.hpp>
#include <thread>

#include "cli/outputs.hpp"
#include "cli/stop_request.hpp"

namespace ringlet::cli {

/// An input line's outcome: the ask that it became, or else an error.
struct Pending {
  std::size_t line;
  Future<dynamic::Reply> answer{};
  const dynamic::Message* message = nullptr;
  std::string error{};
};

/// A thread that prints the lines' outcomes in their order, and flushes whenever it has to wait.
/// It requests a stop when the output cannot be written, or the system has faulted.
class AnswerPrinter {
 public:
  AnswerPrinter(JsonOutput& output, StopRequest& stop) : output_(output), stop_(stop) {}
  /// Waits until everything is printed.
  ~AnswerPrinter();

  /// Queues an outcome. It blocks while `most_pending` are queued, unless a stop is requested.
  void push(Pending pending);
  /// Says that nothing more will be pushed. Returns whether all was printed within the timeout.
  bool finish(Duration timeout);
  /// Makes the printer start no further write.
  void give_up() { given_up_ = true; }

  /// The last line up to which all outcomes have been written.
  std::size_t printed_through() const { return printed_through_; }
  bool saw_bad_line() const { return saw_bad_line_; }

 private:
  static constexpr std::size_t most_pending = 65536;

  void run();
  /// Waits for the outcome, and returns its line of JSON. That is empty for a void handler's
  /// answer.
  std::string await_outcome(Pending& pending);
  void flush();

  JsonOutput& output_;
  StopRequest& stop_;
  std::string unwritten_;
  std::size_t unwritten_through_ = 0;
  std::atomic<std::size_t> printed_through_ = 0;
  std::atomic<bool> saw_bad_line_ = false;
  std::atomic<bool> given_up_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Pending> pending_;
  bool finishing_ = false;
  bool finished_ = false;
  std::thread thread_{[this] { run(); }};
};

}  // namespace ringlet::cli
