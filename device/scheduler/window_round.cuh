// A round in which a shard's block works on a timeline's window; see windows.hpp. GPU only.
//
// The block files its calendar's events. It then lists some due wakeups and runs those actors,
// again and again. The shard may arrive at the barrier only after all of the window's sends. So
// whenever the outbox has any, the round ends, and the window stays staged for the next one.
#pragma once

#include <ringlet/device/scheduler/calendar_drain.cuh>
#include <ringlet/device/scheduler/chains.cuh>
#include <ringlet/device/scheduler/runner.cuh>

namespace ringlet::detail {

/// Every thread of the block has a WindowRound.
/// They all make each call together.
class WindowRound {
 public:
  /// A barrier must follow. It is inlined, since each register that the block would have to save
  /// pushes the actors' data out of L1.
  RINGLET_DETAIL_INLINE static void run(const Node& node, const Lease& lease) {
    const auto round = [&] { return WindowRound{node, lease}; };
    const ShardState& state = dynamic_shared_memory().shard;
    if (from_thread(0, state.input.staged.served) != has_run) {
      if (!round().start()) return;
      round().drain_calendar();
      Next next = Next::list;
      RINGLET_DETAIL_ROLLED
      while (next == Next::list) {
        round().list_due();
        __syncthreads();
        RINGLET_DETAIL_ROLLED
        while (round().run_some()) {
        }
        next = round().end_list();
      }
      if (next == Next::end_round) return;
    }
    round().arrive();
  }

 private:
  /// After this many rounds, the window goes to the back of the queue, so that the shard files the
  /// events that have come and handles other messages.
  static constexpr u32 rounds_in_a_row = 4;
  /// Replaces the count of those rounds in `StagedMessage::served`, once no actor is due.
  static constexpr u32 has_run = rounds_in_a_row + 1;

  static constexpr u32 most_listed = 3 * block_threads;

  enum class Next : u32 { list, arrive, end_round };

  /// What the block shares. It lies in the memory of a batch's plan.
  struct Shared {
    NextStep next;
    Arrival arrival;
    bool may_run;
    bool has_arrived;
    Next after_list;
    u32 wakeups[most_listed];
    u32 events[block_threads];  ///< How many each thread has handled.
    /// A hash set of the buckets that have a listed actor. An empty cell is zero.
    alignas(16) u32 buckets[4 * block_threads];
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

  RINGLET_DETAIL_INLINE static Window window() {
    const BlockMemory& memory = dynamic_shared_memory();
    const Header staged = memory.shard.input.staged.header;
    return read_as<Window>(message_of(staged, memory.batch.scratch.body(staged)));
  }
  RINGLET_DETAIL_INLINE static void unstage() {
    BlockMemory& memory = dynamic_shared_memory();
    memory.shard.input.staged = {};
    memory.batch.credit += words_for(token_bytes + sizeof(Window));
  }
  RINGLET_DETAIL_INLINE Wakeups wakeups() const { return {batch_.window.wakeups, batch_.queue}; }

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
    if (thread_ == 0) {
      Window own = window();
      TimelineState* timeline =
          runner_.lease.cancelling == 0 ? find_timeline(node_.groups, own.timeline) : nullptr;
      if (timeline != nullptr) batch_.window = opened(*timeline, batch_.queue, own);
      shared_.may_run = timeline != nullptr && own.step != Window::Step::open;
      shared_.next.window = {};
      if (timeline != nullptr && own.step == Window::Step::open) {
        own.step = Window::Step::run;
        shared_.next.window = own;
      }
      batch_.open(short_words);
      state_.listed = state_.taken = 0;
      state_.may_stop = 1;
      runner_.start_slice();
    }
    if (thread_ == block_threads - 1) state_.input.tidy(node_, batch_);
    __syncthreads();
    if (ballot(shared_.may_run) != 0) return true;
    open_next();
    if (thread_ == 0) unstage();
    return false;
  }

  RINGLET_DETAIL_INLINE void open_next() const {
    if (shared_.next.opens() && thread_ < node_.queues.shards.count)
      post_window(node_, thread_, shared_.next.window);
  }

  RINGLET_DETAIL_INLINE void drain_calendar() const {
    const u32 word = block_threads - 1 - thread_;
    if (ballot(word < ShardCalendar::words && batch_.window.end != 0) != 0) {
      const u64 inverted =
          greatest_in_warp(~batch_.window.calendars.earliest_in(batch_.queue, word));
      if (own_ == 0 && inverted != 0) raise_to(batch_.window.tally->inverted_next, inverted);
    }
    CalendarDrain{batch_, thread_}.run();
  }

