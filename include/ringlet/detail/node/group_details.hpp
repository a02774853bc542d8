// What a node keeps for a group besides its states, if its type has a lifecycle, phases,
// constants or a timeline, and the signals that the engine sends to actors.
//
// An actor's Life and a bucket's chain belong to the shard that owns their position, as a state
// does, and so need no lock. What workers share (the free list, the expiry deadlines and a few
// counters) they change only with atomics.
#pragma once

#include <ringlet/detail/node/event_queue.hpp>
#include <ringlet/detail/node/monitors.hpp>
#include <ringlet/detail/node/occupancy.hpp>
#include <ringlet/detail/node/timeline_state.hpp>
#include <ringlet/detail/node/timers.hpp>
#include <ringlet/detail/node/waves.hpp>
#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/generator_state.hpp>
#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/detail/wire/spawn_order.hpp>
#include <ringlet/supervision.hpp>

namespace ringlet::detail {

enum class LifeStage : u32 { unstarted, running, ended };

/// The part of a Life that every message to the actor looks at.
struct Presence {
  Header address;  ///< Set only in a pool or a keyed group.
  LifeStage stage;
  Link timers;  ///< The head of its list of timers.
};

/// The engine's record of one actor that has a lifecycle.
struct alignas(64) Life : Presence {
  Link monitors;        ///< The root of its tree of monitors.
  u32 recent_restarts;  ///< The restarts since `window_start`.
  u32 monitors_until_probe;
  union {
    u64 window_start;
    /// In a keyed group on a timeline, which restarts nobody: every pending event from this tick on
    /// is another sender's, and for the key. So an actor that ends need not look at those.
    u64 inverted_personal_end;
  };
  Header parent;     ///< In a pool on a timeline, its bits are the actor's identity instead.
  u64 last_message;  ///< When it last handled a message. Set only if it can expire.
  SpawnOrder birth;  ///< Set only in a pool.

  RINGLET_DETAIL_INLINE void note_personal_event(u64 tick) {
    if (~(tick + 1) < inverted_personal_end) inverted_personal_end = ~(tick + 1);
  }
};

/// The chain of keyed actors whose keys hash to one position. Each has an address with a generation
/// of its own. A later actor may reuse that address, unless a Ref to it has been made.
struct Bucket {
  Link first;
  u32 spent;  ///< The highest generation that a Ref has had. New actors get higher ones.
};

/// A keyed actor's entry in its bucket's chain. It repeats enough of the key and the Life that a
/// message with an integer key reads neither. The entries of a million actors fit in a GPU's L2.
struct alignas(16) BucketEntry {
  u64 key;  ///< Zero if the keys are texts.
  Link next;
  u32 generation;  ///< That of the actor's address.
};

struct GroupDetails {
  Life* lives;
  Stamp* stamps;             ///< One for each shard and each dedicated block.
  const std::byte* initial;  ///< The state that an actor starts with unless it is given its own.
  /// Each actor's own initial state. Null unless those may differ and the actors may be restarted.
  std::byte* restart_states;
  Supervision supervision;
  const std::byte* constants;
  const GeneratorPlace* generators;  ///< The `Random` fields of a state.
  u32 generator_count;

  // For a type with a timeline.
  u32 event_bytes;           ///< The size of each event in a queue.
  u16 origin;                ///< See EventStamp.
  EventQueue* event_queues;  ///< One for each slot.
  TimelineState* timeline;   ///< Null until the group is on one.

  // For pools and keyed groups.
  Header first;
  u32 positions;
  u32 position_bits;
  u32 seed;  ///< As in GroupId.
  /// For a pool on several nodes, the first position of each 2^`chunk_shift` slots on this one.
  u32 chunk_shift;
  const u32* chunk_positions;
  /// In a pool, the number of the next address for each free position. In a keyed group, a Link to
  /// each free slot.
  FreeList free;
  Occupancy occupancy;
  Bucket* buckets;
  BucketEntry* entries;  ///< One for each slot.
  std::byte* keys;
  u64 expire_after;
  /// A deadline for each slot, if the actors expire. It may be earlier than the actor's true
  /// expiry, but never later.
  Deadlines expiries;
  u64* expiring;  ///< The address in each slot, for the sweepers.
  u32 key_bytes;
  u32 closed;  ///< Set while the group is being stopped, when it takes no new actor.

