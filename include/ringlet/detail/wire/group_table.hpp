// The table entries that say where actors and buffers live, and the mapping from an actor to its
// shard. Handles are ids into these tables, which change only between leases.
//
// An address is a group id and an index, and no address is used twice. A group's indices start past
// those of the last group with its id. An actor's position is its place in its group, from zero.
//
// A pool or a keyed group has a block of 256 ids, all with the same entry. The id within the block
// and the index together form a number of 40 bits, with a position in the low bits and a generation
// above. The first generation names no single actor: its addresses, called open addresses, are what
// broadcasts and messages with keys are sent to. A keyed group also has the generation before that
// one. Its addresses, called lookup addresses, are for messages with keys that create no actor.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

inline constexpr u32 table_entries = 1 << 16;
/// This limit leaves room to add a shard's number to any index without overflow.
inline constexpr u32 max_group_size = 4'000'000'000;

inline constexpr u32 ids_per_pool = 256;
inline constexpr u64 numbers_per_pool = u64{ids_per_pool} << 32;
inline constexpr u32 max_pool_size = 1 << 28;

constexpr u64 number_in_pool(Header address) {
  return u64{address.group() % ids_per_pool} << 32 | address.index();
}

/// Returns the address with that number, in the pool that the address `any` belongs to.
constexpr Header address_in_pool(Header any, u64 number) {
  return Header::address(any.group() / ids_per_pool * ids_per_pool + static_cast<u32>(number >> 32),
                         static_cast<u32>(number));
}

/// Returns the lookup address of the same bucket as an open address.
constexpr Header lookup_address_for(Header open, u32 buckets) {
  return address_in_pool(open, (number_in_pool(open) - buckets) % numbers_per_pool);
}

/// Whether `to` is a lookup address of the keyed group that starts at `first`.
constexpr bool is_lookup_address(Header to, Header first, u32 buckets) {
  return (number_in_pool(first) - 1 - number_in_pool(to)) % numbers_per_pool < buckets;
}

/// Returns the id of the address's group. For a pool, that is the first id of its block.
constexpr u32 first_id_of(Header address) {
  return (address.pooled() ? address_in_pool(address, 0) : address).group();
}

/// How a group's actors map to shards. They are dealt out in runs of 2^`run_shift` neighbours, so
/// that shards share no cache line.
struct alignas(8) Spread {
  u32 position_mask;  ///< Removes a pool's generation from an index.
  u16 first_shard;
  u8 run_shift;
  /// A shard number below this one means the dedicated block with that number, whose queue follows
  /// the shards' queues. It is a bound, since a stale address may give any shard number.
  u8 dedicated_blocks;
};

/// Types from here on are the engine's own actors.
enum BuiltinType : u32 { system_actor_type = 0x10000, phase_type, topic_type, timeline_type };

/// The indices of a group's actors.
struct GroupExtent {
  u32 first;
  u32 count;
};

/// A group's entry in the table. Its `count` is zero for an id that names no group.
struct alignas(32) GroupEntry {
  std::byte* states;
  Spread spread;
  u32 first;  ///< The index of position zero.
  u32 count;
  u32 type;
  u32 state_bytes : 31 = 0;
  u32 has_lives : 1 = 0;  ///< Whether its type has a lifecycle.

  RINGLET_DETAIL_INLINE u32 position_of(Header to) const {
    return (to.index() - first) & spread.position_mask;
  }

  RINGLET_DETAIL_INLINE GroupExtent extent() const { return {first, count}; }

  /// False if the address is of a group that has been stopped.
  RINGLET_DETAIL_INLINE bool holds(Header to) const { return position_of(to) < count; }
};

/// Who may use a buffer while a lease runs, which decides what a view of it costs.
enum class Sharing : u32 {
  constant,  ///< Nobody writes to it.
  node,      ///< Only this node's device does.
  system,    ///< The host or another node does too.
};

struct alignas(32) BufferEntry {
  std::byte* data;
  u64 bytes;  ///< Zero if the buffer is in another process.
  u32 id;     ///< The whole id; its low bits are the entry's place in the table.
  Sharing sharing = Sharing::constant;
};

/// A node's number of shards, and the arithmetic that maps actors to them.
struct Shards {
  u32 count;
  u32 reciprocal;  ///< Lets `owner` multiply where it would have to divide.

  static constexpr Shards of(u32 count) { return {count, 0xFFFFFFFF / count}; }

  /// Returns the number of the queue that serves the actor with this index.
  RINGLET_DETAIL_INLINE u32 owner(Spread spread, u32 index) const {
    const u32 run = ((index & spread.position_mask) >> spread.run_shift) + spread.first_shard;
    // The estimate of the quotient is short by one at most.
    const u32 shard = run - static_cast<u32>(u64{run} * reciprocal >> 32) * count;
    const u32 place = shard < shard - count ? shard : shard - count;
    return place < spread.dedicated_blocks ? count + place : place;
  }

  /// Returns the index of the `n`th actor, counting from `first`, on the shard that owns `first`.
  RINGLET_DETAIL_INLINE u64 nth_on_shard(Spread spread, u32 first, u32 n) const {
    const u32 mask = (1U << spread.run_shift) - 1;
    const u64 position = u64{first & mask} + n;
    return (first & ~mask) + (position & ~u64{mask}) * count + (position & mask);
  }

  /// How many actors of [first, end) are on the shard that owns `first`.
  RINGLET_DETAIL_INLINE u32 count_on_shard(Spread spread, u32 first, u32 end) const {
    const u32 run = 1U << spread.run_shift;
    const u32 skipped = first & (run - 1);
    const u32 span = end - first + skipped;
    const u32 rest = span % (run * count);
    return span / (run * count) * run + (rest < run ? rest : run) - skipped;
  }

  /// Calls `visit(index, alone)` with the first actor of [first, end) on each shard that has any.
  /// `alone` says whether it is the only one on its shard.
  template <class Visit>
  RINGLET_DETAIL_INLINE void for_each_part(Spread spread, u32 first, u32 end, Visit visit) const {
    const u32 mask = (1U << spread.run_shift) - 1;
    u64 index = first;
    for (u32 part = 0; part < count && index < end; ++part, index = (index | mask) + 1) {
      visit(static_cast<u32>(index), nth_on_shard(spread, static_cast<u32>(index), 1) >= end);
    }
  }
};

}  // namespace ringlet::detail
