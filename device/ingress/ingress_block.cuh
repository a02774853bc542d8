// An ingress block moves messages from up to eight of the host's lanes into the shards' host
// queues, and into the host channels to other ranks' nodes. GPU only.
//
// The first warp polls the lanes, and passes on a few short messages as soon as their lap bits show
// them. The whole block takes anything more (batch_reader.cuh). Between such backlogs, seven other
// warps poll the doorbell of the lane that last had a lone ask (doorbell.cuh).
//
// The race: the first warp and several pollers may see the same ask. Each takes the block's lock
// and checks that the ask is still at the lane's head, so exactly one of them passes it on.
#pragma once

#include <ringlet/device/ingress/batch_reader.cuh>
#include <ringlet/device/ingress/column_reader.cuh>
#include <ringlet/device/ingress/doorbell_poller.cuh>

namespace ringlet::detail {

class IngressBlock {
 public:
  RINGLET_DETAIL_INLINE IngressBlock(const Node& node, const Lease& lease, IngressState& state)
      : node_(node), lease_(lease), state_(state) {}

  RINGLET_DETAIL_INLINE void run() {
    const u32 thread = threadIdx.x;
    if (thread < lanes_per_ingress_block) resume(thread);
    if (thread == 0) state_.asker = state_.recall = 0;
    u32 polled = 0;  // The lane whose doorbell is polled, plus one; zero for none.
    for (bool stop = false; !stop;) {
      __syncthreads();
      if (const u32 warp = warp_in_block(); warp == 0) {
        poll(polled);
      } else if (polled != 0 && is_poller(warp)) {
        poll_doorbell(polled - 1);
      }
      __syncthreads();
      stop = state_.stop != 0;
      polled = state_.asker;
      const u64 column_lanes = state_.column_lanes;
      if (thread == 0) state_.recall = 0;
      for (u32 lanes = state_.backlogged; lanes != 0; lanes &= lanes - 1) {
        const u32 lane = past_lowest(lanes) - 1;
        // A lane's ColumnSignal stays at its head while the job is copied, so there is nothing to
        // read.
        if ((column_lanes >> index_of(lane) & 1) != 0) continue;
        BatchReader{rules_of(lane),    lease_, state_, ring_of(lane), state_.heads[lane],
                    state_.tails[lane]}
            .take();
      }
      if (column_lanes != 0) ColumnReader::take_turn(node_, column_lanes);
    }
    __syncthreads();
    if (thread < lanes_per_ingress_block) save(thread);
  }

 private:
  static constexpr u32 poll_width = warp_size / lanes_per_ingress_block;
  static constexpr u32 least_idle_width = 2;
  static constexpr u32 most_paid_ahead = 256;

  // Neighbouring lanes go to different ingress blocks, so the first senders get a block each.
  RINGLET_DETAIL_INLINE u32 index_of(u32 lane) const {
    return lane * node_.ingress_blocks + blockIdx.x;
  }
  RINGLET_DETAIL_INLINE RingBuffer ring_of(u32 lane) const { return lease_.lane(index_of(lane)); }
  RINGLET_DETAIL_INLINE RingRules rules_of(u32 lane) const {
    return RingRules::of_lane(node_, index_of(lane), state_.flows[lane]);
  }
  RINGLET_DETAIL_INLINE i32 backlog(u32 lane) const {
    return ahead(state_.tails[lane], state_.heads[lane]);
  }

  RINGLET_DETAIL_INLINE void resume(u32 lane) {
    state_.heads[lane] = state_.tails[lane] = node_.counters->lane_heads[index_of(lane)];
    state_.flows[lane] = node_.counters->lane_flows[index_of(lane)];
  }

  RINGLET_DETAIL_INLINE void save(u32 lane) const {
    state_.flows[lane].release(node_.queues);
    node_.counters->lane_heads[index_of(lane)] = state_.heads[lane];
    node_.counters->lane_flows[index_of(lane)] = state_.flows[lane];
  }

