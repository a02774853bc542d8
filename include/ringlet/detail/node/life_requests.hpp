// What a handler can ask for through its Context that concerns actors' lives: to stop or fail, to
// spawn, to keep its address, and to add a monitor. Nothing here depends on an actor's state or
// handlers. The receiving side is in dispatch/life_events.hpp and dispatch/lifecycle.hpp.
//
// Call the functions that take a Worker only inside `Worker::out_of_line`.
#pragma once

#include <ringlet/detail/node/handler_ending.hpp>
#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/detail/node/log_line.hpp>

namespace ringlet::detail {

/// Set in the watcher of a `demonitor` signal if that watcher has ended, so that all its monitors
/// on the actor are removed.
inline constexpr u64 every_monitor_bit = more_bit;

/// Tests whether a watcher still lives; see `probe_watchers`.
struct Probe {
  Header watched;
  Header watcher;
};

RINGLET_DETAIL_INLINE Life& life_of(const GroupTables& groups, ActorLocation site) {
  return in_node_memory(groups.details_of(site.self).lives)[site.index];
}

/// Returns the head of an actor's list of timers, or null if its type has no lifecycle.
template <class A>
RINGLET_DETAIL_INLINE Link* timers_of(const GroupTables& groups, ActorLocation site) {
  return traits_of<A>().lifecycle ? &life_of(groups, site).timers : nullptr;
}

/// Takes an address from a pool, and sends it the `create` signal with `birth`, which is the parent
/// and then any state. Returns the address, or null if the pool is full or gone or the queues are
/// full. The signal bypasses the outbox, so it has its tickets before anyone learns the address.
RINGLET_DETAIL_OUT_OF_LINE Header spawn_into(Worker& worker, Header pool, Signal create,
                                             const std::byte* birth, u32 size) {
  const Node& node = worker.node();
  if (node.groups[pool.group()].count == 0) return {};
  const GroupDetails& group = node.groups.details_of(pool);
  if (!group.is_open_address(pool) || group.closed != 0) return {};
  const u64 first = number_in_pool(group.first) + group.generation_step();
  const u64 number = group.free.take([&](u32 n) { return first + group.position_at(n); });
  if (number == 0) return null_because(Cause::pool, pool);
  const Header address = address_in_pool(pool, number);
  const u64 order = group.broadcasts.spawn_token();
  const Header signal = signal_to(address, create, order != 0 ? Form::birth : Form::tell);
  if (const Envelope<> sent{signal, order, birth, size}; worker.pay(sent.words())) {
    node.queues.write(node.shard_of(address), sent);
    return address;
  }
  group.free.give(number);
  node.count_lost(Cause::queues, signal_to(pool, create));
  return {};
}

/// Makes sure that no later actor gets this keyed actor's address, so that a Ref to it is safe.
/// Returns false if its bucket has no address to spare.
RINGLET_DETAIL_OUT_OF_LINE bool reserve_address(const Node& node, Header self) {
  GroupDetails& group = node.groups.details_of(self);
  const u32 generation = group.generation_of(self);
  if (generation > group.last_generation_for_refs()) return false;
  Bucket& bucket = group.buckets[node.groups[self.group()].position_of(self)];
  if (bucket.spent < generation) bucket.spent = generation;
  if (observe(group.has_spent) == 0) publish(group.has_spent, 1U);
  return true;
}

/// Sends a probe to each of an actor's watchers, since the monitors of watchers that have ended
/// would otherwise fill the table. A watcher that has ended rejects its probe, and that withdraws
/// its monitors. The gap between rounds grows with the tree, so a monitor costs two probes on
/// average.
RINGLET_DETAIL_INLINE void probe_watchers(Worker& worker, Header self, Life& life) {
  const Node& node = worker.node();
  u32 count = 0;
  node.monitors.for_each(life.monitors, [&](Header watcher) {
    ++count;
    const GroupEntry group = node.groups.entry_of(watcher);
    // A watcher without a lifecycle rejects any signal, even while it lives. It ends only with its
    // whole group, so it is probed only once that has been stopped.
    if (watcher.group() != host_group && (group.has_lives != 0 || !group.holds(watcher)))
      post_value(worker, signal_to(watcher, Signal::probe), 0, Probe{self, watcher});
  });
  life.monitors_until_probe = count / 2 + 4;
}

RINGLET_DETAIL_OUT_OF_LINE void add_monitor(Worker& worker, Header self, Life& life,
                                            Header watcher) {
  const Node& node = worker.node();
  if (life.monitors_until_probe-- == 0) probe_watchers(worker, self, life);
  // A subscription that gets no record is no loss: it still ends, when the next message for the
  // ended subscriber is rejected.
  if (node.monitors.add(life.monitors, watcher) || watcher.signal()) return;
  node.count_lost(Cause::monitors, signal_to(self, Signal::monitor));
}

}  // namespace ringlet::detail
