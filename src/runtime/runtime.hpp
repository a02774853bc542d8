#pragma once

#include <mutex>
#include <optional>
#include <ringlet/system.hpp>

#include "runtime/buffers.hpp"
#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/groups.hpp"
#include "runtime/metrics/tracer.hpp"
#include "runtime/reloader.hpp"
#include "runtime/watchdog.hpp"

namespace ringlet::detail {

class Pipeline;

/// Everything behind a System, in the order in which it starts.
class Runtime {
 public:
  /// With a seed, it is a simulation.
  explicit Runtime(const Options& options, std::optional<u64> seed = {});
  /// Shuts down, and joins every thread that runs users' host code. False if a handler is stuck.
  bool end();
  /// Follows `end`, and must precede destruction.
  void await_handlers();

  /// In this process.
  bool uses_a_gpu() const;

  NodeSet& node_set() { return node_set_; }
  Mailbox& mailbox() const { return *mailbox_; }
  Status& status() const { return status_; }
  LaunchThread& launch_thread() { return launch_thread_; }
  Groups& groups() { return groups_; }
  Buffers& buffers() { return buffers_; }
  Checkpoints& checkpoints() { return checkpoints_; }
  Reloader& reloader() { return reloader_; }
  Tracer& tracer() { return tracer_; }
  NodeParts parts();

  /// The first caller makes it, since only a build with CUDA can.
  template <class Make>
  Pipeline& pipeline(Make make) {
    status_.refuse_if_simulated("work with streams and graphs");
    const std::lock_guard lock{pipeline_mutex_};
    if (status_.gate.any(Gate::closed) && !pipeline_) status_.throw_closed();
    if (!pipeline_) pipeline_ = make();
    return *pipeline_;
  }

  bool wait_idle(Duration timeout);
  DeadLetters dead_letters() const { return dead_letters(launch_thread_.last_report()); }
  Health health() const;
  void provide_bodies();
  bool shutdown(Shutdown mode, std::optional<Duration> timeout);

 private:
  DeadLetters dead_letters(const LeaseReport& report) const;
  void drain_while_shrinking();

  Ranks ranks_;
  std::shared_ptr<Mailbox> mailbox_;
  Status& status_;
  NodeSet node_set_;
  LaunchThread launch_thread_;
  Watchdog watchdog_;
  Groups groups_;
  Buffers buffers_;
  Checkpoints checkpoints_;
  Reloader reloader_;
  Tracer tracer_;
  std::mutex pipeline_mutex_;
  std::shared_ptr<Pipeline> pipeline_;
};

}  // namespace ringlet::detail
