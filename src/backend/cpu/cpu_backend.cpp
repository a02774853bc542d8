// The CPU backend: one thread for each shard, which runs a CpuShard for the length of each lease.
//
// The launch thread queues leases with `launch`, and waits for them with `await`. The shard threads
// sleep between leases, and all start each lease together. The first thread to leave a lease makes
// the others leave too. The last one writes the report, starts the next queued lease and wakes the
// launch thread. `mutex_` guards these hand-overs, and `node_` and `lease_` change only while no
// thread is in a lease.
//
// Unlike a kernel, these threads block no other work, so a lone node's lease need not be short. It
// lasts until every thread has been idle for the lease's length, until it is stopped, or for a
// second, which keeps its report fresh. A node with links keeps to the lease's length as a GPU
// does, since its channels' allowances are renewed only between leases. An idle thread spins, then
// yields, and then sleeps.
//
// The races:
// - A thread counts itself idle just as another sends it a message, and the lease ends early. That
//   is harmless: the report is written after all have left, and it says whether the node is idle.
// - Handlers fail on several threads at once. The first failure is kept, no further lease starts,
//   and `await` throws it.
#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <ringlet/error.hpp>
#include <thread>
#include <utility>

#include "backend/cpu/cpu_node.hpp"
#include "backend/cpu/handler_faults.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {
namespace {

class CpuBackend final : public CpuNode {
 public:
  explicit CpuBackend(const NodeRole& role) : CpuNode(role.cpu_threads, role.linked) {
    for (u32 shard = 0; shard < shards(); ++shard) {
      threads_.emplace_back([this, shard](const std::stop_token& stop) { serve(shard, stop); });
    }
  }

  std::string name() const override {
    return fmt::format("{} CPU thread{}", shards(), shards() == 1 ? "" : "s");
  }

  void launch(const Node& node, const Lease& lease) override {
    const std::lock_guard lock{mutex_};
    queued_.emplace_back(node, lease);
    if (working_ == 0) start_next();
  }

  void await(u32 lease_number) override {
    std::unique_lock lock{mutex_};
    lease_ended_.wait(lock, [&] { return working_ == 0 || lease_.number != lease_number; });
    if (!failure_.empty()) throw DeviceFault{failure_};
  }

 private:
  static constexpr u32 messages_per_step = batch_slots;
  static constexpr Duration spinning_time = std::chrono::microseconds{20};
  static constexpr Duration yielding_time = std::chrono::milliseconds{1};
  static constexpr Duration longest_lease = std::chrono::seconds{1};
  static constexpr Duration nap = std::chrono::microseconds{50};

  /// Starts the next queued lease, if any. Call it under the lock, while no thread is in a lease.
  void start_next() {
    if (queued_.empty() || !failure_.empty()) return;
    std::tie(node_, lease_) = queued_.front();
    queued_.pop_front();
    lease_over_ = false;
    idle_ = 0;
    working_ = shards();
    ++launches_;
    launched_.notify_all();
  }

  void serve(u32 shard, const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    for (u64 seen = 0; launched_.wait(lock, stop, [&] { return launches_ != seen; });) {
      seen = launches_;
      lock.unlock();
      const std::string failure = run_guarded(shard);
      lease_over_ = true;
      lock.lock();
      if (failure_.empty()) failure_ = failure;
      if (--working_ != 0) continue;
      write_report(node_, lease_);
      start_next();
      lease_ended_.notify_one();
    }
  }

  /// Runs the lease, and returns a description of what a handler threw, or an empty string.
  std::string run_guarded(u32 shard) {
    try {
      run_lease(shard);
      return {};
    } catch (...) {
      return describe_throw(shard);
    }
  }

  /// Whether a request in LeaseControl, which holds the last lease that it applies to, covers this
  /// lease.
  bool asked(const u32& through) const { return ahead(observe(through), lease_.number) >= 0; }

  void run_lease(u32 shard) {
    Node node = node_;
    if (linked()) node.links.cpu_channel = shard % node.links.actor_channels();
    const std::unique_ptr<CpuShard> work = enter(node, lease_, shard);
    const Deadline start = Clock::now();
    const Deadline earliest_stop = start + std::chrono::nanoseconds{min_lease_nanoseconds};
    const auto time_is_up = [&](Deadline now) {
      // A turnover ends only between leases.
      if (!linked() && !node.queues.are_filling() && !work->awaits_turnover())
        return now - start > longest_lease;
      return now - start >= std::chrono::nanoseconds{lease_.nanoseconds} ||
             (now >= earliest_stop && asked(node_.control->hurry));
    };
    u32 steps = 0;
    Deadline idle_since = never;
    bool counted = false;
    do {
      if (with_faults_thrown(work->batch(), [&] { return work->step(messages_per_step); })) {
        idle_since = never;
        if (std::exchange(counted, false)) --idle_;
        if ((linked() || ++steps % 64 == 0) && time_is_up(Clock::now())) break;
        continue;
      }
      const Deadline now = Clock::now();
      if (linked() && time_is_up(now)) break;
      idle_since = std::min(idle_since, now);
      const Duration idle = now - idle_since;
      if (idle < spinning_time) continue;
      work->go_idle();
      // Ending too early is harmless: the report, not this count, says whether the node is idle.
      if (!counted &&
          (idle >= std::chrono::nanoseconds{lease_.nanoseconds} || asked(node_.control->hurry))) {
        counted = true;
        if (++idle_ == shards()) break;
      }
      idle < yielding_time ? std::this_thread::yield() : std::this_thread::sleep_for(nap);
    } while (!lease_over_.load(std::memory_order_relaxed) &&
             !(asked(node_.control->stop) && Clock::now() >= earliest_stop));
    work->leave();
  }

  Node node_{};
  Lease lease_{};
  alignas(64) std::atomic<bool> lease_over_ = false;
  alignas(64) std::atomic<u32> idle_ = 0;

  std::mutex mutex_;
  std::condition_variable_any launched_;
  std::condition_variable lease_ended_;
  std::deque<std::pair<Node, Lease>> queued_;
  u64 launches_ = 0;
  u32 working_ = 0;
  std::string failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<LocalBackend> make_cpu_backend(const NodeRole& role) {
  return std::make_unique<CpuBackend>(role);
}

}  // namespace ringlet::detail
