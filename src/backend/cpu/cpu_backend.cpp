// A thread for each shard. With no neighbour to make way for, a lease lasts until every thread has
// been idle for its length, until it is stopped, or for a second, so that its report stays fresh.
#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <ringlet/error.hpp>
#include <thread>
#include <utility>

#include "backend/backend.hpp"
#include "backend/cpu/cpu_code.hpp"
#include "backend/cpu/cpu_shard.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {
namespace {

Memory map_zeroed(std::size_t bytes, std::string_view purpose) {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw OutOfMemory{fmt::format("no host memory for {}: {} bytes", purpose, bytes)};
  }
  return {static_cast<std::byte*>(mapped), [size](std::byte* data) { munmap(data, size); }};
}

u32 default_threads() {
  cpu_set_t usable;
  const int cores = sched_getaffinity(0, sizeof usable, &usable) == 0
                        ? CPU_COUNT(&usable)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return static_cast<u32>(std::max(cores - 1, 1));
}

class CpuBackend final : public NodeBackend {
 public:
  explicit CpuBackend(const Options& options)
      : shards_(options.cpu_threads != 0 ? options.cpu_threads : default_threads()) {
    for (u32 shard = 0; shard < shards_; ++shard) {
      threads_.emplace_back([this, shard](const std::stop_token& stop) { serve(shard, stop); });
    }
  }

  Backend kind() const override { return Backend::cpu; }
  std::string name() const override {
    return fmt::format("{} CPU thread{}", shards_, shards_ == 1 ? "" : "s");
  }

  NodeShape shape() const override {
    return {.shards = shards_,
            .seats = 0,
            .workers = shards_,
            .lanes = common_lanes,
            .blocks = 0,
            .intake_blocks = 0,
            .run_bytes = 1024,
            .largest_message = max_message_bytes,
            .queued_leases = 1};
  }

  Allocator host_allocator() const override { return map_zeroed; }
  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    return map_zeroed(bytes, purpose);
  }
  void copy(std::span<std::byte> to, const std::byte* from) override {
    std::copy_n(from, to.size(), to.data());
  }
  void check_reachable(std::span<const std::byte> /*memory*/) override {}

  u32 type_number(const ActorType& type) override {
    const std::pair known{type.handle, without_spaces(NamedLayout::of(type.state).name)};
    auto found = std::find(types_.begin(), types_.end(), known);
    if (found == types_.end()) {
      found = types_.insert(found, known);
      handlers_.push_back(handler_for(known));
    }
    return static_cast<u32>(found - types_.begin());
  }

  std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                   const std::stop_token& stop) override {
    return compile_for_cpu(options, stop);
  }

  void install(NewCode& code) override {
    for (auto& [key, handler] : static_cast<CpuCode&>(code).handlers)
      std::swap(reloaded_[key], handler);
    for (std::size_t i = 0; i < types_.size(); ++i) handlers_[i] = handler_for(types_[i]);
  }

  void launch(const Node& node, const Lease& lease) override {
    const std::lock_guard lock{mutex_};
    node_ = node;
    lease_ = lease;
    over_ = false;
    idle_ = 0;
    working_ = shards_;
    ++launches_;
    launched_.notify_all();
  }

  void await(u32 /*lease_number*/) override {
    std::unique_lock lock{mutex_};
    left_.wait(lock, [&] { return working_ == 0; });
    if (!failure_.empty()) throw DeviceFault{failure_};
    LeaseReport report{};
    std::copy_n(node_.counters->dead_letters, reason_count, report.dead_letters);
    std::copy_n(node_.counters->lane_heads, max_lanes, report.lane_heads);
    std::copy_n(node_.counters->shortages, shortage_count, report.shortages);
    if (lease_.timers_fire != 0) report.next_timer = node_.timers.earliest(0, 1);
    for (u32 queue = 0; queue < node_.queue_count(); ++queue) {
      report.consumed += node_.consumers[queue].queue.head;
      if (node_.has_work(queue)) report.busy = 1;
    }
    *lease_.report = report;
  }

 private:
  static constexpr Duration spinning_time = std::chrono::microseconds{20};
  static constexpr Duration yielding_time = std::chrono::milliseconds{1};
  static constexpr Duration longest_lease = std::chrono::seconds{1};
  static constexpr Duration nap = std::chrono::microseconds{50};

  /// The program's own handler, and the type's `ActorInterface::key`.
  using KnownType = std::pair<CpuHandler, std::string>;

  CpuHandler handler_for(const KnownType& type) const {
    const auto found = reloaded_.find(type.second);
    return found != reloaded_.end() ? found->second.handle : type.first;
  }

  void serve(u32 shard, const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    for (u64 seen = 0; launched_.wait(lock, stop, [&] { return launches_ != seen; });) {
      seen = launches_;
      lock.unlock();
      const std::string failure = run_guarded(shard);
      over_ = true;
      lock.lock();
      if (failure_.empty()) failure_ = failure;
      if (--working_ == 0) left_.notify_one();
    }
  }

  /// An exception is to the CPU what a trap is to a GPU. Returns its description.
  std::string run_guarded(u32 shard) {
    try {
      run_lease(shard);
      return {};
    } catch (const std::exception& error) {
      return fmt::format("a handler threw: {}", error.what());
    } catch (...) {
      return "a handler threw";
    }
  }

  bool asked(const u32& through) const { return ahead(observe(through), lease_.number) >= 0; }

  void run_lease(u32 shard) {
    CpuShard work{node_, lease_, shard, handlers_};
    const Deadline start = Clock::now();
    const Deadline earliest_stop = start + std::chrono::nanoseconds{min_lease_nanoseconds};
    u32 steps = 0;
    Deadline idle_since = never;
    bool counted = false;
    do {
      if (work.step()) {
        idle_since = never;
        if (std::exchange(counted, false)) --idle_;
        if (++steps % 256 == 0 && Clock::now() - start > longest_lease) break;
        continue;
      }
      const Deadline now = Clock::now();
      idle_since = std::min(idle_since, now);
      const Duration idle = now - idle_since;
      if (idle < spinning_time) continue;
      work.rest();
      // Ending too early is harmless: the report, not this count, says whether the node is idle.
      if (!counted &&
          (idle >= std::chrono::nanoseconds{lease_.nanoseconds} || asked(node_.control->hurry))) {
        counted = true;
        if (++idle_ == shards_) break;
      }
      idle < yielding_time ? std::this_thread::yield() : std::this_thread::sleep_for(nap);
    } while (!over_.load(std::memory_order_relaxed) &&
             !(asked(node_.control->stop) && Clock::now() >= earliest_stop));
    work.leave();
  }

  u32 shards_;
  std::vector<KnownType> types_;
  std::vector<CpuHandler> handlers_;  ///< For each of those.
  std::map<std::string, LoadedHandler> reloaded_;
  Node node_{};
  Lease lease_{};
  alignas(64) std::atomic<bool> over_ = false;
  alignas(64) std::atomic<u32> idle_ = 0;

  std::mutex mutex_;
  std::condition_variable_any launched_;
  std::condition_variable left_;
  u64 launches_ = 0;
  u32 working_ = 0;
  std::string failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<NodeBackend> make_cpu_backend(const Options& options) {
  return std::make_unique<CpuBackend>(options);
}

}  // namespace ringlet::detail
