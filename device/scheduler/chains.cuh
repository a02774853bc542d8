// Finds a batch's chains. A chain is the messages for one actor, linked in slot order through
// `Batch::next`. One thread handles a whole chain, so no actor runs in two threads at once. GPU only.
//
// 1. Each message writes its slot into a hash table, under its receiver. One writer wins each entry,
//    and becomes the representative of its actor's messages.
// 2. A message that finds another actor's slot there uses a second table, with compare-and-swap.
//    Every message but the representative then joins the representative's list, in no order.
// 3. Each message finds the one before it. It walks the list and scans back through the slots at the
//    same time, so neither a long chain nor a sparse one takes long.
//
// Each step goes over all of a thread's rows without a branch, so that their latencies overlap. The
// few rows that need a loop are noted, and are then taken one by one.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// A number that is equal for all messages that may touch the same actor's state. A pool's addresses
/// lose their generation.
RINGLET_DETAIL_INLINE u64 actor_key(const GroupTables& groups, Header to) {
  if (!to.pooled()) [[likely]]
    return to.receiver().bits;
  return address_in_pool(to, to.index() & read_table(groups[to.group()].spread).position_mask).bits;
}

/// The whole block sets the first `Count` elements of an aligned array to all ones.
template <u32 Count, class T>
RINGLET_DETAIL_INLINE void fill_with_ones(T* array, u32 thread) {
  constexpr u32 words = Count * sizeof(T) / sizeof(Word);
  RINGLET_DETAIL_UNROLL
  for (u32 first = 0; first < words; first += block_threads) {
    if (first + thread < words) reinterpret_cast<Word*>(array)[first + thread] = {~u64{0}, ~u64{0}};
  }
}

/// Each mask has a bit for each of a thread's rows.
struct ChainStarts {
  u32 rows;    ///< The rows that have a chain's first message.
  u32 longer;  ///< The rows whose chains have more than one.
};

/// Every thread of the block has a ChainFinder, for one slot in each of `Rows` rows.
template <u32 Rows>
class ChainFinder {
 public:
  /// A barrier must follow, after the calls to `announce`.
  RINGLET_DETAIL_INLINE ChainFinder(const GroupTables& groups, BlockMemory& memory, u32 thread)
      : groups_(groups), batch_(memory.batch), plan_(memory.plan), thread_(thread) {
    fill_with_ones<slots>(plan_.collided, thread);
    fill_with_ones<slots>(plan_.lists, thread);
    fill_with_ones<slots>(batch_.next, thread);
  }

  /// Takes step 1 for a row. A row without a message has a null header.
  RINGLET_DETAIL_INLINE void announce(u32 row, Header head) {
    keys_[row] = actor_key(groups_, head);
    if (head.is_head()) {
      heads_ |= 1U << row;
      first_table()[entry_for(keys_[row])] = static_cast<u16>(slot_in(row));
    }
  }

