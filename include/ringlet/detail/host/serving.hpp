// Wraps the callable that `System::serve` is given in an untyped Service.
#pragma once

#include <algorithm>
#include <ringlet/detail/host/message_calls.hpp>

namespace ringlet::detail {

/// The default `R` of `System::serve`, which means: use the handler's return type.
struct DeducedReply;

/// The type that a service answers with.
template <class M, class R, class F>
struct ServiceReply {
  using Type = R;
};
template <class M, class F>
struct ServiceReply<M, DeducedReply, F> {
  static_assert(std::is_invocable_v<F&, const M&>,
                "serve<M> needs a handler that takes M; for one that takes a Promise<R> too, write "
                "serve<M, R>");
  using Type = MessageOf<std::remove_cvref_t<std::invoke_result_t<F&, const M&>>>;
};

/// Counts an unreadable message as a dead letter, and reports it to its asker, or else to the log.
void refuse_malformed(Mailbox& mailbox, u64 promise, const Deserializer& from);

/// Calls the handler, and answers with its result unless the handler takes the promise itself.
template <class M, class Reply, class F>
void serve_one(F& handler, Mailbox& mailbox, const M& message, u64 promise) {
  if constexpr (!std::is_invocable_v<F&, const M&>) {
    handler(message, Access::make<Promise<Reply>>(promise));
  } else if constexpr (std::is_void_v<Reply>) {
    handler(message);
    answer(mailbox, promise, {});
  } else if constexpr (std::is_same_v<std::remove_cvref_t<std::invoke_result_t<F&, const M&>>,
                                      Packed<Reply>>) {
    answer_with(mailbox, promise, handler(message));
  } else {
    answer_with<Reply>(mailbox, promise, handler(message));
  }
}

template <class M, class Reply, class F>
Service service_of(F handler) {
  return Service::of(
      [handler = std::move(handler)](Mailbox& mailbox, Bytes bytes, u64 promise) mutable {
        if constexpr (is_packed<M>) {
          Deserializer from = deserializer_of(bytes);
          M message{};
          if (!read_whole(from, message)) return refuse_malformed(mailbox, promise, from);
          serve_one<M, Reply>(handler, mailbox, message, promise);
        } else {
          const M message = filled_by<M>([&](std::span<std::byte> into) {
            std::copy_n(bytes.data(), into.size(), into.data());
          });
          serve_one<M, Reply>(handler, mailbox, message, promise);
        }
      });
}

}  // namespace ringlet::detail
