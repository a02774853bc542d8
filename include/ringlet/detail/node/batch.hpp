// A batch is the slots that a shard has read from a queue, and the outbox for what their handlers
// send. On a GPU it lies in the block's shared memory, and all the block's threads use it at once.
//
// A slot is split into its flags and its three parts, so that a message's bytes lie in one piece.
// The messages and the outbox share the array of parts: a send overwrites the message that is being
// handled if it fits there, and is otherwise appended after the batch. Sends that overflow the
// outbox go to the shard's spill queue. When the handlers have returned, the shard sends the outbox
// in slot order, and then the spill queue.
//
// That keeps each actor's order. One thread handles all of an actor's messages in slot order, and
// never overwrites a message once it has appended. Once one send has overflowed, all later appends
// do.
//
// Each word that is sent costs one credit (arena.hpp). An overwrite uses the credit of the message
// that it replaces, an append uses credit that was set aside before the batch, and any other send
// calls `pay`. A tell that the scheduler sends directly counts as an overwrite. The shard adds it
// all up in `settle`.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

/// Ends a chain, in `Batch::next`.
inline constexpr u32 no_slot = 0xFFFF;
/// Set in a link of `Batch::next` unless both messages have the same header. Tells with the same
/// header are a run, which one call of a type's code handles.
inline constexpr u32 ends_run = 0x8000;
/// Marks a message that has been handled, in `Batch::next`.
inline constexpr u32 handled_slot = 0xFFFE;
inline constexpr u32 no_queue = ~0U;

/// A message of more words than this is long. Its bytes are in the shard's scratch, fully aligned.
inline constexpr u32 short_words = 32;

/// In a batch, the lap bit marks a message whose handler is to be timed.
inline constexpr u64 sampled_bit = lap_bit;

constexpr Header marked(Header header, bool sampled) {
  return {(header.bits & ~sampled_bit) | (sampled ? sampled_bit : 0)};
}

/// A broadcast that lies in the outbox as one message, and that a GPU's block splits into its parts
/// as it sends. One thread would take a hundred times as long.
struct WholeBroadcast {
  u16 slot;   ///< `no_slot` if it found no room.
  u16 bytes;  ///< The size of its message.
};

/// A block splits a round's broadcasts one after another. Any further ones are split by their
/// handlers, which is quicker once there are many.
inline constexpr u32 max_whole_broadcasts = 8;

/// An entry in the hash table of the outbox's combinable messages; see combining.hpp.
struct CombinableSend {
  static constexpr u32 locked = ~0U;

  u32 slot = no_slot;
  u32 round = 0;  ///< The entry is empty unless this is the low half of `Batch::rounds`.
};

/// A thread's fault while it must not take memory. If it tries, that becomes `Cause::full_spawn`.
inline constexpr u8 no_memory_allowed = 0xFF;

/// The reduction whose question a round is asking; see answers.hpp.
struct AskedQuestion {
  u64 collector;
  /// If the answers go straight to their cells, the address that the cell for index zero would
  /// have. Otherwise zero.
  u64 cells;
  u32 sent;  ///< How many Contributions the round has sent to another node.
  u32 lost;  ///< Whether there was no room for one.
};

/// The window whose events a round is running; see windows.hpp.
struct OpenWindow {
  TimelineState* timeline;
  WindowTally* tally;   ///< The shard's.
  WakeupTable wakeups;  ///< This and `lookahead` are copies, which are quicker to reach.
  u64 lookahead;
  Calendars calendars;
  u64 start;
  u64 end;
  u32 has_more;  ///< Whether the round has left an actor that is due.
};

/// What a thread's actors leave for their shard in a window. The fields are as in WindowTally.
struct TickBounds {
  u64 inverted_next;
  u64 past_last;

  RINGLET_DETAIL_INLINE void note_pending(u64 tick) {
    inverted_next = ~tick > inverted_next ? ~tick : inverted_next;
  }
  RINGLET_DETAIL_INLINE void note_handled(u64 tick) {
    past_last = tick < past_last ? past_last : tick + 1;
  }
};

template <u32 Capacity>
struct BatchOf {
  static constexpr u32 capacity = Capacity;
  static constexpr u32 outbox_capacity = Capacity + Capacity / 2;

