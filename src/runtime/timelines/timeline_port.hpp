// The host's record of one timeline: how far it has got, what it has been told to do, who waits for
// it, and its sources. It is a port, through which the nodes send it results, reports and faults.
//
// It only decides on commands, and its callers send them, since a send may wait. Each has a number,
// so the order in which they arrive does not matter; see windows.hpp.
#pragma once

#include <mutex>
#include <ringlet/metrics.hpp>

#include "runtime/checkpoint/image.hpp"
#include "runtime/timelines/ordered_results.hpp"

namespace ringlet::detail {

/// Any thread may call it.
class TimelinePort final : public Port {
 public:
  TimelinePort(PortParts parts, const ReceiverNames& names, Header timeline,
               const StoredTimeline& start);

  void deliver(const std::byte* /*messages*/, std::size_t /*count*/) override {}
  void deliver(Bytes message, u64 promise) override;
  bool offer(Bytes message, u64 promise) override { return deliver(message, promise), true; }
  std::string describe_full() const override { return {}; }
  std::size_t waiting() const override { return 0; }
  PortCut cut() override { return {}; }
  void resume(const PortCut& /*cut*/) override {}

  /// A command, which is to be sent only if it has a timeline.
  using Command = Watermark;

  /// Lets the timeline run up to that tick.
  Command start_run(u64 end);
  /// Ends the promise once the run with that command has reached `end`, or has ended without.
  void await_run(u32 command, u64 end, u64 promise);
  /// Ends the run for good.
  Command halt();
  /// While this is set, `start_run` throws InvalidArgument.
  void set_stopping(bool is_stopping);
  /// Halts a run until `end_suspension`.
  Command suspend();
  Command end_suspension();
  /// Whether the nodes have come to rest since the last halt or suspension of a run.
  bool is_at_rest() const;

  TimelineMetrics metrics() const;
  /// No pending event is earlier, as of the last rest.
  u64 next_tick() const;
  /// The latest tick that any run was to end at. Unlike the tick that a halt or a checkpoint finds,
  /// it does not depend on timing.
  u64 least_end() const;
  void throw_if_failed() const;
  /// Returns the timeline's tick. Throws InvalidArgument if a run is under way, which forbids the
  /// `action`.
  u64 tick_between_runs(std::string_view action) const;

  /// Returns the Watermark that opens the source.
  Watermark open_source(const std::string& name);
  /// Their watermarks are those that they were opened with.
  std::vector<StoredSource> sources() const;

 private:
  struct Waiter {
    u32 command;
    u64 end;
    u64 promise;
  };

  // Call these under the mutex.

  Command next_command(u64 limit) { return {timeline_, limit, least_end_, ++commands_, {}}; }
  Command halt_command();
  bool has_reached(u32 command, u64 end) const;
  void take_report(const TimelineReport& report);
  void take_from_source(Note note, const EventStamp& stamp);
  void settle_waiters();

  PortParts parts_;
  const ReceiverNames& names_;
  const Header timeline_;
  const u64 lookahead_;

  mutable std::mutex mutex_;
  OrderedResults results_;
  TimelineReport last_;
  u64 late_events_;
  std::vector<StoredSource> sources_;
  std::vector<StoredSource> unopened_;  ///< Those of a checkpoint that have not been opened again.
  std::vector<Waiter> waiters_;
  std::exception_ptr failure_;
  u64 limit_ = 0;
  u64 least_end_;
  u32 commands_ = 0;
  u32 run_command_ = 0;   ///< The last command that has changed `limit_`.
  u32 halt_command_ = 0;  ///< The last that has told the nodes to rest.
  bool is_stopping_ = false;
  bool is_suspended_ = false;
  bool is_running_ = false;
};

}  // namespace ringlet::detail
