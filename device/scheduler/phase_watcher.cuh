// Runs a node's waves, which tell when a phase's groups are quiet; see waves.hpp. A warp is the
// watcher on a GPU, and the first shard's thread is on the CPU.
#pragma once

#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <ringlet/detail/node/lease.hpp>

#ifdef __CUDACC_RTC__
#include <ringlet/device/common/warp.cuh>
#endif

namespace ringlet::detail {

/// Each of the watcher's threads has one, and they all make each call together.
class PhaseWatcher {
 public:
  RINGLET_DETAIL_INLINE PhaseWatcher(const Node& node, const Lease& lease)
      : node_(node),
        waves_(*node.queues.waves),
        covered_(waves_.covered),
        cancelling_(lease.cancelling != 0) {}

  /// Starts a wave if a phase waits for one, and ends it if it is complete. Returns whether it did
  /// either.
  RINGLET_DETAIL_INLINE bool step() {
    const bool starts = covered_ == 0;
    if (starts) {
      covered_ = same_for_all(observe(waves_.wanted));
      if (covered_ == 0) return false;
      start();
    }
    if (!is_complete()) return starts;
    RINGLET_DETAIL_ROLLED
    for (; covered_ != 0; covered_ &= covered_ - 1) judge(bit_width(covered_ & (0 - covered_)) - 1);
    return true;
  }

  /// Keeps the wave for the next lease.
  RINGLET_DETAIL_INLINE void save() const {
    if (own() == 0) waves_.covered = covered_;
  }

 private:
#ifdef __CUDACC_RTC__
  static constexpr u32 threads = warp_size;
  RINGLET_DETAIL_INLINE static u32 own() { return thread_in_warp(); }
  RINGLET_DETAIL_INLINE static u64 same_for_all(u64 value) { return from_thread(0, value); }
  RINGLET_DETAIL_INLINE static void meet() { __syncwarp(); }
  RINGLET_DETAIL_INLINE static bool any(bool vote) { return ballot(vote) != 0; }
  RINGLET_DETAIL_INLINE static u32 total(u32 value) {
    return from_thread(threads - 1, inclusive_sum(value, own()));
  }
#else
  static constexpr u32 threads = 1;
  static u32 own() { return 0; }
  static u64 same_for_all(u64 value) { return value; }
  static void meet() {}
  static bool any(bool vote) { return vote; }
  static u32 total(u32 value) { return value; }
#endif

  /// Calls `use(consumer, load(queue))` for this thread's share of the shards and dedicated blocks.
  /// Several loads travel together.
  template <class Load, class Use>
  RINGLET_DETAIL_INLINE void for_each_consumer(Load load, Use use) const {
    constexpr u32 together = 5;
    const u32 count = node_.queues.shards.count + node_.dedicated.opened;
    RINGLET_DETAIL_ROLLED
    for (u32 first = own(); first < count; first += together * threads) {
      decltype(load(0)) loaded[together];
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i)
        loaded[i] = load(first + i * threads < count ? first + i * threads : first);
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i) {
        if (first + i * threads < count)
          use(node_.queues.consumers[first + i * threads], loaded[i]);
      }
    }
  }

  RINGLET_DETAIL_INLINE Progress progress_of(u32 queue) const {
    return Progress::in(observe_word<Scope::node>(node_.queues.consumers[queue].progress));
  }

  RINGLET_DETAIL_INLINE void start() const {
    const Queues& queues = node_.queues;
    for_each_consumer([&](u32 queue) { return progress_of(queue).rounds; },
                      [](ConsumerState& consumer, u64 rounds) { consumer.wave.rounds = rounds; });
    // Every thread has its rounds before any loads a tail.
    fence_in_block();
    meet();
    for_each_consumer(
        [&](u32 queue) {
          const bool is_shard = queue < queues.shards.count;
          return Progress{
              0,
              {observe(queues.tails[queue].tail),
               is_shard ? observe(queues.tails[queues.host_of(queue)].tail) : first_ticket}};
        },
        [](ConsumerState& consumer, Progress tails) {
          consumer.wave.tickets[actor_queue] = tails.tickets[actor_queue];
          consumer.wave.tickets[host_queue] = tails.tickets[host_queue];
        });
  }

  RINGLET_DETAIL_INLINE bool is_complete() const {
    bool lags = false;
    for_each_consumer([&](u32 queue) { return progress_of(queue); },
                      [&](ConsumerState& consumer, Progress progress) {
                        for (u32 source = actor_queue; source <= host_queue; ++source) {
                          // Tickets wrap, so the mark keeps up while other consumers lag.
                          u32& mark = consumer.wave.tickets[source];
                          if (ahead(progress.tickets[source], mark) < 0) {
                            lags = true;
                          } else {
                            mark = progress.tickets[source];
                          }
                        }
                      });
    return !any(lags);
  }

  /// Ends the wait of that cell's phase, unless the wave has found one of its groups busy. A phase
  /// that has been stopped, or whose messages are being cancelled, hears nothing.
  RINGLET_DETAIL_INLINE void judge(u32 cell) const {
    const Header phase{same_for_all(observe(waves_.phases[cell]))};
    const u32 losses = observe(node_.counters->losses);
    const bool waits = !cancelling_ && node_.groups.still_has(phase);
    bool busy = false;
    u32 sum = 0;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; waits && i < max_phase_groups; ++i) {
      const Header group = state_of(node_.groups, phase).groups[i];
      if (group.bits == 0) break;
      if (!node_.groups.still_has(group)) continue;
      const Stamp* stamps = node_.groups.details_of(group).stamps;
      for_each_consumer([&](u32 queue) { return observe(stamps[queue].round); },
                        [&](const ConsumerState& consumer, u64 round) {
                          busy |= round > consumer.wave.rounds;
                          sum += static_cast<u32>(round);
                        });
    }
    if (any(busy)) return;
    sum = total(sum);
    if (own() == 0) {
      // The bit goes first, since whoever takes the cell next sets it.
      if ((fetch_add(waves_.wanted, 0 - (u64{1} << cell)) >> cell & 1) != 0)
        publish(waves_.phases[cell], u64{0});
      if (waits) add_share(node_, {phase.group(), phase.index(), sum, losses});
    }
    meet();
  }

  const Node& node_;
  Waves& waves_;
  u64 covered_;
  bool cancelling_;
};

}  // namespace ringlet::detail
