#include "runtime/checkpoint/group_rebuild.hpp"

#include <cstring>
#include <unordered_set>

#include "runtime/nodes/element_copier.hpp"
#include "support/type_name.hpp"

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

class GroupBuilder {
 public:
  GroupBuilder(NodeSet& node_set, const RebuildSource& source, const Distribution& distribution)
      : node_set_(node_set),
        source_(source),
        group_(source.group),
        distribution_(distribution),
        is_pooled_(group_.kind != GroupKind::spawned),
        homes_(distribution.homes(
            {group_.first}, is_pooled_ ? static_cast<u32>(group_.generation_step() - 1) : ~0U)),
        copier_(node_set),
        used_(node_set.size()) {
    for (const StoredMonitor& monitor : source.more_monitors)
      more_monitors_.emplace(monitor.actor, &monitor);
  }

  RebuiltGroup build(std::shared_ptr<AddressRange> addresses) && {
    GroupMemory::Contents contents{std::vector<u32>(node_set_.size()), false,
                                   group_.initial_contents.bytes};
    if (source_.type.traits.lifecycle && group_.kind != GroupKind::pool) {
      source_.for_each_share([&](const StoredShare& share, u32 /*node*/) {
        contents.has_restart_states |= !share.restart_states.bytes.empty();
        for (const StoredActor& actor : share.actors)
          ++contents.living[home_of(actor.address).node];
      });
    }
    built_.memory = GroupMemory::for_actors(node_set_, plan_for(group_, source_.type),
                                            distribution_, std::move(addresses), contents);
    source_.for_each_share([&](const StoredShare& share, u32 node) { add(share, node); });
    for (u32 node = 0; is_pooled_ && node < node_set_.size(); ++node) finish(node);
    return std::move(built_);
  }

 private:
  using RunsByNode = std::map<u32, ElementRuns>;
  using Monitors = std::unordered_multimap<u64, const StoredMonitor*>;

  Home home_of(u64 address) const { return homes_.of(Header{address}.index()); }
  const GroupPart& part(u32 node) const { return built_.memory.parts[node]; }

  void add(const StoredShare& share, u32 from) {
    // These take the share's rows, and the slots of its blobs, to the actors' new slots.
    RunsByNode rows;
    RunsByNode slots;
    if (!is_pooled_) rows = runs_of_positions(from);
    Monitors monitors;
    for (const StoredMonitor& monitor : share.monitors) monitors.emplace(monitor.actor, &monitor);
    std::vector<Life> lives(share.actors.size());
    for (u32 row = 0; row < lives.size(); ++row) {
      const StoredActor& actor = share.actors[row];
      const Home home = is_pooled_ ? take_slot(actor.address) : home_of(actor.address);
      if (is_pooled_) rows[home.node].add(row, home.slot);
      if (share.slots) slots[home.node].add((*share.slots)[row], home.slot);
      lives[row] = life_of(actor);
      note_monitors(monitors, actor.address, home);
      note_monitors(more_monitors_, actor.address, home);
    }

    const ActorType& type = source_.type;
    const StoredStates states = converted({share.states, share.contents}, share, from);
    const StoredStates restart_states =
        converted({share.restart_states, share.restart_contents}, share, from);
    const u32 event_bytes = event_bytes_of(type);
    const StoredStates event_queues =
        event_bytes != 0 ? source_.convert_events({share.event_queues, share.events})
                         : StoredStates{};
    const ContainerLayout& layout = built_.memory.containers;
    for (const auto& [node, runs] : rows) {
      const GroupDetails& details = part(node).details;
      const ElementRuns& in_blobs = share.slots ? slots[node] : runs;
      provide_slots(node);
      put_states(node, event_queue_layout(event_bytes),
                 reinterpret_cast<std::byte*>(details.event_queues), event_queues, in_blobs);
      put_states(node, layout, part(node).states, states, in_blobs);
      put_states(node, layout, details.restart_states, restart_states, in_blobs);
      copier_.copy(node, details.keys, share.keys, in_blobs, type.key_size);
      copier_.copy(node, reinterpret_cast<std::byte*>(details.lives),
                   {std::as_bytes(std::span{lives})}, runs, sizeof(Life));
    }
    group_.kind == GroupKind::pool ? add_vacancies(share) : add_spent(share);
  }

  void provide_slots(u32 node) {
    if (!is_pooled_) return;
    provide_items(node_set_[node].backend(), part(node).details.free, used_[node],
                  "actors of type " + demangle(source_.type.identity.name()));
  }

