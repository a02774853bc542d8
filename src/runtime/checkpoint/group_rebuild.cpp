// `rebuild`, the reverse of GroupCopy: from a StoredGroup to a group's memory on the nodes.
#include <cstring>
#include <unordered_set>

#include "runtime/checkpoint/group_copy.hpp"

namespace ringlet::detail {
namespace {

Supervision live_form(const StoredSupervision& stored) {
  return {stored.on_failure,
          stored.max_restarts,
          Duration{stored.restart_window},
          stored.escalate_at_limit,
          Access::make<AnyRef>(Header{stored.supervisor}),
          stored.log_failures};
}

/// Stores a few elements into a zeroed array of node memory, with one copy for each cluster of
/// them.
template <class T>
void store_sparse(NodeBackend& backend, T* array, const std::map<u32, T>& elements) {
  constexpr u32 largest_gap = 8192;
  std::vector<T> cluster;
  for (auto each = elements.begin(); each != elements.end(); cluster.clear()) {
    const u32 first = each->first;
    for (; each != elements.end() && each->first - first <= cluster.size() + largest_gap; ++each) {
      cluster.resize(each->first - first);
      cluster.push_back(each->second);
    }
    store<T>(backend, array + first, cluster);
  }
}

/// Gives each stored actor a node and a slot, and fills the nodes' arrays on the host.
class GroupBuilder {
 public:
  GroupBuilder(NodeSet& node_set, const StoredGroup& group, const ActorType& type,
               const ActorTables& actor_tables)
      : node_set_(node_set),
        group_(group),
        type_(type),
        actor_tables_(actor_tables),
        parts_(node_set.size()) {
    for (const StoredMonitor& monitor : group.monitors) monitors_.emplace(monitor.actor, &monitor);
  }

  GroupMemory build(const Distribution& distribution, std::shared_ptr<AddressRange> addresses) {
    const bool pooled = group_.kind != GroupKind::spawned;
    homes_ = distribution.homes({group_.first},
                                pooled ? static_cast<u32>(group_.generation_step() - 1) : ~0U);
    for (std::size_t i = 0; i < group_.actors.size(); ++i) add_actor(i);
    if (group_.kind == GroupKind::pool) add_vacancies();
    std::vector<u32> living;
    living.reserve(parts_.size());
    for (const Part& part : parts_) living.push_back(static_cast<u32>(part.lives.size()));

    GroupMemory memory = GroupMemory::for_actors(node_set_, plan_for(group_, type_), distribution,
                                                 std::move(addresses), living);
    pooled ? put_pooled_states(memory) : put_spawned_states(memory);
    for (u32 node = 0; node < node_set_.size(); ++node) {
      const GroupPart& part = memory.parts[node];
      if (pooled) put_highest_number(node, part);
      if (part.slots == 0 || part.details.lives == nullptr) continue;
      store<Life>(node_set_[node].backend(), part.details.lives, parts_[node].lives);
      if (pooled) put_occupancy(node, part.details.occupancy);
      if (group_.kind == GroupKind::keyed) put_keys(node, part);
    }
    if (group_.kind == GroupKind::pool) put_free_addresses(memory);
    return memory;
  }

 private:
  struct Part {
    std::vector<Life> lives;
    std::vector<std::byte> states;
    std::vector<std::byte> restart_states;
    std::vector<std::byte> keys;
  };

  Life& life_at(Home home) {
    std::vector<Life>& lives = parts_[home.node].lives;
    if (lives.size() <= home.slot) lives.resize(home.slot + 1);
    return lives[home.slot];
  }

  static void copy_element(std::vector<std::byte>& to, u32 slot, const Blob& from,
                           std::size_t index, std::size_t size) {
    if (from.bytes.empty()) return;
    to.resize(std::max(to.size(), (slot + 1) * size));
    from.copy(std::span{to}.subspan(slot * size, size), index * size);
  }

