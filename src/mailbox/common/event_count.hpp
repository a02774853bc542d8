#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>

#include "mailbox/common/simulator.hpp"

namespace ringlet::detail {

/// How host threads wait. A node only stores to memory and can wake nobody, so while one runs a
/// waiter spins briefly and then polls between naps. While none runs, it sleeps until notified.
class EventCount {
 public:
  explicit EventCount(bool simulated) {
    if (simulated) simulator_.emplace();
  }

  /// Null unless the system is a simulation.
  Simulator* simulator() { return simulator_ ? &*simulator_ : nullptr; }

  // The clock of the deadlines that `wait` takes.
  Deadline now() const { return simulator_ ? simulator_->now() : Clock::now(); }
  Deadline after(Duration timeout) const {
    return deadline_after(timeout, [this] { return now(); });
  }

  /// Call it after making true, from the host, anything that a waiter may be waiting for.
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

  /// It changes with each notification.
  std::uint64_t epoch() const { return epoch_.load(); }
  bool node_running() const { return node_running_.load(); }

  /// Whether `ready()` came true before the deadline. The more threads wait, the longer their naps,
  /// so that together they take little time. One that others depend on is `prompt`.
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

  /// The start of a wait alone, for a caller that has another way to be woken. Only a few threads
  /// at a time spin for long.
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
  /// Longer than a parked node takes to answer, since waking the asker too would add half to that.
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

/// As a node's `now` gives it.
inline std::uint64_t clock_reading(const EventCount& event_count) {
  return static_cast<std::uint64_t>(event_count.now().time_since_epoch().count());
}

}  // namespace ringlet::detail