  /// Converts a share's states, and gives a stream to any generator that an upgrade has added.
  StoredStates converted(const StoredStates& stored, const StoredShare& share, u32 from) const {
    StoredStates result = source_.convert(stored);
    const std::vector<GeneratorPlace>& generators = built_.memory.generators;
    if (generators.empty() || result.states.bytes.data() == stored.states.bytes.data())
      return result;
    std::vector<std::byte> states = result.states.values<std::byte>();
    std::size_t at = 0;
    const auto give_streams = [&](u64 identity) {
      if (at == states.size()) return;
      for (const GeneratorPlace& place : generators) place.give_stream(&states[at], identity, true);
      at += source_.type.size;
    };
    if (!is_pooled_) {
      group_.for_each_range(from, [&](u32 first, u32 count) {
        for (u32 i = 0; i < count; ++i) give_streams(first + i);
      });
    } else if (group_.kind == GroupKind::pool) {
      for (const StoredActor& actor : share.actors) {
        give_streams(source_.type.traits.timeline
                         ? actor.parent
                         : number_in_pool({actor.address}) - number_in_pool({group_.first}));
      }
    } else if (source_.type.traits.key == KeyKind::integer) {
      for (const u64 key : share.keys.values<u64>()) give_streams(key);
    } else {
      for (const TextKey& key : share.keys.values<TextKey>())
        give_streams(hash_of_key(key.view().substr(0, TextKey::capacity)));
    }
    return {Blob::of(std::move(states)), result.contents};
  }

  /// Copies some of a share's states into an array on that node.
  void put_states(u32 node, const ContainerLayout& layout, std::byte* to, const StoredStates& from,
                  const ElementRuns& runs) {
    if (to == nullptr || from.states.bytes.empty()) return;
    if (!layout.has_containers()) return copier_.copy(node, to, from.states, runs, layout.size());
    std::vector<std::byte> chosen;
    ElementRuns packed;
    for (const ElementRuns::Run run : runs.runs()) {
      const Bytes bytes =
          from.states.bytes.subspan(run.from * layout.size(), run.count * layout.size());
      packed.add(static_cast<u32>(chosen.size() / layout.size()), run.to, run.count);
      chosen.insert(chosen.end(), bytes.begin(), bytes.end());
    }
    const std::vector<std::byte> states = upload_containers(
        node_set_, node, layout,
        flatten(layout, std::move(chosen), gather_from_contents(from.contents.bytes)));
    copier_.copy(node, to, {states}, packed, layout.size());
  }

  /// Follows a spawned group's positions that were on that node.
  RunsByNode runs_of_positions(u32 from) const {
    RunsByNode runs;
    const u64 chunk = u64{1} << distribution_.shift();
    u32 row = 0;
    group_.for_each_range(from, [&](u32 first, u32 count) {
      for (u32 position = first, end = first + count; position != end;) {
        const auto length =
            static_cast<u32>(std::min<u64>(end - position, chunk - position % chunk));
        const Home home = homes_.of(homes_.first + position);
        runs[home.node].add(row, home.slot, length);
        row += length;
        position += length;
      }
    });
    return runs;
  }

  /// A pool's address says which slot it has. A keyed actor takes its node's next.
  Home take_slot(u64 address) {
    Home home = home_of(address);
    if (group_.kind == GroupKind::keyed) home.slot = used_[home.node];
    used_[home.node] = std::max(used_[home.node], home.slot + 1);
    highest_number_ = std::max(highest_number_, number_in_pool({address}));
    return home;
  }

  Life life_of(const StoredActor& actor) const {
    Life life{};
    life.address = {actor.address};
    life.stage = static_cast<LifeStage>(actor.stage);
    life.parent = {actor.parent};
    life.last_message = on_clock(actor.last_message, source_.cut);
    if (const auto timers = source_.timers.find(actor.address); timers != source_.timers.end())
      life.timers = timers->second;
    return life;
  }

  void note_monitors(const Monitors& monitors, u64 actor, Home home) {
    for (auto [each, end] = monitors.equal_range(actor); each != end; ++each)
      built_.monitors.push_back(
          {home, {each->second->watcher}, static_cast<u32>(each->second->count)});
  }

  /// Gives each vacant position of a pool the address that it last had. A position that is reserved
  /// for an unborn actor gets the address one generation before that actor's.
  void add_vacancies(const StoredShare& share) {
    std::map<u32, std::vector<std::pair<u32, Presence>>> vacant;
    const auto vacate = [&](u64 address, u64 generations_back) {
      const Home home = take_slot(address);
      const Header last = address_in_pool(
          {address}, number_in_pool({address}) - generations_back * group_.generation_step());
      vacant[home.node].emplace_back(home.slot, Presence{last, LifeStage::ended, 0});
    };
    for (const u64 address : share.spent) vacate(address, 0);
    for (const u64 address : share.unborn) {
      vacate(address, 1);
      reserved_.insert(group_.position_of(address));
    }
    for (const auto& [node, lives] : vacant) {
      provide_slots(node);
      copier_.scatter<Presence>(node, part(node).details.lives, lives, sizeof(Life));
    }
  }

