// All of a node's queues, how they are numbered, and the state that each consumer saves between
// leases. The protocol of a single queue is in message_queue.cuh.
#pragma once

#include <ringlet/detail/node/meters.hpp>
#include <ringlet/detail/node/waves.hpp>
#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/detail/wire/slot_writer.hpp>

namespace ringlet::detail {

struct FailureRecord;

/// The ring kernel is compiled for one of two sizes of block. The small one is for GPUs with little
/// shared memory.
inline constexpr u32 large_block_threads = 512;
inline constexpr u32 small_block_threads = 256;
#ifdef RINGLET_DETAIL_SMALL_BLOCKS
inline constexpr u32 block_threads = small_block_threads;
#else
inline constexpr u32 block_threads = large_block_threads;
#endif

/// The most slots that a shard reads at once. On a GPU, each thread reads `batch_rows` of them.
inline constexpr u32 batch_rows = 4;
inline constexpr u32 batch_slots = batch_rows * block_threads;

/// How many slots a shard reads at once from queues in that arena.
RINGLET_DETAIL_INLINE u32 batch_reach(const Arena& arena) {
  return batch_slots < arena.page_words ? batch_slots : arena.page_words - 1;
}

/// Egress ring 0 carries the answers to promises and nothing else, so no backlog holds them up. The
/// other ports share the rest.
inline constexpr u32 egress_ring_count = 9;
constexpr u32 egress_ring_of(u32 port) {
  return port == 0 ? 0 : 1 + port % (egress_ring_count - 1);
}

/// A broadcast, or a message that is longer than a batch, unpacked in the shard's scratch. A
/// broadcast may outlast a lease.
struct StagedMessage {
  Header header;  ///< Zero when there is none.
  u32 served;     ///< How many of its receivers have handled it.
};

/// Follows the messages that a GPU's batch has put back into a queue. They then have later tickets,
/// so the head no longer tells which of the original ones have been handled. They stay the first in
/// the queue, and in their order.
struct PutBack {
  /// How many words at the head had tickets below `mark`. While it is zero, the others mean
  /// nothing.
  u32 words = 0;
  u32 mark = 0;
  u32 handled = 0;  ///< Every message that had an earlier ticket has been handled.
  u32 end = 0;      ///< No message has been put back at or past this ticket.

  /// Call it before `pass`, for a batch of `length` words from `head` on. `done` of them were
  /// handled, and `done_marked` of those were among the first `words`.
  RINGLET_DETAIL_INLINE void note(u32 head, u32 length, u32 done, u32 done_marked) {
    if (words == 0) *this = {0, head, head, head};
    if (ahead(head + length, end) > 0) end = head + length;
    words -= done_marked;
    if (words == 0) mark_up_to_end(head + done);
    words += done;
  }

  /// The head has passed that many words, and is now at `head`.
  RINGLET_DETAIL_INLINE void pass(u32 count, u32 head) {
    if (words == 0) [[likely]]
      return;
    count < words ? static_cast<void>(words -= count) : mark_up_to_end(head);
  }

 private:
  RINGLET_DETAIL_INLINE void mark_up_to_end(u32 head) {
    handled = mark;
    mark = end;
    words = ahead(end, head) > 0 ? end - head : 0;
  }
};

/// Decides which of a shard's two queues goes next; see shard_input.hpp.
struct HostOrder {
  u32 tails[2] = {first_ticket, first_ticket};  ///< By Source, as of the last look.
  u32 actors_due = 0;  ///< Whether the actors' queue must have a batch before the next look.
  u32 waiting =
      0;  ///< Whether the host queue waits until the other queue's head has reached `until`.
  u32 until = 0;
  u32 cleared = 0;  ///< How many words at the head of the host queue need no further wait.
  u32 fan_out = 0;  ///< The most copies that a published message among those may become.
  u32 copied = 0;   ///< The words of such copies that have been cleared in this turnover.
};

/// What a queue's consumer keeps from one lease to the next. A shard keeps what is not about one
/// queue with its actors' queue.
struct alignas(64) ConsumerState {
  QueueHead queue;  ///< The head is also stored during a lease, for the metrics and the ingress.
  StagedMessage staged{};
  QueueProbe probe{};
  HostOrder order{};
  PutBack put_back{};
  u32 turnover = first_ticket;  ///< The ticket that ends its turnover; see turnover.hpp.
  u32 rounds = 0;  ///< On a GPU, it stops changing if one of the consumer's handlers is stuck.
  Word progress = Progress{}.word();
  Progress
      wave{};  ///< The PhaseWatcher's notes: the rounds and the tails at the start of its wave.
};

/// A node's queues. They are numbered in this order:
/// - For each shard, and then each possible dedicated block, the queue of messages to its actors.
/// - One for each egress ring.
/// - For each shard, its host queue, which has the messages from the host's lanes.
/// - For each shard, its spill queue; see batch.hpp.
/// - One for each channel to another node.
/// - If there are other nodes, the held queue, where messages wait for actors that are being moved.
struct Queues {
  Arena arena;
  Shards shards;
  u32 for_actors;  ///< How many of the queues belong to shards and dedicated blocks.
  QueueTail* tails;
  ConsumerState* consumers;
  Waves* waves;
  /// On a GPU, for each thread of each of those consumers, the flags of the message that it is
  /// handling, or zero. The watchdog reads them.
  u32* running;
  FailureRecord* failures;  ///< One for each thread of each shard and dedicated block.
  std::byte* scratch;
  u32 scratch_bytes;  ///< The size of the Scratch that each of those consumers has.
  u32 has_stamps;     ///< Whether the node has had a group that a phase may watch.
  u32 full_credit;    ///< The credit when the queues are empty.
  u32 grant;          ///< The credit that a shard aims to hold.
  u32 ingress_floor;  ///< With less credit left than this, the lanes pass only their allowances.
  u32 host_reserve;   ///< How far below its limit those allowances may take the credit.

