// The typed calls that send messages from the host. Each works out the receiver's header and the
// message's bytes, and passes them to its counterpart in untyped_calls.hpp.
#pragma once

#include <ringlet/detail/host/bulk_send.hpp>
#include <ringlet/future.hpp>
#include <ringlet/promise.hpp>
#include <type_traits>
#include <vector>

namespace ringlet::detail {

/// The message type that a `T` stands for: `M` for a `Packed<M>`, and else `T`.
template <class T>
using MessageOf = typename MessageIn<T>::Type;

/// The future that asking a `To` with a `T` gives.
template <class To, class T>
using FutureOf = Future<Owned<ReplyOf<To, MessageOf<T>>>>;

template <class M, class To>
PackedEnvelope packed_envelope_for(const To& to, const Packed<M>& message) {
  return {header_for<M>(to), wire_bytes(key_of(to)), message.bytes()};
}

template <class M>
void answer_with(Mailbox& mailbox, u64 promise, const M& value) {
  const auto& sent = as_sent(value);
  if constexpr (is_packed<MessageOf<M>>) {
    answer(mailbox, promise, sent.bytes(), true);
  } else {
    answer(mailbox, promise, wire_bytes(sent));
  }
}

template <class R>
using Many = std::conditional_t<std::is_void_v<R>, void, std::vector<R>>;

/// The result of a bulk ask: a vector of the answers, or `void` if the handler returns nothing.
template <class To, class Messages>
using RepliesOf = Many<ReplyOf<AddressIn<To>, ElementOf<Messages>>>;

/// The message calls that System and Sender share. `Self` provides the lane, through `front()`, and
/// the mailbox. The API reference shows the public members on the pages of those two classes, so
/// each member's comment must stand without this one.
template <class Self>
class Sending {
 public:
  /// Sends a message to one receiver, without waiting for it to be handled.
  ///
  /// Messages from one sender to one receiver arrive in the order sent. The sender is the calling
  /// thread if the call is made on a `System`, and else the `Sender`. The message is copied, and is
  /// then either handled exactly once or counted as a [dead letter](docs/losses.md), as when its
  /// receiver has ended. The call waits only if there is no room for it; see
  /// [Sending](docs/sending.md).
  ///
  /// @code
  /// ringlet::Group<Counter> counters = system.spawn<Counter>(1000);
  /// system.tell(counters[42], Add{5});
  /// @endcode
  ///
  /// @param to The receiver: a `Ref`, a `KeyRef` or a `Recipient`.
  /// @param message A message of a type that the receiver accepts, or a `Packed` of one. Any other
  ///   type does not compile.
  /// @throws InvalidArgument if `to` is null, or the message is too large for `Options::lane_bytes`
  ///   or `Options::body_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   message was not sent.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To, class T>
  void tell(const To& to, const T& message) {
    using M = MessageOf<T>;
    const Header header = header_for<M>(to);
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      detail::tell(lanes(), packed_envelope_for(to, sent));
    } else {
      tell_fixed(header, join(key_of(to), sent));
    }
  }

