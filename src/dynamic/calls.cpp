// Spawning and sending by descriptor. Each call checks the bytes against the descriptor, and then
// makes the untyped call that the typed one would.
#include <fmt/format.h>

#include <cstring>
#include <ringlet/detail/wire/raw_storage.hpp>

#include "dynamic/descriptors.hpp"
#include "mailbox/mailbox.hpp"
#include "runtime/coordinator.hpp"

namespace ringlet {
namespace detail {

/// What `dynamic::remember` stores. Checkpoints have its name and its fields.
struct RememberedGroup {
  u64 first;
  u64 count;
};

namespace {

bool is_keyed(const dynamic::Actor& actor) { return actor.traits().key != KeyKind::none; }

LaneSet& own_lanes(System& system) {
  return coordinator_of(system).host().lanes().of_this_thread();
}

template <class Key>
dynamic::Ref keyed_ref(const dynamic::Actor& actor, GroupId group, Key key) {
  const auto to = Access::make<Keyed<void>>(group)[key];
  const Bytes bytes = wire_bytes(to.key());
  return Access::make<dynamic::Ref>(actor, Access::id(to),
                                    std::vector<std::byte>{bytes.begin(), bytes.end()});
}

/// Checks a message for an actor of that type, and returns the bits that it adds to the address.
u64 checked_bits(const dynamic::Actor& actor, const dynamic::Message& message, Bytes bytes) {
  const dynamic::Type& type = message.type();
  const auto [owner, number] = Access::id(message);
  if (owner != &type_of(actor)) {
    throw InvalidArgument{
        fmt::format("this {} is from another descriptor, of {}; take it from the receiver's, of {}",
                    type.name(), TypeDescription::of(owner->state).name, actor.name())};
  }
  if (description_of(type).root().kind == TypeKind::answer)
    throw InvalidArgument{"an Answer comes from Context::ask, and cannot be sent"};
  if (!type.packed() && bytes.size() != type.size()) {
    throw InvalidArgument{
        fmt::format("{} has {} bytes, but {} were given", type.name(), type.size(), bytes.size())};
  }
  const bool defers = owner->messages[number].dispatch_flags.defers();
  return Header{(defers ? deferred_bit : 0) | (type.packed() ? packed_bit : 0)}
      .with_message(number)
      .bits;
}

/// Lays out the key and then the message, with the padding that `join` would give them.
std::vector<std::byte> behind_key(const dynamic::Actor& actor, std::vector<std::byte> wire,
                                  const dynamic::Type& type, Bytes message) {
  const auto pad_to = [&](std::size_t unit) {
    wire.resize((wire.size() + unit - 1) / unit * unit);
  };
  const std::size_t alignment = message.empty() ? 1 : description_of(type).alignment;
  pad_to(alignment);
  wire.insert(wire.end(), message.begin(), message.end());
  pad_to(std::max(alignment, actor.traits().key == KeyKind::integer ? alignof(u64) : 1));
  if (wire.size() > max_message_bytes)
    throw InvalidArgument{"a message and its key must fit in 64 KiB together"};
  return wire;
}

/// Calls `fixed(header, bytes)` or `packed(envelope)` for the message, and returns the result.
template <class Fixed, class Packed>
auto send_as(const dynamic::Ref& to, const dynamic::Message& message, Bytes bytes, Fixed fixed,
             Packed packed) {
  const auto [actor, address, key] = Access::id(to);
  const Header header{address.bits | checked_bits(*actor, message, bytes)};
  if (message.type().packed()) return packed(PackedEnvelope{header, key, bytes});
  if (key.empty()) return fixed(header, bytes);
  return fixed(header, behind_key(*actor, key, message.type(), bytes));
}

}  // namespace
}  // namespace detail

namespace dynamic {

using detail::Access;

Ref Group::operator[](std::uint64_t index_or_key) const {
  if (actor_->traits().key == KeyKind::text)
    throw InvalidArgument{actor_->name() + " is keyed by texts, and not by integers"};
  if (detail::is_keyed(*actor_)) return detail::keyed_ref(*actor_, id_, index_or_key);
  if (index_or_key < id_.count) return Access::make<Ref>(*actor_, id_.at(index_or_key));
  throw InvalidArgument{fmt::format("there is no index {} in a group of {} of {}", index_or_key,
                                    id_.count, actor_->name())};
}

Ref Group::operator[](std::string_view key) const {
  if (actor_->traits().key != KeyKind::text)
    throw InvalidArgument{actor_->name() + " is not keyed by texts"};
  if (key.size() <= TextKey::capacity) return detail::keyed_ref(*actor_, id_, key);
  throw InvalidArgument{fmt::format("a key has at most {} bytes, and this one has {}",
                                    TextKey::capacity, key.size())};
}

Group spawn(System& system, const Actor& actor, std::size_t count, Bytes initial,
            const Placement& placement) {
  const std::size_t size = actor.state().size();
  const bool keyed = detail::is_keyed(actor);
  if (initial.empty()) initial = actor.state().default_value();
  if (initial.empty()) throw InvalidArgument{actor.name() + " has no default constructor"};
  if (initial.size() != size &&
      (keyed || initial.size() % size != 0 || initial.size() / size != count)) {
    throw InvalidArgument{fmt::format("a state of {} has {} bytes, but {} were given for {} actors",
                                      actor.name(), size, initial.size(), count)};
  }
  // A container's bytes hold an address, which only its own constructor can be trusted with.
  const auto layout = detail::ContainerLayout::of(detail::type_of(actor));
  const Bytes defaults = actor.state().default_value();
  for (std::size_t at = 0; layout.has_containers() && at < initial.size(); at += size) {
    for (const auto [offset, element] : layout.types.front().places) {
      if (defaults.empty() ||
          std::memcmp(&initial[at + offset], &defaults[offset], sizeof(detail::RawStorage)) != 0) {
        throw InvalidArgument{fmt::format(
            "the containers in a state of {} must be those of its default value", actor.name())};
      }
    }
  }
  const auto kind = keyed ? detail::GroupKind::keyed : detail::GroupKind::spawned;
  return Access::make<Group>(
      actor, detail::runtime_of(system).groups().make(
                 {kind, detail::type_of(actor), count, initial, {}}, Access::id(placement)));
}

void tell(System& system, const Ref& to, const Message& message, Bytes bytes) {
  detail::LaneSet& lanes = detail::own_lanes(system);
  detail::send_as(
      to, message, bytes, [&](detail::Header head, Bytes wire) { detail::tell(lanes, head, wire); },
      [&](const detail::PackedEnvelope& envelope) { detail::tell(lanes, envelope); });
}

Future<Reply> ask(System& system, const Ref& to, const Message& message, Bytes bytes,
                  std::optional<Duration> timeout) {
  detail::LaneSet& lanes = detail::own_lanes(system);
  const std::optional<Type>& reply = message.reply();
  const detail::u32 size = !reply            ? 0
                           : reply->packed() ? detail::variable_size
                                             : static_cast<detail::u32>(reply->size());
  return Access::make<Future<Reply>>(detail::send_as(
      to, message, bytes,
      [&](detail::Header head, Bytes wire) {
        return detail::ask(lanes, head, wire, size, timeout);
      },
      [&](const detail::PackedEnvelope& envelope) {
        return detail::ask(lanes, envelope, size, timeout);
      }));
}

void broadcast(System& system, const Group& to, const Message& message, Bytes bytes) {
  detail::GroupId group = Access::id(to);
  group.first.bits |= detail::checked_bits(to.actor(), message, bytes) & ~detail::question_bit;
  detail::LaneSet& lanes = detail::own_lanes(system);
  message.type().packed() ? broadcast_packed(lanes, group, bytes)
                          : detail::broadcast(lanes, group, bytes);
}

std::vector<std::byte> states(System& system, const Group& group) {
  const detail::GroupId id = Access::id(group);
  const detail::Coordinator& coordinator = detail::coordinator_of(system);
  if (detail::ContainerLayout::of(detail::type_of(group.actor())).has_containers()) {
    throw InvalidArgument{fmt::format(
        "the states of {} have containers, and so are not plain bytes", group.actor().name())};
  }
  if (detail::is_keyed(group.actor())) return read_flat_states(coordinator, id).flat.states;
  std::vector<std::byte> copy(id.count * group.actor().state().size());
  read_states(coordinator, id, copy);
  return copy;
}

void remember(System& system, const std::string& name, const Group& group) {
  const detail::GroupId id = Access::id(group);
  system.remember(name,
                  detail::RememberedGroup{id.first.bits, id.count | detail::u64{id.seed} << 32});
}

CheckpointInfo restore(System& system, const std::filesystem::path& path, const Library& library) {
  detail::KnownTypes known;
  for (const Actor& actor : library.actors()) known.types.push_back(&detail::type_of(actor));
  return detail::runtime_of(system).checkpoints().restore(path, known);
}

Group recall(System& system, const std::string& name, const Actor& actor) {
  const auto [first, count] = system.recall<detail::RememberedGroup>(name);
  const detail::GroupId id{
      {first}, static_cast<detail::u32>(count), static_cast<detail::u32>(count >> 32)};
  detail::Groups& groups = detail::runtime_of(system).groups();
  const auto unchanging = groups.exclude_changes();
  const detail::ActorType* type = groups.record_of(id).type;
  if (type == nullptr) throw InvalidArgument{fmt::format("'{}' is not a group of actors", name)};
  if (type->identity != detail::type_of(actor).identity) {
    throw InvalidArgument{fmt::format("'{}' is a group of {}, and not of {}", name,
                                      detail::TypeDescription::of(type->state).name, actor.name())};
  }
  return Access::make<Group>(actor, id);
}

}  // namespace dynamic
}  // namespace ringlet
