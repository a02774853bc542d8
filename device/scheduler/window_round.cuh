// A round in which a shard's block works on a timeline's window; see windows.hpp. GPU only.
//
// The block lists up to one due wakeup for each thread, and each thread then runs that actor. The
// window stays staged for further rounds. A round that finds nothing due comes after all of the
// window's sends, so it arrives at the barrier.
#pragma once

#include <ringlet/device/scheduler/chains.cuh>
#include <ringlet/device/scheduler/runner.cuh>

namespace ringlet::detail {

/// Every thread of the block has a WindowRound.
/// They all make each call together.
class WindowRound {
 public:
  /// A barrier must follow.
  RINGLET_DETAIL_OUT_OF_LINE static void run(const Node& node, const Lease& lease) {
    if (!WindowRound{node, lease}.start()) return;
    WindowRound{node, lease}.list_due();
    __syncthreads();
    if (dynamic_shared_memory().shard.listed == 0) return WindowRound{node, lease}.arrive();
    WindowRound{node, lease}.run_listed();
    __syncthreads();
    WindowRound{node, lease}.yield_if_due();
  }

 private:
  /// After this many rounds, the window goes to the back of the queue, so that the shard files the
  /// events that have come and handles other messages.
  static constexpr u32 rounds_in_a_row = 4;

  /// What the block shares. It lies in the memory of a batch's plan.
  struct Shared {
    NextStep next;
    Arrival arrival;
    TimelineState* timeline;
    u64 inverted_next;  ///< Over the wakeups that are not listed.
    bool has_arrived;
    u32 wakeups[block_threads];
    /// A hash set of the buckets that have a running actor. An empty cell is zero.
    alignas(16) u32 buckets[2 * block_threads];
  };
  static_assert(sizeof(Shared) <= sizeof(PlanMemory<block_threads>));

  RINGLET_DETAIL_INLINE WindowRound(const Node& node, const Lease& lease)
      : runner_(node, lease),
        node_(node),
        batch_(runner_.batch()),
        state_(runner_.memory().shard),
        shared_(reinterpret_cast<Shared&>(runner_.memory().plan)),
        thread_(runner_.thread),
        own_(thread_ % warp_size) {}

  RINGLET_DETAIL_INLINE Window window() const {
    const Header staged = state_.input.staged.header;
    return read_as<Window>(message_of(staged, batch_.scratch.body(staged)));
  }
  RINGLET_DETAIL_INLINE Wakeups wakeups() const {
    return {shared_.timeline->wakeups, batch_.queue};
  }

  RINGLET_DETAIL_INLINE static u64 greatest_in_warp(u64 value) {
    RINGLET_DETAIL_UNROLL
    for (u32 distance = 1; distance < warp_size; distance *= 2) {
      const u64 other = __shfl_xor_sync(whole_warp, value, static_cast<int>(distance));
      value = other > value ? other : value;
    }
    return value;
  }

  /// Returns false if that is all there is to do.
  RINGLET_DETAIL_INLINE bool start() {
    Window own = window();
    TimelineState* timeline =
        runner_.lease.cancelling == 0 ? find_timeline(node_.groups, own.timeline) : nullptr;
    if (thread_ == 0) {
      batch_.open(short_words);
      batch_.window = {own.start, own.end};
      state_.listed = 0;
      state_.may_stop = 1;
      shared_.timeline = timeline;
      shared_.inverted_next = 0;
      runner_.start_slice();
    }
    if (thread_ == block_threads - 1) state_.input.tidy(node_, batch_);
    fill<sizeof shared_.buckets>(shared_.buckets, 0, thread_);
    __syncthreads();
    if (timeline != nullptr && own.step != Window::Step::open) return true;
    own.step = Window::Step::run;
    if (timeline != nullptr && thread_ < node_.queues.shards.count)
      post_window(node_, thread_, own);
    if (thread_ == 0) unstage();
    return false;
  }

  RINGLET_DETAIL_INLINE void unstage() {
    state_.input.staged = {};
    batch_.credit += batch_.scratch.words();
  }

  RINGLET_DETAIL_INLINE void list_due() {
    const Wakeups all = wakeups();
    const u32 pages = all.pages();
    const u64 due = ~batch_.window.end;
    u64 rest = 0;
    RINGLET_DETAIL_ROLLED
    for (u32 first = thread_ / warp_size; first < pages; first += block_threads) {
      const u32 page = first + own_ * block_warps;
      const u64 inverted = page < pages ? observe(all.inverted_page_tick(page)) : 0;
      if (inverted <= due && inverted > rest) rest = inverted;
      RINGLET_DETAIL_ROLLED
      for (u32 left = ballot(inverted > due); left != 0; left &= left - 1) {
        if (ballot(load_in_block(state_.listed) >= block_threads) != 0) return;
        const u64 unlisted = list_page(all, from_thread(past_lowest(left) - 1, page), due);
        if (unlisted > rest) rest = unlisted;
      }
    }
    rest = greatest_in_warp(rest);
    if (own_ == 0 && rest != 0) raise_in_block(shared_.inverted_next, rest);
  }