  void add_spent(const StoredShare& share) {
    std::map<u32, std::unordered_map<u32, u32>> generations;
    for (const u64 address : share.spent) {
      const u32 node = home_of(address).node;
      const GroupDetails& details = part(node).details;
      generations[node][group_.position_of(address)] =
          std::min(details.generation_of({address}), details.last_generation_for_refs());
      highest_number_ = std::max(highest_number_, number_in_pool({address}));
    }
    for (const auto& [node, spent] : generations) {
      copier_.scatter(node, &part(node).details.buckets->spent, spent, sizeof(Bucket));
      store_one(node_set_[node].backend(), &part(node).node_details->has_spent, 1U);
    }
  }

  void finish(u32 node) {
    NodeBackend& backend = node_set_[node].backend();
    const GroupDetails& details = part(node).details;
    store_one(backend, &part(node).node_details->highest_number,
              std::max(highest_number_, details.highest_number));
    if (part(node).slots == 0) return;
    const std::vector<Life> lives = fetch(backend, details.lives, used_[node]);
    std::unordered_map<u32, u32> occupancy;
    for (const Life& life : lives) {
      if (life.stage == LifeStage::ended || life.address.bits == 0) continue;
      const u32 position = group_.position_of(life.address.bits);
      occupancy[details.occupancy.word_of(position)] |= details.occupancy.bit_of(position);
    }
    copier_.scatter(node, details.occupancy.words, occupancy);
    group_.kind == GroupKind::pool ? put_free_addresses(node, lives) : put_buckets(node, lives);
  }

  /// Fills a pool's free list with the next address of each vacant position. Slots past the last
  /// one ever used stay fresh and are not listed.
  void put_free_addresses(u32 node, std::span<const Life> lives) const {
    const std::size_t used = lives.size();
    u64 retired = 0;
    std::vector<u64> free;
    distribution_.for_each_chunk([&](Home home, u32 first, u32 count) {
      for (u32 i = 0; home.node == node && i < count && home.slot + i < used; ++i) {
        const Life& life = lives[home.slot + i];
        const u64 last = life.address.bits != 0 ? number_in_pool(life.address)
                                                : number_in_pool({group_.first}) + first + i;
        const u64 next = last + group_.generation_step();
        if (life.stage == LifeStage::running || reserved_.contains(first + i)) continue;
        next < numbers_per_pool ? free.push_back(next) : static_cast<void>(++retired);
      }
    });
    refill(node_set_[node].backend(), part(node).details.free, used, free);
    store_one(node_set_[node].backend(), &part(node).node_details->retired, retired);
  }

  void put_buckets(u32 node, std::span<const Life> lives) {
    NodeBackend& backend = node_set_[node].backend();
    const GroupDetails& details = part(node).details;
    const std::vector<u64> keys = fetch(backend, reinterpret_cast<const u64*>(details.keys),
                                        source_.type.key_size == sizeof(u64) ? lives.size() : 0);
    std::unordered_map<u32, Link> heads(lives.size());
    std::vector<BucketEntry> entries;
    for (const Life& life : lives) {
      const auto link = static_cast<Link>(entries.size() + 1);
      entries.push_back({keys.empty() ? 0 : keys[link - 1],
                         std::exchange(heads[group_.position_of(life.address.bits)], link),
                         details.generation_of(life.address)});
    }
    copier_.scatter(node, &details.buckets->first, heads, sizeof(Bucket));
    store<BucketEntry>(backend, details.entries, entries);
    refill(backend, details.free, lives.size(), {});
    if (details.expiring != nullptr) put_expiries(backend, details, lives);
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
  const RebuildSource& source_;
  const StoredGroup& group_;
  const Distribution& distribution_;
  bool is_pooled_;
  Homes homes_;
  ElementCopier copier_;
  Monitors more_monitors_;
  RebuiltGroup built_;
  std::vector<u32> used_;             ///< For each node, the slot past the last that was taken.
  std::unordered_set<u32> reserved_;  ///< The positions of a pool's unborn actors.
  u64 highest_number_ = 0;
};

}  // namespace

GroupPlan plan_for(const StoredGroup& group, const ActorType& type) {
  const bool lives = type.traits.lifecycle;
  return {group.kind,
          type,
          group.capacity,
          group.initial.bytes,
          lives ? live_form(group.supervision) : Supervision{},
          lives && group.expire_after != never_due ? Duration{group.expire_after} : forever,
          group.constants.bytes,
          group.grows,
          group.seed,
          group.ordinal};
}

void RebuiltGroup::add_monitors(NodeSet& node_set, MonitorDraft& draft) const {
  std::map<u32, std::unordered_map<u32, Link>> roots;
  for (const auto& [actor, watcher, count] : monitors)
    draft.add(actor.node, roots[actor.node][actor.slot], watcher, count);
  ElementCopier copier{node_set};
  for (const auto& [node, by_slot] : roots)
    copier.scatter(node, &memory.parts[node].details.lives->monitors, by_slot, sizeof(Life));
}

RebuiltGroup rebuild(NodeSet& node_set, const RebuildSource& source,
                     const Distribution& distribution, std::shared_ptr<AddressRange> addresses) {
  return GroupBuilder{node_set, source, distribution}.build(std::move(addresses));
}

}  // namespace ringlet::detail