  u32 reserved;       ///< The outbox's first slot that no send has taken. It may pass `limit`.
  u32 limit;          ///< No send is appended past this slot.
  u32 queue;          ///< The number of the shard's or the dedicated block's queue.
  u32 spilled;        ///< How many words are in the spill queue.
  u32 spill_head;     ///< The ticket of the first of them.
  u32 spill_queue;    ///< With `no_queue` there is no outbox, and each send goes out at once.
  u32 append_credit;  ///< Set aside for appends.
  u32 credit;         ///< The rest of the shard's credit. It is read as signed.
  u32 team_offset;    ///< On a GPU, how many bytes past the batch's start the teams' memory lies.
  u32 broadcasts;     ///< How many broadcasts have tried to take an entry of `whole_broadcasts`.
  u64 spill_page;     ///< A PageRef that a send to the spill queue has lately used.
  u64 deadline;       ///< On a GPU, no chain goes on once the SM's clock has passed this.
  u64 rounds;         ///< How many rounds the consumer has finished; see waves.hpp.
  WholeBroadcast whole_broadcasts[max_whole_broadcasts];
  union {
    AskedQuestion question;
    OpenWindow window;
  };
  Scratch scratch;
  Node node;  ///< A copy, which is quicker for a handler to reach.

  /// For each thread, the Cause with which a container has failed its handler; see storage.hpp.
  alignas(16) u8 faults[Capacity / batch_rows];
  CombinableSend combinable[Capacity * 3 / 32];
  union alignas(16) {
    u32 flags[capacity];                       ///< The low half of each slot's control word.
    TickBounds bounds[Capacity / batch_rows];  ///< In a window, one for each thread.
  };
  alignas(16) u16 next[capacity];         ///< For each message, the slot of its actor's next one.
  alignas(16) u32 sent[outbox_capacity];  ///< The outbox's flags, or zero where nothing is sent.
  alignas(16) u32 parts[3 * outbox_capacity];

  RINGLET_DETAIL_INLINE static u32 own_thread() {
#ifdef __CUDACC_RTC__
    return threadIdx.x;
#else
    return 0;
#endif
  }
  RINGLET_DETAIL_INLINE u8& own_fault() { return faults[own_thread()]; }
  RINGLET_DETAIL_INLINE TickBounds& own_bounds() { return bounds[own_thread()]; }

  // The messages.

  RINGLET_DETAIL_INLINE void store(u32 slot, Word word, bool sampled) {
    flags[slot] = static_cast<u32>(marked(header_of(word), sampled).bits);
    unpack(parts, slot, word);
  }

  RINGLET_DETAIL_INLINE Word word(u32 slot) const { return joined_word(flags[slot], parts, slot); }
  RINGLET_DETAIL_INLINE Header header(u32 slot) const { return header_of(word(slot)); }

  /// The length of the message whose head is in that slot.
  RINGLET_DETAIL_INLINE u32 words(u32 slot, Header head) const {
    const u32 total = Header{flags[slot + (head.more() ? 1 : 0)]}.total_words();
    return head.more() ? total : 1;
  }

  /// Where the long message in that slot is unpacked. Each slot has 16 bytes of the scratch.
  RINGLET_DETAIL_INLINE Scratch scratch_at(u32 slot) const {
    return {scratch.base + std::size_t{4} * slot};
  }

  /// Any token of the message in that slot, and then its bytes.
  RINGLET_DETAIL_INLINE const u32* body(u32 slot, Header head) const {
    return words(slot, head) <= short_words ? body_at(parts, slot) : scratch_at(slot).body(head);
  }

  /// Marks the message as handled, and returns the slot of its actor's next one.
  RINGLET_DETAIL_INLINE u32 finish(u32 slot) {
    const u32 following = next[slot];
    next[slot] = handled_slot;
    return following == no_slot ? no_slot : following % ends_run;
  }

  RINGLET_DETAIL_INLINE bool is_late() const { return has_passed(deadline); }

  /// Makes a message that has been unpacked into the scratch the one in slot 0.
  RINGLET_DETAIL_INLINE void store_staged(Header head, u32 first, u32 step) {
    const u32 count = scratch.words();
    if (first == 0) {
      flags[0] = static_cast<u32>(head.bits);
      flags[1] = static_cast<u32>(continuation_control(1, count));
    }
    if (count > short_words) return;
    for (u32 i = first; i < 3 * count; i += step) parts[i] = scratch.parts(head)[i];
  }

  // The outbox.

  RINGLET_DETAIL_INLINE Word sent_word(u32 slot) const {
    return joined_word(sent[slot], parts, slot);
  }
  RINGLET_DETAIL_INLINE void put(u32 slot, Word word) { writer_at(slot).write(0, word); }
  RINGLET_DETAIL_INLINE SlotWriter writer_at(u32 slot) {
    return {sent + slot, parts + std::size_t{3} * slot};
  }
  /// The slot past the last one that may hold a send.
  RINGLET_DETAIL_INLINE u32 outbox_end() const { return reserved < limit ? reserved : limit; }

