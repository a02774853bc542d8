// A block that runs one dedicated actor, with the actor's state in shared memory. GPU only.
//
// The first warp polls the actor's own lane and its queue, and handles one message at a time. The
// other warps wait at a barrier for the handlers that take a team. If the actor has no such
// handler, they poll the lane's doorbell instead, and whichever warp sees an ask first handles it.
//
// The race: several warps may see the same ask. Each takes the block's lock and checks that the ask
// is still at the lane's head. The lock also keeps two handlers from running at once.
#pragma once

#include <ringlet/device/ingress/doorbell_poller.cuh>
#include <ringlet/device/scheduler/shard.cuh>

namespace ringlet::detail {

template <class Program>
class DedicatedBlock {
 public:
  RINGLET_DETAIL_INLINE DedicatedBlock(const Node& node, const Lease& lease, u32 dedicated,
                                       WarpMemory& warp_memory, BlockRendezvous& rendezvous,
                                       IngressState& ingress, std::byte* memory)
      : node_(node),
        lease_(lease),
        dedicated_(dedicated),
        warp_memory_(warp_memory),
        rendezvous_(rendezvous),
        state_(memory),
        thread_group_(memory + (u64{node.dedicated.actors[dedicated].bytes} + 15) / 16 * 16),
        lane_(lease.lane(common_lanes + dedicated)),
        lock_(ingress.lock),
        lane_head_(ingress.heads[0]),
        has_pollers_(lane_.cursors != nullptr && node.dedicated.actors[dedicated].bytes != 0 &&
                     !Program::has_team_handler(node.dedicated.actors[dedicated].type)),
        worker_(node),
        reader_(node.queues.reader(queue())) {}

  RINGLET_DETAIL_INLINE void run() {
    const DedicatedActor dedicated = node_.dedicated.actors[dedicated_];
    copy(state_, dedicated.state, dedicated.bytes);
    if (threadIdx.x == 0) lane_head_ = node_.counters->lane_heads[common_lanes + dedicated_];
    // A fallback launch may last for any time, so the watchdog is shown no progress.
    if (dedicated.bytes != 0 && lease_.fallback.awaited == nullptr)
      show(Progress::of_dedicated_block(dedicated.type));
    __syncthreads();
    const u32 warp = warp_in_block();
    if (warp == 0) {
      serve();
      call_team({});
    } else {
      if (has_pollers_) poll_doorbell();
      while (join_team()) {
      }
    }
    show({});
    copy(dedicated.state, state_, dedicated.bytes);
    if (const u32 credit = worker_.take_all_credit()) node_.queues.arena.refund(credit);
    if (threadIdx.x != 0) return;
    node_.queues.consumers[queue()].queue = reader_.save();
    node_.counters->lane_heads[common_lanes + dedicated_] = lane_head_;
  }

 private:
  /// An idle lane is read this far, which covers an ask of up to 12 bytes. A narrower read of host
  /// memory returns sooner.
  static constexpr u32 idle_width = 2;

  RINGLET_DETAIL_INLINE u32 queue() const { return node_.queues.shards.count + dedicated_; }

  RINGLET_DETAIL_INLINE static void copy(std::byte* to, const std::byte* from, u32 bytes) {
    for (u32 i = threadIdx.x; i < bytes; i += block_threads) to[i] = from[i];
  }

  RINGLET_DETAIL_INLINE void show(Progress progress) const {
    publish_word_if(threadIdx.x == 0, node_.queues.consumers[queue()].progress, progress.word);
  }