  void add_actor(std::size_t i) {
    const StoredActor& actor = group_.actors[i];
    Home home = homes_.of(Header{actor.address}.index());
    Part& part = parts_[home.node];
    if (group_.kind == GroupKind::keyed) home.slot = static_cast<u32>(part.lives.size());
    Life& life = life_at(home);
    life.address = {actor.address};
    life.stage = static_cast<LifeStage>(actor.stage);
    life.parent = {actor.parent};
    life.last_message = on_clock(actor.last_message, actor_tables_.cut);
    if (const auto timers = actor_tables_.timers.find(actor.address);
        timers != actor_tables_.timers.end())
      life.timers = timers->second;
    for (auto [each, end] = monitors_.equal_range(actor.address); each != end; ++each) {
      actor_tables_.monitors.add(home.node, life.monitors, {each->second->watcher},
                                 static_cast<u32>(each->second->count));
    }
    if (group_.kind == GroupKind::spawned) return;
    copy_element(part.states, home.slot, group_.states, i, type_.size);
    copy_element(part.restart_states, home.slot, group_.restart_states, i, type_.size);
    copy_element(part.keys, home.slot, group_.keys, i, type_.key_size);
  }

  /// Gives each vacant position of a pool the address that it last had. A position that is reserved
  /// for an unborn actor gets the address one generation before that actor's.
  void add_vacancies() {
    const auto vacate = [&](Header last) {
      Life& life = life_at(homes_.of(last.index()));
      life.address = last;
      life.stage = LifeStage::ended;
    };
    for (const u64 address : group_.spent) vacate({address});
    for (const u64 address : group_.unborn)
      vacate(address_in_pool({address}, number_in_pool({address}) - group_.generation_step()));
  }

  void put_spawned_states(const GroupMemory& memory) const {
    if (const auto only = memory.distribution->only()) {
      return store<std::byte>(node_set_[*only].backend(), memory.parts[*only].states,
                              group_.states.bytes);
    }
    const auto dealt = scatter_to_nodes(*memory.distribution, group_.states.bytes, type_.size);
    for (u32 node = 0; node < node_set_.size(); ++node)
      store<std::byte>(node_set_[node].backend(), memory.parts[node].states, dealt[node]);
  }

  void put_pooled_states(const GroupMemory& memory) const {
    for (u32 node = 0; node < node_set_.size(); ++node) {
      const GroupPart& part = memory.parts[node];
      store<std::byte>(node_set_[node].backend(), part.states, parts_[node].states);
      if (part.details.restart_states != nullptr)
        store<std::byte>(node_set_[node].backend(), part.details.restart_states,
                         parts_[node].restart_states);
    }
  }

  void put_occupancy(u32 node, const Occupancy& occupancy) const {
    std::map<u32, u32> words;
    for (const Life& life : parts_[node].lives) {
      if (life.stage != LifeStage::running) continue;
      const u32 position = group_.position_of(life.address.bits);
      words[occupancy.word_of(position)] |= occupancy.bit_of(position);
    }
    store_sparse(node_set_[node].backend(), occupancy.words, words);
  }

  void put_highest_number(u32 node, const GroupPart& part) const {
    u64 highest = part.details.highest_number;
    for (const StoredActor& actor : group_.actors)
      highest = std::max(highest, number_in_pool({actor.address}));
    for (const auto* addresses : {&group_.spent, &group_.unborn}) {
      for (const u64 address : *addresses) highest = std::max(highest, number_in_pool({address}));
    }
    store_one(node_set_[node].backend(), &part.node_details->highest_number, highest);
  }

  /// Fills a pool's free lists with the next address of each vacant position. If the pool is on one
  /// node, positions past the last one ever used stay fresh and are not listed.
  void put_free_addresses(const GroupMemory& memory) const {
    std::unordered_set<u32> given;
    for (const u64 address : group_.unborn) given.insert(group_.position_of(address));
    const auto only = memory.distribution->only();
    const u32 used = only ? static_cast<u32>(parts_[*only].lives.size()) : group_.positions;
    const Header first{group_.first};
    std::vector<std::vector<u64>> free(node_set_.size());
    for (u32 position = 0; position < used; ++position) {
      const Home home = homes_.of(first.index() + position);
      const std::vector<Life>& lives = parts_[home.node].lives;
      const Life life = home.slot < lives.size() ? lives[home.slot] : Life{};
      const u64 last =
          life.address.bits != 0 ? number_in_pool(life.address) : number_in_pool(first) + position;
      const u64 next = last + group_.generation_step();
      if (life.stage != LifeStage::running && !given.contains(position) && next < numbers_per_pool)
        free[home.node].push_back(next);
    }
    for (u32 node = 0; node < node_set_.size(); ++node) {
      const GroupPart& part = memory.parts[node];
      if (part.slots != 0)
        refill(node_set_[node].backend(), part.details.free, only ? used : part.slots, free[node]);
    }
  }

