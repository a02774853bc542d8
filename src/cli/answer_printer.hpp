#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <ringlet/detail/mailbox.hpp>
#include <ringlet/detail/schema.hpp>
#include <thread>

namespace ringlet::cli {

/// What has become of a line: an ask, or else an error.
struct Pending {
  std::size_t line;
  detail::AskHandle ask{};
  const detail::Schema* reply = nullptr;
  std::string error{};
};

/// A thread that prints the lines' outcomes in their order, and flushes whenever it has to wait.
class AnswerPrinter {
 public:
  ~AnswerPrinter() { finish(); }

  /// It waits while very many are unanswered.
  void push(Pending pending);
  /// Prints what is left. Returns whether no line was bad.
  bool finish();

 private:
  static constexpr std::size_t most_pending = 65536;

  void run();
  void print(Pending& pending);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Pending> pending_;
  bool finishing_ = false;
  bool all_good_ = true;
  std::thread thread_{[this] { run(); }};
};

}  // namespace ringlet::cli
