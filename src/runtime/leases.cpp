#include "runtime/leases.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// An upper bound on how far a node's clock is ahead of the host's.
constexpr Clock::duration clock_error = std::chrono::microseconds{50};
/// Another rank's node reports this often while it runs and nobody waits for it.
constexpr Duration remote_news_interval = std::chrono::milliseconds{20};
/// Nothing says when another rank's host has become idle, so it is asked this often.
constexpr Duration other_hosts_interval = std::chrono::milliseconds{1};
/// About what one block of a GPU takes to sort a word into its queue.
constexpr Duration time_to_pass_a_word = std::chrono::nanoseconds{5};
constexpr Duration shortest_without_handlers = std::chrono::microseconds{200};
constexpr Duration longest_without_handlers = std::chrono::milliseconds{20};

[[noreturn]] void throw_still_running(const Options& options) {
  throw Timeout{fmt::format("a handler was still running after Options::pause_timeout, {} s",
                            seconds(options.pause_timeout))};
}

}  // namespace

Leases::Leases(NodeSet& node_set, Hosts& hosts)
    : node_set_(node_set),
      hosts_(hosts),
      status_(hosts.own().status()),
      lanes_(hosts.own().lanes()),
      dead_letters_(hosts.own().dead_letters()),
      options_(status_.options),
      simulator_(status_.event_count.simulator()) {
  std::vector<Node> all;
  for (Rank* rank : node_set.ranks()) {
    for (u32 place = 0; place < rank->size(); ++place) {
      const Node& node = all.emplace_back(node_set[static_cast<u32>(nodes_.size())].node());
      std::ranges::fill(nodes_.emplace_back(NodeView{rank, place, node.revision}).report.lane_heads,
                        first_ticket);
    }
  }
  node_set.local().set_simulator(simulator_);
  std::span<const Node> rest = all;
  try {
    for (Rank* rank : node_set.ranks()) {
      const Duration interval = rank == &node_set.local() ? Duration{} : remote_news_interval;
      rank->start_leases(rest.first(rank->size()), {options_.lease, options_.park_after, interval},
                         *this);
      rest = rest.subspan(rank->size());
    }
  } catch (...) {
    for (Rank* rank : node_set.ranks()) rank->end_leases();
    throw;
  }
  status_.gate.connect(*this);
}

Leases::~Leases() {
  cancel();
  if (simulator_ == nullptr) wait_stopped(never);
  status_.gate.disconnect();
  for (Rank* rank : node_set_.ranks()) rank->end_leases();
}

void Leases::order(NodeView& node, LeaseAction action, bool awaited, Duration length) {
  const bool cancelling = cancelled_by_ != 0;
  const LeaseMode mode{.withheld = node.held || (status_.gate.any(Gate::paused) && !cancelling),
                       .timers_fire = !status_.gate.any(Gate::draining),
                       .cancelling = cancelling,
                       .prompt = idle_waiters_ != 0,
                       .ending = ending_};
  const bool begins_withholding = mode.withheld && node.withheld_by == 0;
  if (begins_withholding && !awaited) ++orders_;
  if (begins_withholding || awaited) node.ordered = orders_;
  if (begins_withholding || !mode.withheld) node.withheld_by = mode.withheld ? orders_ : 0;
  if (node.stopped) return;
  node.obeyed =
      std::max(node.obeyed, node.rank->order(node.place, {node.ordered, mode, action, length}));
}

void Leases::order_all(LeaseAction action, bool awaited) {
  if (awaited) ++orders_;
  // The remote ranks come first, since they take longest to hear.
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) order(*node, action, awaited);
  if (awaited) note_obeyed();
}

void Leases::note_obeyed() {
  u64 least = orders_;
  for (const NodeView& node : nodes_) {
    if (!node.stopped && node.obeyed != node.ordered) least = std::min(least, node.obeyed);
  }
  dead_letters_.note_reported(least);
}

void Leases::wake(u32 place) {
  const Lock lock{mutex_};
  has_run_ = true;
  order(nodes_[place], LeaseAction::wake);
}

void Leases::relist_lanes() {
  const Lock lock{mutex_};
  for (u32 place = 0; place < node_set_.local().size(); ++place)
    order(nodes_[place], LeaseAction::stop);
}

u64 Leases::cut_leases_short() {
  const Lock lock{mutex_};
  order_all(LeaseAction::stop, true);
  return orders_;
}