  void put_keys(u32 node, const GroupPart& live) const {
    NodeBackend& backend = node_set_[node].backend();
    const GroupDetails& details = live.details;
    const Part& part = parts_[node];
    std::map<u32, Bucket> buckets;
    std::vector<BucketEntry> entries(part.lives.size());
    for (u32 slot = 0; slot < entries.size(); ++slot) {
      const Header address = part.lives[slot].address;
      BucketEntry& entry = entries[slot];
      if (type_.key_size == sizeof entry.key)
        std::memcpy(&entry.key, &part.keys[slot * sizeof entry.key], sizeof entry.key);
      entry.next = std::exchange(buckets[group_.position_of(address.bits)].first, slot + 1);
      entry.generation = details.generation_of(address);
    }
    for (const u64 address : group_.spent) {
      if (homes_.of(Header{address}.index()).node != node) continue;
      buckets[group_.position_of(address)].spent =
          std::min(details.generation_of({address}), details.last_generation_for_refs());
    }
    if (!group_.spent.empty()) store_one(backend, &live.node_details->has_spent, 1U);
    store_sparse(backend, details.buckets, buckets);
    store<BucketEntry>(backend, details.entries, entries);
    store<std::byte>(backend, details.keys, part.keys);
    refill(backend, details.free, part.lives.size(), {});
    if (details.expiring != nullptr) put_expiries(backend, details, part.lives);
  }

  static void put_expiries(NodeBackend& backend, const GroupDetails& details,
                           std::span<const Life> lives) {
    std::vector<u64> addresses;
    std::vector<u64> inverted_deadlines;
    std::vector<u64> leaves(leaves_for(static_cast<u32>(lives.size())));
    for (const Life& life : lives) {
      u64& leaf = leaves[addresses.size() / deadlines_per_leaf];
      leaf = std::max(leaf, inverted_deadlines.emplace_back(
                                ~later_by(life.last_message, details.expire_after)));
      addresses.push_back(life.address.bits);
    }
    store<u64>(backend, details.expiring, addresses);
    store<u64>(backend, details.expiries.inverted_deadlines, inverted_deadlines);
    store<u64>(backend, details.expiries.leaves, leaves);
  }

  NodeSet& node_set_;
  const StoredGroup& group_;
  const ActorType& type_;
  const ActorTables& actor_tables_;
  std::unordered_multimap<u64, const StoredMonitor*> monitors_;  ///< By actor.
  Homes homes_{};
  std::vector<Part> parts_;  ///< For each node.
};

}  // namespace

GroupPlan plan_for(const StoredGroup& group, const ActorType& type) {
  // A spawned group gets a restart state for each actor only if its plan has several initial
  // states. So the plan is given the stored restart states as those.
  const bool differ = group.kind == GroupKind::spawned && !group.restart_states.bytes.empty();
  const bool lives = type.traits.lifecycle;
  return {group.kind,
          type,
          group.capacity,
          (differ ? group.restart_states : group.initial).bytes,
          lives ? live_form(group.supervision) : Supervision{},
          lives && group.expire_after != never_due ? Duration{group.expire_after} : forever};
}

GroupMemory rebuild(NodeSet& node_set, const StoredGroup& group, const ActorType& type,
                    const Distribution& distribution, std::shared_ptr<AddressRange> addresses,
                    const ActorTables& actor_tables) {
  return GroupBuilder{node_set, group, type, actor_tables}.build(distribution,
                                                                 std::move(addresses));
}

}  // namespace ringlet::detail