  /// The first warp's loop. It returns when a lane has a backlog, the pollers should watch another
  /// lane, a ColumnJob needs the block, or the lease is over. It holds the lock except while it
  /// waits.
  RINGLET_DETAIL_INLINE void poll(u32 polled) {
    const u32 thread = thread_in_block();
    const u32 lane = thread / poll_width;
    const RingBuffer ring = ring_of(lane);
    const StopFlag& flags = node_.stop_flags[blockIdx.x];
    lock(state_.lock);
    u32 backlogged = ballot(thread < lanes_per_ingress_block && backlog(thread) > 0);
    u32 asker = polled;
    bool stop = false;
    bool has_columns = false;
    do {
      if (thread % poll_width == 0 && ring.cursors != nullptr) top_up(lane);
      __syncwarp();
      bool watched = ring.cursors != nullptr && backlog(lane) <= 0;
      unlock(state_.lock);
      u32 head = 0;
      Word word{};
      bool filled = false;
      // A lane that last had a burst will likely have another, whose length only its tail tells.
      const bool watches_tail = watched && idle_width_ == poll_width && thread % poll_width == 0;
      u32 tail = 0;
      do {
        const u32 stopped_lease = observe(flags.lease);
        const u64 column_lanes = observe(flags.column_lanes);
        head = *static_cast<volatile u32*>(&state_.heads[lane]);
        if (watched) word = ring.peek(head + thread % poll_width);
        if (watches_tail) tail = observe<Scope::system>(ring.cursors->tail);
        filled = watched && ring.holds(head + thread % poll_width, word);
        stop = ballot(stopped_lease == lease_.number) != 0;
        has_columns = ballot(column_lanes != 0) != 0;
        // A narrower read returns sooner, so the warp reads no more of an idle lane than the lane
        // last had.
        watched = watched && thread % poll_width < idle_width_;
      } while (ballot(filled) == 0 && backlogged == 0 && !stop && !has_columns);
      lock(state_.lock);
      const bool has_burst = watches_tail && ahead(tail, state_.heads[lane]) > i32{poll_width};
      if (const u32 bursts = ballot(has_burst)) {
        if (has_burst) state_.tails[lane] = tail;
        filled = filled && (bursts >> lane * poll_width & 1) == 0;
        __syncwarp();
        backlogged = ballot(thread < lanes_per_ingress_block && backlog(thread) > 0);
      }
      // A poller may have been quicker.
      const u32 arrived = ballot(filled && head == state_.heads[lane]);
      if (arrived == 0) continue;

      if (const u32 starts = arrived & ballot(thread % poll_width == 0 &&
                                              RingRules::needs_splitting(node_, header_of(word)));
          starts != 0 && take_broadcast((past_lowest(starts) - 1) / poll_width))
        continue;
      const bool left = take_few(lane, ring, word, arrived);
      const u32 given = count_bits(arrived >> lane * poll_width & ((1U << poll_width) - 1));
      if (given != 0) idle_width_ = given > least_idle_width ? given : least_idle_width;
      // The lanes that gave an ask of 1 to `doorbell_words` words.
      const u32 asks = ballot(given - 1 < doorbell_words && thread % poll_width == 0 &&
                              header_of(word).form() == Form::ask);
      if (asks != 0 && asker == 0) asker = (past_lowest(asks) - 1) / poll_width + 1;
      // The tail may be behind the head, since lap bits show words sooner.
      if (left && thread % poll_width == 0) state_.tails[lane] = ring.tail();
      __syncwarp();
      backlogged = ballot(thread < lanes_per_ingress_block && backlog(thread) > 0);
    } while (backlogged == 0 && !stop && !has_columns && asker == polled);
    if (thread == 0) {
      state_.backlogged = backlogged;
      state_.stop = stop ? 1 : 0;
      state_.column_lanes = has_columns ? observe(flags.column_lanes) : 0;
      state_.asker = backlogged == 0 && !has_columns ? asker : 0;
      atomicExch(&state_.recall, 1);
    }
    unlock(state_.lock);
  }

  /// A poller's loop. If it cannot take an ask, the first warp finds that ask in the lane.
  RINGLET_DETAIL_INLINE void poll_doorbell(u32 lane) {
    const RingBuffer ring = ring_of(lane);
    IngressState& state = *BlockPointer<IngressState>::pinned(state_);
    for (u32 seen = read_shared(state.heads[lane]) - 1; read_shared(state.recall) == 0;) {
      const DoorbellAsk ask = read_doorbell(ring);
      if (ask.words == 0 || ask.position == seen) continue;
      // The table is read while the lock is taken.
      const Spread spread = read_table(node_.groups[ask.head.group()].spread);
      if (!try_lock(state.lock)) continue;
      seen = ask.position;
      const u32 queue =
          node_.linked()
              ? rules_of(lane).route(Word{ask.head.bits, 0}).queue
              : node_.queues.for_host(node_.queues.shards.owner(spread, ask.head.index()));
      RingFlow& flow = state.flows[lane];
      if (ballot((ask.position == state.heads[lane]) & flow.allows(ask.words)) != 0) {
        const u32 end = put(queue, ask);
        __syncwarp();
        if (thread_in_warp() == 0) {
          pass(lane, ring, ask.words);
          flow.note_sent(node_.queues, queue, end);
          top_up(lane);
        }
      }
      unlock(state.lock);
    }
  }

