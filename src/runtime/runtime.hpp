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

/// Owns everything behind a System. Its members are declared in the order in which they start.
class Runtime {
 public:
  /// With a seed, the system is a simulation.
  explicit Runtime(const Options& options, std::optional<u64> seed = {});
  /// Shuts down, and joins every thread that runs users' host code. Returns false if a handler is
  /// stuck.
  bool end();
  /// Waits for any stuck handler to return. Call it after `end` and before destruction.
  void await_handlers();

  /// Whether any node in this process is a GPU.
  bool uses_a_gpu() const;

  NodeSet& node_set() { return node_set_; }
  Mailbox& mailbox() const { return *mailbox_; }
  Status& status() const { return status_; }
  Leases& leases() { return leases_; }
  Groups& groups() { return groups_; }
  Buffers& buffers() { return buffers_; }
  Checkpoints& checkpoints() { return checkpoints_; }
  Reloader& reloader() { return reloader_; }
  Tracer& tracer() { return tracer_; }
  NodeParts parts();

  /// Gives the Pipeline, which `make()` creates on first use. The caller supplies `make` because
  /// only a build with CUDA has that class.
  template <class Make>
  Pipeline& pipeline(Make make) {
    status_.refuse_if_simulated("work with streams and graphs");
    const std::lock_guard lock{pipeline_mutex_};
    if (status_.gate.any(Gate::closed) && !pipeline_) status_.throw_closed();
    if (!pipeline_) pipeline_ = make();
    return *pipeline_;
  }

  bool wait_idle(Duration timeout);
  DeadLetters dead_letters() const;
  Health health() const;
  /// Allocates the rings for long packed messages, unless they exist.
  void provide_bodies();
  bool shutdown(Shutdown mode, std::optional<Duration> timeout);

 private:
  void drain_while_shrinking();

  Ranks ranks_;
  std::shared_ptr<Mailbox> mailbox_;
  Status& status_;
  NodeSet node_set_;
  Leases leases_;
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