void Leases::list_lanes(u32 place, Lease& lease) {
  {
    const Lock lock{mutex_};
    // A sender has been told that its message will not be taken.
    if (ending_) return;
    if (!std::exchange(nodes_[place].running, true)) ++running_;
    // A launch may block behind a waiting stream, and StreamWaits must then be polling to notice.
    if (fallbacks_prepared_ != 0) update_running();
  }
  lanes_.fill(place, lease);
}

bool Leases::lanes_are_empty(u32 place, const LeaseReport& report) {
  return lanes_.consumed_by(place, report.lane_heads);
}

bool Leases::try_park(u32 place, const LeaseReport& report) {
  return status_.gate.try_park(place, [&] { return lanes_are_empty(place, report); });
}

void Leases::update_running() {
  status_.event_count.set_node_running(running_ != 0 || fallbacks_ != 0);
  if (running_ != 0) started_running_.notify_all();
}

void Leases::receive(const NodeNews& news) {
  if (!news.failure.empty()) fail(news.failure);
  NodeView& node = nodes_[news.node];
  Lock lock{mutex_};
  if (news.report) {
    const LeaseReport before = node.report;
    lock.unlock();
    if (node.rank == &node_set_.local()) hosts_.own().note_report(node.place, *news.report);
    const Header receiver = dead_letters_.receiver();
    dead_letters_.add(before, *news.report);
    if (news.report->losses != before.losses || dead_letters_.receiver().bits != receiver.bits)
      hosts_.tell_others<&Host::add_losses>(news.report->causes, dead_letters_.reported_losses());
    lock.lock();
    node.report = *news.report;
    ++node.reports;
  }
  running_ += (news.running ? 1U : 0U) - (std::exchange(node.running, news.running) ? 1U : 0U);
  update_running();
  has_run_ |= news.running;
  node.stopped |= news.stopped;
  node.obeyed = std::max(node.obeyed, news.obeyed);
  note_obeyed();
  has_lost_ranks_ |= news.stopped && !ending_;
  const bool is_stranded = has_lost_ranks_ && !ending_ && is_busy();
  const bool is_awaited = idle_waiters_ != 0;
  const bool is_cancelling = cancelled_by_ != 0 && !ending_;
  changed_.notify_all();
  lock.unlock();
  if (is_stranded) fail("cluster::run has returned, and the other ranks are gone");
  if (is_awaited) status_.event_count.notify();
  if (is_cancelling) end_if_cancelled();
}

void Leases::fail(const std::string& reason, std::string_view what) {
  {
    const Lock lock{mutex_};
    if (std::exchange(ending_, true) && status_.finished()) return;
    if (!status_.faulted()) log().error("{}: {}", what, reason);
    const std::string fault = fmt::format("{}, and messages may be lost: {}", what, reason);
    hosts_.own().fail(fault);
    hosts_.tell_others<&Host::fail>(fault);
    order_all(LeaseAction::stop);
    changed_.notify_all();
  }
  status_.gate.disconnect();
}

bool Leases::is_between_leases(const NodeView& node) const {
  const bool has_obeyed = node.withheld_by != 0 && node.obeyed >= node.withheld_by;
  return (node.stopped || has_obeyed) && (fallbacks_ == 0 || status_.faulted());
}

bool Leases::await_safe_points(Lock& lock, Deadline deadline) {
  // A resume from another thread ends the wait of a pause.
  return changed_.wait_until(lock, deadline, [&] {
    return std::ranges::all_of(nodes_, [&](const NodeView& node) {
      return node.withheld_by == 0 || is_between_leases(node);
    });
  });
}

Leases::Hold::Hold(Leases& leases, Nodes nodes) : leases_(leases) {
  {
    Lock lock{leases.mutex_};
    if (!leases.changed_.wait_until(lock, deadline_after(leases.options_.pause_timeout),
                                    [&] { return !leases.has_hold_; }))
      throw_still_running(leases.options_);
    leases.status_.throw_if_faulted();
    leases.has_hold_ = true;
  }
  if (nodes == Nodes::none_yet) return;
  try {
    leases.hold_all_nodes();
  } catch (...) {
    leases.end_hold();
    throw;
  }
}

Leases::Hold::~Hold() { leases_.end_hold(); }

void Leases::end_hold() {
  const Lock lock{mutex_};
  for (u32 node = 0; node < nodes_.size(); ++node) release(node);
  has_hold_ = false;
  changed_.notify_all();
}

void Leases::release_nodes() {
  const Lock lock{mutex_};
  for (u32 node = 0; node < nodes_.size(); ++node) release(node);
  changed_.notify_all();
}

