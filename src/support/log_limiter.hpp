#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// Keeps a flood of like events from flooding the log. Each kind of event gets ten lines at once,
/// and then one every five seconds, which stands for all that had none. Any thread may call it.
class LogLimiter {
 public:
  /// Logs one line for that many events.
  using Line = std::function<void(std::uint64_t events)>;

  /// Calls `line` now, or keeps it for later in place of an earlier one of its kind.
  void submit(const std::string& kind, std::uint64_t events, Line line);

  /// Writes the kept lines whose turn has come.
  void write_due() { write_kept(false); }
  void write_all() { write_kept(true); }

 private:
  struct Kind {
    Deadline paid_until{};  ///< Each line moves it on by one interval.
    std::uint64_t events = 0;
    Line line{};

    bool claim_line(Deadline now);
  };

  void write_kept(bool all);

  std::mutex mutex_;
  std::map<std::string, Kind> kinds_;
};

/// What to put after the text of one event that stands for `events` in all.
std::string and_others(std::uint64_t events);

}  // namespace ringlet::detail
