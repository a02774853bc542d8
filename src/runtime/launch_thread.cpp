#include "runtime/launch_thread.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

constexpr Duration first_short_lease = std::chrono::microseconds{50};
/// How long before a timer is due this thread wakes, which is enough to start a lease.
constexpr Clock::duration timer_lead = std::chrono::microseconds{300};
/// An upper bound on how far the node's clock is ahead of the host's.
constexpr Clock::duration clock_error = std::chrono::microseconds{50};

Deadline next_timer(const LeaseReport& report) {
  constexpr auto latest = static_cast<u64>(never.time_since_epoch().count());
  return Deadline{std::chrono::nanoseconds{std::min(report.next_timer, latest)}};
}

[[noreturn]] void throw_still_running(const Options& options) {
  throw Timeout{fmt::format("a handler was still running after Options::pause_timeout, {} s",
                            seconds(options.pause_timeout))};
}

}  // namespace

LaunchThread::LaunchThread(NodeSet& node_set, Status& status, Lanes& lanes,
                           EgressRings& egress_rings, ProgressThread& progress_thread,
                           DeadLetterLog& dead_letters)
    : node_set_(node_set),
      status_(status),
      lanes_(lanes),
      egress_rings_(egress_rings),
      progress_thread_(progress_thread),
      dead_letters_(dead_letters),
      options_(status.options),
      simulator_(status.event_count.simulator()) {
  std::fill_n(report_.lane_heads, max_lanes, first_ticket);
  status_.gate.connect(*this);
  if (simulator_ == nullptr) {
    thread_ = std::thread{[this] { run([this](Lock& lock) { loop(lock); }); }};
    return;
  }
  simulator_->add({[this] { return simulate_step(); }, [this] { return timer_alarm(); }});
}

LaunchThread::~LaunchThread() {
  cancel();
  if (thread_.joinable()) thread_.join();
}

void LaunchThread::wake() {
  const Lock lock{mutex_};
  has_run_ = true;
  if (state_ == State::parked || state_ == State::idle) state_ = State::active;
  last_activity_ = now();
  changed_.notify_all();
}

u32 LaunchThread::cut_leases_short() {
  const Lock lock{mutex_};
  stop_leases();
  return launched_;
}

void LaunchThread::stop_leases() { node_set_.cut_short(launched_, true); }

template <class Work>
void LaunchThread::run(Work work) {
  Lock lock{mutex_};
  try {
    work(lock);
    if (state_ != State::stopping) return;
    lock.unlock();
  } catch (const std::exception& error) {
    if (lock.owns_lock()) lock.unlock();
    log().error("the backend failed: {}", error.what());
    status_.finish(std::make_exception_ptr(DeviceFault{
        fmt::format("the backend failed, and messages may be lost: {}", error.what())}));
    status_.gate.disconnect();
    node_set_.settle();
  }
  status_.event_count.set_node_running(false);
  lock.lock();
  state_ = State::stopped;
  changed_.notify_all();
}

void LaunchThread::loop(Lock& lock) {
  while (state_ != State::stopping) {
    if (advance(lock)) continue;
    status_.event_count.set_node_running(fallbacks_ != 0);
    changed_.wait_until(lock, state_ == State::active ? never : timer_alarm());
  }
}