  /// Writes an ask to a queue, and returns the ticket past its last. Every thread reads the queue's
  /// newest pages, so that only the ticket has to be shuffled.
  RINGLET_DETAIL_INLINE u32 put(u32 number, const DoorbellAsk& ask) const {
    const u32 thread = thread_in_warp();
    const QueueWriter queue = node_.queues.writer(number);
    const Word newest = observe_word<Scope::node>(queue.queue.newest);
    const u32 ticket = fetch_add_once(thread, queue.queue.tail, ask.words);
    Claim claim = queue.claim_from(from_thread(0, ticket), newest);
    __builtin_assume(ask.words <= doorbell_words);
    if (ballot(!queue.is_plain(claim, ask.words)) == 0) [[likely]] {
      publish_word_if(thread < ask.words,
                      node_.queues.arena.slot(claim.page, claim.ticket + thread),
                      with_lap(ask.word, claim.page.lap()));
    } else {
      if (thread == 0) claim = queue.settled(claim, ask.words);
      claim.page = {from_thread(0, claim.page.bits)};
      if (thread < ask.words) queue.write(claim.page, claim.ticket + thread, ask.word);
    }
    return claim.ticket + ask.words;
  }

  /// Moves the lane's head. One thread calls it, once the words are in the queues.
  RINGLET_DETAIL_INLINE void pass(u32 lane, const RingBuffer& ring, u32 words) {
    state_.flows[lane].take(words);
    const u32 head = state_.heads[lane] + words;
    state_.tails[lane] = head;
    write_shared(state_.heads[lane], head);
    ring.publish_head(head);
  }

  /// Pays ahead for the lane, so that a lone message does not wait for that.
  RINGLET_DETAIL_INLINE void top_up(u32 lane) {
    if (state_.flows[lane].allows(poll_width)) return;
    rules_of(lane).afford(1, min(node_.queues.lane_allowance(), most_paid_ahead));
  }

  /// The warp splits the broadcast at that lane's head. Returns false if it must wait.
  RINGLET_DETAIL_INLINE bool take_broadcast(u32 lane) {
    const u32 head = state_.heads[lane];
    const u32 words = MessageTaker::take(rules_of(lane), ring_of(lane), head);
    if (words != 0 && thread_in_warp() == 0) {
      state_.tails[lane] = head + words;
      write_shared(state_.heads[lane], head + words);
      ring_of(lane).publish_head(head + words);
    }
    __syncwarp();
    return words != 0;
  }

  /// Each set of `poll_width` threads has read one lane, and passes on that lane's whole messages.
  /// Returns whether the lane may hold more, which the whole block must take.
  RINGLET_DETAIL_INLINE bool take_few(u32 lane, const RingBuffer& ring, Word word, u32 votes) {
    constexpr u32 all = (1U << poll_width) - 1;
    const u32 offset = thread_in_warp() % poll_width;
    const u32 first = thread_in_warp() - offset;
    const Header header = header_of(word);
    const RingRules rules = rules_of(lane);
    const u32 queue = rules.route(header.is_head() ? word : Word{}).queue;
    const u32 arrived = leading_run(votes >> first & all);
    const u32 plain =
        leading_run(arrived & ~(ballot(RingRules::needs_splitting(node_, header)) >> first));
    const u32 words = past_highest(plain & ~(ballot(header.more()) >> first));
    const bool allowed = rules.flow.allows(words);
    const bool mine = offset < words && allowed;
    send_from_warp(node_.queues, ballot(mine), word, queue,
                   [&](u32 to, u32 end) { rules.note_sent(to, end); });
    __syncwarp();
    if (mine && offset == 0) pass(lane, ring, words);
    __syncwarp();
    return arrived == all || plain != arrived || (words != 0 && !allowed);
  }

  const Node& node_;
  const Lease& lease_;
  IngressState& state_;
  u32 idle_width_ = least_idle_width;
};

}  // namespace ringlet::detail
