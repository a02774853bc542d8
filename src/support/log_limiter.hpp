#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "support/deadline.hpp"

namespace ringlet::detail {

/// Limits the rate at which repeated events are logged. Each kind of event gets ten lines at once,
/// and then one every five seconds, which counts the events that got none. Any thread may call it.
class LogLimiter {
 public:
  /// Logs one line for that many events.
  using Line = std::function<void(std::uint64_t events)>;

  /// Calls `line` now if the rate allows. Otherwise it keeps it for later, in place of any earlier
  /// line of that kind.
  void submit(const std::string& kind, std::uint64_t events, Line line);

  /// Writes the kept lines that the rate now allows.
  void write_due() { write_kept(false); }
  void write_all() { write_kept(true); }

 private:
  struct Kind {
    Deadline next_allowed{};  ///< Each line moves this time on by one interval.
    std::uint64_t events = 0;
    Line line{};

    bool claim_line(Deadline now);
  };

  void write_kept(bool all);

  std::mutex mutex_;
  std::map<std::string, Kind> kinds_;
};

/// Returns " (and N more like it)" for a line that stands for `events` in all, or nothing for one.
std::string and_others(std::uint64_t events);

}  // namespace ringlet::detail
