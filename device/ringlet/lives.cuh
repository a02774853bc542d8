// The start and the end of an actor's life, as far as they do not depend on its type. Those
// that are not inlined are for use inside `Worker::apart`.
#pragma once

#include <ringlet/journal.cuh>
#include <ringlet/sending.cuh>

namespace ringlet::detail {

/// What a handler or a hook has asked to happen once it returns.
struct Ending {
  bool stop = false;
  bool failed = false;
  Failure failure;
  bool owes_answer = false;
};

struct Escalation {
  Site child;
  Failure failure;
};

struct Probe {
  Header watched;
  Header watcher;
};

RINGLET_DETAIL_INLINE Life& life_of(const Node& node, Site site) {
  return in_node_memory(node.details_of(site.self).lives)[site.index];
}

/// Takes an address from a pool, and sends it `birth`: the parent, and then any state. Null if the
/// pool is full or gone. That message has its tickets before anyone learns the address, so it is
/// the newcomer's first.
RINGLET_DETAIL_APART Header spawn_into(Worker& worker, Header pool, Signal create,
                                       const std::byte* birth, u32 size) {
  const Node& node = worker.node();
  if (node.groups[pool.group()].count == 0) return {};
  const GroupDetails& group = node.details_of(pool);
  if (!group.is_open_address(pool) || group.closed != 0) return {};
  const u64 first = number_in_pool(group.first) + group.generation_step();
  const u64 number = group.free.take([first](u32 n) { return first + n; });
  if (number == 0) return {};
  const Header address = address_in_pool(pool, number);
  if (post_bytes(worker, signal_to(address, create), 0, birth, size)) return address;
  group.free.give(number);
  node.count_lost(Shortage::queues);
  return {};
}

RINGLET_DETAIL_INLINE void begin_life(GroupDetails& group, Site site, Header parent) {
  Life life{};
  life.address = site.self;
  life.parent = parent;
  group.lives[site.index] = life;
  const u64 number = number_in_pool(site.self);
  // The host allows for the first generation, so most pools never share this line.
  if (number - number_in_pool(group.first) >= 2 * group.generation_step()) {
    raise_to(group.highest_number, number);
  }
}

RINGLET_DETAIL_INLINE TimerToken open_timer(Worker& worker, Header owner, const TimerPlan& plan) {
  return worker.apart([owner, plan](Worker& apart) {
    const TimerToken token = apart.node().timers.open(owner, plan);
    if (token.bits == 0) apart.node().count_lost(Shortage::timers);
    return token;
  });
}

RINGLET_DETAIL_APART bool arm_expiry(const Node& node, const GroupDetails& group, Life& life) {
  life.expiry = node.timers.open(
      signal_to(life.address, Signal::expire),
      {later_by(life.last_message, group.expire_after), 0, TimerPlan::any_epoch, {}});
  return life.expiry.bits != 0;
}

/// Puts a new actor at the front of a bucket. Zero if there is no room.
RINGLET_DETAIL_APART Link join_bucket(const Node& node, GroupDetails& group, u32 position) {
  const auto link = static_cast<Link>(group.free.take([](u32 n) { return n + 1; }));
  if (link == 0) {
    node.note(Shortage::keys);
    return 0;
  }
  // A key is never refused for its bucket's age, so the generations go round.
  Bucket& bucket = group.buckets[position];
  const u64 first = number_in_pool(group.first) + position;
  const auto generations = static_cast<u32>((numbers_per_pool - 1 - first) >> group.position_bits);
  Header address;
  for (Link twin = 1; twin != 0;) {
    bucket.generations = bucket.generations % generations + 1;
    address = address_in_pool(group.first, first + bucket.generations * group.generation_step());
    twin = bucket.first;
    while (twin != 0 && group.lives[twin - 1].address != address) twin = group.lives[twin - 1].next;
  }
  begin_life(group, {address, link - 1}, {});

  Life& life = group.lives[link - 1];
  if (group.expire_after != never_due) {
    life.last_message = node.now();
    if (!arm_expiry(node, group, life)) {
      group.free.give(link);
      node.note(Shortage::timers);
      return 0;
    }
  }
  life.next = bucket.first;
  bucket.first = link;
  return link;
}

/// Watchers that come and go would fill the table. Each that has ended rejects its probe, and that
/// withdraws its monitor. The rounds grow apart with the list, so a monitor costs two probes.
RINGLET_DETAIL_INLINE void probe_watchers(Worker& worker, Header self, Life& life) {
  const Monitor* records = worker.node().monitors.records;
  u32 count = 0;
  for (Link link = life.monitors; link != 0; link = records[link - 1].next, ++count) {
    const Header watcher = records[link - 1].watcher;
    if (watcher.group() == host_group || !watcher.pooled()) continue;
    post_value(worker, signal_to(watcher, Signal::probe), 0, Probe{self, watcher});
  }
  life.monitors_until_probe = count / 2 + 4;
}

RINGLET_DETAIL_APART void add_monitor(Worker& worker, Header self, Life& life, Header watcher) {
  const Node& node = worker.node();
  if (life.monitors_until_probe-- == 0) probe_watchers(worker, self, life);
  const auto link = static_cast<Link>(node.monitors.free.take([](u32 n) { return n + 1; }));
  if (link == 0) return node.count_lost(Shortage::monitors);
  node.monitors.records[link - 1] = {watcher, life.monitors};
  life.monitors = link;
}

/// Removes the monitor that `link` leads to, and gives its watcher.
RINGLET_DETAIL_INLINE Header take_monitor(const Node& node, Link& link) {
  const Link taken = link;
  const Monitor monitor = node.monitors.records[taken - 1];
  link = monitor.next;
  node.monitors.free.give(taken);
  return monitor.watcher;
}

RINGLET_DETAIL_APART void remove_monitor(const Node& node, Life& life, Header watcher) {
  Link* link = &life.monitors;
  while (*link != 0 && node.monitors.records[*link - 1].watcher != watcher) {
    link = &node.monitors.records[*link - 1].next;
  }
  if (*link != 0) take_monitor(node, *link);
}

/// Counts a restart, unless the window has had its fill.
RINGLET_DETAIL_INLINE bool may_restart(const Supervision& policy, Life& life) {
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

/// With no supervisor, the signal is rejected, and that tells the host.
RINGLET_DETAIL_APART void escalate(Worker& worker, Site site, const Failure& failure) {
  const Header named = Access::id(worker.node().details_of(site.self).supervision.supervisor);
  const Header supervisor = named.bits != 0 ? named : life_of(worker.node(), site).parent;
  notify(worker, signal_to(supervisor, Signal::escalate), Escalation{site, failure});
}

/// Frees the actor's place and then tells its monitors, who may want to fill it at once.
RINGLET_DETAIL_APART void end_life(Worker& worker, Site site, EndCause cause,
                                   const Failure& failure) {
  const Node& node = worker.node();
  const GroupDetails& group = node.details_of(site.self);
  Life& life = group.lives[site.index];
  Link monitors = life.monitors;
  life.stage = LifeStage::ended;
  if (group.buckets != nullptr) {
    Link* link = &group.buckets[node.groups[site.self.group()].position_of(site.self)].first;
    while (*link != site.index + 1) link = &group.lives[*link - 1].next;
    *link = life.next;
    node.timers.close(site.self, life.expiry);
    group.free.give(site.index + 1);
  } else if (site.self.pooled()) {
    // A place that has used up its generations retires.
    const u64 next = number_in_pool(site.self) + group.generation_step();
    if (next < numbers_per_pool) group.free.give(next);
  }
  while (monitors != 0) {
    notify(worker, take_monitor(node, monitors),
           Ended{Access::make<AnyRef>(site.self), cause, failure});
  }
}

}  // namespace ringlet::detail
