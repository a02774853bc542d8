// The table of monitors, which say who is told when an actor ends.
//
// Each actor's monitors form a digital search tree whose root is in its Life: the bits of a
// watcher's hash choose the way down. So adding or withdrawing one takes about log n steps, and
// nothing is rebalanced. Only the actor's own shard uses its tree, which therefore has no races.
// All shards share the free list of records.
#pragma once

#include <ringlet/detail/node/timers.hpp>
#include <ringlet/pool.hpp>

namespace ringlet::detail {

struct Monitor {
  /// The header that the Ended is sent with. For a subscription, see `subscription_to`.
  Header watcher;
  Link children[2];
  u32 count;  ///< How many monitors that watcher has on the actor.
};

/// Makes the watcher for a subscription, so that the topic drops the subscriber when that ends. It
/// is the topic's address, with `signal_bit` and the subscriber's flags and message.
constexpr Header subscription_to(Header topic, Header subscriber) {
  return {topic.receiver().bits | (subscriber.bits & 0xFFFF) | signal_bit};
}

/// Recovers the subscriber from a result of `subscription_to`, given the actor that is watched.
constexpr Header subscriber_in(Header subscription, Header actor) {
  return {actor.receiver().bits | (subscription.bits & 0xFFFF & ~signal_bit)};
}

struct MonitorTable {
  Monitor* records;
  FreeList free;

  /// Returns the link that leads to the watcher's record, or the empty link where that would go.
  RINGLET_DETAIL_INLINE static Link& place_of(Monitor* records, Link& root, Header watcher) {
    Link* link = &root;
    for (u64 way = scatter(watcher.bits); *link != 0 && records[*link - 1].watcher != watcher;
         way >>= 1) {
      link = &records[*link - 1].children[way & 1];
    }
    return *link;
  }

  /// Adds a monitor, and returns false if the table is full. A repeated subscription counts once.
  RINGLET_DETAIL_OUT_OF_LINE bool add(Link& root, Header watcher) const {
    Link& link = place_of(records, root, watcher);
    if (link != 0) {
      if (!watcher.signal()) ++records[link - 1].count;
      return true;
    }
    link = static_cast<Link>(free.take([](u32 n) { return n + 1; }));
    if (link != 0) records[link - 1] = {watcher, {0, 0}, 1};
    return link != 0;
  }

  /// Withdraws one of the watcher's monitors, or with `all`, every one.
  RINGLET_DETAIL_OUT_OF_LINE void remove(Link& root, Header watcher, bool all) const {
    Link& link = place_of(records, root, watcher);
    if (link == 0) return;
    Monitor& gone = records[link - 1];
    if (--gone.count != 0 && !all) return;
    // Any leaf below the record shares its path from the root, and so may take its place.
    Link* last = &link;
    for (Link* below = gone.children; (below[0] | below[1]) != 0;
         below = records[*last - 1].children) {
      last = &below[below[0] != 0 ? 0 : 1];
    }
    const Link leaf = *last;
    gone.watcher = records[leaf - 1].watcher;
    gone.count = records[leaf - 1].count;
    *last = 0;
    free.give(leaf);
  }

  /// Calls `visit(watcher)` for each record. It is Morris's traversal, which needs no stack, and
  /// leaves the tree as it was.
  template <class Visit>
  RINGLET_DETAIL_INLINE void for_each(Link at, Visit visit) const {
    while (at != 0) {
      Monitor& record = records[at - 1];
      if (record.children[0] != 0) {
        Link* back = &records[record.children[0] - 1].children[1];
        while (*back != 0 && *back != at) back = &records[*back - 1].children[1];
        *back = *back == 0 ? at : 0;
        if (*back != 0) {
          at = record.children[0];
          continue;
        }
      }
      visit(record.watcher);
      at = record.children[1];
    }
  }

  /// Frees a whole tree, and calls `visit(watcher, count)` for each record. It flattens the tree by
  /// rotations as it goes, and so needs no stack.
  template <class Visit>
  RINGLET_DETAIL_INLINE void take_all(Link at, Visit visit) const {
    while (at != 0) {
      const Monitor record = records[at - 1];
      if (const Link left = record.children[0]) {
        records[at - 1].children[0] = records[left - 1].children[1];
        records[left - 1].children[1] = at;
        at = left;
        continue;
      }
      free.give(at);
      visit(record.watcher, record.count);
      at = record.children[1];
    }
  }
};

}  // namespace ringlet::detail
