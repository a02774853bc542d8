#include "runtime/runtime.hpp"

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "runtime/metrics/readings.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// The time that cancelling gets, even when draining has used up the timeout.
constexpr Duration cancel_time = std::chrono::seconds{1};

DeadLetters sum_of(std::array<u64, reason_count> counts, std::span<const HostDeadLetters> hosts) {
  for (const HostDeadLetters& host : hosts) {
    for (u32 reason = 0; reason < reason_count; ++reason) counts[reason] += host.by_reason[reason];
  }
  return dead_letters_by([&](DeadLetterReason reason) { return counts[static_cast<u32>(reason)]; });
}

}  // namespace

Runtime::Runtime(const Options& options, Ranks ranks, bool simulated)
    : ranks_(std::move(ranks)),
      host_(options, topology_of(*ranks_.local, 0, ranks_.shapes(), ranks_.host), ranks_.local,
            simulated),
      hosts_(host_, ranks_.other_hosts),
      status_(host_.status()),
      node_set_(ranks_, status_.options),
      leases_(node_set_, hosts_),
      watchdog_(node_set_, leases_),
      groups_(parts()),
      timelines_(parts(), groups_),
      buffers_(parts()),
      name_claims_(hosts_),
      checkpoints_(parts(), groups_, timelines_, buffers_, name_claims_),
      mover_(parts(), groups_, timelines_, buffers_),
      reloader_(parts(), groups_),
      tracer_(parts(), groups_) {
  host_.start([this] { return totals(); });
  log().info("started on {}", node_set_.name());
}

bool Runtime::end() {
  if (status_.event_count.simulator() != nullptr && status_.owns_this_thread()) {
    log().critical("a callback or a service has destroyed the Simulation that is running it");
    std::terminate();
  }
  reloader_.end();
  try {
    if (!status_.finished()) shutdown(Shutdown::drain, {});
  } catch (const Error& error) {
    leases_.fail(error.what(), "another rank's host failed");
  }
  leases_.cancel();
  EventCount& event_count = status_.event_count;
  bool stopped = false;
  while (!stopped && watchdog_.problem().empty())
    stopped = leases_.wait_stopped(event_count.after(std::chrono::milliseconds{20}));
  host_.join();
  if (Simulator* simulator = event_count.simulator()) simulator->forget_parts();
  return leases_.wait_stopped(event_count.now());
}

void Runtime::await_handlers() {
  leases_.wait_stopped(never);
  host_.end_pipeline();
}

bool Runtime::wait_idle(Duration timeout) {
  const bool idle = leases_.wait_idle(status_.event_count.after(timeout));
  status_.throw_if_faulted();
  return idle;
}

void Runtime::pause() {
  leases_.pause();
  call_each<&Host::set_gate>(hosts_.reachable().subspan(1), u64{Gate::paused}, true);
}

void Runtime::resume() {
  leases_.resume();
  call_each<&Host::set_gate>(hosts_.reachable().subspan(1), u64{Gate::paused}, false);
}

void Runtime::report_to(u32 rank, u64 number) {
  host_.dead_letters().await_reports();
  hosts_[rank].tell<&Host::note_reported>(number);
}

void Runtime::provide_bodies() {
  const Leases::Hold hold{leases_, Leases::Hold::Nodes::none_yet};
  parts().provide_bodies();
}

DeadLetters Runtime::dead_letters() {
  return sum_of(leases_.totals().dead_letters,
                call_each<&Host::count_dead_letters>(hosts_.reachable()));
}

DeadLetters Runtime::host_dead_letters() {
  return sum_of({}, call_each<&Host::count_dead_letters>(hosts_.reachable()));
}

void Runtime::drain_while_shrinking() {
  const auto wait = [&](Deadline deadline) {
    // A busy CPU node would keep its lease, and so its report, for a long time.
    status_.gate.cut_leases_short();
    return leases_.wait_idle(deadline);
  };
  const auto backlog = [&] {
    std::array<u64, 4> stages{0, leases_.totals().backlog, 0, 0};
    for (const auto& [in_lanes, for_services, jobs] : call_each<&Host::backlog>(hosts_.reachable()))
      stages = {stages[0] + in_lanes, stages[1], stages[2] + for_services, stages[3] + jobs};
    return stages;
  };
  wait_while_shrinking(status_.event_count, status_.options.shutdown_timeout, wait, backlog);
}

bool Runtime::shutdown(Shutdown mode, std::optional<Duration> timeout) {
  EventCount& event_count = status_.event_count;
  const Deadline deadline = event_count.after(timeout.value_or(status_.options.shutdown_timeout));
  if (mode == Shutdown::drain) {
    call_each<&Host::set_gate>(hosts_.reachable(), u64{Gate::draining}, true);
    resume();
    if (timeout) {
      leases_.wait_idle(deadline);
    } else {
      drain_while_shrinking();
    }
  }

  call_each<&Host::set_gate>(hosts_.reachable(), u64{Gate::closed}, true);
  leases_.cancel();
  const Deadline last = std::max(deadline, event_count.after(cancel_time));
  const bool stopped = leases_.wait_stopped(last);
  call_each<&Host::collect_egress>(hosts_.reachable());
  const Duration left =
      last == never ? forever : Duration{last - std::min(last, event_count.now())};
  const std::vector<bool> quiet = call_each<&Host::finish>(hosts_.reachable(), left);
  const auto counted = call_each<&Host::count_dead_letters>(hosts_.reachable());
  return stopped && std::ranges::all_of(quiet, std::identity{}) && !status_.faulted() &&
         sum_of(leases_.totals().dead_letters, counted).cancelled == 0 &&
         std::ranges::none_of(counted, &HostDeadLetters::has_losses);
}

}  // namespace ringlet::detail
