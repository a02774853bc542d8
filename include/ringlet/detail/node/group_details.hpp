// What a group has beyond its states, if its type has a lifecycle or phases.
//
// An actor's Life, and a bucket's chain, belong to the shard that their position is on, as a state
// does. Only the free lists are shared.
#pragma once

#include <ringlet/detail/node/monitors.hpp>
#include <ringlet/detail/node/timers.hpp>
#include <ringlet/detail/wire/birth_order.hpp>
#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/group_table.hpp>
#include <ringlet/supervision.hpp>

namespace ringlet::detail {

enum class LifeStage : u32 { unstarted, running, ended };

struct alignas(64) Life {
  Header address;  ///< In a pool or a keyed group.
  LifeStage stage;
  Link next;  ///< In its bucket.
  Link monitors;
  u32 recent_restarts;
  Link timers;
  u32 monitors_until_probe;
  u64 window_start;
  Header parent;
  u64 last_message;
  BirthOrder birth;  ///< In a pool.
};

/// The keyed actors whose keys hash alike. Each has an address with a generation of its own. That
/// may go to a later actor, unless a Ref to it has been made.
struct Bucket {
  Link first;
  u32 spent;  ///< The highest generation that a Ref has had.
};

/// How many messages a shard has handled for the group. Only a change in it means anything.
struct alignas(64) Activity {
  u32 messages;
};

struct GroupDetails {
  Life* lives;
  Activity* activity;  ///< For each queue of actors.
  const std::byte* initial;
  std::byte* restart_states;  ///< For each actor, if they differ and it may be restarted.
  Supervision supervision;

  // For pools and keyed groups.
  Header first;
  u32 positions;
  u32 position_bits;
  FreeList free;  ///< Of a pool's next addresses as numbers, or of Links to a keyed group's slots.
  Bucket* buckets;
  std::byte* keys;
  u64 expire_after;
  Deadlines expiries;  ///< By slot, if its actors expire. None is later than its actor's.
  u64* expiring;       ///< The address in each slot, for the sweepers.
  u32 key_bytes;
  u32 closed;  ///< It is being stopped, and takes no newcomer.

  u32 has_spent;  ///< Whether any bucket has.
  alignas(128) BroadcastCounters broadcasts;
  alignas(128) u64 highest_number;  ///< Of any address that it has given out.

  RINGLET_DETAIL_INLINE u64 generation_step() const { return u64{1} << position_bits; }

  RINGLET_DETAIL_INLINE u32 generation_of(Header actor) const {
    return static_cast<u32>((number_in_pool(actor) - number_in_pool(first)) >> position_bits);
  }

  /// Of a keyed group's buckets.
  RINGLET_DETAIL_INLINE u32 last_generation() const {
    return static_cast<u32>((numbers_per_pool - number_in_pool(first)) >> position_bits) - 1;
  }

  /// The later ones never get a Ref, so that a bucket can always take keys.
  RINGLET_DETAIL_INLINE u32 last_generation_for_refs() const { return last_generation() / 8 * 7; }

  /// Whether it is for whoever is at that position, and not for one actor.
  RINGLET_DETAIL_INLINE bool is_open_address(Header to) const {
    return to.group() == first.group() && to.index() - first.index() < positions;
  }
};

/// What the engine tells an actor that has a lifecycle, or one of its own actors.
enum class Signal : u32 {
  start,
  stop,
  monitor,    ///< With the watcher.
  demonitor,  ///< With the watcher.
  probe,      ///< With a Probe, to a watcher that may have ended.
  escalate,   ///< With an Escalation.
  expire,
  create,  ///< With the parent, and then the state.
  create_default,
  spawn,  ///< From the host: the same, to any position of a pool.
  spawn_default,
  subscribe,  ///< With the subscriber.
  unsubscribe,
  await_quiet,  ///< With the listener, or as an ask.
  wave,
  wave_done,
  answer,  ///< A HostAnswer, for a system actor to pass on.
  // These two end where they land.
  wave_front,
  wave_share,
};

constexpr Header signal_to(Header address, Signal signal, Form form = Form::tell) {
  return Header{address.receiver().bits | signal_bit}
      .with_message(static_cast<u32>(signal))
      .with_form(form);
}

constexpr Signal signal_of(Header header) { return static_cast<Signal>(header.message()); }

}  // namespace ringlet::detail
