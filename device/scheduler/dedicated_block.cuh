// A block that runs one dedicated actor, with the actor's state in shared memory. GPU only.
//
// The first warp polls the actor's own lane and its queue, and handles one message at a time. The
// members of its team wait at a barrier for the handlers that take one. If the actor has no such
// handler, they poll the lane's doorbell instead, and whichever warp sees an ask first handles it.
// The block has no outbox, so each send goes out at once.
//
// The race: several warps may see the same ask. Each takes the block's lock and checks that the ask
// is still at the lane's head. The lock also keeps two handlers from running at once.
#pragma once

#include <ringlet/device/ingress/doorbell_poller.cuh>
#include <ringlet/device/scheduler/runner.cuh>
#include <ringlet/device/scheduler/staging.cuh>

namespace ringlet::detail {

class DedicatedBlock {
 public:
  RINGLET_DETAIL_INLINE DedicatedBlock(const Runner& runner, u32 queue, IngressState& ingress)
      : runner_(runner),
        node_(runner.node),
        batch_(runner.batch()),
        ingress_(*BlockPointer<IngressState>::pinned(ingress)),
        number_(queue - node_.queues.shards.count),
        state_(writable_bytes_of(batch_) + BlockMemory::team_offset()),
        lane_(runner.lease.lane(common_lanes + number_)),
        lane_head_(ingress_.heads[0]),
        reader_(node_.queues.reader(queue)) {}

  RINGLET_DETAIL_INLINE void run() {
    const DedicatedActor actor = node_.dedicated.actors[number_];
    runner_.start(queue(), BlockMemory::team_offset() + (actor.bytes + 15) / 16 * 16);
    copy(state_, actor.state, actor.bytes);
    if (threadIdx.x == 0) {
      lane_head_ = node_.counters->lane_heads[common_lanes + number_];
      ingress_.rounds = node_.queues.consumers[queue()].rounds;
    }
    __syncthreads();
    const u32 warp = warp_in_block();
    if (warp == 0) {
      serve();
      call_team({no_slot, Mode::appending});
    } else if (warp < team_warps) {
      if (lane_.cursors != nullptr && actor.bytes != 0 && !*ringlet_types[actor.type].has_team)
        poll_doorbell(warp);
      while (join_team()) {
      }
    }
    __syncthreads();
    copy(actor.state, state_, actor.bytes);
    if (threadIdx.x != 0) return;
    batch_.return_credit();
    publish_progress();
    node_.queues.consumers[queue()].queue = reader_.save();
    node_.counters->lane_heads[common_lanes + number_] = lane_head_;
  }

 private:
  static_assert(doorbell_replicas == team_warps - 1);

  /// An idle lane is read this far, which covers an ask of up to 12 bytes. A narrower read of host
  /// memory returns sooner.
  static constexpr u32 idle_width = 2;

  RINGLET_DETAIL_INLINE u32 queue() const { return node_.queues.shards.count + number_; }

  RINGLET_DETAIL_INLINE static void copy(std::byte* to, const std::byte* from, u32 bytes) {
    for (u32 i = threadIdx.x; i < bytes; i += block_threads) to[i] = from[i];
  }

  RINGLET_DETAIL_INLINE bool peek_lane(Word& word) const {
    word = lane_.peek(lane_head_ + thread_in_warp());
    return lane_.holds(lane_head_ + thread_in_warp(), word);
  }

  RINGLET_DETAIL_INLINE void advance(bool from_lane, u32 words) {
    if (from_lane) {
      __syncwarp();
      if (thread_in_warp() == 0) write_shared(lane_head_, lane_head_ + words);
      __syncwarp();
    } else {
      reader_.advance(words, thread_in_warp() == 0);
      __syncwarp();
    }
  }

  /// What the warp has read of the lane from `position` on: a word in each thread of `arrived`.
  struct LaneRead {
    Word word;
    u32 arrived;
    u32 position;
  };

  RINGLET_DETAIL_INLINE LaneRead look_at_lane(u32 width) const {
    LaneRead seen{{}, 0, read_shared(lane_head_)};
    const u32 position = seen.position + thread_in_warp();
    if (thread_in_warp() < width) seen.word = lane_.peek(position);
    seen.arrived =
        leading_run(ballot(thread_in_warp() < width && lane_.holds(position, seen.word)));
    return seen;
  }

  RINGLET_DETAIL_INLINE void serve() {
    const u32 thread = thread_in_warp();
    // While the queues are filling, the lane passes only its allowance; see ring_flow.hpp.
    u32 spent = node_.counters->lane_flows[common_lanes + number_].spent;
    bool lane_first = true;
    u32 width = lane_.cursors != nullptr ? idle_width : 0;
    for (bool stop = false; !stop;) {
      // The four loads travel together.
      bool filling = node_.queues.are_filling();
      stop = runner_.lease_is_over();
      const QueueReader::Watch watch = reader_.watch(thread);
      const Word queued = watch.load();
      const LaneRead sent = look_at_lane(width);
      filling = ballot(filling) != 0;
      const u32 in_lane = !filling || spent < node_.queues.lane_allowance() ? sent.arrived : 0;
      const u32 in_queue = leading_run(ballot(watch.holds(queued)));
      stop = ballot(stop) != 0;
      if ((in_lane | in_queue) == 0) continue;

      const bool from_lane = in_queue == 0 || (in_lane != 0 && lane_first);
      lane_first = !from_lane;
      lock(ingress_.lock);
      // A poller may have been quicker.
      if (!from_lane || sent.position == lane_head_) {
        const u32 handled =
            take(from_lane, from_lane ? sent.word : queued, from_lane ? in_lane : in_queue);
        if (from_lane) {
          if (thread == 0) lane_.publish_head(lane_head_);
          if (filling) spent += lane_head_ - sent.position;
          const u32 given = count_bits(in_lane);
          width = handled != 1 ? warp_size : given > idle_width ? given : idle_width;
        }
        if (thread == 0 && (!from_lane || node_.queues.has_stamps != 0)) publish_progress();
      }
      unlock(ingress_.lock);
    }
    if (thread == 0) node_.counters->lane_flows[common_lanes + number_].spent = spent;
  }

