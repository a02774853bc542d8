#pragma once

#include <optional>
#include <ringlet/system.hpp>

#include "runtime/buffers.hpp"
#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/groups.hpp"
#include "runtime/metrics/tracer.hpp"
#include "runtime/moves/mover.hpp"
#include "runtime/reloader.hpp"
#include "runtime/timelines/timelines.hpp"
#include "runtime/watchdog.hpp"

namespace ringlet::detail {

/// Owns everything behind a System, but for the hosts of other ranks. Its members are declared in
/// the order in which they start.
class Runtime {
 public:
  Runtime(const Options& options, Ranks ranks, bool simulated = false);
  /// Shuts down, and joins every thread that runs users' host code. Returns false if a handler is
  /// stuck.
  bool end();
  /// Waits for any stuck handler to return. Call it after `end` and before destruction.
  void await_handlers();

  /// Whether any node in this process is a GPU.
  bool uses_a_gpu() const { return ranks_.local->first_gpu().has_value(); }

  NodeSet& node_set() { return node_set_; }
  Host& host() { return host_; }
  Status& status() const { return status_; }
  Leases& leases() { return leases_; }
  Groups& groups() { return groups_; }
  Timelines& timelines() { return timelines_; }
  Buffers& buffers() { return buffers_; }
  NameClaims& name_claims() { return name_claims_; }
  Checkpoints& checkpoints() { return checkpoints_; }
  Mover& mover() { return mover_; }
  Reloader& reloader() { return reloader_; }
  Tracer& tracer() { return tracer_; }
  NodeParts parts() { return {node_set_, leases_, status_, hosts_}; }

  bool wait_idle(Duration timeout);
  /// These two return once every host knows.
  void pause();
  void resume();
  bool shutdown(Shutdown mode, std::optional<Duration> timeout);

  // Another rank's host may call these too.

  ReportTotals totals() { return leases_.totals(); }
  /// Waits for the reports of the leases under way, and then gives that rank's host the number.
  void report_to(u32 rank, u64 number);
  DeadLetters dead_letters();
  /// Those that have arisen on the hosts.
  DeadLetters host_dead_letters();
  /// What the watchdog has found, if anything.
  std::string stuck_handlers() { return watchdog_.problem(); }
  /// Allocates the rings for long packed messages, unless they exist.
  void provide_bodies();
  /// Ends the system with a fault, because a rank's program cannot go on.
  void abandon(const std::string& reason) { leases_.fail(reason, "the program failed"); }

 private:
  void drain_while_shrinking();

  Ranks ranks_;
  Host host_;
  Hosts hosts_;
  Status& status_;
  NodeSet node_set_;
  Leases leases_;
  Watchdog watchdog_;
  Groups groups_;
  Timelines timelines_;
  Buffers buffers_;
  NameClaims name_claims_;
  Checkpoints checkpoints_;
  Mover mover_;
  Reloader reloader_;
  Tracer tracer_;
};

}  // namespace ringlet::detail
