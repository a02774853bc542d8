// The only code that converts format 1. That format holds messages exactly as the engine queues
// them, so they go through MessageSaver. If the engine's layout of messages changes, this file must
// keep a copy of the old MessageSaver.
#include "runtime/checkpoint/version_1.hpp"

#include <unordered_map>

#include "runtime/checkpoint/image_check.hpp"
#include "runtime/checkpoint/message_saver.hpp"
#include "runtime/checkpoint/version_1_layout.hpp"

namespace ringlet::detail {
namespace {

/// Format 1's topics had a part for every 64 subscribers that they had room for, and 16 branches.
TopicTree tree_of(const version_1::Topic& topic) {
  TopicTree tree{16};
  const u32 parts = (topic.capacity + 63) / 64;
  for (const u64 subscriber : topic.subscribers)
    tree.add(static_cast<u32>(scatter(subscriber) >> 32) % parts, subscriber);
  return tree;
}

static_assert(static_cast<int>(Signal::answer) == 16 && static_cast<int>(Form::timed) == 6);

class Converter {
 public:
  Converter(const version_1::Image& old, const version_1::Nodes& nodes)
      : old_(old), nodes_(nodes) {}

  Image convert() && {
    image_.number = old_.number;
    image_.nodes = nodes_.count;
    image_.nodes_in_process = nodes_.in_process;
    for (const version_1::ActorType& type : old_.types) add_type(type);
    expect_valid(nodes_.count <= 1 || nodes_.placements.size() == old_.groups.size(),
                 "the number of placements");
    for (const version_1::Group& group : old_.groups) add_group(group);
    for (const auto& [root, capacity, message_bytes, subscribers] : old_.topics)
      image_.topics.push_back({root, capacity, {}, message_bytes, subscribers});
    for (const auto& [address, groups, listener] : old_.phases)
      image_.phases.push_back({address, groups, listener});
    add_timers();
    for (const auto& [id, bytes] : old_.buffers) {
      constexpr u32 replicated = version_1::Buffer::replicated;
      image_.buffers.push_back({id & ~replicated, (id & replicated) != 0, bytes});
    }
    add_names();
    // MessageSaver trusts the groups and the topics, so they are checked first.
    check_image(image_);
    add_messages();
    return std::move(image_);
  }

 private:
  static TypeDescription described(const version_1::Type& type) {
    return {type.name,
            type.size,
            type.alignment,
            type.probe_hash,
            {{.name = type.name, .size = type.size}}};
  }

  void add_type(const version_1::ActorType& type) {
    StoredActorType& stored = image_.types.emplace_back(
        StoredActorType{described(type.state), {}, type.lifecycle != 0, KeyKind{type.key}});
    for (const auto& [message, packed, deferred] : type.messages)
      stored.messages.push_back({described(message), {}, packed != 0, deferred != 0});
  }

  void add_group(const version_1::Group& old) {
    expect_valid(old.type < image_.types.size(), "the type of a group");
    const StoredActorType& type = image_.types[old.type];
    StoredGroup group;
    group.first = old.first;
    group.type = old.type;
    group.kind = static_cast<GroupKind>(old.kind);
    group.capacity = old.capacity;
    group.positions = group.kind != GroupKind::keyed
                          ? old.capacity
                          : static_cast<u32>(old.buckets.bytes.size() / sizeof(version_1::Bucket));
    if (nodes_.count > 1) {
      const auto& [shift, nodes] = nodes_.placements[image_.groups.size()];
      group.placement = {shift, nodes};
    }
    group.supervision = {static_cast<OnFailure>(old.on_failure),
                         old.max_restarts,
                         old.restart_window,
                         old.escalate_at_limit != 0,
                         old.supervisor,
                         old.log_failures != 0};
    group.initial = old.initial;
    group.expire_after = type.lifecycle ? old.expire_after : never_due;
    expect_valid(old.lives.size() == (type.lifecycle ? old.used : 0),
                 "the number of a group's lives");
    add_lives(old, group);
    if (group.kind == GroupKind::spawned) {
      group.states = old.states;
      group.restart_states = old.restart_states;
    } else {
      group.states = of_the_living(old, old.states, type.state.size);
      group.restart_states = of_the_living(old, old.restart_states, type.state.size);
      group.keys = of_the_living(old, old.keys, type.key_size());
      group.kind == GroupKind::pool ? add_vacancies(old, group) : add_spent(old, group);
    }
    image_.groups.push_back(std::move(group));
  }

  static bool is_running(const version_1::Life& life) {
    return LifeStage{life.stage} == LifeStage::running;
  }

  void add_lives(const version_1::Group& old, StoredGroup& group) {
    const bool spawned = group.kind == GroupKind::spawned;
    for (std::size_t i = 0; i < old.lives.size(); ++i) {
      const version_1::Life& life = old.lives[i];
      if (!spawned && !is_running(life)) continue;
      const u64 address = spawned ? GroupId{{old.first}}.at(i).bits : life.address;
      group.actors.push_back({address, life.parent, life.last_message, life.stage});
      for (const u64 watcher : life.watchers) group.monitors.push_back({address, watcher, 1});
      if (is_running(life)) epochs_[address] = life.epoch;
    }
  }

