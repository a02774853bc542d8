// The start and the end of an actor's life, as far as they do not depend on its type. Those
// that are not inlined are for use inside `Worker::out_of_line`.
#pragma once

#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/detail/node/log_line.hpp>

namespace ringlet::detail {

/// What a handler or a hook has asked to happen once it returns.
struct Ending {
  bool stop = false;
  bool failed = false;
  Failure failure;
  bool owes_answer = false;
};

/// In the watcher of a `demonitor`: it has ended, and all its monitors go.
inline constexpr u64 every_monitor_bit = more_bit;

struct Probe {
  Header watched;
  Header watcher;
};

RINGLET_DETAIL_INLINE Life& life_of(const GroupTables& groups, Site site) {
  return in_node_memory(groups.details_of(site.self).lives)[site.index];
}

/// The list of an actor's timers, or null if it cannot end.
template <class A>
RINGLET_DETAIL_INLINE Link* timers_of(const GroupTables& groups, Site site) {
  return traits_of<A>().lifecycle ? &life_of(groups, site).timers : nullptr;
}

/// Takes an address from a pool, and sends it `birth`: the parent, and then any state. Null if the
/// pool is full or gone. That message has its tickets before anyone learns the address, so it is
/// the newcomer's first.
RINGLET_DETAIL_OUT_OF_LINE Header spawn_into(Worker& worker, Header pool, Signal create,
                                             const std::byte* birth, u32 size) {
  const Node& node = worker.node();
  if (node.groups[pool.group()].count == 0) return {};
  const GroupDetails& group = node.groups.details_of(pool);
  if (!group.is_open_address(pool) || group.closed != 0) return {};
  const u64 first = number_in_pool(group.first) + group.generation_step();
  const u64 number = group.free.take([first](u32 n) { return first + n; });
  if (number == 0) return null_because(Cause::pool, pool);
  const Header address = address_in_pool(pool, number);
  const u64 order = group.broadcasts.birth_token();
  const Header signal = signal_to(address, create, order != 0 ? Form::birth : Form::tell);
  if (post_bytes(worker, signal, order, birth, size)) return address;
  group.free.give(number);
  node.count_lost(Cause::queues, signal_to(pool, create));
  return {};
}

/// Keeps a keyed actor's address from every later actor. False if its bucket has none to spare.
RINGLET_DETAIL_OUT_OF_LINE bool spend_address(const Node& node, Header self) {
  GroupDetails& group = node.groups.details_of(self);
  const u32 generation = group.generation_of(self);
  if (generation > group.last_generation_for_refs()) return false;
  Bucket& bucket = group.buckets[node.groups[self.group()].position_of(self)];
  if (bucket.spent < generation) bucket.spent = generation;
  if (observe(group.has_spent) == 0) publish(group.has_spent, 1U);
  return true;
}

/// Watchers that come and go would fill the table. Each that has ended rejects its probe, and that
/// withdraws its monitors. The rounds grow apart with the tree, so a monitor costs two probes.
RINGLET_DETAIL_INLINE void probe_watchers(Worker& worker, Header self, Life& life) {
  const Node& node = worker.node();
  u32 count = 0;
  node.monitors.for_each(life.monitors, [&](Header watcher) {
    ++count;
    const GroupEntry group = node.groups.entry_of(watcher);
    // The others end only with their whole group, and would reject any signal.
    if (watcher.group() != host_group && (group.has_lives != 0 || !group.holds(watcher)))
      post_value(worker, signal_to(watcher, Signal::probe), 0, Probe{self, watcher});
  });
  life.monitors_until_probe = count / 2 + 4;
}

RINGLET_DETAIL_OUT_OF_LINE void add_monitor(Worker& worker, Header self, Life& life,
                                            Header watcher) {
  const Node& node = worker.node();
  if (life.monitors_until_probe-- == 0) probe_watchers(worker, self, life);
  // A subscription without a record still ends, when the next message for it is rejected.
  if (node.monitors.add(life.monitors, watcher) || watcher.signal()) return;
  node.count_lost(Cause::monitors, signal_to(self, Signal::monitor));
}

}  // namespace ringlet::detail