  /// A poller's loop. It shares no code with `serve`, whose branches would add a quarter to an
  /// ask's round trip.
  RINGLET_DETAIL_INLINE void poll_doorbell(u32 warp) {
    // Each poller has slots of its own, past those of the first warp.
    const u32 slot = warp_size + warp * doorbell_words;
    for (u32 seen = read_shared(lane_head_) - 1;;) {
      const bool filling = node_.queues.are_filling();
      const bool stop = runner_.lease_is_over();
      const bool sampled = node_.meters.samples(seen, queue());
      const DoorbellAsk ask = read_doorbell(lane_);
      if (thread_in_warp() < doorbell_words)
        batch_.store(slot + thread_in_warp(), ask.word, sampled);
      if (ballot(filling || stop || ask.words == 0 || ask.position == seen) != 0) {
        if (ballot(stop) != 0) return;
        continue;
      }
      if (!try_lock(ingress_.lock)) continue;
      seen = ask.position;
      if (thread_in_warp() == 0 && ask.position == lane_head_) {
        handle(SingleThread{}, {slot, Mode::unpaid});
        write_shared(lane_head_, ask.position + ask.words);
        lane_.publish_head(ask.position + ask.words);
        finish(0);
        // Only the first warp knows the queue's head, so that stays as it was.
        Word& published = node_.queues.consumers[queue()].progress;
        if (node_.queues.has_stamps != 0)
          release_word(published, {batch_.rounds, observe_word<Scope::node>(published).payload});
      }
      unlock(ingress_.lock);
    }
  }

  /// Handles the whole messages among the words that have arrived, for up to a time slice, and
  /// gives their number.
  RINGLET_DETAIL_INLINE u32 take(bool from_lane, Word word, u32 arrived) {
    const u32 thread = thread_in_warp();
    u32 ends = arrived & ~ballot(header_of(word).more());
    const bool is_long = ends == 0;
    if (is_long && arrived != whole_warp) return 0;
    batch_.store(thread, word, node_.meters.samples(ingress_.rounds * warp_size + thread, queue()));
    if (thread == 0) runner_.start_slice();
    __syncwarp();
    if (is_long) {
      gather(
          batch_.scratch, node_.queues.scratch_bytes, batch_.header(0),
          [&](Word& next) { return from_lane ? peek_lane(next) : reader_.peek(thread, next); },
          [&](u32 words) { advance(from_lane, words); });
    }
    for (u32 slot = 0, handled = 1;; ++handled) {
      const u32 words = batch_.words(slot, batch_.header(slot));
      const Cursor at{slot, from_lane ? Mode::unpaid : Mode::appending};
      const Header header = batch_.header(slot);
      const u32* body = batch_.body(slot, header);
      if (thread == 0 && header.is_question()) begin_question(batch_, header, body, words, 0);
      if (ballot(thread == 0 && needs_team(handle(SingleThread{}, at).status)) != 0) call_team(at);
      if (thread == 0 && header.is_question()) end_question(batch_, header, body[0], 0, 1);
      if (thread == 0) finish(from_lane ? 0 : words);
      if (is_long) return handled;
      advance(from_lane, words);
      slot += words;
      ends &= ends - 1;
      if (ends == 0 || ballot(batch_.is_late()) != 0) return handled;
    }
  }

  template <class Members>
  RINGLET_DETAIL_INLINE Handled handle(Members members, Cursor at) const {
    return runner_.handle(
        members, at, [&](u32 slot) { return batch_.header(slot); }, state_);
  }

  /// One thread calls it after each message, with the credit that the message has brought.
  RINGLET_DETAIL_INLINE void finish(u32 words) {
    runner_.show({});
    publish(node_.queues.consumers[queue()].rounds, ++ingress_.rounds);
    batch_.settle(words, 0);
  }

  /// The first thread calls it, with the lock held.
  RINGLET_DETAIL_INLINE void publish_progress() const {
    Progress{batch_.rounds, {reader_.head(), first_ticket}}.publish_to(
        node_.queues.consumers[queue()].progress, node_.queues.has_stamps != 0);
  }

  RINGLET_DETAIL_INLINE void call_team(Cursor at) {
    if (thread_in_warp() == 0) ingress_.team_message = at;
    join_team();
  }

  /// Waits for a team's message and handles it. Returns false at the end of the lease.
  RINGLET_DETAIL_INLINE bool join_team() {
    const ThreadGroup<team_threads> team{team_memory_in<team_threads>(batch_)};
    team.sync();
    const Cursor at = ingress_.team_message;
    if (at.slot == no_slot) return false;
    handle(team, at);
    runner_.show({});
    team.sync();
    return true;
  }

  const Runner& runner_;
  const Node& node_;
  Batch& batch_;
  IngressState& ingress_;
  u32 number_;  ///< Among the dedicated blocks.
  std::byte* state_;
  RingBuffer lane_;
  u32& lane_head_;  ///< In shared memory.
  QueueReader reader_;
};

}  // namespace ringlet::detail
