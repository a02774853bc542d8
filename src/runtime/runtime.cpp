#include "runtime/runtime.hpp"

#include "mailbox/losses/refused_spawns.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "runtime/metrics/readings.hpp"
#include "runtime/startup.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// What cancelling gets, even when draining has used up the timeout.
constexpr Duration cancel_time = std::chrono::seconds{1};

Reach reach_of(const Ranks& ranks, bool simulated) {
  const NodeShape shape = ranks.local->node(gateway).shape();
  u32 most_shards = 0;
  const auto look_at = [&](Rank& rank) {
    for (u32 place = 0; place < rank.size(); ++place)
      most_shards = std::max(most_shards, rank.node(place).shape().shards);
  };
  look_at(*ranks.local);
  for (const auto& rank : ranks.remote) look_at(*rank);
  return {shape.lanes,
          Shards::of(shape.shards),
          most_shards + ranks.node_count() - 1,
          ranks.node_count() > 1,
          shape.ingress_blocks != 0 && ranks.node_count() == 1,
          simulated,
          !ranks.remote.empty()};
}

}  // namespace

Runtime::Runtime(const Options& options, std::optional<u64> seed)
    : ranks_(seed ? start_simulation(options, *seed) : start_ranks(options)),
      mailbox_(std::make_shared<Mailbox>(options, ranks_.local->host_allocator(),
                                         reach_of(ranks_, seed.has_value()))),
      node_set_(ranks_, mailbox_->status.options, mailbox_->egress_rings),
      launch_thread_(node_set_, *mailbox_),
      watchdog_(node_set_, launch_thread_),
      groups_(parts()),
      buffers_(parts()),
      checkpoints_(parts(), groups_, buffers_),
      reloader_(parts(), groups_),
      tracer_(parts(), groups_) {
  mailbox_->progress_thread.start();
  log().info("started on {}", node_set_.name());
}

bool Runtime::end() {
  if (mailbox_->status.event_count.simulator() != nullptr && mailbox_->status.owns_this_thread()) {
    log().critical("a callback or a service has destroyed the Simulation that is running it");
    std::terminate();
  }
  reloader_.end();
  if (!mailbox_->status.finished()) shutdown(Shutdown::drain, {});
  launch_thread_.cancel();
  EventCount& event_count = mailbox_->status.event_count;
  bool stopped = false;
  while (!stopped && watchdog_.problem().empty())
    stopped = launch_thread_.wait_stopped(event_count.after(std::chrono::milliseconds{20}));
  mailbox_->progress_thread.join();
  mailbox_->services.join();
  mailbox_->relay.join();
  mailbox_->status.log_limiter.write_all();
  if (Simulator* simulator = event_count.simulator()) simulator->forget_parts();
  return launch_thread_.wait_stopped(event_count.now());
}

void Runtime::await_handlers() {
  launch_thread_.wait_stopped(never);
  pipeline_.reset();
}

bool Runtime::uses_a_gpu() const {
  for (u32 place = 0; place < ranks_.local->size(); ++place) {
    if (ranks_.local->node(place).kind() == Backend::cuda) return true;
  }
  return false;
}

Health Runtime::health() const {
  const Status& status = mailbox_->status;
  if (status.gate.any(Gate::inherited)) return {Condition::closed};
  Health health = mailbox_->dead_letters.health();
  try {
    status.throw_if_faulted();
  } catch (const DeviceFault& fault) {
    return {Condition::faulted, fault.what(), health.lost};
  }
  if (std::string problem = watchdog_.problem(); !problem.empty())
    return {Condition::stuck, std::move(problem), health.lost};
  if (status.gate.any(Gate::paused)) health.condition = Condition::paused;
  if (status.gate.any(Gate::draining | Gate::closed)) health.condition = Condition::closed;
  return health;
}

bool Runtime::wait_idle(Duration timeout) {
  if (mailbox_->status.owns_this_thread()) {
    throw InvalidArgument{"wait_idle in a callback or a service would wait for itself"};
  }
  const bool idle = launch_thread_.wait_idle(mailbox_->status.event_count.after(timeout));
  mailbox_->status.throw_if_faulted();
  mailbox_->dead_letters.throw_losses();
  mailbox_->actor_log.throw_escalation();
  return idle;
}

void Runtime::provide_bodies() {
  if (mailbox_->bodies.to_node().capacity != 0) return;
  const LaunchThread::Hold hold{launch_thread_};
  node_set_.provide_bodies(mailbox_->bodies);
}

DeadLetters Runtime::dead_letters(const LeaseReport& report) const {
  return dead_letters_by([&](DeadLetterReason reason) {
    return report.dead_letters[static_cast<std::size_t>(reason)] +
           mailbox_->dead_letters.counted(reason);
  });
}

void Runtime::drain_while_shrinking() {
  Status& status = mailbox_->status;
  const auto wait = [&](Deadline deadline) {
    // A busy CPU node would keep its lease, and so its report, for a long time.
    status.gate.cut_leases_short();
    return launch_thread_.wait_idle(deadline);
  };
  const auto backlog = [&] {
    const u64 settled = status.jobs_settled();
    return std::array<u64, 4>{mailbox_->lanes.words_waiting(), launch_thread_.last_report().backlog,
                              mailbox_->services.waiting(), status.jobs_queued() - settled};
  };
  wait_while_shrinking(status.event_count, status.options.shutdown_timeout, wait, backlog);
}

bool Runtime::shutdown(Shutdown mode, std::optional<Duration> timeout) {
  Status& status = mailbox_->status;
  if (status.gate.any(Gate::inherited)) return false;
  const Deadline deadline =
      status.event_count.after(timeout.value_or(status.options.shutdown_timeout));
  if (mode == Shutdown::drain) {
    status.gate.set(Gate::draining);
    status.event_count.notify();
    launch_thread_.resume();
    if (timeout) {
      launch_thread_.wait_idle(deadline);
    } else {
      drain_while_shrinking();
    }
  }

  launch_thread_.cancel();
  const Deadline last = std::max(deadline, status.event_count.after(cancel_time));
  const bool stopped = launch_thread_.wait_stopped(last);
  mailbox_->egress_rings.drain_all(true);
  status.finish();
  const bool quiet = status.event_count.wait(last, [&] {
    mailbox_->progress_thread.collect(true);
    const u64 settled = status.jobs_settled();
    return status.jobs_queued() == settled;
  });
  count_all_refused_spawns(mailbox_->dead_letters);
  status.log_limiter.write_all();
  return stopped && quiet && !status.faulted() && dead_letters().cancelled == 0 &&
         mailbox_->dead_letters.health().lost == 0;
}

}  // namespace ringlet::detail
