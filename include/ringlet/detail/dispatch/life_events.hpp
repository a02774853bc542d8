// The engine's bookkeeping when an actor starts, fails or ends: its Life, its bucket, its restarts,
// and the messages to its supervisor and its watchers. Nothing here depends on the actor's type;
// lifecycle.hpp has the part that does.
//
// Only the actor's own shard changes its Life. Call the functions that take a Worker only inside
// `Worker::out_of_line`.
#pragma once

#include <ringlet/detail/node/life_requests.hpp>

namespace ringlet::detail {

/// The message of `Signal::escalate`.
struct Escalation {
  ActorLocation child;
  Failure failure;
};

RINGLET_DETAIL_INLINE void begin_life(GroupDetails& group, ActorLocation site, Header parent,
                                      SpawnOrder birth) {
  Life life{};
  life.birth = birth;
  life.address = site.self;
  life.parent = parent;
  group.lives[site.index] = life;
  const u64 number = number_in_pool(site.self);
  // The host's initial `highest_number` covers the first generation of actors, so most pools never
  // contend for this cache line.
  if (number - number_in_pool(group.first) >= 2 * group.generation_step()) {
    raise_to(group.highest_number, number);
  }
}

/// Puts a new actor at the front of a bucket, with the lowest generation that is neither spent nor
/// in use there. `key` is as in BucketEntry. Returns a Link to its slot, or zero if there is no
/// room.
RINGLET_DETAIL_OUT_OF_LINE Link join_bucket(const Node& node, GroupDetails& group, u32 position,
                                            u64 key) {
  Bucket& bucket = group.buckets[position];
  u32 generation = bucket.spent;
  for (Link duplicate = 1; duplicate != 0;) {
    if (++generation > group.last_generation()) return 0;
    duplicate = bucket.first;
    while (duplicate != 0 && group.entries[duplicate - 1].generation != generation)
      duplicate = group.entries[duplicate - 1].next;
  }
  const Header address = group.address_at(position, generation);
  const auto link = static_cast<Link>(group.free.take([](u32 n) { return n + 1; }));
  if (link == 0) return 0;
  begin_life(group, {address, link - 1}, {}, {});
  Life& life = group.lives[link - 1];
  if (group.expire_after != never_due) {
    life.last_message = node.clock.now();
    publish(group.expiring[link - 1], address.bits);
    // Releases the address to the sweepers. It pairs with the second fence in `Deadlines::sweep`.
    fence<Scope::node>();
    group.expiries.schedule(link - 1, later_by(life.last_message, group.expire_after));
  }
  if (bucket.first == 0) group.occupancy.set(position);
  group.entries[link - 1] = {key, bucket.first, generation};
  bucket.first = link;
  return link;
}

/// Sends a watcher its Ended or, if the watcher is a subscription, unsubscribes the actor.
RINGLET_DETAIL_OUT_OF_LINE void tell_watcher(Worker& worker, Header watcher, const Ended& ended) {
  if (!watcher.signal()) return notify(worker, watcher, ended);
  notify(worker, signal_to(watcher, Signal::unsubscribe),
         subscriber_in(watcher, Access::id(ended.actor)));
}

/// Counts a restart. Returns false instead if the window has already had `max_restarts`.
RINGLET_DETAIL_INLINE bool try_count_restart(const Supervision& policy, Life& life) {
  const u64 now = node_nanoseconds();
  if (life.recent_restarts == 0 ||
      now - life.window_start > whole_nanoseconds(policy.restart_window)) {
    life.window_start = now;
    life.recent_restarts = 0;
  }
  if (life.recent_restarts >= policy.max_restarts) return false;
  ++life.recent_restarts;
  return true;
}

/// Sends a failure to the group's supervisor, or else to the actor's parent. If there is no living
/// one, the signal is rejected, and the rejection tells the host.
RINGLET_DETAIL_OUT_OF_LINE void escalate(Worker& worker, ActorLocation site,
                                         const Failure& failure) {
  const Header named =
      Access::id(worker.node().groups.details_of(site.self).supervision.supervisor);
  const Header supervisor = named.bits != 0 ? named : life_of(worker.node().groups, site).parent;
  notify(worker, signal_to(supervisor, Signal::escalate), Escalation{site, failure});
}

/// Frees the actor's timers and its place, then tells its topics, and then its monitors. The
/// monitors come last, since a watcher may at once want to fill the places that the actor had.
RINGLET_DETAIL_OUT_OF_LINE void end_life(Worker& worker, ActorLocation site, EndCause cause,
                                         const Failure& failure) {
  const Node& node = worker.node();
  GroupDetails& group = node.groups.details_of(site.self);
  Life& life = group.lives[site.index];
  const Link monitors = life.monitors;
  life.stage = LifeStage::ended;
  if (life.timers != 0) node.timers.close_all(site.self, life.timers, false);
  const u32 position = node.groups[site.self.group()].position_of(site.self);
  if (group.buckets != nullptr) {
    Link* link = &group.buckets[position].first;
    while (*link != site.index + 1) link = &group.entries[*link - 1].next;
    *link = group.entries[site.index].next;
    if (group.buckets[position].first == 0) group.occupancy.clear(position);
    if (group.expire_after != never_due) group.expiries.clear(site.index);
    if (monitors != 0) reserve_address(node, site.self);
    group.free.give(site.index + 1);
  } else if (site.self.pooled()) {
    group.occupancy.clear(position);
    // A position that has used up its generations is never given out again.
    const u64 next = number_in_pool(site.self) + group.generation_step();
    next < numbers_per_pool ? group.free.give(next) : add(group.retired, u64{1});
  }
  if (monitors == 0) return;
  const Ended ended{Access::make<AnyRef>(site.self), cause, failure};
  node.monitors.for_each(monitors, [&](Header watcher) {
    if (watcher.signal()) tell_watcher(worker, watcher, ended);
  });
  node.monitors.take_all(monitors, [&](Header watcher, u32 count) {
    RINGLET_DETAIL_ROLLED
    for (; count != 0 && !watcher.signal(); --count) tell_watcher(worker, watcher, ended);
  });
}

}  // namespace ringlet::detail
