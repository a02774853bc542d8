#include "runtime/watchdog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ringlet/error.hpp>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

constexpr int looks_per_deadline = 8;

std::vector<WorkerSnapshot> snapshots_of(NodeBackend& backend, const Node& node) try {
  return backend.worker_snapshots(node);
} catch (const Error&) {
  // A failed node is for the launch thread to report, though it can do so only once a stuck handler
  // on another node has returned.
  return {};
}

}  // namespace

Watchdog::Watchdog(NodeSet& node_set, LaunchThread& launch_thread)
    : node_set_(node_set), launch_thread_(launch_thread), options_(node_set.options()) {
  if (deadline_after(options_.handler_deadline) == never) return;
  for (const NodeMemory& memory : node_set) nodes_.push_back(memory.node());
  thread_ = std::jthread{[this](const std::stop_token& stop) { watch(stop); }};
}

std::string Watchdog::problem() const {
  const std::optional<u32> lease = launch_thread_.awaited_lease();
  const std::lock_guard lock{mutex_};
  return lease == problem_lease_ ? problem_ : std::string{};
}

void Watchdog::watch(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  Observations observations;
  while (const std::optional<u32> lease = launch_thread_.wait_for_lease(stop)) {
    std::unique_lock lock{mutex_};
    const Deadline next = deadline_after(options_.handler_deadline / looks_per_deadline);
    if (stopping.wait_until(lock, stop, next, [&] { return stop.stop_requested(); })) return;
    lock.unlock();
    if (launch_thread_.awaited_lease() == lease) {
      report(*lease, look(observations));
    } else {
      observations.clear();
      report(*lease, {});
    }
  }
}

std::set<std::string> Watchdog::look(Observations& observations) const {
  const Observations before = std::exchange(observations, {});
  std::set<std::string> overdue;
  for (u32 place = 0; place < nodes_.size(); ++place) {
    const Deadline started = Clock::now();
    for (WorkerSnapshot& snapshot : snapshots_of(node_set_[place].backend(), nodes_[place])) {
      const auto seen = before.find({place, snapshot.queue});
      const bool same = seen != before.end() && seen->second.mark == snapshot.mark;
      const Deadline since = same ? seen->second.since : Clock::now();
      observations[{place, snapshot.queue}] = {snapshot.mark, since};
      // Until the lease's time is up, one mark may cover several handlers.
      if (started - since >= options_.handler_deadline + options_.lease)
        overdue.merge(snapshot.handlers);
    }
  }
  return overdue;
}

void Watchdog::report(u32 lease, const std::set<std::string>& handlers) {
  constexpr std::size_t most_named = 4;
  std::string problem;
  if (!handlers.empty()) {
    const std::size_t named = std::min(handlers.size(), most_named);
    const auto end = std::next(handlers.begin(), static_cast<std::ptrdiff_t>(named));
    problem = fmt::format(
        "a handler has overrun Options::handler_deadline, {} s: {}{}",
        seconds(options_.handler_deadline), fmt::join(handlers.begin(), end, ", or "),
        named == handlers.size() ? ""
                                 : fmt::format(", or one of {} more", handlers.size() - named));
  }
  const std::lock_guard lock{mutex_};
  if (problem_.empty() && !problem.empty()) log().error("{}", problem);
  problem_ = std::move(problem);
  problem_lease_ = lease;
}

}  // namespace ringlet::detail
