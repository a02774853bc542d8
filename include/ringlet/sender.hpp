/// @file
/// `Sender` and `DirectSender`, which send from the host on a lane of their own.
#pragma once

#include <memory>
#include <ringlet/detail/host/signal_calls.hpp>

namespace ringlet {

namespace detail {

/// The offset and the feed state of a named Sender, which the system keeps under that name.
struct Input;
struct UntypedAccess;

u64 offset_of(const Input& input);
/// Blocks checkpoints until `end_feed`. Throws InvalidArgument if a feed is already open.
void begin_feed(Input& input);
/// Stores the offset, if one is given, and lets checkpoints go ahead.
void end_feed(Input& input, std::optional<u64> offset) noexcept;

}  // namespace detail

/// A handle with the sending calls of `System` and a lane of its own.
///
/// A lane is the ring buffer that carries a host sender's messages to the actors. `System` keeps
/// one for each thread, so its messages are in order only within a thread. A `Sender` keeps its
/// messages in order when it moves between threads, as in a coroutine, and it is the fastest way to
/// send.
///
/// Get one from `System::sender`. One with a name also has an input offset that is part of
/// [checkpoints](docs/checkpoints.md). A `Sender` may outlive its system, and its sends then throw
/// `Closed`. The calls of a moved-from `Sender` throw `InvalidArgument`.
///
/// @code
/// ringlet::Sender sender = system.sender();
/// sender.tell(counters[42], Add{5});
/// std::int64_t total = sender.ask(counters[42], Total{}).get();
/// @endcode
///
/// @threads One thread may use it at a time.
class Sender : public detail::Signalling<Sender> {
 public:
  /// Takes over another sender's lane and name.
  Sender(Sender&&) noexcept = default;
  /// Gives up this sender's lane and name, and takes over another's.
  Sender& operator=(Sender&&) noexcept = default;

  /// Sends one piece of input and advances the offset, so that a checkpoint has both or neither.
  ///
  /// A program that resumes its input from `offset()` after a restore therefore repeats nothing and
  /// misses nothing. If `send` throws, the exception passes on, the offset stays as it was, and
  /// what had been sent stays sent.
  ///
  /// @code
  /// ringlet::Sender feeder = system.sender("orders");
  /// for (std::uint64_t i = feeder.offset(); i < orders.size(); ++i) {
  ///   feeder.feed(i + 1, [&] { feeder.tell(counters[0], orders[i]); });
  /// }
  /// @endcode
  ///
  /// @param next_offset The offset to store once `send` has returned. It may be any number.
  /// @param send A callable without parameters that sends the input. Checkpoints wait for it, so it
  ///   must not take one itself.
  /// @throws InvalidArgument if the sender has no name, or is already in a feed.
  template <class Send>
  void feed(std::uint64_t next_offset, Send&& send) {
    detail::Input& fed = input();
    detail::begin_feed(fed);
    try {
      std::forward<Send>(send)();
    } catch (...) {
      detail::end_feed(fed, {});
      throw;
    }
    detail::end_feed(fed, next_offset);
  }

  /// Returns the offset from which this named sender's input goes on.
  ///
  /// It is zero at first, then what the last `feed` stored, and after a restore what the checkpoint
  /// held.
  ///
  /// @throws InvalidArgument if the sender has no name.
  std::uint64_t offset() const { return detail::offset_of(input()); }

 private:
  friend struct detail::Access;
  friend class detail::Sending<Sender>;
  friend class Source;
  friend struct detail::UntypedAccess;

  explicit Sender(std::shared_ptr<detail::LaneFront> lane,
                  std::shared_ptr<detail::Input> input = nullptr)
      : lane_(std::move(lane)), input_(std::move(input)) {}

  detail::Input& input() const {
    if (!input_) throw InvalidArgument{"only a Sender with a name has an offset"};
    return *input_;
  }

  detail::LaneFront& front() const {
    if (!lane_) throw InvalidArgument{"this Sender was moved from"};
    return *lane_;
  }
  detail::Mailbox& mailbox() const;

  std::shared_ptr<detail::LaneFront> lane_;
  std::shared_ptr<detail::Input> input_;
};

/// The one sender on a dedicated actor's own lane, which gives the shortest round trip.
///
/// Get one from `System::sender(Ref<A>)`. Its calls are those of `Sender` without the receiver, and
/// throw the same errors. `System::stop` and `when_quiet` do not wait for messages that are still
/// in this lane. On the CPU, and in a system of several nodes, it has an ordinary lane. See
/// [Teams](docs/teams.md).
///
/// @code
/// ringlet::DirectSender<Pricer> direct = system.sender(system.spawn<Pricer>(1)[0]);
/// double price = direct.ask(Price{42}).get();
/// @endcode
///
/// @tparam A The actor type, whose `team` trait is `TeamSize::dedicated`.
/// @threads One thread may use it at a time.
template <class A>
class DirectSender {
 public:
  /// Sends a message to the actor, without waiting for it to be handled.
  ///
  /// @param message A message of a type that the actor accepts, or a `Packed` of one.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  template <class M>
  void tell(const M& message) {
    sender_.tell(actor_, message);
  }

  /// Sends a message to the actor, but only if there is room for it at once.
  ///
  /// @param message A message of a type that the actor accepts, or a `Packed` of one.
  /// @return Whether the message was sent.
  template <class M>
  [[nodiscard]] bool try_tell(const M& message) {
    return sender_.try_tell(actor_, message);
  }

  /// Sends a range of messages to the actor, in order.
  ///
  /// @param messages A span, a vector or another contiguous range of messages.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent.
  template <detail::Contiguous Messages>
  void tell_many(const Messages& messages) {
    sender_.tell_many(actor_, messages);
  }

  /// Sends a message to the actor, and returns a future for the answer.
  ///
  /// @param message A message of a type that the actor accepts, or a `Packed` of one.
  /// @param timeout How long the future waits for the answer. The default is
  ///   `Options::ask_timeout`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  template <class M>
  [[nodiscard]] detail::FutureOf<Ref<A>, M> ask(const M& message,
                                                std::optional<Duration> timeout = {}) {
    return sender_.ask(actor_, message, timeout);
  }

  /// Sends a range of messages to the actor, and returns one future for all the answers.
  ///
  /// @param messages A contiguous range of messages. They and their answers must have a fixed size.
  /// @param timeout How long the future waits for all the answers. The default is
  ///   `Options::ask_timeout`.
  /// @return A `Future<std::vector<R>>` with the answers in the order asked, or a `Future<void>` if
  ///   the handler returns nothing.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent, and their answers are dropped.
  template <detail::Contiguous Messages>
  [[nodiscard]] Future<detail::RepliesOf<Ref<A>, Messages>> ask_many(
      const Messages& messages, std::optional<Duration> timeout = {}) {
    return sender_.ask_many(actor_, messages, timeout);
  }

 private:
  friend struct detail::Access;
  DirectSender(Sender sender, Ref<A> actor) : sender_(std::move(sender)), actor_(actor) {}

  Sender sender_;
  Ref<A> actor_;
};

}  // namespace ringlet