bool LaunchThread::simulate_step() {
  if (stopped()) return false;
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

bool LaunchThread::advance(Lock& lock) {
  if (failure_) std::rethrow_exception(failure_);
  if (state_ == State::active && !withheld() && launched_ - finished_ < node_set_.queued_leases()) {
    launch(lock);
  } else if (launched_ != finished_) {
    collect(lock);
  } else if (state_ == State::idle || (state_ == State::parked && cancelling_)) {
    park(lock);
  } else if (state_ == State::parked && now() >= timer_alarm()) {
    state_ = State::active;
  } else {
    return false;
  }
  return true;
}

Deadline LaunchThread::timer_alarm() const {
  const Deadline due = next_timer(report_);
  if (due == never || cancelling_) return never;
  // A drain needs one lease without timers, whose report then says that none will fire.
  if (status_.gate.any(Gate::draining)) return {};
  return simulator_ != nullptr ? due : due - timer_lead;
}

void LaunchThread::launch(Lock& lock) {
  Duration length = options_.lease;
  if (idle_waiters_ != 0 || cancelling_) {
    length = std::min(short_lease_, length);
    short_lease_ = 2 * length;
  }
  Lease lease{};
  lease.number = ++launched_;
  lease.cancelling = cancelling_ ? 1 : 0;
  lease.timers_fire = cancelling_ || status_.gate.any(Gate::draining) ? 0 : 1;
  lease.nanoseconds = static_cast<u64>(length.count());
  if (simulator_ != nullptr) lease.simulated_time = clock_reading(status_.event_count);
  if (std::exchange(hold_, HoldState::free) == HoldState::lease_owed) changed_.notify_all();

  const bool may_block = fallbacks_prepared_ != 0;
  // The lease is counted before the lanes are listed, so a lane that it misses will stop it.
  lock.unlock();
  lanes_.fill(lease);
  // A launch may block behind a waiting stream, and StreamWaits must then be polling to notice. But
  // waking the waiters delays the launch, so that comes afterwards unless a stream has ever waited.
  if (may_block) status_.event_count.set_node_running(true);
  node_set_.launch(lease);
  status_.event_count.set_node_running(true);
  lease_launched_.notify_all();
  lock.lock();
}

void LaunchThread::collect(Lock& lock) {
  const u32 number = finished_ + 1;
  lock.unlock();
  const LeaseReport report = node_set_.await(number);
  // If a shutdown has given up waiting for this thread, the progress thread has ended.
  if (status_.finished()) egress_rings_.drain_all(true);
  dead_letters_.add(number, report);
  const bool lanes_empty = lanes_.consumed_by(report);
  lock.lock();

  const Deadline time = now();
  const bool pending = report.busy != 0 || !lanes_empty;
  if (pending || report.consumed != report_.consumed) last_activity_ = time;
  report_ = report;
  status_.pending_columns.words_left = report.column_words;
  const bool wanted = pending || time >= timer_alarm() ||
                      (!cancelling_ && time - last_activity_ < options_.park_after);
  state_ = wanted ? State::active : State::idle;
  finished_ = number;
  changed_.notify_all();
  if (idle_waiters_ != 0) status_.event_count.notify();
}

void LaunchThread::park(Lock& lock) {
  const bool for_good = cancelling_;
  const LeaseReport report = report_;
  // Set the state first, since a sender may wake this thread as soon as the gate is parked.
  state_ = State::parked;
  lock.unlock();
  const bool parked = status_.gate.try_park(for_good, [&] { return lanes_.consumed_by(report); });
  lock.lock();
  if (!parked) {
    state_ = State::active;
  } else if (for_good) {
    state_ = State::stopping;
  }
}

bool LaunchThread::admits_hold() const {
  if (hold_ == HoldState::lease_owed) return state_ != State::active || withheld();
  return hold_ == HoldState::free;
}

bool LaunchThread::await_safe_point(Lock& lock, Deadline deadline) {
  stop_leases();
  // A resume from another thread ends the wait of a pause.
  return changed_.wait_until(lock, deadline, [&] { return between_leases() || !withheld(); });
}

LaunchThread::Hold::Hold(LaunchThread& launch_thread) : launch_thread_(launch_thread) {
  const Deadline deadline = deadline_after(launch_thread.options_.pause_timeout);
  Lock lock{launch_thread.mutex_};
  if (!launch_thread.changed_.wait_until(lock, deadline,
                                         [&] { return launch_thread.admits_hold(); }))
    throw_still_running(launch_thread.options_);
  const HoldState earlier = std::exchange(launch_thread.hold_, HoldState::held);
  try {
    if (!launch_thread.await_safe_point(lock, deadline))
      throw_still_running(launch_thread.options_);
    launch_thread.status_.throw_if_faulted();
  } catch (...) {
    launch_thread.hold_ = earlier;
    launch_thread.changed_.notify_all();
    throw;
  }
}

LaunchThread::Hold::~Hold() {
  const Lock lock{launch_thread_.mutex_};
  launch_thread_.hold_ =
      launch_thread_.simulator_ == nullptr ? HoldState::lease_owed : HoldState::free;
  launch_thread_.changed_.notify_all();
}

void LaunchThread::pause() {
  Lock lock{mutex_};
  if (status_.gate.any(Gate::draining | Gate::closed)) status_.throw_closed();
  status_.gate.set(Gate::paused);
  changed_.notify_all();
  if (await_safe_point(lock, deadline_after(options_.pause_timeout))) {
    return status_.throw_if_faulted();
  }
  status_.gate.clear(Gate::paused);
  changed_.notify_all();
  throw_still_running(options_);
}

void LaunchThread::resume() {
  const Lock lock{mutex_};
  status_.gate.clear(Gate::paused);
  changed_.notify_all();
}

bool LaunchThread::wait_idle(Deadline deadline) {
  {
    const Lock lock{mutex_};
    ++idle_waiters_;
    short_lease_ = first_short_lease;
    node_set_.cut_short(launched_, false);
  }
  // Any report will do, even with a later lease running: if the node had nothing then and nothing
  // has entered since, it has nothing now. A timer enters unseen, so none may have been due yet.
  const Clock::duration margin = simulator_ != nullptr ? Clock::duration{1} : clock_error;
  const Deadline horizon = status_.gate.any(Gate::draining) ? never : now() + margin;
  const bool idle = status_.event_count.wait(deadline, [&] {
    if (status_.finished()) return true;
    const LeaseReport report = last_report();
    return report.busy == 0 && next_timer(report) >= horizon && idle_since(report);
  });
  const Lock lock{mutex_};
  --idle_waiters_;
  return idle;
}

// Work moves from the nodes to egress rings and reply cells, from there to jobs, and from jobs to
// lanes or other jobs. Looking in that order, and then seeing that no job began meanwhile, misses
// none. tests/spin/idleness.pml checks this.
bool LaunchThread::idle_since(const LeaseReport& report) {
  if (!lanes_.consumed_by(report)) return false;
  const u64 done = status_.jobs_settled();
  if (status_.jobs_queued() != done) return false;
  progress_thread_.collect(true);
  return lanes_.consumed_by(report) && status_.jobs_queued() == done;
}

void LaunchThread::cancel() {
  status_.gate.set(Gate::closed);
  status_.event_count.notify();
  const Lock lock{mutex_};
  if (std::exchange(cancelling_, true)) return;
  short_lease_ = first_short_lease;
  stop_leases();
  changed_.notify_all();
}

bool LaunchThread::wait_stopped(Deadline deadline) {
  if (simulator_ != nullptr) return simulator_->wait(deadline, [this] { return stopped(); });
  Lock lock{mutex_};
  return changed_.wait_until(lock, deadline, [&] { return stopped(); });
}

bool LaunchThread::has_run() const {
  const Lock lock{mutex_};
  return has_run_;
}

void LaunchThread::note_work() {
  wake();
  const Lock lock{mutex_};
  report_.busy = 1;
}

void LaunchThread::fail(std::exception_ptr error) {
  const Lock lock{mutex_};
  failure_ = std::move(error);
  changed_.notify_all();
}

std::optional<u32> LaunchThread::awaited_lease() const {
  const Lock lock{mutex_};
  return launched_ == finished_ ? std::nullopt : std::optional{finished_ + 1};
}

std::optional<u32> LaunchThread::wait_for_lease(const std::stop_token& stop) {
  Lock lock{mutex_};
  lease_launched_.wait(lock, stop, [&] { return launched_ != finished_; });
  return stop.stop_requested() ? std::nullopt : std::optional{finished_ + 1};
}

Node LaunchThread::prepare_fallback(Lease& lease) {
  Lock lock{mutex_};
  // A Hold that is still waiting for its safe point has changed nothing yet.
  if (!changed_.wait_until(lock, deadline_after(options_.pause_timeout),
                           [&] { return !held() || !between_leases(); })) {
    throw_still_running(options_);
  }
  // The number differs from those of the leases around it, and of other fallback launches.
  lease.number = launched_ + (1U << 30) + static_cast<u32>(++fallbacks_prepared_ % (1U << 31));
  // The launch thread may be blocked in a launch without having woken the waiters.
  if (launched_ != finished_) status_.event_count.set_node_running(true);
  lease.timers_fire = 1;
  lease.report = &node_set_.local().unread_report();
  return node_set_[gateway].node();
}

bool LaunchThread::admit_fallback(const Node& node) {
  const Lock lock{mutex_};
  if (launched_ == finished_ || node.revision != node_set_[gateway].node().revision) return false;
  ++fallbacks_;
  return true;
}

void LaunchThread::dismiss_fallback() {
  const Lock lock{mutex_};
  --fallbacks_;
  changed_.notify_all();
}

LeaseReport LaunchThread::last_report() const {
  const Lock lock{mutex_};
  return report_;
}

}  // namespace ringlet::detail