  RINGLET_DETAIL_INLINE bool are_filling() const {
    return ahead(observe(arena.counters->credit), ingress_floor) < 0;
  }

  /// How many words the queues can hold in the memory that they have now.
  RINGLET_DETAIL_INLINE u32 room() const { return full_credit - static_cast<u32>(arena.limit()); }

  /// Asks for more memory once half of the room is in use, so that a send seldom waits for it.
  RINGLET_DETAIL_INLINE void grow_ahead() const {
    if (arena.growth != nullptr && arena.credit() - arena.limit() < static_cast<i32>(room() / 2))
      arena.ask_for_growth();
  }

  /// The allowance of each of that many rings. Together they have at most 1/32 of the credit; see
  /// ring_flow.hpp.
  RINGLET_DETAIL_INLINE u32 allowance_among(u32 rings) const {
    return full_credit / (32 * (rings > common_lanes ? rings : common_lanes));
  }
  RINGLET_DETAIL_INLINE u32 lane_allowance() const { return allowance_among(common_lanes); }

  /// How many queues a handler's send may go to, besides the channels.
  RINGLET_DETAIL_INLINE u32 local_destinations() const { return for_actors + egress_ring_count; }
  RINGLET_DETAIL_INLINE u32 host_of(u32 shard) const { return local_destinations() + shard; }
  RINGLET_DETAIL_INLINE u32 spill_of(u32 shard) const { return host_of(shards.count) + shard; }
  RINGLET_DETAIL_INLINE u32 of_channel(u32 number) const { return spill_of(shards.count) + number; }

  /// Returns the queue for the host's message, given the queue that a handler's would go to.
  RINGLET_DETAIL_INLINE u32 for_host(u32 queue) const {
    return queue < shards.count ? host_of(queue) : queue;
  }

  RINGLET_DETAIL_INLINE QueueWriter writer(u32 queue) const { return {arena, tails[queue]}; }

  /// Takes tickets for a message whose words have been paid for.
  RINGLET_DETAIL_INLINE SlotWriter claim(u32 queue, u32 words) const {
    return {writer(queue), QueueWriter::claim_together(arena, tails[queue], words)};
  }

  /// Writes a message that has been paid for.
  RINGLET_DETAIL_OUT_OF_LINE void write(u32 queue, Envelope<> message) const {
    claim(queue, message.words()).write(message);
  }

  /// Pays the arena for a message, and writes it. Returns false if there is no credit.
  RINGLET_DETAIL_INLINE bool post(u32 queue, Envelope<> message) const {
    if (!arena.pay_or_grow(message.words())) return false;
    write(queue, message);
    return true;
  }

  RINGLET_DETAIL_INLINE QueueReader reader(u32 queue) const {
    return {arena, tails[queue], consumers[queue].queue};
  }

  RINGLET_DETAIL_INLINE Scratch scratch_of(u32 shard) const {
    return {reinterpret_cast<u32*>(scratch + std::size_t{shard} * scratch_bytes)};
  }

  RINGLET_DETAIL_INLINE bool has_work(u32 queue) const {
    const ConsumerState& consumer = consumers[queue];
    return observe(tails[queue].tail) != consumer.queue.head || consumer.staged.header.bits != 0;
  }

  static constexpr u32 backlog_of_word = 1 << 24;

  /// Returns this queue's term of `LeaseReport::backlog`. One queued word weighs more than any
  /// number of receivers of a staged broadcast, so the sum falls with every step of either.
  RINGLET_DETAIL_INLINE u64 backlog_of(u32 queue) const {
    constexpr u32 word = backlog_of_word;
    const ConsumerState& consumer = consumers[queue];
    const u32 served = consumer.staged.served < word ? consumer.staged.served : word - 1;
    return u64{observe(tails[queue].tail) - consumer.queue.head} * word +
           (consumer.staged.header.bits != 0 ? word - served : 0);
  }
};

}  // namespace ringlet::detail
