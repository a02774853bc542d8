#include "runtime/runtime.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/losses/refused_spawns.hpp"
#include "mailbox/mailbox.hpp"
#include "runtime/metrics/readings.hpp"
#include "runtime/startup.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// The time that cancelling gets, even when draining has used up the timeout.
constexpr Duration cancel_time = std::chrono::seconds{1};

Topology topology_of(const Ranks& ranks) {
  LocalRank& local = *ranks.local;
  std::vector<HostNode> nodes;
  u32 lanes = common_lanes;
  for (u32 place = 0; place < local.size(); ++place) {
    const NodeShape shape = local.node(place).shape();
    nodes.push_back({local.host_allocator(place), shape.ingress_blocks != 0});
    lanes = std::min(lanes, shape.lanes);
  }
  u32 most_shards = 0;
  const auto look_at = [&](Rank& rank) {
    for (u32 place = 0; place < rank.size(); ++place)
      most_shards = std::max(most_shards, rank.node(place).shape().shards);
  };
  look_at(local);
  for (const auto& rank : ranks.remote) look_at(*rank);
  return {.local = {0, local.size()},
          .nodes = std::move(nodes),
          .node_count = ranks.node_count(),
          .lanes = lanes,
          .shards = Shards::of(local.node(0).shape().shards),
          .most_parts = most_shards + ranks.node_count() - 1};
}

}  // namespace

Runtime::Runtime(const Options& options, std::optional<u64> seed)
    : ranks_(seed ? start_simulation(options, *seed) : start_ranks(options)),
      mailbox_(std::make_shared<Mailbox>(options, topology_of(ranks_), seed.has_value())),
      status_(mailbox_->status),
      node_set_(ranks_, status_.options, mailbox_->receive.egress_rings),
      leases_(node_set_, status_, mailbox_->send.lanes, mailbox_->receive.egress_rings,
              mailbox_->receive.progress_thread, mailbox_->losses.dead_letters),
      watchdog_(node_set_, leases_),
      groups_(parts(), mailbox_->replies, mailbox_->registry.receiver_names,
              mailbox_->losses.dead_letters),
      buffers_(parts()),
      checkpoints_(parts(), groups_, buffers_,
                   {mailbox_->registry, mailbox_->losses.dead_letters, mailbox_->receive.services,
                    mailbox_->receive.progress_thread}),
      reloader_(parts(), groups_),
      tracer_(parts(), groups_) {
  mailbox_->receive.progress_thread.start();
  log().info("started on {}", node_set_.name());
}

NodeParts Runtime::parts() {
  return {node_set_,
          leases_,
          status_,
          mailbox_->send.lanes,
          mailbox_->receive.egress_rings,
          mailbox_->send.bodies,
          mailbox_->send.routing};
}

bool Runtime::end() {
  if (status_.event_count.simulator() != nullptr && status_.owns_this_thread()) {
    log().critical("a callback or a service has destroyed the Simulation that is running it");
    std::terminate();
  }
  reloader_.end();
  if (!status_.finished()) shutdown(Shutdown::drain, {});
  leases_.cancel();
  EventCount& event_count = status_.event_count;
  bool stopped = false;
  while (!stopped && watchdog_.problem().empty())
    stopped = leases_.wait_stopped(event_count.after(std::chrono::milliseconds{20}));
  mailbox_->receive.progress_thread.join();
  mailbox_->receive.services.join();
  mailbox_->send_queue.close();
  status_.log_limiter.write_all();
  if (Simulator* simulator = event_count.simulator()) simulator->forget_parts();
  return leases_.wait_stopped(event_count.now());
}

void Runtime::await_handlers() {
  leases_.wait_stopped(never);
  pipeline_.reset();
}

bool Runtime::uses_a_gpu() const {
  for (u32 place = 0; place < ranks_.local->size(); ++place) {
    if (ranks_.local->node(place).kind() == Backend::cuda) return true;
  }
  return false;
}

Health Runtime::health() const {
  if (status_.gate.any(Gate::inherited)) return {Condition::closed};
  Health health = mailbox_->losses.dead_letters.health();
  try {
    status_.throw_if_faulted();
  } catch (const DeviceFault& fault) {
    return {Condition::faulted, fault.what(), health.lost};
  }
  if (std::string problem = watchdog_.problem(); !problem.empty())
    return {Condition::stuck, std::move(problem), health.lost};
  if (status_.gate.any(Gate::paused)) health.condition = Condition::paused;
  if (status_.gate.any(Gate::draining | Gate::closed)) health.condition = Condition::closed;
  return health;
}

bool Runtime::wait_idle(Duration timeout) {
  if (status_.owns_this_thread()) {
    throw InvalidArgument{"wait_idle in a callback or a service would wait for itself"};
  }
  const bool idle = leases_.wait_idle(status_.event_count.after(timeout));
  status_.throw_if_faulted();
  mailbox_->losses.dead_letters.throw_losses();
  mailbox_->losses.actor_log.throw_escalation();
  return idle;
}

void Runtime::provide_bodies() {
  if (mailbox_->send.bodies.to_node().capacity != 0) return;
  const Leases::Hold hold{leases_};
  node_set_.provide_bodies(mailbox_->send.bodies);
}

DeadLetters Runtime::dead_letters() const {
  const ReportTotals report = leases_.totals();
  return dead_letters_by([&](DeadLetterReason reason) {
    return report.dead_letters[static_cast<std::size_t>(reason)] +
           mailbox_->losses.dead_letters.counted(reason);
  });
}

void Runtime::drain_while_shrinking() {
  const auto wait = [&](Deadline deadline) {
    // A busy CPU node would keep its lease, and so its report, for a long time.
    status_.gate.cut_leases_short();
    return leases_.wait_idle(deadline);
  };
  const auto backlog = [&] {
    const u64 settled = status_.jobs_settled();
    return std::array<u64, 4>{mailbox_->send.lanes.words_waiting(), leases_.totals().backlog,
                              mailbox_->receive.services.waiting(),
                              status_.jobs_queued() - settled};
  };
  wait_while_shrinking(status_.event_count, status_.options.shutdown_timeout, wait, backlog);
}

bool Runtime::shutdown(Shutdown mode, std::optional<Duration> timeout) {
  if (status_.gate.any(Gate::inherited)) return false;
  const Deadline deadline =
      status_.event_count.after(timeout.value_or(status_.options.shutdown_timeout));
  if (mode == Shutdown::drain) {
    status_.gate.set(Gate::draining);
    status_.event_count.notify();
    leases_.resume();
    if (timeout) {
      leases_.wait_idle(deadline);
    } else {
      drain_while_shrinking();
    }
  }

  leases_.cancel();
  const Deadline last = std::max(deadline, status_.event_count.after(cancel_time));
  const bool stopped = leases_.wait_stopped(last);
  mailbox_->receive.egress_rings.drain_all(true);
  status_.finish();
  const bool quiet = status_.event_count.wait(last, [&] {
    mailbox_->receive.progress_thread.collect(true);
    const u64 settled = status_.jobs_settled();
    return status_.jobs_queued() == settled;
  });
  count_all_refused_spawns(mailbox_->losses.dead_letters);
  status_.log_limiter.write_all();
  return stopped && quiet && !status_.faulted() && dead_letters().cancelled == 0 &&
         mailbox_->losses.dead_letters.health().lost == 0;
}

}  // namespace ringlet::detail
