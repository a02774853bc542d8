// How the engine lays out signals and keyed messages, for MessageSaver and `load_messages`.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/stored_messages.hpp"

namespace ringlet::detail {

/// The signals that an image stores. Where a kind has two, the one without a state comes first.
inline constexpr std::array<std::pair<Signal, MessageKind>, 13> stored_signals{{
    {Signal::start, MessageKind::start},
    {Signal::stop, MessageKind::stop},
    {Signal::monitor, MessageKind::monitor},
    {Signal::demonitor, MessageKind::demonitor},
    {Signal::escalate, MessageKind::escalation},
    {Signal::create_default, MessageKind::create},
    {Signal::create, MessageKind::create},
    {Signal::spawn_default, MessageKind::spawn},
    {Signal::spawn, MessageKind::spawn},
    {Signal::subscribe, MessageKind::subscribe},
    {Signal::unsubscribe, MessageKind::unsubscribe},
    {Signal::await_quiet, MessageKind::await_quiet},
    {Signal::event, MessageKind::event},
}};

inline std::optional<MessageKind> kind_of_signal(Signal signal) {
  const auto found =
      std::ranges::find(stored_signals, signal, &std::pair<Signal, MessageKind>::first);
  return found != stored_signals.end() ? std::optional{found->second} : std::nullopt;
}

/// Returns the signal for a stored message, which must not be a user's.
inline Signal signal_for(const StoredMessage& message) {
  auto found =
      std::ranges::find(stored_signals, message.kind, &std::pair<Signal, MessageKind>::second);
  const bool is_birth = message.kind == MessageKind::create || message.kind == MessageKind::spawn;
  return found[is_birth && !message.bytes.empty() ? 1 : 0].first;
}

/// The offset of the state in a `create` or `spawn` message, where it follows the parent's address.
inline std::size_t offset_in_birth(u64 alignment) {
  return std::max<std::size_t>(sizeof(Header), alignment);
}

/// The offset of a fixed-size message that follows a key of `key_size` bytes.
inline std::size_t offset_after_key(const Image& image, const ImageIndex& index, Header to,
                                    std::size_t key_size) {
  if (key_size == 0) return 0;
  const auto& messages = image.types[index.group_of(to)->type].messages;
  const u64 alignment = to.message() < messages.size() ? messages[to.message()].type.alignment : 1;
  return std::max<std::size_t>(key_size, std::min<u64>(alignment, max_message_alignment));
}

}  // namespace ringlet::detail
