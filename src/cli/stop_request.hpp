#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "support/deadline.hpp"

namespace ringlet::cli {

/// A request to end the run early and save: SIGHUP, SIGINT, SIGTERM or a call of `make`. A further
/// SIGINT or SIGTERM, a second or more later, ends the process at once.
///
/// Construct it before any thread, since it blocks those signals.
class StopRequest {
 public:
  /// How long after the request the run still waits for its answers and its actors.
  static constexpr std::chrono::seconds grace{2};

  StopRequest();
  ~StopRequest();
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;

  /// Requests the stop. Any thread may call it.
  void make();
  bool made() const { return made_at_.load() != detail::never; }
  /// The first signal that came, or zero.
  int signal() const { return signal_; }
  /// Returns a descriptor that becomes readable when the request is made.
  int descriptor() const { return made_event_; }

  /// Calls `wait_briefly` until it returns true, and then returns true. Returns false after the
  /// timeout, or once `grace` has passed since the request.
  bool wait(const std::function<bool(Duration)>& wait_briefly, Duration timeout = forever) const;

 private:
  void watch_signals();

  int signals_;
  int made_event_;
  int closing_event_;
  std::atomic<int> signal_ = 0;
  std::atomic<detail::Deadline> made_at_ = detail::never;
  std::thread thread_;
};

}  // namespace ringlet::cli
