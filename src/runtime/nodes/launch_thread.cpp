#include "runtime/nodes/launch_thread.hpp"

#include <ringlet/error.hpp>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr Duration first_short_lease = std::chrono::microseconds{50};
/// How long before a timer is due the thread wakes, which is enough to start a lease.
constexpr Clock::duration timer_lead = std::chrono::microseconds{300};
constexpr Clock::duration input_poll_interval = std::chrono::microseconds{50};

}  // namespace

LaunchThread::LaunchThread(LocalBackend& backend, const Node& node,
                           std::span<LeaseReport, 2> reports, LeaseTerms terms,
                           LaunchListener& listener, Simulator* simulator)
    : backend_(backend),
      control_(*node.control),
      reports_(reports),
      terms_(terms),
      listener_(listener),
      simulator_(simulator),
      number_(node.links.self),
      place_(node.place()),
      queued_leases_(backend.shape().queued_leases),
      node_(node) {
  std::fill_n(report_.lane_heads, max_lanes, first_ticket);
  if (simulator_ == nullptr) {
    thread_ = std::thread{[this] { run([this](Lock& lock) { loop(lock); }); }};
    return;
  }
  simulator_->add({[this] { return simulate_step(); }, [this] { return timer_alarm(); }});
}

u64 LaunchThread::order(const LaunchOrder& order) {
  const Lock lock{mutex_};
  if (mode_.ending) return obeyed_after(finished_);
  const bool was_withheld = std::exchange(mode_, order.mode).withheld;
  const bool owes = owes_lease_ && mode_.withheld && !was_withheld && state_ == State::active;
  const DueLease due = owes                                   ? DueLease::ordinary
                       : order.action == LeaseAction::intake  ? DueLease::intake
                       : order.action == LeaseAction::transit ? DueLease::transit
                                                              : DueLease::none;
  if (due_ == DueLease::none && due != DueLease::none) {
    due_ = due;
    due_length_ = order.length;
    order_before_due_ = last_order_;
  }
  last_order_ = std::max(last_order_, order.number);
  owes_lease_ |= was_withheld && simulator_ == nullptr;

  take(order.action);
  if (order.action == LeaseAction::hurry || !(mode_.prompt || mode_.cancelling))
    short_lease_ = first_short_lease;
  return obeyed_after(finished_);
}

void LaunchThread::act(LeaseAction action) {
  const Lock lock{mutex_};
  if (!mode_.ending) take(action);
}

void LaunchThread::take(LeaseAction action) {
  if (action == LeaseAction::wake && state_ != State::stopped) {
    state_ = State::active;
    last_activity_ = now();
  } else if (action == LeaseAction::hurry || action == LeaseAction::stop) {
    cut_short(launched_ + (due_ == DueLease::ordinary ? 1 : 0), action == LeaseAction::stop);
  }
  changed_.notify_one();
}

void LaunchThread::revise(const Node& node) {
  const Lock lock{mutex_};
  node_ = node;
}

void LaunchThread::note_input() {
  if (exchange(control_.has_input, 1) != 0) return;
  const Lock lock{mutex_};
  changed_.notify_one();
}

void LaunchThread::set_peers_running(bool running) {
  const Lock lock{mutex_};
  peers_running_ = running;
  changed_.notify_one();
}

void LaunchThread::join() {
  if (!thread_.joinable()) return;
  {
    const Lock lock{mutex_};
    mode_.ending = true;
    cut_short(launched_, true);
    changed_.notify_one();
  }
  thread_.join();
}

std::optional<u32> LaunchThread::awaited_lease() const {
  const Lock lock{mutex_};
  return launched_ == finished_ ? std::nullopt : std::optional{finished_ + 1};
}

void LaunchThread::cut_short(u32 lease_number, bool at_once) {
  const auto raise = [&](u32& through) {
    if (ahead(observe(through), lease_number) < 0) publish(through, lease_number);
  };
  if (at_once) raise(control_.stop);
  raise(control_.hurry);
}

u64 LaunchThread::obeyed_after(u32 finished) const {
  if (finished != launched_) return order_before_lease_[(finished + 1) % 2];
  return due_ != DueLease::none ? order_before_due_ : last_order_;
}

Deadline LaunchThread::timer_alarm() const {
  Deadline due = deadline_at(report_.next_timer);
  if (due == never || mode_.cancelling || state_ == State::stopped) return never;
  // Timers are on the first rank's clock.
  due -= std::chrono::nanoseconds{static_cast<std::int64_t>(node_.clock.offset)};
  // A drain needs one lease without timers, whose report then says that none will fire.
  if (!mode_.timers_fire) return {};
  return simulator_ != nullptr ? due : due - timer_lead;
}

template <class Work>
void LaunchThread::run(Work work) {
  Lock lock{mutex_};
  try {
    work(lock);
    if (state_ != State::stopped) return;
  } catch (const std::exception& error) {
    if (!lock.owns_lock()) lock.lock();
    mode_.ending = true;
    send_news(lock, told_obeyed_, error.what());
    settle(lock);
    state_ = State::stopped;
  }
  running_ = false;
  send_news(lock, last_order_);
}

void LaunchThread::loop(Lock& lock) {
  while (state_ != State::stopped) {
    if (advance(lock)) continue;
    Deadline alarm = state_ == State::parked ? timer_alarm() : never;
    if (state_ == State::parked && peers_running_)
      alarm = std::min(alarm, now() + input_poll_interval);
    changed_.wait_until(lock, alarm);
  }
}

