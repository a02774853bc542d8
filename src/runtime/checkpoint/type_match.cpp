#include "runtime/checkpoint/type_match.hpp"

#include <fmt/format.h>

#include "runtime/containers/flat_states.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

bool is_named(const ActorType& type, const std::string& name) {
  return canonical_name(TypeDescription::of(type.state).name) == canonical_name(name);
}

/// Like `difference_from_stored`, but it compares the names too, and accepts a stored type of which
/// nothing is known.
std::optional<std::string> change_of(const TypeDescription& stored, const TypeDescription& now) {
  if (stored.name.empty()) return std::nullopt;
  if (canonical_name(stored.name) == canonical_name(now.name))
    return difference_from_stored(stored, now);
  // A renamed type is accepted if all its fields are known to be the same.
  if (stored.complete() && now.complete() && !difference(stored, now)) return std::nullopt;
  return fmt::format("it was {}, and is {}", printable(stored.name), now.name);
}

}  // namespace

TypeMatch::TypeMatch(const StoredActorType& stored, const KnownTypes& known) : stored_(&stored) {
  const std::string& name = stored.state.name;
  for (const ActorType* type : known.types) {
    if (is_named(*type, name)) type_ = type;
  }
  for (const Conversion& conversion : known.conversions) {
    if (is_named(*conversion.type, name)) type_ = conversion.type;
  }
  if (type_ == nullptr) {
    throw CheckpointError{fmt::format(
        "it has actors of type {}, which is not among those given to restore", printable(name))};
  }
  upgrade_ = choose_upgrade(stored, *type_, known.conversions);
  compare_constants(known.constant_conversions);
  if (type_->traits.lifecycle != stored.lifecycle || type_->traits.key != stored.key ||
      type_->traits.timeline != (stored.event_bytes != 0)) {
    throw CheckpointError{fmt::format(
        "the lifecycle, the key or the timeline in the traits of {} has changed", name)};
  }
  compare_messages();
}

// Recipients and subscriptions know a message by its place in the list.
void TypeMatch::compare_messages() {
  const std::string& name = stored_->state.name;
  for (std::size_t i = 0; i < stored_->messages.size(); ++i) {
    const StoredMessageType& before = stored_->messages[i];
    const StoredMessageType now = i < type_->messages.size()
                                      ? StoredMessageType::of(type_->messages[i])
                                      : StoredMessageType{};
    if (canonical_name(now.type.name) != canonical_name(before.type.name)) {
      throw CheckpointError{
          fmt::format("message {} of {} was {}: new messages must go last in RINGLET_ACTOR, and "
                      "the others stay",
                      i + 1, name, printable(before.type.name))};
    }
    if (now.packed != before.packed || (now.deferred && !before.deferred)) {
      throw CheckpointError{
          fmt::format("{} is no longer sent in the same way to {}: its packing has changed, or its "
                      "handler now takes a Promise or packs its answer",
                      now.type.name, name)};
    }
    changed_messages_.push_back(difference_from_stored(before.type, now.type));
  }
}

void TypeMatch::compare_constants(std::span<const Conversion> conversions) {
  if (stored_->constants.size == 0 || !type_->traits.constants) return;
  const auto change =
      difference_from_stored(stored_->constants, TypeDescription::of(type_->constants));
  if (!change) return;
  for (const Conversion& conversion : conversions) {
    if (conversion.type->identity == type_->identity &&
        !difference_from_stored(stored_->constants, TypeDescription::of(conversion.stored)))
      constants_upgrade_ = &conversion;
  }
  if (constants_upgrade_ != nullptr) return;
  throw CheckpointError{fmt::format(
      "the constants of {} have changed: {}; convert them with ringlet::upgrade_constants",
      stored_->state.name, *change)};
}

Blob TypeMatch::constants(const Blob& stored) const {
  if (constants_upgrade_ == nullptr) return type_->traits.constants ? stored : Blob{};
  std::vector<std::byte> upgraded(type_->constants.size);
  constants_upgrade_->convert(stored.bytes.data(), upgraded.data());
  return Blob::of(std::move(upgraded));
}

