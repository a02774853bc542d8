// The ingress blocks copy the partitions of a ColumnJob into the queues; see columns.hpp. GPU only.
//
// Each warp has a few of the partitions, and each partition is held back as a lane would be
// (ring_flow.hpp). A block works on a job in turns, between which it reads its own lanes.
#pragma once

#include <ringlet/device/common/block_sender.cuh>
#include <ringlet/device/common/ring_rules.cuh>

namespace ringlet::detail {

/// A warp has one for each partition that it works on.
class ColumnReader {
 public:
  /// The whole block takes a turn on the jobs of those lanes, and reports any that it finishes.
  RINGLET_DETAIL_OUT_OF_LINE static void take_turn(const Node& node, u64 lanes) {
    // Acquires the jobs. It pairs with the second fence in `take_column_signal`.
    fence<Scope::node>();
    RINGLET_DETAIL_ROLLED
    for (; lanes != 0; lanes &= lanes - 1) {
      const u32 lane = bit_width(lanes & (0 - lanes)) - 1;
      ColumnJob& job = *node.counters->column_jobs[lane];
      bool unfinished = false;
      RINGLET_DETAIL_ROLLED
      for (u32 number = warp_in_block() * node.ingress_blocks + blockIdx.x; number < job.partitions;
           number += block_warps * node.ingress_blocks)
        unfinished |= !ColumnReader{node, lane, job, number}.advance();
      if (__syncthreads_or(unfinished) != 0 || threadIdx.x != 0) continue;
      add(node.stop_flags[blockIdx.x].column_lanes, 0 - (u64{1} << lane));
      fence<Scope::node>();
      add(job.shares[node.place()].blocks_left, ~0U);
    }
  }

 private:
  /// How many words each thread has on their way at once.
  static constexpr u32 rows = 8;
  /// A warp takes the tickets for about this many words at a time.
  static constexpr u32 run_words = 2048;
  /// A turn passes about this many words of a partition, or looks at as many of its cells.
  static constexpr u32 turn_words = host_queue_words;

  RINGLET_DETAIL_INLINE ColumnReader(const Node& node, u32 lane, ColumnJob& job, u32 number)
      : node_(node),
        job_(job),
        part_(job.parts[node.place() * job.partitions + number]),
        rules_(RingRules::of_lane(node, lane, part_.flow)),
        number_(number),
        thread_(thread_in_warp()) {}

  /// Returns whether the partition is finished.
  RINGLET_DETAIL_INLINE bool advance() const {
    Span words = part_.words;
    if (words.empty()) return check_cells();
    const u32 start = words.first;
    RINGLET_DETAIL_ROLLED
    while (!words.empty() && words.first - start < turn_words) {
      const u32 count = from_thread(0, thread_ == 0 ? pay(words.end - words.first) : 0);
      if (count == 0) break;
      const Word* from = job_.words + words.first;
      node_.linked() ? route(from, count) : copy(node_.queues.for_host(number_), from, count);
      words.first += count;
      __syncwarp();
    }
    const bool finished = words.empty() && part_.cells.empty();
    __syncwarp();
    if (thread_ == 0) {
      part_.flow.release(node_.queues);
      part_.words = words;
      add(node_.counters->column_words, 0 - u64{words.first - start});
    }
    return finished;
  }

  /// Pays for a run of whole messages among the next `left` words, and returns its length.
  RINGLET_DETAIL_INLINE u32 pay(u32 left) const {
    const u32 renewal = node_.counters->lane_renewals;
    if (part_.renewal != renewal) part_.flow.renew();
    part_.renewal = renewal;
    FlowLimits limits = rules_.limits();
    limits.allowance = (limits.allowance + job_.partitions - 1) / job_.partitions;
    const u32 each = job_.words_each;
    const u32 longest = min(run_words, node_.queues.lane_allowance());
    const u32 most = min(left, max(longest - longest % each, each));
    const u32 paid = part_.flow.afford(node_.queues, limits, each, most);
    if (paid != 0) part_.flow.take(paid - paid % each);
    return paid - paid % each;
  }

