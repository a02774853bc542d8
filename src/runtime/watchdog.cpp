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
  // A failed node is for its launch thread to report.
  return {};
}

}  // namespace

Watchdog::Watchdog(NodeSet& node_set, Leases& leases)
    : node_set_(node_set), leases_(leases), options_(node_set.options()) {
  if (deadline_after(options_.handler_deadline) == never) return;
  for (const NodeMemory& memory : node_set) watches_.push_back({memory.node()});
  thread_ = std::jthread{[this](const std::stop_token& stop) { watch(stop); }};
}

std::string Watchdog::problem() const {
  std::set<std::string> handlers;
  {
    const std::lock_guard lock{mutex_};
    for (u32 node = 0; node < watches_.size(); ++node) {
      // A problem ends with its lease, even before the next look.
      const Watch& watch = watches_[node];
      if (!watch.overdue.empty() && leases_.progress_of(node) == watch.progress)
        handlers.insert(watch.overdue.begin(), watch.overdue.end());
    }
  }
  if (handlers.empty()) return {};
  constexpr std::size_t most_named = 4;
  const std::size_t named = std::min(handlers.size(), most_named);
  const auto end = std::next(handlers.begin(), static_cast<std::ptrdiff_t>(named));
  return fmt::format(
      "a handler has overrun Options::handler_deadline, {} s: {}{}",
      seconds(options_.handler_deadline), fmt::join(handlers.begin(), end, ", or "),
      named == handlers.size() ? "" : fmt::format(", or one of {} more", handlers.size() - named));
}

void Watchdog::watch(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  bool is_logged = false;
  while (leases_.wait_until_running(stop)) {
    for (u32 node = 0; node < watches_.size(); ++node) look(node);
    const std::string found = problem();
    if (!found.empty() && !is_logged) log().error("{}", found);
    is_logged = !found.empty();
    std::unique_lock lock{mutex_};
    const Deadline next = deadline_after(options_.handler_deadline / looks_per_deadline);
    if (stopping.wait_until(lock, stop, next, [&] { return stop.stop_requested(); })) return;
  }
}

void Watchdog::look(u32 node) {
  Watch& watch = watches_[node];
  const std::optional<u64> progress = leases_.progress_of(node);
  const auto before = std::exchange(watch.observations, {});
  std::set<std::string> overdue;
  if (progress && progress == watch.progress) {
    const Deadline started = Clock::now();
    for (WorkerSnapshot& snapshot : snapshots_of(node_set_[node].backend(), watch.node)) {
      const auto seen = before.find(snapshot.queue);
      const bool same = seen != before.end() && seen->second.mark == snapshot.mark;
      const Deadline since = same ? seen->second.since : Clock::now();
      watch.observations[snapshot.queue] = {snapshot.mark, since};
      // Until the lease's time is up, one mark may cover several handlers.
      if (started - since >= options_.handler_deadline + options_.lease)
        overdue.merge(snapshot.handlers);
    }
  }
  const std::lock_guard lock{mutex_};
  watch.progress = progress;
  watch.overdue = std::move(overdue);
}

}  // namespace ringlet::detail
