/// @file
/// `Promise`, with which a handler answers an ask later.
#pragma once

#include <ringlet/detail/wire/access.hpp>

namespace ringlet {

/// The right to answer an ask later.
///
/// A handler gets one by taking it, by value, as its last parameter. It may store the promise, or
/// send it to an actor, an inbox or a service. Whoever has it may call `answer` or `refuse` on a
/// `Context`, a `System` or a `Sender`, or `Context::forward`. The first answer counts. A second
/// one, or one that nobody waits for any more, is a dead letter. See
/// [Promises](docs/actors.md#promises).
///
/// @code
/// struct Wait {};
/// struct Open { int value; };
///
/// struct Latch {
///   ringlet::Promise<int> waiter;
///   void on(Wait, ringlet::Promise<int> promise) { waiter = promise; }
///   void on(ringlet::Context<Latch>& ctx, Open open) { ctx.answer(waiter, open.value); }
/// };
/// RINGLET_ACTOR(Latch, Wait, Open);
/// @endcode
///
/// @tparam R The type of the answer, or `void` for an acknowledgement.
/// @threads Handlers and any host thread may use it. States and fixed-size messages may hold it.
template <class R>
class Promise {
 public:
  /// Makes a null promise. Answering it does nothing.
  Promise() = default;

  /// Whether the promise is not null. It is null if the message was told and not asked, and stays
  /// true after it has been answered.
  constexpr explicit operator bool() const { return id_ != 0; }

 private:
  friend struct detail::Access;
  constexpr explicit Promise(detail::u64 id) : id_(id) {}

  detail::u64 id_ = 0;
};

}  // namespace ringlet