  /// Links the messages in the first `words` slots. The links are complete after the next barrier.
  RINGLET_DETAIL_INLINE ChainStarts link(u32 words) {
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if (slot_in(row) >= words) heads_ &= ~(1U << row);
    }
    join_lists();
    __syncthreads();
    return link_in_order();
  }

 private:
  static constexpr u32 slots = Rows * block_threads;
  static constexpr u32 empty = ~0U;
  /// The first table lies in the end of the outbox, which holds nothing until the handlers run.
  static constexpr u32 first_table_size =
      (Batch::outbox_capacity - Batch::capacity) * 3 * sizeof(u32) / sizeof(u16);

  RINGLET_DETAIL_INLINE u16* first_table() const {
    return reinterpret_cast<u16*>(&batch_.parts[3 * Batch::capacity]);
  }

  RINGLET_DETAIL_INLINE static u32 hash_of(u64 key) {
    const u32 mixed = (static_cast<u32>(key >> 32) + Header{key}.group() * 0x632BE5ABU) * 0x9E3779B1U;
    return (mixed ^ mixed >> 16) * 0x85EBCA6BU;
  }
  RINGLET_DETAIL_INLINE static u32 entry_for(u64 key) {
    return __umulhi(hash_of(key), first_table_size);
  }

  RINGLET_DETAIL_INLINE u32 slot_in(u32 row) const { return row * block_threads + thread_; }
  RINGLET_DETAIL_INLINE bool is_head(u32 row) const { return (heads_ >> row & 1) != 0; }
  RINGLET_DETAIL_INLINE u64 key_at(u32 slot) const { return actor_key(groups_, batch_.header(slot)); }

  RINGLET_DETAIL_INLINE void join(u32 slot, u32 representative) const {
    plan_.representatives[slot] = static_cast<u16>(representative);
    if (representative != slot)
      plan_.links[slot] = static_cast<u16>(atomicExch(&plan_.lists[representative], slot));
  }

  RINGLET_DETAIL_INLINE void join_lists() const {
    u32 winners[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row)
      winners[row] = is_head(row) ? first_table()[entry_for(keys_[row])] : slot_in(row);
    u32 collided = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      if (winners[row] != slot_in(row) && key_at(winners[row]) != keys_[row]) collided |= 1U << row;
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row)
      join(slot_in(row), (collided >> row & 1) != 0 ? slot_in(row) : winners[row]);

    RINGLET_DETAIL_ROLLED
    for (; collided != 0; collided &= collided - 1) {
      const u32 slot = slot_in(past_lowest(collided) - 1);
      const u64 key = key_at(slot);
      u32 entry = __umulhi(hash_of(key) * 0x2C1B3C6DU, slots);
      u32 holder = 0;
      while ((holder = atomicCAS(&plan_.collided[entry], empty, slot)) != empty && key_at(holder) != key)
        entry = (entry + 1) % slots;
      if (holder != empty) join(slot, holder);
    }
  }

  RINGLET_DETAIL_INLINE ChainStarts link_in_order() const {
    u32 representatives[Rows];
    u32 listed[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      representatives[row] = plan_.representatives[slot_in(row)];
      listed[row] = is_head(row) ? plan_.lists[representatives[row]] : empty;
    }
    ChainStarts starts{0, 0};
    u32 searching = 0;  // The rows whose chains have three messages or more.
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 earliest = representatives[row] < listed[row] ? representatives[row] : listed[row];
      if (listed[row] != empty) starts.longer |= 1U << row;
      if (listed[row] != empty && plan_.links[listed[row]] != no_slot) {
        searching |= 1U << row;
      } else if (earliest < slot_in(row)) {
        batch_.next[earliest] = static_cast<u16>(slot_in(row));
      } else {
        starts.rows |= 1U << row;
      }
    }
    RINGLET_DETAIL_ROLLED
    for (; searching != 0; searching &= searching - 1) {
      const u32 row = past_lowest(searching) - 1;
      if (const i32 before = predecessor_of(slot_in(row)); before >= 0) {
        batch_.next[before] = static_cast<u16>(slot_in(row));
      } else {
        starts.rows |= 1U << row;
      }
    }
    starts.rows &= heads_;
    return starts;
  }

  /// Returns the slot of the same actor's previous message, or -1.
  RINGLET_DETAIL_INLINE i32 predecessor_of(u32 slot) const {
    const u32 representative = plan_.representatives[slot];
    i32 found = representative < slot ? static_cast<i32>(representative) : -1;
    u32 member = plan_.lists[representative];
    for (i32 back = static_cast<i32>(slot) - 1; member != no_slot && back > found; --back) {
      if (member < slot && static_cast<i32>(member) > found) found = static_cast<i32>(member);
      if (plan_.representatives[back] == representative) found = back;
      member = plan_.links[member];
    }
    return found;
  }

  const GroupTables& groups_;
  Batch& batch_;
  PlanMemory<block_threads>& plan_;
  u32 thread_;
  u32 heads_ = 0;  ///< The rows that have a message's head.
  u64 keys_[Rows];
};

}  // namespace ringlet::detail
