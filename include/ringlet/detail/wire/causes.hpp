// Counts of why work was not done, and for whom, so that the host can name the group, the message
// type and the limit.
//
// A node has one small table of counts, keyed by cause, group and message. Any worker adds to it
// with atomics. The three races:
// - Two workers want the same free entry. A compare-and-swap gives it one key, and a worker with
//   another key goes on to the next entry.
// - The table is full, and several workers fall back on their cause's overflow entry. They all
//   store the same key there, so their order does not matter.
// - Emptying the table could lose a count. So the last worker to leave a lease moves the table into
//   the lease's report, when nobody else is left to add.
#pragma once

#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {

enum class Cause : u32 {
  none,
  // A limit was reached.
  queues,
  timers,
  monitors,
  keys,
  subscribers,
  bodies,
  pool,
  addresses,  ///< One bucket of a keyed group has given out all its Refs.
  backlog,    ///< An inbox or a service was too far past its capacity.
  // A handler or a sender made a mistake.
  long_key,
  remote_buffer,
  released_buffer,
  reports,    ///< The actor that took the dead letters has ended.
  bad_index,  ///< An index in a column in device memory was outside its group.
  // Null addresses in checkpoints hold the numbers of the causes above.
  heap,  ///< This one and the next are limits too.
  container_memory,
  bad_element,  ///< A handler used an element that its container did not have.
  full_spawn,   ///< A state given to `spawn` had elements in a container.
  no_event,     ///< The handler of an ordinary message did what only an event's may do.
  late,         ///< A source's event was before its watermark.
  exception,    ///< A generated handler raised an exception, and had no asker to give it to.
  // The rest are ordinary dead letters, which do not count as losses.
  no_receiver,
  inbox_full,
  cancelled,
  late_dropped,  ///< Like `late`, from a source that expects such events.
  malformed,
};
inline constexpr u32 cause_count = static_cast<u32>(Cause::malformed) + 1;

constexpr bool is_limit(Cause cause) {
  return (cause != Cause::none && cause < Cause::long_key) || cause == Cause::heap ||
         cause == Cause::container_memory;
}
constexpr bool is_loss(Cause cause) { return cause != Cause::none && cause < Cause::no_receiver; }

/// The text with which a handler fails for that cause. It fits in a Failure.
constexpr const char* failure_text(Cause cause) {
  return cause == Cause::container_memory ? "a container could not grow: the heap is full"
         : cause == Cause::bad_element    ? "it used an element that a container does not have"
         : cause == Cause::no_event       ? "only an event's handler may schedule, cancel or spawn"
         : cause == Cause::full_spawn
             ? "it gave spawn a state whose containers are not empty"
             : "it viewed a buffer that was released or is on another rank";
}

/// A null address that remembers why an actor of that group could not be named, so that a message
/// to it is reported with that cause.
constexpr Header null_because(Cause cause, Header group) {
  return Header::address(null_group, static_cast<u32>(cause) << 16 | first_id_of(group));
}

/// Returns the cause that `null_because` put in an address, or `none` for any other address.
constexpr Cause cause_of_null(Header address) {
  const u32 cause = address.index() >> 16;
  return address.group() == null_group && cause < cause_count ? static_cast<Cause>(cause)
                                                              : Cause::none;
}

constexpr Header group_of_null(Header address) {
  return Header::address(address.index() & 0xFFFF, 0);
}

/// A cause, with the group and the message type that it affected.
struct CauseKey {
  u64 bits = 0;

  /// Makes the key for a message to `to`. The host's ports have only three keys for each cause: one
  /// for the answers, one for the log, and one for all inboxes and services.
  static constexpr CauseKey of(Cause cause, Header to) {
    const bool port = to.group() == host_group;
    const u32 what = !port ? to.selector() : (to.index() < 2 ? to.index() : 2) << 8;
    return {u64{static_cast<u32>(cause)} << 32 | (port ? host_group : first_id_of(to)) << 16 |
            what};
  }

  constexpr Cause cause() const { return static_cast<Cause>(bits >> 32); }
  /// Returns a header that has only the group's id, and the message or the signal.
  constexpr Header header() const { return {bits & 0xFFFFFFFF}; }
};

struct CauseTable {
  struct Entry {
    u64 key;  ///< A CauseKey, or zero while the entry is free.
    u64 count;
  };

  static constexpr u32 size = 48;

  /// The first `cause_count` entries are for overflow. Each counts one cause, for all the keys that
  /// find no entry of their own.
  Entry entries[size];

  constexpr bool any() const {
    u64 counts = 0;
    for (const Entry& entry : entries) counts |= entry.count;
    return counts != 0;
  }

  RINGLET_DETAIL_INLINE void count(CauseKey key, u64 more) {
    u32 at = cause_count;
    RINGLET_DETAIL_ROLLED
    for (; at < size; ++at) {
      if (observe(entries[at].key) == 0) replace(entries[at].key, 0, key.bits);
      if (observe(entries[at].key) == key.bits) break;
    }
    if (at == size) {
      at = static_cast<u32>(key.cause());
      publish(entries[at].key, CauseKey::of(key.cause(), {}).bits);
    }
    add(entries[at].count, more);
  }
};

}  // namespace ringlet::detail
