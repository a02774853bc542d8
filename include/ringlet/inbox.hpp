/// @file
/// `Inbox`, through which host threads receive messages.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <ringlet/system.hpp>
#include <span>

namespace ringlet {

/// What a full inbox does with another message.
enum class InboxPolicy {
  /// A message from an actor becomes a dead letter. A host thread that sends one waits for room.
  drop_newest,
  /// The oldest message becomes a dead letter, and no host thread waits.
  drop_oldest,
  /// A message from an actor is kept, and the host's sends to actors wait until the inbox has room
  /// again. A host thread that sends to the inbox waits too.
  hold_back,
};

/// The settings of an `Inbox`.
struct InboxOptions {
  /// How many unread messages make the inbox full. Zero means as many as fit in 1 GiB. Memory is
  /// taken only as it is needed.
  std::size_t capacity = 0;
  /// What happens to further messages when the inbox is full.
  InboxPolicy policy = InboxPolicy::hold_back;
  /// An optional name, of up to 255 bytes. A named inbox has the same address in every process, and
  /// its unread messages are part of [checkpoints](docs/checkpoints.md).
  std::string name{};
};

namespace detail {

/// The untyped queue behind an Inbox, which the functions below work on.
class InboxPort;

std::shared_ptr<InboxPort> open_inbox(Mailbox& mailbox, const PortSignature& signature,
                                      const InboxOptions& options);
u64 offset_of(InboxPort& inbox);
std::optional<CheckpointMarker> take_marker(InboxPort& inbox);
Header address_of(const InboxPort& inbox);
bool is_closed(InboxPort& inbox);
std::size_t receive(InboxPort& inbox, std::byte* messages, std::size_t most, Duration timeout);
bool receive_packed(InboxPort& inbox, std::vector<std::byte>& message, Duration timeout);

}  // namespace detail

/// A queue in host memory from which host threads receive messages.
///
/// Actors and the host send to its `recipient()`. An unread inbox holds up no actor: it grows to
/// its capacity, and then its `InboxPolicy` applies. Messages that are unread when it is destroyed,
/// or that are sent later, are dead letters. See [Sending](docs/sending.md).
///
/// An inbox may outlive its system, and then gives what had arrived. The calls of a moved-from
/// inbox throw `InvalidArgument`.
///
/// @code
/// ringlet::Inbox<Alert> alerts{system};
/// system.tell(alerts.recipient(), Alert{42});  // or give the recipient to an actor
/// if (std::optional<Alert> alert = alerts.receive(std::chrono::seconds{1})) {
///   std::cout << alert->total << '\n';
/// }
/// @endcode
///
/// @tparam M The message type.
/// @threads Any number of threads may use it at once. Each message goes to one of them.
template <class M>
class Inbox {
  static_assert(detail::is_message<M>);

 public:
  /// What a receive gives: an `M`, or a `Packed<M>` if `M` is a variable-length message.
  using Received = detail::Owned<M>;

  /// Opens an inbox.
  ///
  /// @param system The system whose actors will send to it.
  /// @param options The capacity, the policy and the name.
  /// @throws InvalidArgument if the name is too long, or an inbox or a service already has it.
  explicit Inbox(System& system, const InboxOptions& options = {})
      : port_(detail::open_inbox(detail::mailbox_for(system, detail::is_packed<M>),
                                 detail::PortSignature::of<M, void>(), options)) {}

  /// Takes over another inbox, with its address and its messages.
  Inbox(Inbox&&) noexcept = default;
  /// Closes this inbox, and takes over another with its address and its messages.
  Inbox& operator=(Inbox&&) noexcept = default;

  /// Returns the inbox's address. An ask to it is acknowledged once the message is stored.
  Recipient<M> recipient() const {
    return detail::Access::make<Recipient<M>>(
        detail::Header{detail::address_of(port()).bits | detail::packing_of<M>()});
  }

  /// Takes the oldest message, and waits for one if there is none.
  ///
  /// @param timeout The longest time to wait, or `forever`.
  /// @return The message, or nothing if none came in time. An inbox that is `closed()` returns
  ///   nothing at once.
  /// @throws DeviceFault if the backend has failed, and no message is left.
  std::optional<Received> receive(Duration timeout) {
    if constexpr (detail::is_packed<M>) {
      std::vector<std::byte> bytes;
      if (!detail::receive_packed(port(), bytes, timeout)) return std::nullopt;
      return Received{std::move(bytes)};
    } else {
      alignas(M) std::byte storage[sizeof(M)];
      if (detail::receive(port(), storage, 1, timeout) == 0) return std::nullopt;
      return *reinterpret_cast<const M*>(storage);
    }
  }

  /// Takes the oldest message, or returns nothing if there is none. It never waits.
  ///
  /// @throws DeviceFault if the backend has failed, and no message is left.
  std::optional<Received> try_receive() { return receive(Duration::zero()); }

  /// Waits for one message as `receive` does, and then takes all that are there and fit.
  ///
  /// @param messages Where to put the messages, oldest first.
  /// @param timeout The longest time to wait for the first message.
  /// @return How many messages were taken, which is zero if none came in time.
  /// @throws DeviceFault if the backend has failed, and no message is left.
  std::size_t receive_many(std::span<Received> messages, Duration timeout) {
    if constexpr (detail::is_packed<M>) {
      std::size_t count = 0;
      for (; count < messages.size(); ++count) {
        auto next = receive(count == 0 ? timeout : Duration::zero());
        if (!next) break;
        messages[count] = std::move(*next);
      }
      return count;
    } else {
      return detail::receive(port(), std::as_writable_bytes(messages).data(), messages.size(),
                             timeout);
    }
  }

  /// Returns how many messages have left the inbox, by being received or pushed out by newer ones.
  ///
  /// After a restore, a named inbox counts on from the offset that it had at the checkpoint.
  std::uint64_t offset() const { return detail::offset_of(port()); }

  /// Takes the oldest checkpoint marker that `offset()` has reached, if there is one.
  ///
  /// A named inbox gets a marker for each checkpoint that is written or restored, and keeps the
  /// last 65,536. When a marker comes, make durable the output that you have derived from the
  /// inbox; see [Checkpoints](docs/checkpoints.md).
  std::optional<CheckpointMarker> take_marker() { return detail::take_marker(port()); }

  /// Returns whether the system has shut down and no message is left.
  bool closed() const { return detail::is_closed(port()); }

 private:
  detail::InboxPort& port() const {
    if (!port_) throw InvalidArgument{"this Inbox was moved from"};
    return *port_;
  }

  std::shared_ptr<detail::InboxPort> port_;
};

}  // namespace ringlet