void Leases::revise(u32 node) {
  NodeView& view = nodes_[node];
  const Node& now = node_set_[node].node();
  view.most_held = now.links.most_held;
  if (std::exchange(view.revision, now.revision) != now.revision && !view.stopped)
    view.rank->revise(view.place, now);
}

void Leases::release(u32 node) {
  if (!std::exchange(nodes_[node].held, false)) return;
  revise(node);
  order(nodes_[node], LeaseAction::none);
}

void Leases::hold_nodes(const std::function<bool(u32)>& wanted) {
  Lock lock{mutex_};
  for (auto node = static_cast<u32>(nodes_.size()); node-- != 0;) {
    if (wanted(node) && !std::exchange(nodes_[node].held, true))
      order(nodes_[node], LeaseAction::stop);
  }
  if (!await_safe_points(lock, deadline_after(options_.pause_timeout))) {
    for (u32 node = 0; node < nodes_.size(); ++node) {
      if (!is_between_leases(nodes_[node])) release(node);
    }
    throw_still_running(options_);
  }
  status_.throw_if_faulted();
}

void Leases::for_each_node(const std::function<void(u32)>& visit, u32 count) {
  for (u32 node = 0; node < std::min(count, node_set_.size()); ++node) {
    // Only the thread with the Hold changes `held`. A lone node stays held for the next visit.
    const bool was_held = nodes_[node].held;
    if (!was_held) hold_nodes([node](u32 each) { return each == node; });
    visit(node);
    const Lock lock{mutex_};
    if (!was_held && nodes_.size() > 1) {
      release(node);
      changed_.notify_all();
    }
  }
}

void Leases::run_without_handlers(LeaseWork work, u64 words) {
  const Duration length = std::clamp<Duration>(static_cast<double>(words) * time_to_pass_a_word,
                                               shortest_without_handlers, longest_without_handlers);
  Lock lock{mutex_};
  ++orders_;
  for (auto node = static_cast<u32>(nodes_.size()); node-- != 0;) {
    revise(node);
    order(nodes_[node], work == LeaseWork::intake ? LeaseAction::intake : LeaseAction::transit,
          true, length);
    nodes_[node].withheld_by = orders_;
  }
  if (!await_safe_points(lock, deadline_after(options_.pause_timeout)))
    throw_still_running(options_);
  status_.throw_if_faulted();
}

bool Leases::has_run() const {
  const Lock lock{mutex_};
  return has_run_;
}

void Leases::note_work() {
  const Lock lock{mutex_};
  has_run_ = true;
  for (NodeView& node : nodes_) node.report.busy = 1;
  order_all(LeaseAction::wake);
}

void Leases::pause() {
  Lock lock{mutex_};
  if (status_.gate.any(Gate::draining | Gate::closed)) status_.throw_closed();
  status_.gate.set(Gate::paused);
  order_all(LeaseAction::stop);
  if (await_safe_points(lock, deadline_after(options_.pause_timeout)))
    return status_.throw_if_faulted();
  lock.unlock();
  resume();
  throw_still_running(options_);
}

void Leases::resume() {
  const Lock lock{mutex_};
  status_.gate.clear(Gate::paused);
  order_all(LeaseAction::none);
  changed_.notify_all();
}

bool Leases::is_busy() const {
  u64 balance = 0;
  for (const NodeView& node : nodes_) {
    if (node.report.busy != 0) return true;
    balance += node.report.balance;
  }
  return balance != 0;
}

ReportTotals Leases::totals() const {
  ReportTotals totals;
  const std::size_t hosted = hosts_.size() > 1 ? node_set_.size() : node_set_.local().size();
  totals.lane_heads.reserve(hosted);
  u64 balance = 0;
  const Lock lock{mutex_};
  for (const NodeView& node : nodes_) {
    const LeaseReport& report = node.report;
    for (u32 i = 0; i < reason_count; ++i) totals.dead_letters[i] += report.dead_letters[i];
    totals.backlog += report.backlog;
    totals.next_timer = std::min(totals.next_timer, deadline_at(report.next_timer));
    totals.in_transit |= report.in_transit != 0;
    totals.consumed += report.consumed;
    totals.held_words += report.held_words;
    totals.holds_too_much |= node.most_held != 0 && report.held_words > node.most_held;
    balance += report.balance;
    if (totals.lane_heads.size() < hosted)
      totals.lane_heads.push_back(std::to_array(report.lane_heads));
  }
  totals.in_transit |= balance != 0;
  totals.busy = is_busy();
  return totals;
}

