#pragma once

#include <iterator>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/future.hpp>
#include <ringlet/promise.hpp>
#include <type_traits>
#include <vector>

namespace ringlet::detail {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Range>
concept Contiguous = requires(const Range& range) {
  std::data(range);
  std::size(range);
};

/// The type of address that a bulk send's `To` holds.
template <class To>
struct AddressIn {
  using Type = To;
};
template <Contiguous To>
struct AddressIn<To> {
  using Type = ElementOf<To>;
};

template <class T>
using MessageOf = typename MessageIn<T>::Type;

template <class To, class T>
using FutureOf = Future<Owned<ReplyOf<To, MessageOf<T>>>>;

template <class To>
inline constexpr bool has_key = !std::is_same_v<decltype(key_of(std::declval<const To&>())), NoKey>;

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

template <class To, class Messages>
using RepliesOf = Many<ReplyOf<typename AddressIn<To>::Type, ElementOf<Messages>>>;

template <class To, class M>
Batch batch_of(const To& to, const M* messages, std::size_t count) {
  const Header bits{Route<typename AddressIn<To>::Type, M>::bits};
  Batch batch{wire_data(messages), count, wire_size<M>(), bits};
  if constexpr (Contiguous<To>) {
    static_assert(sizeof(ElementOf<To>) == sizeof(Header), "a range must hold Refs or Recipients");
    batch.ids = reinterpret_cast<const std::byte*>(std::data(to));
    batch.receivers = std::size(to);
  } else if constexpr (std::is_same_v<decltype(Access::id(to)), GroupId>) {
    batch.first = headers_for<M>(to).first;
    batch.step = Header::address(0, 1).bits;
    batch.receivers = to.size();
  } else {
    batch.first = header_for<M>(to);
  }
  return batch;
}

/// The receiver of a bulk send's message `i`.
template <class To>
auto receiver_at(const To& to, std::size_t i) {
  if constexpr (Contiguous<To>) {
    return std::data(to)[i];
  } else if constexpr (std::is_same_v<decltype(Access::id(to)), GroupId>) {
    return to[i];
  } else {
    return to;
  }
}

/// Throws InvalidArgument unless the counts agree.
void check_receivers(std::size_t receivers, std::size_t messages);

template <class To>
void check_bulk(const To& to, std::size_t messages) {
  if constexpr (requires { std::size(to); }) check_receivers(std::size(to), messages);
  for (std::size_t i = 0; i < messages; ++i) not_null(Access::id(receiver_at(to, i)));
}

/// Gives `send(batch)`. Messages to keys are first copied, each behind its key.
template <class To, class M, class Send>
auto with_batch(const To& to, const M* messages, std::size_t count, Send send) {
  if constexpr (has_key<typename AddressIn<To>::Type>) {
    using Wire = std::remove_cvref_t<decltype(join(key_of(receiver_at(to, 0)), *messages))>;
    check_bulk(to, count);
    std::vector<Header> headers;
    std::vector<Wire> wires;
    headers.reserve(count);
    wires.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto receiver = receiver_at(to, i);
      headers.push_back(header_for<M>(receiver));
      wires.push_back(join(key_of(receiver), messages[i]));
    }
    return send(Batch{wire_data(wires.data()),
                      count,
                      sizeof(Wire),
                      {},
                      0,
                      reinterpret_cast<const std::byte*>(headers.data())});
  } else {
    return send(batch_of(to, messages, count));
  }
}