  RINGLET_DETAIL_INLINE void list_due() {
    fill<sizeof shared_.buckets>(shared_.buckets, 0, thread_);
    batch_.own_bounds() = {};
    shared_.events[thread_] = 0;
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
        const u64 unlisted = ballot(load_in_block(state_.listed) >= most_listed) == 0
                                 ? list_page(all, from_thread(past_lowest(left) - 1, page), due)
                                 : ~u64{0};
        if (unlisted > due) return store_in_block(batch_.window.has_more, 1U);
        if (unlisted > rest) rest = unlisted;
      }
    }
    rest = greatest_in_warp(rest);
    if (own_ == 0 && rest != 0) raise_to(batch_.window.tally->inverted_next, rest);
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
      if (inverted[row] > due && own_place < most_listed) {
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

  /// The warp takes some of the listed actors and runs them. Returns false if there were none.
  RINGLET_DETAIL_INLINE bool run_some() {
    // A warp's threads wait for each other's branches and loads, so few actors go to many warps.
    const u32 listed = min(state_.listed, most_listed);
    const u32 each = min((listed + block_warps - 1) / block_warps, warp_size);
    const u32 place = fetch_add_for_warp(0, own_, state_.taken, each) + own_;
    const bool runs = own_ < each && place < listed;
    if (ballot(runs) == 0) return false;
    if (runs) {
      const u32 events = run_actor(shared_.wakeups[place]);
      // The call has kept no register.
      reinterpret_cast<Shared&>(dynamic_shared_memory().plan).events[threadIdx.x] += events;
    }
    return true;
  }

  /// Keyed actors change their bucket as they end, so only one of a bucket runs from each list.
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
    if (actor.pooled() && !claim_bucket(actor)) {
      wakeups().lower(wakeup, batch_.window.start);
      store_in_block(batch_.window.has_more, 1U);
      return 0;
    }
    const GroupEntry group = node_.groups.entry_of(actor);
    return runner_.run_events(actor,
                              {group.type, {group.states, slot}, group.extent(), false, true});
  }

  RINGLET_DETAIL_INLINE Next end_list() {
    runner_.show({});
    const TickBounds bounds = batch_.own_bounds();
    const u64 inverted_next = greatest_in_warp(bounds.inverted_next);
    const u64 past_last = greatest_in_warp(bounds.past_last);
    const u32 events = inclusive_sum(shared_.events[thread_], own_);
    if (own_ == warp_size - 1 && (inverted_next | past_last) != 0) {
      WindowTally& tally = *batch_.window.tally;
      raise_to(tally.inverted_next, inverted_next);
      raise_to(tally.past_last, past_last);
      add(tally.events, u64{events});
    }
    __syncthreads();
    if (thread_ == 0) shared_.after_list = choose_next();
    __syncthreads();
    return Next{from_thread(0, static_cast<u32>(shared_.after_list))};
  }

  /// One thread calls it.
  RINGLET_DETAIL_INLINE Next choose_next() {
    const bool has_sends = batch_.reserved != short_words || batch_.spilled != 0;
    u32& rounds = state_.input.staged.served;
    if (batch_.window.has_more == 0) {
      rounds = has_run;
      return has_sends ? Next::end_round : Next::arrive;
    }
    if (batch_.is_late() || (has_sends && ++rounds == rounds_in_a_row)) {
      post_window(node_, batch_.queue, window());
      unstage();
      return Next::end_round;
    }
    state_.listed = state_.taken = batch_.window.has_more = 0;
    return has_sends ? Next::end_round : Next::list;
  }

  RINGLET_DETAIL_INLINE void arrive() {
    // Every thread must have read the staged message first.
    __syncthreads();
    if (thread_ == 0) {
      batch_.open(short_words);
      state_.may_stop = 1;
      shared_.next = {};
      shared_.has_arrived = runner_.lease.cancelling == 0 && try_to_arrive(node_);
      unstage();
    }
    __syncthreads();
    if (ballot(shared_.has_arrived) == 0) return;
    open_next();
    const bool reports = thread_ == block_threads - 1 && shared_.next.has_report;
    if (reports || (node_.linked() && thread_ < node_.links.nodes)) tell_others(node_);
  }

  /// One thread calls it.
  RINGLET_DETAIL_OUT_OF_LINE static bool try_to_arrive(const Node& node) {
    BlockMemory& memory = dynamic_shared_memory();
    auto& shared = reinterpret_cast<Shared&>(memory.plan);
    Window own = window();
    TimelineState* timeline = memory.batch.window.timeline =
        find_timeline(node.groups, own.timeline);
    if (timeline == nullptr) return false;
    if (!has_filed_hosts_events(node.queues, memory.shard.input, own))
      return post_window(node, memory.batch.queue, own), false;
    const Windows windows{*timeline, own.timeline};
    shared.arrival = arrival_of(node, *timeline, memory.batch.queue, own);
    if (windows.arrive(shared.arrival)) shared.next = windows.conclude(own.number);
    return true;
  }

  /// Sends the arrival to the other nodes, and any report to the host.
  RINGLET_DETAIL_OUT_OF_LINE static void tell_others(const Node& node) {
    const BlockMemory& memory = dynamic_shared_memory();
    const auto& shared = reinterpret_cast<const Shared&>(memory.plan);
    for (u32 peer = threadIdx.x; node.linked() && peer < node.links.nodes; peer += block_threads) {
      if (peer != node.self()) send_arrival(node, peer, memory.batch.queue, shared.arrival);
    }
    if (threadIdx.x == block_threads - 1)
      shared.next.send_report(node, *memory.batch.window.timeline);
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