StoredStates TypeMatch::states(const StoredStates& stored) const {
  const Conversion* conversion = upgrade_.conversion;
  if (conversion == nullptr) return stored;
  const auto layout = ContainerLayout::of(conversion->stored, conversion->is_trivially_copyable);
  HostStates before{layout, flatten(layout, stored.states.values<std::byte>(),
                                    gather_from_contents(stored.contents.bytes))};
  const std::size_t count = stored.states.bytes.size() / layout.size();
  HostStates upgraded{ContainerLayout::of(*type_), count};
  for (std::size_t i = 0; i < count; ++i) conversion->convert(before.at(i), upgraded.at(i));
  FlatStates flat = upgraded.flattened();
  return {Blob::of(std::move(flat.states)), Blob::of(std::move(flat.contents))};
}

Blob TypeMatch::spawn_state(Bytes stored) const {
  const StoredStates state = states({{stored}, {}});
  if (!state.contents.bytes.empty()) {
    throw CheckpointError{fmt::format(
        "a {} is being spawned with a state, whose containers its upgrade does not leave empty",
        stored_->state.name)};
  }
  const ContainerLayout layout = ContainerLayout::of(*type_);
  if (type_->size <= max_inline_bytes && type_->state.alignment <= max_message_alignment) {
    FlatStates flat = flatten(layout, state.states.values<std::byte>(), gather_from_contents({}));
    return Blob::of(HostStates{layout, std::move(flat)}.release());
  }
  throw CheckpointError{
      fmt::format("a {} is being spawned with a state, and that is now too large to send",
                  stored_->state.name)};
}

StoredStates TypeMatch::events(const StoredStates& queues) const {
  const std::size_t before = stored_->event_bytes;
  const std::size_t now = event_bytes_of(*type_);
  const std::size_t count = queues.contents.bytes.size() / before;
  std::vector<std::byte> events(count * now);
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(&queues.contents.bytes[i * before], std::min(before, now), &events[i * now]);
    EventStamp stamp{};
    std::memcpy(&stamp, &events[i * now], sizeof stamp);
    if (!stamp.is_start() && !stamp.has(EventStamp::tombstone))
      check_pending(Header{}.with_message(stamp.message));
  }
  std::vector<EventQueue> rows = queues.states.values<EventQueue>();
  for (EventQueue& row : rows) row.events.address = row.events.address / before * now;
  const Bytes bytes = std::as_bytes(std::span{rows});
  return {Blob::of({bytes.begin(), bytes.end()}), Blob::of(std::move(events))};
}

void TypeMatch::check_pending(Header header) const {
  const u32 number = header.message();
  if (header.signal() || number >= changed_messages_.size()) return;
  if (const std::optional<std::string>& change = changed_messages_[number]) {
    throw CheckpointError{fmt::format("a {} is on its way to a {}, and has changed: {}",
                                      stored_->messages[number].type.name, stored_->state.name,
                                      *change)};
  }
}

void TypeMatch::check_reduced(Header question) const {
  const StoredMessageType& before = stored_->messages[question.message()];
  const StoredMessageType now = StoredMessageType::of(type_->messages[question.message()]);
  if (const auto change = difference_from_stored(before.reply, now.reply)) {
    throw CheckpointError{
        fmt::format("a reduction of a {}'s answers to {} is under way, and they have changed: {}",
                    stored_->state.name, before.type.name, *change)};
  }
}

void check_port_types(const StoredPort& stored, const PortSignature& now) {
  const auto refuse = [&](const char* what, const std::string& change) {
    throw CheckpointError{
        fmt::format("the {} of '{}' has changed: {}", what, printable(stored.name), change)};
  };
  if (const auto change = change_of(stored.message, TypeDescription::of(now.message)))
    refuse("message", *change);
  if (const auto change = change_of(stored.reply, TypeDescription::of(now.reply)))
    refuse("answer", *change);
  if (stored.message_size == now.message_size) return;
  refuse("message", stored.message_size == variable_size
                        ? "it took packed messages"
                        : fmt::format("it took messages of {} bytes", stored.message_size));
}

}  // namespace ringlet::detail