/// The calls that System and Sender share. `to` is a Ref, a KeyRef or a Recipient, and a Packed may
/// stand for a message.
///
/// A call that finds no room waits up to `Options::tell_timeout` and then throws MailboxFull. A
/// null address throws InvalidArgument, and a system that has shut down throws Closed.
template <class Self>
class Sending {
 public:
  template <class To, class T>
  void tell(const To& to, const T& message) {
    using M = MessageOf<T>;
    const Header header = header_for<M>(to);
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      detail::tell(lane(), packed_envelope_for(to, sent));
    } else {
      tell_fixed(header, join(key_of(to), sent));
    }
  }

  /// Returns false instead of waiting for room.
  template <class To, class T>
  [[nodiscard]] bool try_tell(const To& to, const T& message) {
    using M = MessageOf<T>;
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      return detail::try_tell(lane(), packed_envelope_for(to, sent));
    } else {
      return detail::try_tell(lane(), header_for<M>(to), wire_bytes(join(key_of(to), sent)));
    }
  }

  /// Sends each of `messages`, a span or other contiguous range, in order. `to` is one receiver for
  /// them all, or a Group or a contiguous range of addresses with one receiver for each.
  template <class To, Contiguous Messages>
  void tell_many(const To& to, const Messages& messages) {
    const std::size_t count = std::size(messages);
    if constexpr (is_packed<MessageOf<ElementOf<Messages>>>) {
      check_bulk(to, count);
      for (std::size_t i = 0; i < count; ++i) {
        detail::tell(lane(),
                     packed_envelope_for(receiver_at(to, i), as_sent(std::data(messages)[i])), i);
      }
    } else if constexpr (!std::is_same_v<MessageOf<ElementOf<Messages>>, ElementOf<Messages>>) {
      std::vector<MessageOf<ElementOf<Messages>>> unpacked;
      unpacked.reserve(count);
      for (const auto& packed : messages) unpacked.push_back(packed.value());
      tell_many(to, unpacked);
    } else {
      with_batch(to, std::data(messages), count,
                 [&](const Batch& batch) { detail::tell_many(lane(), batch); });
    }
  }

  /// Sends to each actor of a Group, or to each that now lives in a Pool or a Keyed.
  template <class Actors, class T>
  void broadcast(Actors actors, const T& message) {
    using M = MessageOf<T>;
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      broadcast_packed(lane(), headers_for<M>(actors), sent.bytes());
    } else {
      detail::broadcast(lane(), headers_for<M>(actors), wire_bytes(sent));
    }
  }

  /// The timeout is for the answer, and is `Options::ask_timeout` by default.
  template <class To, class T>
  [[nodiscard]] FutureOf<To, T> ask(const To& to, const T& message,
                                    std::optional<Duration> timeout = {}) {
    using M = MessageOf<T>;
    constexpr u32 reply_size = size_or_variable<ReplyOf<To, M>>();
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) {
      return Access::make<FutureOf<To, T>>(
          detail::ask(lane(), packed_envelope_for(to, sent), reply_size, timeout));
    } else {
      return Access::make<FutureOf<To, T>>(
          detail::ask(lane(), single(header_for<M>(to), wire_bytes(join(key_of(to), sent))),
                      reply_size, timeout));
    }
  }

  /// Like `tell_many`. The future gives a vector of the answers in the order asked, or the first
  /// error; if the handler answers nothing, it is a Future<void>.
  template <class To, Contiguous Messages>
  [[nodiscard]] Future<RepliesOf<To, Messages>> ask_many(const To& to, const Messages& messages,
                                                         std::optional<Duration> timeout = {}) {
    using R = ReplyOf<typename AddressIn<To>::Type, ElementOf<Messages>>;
    static_assert(!is_packed<MessageOf<ElementOf<Messages>>> && !is_packed<R>,
                  "ask_many takes messages and answers of a fixed size; ask for each instead");
    return Access::make<Future<Many<R>>>(with_batch(
        to, std::data(messages), std::size(messages),
        [&](const Batch& batch) { return detail::ask(lane(), batch, wire_size<R>(), timeout); }));
  }

  /// Answers a promise that an actor sent here or that a service kept. It never waits.
  template <class R>
  void answer(Promise<R> promise, const std::type_identity_t<R>& value) {
    answer_with(self().mailbox(), Access::id(promise), value);
  }

  template <class R>
  void answer(Promise<R> promise, const Packed<R>& value) {
    answer_with(self().mailbox(), Access::id(promise), value);
  }

  void answer(Promise<void> promise) { detail::answer(self().mailbox(), Access::id(promise), {}); }

  /// Ends its ask with an error instead.
  template <class R>
  void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    detail::refuse(self().mailbox(), Access::id(promise), code, text);
  }

 protected:
  Lane& lane() { return *self().front().lane; }

 private:
  Self& self() { return static_cast<Self&>(*this); }

  template <class M>
  void tell_fixed(Header header, const M& message) {
    const Bytes bytes = wire_bytes(message);
    if constexpr (wire_size<M>() <= head_bytes) {
      u64 payload = 0;
      if constexpr (wire_size<M>() != 0) std::memcpy(&payload, bytes.data(), wire_size<M>());
      if (self().front().try_tell_word(header, payload)) return;
      // A copy, so that the caller's message need not be in memory.
      const u64 copy = payload;
      detail::tell(lane(), header, {bytes_of(copy), wire_size<M>()});
    } else {
      detail::tell(lane(), header, bytes);
    }
  }
};

}  // namespace ringlet::detail