bool Leases::wait_idle(Deadline deadline) {
  {
    const Lock lock{mutex_};
    ++idle_waiters_;
    order_all(LeaseAction::hurry);
  }
  // A timer enters unseen, so none may have been due yet.
  const Clock::duration margin = simulator_ != nullptr ? Clock::duration{1} : clock_error;
  const Deadline horizon =
      status_.gate.any(Gate::draining) ? never : status_.event_count.now() + margin;
  const auto stop_waiting = [](Leases* leases) {
    const Lock lock{leases->mutex_};
    if (--leases->idle_waiters_ == 0) leases->order_all(LeaseAction::none);
  };
  const std::unique_ptr<Leases, decltype(stop_waiting)> waiting{this};
  const auto is_idle = [&] {
    if (status_.finished()) return true;
    const ReportTotals now = totals();
    return !now.busy && now.next_timer >= horizon && idle_since(now);
  };
  if (hosts_.size() == 1) return status_.event_count.wait_interruptibly(deadline, is_idle);
  while (!is_idle()) {
    if (Clock::now() >= deadline) return false;
    const u64 seen = status_.event_count.epoch();
    status_.event_count.wait(std::min(deadline, deadline_after(other_hosts_interval)),
                             [&] { return status_.event_count.epoch() != seen; });
  }
  return true;
}

bool Leases::idle_since(const ReportTotals& totals) {
  if (!hosts_.own().activity(totals.lane_heads).is_idle) return false;
  if (hosts_.size() == 1) return true;
  const std::vector<HostActivity> first = hosts_.each<&Host::activity>(totals.lane_heads);
  return std::ranges::all_of(first, &HostActivity::is_idle) &&
         first == hosts_.each<&Host::activity>(totals.lane_heads);
}

void Leases::cancel() {
  status_.gate.set(Gate::closed);
  status_.event_count.notify();
  {
    const Lock lock{mutex_};
    if (cancelled_by_ != 0) return;
    cancelled_by_ = orders_ + 1;
    order_all(LeaseAction::stop, true);
    changed_.notify_all();
  }
  end_if_cancelled();
}

void Leases::end_if_cancelled() {
  status_.gate.try_disconnect([&] {
    const Lock lock{mutex_};
    // A lease from before the cancellation may still fire timers.
    const auto is_done = [&](const NodeView& node) {
      return node.stopped || (node.obeyed >= cancelled_by_ && !node.running);
    };
    if (ending_ || !std::ranges::all_of(nodes_, is_done) || is_busy()) return false;
    ending_ = true;
    order_all(LeaseAction::stop);
    return true;
  });
}

bool Leases::have_all_stopped() const { return std::ranges::all_of(nodes_, &NodeView::stopped); }

bool Leases::wait_stopped(Deadline deadline) {
  if (simulator_ != nullptr)
    return simulator_->wait(deadline, [this] { return have_all_stopped(); });
  Lock lock{mutex_};
  return changed_.wait_until(lock, deadline, [&] { return have_all_stopped(); });
}

std::optional<u64> Leases::progress_of(u32 node) const {
  const Lock lock{mutex_};
  return nodes_[node].running ? std::optional{nodes_[node].reports} : std::nullopt;
}

bool Leases::wait_until_running(const std::stop_token& stop) {
  Lock lock{mutex_};
  started_running_.wait(lock, stop, [&] { return running_ != 0; });
  return !stop.stop_requested();
}

Node Leases::prepare_fallback(Lease& lease) {
  Lock lock{mutex_};
  const NodeView& node = nodes_.front();
  // A Hold that is still waiting for its safe point has changed nothing yet.
  if (!changed_.wait_until(lock, deadline_after(options_.pause_timeout),
                           [&] { return !node.held || !is_between_leases(node); }))
    throw_still_running(options_);
  // The number differs from those of the leases around it, and of other fallback launches.
  lease.number = first_ticket + static_cast<u32>(node.reports) + (1U << 30) +
                 static_cast<u32>(++fallbacks_prepared_ % (1U << 31));
  // The launch thread may be blocked in a launch without having woken the waiters.
  update_running();
  lease.timers_fire = 1;
  lease.report = &node_set_.local().unread_report();
  return node_set_[0].node();
}

bool Leases::admit_fallback(const Node& node) {
  const Lock lock{mutex_};
  const NodeView& view = nodes_.front();
  if (!view.running || is_between_leases(view) || node.revision != view.revision) return false;
  ++fallbacks_;
  return true;
}

void Leases::dismiss_fallback() {
  const Lock lock{mutex_};
  --fallbacks_;
  update_running();
  changed_.notify_all();
}

}  // namespace ringlet::detail
