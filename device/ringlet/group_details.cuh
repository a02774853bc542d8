// What a group has beyond its states, if its type has a lifecycle or phases.
//
// An actor's Life, and a bucket's chain, belong to the shard that their position is on, as a state
// does. Only the free lists are shared.
#pragma once

#include <ringlet/free_list.cuh>
#include <ringlet/placement.cuh>
#include <ringlet/supervision.hpp>
#include <ringlet/timers.cuh>

namespace ringlet::detail {

/// A record's number plus one, or zero for none.
using Link = u32;

enum class LifeStage : u32 { unstarted, running, ended };

struct alignas(64) Life {
  Header address;  ///< In a pool or a keyed group.
  LifeStage stage;
  Link next;  ///< In its bucket.
  Link monitors;
  u32 recent_restarts;
  u32 epoch;  ///< Restarts so far. A timer from an earlier one is void.
  u32 monitors_until_probe;
  u64 window_start;
  Header parent;
  u64 last_message;
  TimerToken expiry;
};

/// The keyed actors whose keys hash alike.
struct Bucket {
  Link first;
  u32 generations;  ///< Given out so far.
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
  u32 key_bytes;
  u32 closed;  ///< It is being stopped, and takes no newcomer.

  alignas(128) u64 highest_number;  ///< Of any address that it has given out.

  RINGLET_DETAIL_INLINE u64 generation_step() const { return u64{1} << position_bits; }

  /// Whether it is for whoever is at that position, and not for one actor.
  RINGLET_DETAIL_INLINE bool is_open_address(Header to) const {
    return to.group() == first.group() && to.index() - first.index() < positions;
  }
};

struct Monitor {
  Header watcher;
  Link next;
};

struct MonitorTable {
  Monitor* records;
  FreeList free;
};

/// What the engine tells an actor that has a lifecycle, or one of its own actors.
enum class Signal : u32 {
  start,
  stop,
  monitor,  ///< With the watcher.
  demonitor,
  probe,     ///< With a Probe, to a watcher that may have ended.
  escalate,  ///< With an Escalation.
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
  answer,  ///< A HostAnswer, for a clerk to pass on.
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
