// Merges a round's combinable tells to one receiver while they are in the outbox.
//
// The threads of a warp first merge theirs in registers. One of them then looks in the batch's hash
// table for an earlier message with the same header and key. It merges into that, or else appends
// its own and enters it in the table.
//
// A merged message takes the place of the earliest, so it must not get ahead of a sender's other
// messages. So a sender merges only into slots that come after those; see
// `Worker::start_combining`.
//
// The race: several threads of a block want one entry. Each takes it by exchanging its slot for
// `locked`, which also guards the message in that slot.
#pragma once

#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/reduce.hpp>

namespace ringlet::detail {

inline constexpr u32 max_combined_bytes = 256;

template <class M>
inline constexpr bool declares_merge = requires(const M& message) {
  requires std::is_same_v<decltype(ringlet_merge(message, message)), M>;
};

/// Whether the engine merges tells of an M that travel with that Key.
template <class Key, class M>
inline constexpr bool is_merged =
    declares_merge<M> && !is_packed<M> && sizeof(M) <= max_combined_bytes &&
    wire_size<Key>() <= sizeof(u64);

template <class Key, class M>
struct CombinableTell {
  Header header;
  Key key;
  M message;

  RINGLET_DETAIL_INLINE static u32* message_in(Batch& batch, u32 slot) {
    constexpr u32 offset = std::is_empty_v<Key> ? 0 : Joined<Key, M>::second_offset / 4;
    return batch.parts + std::size_t{3} * slot + 1 + offset;
  }

  /// Merges it into the message in that slot, if that has the same receiver and type.
  RINGLET_DETAIL_INLINE bool merge_into(Batch& batch, u32 slot) const {
    if ((batch.sent_word(slot).control & ~more_bit) != header.bits) return false;
    if constexpr (!std::is_empty_v<Key>) {
      if (read_as<Key>(body_at(batch.parts, slot)) != key) return false;
    }
    if constexpr (!std::is_empty_v<M>) {
      u32* held = message_in(batch, slot);
      const M both = ringlet_merge(copy_of<M>(held), message);
      copy_bytes(static_cast<std::byte*>(__builtin_assume_aligned(held, 4)), bytes_of(both),
                 sizeof(M));
    }
    return true;
  }

  /// Appends it to the outbox. Returns its slot, or `no_slot`.
  RINGLET_DETAIL_INLINE u32 append_to(Batch& batch) const {
    const auto& joined = join(key, message);
    const auto sent = envelope(header, 0, joined);
    const u32 slot = batch.append(sent.words());
    if (slot == no_slot) return slot;
    SlotWriter room = batch.writer_at(slot);
    for_each_word<Joined<u64, M>>(sent.words(), [&](u32 i) { room.write(i, sent.word(i)); });
    return slot;
  }

  /// Puts it into the outbox, at or after the slot `floor`. Returns false if there is no room.
  RINGLET_DETAIL_INLINE bool post(Batch& batch, u32 floor) const {
    constexpr u32 entries = sizeof batch.combinable / sizeof(CombinableSend);
    CombinableSend& entry = batch.combinable[static_cast<u32>(scatter(header.bits)) % entries];
    u32 slot = CombinableSend::locked;
    while (slot == CombinableSend::locked) slot = exchange_in_block(entry.slot, slot);
    fence_in_block();
    const auto round = static_cast<u32>(batch.rounds);
    if (slot == no_slot || entry.round != round || slot < floor || !merge_into(batch, slot))
      slot = append_to(batch);
    entry.round = round;
    fence_in_block();
    store_in_block(entry.slot, slot);
    return slot != no_slot;
  }
};

/// Whether the outbox has room to append a few more of an M. Otherwise an ordinary tell is
/// better, since that may overwrite the message that is being handled.
template <class M>
RINGLET_DETAIL_INLINE bool has_room_to_combine(const Batch& batch) {
  return load_in_block(batch.reserved) + 4 * words_for(token_bytes + wire_size<M>()) <= batch.limit;
}

/// Sends a tell, which may merge with others. If it cannot, it counts the loss.
template <class Key, class M>
RINGLET_DETAIL_INLINE void tell_combined(Worker& worker, Header header, const Key& key,
                                         const M& message) {
  CombinableTell<Key, M> tell{header, key, message};
  u32 floor = worker.start_combining();
  CoalescedThreads threads{header.bits};
  if constexpr (!std::is_empty_v<Key>) threads.narrow(key);
  threads.reduce(floor, [](u32 a, u32 b) { return a > b ? a : b; });
  if constexpr (!std::is_empty_v<M>)
    threads.reduce(tell.message, [](const M& a, const M& b) { return ringlet_merge(a, b); });
  if (threads.leads() && !tell.post(worker.batch(), floor)) [[unlikely]] {
    worker.out_of_line(
        [tell](Worker& callee) { send(callee, tell.header, 0, tell.key, tell.message); });
  }
  // The others' later sends must come after it.
  threads.sync();
}

}  // namespace ringlet::detail