bool LaunchThread::simulate_step() {
  if (state_ == State::stopped) return false;
  bool worked = true;
  run([&](Lock& lock) {
    worked = advance(lock);
    if (launched_ == finished_) return;
    collect(lock);
    // Work without end must not stop the clock, or no timer would fire and no wait time out.
    if (report_.busy != 0) simulator_->pass(steps_per_simulated_lease * simulated_step);
  });
  return worked;
}

bool LaunchThread::may_launch() const {
  const bool holds_too_much = node_.holds() && report_.held_words > node_.links.most_held;
  const bool wanted =
      due_ != DueLease::none || (state_ == State::active && !mode_.withheld && !holds_too_much);
  return wanted && !mode_.ending && launched_ - finished_ < queued_leases_;
}

bool LaunchThread::advance(Lock& lock) {
  if (may_launch()) {
    launch(lock);
  } else if (launched_ != finished_) {
    collect(lock);
  } else if (mode_.ending) {
    state_ = State::stopped;
  } else if (state_ == State::idle) {
    park(lock);
  } else if (state_ == State::parked && (has_input() || now() >= timer_alarm())) {
    state_ = State::active;
  } else if (std::exchange(running_, false) || told_obeyed_ != last_order_) {
    send_news(lock, last_order_);
  } else {
    return false;
  }
  return true;
}

void LaunchThread::launch(Lock& lock) {
  const DueLease due = std::exchange(due_, DueLease::none);
  Node node = node_;
  node.work = due == DueLease::intake    ? LeaseWork::intake
              : due == DueLease::transit ? LeaseWork::transit
                                         : LeaseWork::all;
  Duration length = terms_.length;
  if (!node.runs_handlers()) {
    length = due_length_;
  } else if (mode_.prompt || mode_.cancelling) {
    length = std::min(std::max(short_lease_, first_short_lease), length);
    short_lease_ = 2 * length;
  }
  Lease lease{};
  lease.number = ++launched_;
  lease.cancelling = mode_.cancelling ? 1 : 0;
  lease.timers_fire = mode_.timers_fire && !mode_.cancelling && node.runs_handlers() ? 1 : 0;
  lease.nanoseconds = static_cast<u64>(length.count());
  lease.report = &reports_[lease.number % 2];
  if (simulator_ != nullptr)
    lease.simulated_time = static_cast<u64>(now().time_since_epoch().count());
  order_before_lease_[lease.number % 2] = due != DueLease::none ? order_before_due_ : last_order_;
  owes_lease_ = false;
  exchange(control_.has_input, 0);

  // The lease is counted before the lanes are listed, so a lane that it misses will stop it.
  lock.unlock();
  if (!node.is_transit()) listener_.list_lanes(place_, lease);
  backend_.launch(node, lease);
  lock.lock();
  // The news wakes the host's waiters, which would have delayed the launch.
  if (!std::exchange(running_, true)) send_news(lock, told_obeyed_);
}

void LaunchThread::collect(Lock& lock) {
  const u32 number = finished_ + 1;
  lock.unlock();
  backend_.await(number);
  const LeaseReport& report = reports_[number % 2];
  const bool lanes_empty = listener_.lanes_are_empty(place_, report);
  lock.lock();
  // This keeps the requests current: one that fell 2^31 leases behind would look new again.
  cut_short(number, true);

  const Deadline time = now();
  const bool pending = report.busy != 0 || !lanes_empty;
  if (pending || report.consumed != report_.consumed) last_activity_ = time;
  report_ = report;
  report_is_new_ = true;
  const bool wanted = pending || time >= timer_alarm() ||
                      (!mode_.cancelling && time - last_activity_ < terms_.park_after);
  state_ = wanted ? State::active : State::idle;

  // The lease counts as ended only once its report is with the listener.
  const u64 obeyed = obeyed_after(number);
  if (obeyed != told_obeyed_ || mode_.prompt || mode_.cancelling || report_.causes.any() ||
      node_.holds() || time - last_news_ >= terms_.news_interval) {
    last_news_ = time;
    send_news(lock, obeyed);
  }
  finished_ = number;
  // An order that came meanwhile took this lease for unfinished, and waits for news.
  if (obeyed_after(number) != told_obeyed_) send_news(lock, obeyed_after(number));
}

void LaunchThread::park(Lock& lock) {
  // Set the state first, since a sender may wake this thread as soon as the gate is parked.
  state_ = State::parked;
  lock.unlock();
  const bool parked = listener_.try_park(place_, report_);
  lock.lock();
  if (!parked) state_ = State::active;
}

void LaunchThread::settle(Lock& lock) {
  cut_short(launched_, true);
  while (finished_ != launched_) {
    lock.unlock();
    try {
      backend_.await(finished_ + 1);
    } catch (const Error&) {
      // The first failure has been reported.
    }
    lock.lock();
    ++finished_;
  }
}

void LaunchThread::send_news(Lock& lock, u64 obeyed, std::string failure) {
  told_obeyed_ = obeyed;
  NodeNews news{number_, obeyed, running_, state_ == State::stopped, {}, std::move(failure)};
  if (std::exchange(report_is_new_, false)) news.report = report_;
  lock.unlock();
  listener_.receive(news);
  lock.lock();
}

}  // namespace ringlet::detail
