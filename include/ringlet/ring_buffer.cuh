// A single-producer, single-consumer ring of slots: a lane from the host, an egress ring to it, or
// a channel between nodes. Each side only loads and stores, since a GPU has no atomics on host
// memory.
//
// A word's lap bit tells whether it belongs to the position asked for, so a reader needs neither
// the producer's cursor nor a fence, and nobody clears a slot.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// Lies directly before the slots.
struct RingCursors {
  alignas(128) u32 tail;  ///< Past the last whole message. Lanes only: it sizes wide reads.
  u32 pressure;           ///< Strands only: whether the producer's node is short of credit.
  alignas(128) u32 head;  ///< Slots before it may be written again.
};

/// A view; the host owns the memory. Each side keeps its own position.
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
  /// The first position that may not be written yet. Pairs with `publish_head`.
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
  /// The words of the message that starts at `position`, or zero unless its last one has arrived.
  RINGLET_DETAIL_INLINE u32 whole_message(u32 position) const {
    const Word first = peek(position);
    if (!holds(position, first)) return 0;
    if (!header_of(first).more()) return 1;
    const Word second = peek(position + 1);
    if (!holds(position + 1, second)) return 0;
    const u32 words = header_of(second).total_words();
    return holds(position + words - 1, peek(position + words - 1)) ? words : 0;
  }
  /// A word of such a message. It has been written, but a warp's stores arrive in any order.
  RINGLET_DETAIL_INLINE Word await(u32 position) const {
    Word word = peek(position);
    while (!holds(position, word)) word = peek(position);
    return word;
  }
  /// Pairs with `publish_tail`: the words before it need no check.
  RINGLET_DETAIL_INLINE u32 tail() const { return load_acquire(cursors->tail); }
  /// Call it only with the words before `head` in hand, so that no load of them is outstanding.
  RINGLET_DETAIL_INLINE void publish_head(u32 head) const {
    publish<Scope::system>(cursors->head, head);
  }

  RINGLET_DETAIL_INLINE Word& slot(u32 position) const {
    return reinterpret_cast<Word*>(cursors + 1)[position & (capacity - 1)];
  }
  RINGLET_DETAIL_INLINE bool lap_at(u32 position) const { return (position & capacity) != 0; }
};

}  // namespace ringlet::detail
