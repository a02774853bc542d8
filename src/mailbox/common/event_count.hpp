// How host threads wait for a condition: an event count, combined with polling.
//
// A host thread that makes a condition true calls `notify`, which advances the epoch. A waiter
// reads the epoch, tests its condition, and sleeps only while the epoch is unchanged. A node can
// only store to memory, and so wakes nobody. A waiter therefore spins briefly, and then polls
// between naps for as long as a node runs. While none runs, it sleeps until it is notified.
//
// Any thread may wait or notify, and the launch threads say whether a node runs. The races:
// - A notification comes between the waiter's test and its sleep. The epoch has then changed, so
//   the waiter does not sleep.
// - `notify` skips the lock if it sees no sleeper. It advances the epoch before it reads the count
//   of sleepers, and a sleeper does the reverse, so one of them sees the other.
// - A node starts just after a waiter saw none running. That change is a notification too.
//
// In a simulation, a wait runs the Simulator instead.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

#include "mailbox/common/interruption.hpp"
#include "mailbox/common/simulator.hpp"

namespace ringlet::detail {

class EventCount {
 public:
  explicit EventCount(bool simulated) {
    if (simulated) simulator_.emplace();
  }

  /// Null unless the system is a simulation.
  Simulator* simulator() { return simulator_ ? &*simulator_ : nullptr; }

  // The deadlines that `wait` takes are on this clock, which is simulated in a simulation.
  Deadline now() const { return simulator_ ? simulator_->now() : Clock::now(); }
  Deadline after(Duration timeout) const {
    return deadline_after(timeout, [this] { return now(); });
  }

  /// A host thread calls it after any change that a waiter may be waiting for.
  void notify() {
    epoch_.fetch_add(1);
    // Either this sees the sleeper, or the sleeper sees the new epoch.
    if (sleepers_.load() == 0) return;
    const std::lock_guard lock{mutex_};
    wake_.notify_all();
  }

  void set_node_running(bool running) {
    if (node_running_.exchange(running) != running) notify();
  }

  /// The epoch changes with each notification.
  std::uint64_t epoch() const { return epoch_.load(); }
  bool node_running() const { return node_running_.load(); }

  /// Returns whether `ready()` came true before the deadline. The more threads wait, the longer
  /// their naps, so that together they take little CPU time. A waiter that others depend on passes
  /// `prompt`, which keeps its naps short.
  template <class Ready>
  bool wait(Deadline deadline, Ready ready, bool prompt = false) {
    if (ready()) return true;
    if (simulator_) return simulator_->wait(deadline, std::ref(ready));
    const Deadline start = Clock::now();
    if (spin(start, std::min(deadline, start + yielding_time), ready)) return true;
    for (Deadline now = Clock::now(); now < deadline; now = Clock::now()) {
      const std::uint64_t seen = epoch_.load();
      const bool polling = node_running_.load();
      if (ready()) return true;
      const Clock::duration longest = longest_nap * (prompt ? 1 : 1 + sleepers_.load() / few);
      sleep(seen,
            polling ? std::min(deadline, now + std::min((now - start) / 8, longest)) : deadline);
    }
    return ready();
  }

  /// Does what `wait` does, but may throw Cancelled; see InterruptionScope.
  template <class Ready>
  bool wait_interruptibly(Deadline deadline, Ready ready) {
    return InterruptionScope::wait(deadline,
                                   [&](Deadline end) { return wait(end, std::ref(ready)); });
  }

  /// Does only the spinning part of a wait, for a caller that has its own way to sleep. Only a few
  /// threads at a time spin for long.
  template <class Ready>
  bool spin_briefly(Deadline deadline, Ready ready) {
    const Deadline start = Clock::now();
    const bool crowded = spinners_.fetch_add(1) >= few;
    const bool came =
        spin(start, std::min(deadline, start + (crowded ? busy_time : yielding_time)), ready);
    spinners_.fetch_sub(1);
    return came;
  }

 private:
  static constexpr Clock::duration busy_time = std::chrono::microseconds{15};
  /// This is longer than a parked node takes to answer, since having to wake the asker too would
  /// add half to that time.
  static constexpr Clock::duration yielding_time = std::chrono::microseconds{400};
  static constexpr Clock::duration longest_nap = std::chrono::microseconds{250};

  static constexpr int few = 4;

  template <class Ready>
  static bool spin(Deadline start, Deadline end, Ready& ready) {
    for (Deadline now = start; now < end; now = Clock::now()) {
      const bool busy = now - start < busy_time;
      if (!busy) std::this_thread::yield();
      for (int i = 0; i < (busy ? 32 : 1); ++i) {
        if (ready()) return true;
      }
    }
    return false;
  }

  void sleep(std::uint64_t seen, Deadline until) {
    std::unique_lock lock{mutex_};
    sleepers_.fetch_add(1);
    wake_.wait_until(lock, until, [&] { return epoch_.load() != seen; });
    sleepers_.fetch_sub(1);
  }

  std::optional<Simulator> simulator_;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<int> spinners_ = 0;
  std::atomic<bool> node_running_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
};

/// Gives the time in the form in which a node's clock gives it.
inline std::uint64_t clock_reading(const EventCount& event_count) {
  return static_cast<std::uint64_t>(event_count.now().time_since_epoch().count());
}

}  // namespace ringlet::detail