  /// Sends a message as `tell` does, but only if there is room for it at once.
  ///
  /// @code
  /// if (!system.try_tell(counters[42], Add{5})) std::cerr << "busy, try again later\n";
  /// @endcode
  ///
  /// @param to The receiver: a `Ref`, a `KeyRef` or a `Recipient`.
  /// @param message A message of a type that the receiver accepts, or a `Packed` of one.
  /// @return `true` if the message was sent, and `false` if `tell` would have had to wait.
  /// @throws InvalidArgument if `to` is null, or the message is too large for `Options::lane_bytes`
  ///   or `Options::body_bytes`.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To, class T>
  [[nodiscard]] bool try_tell(const To& to, const T& message) {
    using M = MessageOf<T>;
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      return detail::try_tell(lanes(), packed_envelope_for(to, sent));
    } else {
      return detail::try_tell(lanes(), header_for<M>(to), wire_bytes(join(key_of(to), sent)));
    }
  }

  /// Sends a range of messages in order, to one receiver or to one receiver each.
  ///
  /// It has the effect of a `tell` for each message, and is faster for messages of a fixed size.
  ///
  /// @code
  /// std::vector<Add> adds{{1}, {2}, {3}};
  /// system.tell_many(counters[42], adds);          // all three to one actor
  /// system.tell_many(counters.slice(0, 3), adds);  // adds[i] to counters[i]
  /// @endcode
  ///
  /// @param to Either one `Ref`, `KeyRef` or `Recipient`, which gets all the messages, or a `Group`
  ///   or a contiguous range of addresses, whose element `i` gets message `i`.
  /// @param messages A span, a vector or another contiguous range of messages, or of `Packed` ones.
  /// @throws InvalidArgument if a receiver is null, the numbers of receivers and messages differ,
  ///   or a message is too large for `Options::lane_bytes` or `Options::body_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To, Contiguous Messages>
  void tell_many(const To& to, const Messages& messages) {
    check_on_host<To, Messages>();
    const std::size_t count = std::size(messages);
    if constexpr (is_packed<MessageOf<ElementOf<Messages>>>) {
      check_bulk(to, count);
      for (std::size_t i = 0; i < count; ++i) {
        detail::tell(lanes(),
                     packed_envelope_for(receiver_at(to, i), as_sent(std::data(messages)[i])), i);
      }
    } else if constexpr (!std::is_same_v<MessageOf<ElementOf<Messages>>, ElementOf<Messages>>) {
      std::vector<MessageOf<ElementOf<Messages>>> unpacked;
      unpacked.reserve(count);
      for (const auto& packed : messages) unpacked.push_back(packed.value());
      tell_many(to, unpacked);
    } else {
      const TypedBulkSend<Form::tell, To, ElementOf<Messages>> batch{to, std::data(messages), 1,
                                                                     count};
      detail::tell_many(lanes(), batch.untyped());
    }
  }

  /// Sends a column of messages in order, each to the actor that a second column names.
  ///
  /// It has the effect of `tell(actors[keys[i]], messages[i])` for each `i`. An index or a key may
  /// occur any number of times.
  ///
  /// @code
  /// std::vector<int> indices{7, 3, 7};
  /// std::vector<Add> adds{{1}, {2}, {3}};
  /// system.tell_many(counters, indices, adds);
  /// @endcode
  ///
  /// @param actors A `Group` or a `Keyed`.
  /// @param keys A contiguous range of indices into the group, or of keys. Integers may be of any
  ///   type, and text keys of any type that converts to `std::string_view`.
  /// @param messages A contiguous range of as many messages, or of `Packed` ones.
  /// @throws InvalidArgument if `actors` is null, an index is out of range, a key is too long, or
  ///   the columns differ in length. Nothing has then been sent. It is also thrown for a message
  ///   that is too large for `Options::lane_bytes` or `Options::body_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class Actors, Contiguous Keys, Contiguous Messages>
  void tell_many(Actors actors, const Keys& keys, const Messages& messages) {
    tell_many(select(actors, keys), messages);
  }

  /// Sends a copy of a message to every actor of a group.
  ///
  /// For the order of messages, it counts as a `tell` to each receiver.
  ///
  /// @code
  /// system.broadcast(counters, Add{1});
  /// system.broadcast(counters.slice(0, 10), Add{100});
  /// @endcode
  ///
  /// @param actors A `Group` or a slice of one, or a `Pool` or a `Keyed`, in which case the actors
  ///   that are alive get the message.
  /// @param message A message of a type that the actors accept, or a `Packed` of one. A
  ///   variable-length message may take up to 8 KiB.
  /// @throws InvalidArgument if `actors` is null, or the message is too large. On several nodes,
  ///   that includes a message whose copies could take over half of `Options::queue_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   call first waits for room for the whole broadcast, so normally nothing was sent. If it was
  ///   cut short, `MailboxFull::accepted()` counts the receivers reached, which are not the first
  ///   ones.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class Actors, class T>
  void broadcast(Actors actors, const T& message) {
    using M = MessageOf<T>;
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      broadcast_packed(lanes(), headers_for<M>(actors), sent.bytes());
    } else {
      detail::broadcast(lanes(), headers_for<M>(actors), wire_bytes(sent));
    }
  }

  /// Sends a message as `tell` does, and returns a future for the answer.
  ///
  /// The answer is what the handler returns, or what its `Promise` is answered with. A `void`
  /// handler answers by returning, and an inbox by storing the message. Whatever goes wrong after
  /// the send, such as a timeout or a failed handler, is thrown by `Future::get`.
  ///
  /// @code
  /// std::int64_t total = system.ask(counters[42], Total{}).get();
  ///
  /// auto later = system.ask(counters[7], Total{}, std::chrono::seconds{1});
  /// total += later.get();
  /// @endcode
  ///
  /// @param to The receiver: a `Ref`, a `KeyRef` or a `Recipient`.
  /// @param message A message of a type that the receiver accepts, or a `Packed` of one.
  /// @param timeout How long the future waits for the answer. The default is
  ///   `Options::ask_timeout`. A timeout does not take the message back.
  /// @return A `Future<R>`, where `R` is the type of the answer, or a `Future<Packed<R>>` if `R` is
  ///   a [variable-length type](docs/messagepack.md).
  /// @throws InvalidArgument if `to` is null, or the message is too large for `Options::lane_bytes`
  ///   or `Options::body_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   message was not sent.
  /// @throws OutOfMemory if there is no memory to receive the answer in.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To, class T>
  [[nodiscard]] FutureOf<To, T> ask(const To& to, const T& message,
                                    std::optional<Duration> timeout = {}) {
    using M = MessageOf<T>;
    constexpr u32 reply_size = size_or_variable<ReplyOf<To, M>>();
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      return Access::make<FutureOf<To, T>>(
          detail::ask(lanes(), packed_envelope_for(to, sent), reply_size, timeout));
    } else {
      return Access::make<FutureOf<To, T>>(detail::ask(
          lanes(), header_for<M>(to), wire_bytes(join(key_of(to), sent)), reply_size, timeout));
    }
  }

  /// Sends a range of messages as `tell_many` does, and returns one future for all the answers.
  ///
  /// The messages and the answers must have a fixed size.
  ///
  /// @code
  /// std::vector<Total> questions(counters.size());
  /// std::vector<std::int64_t> totals = system.ask_many(counters, questions).get();
  /// @endcode
  ///
  /// @param to Either one `Ref`, `KeyRef` or `Recipient`, which gets all the messages, or a `Group`
  ///   or a contiguous range of addresses, whose element `i` gets message `i`.
  /// @param messages A span, a vector or another contiguous range of messages.
  /// @param timeout How long the future waits for all the answers. The default is
  ///   `Options::ask_timeout`.
  /// @return A `Future<std::vector<R>>` with the answers in the order asked, or a `Future<void>` if
  ///   the handler returns nothing. If any of the asks fails, the future throws the first error.
  /// @throws InvalidArgument if a receiver is null, the numbers of receivers and messages differ,
  ///   or a message is too large for `Options::lane_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent, and their answers are dropped.
  /// @throws OutOfMemory if there is no memory to receive the answers in.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To, Contiguous Messages>
  [[nodiscard]] Future<RepliesOf<To, Messages>> ask_many(const To& to, const Messages& messages,
                                                         std::optional<Duration> timeout = {}) {
    check_on_host<To, Messages>();
    return ask_each(to, std::data(messages), 1, std::size(messages), timeout);
  }

  /// Sends a column of messages as `tell_many` does, and returns one future for all the answers.
  ///
  /// The messages and the answers must have a fixed size.
  ///
  /// @code
  /// std::vector<int> indices{7, 3};
  /// std::vector<Total> questions(2);
  /// std::vector<std::int64_t> totals = system.ask_many(counters, indices, questions).get();
  /// @endcode
  ///
  /// @param actors A `Group` or a `Keyed`.
  /// @param keys A contiguous range of indices into the group, or of keys.
  /// @param messages A contiguous range of as many messages.
  /// @param timeout How long the future waits for all the answers. The default is
  ///   `Options::ask_timeout`.
  /// @return A `Future<std::vector<R>>` with the answers in the order asked, or a `Future<void>` if
  ///   the handler returns nothing. If any of the asks fails, the future throws the first error.
  /// @throws InvalidArgument if `actors` is null, an index is out of range, a key is too long, the
  ///   columns differ in length, or a message is too large for `Options::lane_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` messages were sent, and their answers are dropped.
  /// @throws OutOfMemory if there is no memory to receive the answers in.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class Actors, Contiguous Keys, Contiguous Messages>
  [[nodiscard]] Future<RepliesOf<SelectionOf<Actors, Keys>, Messages>> ask_many(
      Actors actors, const Keys& keys, const Messages& messages,
      std::optional<Duration> timeout = {}) {
    return ask_many(select(actors, keys), messages, timeout);
  }

  /// Asks each actor of a group the same question, and returns one future for all the answers.
  ///
  /// The message and the answers must have a fixed size.
  ///
  /// @code
  /// std::vector<std::int64_t> totals = system.ask_many(counters, Total{}).get();
  /// @endcode
  ///
  /// @param actors A group, or a slice of one.
  /// @param message A message of a type that the actors accept, and that is not itself a range.
  /// @param timeout How long the future waits for all the answers. The default is
  ///   `Options::ask_timeout`.
  /// @return A `Future<std::vector<R>>` whose element `i` is from `actors[i]`, or a `Future<void>`
  ///   if the handler returns nothing. If any of the asks fails, the future throws the first error.
  /// @throws InvalidArgument if `actors` is null, or the message is too large for
  ///   `Options::lane_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   first `MailboxFull::accepted()` actors were asked, and their answers are dropped.
  /// @throws OutOfMemory if there is no memory to receive the answers in.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A, class M>
  requires(!Contiguous<M>) [[nodiscard]] Future<Many<ReplyOf<Ref<A>, M>>> ask_many(
      Group<A> actors, const M& message, std::optional<Duration> timeout = {}) {
    if (!actors) throw_null();
    return ask_each(actors, &message, 0, actors.size(), timeout);
  }

  /// Asks many actors one question, and returns a future for their answers combined into one.
  ///
  /// The question is sent as `broadcast` would send it, and the actors' node combines the answers.
  /// The result depends on neither timing nor placement. See [Reductions](docs/reductions.md).
  ///
  /// @code
  /// std::int64_t all = system.reduce(counters, Total{}, ringlet::Reduce::sum).get();
  /// @endcode
  ///
  /// @param actors A `Group` or a slice of one, or a `Pool` or a `Keyed`, whose living actors are
  ///   asked.
  /// @param message The question, with a fixed size of at most 8 KiB. Its handler returns the
  ///   answer.
  /// @param how One of the members of `Reduce`.
  /// @param timeout How long the future waits for the result. The default is
  /// `Options::ask_timeout`.
  /// @return A future for the result. If any handler fails or the question to any actor becomes a
  ///   dead letter, it throws that error. With no actor to ask it gives zero for a sum, and
  ///   otherwise throws `Undeliverable`. It also throws any [loss](docs/losses.md) that no call
  ///   has thrown yet.
  /// @throws InvalidArgument if `actors` is null, or the question is too large for
  ///   `Options::lane_bytes`, or its copies could take over half of `Options::queue_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
  ///   question was not sent.
  /// @throws OutOfMemory if there is no memory to receive the result in.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <template <class> class Actors, class A, class M, ReduceOperation Operation>
  [[nodiscard]] Future<typename ReductionOf<A, M, Operation>::Result> reduce(
      Actors<A> actors, const M& message, [[maybe_unused]] ReduceTag<Operation> how,
      std::optional<Duration> timeout = {}) {
    using Plan = ReductionOf<A, M, Operation>;
    Question<M> question = question_of(message, QuestionTrailer::of(Plan::kind, 0));
    return Access::make<Future<typename Plan::Result>>(
        detail::reduce(lanes(), headers_for<M>(actors), {bytes_of(question), sizeof question},
                       question.trailer, timeout));
  }

  /// Answers a promise that an actor sent to the host, or that a service kept.
  ///
  /// The call never waits. Only the first answer counts: a second one, or one that nobody waits for
  /// any more, is a dead letter. An answer to an actor has no order with the caller's other sends.
  ///
  /// @code
  /// auto doubler = system.serve<int, int>([&](int number, ringlet::Promise<int> promise) {
  ///   system.answer(promise, 2 * number);  // or keep the promise, and answer later
  /// });
  /// @endcode
  ///
  /// @param promise The promise. If it is null, as when the message was told, nothing is sent.
  /// @param value The answer.
  /// @throws InvalidArgument if a variable-length answer takes over half of `Options::body_bytes`.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class R>
  void answer(Promise<R> promise, const std::type_identity_t<R>& value) {
    answer_with(self().mailbox(), Access::id(promise), value);
  }

  /// Answers a promise with a value that is already packed as MessagePack. The call never waits.
  ///
  /// @param promise The promise. If it is null, as when the message was told, nothing is sent.
  /// @param value The packed answer.
  /// @throws InvalidArgument if the answer takes over half of `Options::body_bytes`.
  /// @throws MalformedMessage if `R` has a fixed size, and `value` cannot be read as an `R`.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class R>
  void answer(Promise<R> promise, const Packed<R>& value) {
    answer_with(self().mailbox(), Access::id(promise), value);
  }

  /// Answers a promise that takes no value. The call never waits.
  ///
  /// @param promise The promise. If it is null, as when the message was told, nothing is sent.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  void answer(Promise<void> promise) { detail::answer(self().mailbox(), Access::id(promise), {}); }

  /// Ends a promise's ask with an error in place of an answer. The call never waits.
  ///
  /// A host thread that asked gets an `ActorFailed` from its future, and an actor gets an `Answer`
  /// whose outcome is `Outcome::failed`.
  ///
  /// @code
  /// auto root = system.serve<double, double>([&](double x, ringlet::Promise<double> promise) {
  ///   if (x < 0) return system.refuse(promise, 1, "the number is negative");
  ///   system.answer(promise, std::sqrt(x));
  /// });
  /// @endcode
  ///
  /// @param promise The promise. If it is null, as when the message was told, nothing is sent.
  /// @param code An error code of the caller's choice.
  /// @param text A description of the error, which is cut to 59 bytes.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class R>
  void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    detail::refuse(self().mailbox(), Access::id(promise), code, text);
  }

 protected:
  LaneSet& lanes() { return *self().front().lanes; }

 private:
  Self& self() { return static_cast<Self&>(*this); }

  /// Asks receiver `i` the message `messages[i * step]`.
  template <class To, class M>
  auto ask_each(const To& to, const M* messages, std::size_t step, std::size_t count,
                std::optional<Duration> timeout) {
    using R = ReplyOf<AddressIn<To>, M>;
    static_assert(!is_packed<MessageOf<M>> && !is_packed<R>,
                  "ask_many takes messages and answers of a fixed size; ask for each instead");
    const TypedBulkSend<Form::ask, To, M> batch{to, messages, step, count};
    return Access::make<Future<Many<R>>>(
        detail::ask_many(lanes(), batch.untyped(), wire_size<R>(), timeout));
  }

  /// Tells a message of a fixed size. One that fits in a slot tries the inline path of LaneFront
  /// first.
  template <class M>
  void tell_fixed(Header header, const M& message) {
    const Bytes bytes = wire_bytes(message);
    if constexpr (wire_size<M>() <= head_bytes) {
      u64 payload = 0;
      if constexpr (wire_size<M>() != 0) std::memcpy(&payload, bytes.data(), wire_size<M>());
      if (self().front().try_tell_word(header, payload)) return;
      // Only this copy has its address taken, so the fast path need not store the message.
      const u64 copy = payload;
      detail::tell(lanes(), header, {bytes_of(copy), wire_size<M>()});
    } else {
      detail::tell(lanes(), header, bytes);
    }
  }
};

}  // namespace ringlet::detail
