// A thread for each shard. With no neighbour to make way for, a lease lasts until every thread has
// been idle for its length, until it is stopped, or for a second, so that its report stays fresh.
// A node with links keeps time as a GPU does instead, since all nodes take their leases together.
#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <ringlet/error.hpp>
#include <thread>
#include <utility>

#include "backend/backend.hpp"
#include "backend/cpu/cpu_code.hpp"
#include "backend/cpu/cpu_shard.hpp"
#include "backend/handler_names.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {
namespace {

class CpuBackend final : public LocalBackend {
 public:
  explicit CpuBackend(const NodeRole& role)
      : shards_(role.cpu_threads), linked_(role.linked), spotlights_(shards_) {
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
            .link_blocks = 0,
            .landers = shards_,
            .run_bytes = 1024,
            .largest_message = max_message_bytes,
            .queued_leases = linked_ ? 2U : 1U};
  }

  bool reach(const NodeBackend& other) override { return other.kind() == Backend::cpu; }
  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    return map_host_memory(bytes, purpose);
  }
  void copy(std::span<std::byte> to, const std::byte* from) override {
    std::copy_n(from, to.size(), to.data());
  }
  void zero(std::span<std::byte> memory) override {
    std::fill(memory.begin(), memory.end(), std::byte{0});
  }

  u32 type_number(const ActorType& type) override {
    const std::pair known{type.handle, without_spaces(NamedLayout::of(type.state).name)};
    auto found = std::find(types_.begin(), types_.end(), known);
    if (found == types_.end()) {
      found = types_.insert(found, known);
      handlers_.push_back(handler_for(known));
      names_.add(static_cast<u32>(types_.size() - 1), type);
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
    queued_.emplace_back(node, lease);
    if (working_ == 0) start_next();
  }

  void await(u32 lease_number) override {
    std::unique_lock lock{mutex_};
    left_.wait(lock, [&] { return working_ == 0 || lease_.number != lease_number; });
    if (!failure_.empty()) throw DeviceFault{failure_};
  }

  std::vector<Errand> errands(const Node& /*node*/) override {
    std::vector<Errand> found;
    for (u32 shard = 0; shard < shards_; ++shard) {
      const u64 handled = observe(spotlights_[shard].handled);
      if (const Suspect suspect = suspect_on(shard); suspect.header.bits != 0)
        found.push_back({shard, handled, {names_.of(suspect)}});
    }
    return found;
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

  // These two under the lock, while no thread works.

  void start_next() {
    if (queued_.empty() || !failure_.empty()) return;
    std::tie(node_, lease_) = queued_.front();
    queued_.pop_front();
    over_ = false;
    idle_ = 0;
    working_ = shards_;
    ++launches_;
    launched_.notify_all();
  }

  void write_report() const {
    LeaseReport report{};
    std::copy_n(node_.counters->dead_letters, reason_count, report.dead_letters);
    std::copy_n(node_.counters->lane_heads, max_lanes, report.lane_heads);
    std::copy_n(node_.counters->shortages, shortage_count, report.shortages);
    if (lease_.timers_fire != 0) report.next_timer = node_.timers.earliest(0, 1);
    for (u32 queue = 0; queue < node_.queue_count(); ++queue) {
      report.consumed += node_.consumers[queue].queue.head;
      if (node_.has_work(queue)) report.busy = 1;
    }
    for (u32 number = 0; number < node_.links.count(); ++number)
      report.balance += balance_of(node_, number);
    *lease_.report = report;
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
      if (--working_ != 0) continue;
      write_report();
      start_next();
      left_.notify_one();
    }
  }

  /// An exception is to the CPU what a trap is to a GPU. Returns its description.
  std::string run_guarded(u32 shard) {
    try {
      run_lease(shard);
      return {};
    } catch (const std::exception& error) {
      return fmt::format("a handler threw: {}, in {}", error.what(), names_.of(suspect_on(shard)));
    } catch (...) {
      return "a handler threw, in " + names_.of(suspect_on(shard));
    }
  }

  Suspect suspect_on(u32 shard) const {
    return Suspect::in(observe_word<Scope::node>(spotlights_[shard].suspect));
  }

  bool asked(const u32& through) const { return ahead(observe(through), lease_.number) >= 0; }

  void run_lease(u32 shard) {
    Node node = node_;
    if (linked_) node.links.cpu_strand = shard % node.links.strands;
    CpuShard work{node, lease_, shard, handlers_, spotlights_[shard]};
    const Deadline start = Clock::now();
    const Deadline earliest_stop = start + std::chrono::nanoseconds{min_lease_nanoseconds};
    const auto time_is_up = [&](Deadline now) {
      if (!linked_) return now - start > longest_lease;
      return now - start >= std::chrono::nanoseconds{lease_.nanoseconds} ||
             (now >= earliest_stop && asked(node_.control->hurry));
    };
    u32 steps = 0;
    Deadline idle_since = never;
    bool counted = false;
    do {
      if (work.step()) {
        idle_since = never;
        if (std::exchange(counted, false)) --idle_;
        if (++steps % (linked_ ? 8 : 256) == 0 && time_is_up(Clock::now())) break;
        continue;
      }
      const Deadline now = Clock::now();
      if (linked_ && time_is_up(now)) break;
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
  bool linked_;
  std::vector<Spotlight> spotlights_;
  HandlerNames names_;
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
  std::deque<std::pair<Node, Lease>> queued_;
  u64 launches_ = 0;
  u32 working_ = 0;
  std::string failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace

Memory map_host_memory(std::size_t bytes, std::string_view purpose) {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw OutOfMemory{fmt::format("no host memory for {}: {} bytes", purpose, bytes)};
  }
  return {static_cast<std::byte*>(mapped), [size](std::byte* data) { munmap(data, size); }};
}

std::unique_ptr<LocalBackend> make_cpu_backend(const NodeRole& role) {
  return std::make_unique<CpuBackend>(role);
}

}  // namespace ringlet::detail