  static Blob of_the_living(const version_1::Group& old, const Blob& array, std::size_t size) {
    if (array.bytes.empty()) return {};
    expect_valid(size != 0 && array.bytes.size() % size == 0 &&
                     array.bytes.size() / size == old.lives.size(),
                 "the number of a group's states or keys");
    std::vector<std::byte> living;
    for (std::size_t i = 0; i < old.lives.size(); ++i) {
      const Bytes element = array.bytes.subspan(i * size, size);
      if (is_running(old.lives[i])) living.insert(living.end(), element.begin(), element.end());
    }
    return Blob::of(std::move(living));
  }

  static void add_vacancies(const version_1::Group& old, StoredGroup& pool) {
    std::vector<bool> free(old.lives.size());
    for (const u64 number : old.returned) {
      const u32 position = pool.position_of(address_in_pool({old.first}, number).bits);
      expect_valid(position < free.size(), "a pool's free list");
      free[position] = true;
    }
    for (u32 position = 0; position < free.size(); ++position) {
      const version_1::Life& life = old.lives[position];
      if (!is_running(life)) add_vacancy(pool, pool, position, life.address, free[position]);
    }
  }

  /// Format 1 does not record which addresses have had Refs, so all that were used count as spent.
  static void add_spent(const version_1::Group& old, StoredGroup& keyed) {
    const Header first{old.first};
    std::vector<version_1::Bucket> buckets = old.buckets.values<version_1::Bucket>();
    std::vector<bool> reached(old.lives.size());
    for (u32 position = 0; position < buckets.size(); ++position) {
      u64 highest = number_in_pool(first) +
                    buckets[position].generations * keyed.generation_step() + position;
      for (u32 link = buckets[position].first; link != 0; link = old.lives[link - 1].next) {
        expect_valid(link <= reached.size() && !reached[link - 1], "a bucket of keys");
        reached[link - 1] = true;
        highest = std::max(highest, number_in_pool({old.lives[link - 1].address}));
      }
      if (buckets[position].generations != 0)
        keyed.spent.push_back(address_in_pool(first, highest).bits);
    }
  }

  /// Leaves out expiries, and the timers of actors that have ended or restarted.
  void add_timers() {
    const ImageIndex index{image_};
    for (const version_1::Timer& timer : old_.timers) {
      const auto number = static_cast<u32>(image_.timer_serials.size());
      u32& serial = image_.timer_serials.emplace_back(static_cast<u32>(timer.serial));
      if (timer.owner == 0) continue;
      const Header owner{timer.owner};
      const StoredGroup* group = index.group_of(owner);
      const bool is_request = timer.epoch == version_1::Timer::any_epoch;
      const auto life = epochs_.find(owner.receiver().bits);
      const bool stands = group != nullptr && !owner.signal() &&
                          (!image_.types[group->type].lifecycle ||
                           (life != epochs_.end() && (is_request || life->second == timer.epoch)));
      if (stands) {
        image_.timers.push_back({number, is_request, timer.alarm == version_1::Timer::given_up,
                                 timer.owner, timer.due, timer.period, timer.payload});
      } else {
        ++serial;
      }
    }
  }

  void add_names() {
    image_.dead_letter_receiver = old_.dead_letter_receiver;
    image_.address_floors = old_.address_floors;
    image_.buffers_dealt = old_.buffers_dealt;
    image_.offsets = old_.offsets;
    for (const auto& [name, port] : old_.ports) {
      expect_valid(!name.empty(), "the name of an inbox or a service");
      image_.ports.push_back(
          {0,
           name,
           port.is_inbox != 0 ? PortKind::inbox : PortKind::service,
           {},
           {},
           port.message_size,
           {port.offset, port.unread, port.sizes, port.bytes.values<std::byte>()}});
    }
    for (const auto& [name, value] : old_.values)
      image_.values[name] = {described(value.type), value.bytes.values<std::byte>()};
  }

  void add_messages() {
    std::vector<TopicTree> trees;
    std::ranges::transform(old_.topics, std::back_inserter(trees), tree_of);
    MessageSaver saver{image_, std::move(trees)};
    for (version_1::Decoder decode{{old_.messages.bytes}}; !decode.ended();) {
      version_1::Message message{};
      decode(message);
      const Header header{message.header};
      const Form form = header.form();
      expect_valid(header.is_head() && form != Form::birth && !header.lap() && !header.more(),
                   "the form of a message");
      // Any other token would be an address in the process that wrote it.
      expect_valid(form != Form::ask || message.token == 0 || is_request(message.token),
                   "an ask's token");
      expect_valid(
          form != Form::broadcast || (message.token <= max_group_size && message.run_shift <= 10 &&
                                      message.shards != 0 && message.shards <= 0xFFFF),
          "the range of a broadcast");
      saver.add({message.header, message.token, message.run_shift, message.shards, message.bytes,
                 message.body});
    }
    saver.finish();
  }

  const version_1::Image& old_;
  const version_1::Nodes& nodes_;
  Image image_;
  std::unordered_map<u64, u32> epochs_;  ///< The epoch of each running actor, by its address.
};

}  // namespace

Image read_version_1(const Blob& body) {
  version_1::Decoder decode{body};
  version_1::Image old{};
  version_1::Nodes nodes;
  decode(old);
  if (!decode.ended()) decode(nodes);
  return Converter{old, nodes}.convert();
}

}  // namespace ringlet::detail