  /// The warp lists a page's due wakeups, as far as there is room. It gives the page the tick of
  /// the others, and returns that.
  RINGLET_DETAIL_INLINE u64 list_page(const Wakeups& all, u32 page, u64 due) {
    constexpr u32 rows = page_wakeups / warp_size;
    const u32 first = page * page_wakeups + own_;
    const u64* ticks = &all.inverted_tick(first);
    u64 inverted[rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < rows; ++row)
      inverted[row] = observe(ticks[std::size_t{row} * warp_size]);
    u32 count = 0;
    RINGLET_DETAIL_UNROLL
    for (const u64 each : inverted) count += count_bits(ballot(each > due));
    u32 place = fetch_add_for_warp(0, own_, state_.listed, count);
    u64 rest = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < rows; ++row) {
      const u32 peers = ballot(inverted[row] > due);
      const u32 own_place = place + rank_in(peers);
      if (inverted[row] > due && own_place < block_threads) {
        shared_.wakeups[own_place] = first + row * warp_size;
      } else if (inverted[row] > rest) {
        rest = inverted[row];
      }
      place += count_bits(peers);
    }
    rest = greatest_in_warp(rest);
    if (own_ == 0) publish(all.inverted_page_tick(page), rest);
    return rest;
  }

  RINGLET_DETAIL_INLINE void run_listed() {
    // A warp's threads wait for each other's branches and loads, so few actors go to many warps.
    const u32 listed = min(state_.listed, block_threads);
    const u32 each = (listed + block_warps - 1) / block_warps;
    const u32 place = thread_ / warp_size * each + own_;
    batch_.own_bounds() = {};
    u32 events = own_ < each && place < listed ? run_actor(shared_.wakeups[place]) : 0;
    __syncwarp();
    runner_.show({});
    const TickBounds bounds = batch_.own_bounds();
    const u64 inverted_sent = greatest_in_warp(bounds.inverted_sent);
    const u64 past_last = greatest_in_warp(bounds.past_last);
    events = inclusive_sum(events, own_);
    if (own_ != warp_size - 1 || past_last == 0) return;
    WindowTally& tally = shared_.timeline->shard_tallies[batch_.queue];
    raise_to(tally.inverted_next, inverted_sent);
    raise_to(tally.past_last, past_last);
    add(tally.events, u64{events});
  }

  /// Keyed actors change their bucket as they end, so only one of a bucket runs in each round.
  RINGLET_DETAIL_INLINE bool claim_bucket(Header actor) const {
    constexpr u32 cells = sizeof shared_.buckets / sizeof(u32);
    const u32 hash = actor_hash(node_.groups[actor.group()], actor) | 1;
    RINGLET_DETAIL_ROLLED
    for (u32 cell = __umulhi(hash, cells);; cell = (cell + 1) % cells) {
      const u32 found = atomicCAS(&shared_.buckets[cell], 0, hash);
      if (found == 0 || found == hash) return found == 0;
    }
  }

  /// Returns the number of events that it has handled.
  RINGLET_DETAIL_INLINE u32 run_actor(u32 wakeup) const {
    const Header actor = wakeups().actor(wakeup);
    const u32 slot = wakeups().slot(wakeup);
    if (actor.bits == 0) return wakeups().give(wakeup), 0;
    if (actor.pooled() && !claim_bucket(actor))
      return wakeups().lower(wakeup, batch_.window.start), 0;
    const GroupEntry group = node_.groups.entry_of(actor);
    const Target target{group.type, {group.states, slot}, group.extent(), false, true};
    return runner_
        .enter_watched({{0, Mode::unpaid}, signal_to(actor, Signal::run_events), target},
                       SingleThread{})
        .count;
  }

  RINGLET_DETAIL_INLINE void yield_if_due() {
    if (thread_ != 0) return;
    if (++state_.input.staged.served < rounds_in_a_row && !batch_.is_late()) return;
    post_window(node_, batch_.queue, window());
    unstage();
  }

  RINGLET_DETAIL_INLINE void arrive() {
    TimelineState& timeline = *shared_.timeline;
    if (thread_ == 0) {
      Window own = window();
      shared_.next = {};
      shared_.has_arrived = has_filed_hosts_events(node_.queues, state_.input, own);
      if (shared_.has_arrived) {
        const Windows windows{timeline, own.timeline};
        shared_.arrival = arrival_of(node_, timeline, batch_.queue, own, shared_.inverted_next);
        if (windows.arrive(shared_.arrival)) shared_.next = windows.conclude(own.number);
      } else {
        post_window(node_, batch_.queue, own);
      }
      unstage();
    }
    __syncthreads();
    for (u32 peer = thread_; node_.linked() && peer < node_.links.nodes; peer += block_threads) {
      if (shared_.has_arrived && peer != node_.self())
        send_arrival(node_, peer, batch_.queue, shared_.arrival);
    }
    if (shared_.next.opens() && thread_ < node_.queues.shards.count)
      post_window(node_, thread_, shared_.next.window);
    if (thread_ == block_threads - 1) shared_.next.send_report(node_, timeline);
  }

  const Runner runner_;
  const Node& node_;
  Batch& batch_;
  ShardState& state_;
  Shared& shared_;
  u32 thread_;
  u32 own_;  ///< In the warp.
};

}  // namespace ringlet::detail
