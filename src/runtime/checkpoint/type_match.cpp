#include "runtime/checkpoint/type_match.hpp"

#include <fmt/core.h>

#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

std::string describe_change(const NamedLayout& before, const NamedLayout& now) {
  if (before.size == now.size && before.alignment == now.alignment) return "its fields differ";
  return fmt::format("it had {} bytes aligned to {}, and has {} aligned to {}", before.size,
                     before.alignment, now.size, now.alignment);
}

/// Where a state lies behind its parent's address.
std::size_t offset_in_birth(u64 alignment) {
  return std::max<std::size_t>(sizeof(Header), alignment);
}

}  // namespace

TypeMatch::TypeMatch(const StoredActorType& stored, const KnownTypes& known) : stored_(&stored) {
  const std::string& name = stored.state.name;
  const auto is_it = [&](const ActorType* type) {
    return NamedLayout::of(type->state).name == name;
  };
  for (const ActorType* type : known.types) {
    if (is_it(type)) type_ = type;
  }
  for (const Conversion& conversion : known.conversions) {
    if (!is_it(conversion.type)) continue;
    type_ = conversion.type;
    if (NamedLayout::of(conversion.stored).lies_like(stored.state)) conversion_ = &conversion;
  }
  if (type_ == nullptr) {
    throw CheckpointError{fmt::format(
        "it has actors of type {}, which is not among those given to restore", printable(name))};
  }

  const NamedLayout state = NamedLayout::of(type_->state);
  if (state.lies_like(stored.state)) {
    conversion_ = nullptr;
  } else if (conversion_ == nullptr) {
    throw CheckpointError{
        fmt::format("the layout of {} has changed, and no upgrade takes the stored one: {}", name,
                    describe_change(stored.state, state))};
  }
  if (type_->traits.lifecycle != (stored.lifecycle != 0) ||
      static_cast<u8>(type_->traits.key) != stored.key) {
    throw CheckpointError{
        fmt::format("the lifecycle or the key in the traits of {} has changed", name)};
  }

  // Recipients and subscriptions know a message by its place in the list.
  for (std::size_t i = 0; i < stored.messages.size(); ++i) {
    const NamedLayout now =
        i < type_->messages.size() ? NamedLayout::of(type_->messages[i]) : NamedLayout{};
    if (now.name != stored.messages[i].name) {
      throw CheckpointError{
          fmt::format("message {} of {} was {}: new messages must go last in RINGLET_ACTOR, and "
                      "the others stay",
                      i + 1, name, printable(stored.messages[i].name))};
    }
    changed_messages_.push_back(!now.lies_like(stored.messages[i]));
  }
}

Blob TypeMatch::states(const Blob& stored, const std::function<bool(std::size_t)>& wanted) const {
  if (conversion_ == nullptr) return stored;
  const std::size_t count = stored.bytes.size() / stored_->state.size;
  std::vector<std::byte> upgraded(count * type_->size);
  for (std::size_t i = 0; i < count; ++i) {
    if (wanted(i))
      conversion_->convert(&stored.bytes[i * stored_->state.size], &upgraded[i * type_->size]);
  }
  return Blob::of(std::move(upgraded));
}

void TypeMatch::check_pending(Header header) const {
  const u32 number = header.message();
  if (header.signal() || number >= changed_messages_.size() || !changed_messages_[number]) return;
  const NamedLayout& before = stored_->messages[number];
  throw CheckpointError{fmt::format(
      "a {} is on its way to a {}, and its layout has changed: {}", before.name,
      stored_->state.name, describe_change(before, NamedLayout::of(type_->messages[number])))};
}

void TypeMatch::adapt(StoredMessage& message) const {
  const Header header{message.header};
  check_pending(header);
  if (conversion_ == nullptr || !header.signal() ||
      (signal_of(header) != Signal::create && signal_of(header) != Signal::spawn)) {
    return;
  }
  if (type_->size > max_inline_bytes || type_->state.alignment > max_message_alignment) {
    throw CheckpointError{
        fmt::format("a {} is being spawned with a state, and that is now too large to send",
                    stored_->state.name)};
  }
  // An empty state did not travel.
  std::vector<std::byte> before = message.bytes.values<std::byte>();
  const std::size_t from = offset_in_birth(stored_->state.alignment);
  before.resize(from + stored_->state.size);
  const std::size_t to = offset_in_birth(type_->state.alignment);
  std::vector<std::byte> birth(to + type_->size);
  std::copy_n(before.begin(), sizeof(Header), birth.begin());
  conversion_->convert(&before[from], &birth[to]);
  message.bytes = Blob::of(std::move(birth));
}

}  // namespace ringlet::detail