  u32 has_spent;  ///< Whether any bucket's `spent` has been set.
  alignas(128) BroadcastCounters broadcasts;
  /// No address that the group has given out has a higher number.
  alignas(128) u64 highest_number;
  u64 retired;  ///< How many of a pool's positions have used up their addresses.

  RINGLET_DETAIL_INLINE u32 position_at(u32 slot) const {
    if (chunk_positions == nullptr) return slot;
    return chunk_positions[slot >> chunk_shift] + slot % (1U << chunk_shift);
  }

  RINGLET_DETAIL_INLINE u64 generation_step() const { return u64{1} << position_bits; }

  RINGLET_DETAIL_INLINE u32 generation_of(Header actor) const {
    return static_cast<u32>((number_in_pool(actor) - number_in_pool(first)) >> position_bits);
  }

  RINGLET_DETAIL_INLINE Header address_at(u32 position, u32 generation) const {
    return address_in_pool(first,
                           number_in_pool(first) + position + generation * generation_step());
  }

  /// The last generation that a keyed group's bucket can give out.
  RINGLET_DETAIL_INLINE u32 last_generation() const {
    return static_cast<u32>((numbers_per_pool - number_in_pool(first)) >> position_bits) - 1;
  }

  /// Later generations never get a Ref, so they can be reused and a bucket can always take new
  /// keys.
  RINGLET_DETAIL_INLINE u32 last_generation_for_refs() const { return last_generation() / 8 * 7; }

  /// Whether the address means whoever lives at its position, rather than one particular actor.
  RINGLET_DETAIL_INLINE bool is_open_address(Header to) const {
    return to.group() == first.group() && to.index() - first.index() < positions;
  }
  RINGLET_DETAIL_INLINE bool is_lookup(Header to) const {
    return is_lookup_address(to, first, positions);
  }
  /// In a keyed group, whether the address names a bucket and not one particular actor.
  RINGLET_DETAIL_INLINE bool names_bucket(Header to) const {
    return is_open_address(to) || is_lookup(to);
  }
};

/// The engine's messages to an actor that has a lifecycle, or to one of its own actors. The order
/// matters, since `Lifecycle::handle_signal` and the link receiver test for ranges.
enum class Signal : u32 {
  start,
  stop,
  monitor,    ///< Carries the watcher.
  demonitor,  ///< Carries the watcher.
  probe,      ///< Carries a Probe to a watcher that may have ended.
  escalate,   ///< Carries an Escalation.
  expire,
  create,          ///< Carries the parent, and then the state.
  create_default,  ///< Carries only the parent.
  spawn,  ///< The host's `create`, sent to any position of a pool, whose shard finds a free place.
  spawn_default,  ///< The host's `create_default`.
  subscribe,      ///< Carries the subscriber.
  unsubscribe,
  await_quiet,  ///< Carries the listener, or is sent as an ask.
  contribute,   ///< Carries a Contribution to a system actor.
  fold,         ///< Carries a FoldStep. It is broadcast to system actors.
  answer,       ///< Carries a HostAnswer, for a system actor to pass on.
  columns,      ///< Carries a ColumnSignal, which never leaves its lane.
  await_lane,   ///< Holds up its lane until another has been read; see lane_signals.hpp.
  event,        ///< Carries a WireEvent.
  run_events,   ///< A shard gives it to an actor that is due. It never enters a queue.
  // These three go to system actors; see windows.hpp.
  window,
  arrival,
  watermark,
  // The link receiver handles these two itself, so they never reach a shard.
  wave_front,
  wave_share,
};

constexpr Header signal_to(Header address, Signal signal, Form form = Form::tell) {
  return Header{address.receiver().bits | signal_bit}
      .with_message(static_cast<u32>(signal))
      .with_form(form);
}

constexpr Signal signal_of(Header header) { return static_cast<Signal>(header.message()); }
constexpr bool is_signal(Header header, Signal signal) {
  return header.selector() == (static_cast<u32>(signal) << 8 | signal_bit);
}

}  // namespace ringlet::detail
