#include "cluster/follower.hpp"

#include <fmt/format.h>

#include "cluster/mpi_transport.hpp"

namespace ringlet::detail {

void Follower::run() {
  jobs_.run();
  // The exchange keeps sending heartbeats meanwhile, since a handler may take long to return.
  while (!systems_.empty()) end(systems_.begin()->first);
}

// Nothing can interrupt a handler, and the rank cannot leave the job until its nodes have
// stopped, so the wait has a deadline. It runs on a thread of its own, because one stuck kernel
// blocks the thread in `run` as soon as that frees any system's memory.
void Follower::on_finish() {
  std::vector<std::shared_future<void>> ends;
  const std::lock_guard lock{mutex_};
  ends.reserve(systems_.size());
  for (const auto& [system, hosted] : systems_) ends.push_back(hosted->end_leases());
  shutdown_watchdog_ = std::jthread{[&exchange = *exchange_, ends = std::move(ends)] {
    const Deadline deadline = deadline_after(exchange.silence_timeout());
    for (const auto& ended : ends) {
      if (!ended.valid() || ended.wait_until(deadline) == std::future_status::ready) continue;
      return exchange.abandon(
          fmt::format("a handler on rank {} has outlasted the program by "
                      "cluster::Options::silence_timeout, {} s",
                      exchange.rank(), seconds(exchange.silence_timeout())));
    }
  }};
  jobs_.close();
}

void Follower::on_call(Frame& frame) {
  const auto head = frame.get<CallHead>();
  if (head.call >= Call::start) {
    return jobs_.push(job_for(*exchange_, leader, head, std::move(frame),
                              [=, this](Frame& in, Frame& out) { serve(head, in, out); }));
  }
  const std::lock_guard lock{mutex_};
  const auto found = systems_.find(head.system);
  if (found == systems_.end()) return;
  // The reference stays valid, because a HostedSystem's destructor waits for its jobs.
  HostedSystem& own = *found->second;
  own.schedule(head.call, job_for(*exchange_, leader, head, std::move(frame),
                                  [head, &own](Frame& in, Frame& out) {
                                    own.serve(head.call, head.place, in, out);
                                  }));
}

void Follower::serve(const CallHead& head, Frame& in, Frame& out) {
  if (head.call == Call::start) return out.put(start(head.system, in.get<StartArguments>()));
  if (head.call == Call::end) return end(head.system);
  HostedSystem* system = find(head.system);
  if (system == nullptr) throw Closed{"the system has ended"};
  system->serve(head.call, head.place, in, out);
}

void Follower::add(SystemId system, std::shared_ptr<LocalRank> rank,
                   std::shared_ptr<FollowerHost> host) {
  rank->set_transport(std::make_unique<MpiTransport>(exchange_, system));
  auto made = std::make_unique<HostedSystem>(std::move(rank), std::move(host), *exchange_, system);
  const std::lock_guard lock{mutex_};
  systems_[system] = std::move(made);
}

std::vector<NodeDescription> Follower::start(SystemId system, const Options& options) {
  if (find(system) == nullptr) add(system, start_rank(options, role_), nullptr);
  return find(system)->describe();
}

void Follower::end(SystemId system) {
  std::unique_lock lock{mutex_};
  const auto ended_without_the_lock = systems_.extract(system);
  lock.unlock();
}

HostedSystem* Follower::find(SystemId system) {
  const std::lock_guard lock{mutex_};
  const auto found = systems_.find(system);
  return found != systems_.end() ? found->second.get() : nullptr;
}

}  // namespace ringlet::detail