  RINGLET_DETAIL_INLINE bool is_over() const {
    return ballot(observe(node_.stop_flags[blockIdx.x].lease) == lease_.number) != 0;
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
      if (thread_in_warp() == 0) worker_.add_credit(words);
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

  /// As an ingress block does, a dedicated block leaves its lane alone while the queues are
  /// filling.
  RINGLET_DETAIL_INLINE bool queues_are_filling() const {
    return static_cast<i32>(observe(node_.queues.arena.counters->credit)) <
           static_cast<i32>(node_.queues.ingress_floor);
  }

  RINGLET_DETAIL_INLINE void serve() {
    const u32 thread = thread_in_warp();
    choose_sample();
    bool lane_first = true;
    u32 width = lane_.cursors != nullptr ? idle_width : 0;
    for (bool stop = false; !stop;) {
      // The four loads travel together.
      const bool filling = queues_are_filling();
      const u32 stopped = observe(node_.stop_flags[blockIdx.x].lease);
      const QueueReader::Watch watch = reader_.watch(thread);
      const Word queued = watch.load();
      const LaneRead sent = look_at_lane(width);
      const u32 in_lane = ballot(filling) == 0 ? sent.arrived : 0;
      const u32 in_queue = leading_run(ballot(watch.holds(queued)));
      stop = ballot(stopped == lease_.number) != 0;
      if ((in_lane | in_queue) == 0) continue;

      const bool from_lane = in_queue == 0 || (in_lane != 0 && lane_first);
      lane_first = !from_lane;
      lock(lock_);
      // A poller may have been quicker.
      if (!from_lane || sent.position == lane_head_) {
        const u32 handled =
            take(from_lane, from_lane ? sent.word : queued, from_lane ? in_lane : in_queue, stop);
        worker_.return_surplus();
        if (from_lane) {
          if (thread == 0) lane_.publish_head(lane_head_);
          const u32 given = count_bits(in_lane);
          width = handled != 1 ? warp_size : given > idle_width ? given : idle_width;
        }
      }
      unlock(lock_);
    }
  }

  /// A poller's loop. It shares no code with `serve`, whose branches would add a quarter to an
  /// ask's round trip.
  RINGLET_DETAIL_INLINE void poll_doorbell() {
    u32& taken = with_address_in_register(lock_);
    u32& head = with_address_in_register(lane_head_);
    choose_sample();
    for (u32 seen = read_shared(head) - 1;;) {
      const bool filling = queues_are_filling();
      const bool stop = observe(node_.stop_flags[blockIdx.x].lease) == lease_.number;
      const DoorbellAsk ask = read_doorbell(lane_);
      unpack(warp_memory_.parts, thread_in_warp(), ask.word);
      if (ballot(filling || stop || ask.words == 0 || ask.position == seen) != 0) {
        if (ballot(stop) != 0) return;
        continue;
      }
      if (!try_lock(taken)) continue;
      seen = ask.position;
      if (thread_in_warp() == 0 && ask.position == head) {
        // Naming the form spares the handler a test of it.
        const TeamJob job{ask.head.with_form(Form::ask), body_at(warp_memory_.parts, 0), 0};
        start_sample();
        handle_alone(job);
        end_sample(job);
        write_shared(head, ask.position + ask.words);
        lane_.publish_head(ask.position + ask.words);
        worker_.return_surplus();
      }
      unlock(taken);
    }
  }

  /// Handles the whole messages among the words that have arrived, and gives their number.
  RINGLET_DETAIL_INLINE u32 take(bool from_lane, Word word, u32 arrived, bool& stop) {
    __syncwarp();
    unpack(warp_memory_.parts, thread_in_warp(), word);
    u32 ends = arrived & ~ballot(header_of(word).more());
    const bool is_long = ends == 0;
    if (is_long && arrived != whole_warp) return 0;
    const u32 start = cycles();
    u32 handled = 0;
    for (u32 head = 0; is_long ? handled == 0 : ends != 0; ends &= ends - 1) {
      const Header header{from_thread(head, word.control)};
      const u32* body = body_at(warp_memory_.parts, head);
      if (is_long) {
        const Scratch scratch = node_.queues.scratch_of(queue());
        gather(
            scratch, node_.queues.scratch_bytes, header,
            [&](Word& next) {
              return from_lane ? peek_lane(next) : reader_.peek(thread_in_warp(), next);
            },
            [&](u32 words) { advance(from_lane, words); });
        body = scratch.body(header);
      }
      __syncwarp();
      start_sample();
      handle({header, body, 0});
      end_sample({header, body, 0});
      ++handled;
      if (is_long) break;
      advance(from_lane, past_lowest(ends) - head);
      head = past_lowest(ends);
      if (several(ends) && ballot(cycles() - start > slow_batch_cycles) != 0 && is_over()) {
        stop = true;
        break;
      }
    }
    return handled;
  }

  /// The block's count of handled messages, which shows whether a handler has run.
  RINGLET_DETAIL_INLINE u32 tally() const {
    return atomicOr(&Program::tallies()[node_.dedicated.actors[dedicated_].type], 0);
  }

  /// Decides ahead whether to sample the next message, so that the message does not wait for that.
  RINGLET_DETAIL_INLINE void choose_sample() {
    samples_next_ = node_.meters.samples(cycles(), queue());
  }

  RINGLET_DETAIL_INLINE void start_sample() {
    if (samples_next_ && thread_in_warp() == 0) [[unlikely]]
      warp_memory_.dedicated_sample = {node_nanoseconds(), tally()};
  }

  RINGLET_DETAIL_INLINE void end_sample(TeamJob job) {
    if (samples_next_ && thread_in_warp() == 0 && tally() != warp_memory_.dedicated_sample.tally)
        [[unlikely]]
      record_sample(node_, job.header, job.body, queue(), warp_memory_.dedicated_sample.start);
    choose_sample();
  }

  RINGLET_DETAIL_INLINE void handle_alone(TeamJob job) {
    Program::template run<Part::dedicated_blocks>(SingleThread{}, lease_, worker_, job.header,
                                                  job.body, state_);
  }

  RINGLET_DETAIL_INLINE void handle(TeamJob job) {
    const u32 type = node_.groups.entry_of(job.header).type;
    // An actor with pollers has no team handler, so a message that seems to need one is stale.
    if (!has_pollers_ && Program::team_for(type, job.header) != TeamSize::none)
      return call_team(job);
    if (thread_in_warp() == 0) handle_alone(job);
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void call_team(TeamJob job) {
    if (thread_in_warp() == 0) rendezvous_.job = job;
    join_team();
  }

  /// Waits for a team's job and runs it. Returns false at the end of the lease.
  RINGLET_DETAIL_INLINE bool join_team() {
    return worker_.out_of_line([rendezvous = &rendezvous_, lease = &lease_,
                                thread_group = thread_group_, state = state_](Worker& callee) {
      thread_group.sync();
      const TeamJob job = rendezvous->job;
      if (job.header.bits == 0) return false;
      Program::template run<Part::dedicated_blocks>(thread_group, *lease, callee, job.header,
                                                    job.body, state);
      thread_group.sync();
      return true;
    });
  }

  const Node& node_;
  const Lease& lease_;
  u32 dedicated_;
  WarpMemory& warp_memory_;
  BlockRendezvous& rendezvous_;
  std::byte* state_;
  ThreadGroup<block_threads> thread_group_;
  RingBuffer lane_;
  u32& lock_;
  u32& lane_head_;  ///< In shared memory.
  bool has_pollers_;
  bool samples_next_ = false;
  Worker worker_;
  QueueReader reader_;
};

}  // namespace ringlet::detail
