/// @file
/// `Topic`, which passes each published message on to its subscribers.
#pragma once

#include <ringlet/address.hpp>

namespace ringlet {

/// The handle of a topic, which passes each message that is published to it on to all its
/// subscribers.
///
/// `System::topic` makes one. Use it with `publish`, `subscribe` and `unsubscribe` on a `Context`,
/// a `System` or a `Sender`. All subscribers see one order, which keeps each publisher's. There is
/// no order between a topic and a direct send. See [Topics](docs/topics.md).
///
/// @code
/// ringlet::Topic<Alert> alerts = system.topic<Alert>(1000);
/// ringlet::Inbox<Alert> inbox{system};
/// system.subscribe(alerts, inbox.recipient()).get();
/// system.publish(alerts, Alert{3});
/// @endcode
///
/// @tparam M The type of the messages, which have at most 8 KiB each.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class M>
class Topic {
 public:
  /// Makes a null handle.
  Topic() = default;

  /// Gives the topic as a `Recipient`: a tell to that publishes the message. It is null if the
  /// topic is null.
  constexpr Recipient<M> recipient() const {
    if (!*this) return {};
    return detail::Access::make<Recipient<M>>(detail::Header{id_.bits | detail::packing_of<M>()});
  }

  /// Whether the handle is not null. It stays true after the topic has been stopped.
  constexpr explicit operator bool() const { return id_.group() != detail::null_group; }
  /// Whether both name the same topic, or both are null.
  friend constexpr bool operator==(Topic a, Topic b) { return a.id_ == b.id_; }

 private:
  friend struct detail::Access;
  constexpr explicit Topic(detail::Header id) : id_(id) {}

  detail::Header id_;
};

}  // namespace ringlet