  RINGLET_DETAIL_INLINE void copy(u32 number, const Word* from, u32 count) const {
    const QueueWriter queue = node_.queues.writer(number);
    Claim claim{};
    if (thread_ == 0) claim = queue.claim(count);
    claim = {from_thread(0, claim.ticket), {from_thread(0, claim.page.bits)}, {}};
    const Arena& arena = queue.arena;
    RINGLET_DETAIL_ROLLED
    for (u32 done = 0; done < count;) {
      const u32 ticket = claim.ticket + done;
      if (done != 0) claim.page = find_page(arena, queue.queue, ticket);
      const u32 length = min(count - done, claim.page.first() + arena.page_words - ticket);
      copy_in_page(&arena.slot(claim.page, ticket), from + done, length, claim.page.lap());
      done += length;
    }
    if (thread_ == 0) rules_.note_sent(number, claim.ticket + count);
    __syncwarp();
  }

  /// Copies words into one page of a queue. If it were inlined, the loaded words would spill from
  /// registers.
  RINGLET_DETAIL_OUT_OF_LINE static void copy_in_page(Word* to, const Word* from, u32 count,
                                                      bool lap) {
    RINGLET_DETAIL_ROLLED
    for (u32 first = thread_in_warp(); first < count; first += rows * warp_size) {
      Word words[rows];
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row)
        words[row] = observe_word<Scope::node>(from[min(first + row * warp_size, count - 1)]);
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row) {
        const u32 i = first + row * warp_size;
        publish_word_if(i < count, to[i], with_lap(words[row], lap));
      }
    }
  }

  /// With several nodes, a partition's actors lie on any shards, or on other ranks' nodes.
  RINGLET_DETAIL_INLINE void route(const Word* from, u32 count) const {
    const u32 each = job_.words_each;
    const u32 step = each < warp_size ? warp_size - warp_size % each : each;
    RINGLET_DETAIL_ROLLED
    for (u32 first = 0; first < count; first += step) {
      const bool sends = thread_ < min(step, count - first);
      const Word word = observe_word<Scope::node>(from[first + (sends ? thread_ : 0)]);
      const u32 queue = rules_.route(header_of(word).is_head() ? word : Word{}).queue;
      if (each > warp_size) {
        copy(from_thread(0, queue), from + first, each);
      } else {
        send_from_warp(node_.queues, ballot(sends), word, queue,
                       [&](u32 to, u32 end) { rules_.note_sent(to, end); });
        __syncwarp();
      }
    }
  }

  /// Passes the partition's cells that have their answers, and returns whether all have.
  RINGLET_DETAIL_INLINE bool check_cells() const {
    Span cells = part_.cells;
    const u32 start = cells.first;
    RINGLET_DETAIL_ROLLED
    while (!cells.empty() && cells.first - start < turn_words) {
      Header heads[rows];
      const auto cell = [&](u32 row) {
        const u32 i = min(cells.first + row * warp_size + thread_, cells.end - 1);
        return job_.cells + u64{i} * job_.cell_words;
      };
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row) heads[row] = {observe(cell(row)->control)};
      bool answered = true;
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row) answered &= is_answered(cell(row), heads[row]);
      if (ballot(!answered) != 0) break;
      cells.first = min(cells.first + rows * warp_size, cells.end);
    }
    __syncwarp();
    if (thread_ == 0) part_.cells = cells;
    return cells.empty();
  }

  RINGLET_DETAIL_INLINE bool is_answered(const Word* cell, Header head) const {
    if (head.lap() && head.message() != status_ok) fill_cell(job_.failure.status, head.message());
    bool whole = head.lap();
    RINGLET_DETAIL_ROLLED
    for (u32 number = 1; whole && head.more() && number < job_.cell_words; ++number)
      whole = Header{observe(cell[number].control)}.lap();
    return whole;
  }

  const Node& node_;
  ColumnJob& job_;
  ColumnPartition& part_;
  const RingRules rules_;
  u32 number_;
  u32 thread_;
};

}  // namespace ringlet::detail
