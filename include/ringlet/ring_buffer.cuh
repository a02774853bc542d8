// A single-producer, single-consumer ring of slots. Each side only loads and stores, since a GPU
// has no atomics on host memory. It has three uses:
// - A lane: the host writes it, and a node reads it.
// - An egress ring: a node's egress worker writes it, and the host reads it.
// - A channel: one node's egress worker writes it, and another node's link receiver reads it.
//
// A word's lap bit flips on each pass round the ring, and so tells whether the word belongs to the
// position asked for. A reader therefore needs neither the producer's cursor nor a fence, and
// nobody clears a slot. The three races:
// - The consumer reads a slot as it is written. The lap bit arrives with the rest of the word (see
//   `Word`), so the consumer either gets the new word or sees that it has the old one.
// - A warp's stores arrive in any order, so a message's last word may be visible before the others.
//   The consumer checks the lap bit of each word, in `await`.
// - The producer comes round to a slot that is still being read. It stays below `limit`, and the
//   consumer publishes its head only after its loads of the earlier slots have returned.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// The ring's shared counters, which lie directly before its slots in memory.
struct RingCursors {
  /// Sizes wide reads. In a lane, it is the position past the last whole message. In a channel, the
  /// words before it have been stored, but may not have arrived. Egress rings do not use it.
  alignas(128) u32 tail;
  /// Channels only: zero unless the producer's node is short of credit. It is then odd, and changes
  /// with each of that node's full turnovers.
  u32 pressure;
  alignas(128) u32 head;  ///< The producer may overwrite the slots before this position.
};

/// A view of a ring, whose memory the host owns. Each side keeps its own position.
struct RingBuffer {
  RingCursors* cursors = nullptr;
  u32 capacity = 0;  ///< In slots, a power of two.

  static constexpr std::size_t bytes_for(u32 capacity) {
    return sizeof(RingCursors) + sizeof(Word) * capacity;
  }

  /// Makes the ring empty at `first_ticket`, before either side uses it.
  void reset() const {
    *cursors = {first_ticket, 0, first_ticket};
    for (u32 i = 0; i < capacity; ++i) {
      slot(first_ticket + i) = with_lap({}, !lap_at(first_ticket + i));
    }
  }

  // For the producer.

  RINGLET_DETAIL_INLINE void write(u32 position, Word word) const {
    publish_word<Scope::system>(slot(position), with_lap(word, lap_at(position)));
  }
  RINGLET_DETAIL_INLINE void publish_tail(u32 tail) const {
    publish<Scope::system>(cursors->tail, tail);
  }
  /// Returns the first position that may not be written yet. The load pairs with `publish_head`.
  RINGLET_DETAIL_INLINE u32 limit() const { return head() + capacity; }
  RINGLET_DETAIL_INLINE u32 head() const { return observe<Scope::system>(cursors->head); }

  // For the consumer.

  RINGLET_DETAIL_INLINE Word peek(u32 position) const {
    return observe_word<Scope::system>(slot(position));
  }
  /// Whether `word`, peeked at most one lap past the head, was written for `position`.
  RINGLET_DETAIL_INLINE bool holds(u32 position, Word word) const {
    return header_of(word).lap() == lap_at(position);
  }
  /// Returns the length in words of the message that starts at `position`, or zero if its last word
  /// has not arrived.
  RINGLET_DETAIL_INLINE u32 whole_message(u32 position) const {
    const Word first = peek(position);
    if (!holds(position, first)) return 0;
    if (!header_of(first).more()) return 1;
    const Word second = peek(position + 1);
    if (!holds(position + 1, second)) return 0;
    const u32 words = header_of(second).total_words();
    return holds(position + words - 1, peek(position + words - 1)) ? words : 0;
  }
  /// Waits for a word of a message that `whole_message` has found. The word has been written, but a
  /// warp's stores arrive in any order.
  RINGLET_DETAIL_INLINE Word await(u32 position) const {
    Word word = peek(position);
    while (!holds(position, word)) word = peek(position);
    return word;
  }
  /// This acquire pairs with `publish_tail`, so a lane's words before the tail need no lap check.
  RINGLET_DETAIL_INLINE u32 tail() const { return load_acquire(cursors->tail); }
  /// Gives the slots before `head` back to the producer, and pairs with the load in `head()`. On a
  /// GPU the store is relaxed, so every load of those slots must have returned before the call.
  RINGLET_DETAIL_INLINE void publish_head(u32 head) const {
    publish<Scope::system>(cursors->head, head);
  }

  RINGLET_DETAIL_INLINE Word& slot(u32 position) const {
    return reinterpret_cast<Word*>(cursors + 1)[position & (capacity - 1)];
  }
  RINGLET_DETAIL_INLINE bool lap_at(u32 position) const { return (position & capacity) != 0; }
};

}  // namespace ringlet::detail