  /// Takes room for a send at the end of the outbox, if `wanted`. Returns its slot, or `no_slot`.
  RINGLET_DETAIL_INLINE u32 append(u32 words, bool wanted = true) {
    const u32 slot = fetch_add_in_block_if(wanted, reserved, words);
    return slot + words <= limit ? slot : no_slot;
  }

  /// Makes every further `append` fail. It also keeps failed ones from overflowing the count.
  RINGLET_DETAIL_INLINE void close_outbox() { store_in_block(reserved, limit + 1); }

  /// Pays for words that are not sent through the outbox. Returns false if there is no credit.
  RINGLET_DETAIL_INLINE bool pay(u32 words) {
    const auto before = static_cast<i32>(fetch_add_in_block(credit, 0U - words));
    if (before >= static_cast<i32>(words)) return true;
    // Only the thread that has used up the shard's credit takes a new grant.
    const Arena& arena = node.queues.arena;
    const bool granted = before >= 0 && arena.pay(words + node.queues.grant);
    const bool paid = granted || arena.pay_or_grow(words);
    fetch_add_in_block(credit, words + (granted ? node.queues.grant : 0));
    return paid;
  }

  /// Does what `pay` does, if that needs nothing from the arena.
  RINGLET_DETAIL_INLINE bool pay_from_own_credit(u32 words) {
    const bool paid = ahead(fetch_add_in_block(credit, 0U - words), words) >= 0;
    if (!paid) fetch_add_in_block(credit, words);
    return paid;
  }

  /// Takes the spill queue's tickets for words that have been paid for. Only this shard sends
  /// there, so the tickets are counted in the batch.
  RINGLET_DETAIL_INLINE Claim draw_spill(u32 words) {
    return {spill_head + fetch_add_in_block(spilled, words), {load_in_block(spill_page)}, {}};
  }

  RINGLET_DETAIL_INLINE SlotWriter spill_writer(Claim drawn, u32 words) {
    const QueueWriter writer = node.queues.writer(spill_queue);
    const Claim claim = writer.settled(drawn, words);
    if (claim.page.bits != drawn.page.bits) store_in_block(spill_page, claim.page.bits);
    return {writer, claim};
  }

  // One thread calls each of these, while no handler runs.

  /// Prepares an empty batch for the consumer of that queue. `node` must be set, `sent` zero,
  /// and `combinable` empty.
  RINGLET_DETAIL_INLINE void start(u32 own_queue) {
    const Queues& queues = node.queues;
    queue = own_queue;
    spill_queue = queue < queues.shards.count ? queues.spill_of(queue) : no_queue;
    if (spill_queue != no_queue) pass_spilled(queues.consumers[spill_queue].queue);
    scratch = queues.scratch_of(queue);
    rounds = Progress::in(queues.consumers[queue].progress).rounds;
    append_credit = credit = 0;
    for (u8& fault : faults) fault = 0;
    open(0);
  }

  /// Records that the spill queue has been sent up to there.
  RINGLET_DETAIL_INLINE void pass_spilled(QueueHead head) {
    spill_head = head.head;
    spill_page = head.page.bits;
    publish(node.queues.tails[spill_queue].tail, head.head);
    node.queues.consumers[spill_queue].queue = head;
  }

  /// Lets handlers append to the outbox from that slot on.
  RINGLET_DETAIL_INLINE void open(u32 first) {
    reserved = first;
    limit = first + append_credit < outbox_capacity ? first + append_credit : outbox_capacity;
    spilled = broadcasts = 0;
  }

  /// Ends a round. It earns the credit of the words that were handled, and spends that of those
  /// that were sent without `pay`. It then takes from the arena or gives back to it, so as to hold
  /// about one grant.
  RINGLET_DETAIL_INLINE void settle(u32 handled_words, u32 sent_words) {
    ++rounds;
    const u32 grant = node.queues.grant;
    u32 held = append_credit + credit + handled_words - sent_words;
    // While the host is using its reserve, what its messages free must go back there. A staged
    // message's credit is already in `credit`.
    const bool has_gained = handled_words > sent_words || handled_words == 0;
    if (has_gained && node.queues.arena.is_overdrawn()) {
      node.queues.arena.refund(held);
      held = 0;
    } else if (held > 2 * grant) {
      node.queues.arena.refund(held - grant);
      held = grant;
    } else if (held < grant - grant / 4 && node.queues.arena.pay(grant - held)) {
      held = grant;
    }
    append_credit = spill_queue == no_queue ? 0 : held < outbox_capacity ? held : outbox_capacity;
    credit = held - append_credit;
  }

  RINGLET_DETAIL_INLINE void return_credit() {
    if (append_credit + credit != 0) node.queues.arena.refund(append_credit + credit);
    append_credit = credit = 0;
  }
};

using Batch = BatchOf<batch_slots>;

}  // namespace ringlet::detail
