/// @file
/// `Context`, through which a handler sends, spawns, sets timers and opens buffers.
#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/buffer.hpp>
#include <ringlet/detail/node/answers.hpp>
#include <ringlet/detail/node/combining.hpp>
#include <ringlet/detail/node/event_sends.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/phase.hpp>
#include <ringlet/pool.hpp>
#include <ringlet/promise.hpp>
#include <ringlet/reduce.hpp>
#include <ringlet/tick.hpp>
#include <ringlet/time.hpp>
#include <ringlet/topic.hpp>
#include <span>

namespace ringlet {

/// What a handler can do besides changing its own state.
///
/// A handler or a hook gets one by taking a `Context<A>&` as its first parameter. No call blocks or
/// throws. A message that cannot be delivered becomes a counted dead letter. Work that is left
/// undone because it met a limit is a loss, which the host's next `wait_idle`, `when_quiet`,
/// `states` or `checkpoint` throws; see [Losses and dead letters](docs/losses.md). Any call that
/// sends is a loss if the node's queues have reached `Options::queue_bytes`.
///
/// A call needs no `Traits` unless it says so. One that lacks a trait, or sends a message that its
/// receiver does not accept, fails to compile. See [Writing actors](docs/actors.md).
///
/// @code
/// struct Token { int hops; };
///
/// struct Relay {
///   void on(ringlet::Context<Relay>& ctx, Token token) {
///     if (token.hops == 0) return ctx.log("the token stopped at {}", ctx.index());
///     const ringlet::Group<Relay> ring = ctx.group();
///     ctx.tell(ring[(ctx.index() + 1) % ring.size()], Token{token.hops - 1});
///   }
/// };
/// RINGLET_ACTOR(Relay, Token);
/// @endcode
///
/// @tparam A The actor's type.
/// @threads Only the handler or hook that was given it may use it, until that call returns.
template <class A>
class Context {
  using Header = detail::Header;
  using Worker = detail::Worker;
  using Signal = detail::Signal;

 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// @name Identity
  /// @{

  /// This actor's address, which never names another actor.
  ///
  /// For a keyed actor it names this one actor, and not later ones with the same key. It is null,
  /// and a reported loss, once the key's bucket has
  /// [used up its addresses](docs/lifecycle.md#how-long-addresses-stay-unique).
  RINGLET_DETAIL_INLINE Ref<A> self() const { return make<Ref<A>>(lasting_address()); }

  /// This actor's index in its group, pool or keyed group.
  ///
  /// In a `Group`, it is the `i` for which `group()[i]` is this actor, on any number of nodes.
  ///
  /// In a pool, it is below `Pool::capacity` and no other living actor has it, so it can index a
  /// buffer. The actor keeps it for life, across moves and restores. A later actor may reuse it.
  ///
  /// In a keyed group, no other living actor of this node has it, and a move or a restore may
  /// change it. Use `key()` to identify a keyed actor.
  RINGLET_DETAIL_INLINE std::uint32_t index() const {
    return detail::index_in_group(node(), site_);
  }

  /// All the actors that were spawned with this one. It is null in a pool or a keyed group.
  RINGLET_DETAIL_INLINE Group<A> group() const {
    const bool none = detail::traits_of<A>().lifecycle && site_.self.pooled();
    const Header first{none ? 0 : site_.self.with_index(group_.first).bits};
    return make<Group<A>>(detail::GroupId{first, none ? 0 : group_.count});
  }

  /// The pool that this actor lives in, or null if it lives in none. It needs `Traits::lifecycle`.
  RINGLET_DETAIL_INLINE Pool<A> pool() const {
    static_assert(detail::has_lifecycle<A>);
    if (!site_.self.pooled() || details().buckets != nullptr) return {};
    return make<Pool<A>>(detail::GroupId{details().first, details().positions});
  }

  /// The keyed group that this actor lives in. It needs `Traits::key`.
  RINGLET_DETAIL_INLINE Keyed<A> keyed() const {
    static_assert(
        detail::traits_of<A>().key != KeyKind::none,
        "this actor has no key; add .key = KeyKind::integer or KeyKind::text to its traits");
    return make<Keyed<A>>(detail::GroupId{details().first, details().positions, details().seed});
  }

  /// Returns the constants of this actor's group, which are valid until the handler returns.
  ///
  /// It needs `Traits::constants`. The host gives them when it makes the group, or with
  /// `System::set_constants`. See [Constants](docs/state.md#constants).
  RINGLET_DETAIL_INLINE const auto& constants() const {
    static_assert(detail::has_constants<A>);
    return *detail::in_node_memory(
        reinterpret_cast<const detail::ConstantsOf<A>*>(details().constants));
  }

  /// This actor's key, as a `std::uint64_t` or a `TextKey`. It needs `Traits::key`.
  RINGLET_DETAIL_INLINE const auto& key() const {
    static_assert(
        detail::traits_of<A>().key != KeyKind::none,
        "this actor has no key; add .key = KeyKind::integer or KeyKind::text to its traits");
    return reinterpret_cast<const detail::KeyOf<A>*>(details().keys)[site_.index];
  }

  /// @}
  /// @name Sending
  /// @{

  /// Sends a message, and expects no answer.
  ///
  /// Messages from this actor to one receiver arrive in the order sent. The receiver sees what this
  /// handler wrote to buffers before the send. A message whose type has a `ringlet_merge` may be
  /// merged with others; see [Combining](docs/reductions.md#combining).
  ///
  /// From the handler of an event, a message for an actor on a timeline is an event one lookahead
  /// from now. See [Other messages](docs/timelines.md#other-messages).
  /// @param to A `Ref`, a `KeyRef` or a `Recipient`. If it is null or its receiver has gone, the
  ///   message is a dead letter. That is also a reported loss if a full pool or an overlong key
  ///   made it null.
  /// @param message The message, which is copied or packed at once. If there is no room for it, or
  ///   for the actor of a new key, it is a reported loss.
  template <class To, class M>
  RINGLET_DETAIL_INLINE void tell(const To& to, const M& message) {
    if constexpr (detail::traits_of<A>().timeline) {
      if (turn_ != nullptr && events().tell(to, message)) return;
    }
    using Sent = std::remove_cvref_t<decltype(detail::join(detail::key_of(to), message))>;
    if constexpr (detail::is_merged<std::remove_cvref_t<decltype(detail::key_of(to))>, M>) {
      if (detail::has_room_to_combine<M>(worker_.batch())) {
        release_views();
        return detail::tell_combined(worker_,
                                     detail::header_for<M>(to).with_form(detail::Form::tell),
                                     detail::key_of(to), message);
      }
    }
    if constexpr (!detail::is_packed<M> && detail::wire_size<Sent>() <= detail::head_bytes) {
      static_assert(detail::is_message<M>);
      release_views();
      const Header header = detail::header_for<M>(to).with_form(detail::Form::tell);
      worker_.tell(detail::envelope(header, 0, detail::join(detail::key_of(to), message)).word(0));
    } else {
      send(to, detail::Form::tell, 0, message);
    }
  }

  /// Sends a message to each actor of a group, or to each living actor of a pool or a keyed group.
  ///
  /// It keeps its order with this actor's other sends, as a tell to each receiver would. In a pool,
  /// it does not reach actors that are spawned on this node after it has begun. From the handler of
  /// an event to a `Group` on a timeline, it is an event one lookahead from now.
  /// @param actors A `Group`, a `Pool` or a `Keyed`. A null one makes one dead letter.
  /// @param message The message. A packed one of over 8 KiB is a reported loss.
  template <class Many, class M>
  RINGLET_DETAIL_INLINE void broadcast(Many actors, const M& message) {
    if constexpr (detail::traits_of<A>().timeline && detail::names_timeline_actor<Many>) {
      static_assert(
          requires { actors.size(); }, "on a timeline, a broadcast goes only to a Group");
      if (turn_ != nullptr) return schedule_all(actors, message, events().soonest());
    }
    release_views();
    const detail::GroupId to = detail::headers_for<M>(actors);
    if (!actors) signal(Header{}.with_form(detail::Form::tell), detail::NoValue{});
    detail::broadcast(worker_, to.first, to.end(), message);
  }

  /// Sends a request, whose answer comes back to this actor as a message. It needs
  /// `Traits::timers`.
  ///
  /// Exactly one `Answer<R, Tag>` comes, where `R` is the type that the receiver answers with. List
  /// that type in this actor's `RINGLET_ACTOR`. The actor goes on handling other messages
  /// meanwhile. See [Requests](docs/timers.md#requests).
  ///
  /// @code
  /// struct Buyer {
  ///   static constexpr ringlet::Traits traits{.timers = true};
  ///   ringlet::Recipient<Quote, int> shop;
  ///   int spent = 0;
  ///
  ///   void on(ringlet::Context<Buyer>& ctx, Quote quote) {
  ///     ctx.ask(shop, quote, std::chrono::milliseconds{5});
  ///   }
  ///   void on(const ringlet::Answer<int>& answer) {
  ///     if (answer) spent += answer.value;
  ///   }
  /// };
  /// RINGLET_ACTOR(Buyer, Quote, ringlet::Answer<int>);
  /// @endcode
  ///
  /// @param to A `Ref`, a `KeyRef` or a `Recipient`. If it is null or its receiver has gone, the
  ///   outcome is `Outcome::undeliverable`.
  /// @param message The request.
  /// @param timeout How long to wait before the outcome is `Outcome::timed_out`, or `forever`.
  /// @param tag A value of at most 32 bytes that comes back in the answer, to tell requests apart.
  /// @return Whether the request was sent. It is false if there was no room for the message, or
  ///   `Options::max_timers` was reached. That is a reported loss, and no `Answer` comes.
  template <class To, class M, class Tag = NoTag>
  RINGLET_DETAIL_INLINE bool ask(const To& to, const M& message, Duration timeout,
                                 const Tag& tag = {}) {
    const detail::TimerToken request =
        open_timer<Answer<detail::ReplyOf<To, M>, Tag>>(after_now(timeout), 0, true, tag);
    if (request.bits == 0) return false;
    if (send(to, detail::Form::ask, request.bits, message)) return true;
    cancel(make<Timer>(request.bits));
    return false;
  }

  /// Asks many actors one question, and has their answers combined into one. It needs
  /// `Traits::timers`.
  ///
  /// The question is sent as `broadcast` would send it. Exactly one `Answer<R, Tag>` comes back, as
  /// for `ask`, where `R` is the type of the result. If any handler fails or the question to any
  /// actor becomes a dead letter, that is the outcome. See [Reductions](docs/reductions.md).
  ///
  /// @code
  /// struct Census {
  ///   static constexpr ringlet::Traits traits{.timers = true};
  ///   std::int64_t total = 0;
  ///
  ///   void on(ringlet::Context<Census>& ctx, ringlet::Group<Counter> counters) {
  ///     ctx.reduce(counters, Total{}, ringlet::Reduce::sum, ringlet::forever);
  ///   }
  ///   void on(const ringlet::Answer<std::int64_t>& sum) { total = sum.value; }
  /// };
  /// RINGLET_ACTOR(Census, ringlet::Group<Counter>, ringlet::Answer<std::int64_t>);
  /// @endcode
  ///
  /// @param actors A `Group`, a `Pool` or a `Keyed`. If it is null or has been stopped, the outcome
  ///   is `Outcome::undeliverable`. So it is if it has no living actor, unless the result is a sum.
  /// @param message The question, with a fixed size of at most 8 KiB. Its handler returns the
  ///   answer.
  /// @param how One of the members of `Reduce`.
  /// @param timeout How long to wait before the outcome is `Outcome::timed_out`, or `forever`.
  /// @param tag A value of at most 32 bytes that comes back in the answer.
  /// @return Whether an `Answer` will come. It is false if `Options::max_timers` was reached, which
  ///   is a reported loss.
  template <template <class> class Many, class B, class M, detail::ReduceOperation Operation,
            class Tag = NoTag>
  RINGLET_DETAIL_INLINE bool reduce(Many<B> actors, const M& message,
                                    [[maybe_unused]] detail::ReduceTag<Operation> how,
                                    Duration timeout, const Tag& tag = {}) {
    using Plan = detail::ReductionOf<B, M, Operation>;
    const detail::TimerToken request =
        open_timer<Answer<typename Plan::Result, Tag>>(after_now(timeout), 0, true, tag);
    if (request.bits == 0) return false;
    release_views();
    const detail::GroupId to = detail::headers_for<M>(actors);
    detail::reduce(worker_, to.first, to.end(), message, Plan::kind, request.bits);
    return true;
  }

  /// Answers an ask with a value.
  ///
  /// A second answer, or one that nobody waits for any more, is a dead letter. An answer that there
  /// is no room for is a reported loss.
  /// @param promise The ask's promise. If it is null, the call does nothing.
  /// @param value The answer, which is copied or packed at once.
  template <class R>
  RINGLET_DETAIL_INLINE void answer(Promise<R> promise, const std::type_identity_t<R>& value) {
    send_answer(id(promise), value);
  }

  /// Answers an ask that expects only an acknowledgement.
  /// @param promise The ask's promise. If it is null, the call does nothing.
  RINGLET_DETAIL_INLINE void answer(Promise<void> promise) {
    send_answer(id(promise), detail::NoValue{});
  }

  /// Ends an ask with an error, without failing this actor.
  ///
  /// The host gets an `ActorFailed` exception, and an actor an `Answer` with `Outcome::failed`.
  /// @param promise The ask's promise. If it is null, the call does nothing.
  /// @param code A number for the asker.
  /// @param text What went wrong. It is cut at 59 bytes.
  template <class R>
  RINGLET_DETAIL_INLINE void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    release_views();
    detail::end_ask(worker_, id(promise), detail::status_failed, Failure{code, text});
  }

  /// Passes an ask on to another receiver, whose answer goes straight to the first asker.
  ///
  /// If the message cannot be delivered, or there is no room for it, the ask ends as undeliverable.
  /// The latter is also a reported loss.
  /// @param to A `Ref`, a `KeyRef` or a `Recipient`. Unless `R` is `void`, it must answer the
  ///   message with an `R`.
  /// @param message The request.
  /// @param promise The ask's promise. If it is null, the message is sent and nobody gets the
  ///   answer.
  template <class To, class M, class R>
  RINGLET_DETAIL_INLINE void forward(const To& to, const M& message, Promise<R> promise) {
    static_assert(
        sizeof(detail::Unless < std::is_void_v<R> || std::is_same_v<R, detail::ReplyOf<To, M>>,
               detail::ReceiverDoesNotAnswerMessageWith < To, M, R >>) != 0);
    if (send(to, detail::Form::ask, id(promise), message)) return;
    detail::end_ask(worker_, id(promise), detail::status_of(DeadLetterReason::out_of_memory),
                    detail::NoValue{});
  }

  /// @}
  /// @name Lifecycle
  /// @{

  /// Spawns an actor into a pool, on this node, with the pool's initial state.
  ///
  /// This actor becomes its supervisor, unless the pool's `Supervision` names another. See
  /// [Pools](docs/lifecycle.md#pools). Only the handler of an event can spawn an actor whose type
  /// has `Traits::timeline`.
  /// @param pool The pool to spawn into.
  /// @return The new actor's address, usable at once. It is null if the pool is null, has been
  ///   stopped, or has no room on this node. The last is a reported loss, unless this handler tests
  ///   the address, compares it or returns it to an asker. It is also null, and a loss, if the
  ///   queues are full.
  template <class B>
  RINGLET_DETAIL_INLINE Ref<B> spawn(Pool<B> pool) {
    return spawn_with<B>(pool, Signal::create_default, parent_in(pool));
  }

  /// Spawns an actor into a pool, on this node, with a state of its own.
  /// @param pool The pool to spawn into.
  /// @param initial The new actor's state, of at most 8 KiB and aligned to at most 16 bytes. Its
  ///   [containers](docs/containers.md) must be empty, or else this handler fails.
  /// @return The new actor's address, or a null one in the same cases as for `spawn(pool)`.
  template <class B>
  RINGLET_DETAIL_INLINE Ref<B> spawn(Pool<B> pool, const std::type_identity_t<B>& initial) {
    static_assert(detail::fits_in_spawn<B>,
                  "a state given to spawn has at most 8 KiB, aligned to at most 16 bytes");
    if constexpr (!std::is_trivially_copyable_v<B>) {
      // The copy is refused any memory, so it is whole only if its containers are empty.
      detail::u8& fault = worker_.batch().own_fault();
      if (fault != 0) return {};
      fault = detail::no_memory_allowed;
      const B copy(initial);  // NOLINT(performance-unnecessary-copy-initialization)
      if (fault != detail::no_memory_allowed) return {};
      fault = 0;
      return spawn_with<B>(pool, Signal::create,
                           detail::join(parent_in(pool), detail::BytesOf<B>::of(copy)));
    } else {
      return spawn_with<B>(pool, Signal::create, detail::join(parent_in(pool), initial));
    }
  }

  /// Ends this actor when the handler returns. It needs `Traits::lifecycle`.
  ///
  /// The actor's `on_stop` then runs, and messages that are still queued for it become dead
  /// letters, unless they were sent by key: those make a new actor.
  RINGLET_DETAIL_INLINE void stop() {
    static_assert(detail::has_lifecycle<A>);
    ending_.stop = true;
  }

  /// Ends an actor once it has handled what this one sent it before.
  /// @param actor A `Ref` or a `KeyRef` of a type that has `Traits::lifecycle`. If it is null or
  ///   names no living actor, the call does nothing.
  template <class To>
  RINGLET_DETAIL_INLINE void stop(const To& actor) {
    signal_actor(actor, Signal::stop, Header{});
  }

  /// Marks this handler as failed. It does not leave the handler, so return after it.
  ///
  /// When the handler returns, its asker gets the error in place of an answer. What it has sent
  /// stays sent. An actor without `Traits::lifecycle` then resumes, and for any other the group's
  /// `Supervision` decides. See [Failing](docs/lifecycle.md#failing).
  /// @param code A number for the asker, the monitors and the log.
  /// @param text What went wrong. It is cut at 59 bytes.
  RINGLET_DETAIL_INLINE void fail(std::int32_t code, std::string_view text) {
    ending_.failed = true;
    detail::FailureRecord::own(worker_.batch()).set(code, text);
  }

  /// Asks for an `Ended` message when an actor ends. List `Ended` in this actor's `RINGLET_ACTOR`.
  ///
  /// Each call makes one monitor. One past `Options::max_monitors` is a reported loss.
  /// @param actor A `Ref` or a `KeyRef` of a type that has `Traits::lifecycle`. If it is null or
  ///   names no living actor, the `Ended` comes with `EndCause::absent`.
  template <class To>
  RINGLET_DETAIL_INLINE void monitor(const To& actor) {
    signal_actor(actor, Signal::monitor, own<Ended>());
  }

  /// Withdraws one of this actor's monitors. An `Ended` that is already on its way still arrives.
  /// @param actor The `Ref` or `KeyRef` that was given to `monitor`. If this actor does not monitor
  ///   it, the call does nothing.
  template <class To>
  RINGLET_DETAIL_INLINE void demonitor(const To& actor) {
    signal_actor(actor, Signal::demonitor, own<Ended>());
  }

  /// @}
  /// @name Timers
  /// @{

  /// The time on the host's steady clock. It needs `Traits::timers`.
  ///
  /// On a GPU it is within 50 microseconds of the host's, and never goes back on one node.
  RINGLET_DETAIL_INLINE Time now() const {
    static_assert(detail::has_timers<A>);
    return Time{std::chrono::nanoseconds{static_cast<std::int64_t>(node().clock.now())}};
  }

  /// Sends this actor a message once, after a delay. It needs `Traits::timers`.
  ///
  /// A timer is never early by `now()`. It ends with its actor, and with the actor's restart. See
  /// [Timers](docs/timers.md).
  /// @param delay How long to wait. A negative delay counts as zero.
  /// @param message A message that this actor accepts, with a fixed size of at most 32 bytes.
  /// @return The timer. It is null if `Options::max_timers` was reached, which is a reported loss.
  template <class M>
  RINGLET_DETAIL_INLINE Timer after(Duration delay, const M& message) {
    return set_timer(after_now(delay), 0, message);
  }

  /// Sends this actor a message once, at a given time. It needs `Traits::timers`.
  /// @param time When to send it, by `now()`. A time in the past is due at once.
  /// @param message A message that this actor accepts, with a fixed size of at most 32 bytes.
  /// @return The timer. It is null if `Options::max_timers` was reached, which is a reported loss.
  template <class M>
  RINGLET_DETAIL_INLINE Timer at(Time time, const M& message) {
    const auto count = time.time_since_epoch().count();
    return set_timer(count > 0 ? static_cast<detail::u64>(count) : 0, 0, message);
  }

  /// Sends this actor a message at a fixed rate, first after one period. It needs `Traits::timers`.
  ///
  /// A late message does not shift the later ones, and missed periods coalesce into one message.
  /// @param period The time between messages. Less than a microsecond counts as a microsecond.
  /// @param message A message that this actor accepts, with a fixed size of at most 32 bytes.
  /// @return The timer. It is null if `Options::max_timers` was reached, which is a reported loss.
  template <class M>
  RINGLET_DETAIL_INLINE Timer every(Duration period, const M& message) {
    const detail::u64 beat = detail::whole_nanoseconds(period);
    return set_timer(after_now(period), beat > 1000 ? beat : 1000, message);
  }

  /// Cancels one of this actor's timers. Its message never comes after this, even if it is queued.
  /// @param timer The timer to cancel.
  /// @return Whether it was still set. It is false for a null timer, and for another actor's, which
  ///   stays set.
  RINGLET_DETAIL_INLINE bool cancel(Timer timer) {
    return worker_.out_of_line([site = site_, token = id(timer)](Worker& callee) {
      return callee.node().timers.close(site.self, {token},
                                        detail::timers_of<A>(callee.node().groups, site));
    });
  }

  /// @}
  /// @name Timelines
  /// These need `Traits::timeline`. See [Timelines](docs/timelines.md).
  /// @{

  /// The tick of the event that is being handled.
  ///
  /// In the handler of an ordinary message, it is the tick that the timeline has reached.
  RINGLET_DETAIL_INLINE Tick tick() const {
    static_assert(detail::has_timeline<A>);
    if (turn_ != nullptr) return turn_->tick;
    return details().timeline != nullptr ? detail::observe(details().timeline->now) : 0;
  }

  /// Schedules an event for an actor on the same timeline.
  ///
  /// The handler of an event may schedule, and so may `on_start` and `on_stop` during a run. In the
  /// handler of an ordinary message, the call fails the handler and is a reported loss.
  ///
  /// @code
  /// struct Switch {
  ///   static constexpr ringlet::Traits traits{.timeline = true};
  ///   ringlet::Ref<Switch> next;
  ///
  ///   void on(ringlet::Context<Switch>& ctx, Packet packet) {
  ///     ctx.schedule(next, packet, ctx.tick() + 100);
  ///   }
  /// };
  /// RINGLET_ACTOR(Switch, Packet);
  /// @endcode
  ///
  /// @param to A `Ref`, a `KeyRef` or a `Recipient`. If it is null, or its actor has ended by that
  ///   tick, the event is a dead letter.
  /// @param message The event, with a fixed size of at most 1 KiB.
  /// @param at Its tick, at least the timeline's lookahead after `tick()`. For this actor itself,
  ///   it may be as soon as `tick()`. Anything sooner fails the run.
  /// @return A handle for `cancel` if the event is for this actor, and otherwise a null one.
  template <class To, class M>
  RINGLET_DETAIL_INLINE Scheduled schedule(const To& to, const M& message, Tick at) {
    static_assert(detail::takes_events<To> && detail::is_event<M>);
    return is_in_event() ? make<Scheduled>(events().schedule(to, message, at)) : Scheduled{};
  }

  /// Schedules an event for this actor. The event ends with the actor.
  /// @param message The event, with a fixed size of at most 1 KiB.
  /// @param at Its tick. One before `tick()` fails the run.
  /// @return A handle for `cancel`.
  template <class M>
  RINGLET_DETAIL_INLINE Scheduled schedule(const M& message, Tick at) {
    static_assert(detail::is_event<M>);
    return is_in_event() ? make<Scheduled>(events().schedule_own(message, at)) : Scheduled{};
  }

  /// Schedules an event for each actor of a group on the same timeline.
  /// @param actors The group, or a slice of it.
  /// @param message The event, with a fixed size of at most 1 KiB.
  /// @param at Its tick, at least the timeline's lookahead after `tick()`.
  template <class B, class M>
  RINGLET_DETAIL_INLINE void schedule_all(Group<B> actors, const M& message, Tick at) {
    static_assert(detail::has_timeline<B> && detail::is_event<M>);
    if (is_in_event()) events().schedule_all(actors, message, at);
  }

  /// A tick is a whole number, so round a real one first.
  template <class To, class M, detail::Real At>
  void schedule(const To& to, const M& message, At at) = delete;
  /// A tick is a whole number, so round a real one first.
  template <class M, detail::Real At>
  void schedule(const M& message, At at) = delete;
  /// A tick is a whole number, so round a real one first.
  template <class B, class M, detail::Real At>
  void schedule_all(Group<B> actors, const M& message, At at) = delete;

  /// Cancels an event that this actor has scheduled for itself.
  /// @param event The event. If it is null, has been handled or cancelled, or is another actor's,
  ///   the call does nothing.
  RINGLET_DETAIL_INLINE void cancel(Scheduled event) {
    if (is_in_event()) events().cancel(id(event));
  }

  /// @}
  /// @name Topics and phases
  /// @{

  /// Sends a message to all of a topic's subscribers, as a tell to `topic.recipient()` does.
  /// @param topic The topic. If it is null or has been stopped, the message is a dead letter.
  /// @param message The message. A packed one of over 8 KiB is a reported loss.
  template <class M>
  RINGLET_DETAIL_INLINE void publish(Topic<M> topic, const std::type_identity_t<M>& message) {
    tell(topic.recipient(), message);
  }

  /// Subscribes this actor to a topic. List `M` in this actor's `RINGLET_ACTOR`.
  ///
  /// The subscription covers what this actor publishes next, and ends with the actor. Subscribing
  /// twice is the same as once. A subscription past the topic's room is a reported loss.
  /// @param topic The topic. If it is null or has been stopped, no message comes.
  template <class M>
  RINGLET_DETAIL_INLINE void subscribe(Topic<M> topic) {
    signal(detail::signal_to(id(topic), Signal::subscribe), own<M>());
    // A monitor cancels the subscription when this actor ends. The topic asks for one too, but its
    // request may arrive after the actor has ended.
    if constexpr (detail::traits_of<A>().lifecycle) {
      worker_.out_of_line(
          [site = site_, watcher = detail::subscription_to(id(topic), own<M>())](Worker& callee) {
            detail::add_monitor(callee, site.self, detail::life_of(callee.node().groups, site),
                                watcher);
          });
    }
  }

  /// Ends this actor's subscription to a topic. Messages that are already on their way still
  /// arrive.
  /// @param topic The topic. If this actor is not subscribed to it, the call does nothing.
  template <class M>
  RINGLET_DETAIL_INLINE void unsubscribe(Topic<M> topic) {
    signal(detail::signal_to(id(topic), Signal::unsubscribe), own<M>());
  }

  /// Asks for one `Quiet` message when a phase is quiet. List `Quiet` in this actor's
  /// `RINGLET_ACTOR`.
  ///
  /// It comes once the phase's groups have handled all that this actor has sent them, and all that
  /// followed from that among them. What their handlers wrote to buffers is then visible to the
  /// handler of the `Quiet`, and to the handlers of the messages that follow from it. This actor
  /// may be in the phase, and needs `Traits::phases` only then. See
  /// [Phases](docs/topics.md#phases).
  ///
  /// @code
  /// struct Conductor {
  ///   ringlet::Group<Cell> cells;
  ///   int step = 0;
  ///
  ///   void on(ringlet::Context<Conductor>& ctx, ringlet::Quiet quiet) {
  ///     if (++step > 100) return;
  ///     ctx.broadcast(cells, Step{step});
  ///     ctx.when_quiet(quiet.phase);
  ///   }
  /// };
  /// RINGLET_ACTOR(Conductor, ringlet::Quiet);
  /// @endcode
  ///
  /// @param phase The phase. If it is null, or is stopped before it is quiet, no `Quiet` comes.
  RINGLET_DETAIL_INLINE void when_quiet(Phase phase) {
    signal(detail::signal_to(id(phase), Signal::await_quiet), own<Quiet>());
  }

  /// @}
  /// @name Logging and buffers
  /// @{

  /// Writes a line to the host's log, after this actor's type and its index or key.
  ///
  /// The host formats the line while the kernel runs. The format and its texts are cut at 175 bytes
  /// together. See [Logging](docs/actors.md#logging).
  /// @param level The line's level.
  /// @param format A format in fmt's syntax, such as `"order {} at {:.2f}"`. With no arguments, it
  ///   is written as it is.
  /// @param arguments Up to six numbers, enumerations or texts.
  template <class... Arguments>
  RINGLET_DETAIL_INLINE void log(LogLevel level, std::string_view format,
                                 const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) <= detail::LogLine::max_arguments,
                  "ctx.log takes at most six arguments");
    worker_.out_of_line([=, site = detail::ActorLocation{site_.self, index()}](Worker& callee) {
      detail::LogLine line{site, detail::LineKind::log, level};
      if constexpr (detail::traits_of<A>().key != KeyKind::none) line.add_key(callee.node());
      line.format_size = static_cast<detail::u8>(line.append(format));
      (line.add(arguments), ...);
      detail::record(callee, line);
    });
  }

  /// Writes a line to the host's log at `LogLevel::info`.
  /// @param format A format in fmt's syntax.
  /// @param arguments Up to six numbers, enumerations or texts.
  template <class... Arguments>
  RINGLET_DETAIL_INLINE void log(std::string_view format, const Arguments&... arguments) {
    log(LogLevel::info, format, arguments...);
  }

  /// Opens a buffer, so that the handler can read or write its elements.
  ///
  /// The view shows what the sender of this message wrote before the send. On a GPU each call
  /// empties a cache unless the buffer is replicated, so open a buffer once in a handler and keep
  /// the span. See [Buffers](docs/actors.md#buffers).
  /// @param buffer The buffer to open.
  /// @return Its elements, valid until the handler returns. The span is empty if the buffer is
  ///   null. It is also empty if the buffer was released or is only on another rank; the handler
  ///   then fails with the code -1, and that is a reported loss.
  template <class T>
  RINGLET_DETAIL_INLINE std::span<T> view(Buffer<T> buffer) {
    const detail::BufferId place = id(buffer);
    const detail::BufferEntry entry =
        detail::read_table(node().buffers[place.number() % detail::table_entries]);
    if (entry.id != place.number() || place.offset() + place.bytes > entry.bytes) [[unlikely]] {
      if (place.number() == 0) return {};
      fail_for(entry.id == place.number() ? detail::Cause::remote_buffer
                                          : detail::Cause::released_buffer);
      return {};
    }
    // Acquires the buffer writes that earlier handlers released in `release_views`.
    if (entry.sharing != detail::Sharing::constant) detail::acquire_fence();
    has_viewed_ = true;
    if (!std::is_const_v<T> && entry.sharing > written_) written_ = entry.sharing;
    return {reinterpret_cast<T*>(entry.data + place.offset()), buffer.size()};
  }

  /// @}

 private:
  friend struct detail::Access;
  RINGLET_DETAIL_INLINE Context(Worker& worker, detail::ActorLocation site,
                                detail::GroupExtent group, detail::HandlerEnding& ending,
                                detail::EventTurn* turn = nullptr)
      : worker_(worker), site_(site), group_(group), ending_(ending), turn_(turn) {}

  template <class Handle, class Id>
  RINGLET_DETAIL_INLINE static Handle make(Id from) {
    return detail::Access::make<Handle>(from);
  }
  template <class Handle>
  RINGLET_DETAIL_INLINE static auto id(const Handle& handle) {
    return detail::Access::id(handle);
  }

  RINGLET_DETAIL_INLINE const detail::Node& node() const { return worker_.node(); }
  RINGLET_DETAIL_INLINE const detail::GroupDetails& details() const {
    return node().groups.details_of(site_.self);
  }

  /// This actor's address, reserved so that no later actor gets it. Only a keyed actor's needs
  /// reserving, and it is null if the bucket has no address to spare.
  RINGLET_DETAIL_INLINE Header lasting_address() const {
    if constexpr (detail::traits_of<A>().key != KeyKind::none) {
      if (!detail::reserve_address(node(), site_.self)) [[unlikely]] {
        node().note(detail::Cause::addresses, site_.self);
        return {};
      }
    }
    return site_.self;
  }

  /// Fails the handler unless it is an event's.
  RINGLET_DETAIL_INLINE bool is_in_event() {
    static_assert(detail::has_timeline<A>);
    if (turn_ == nullptr) fail_for(detail::Cause::no_event);
    return turn_ != nullptr;
  }

  RINGLET_DETAIL_INLINE detail::EventSends<A> events() const {
    release_views();
    return {worker_, site_, *turn_};
  }

  /// What a new actor of that pool gets as its `Life::parent`.
  template <class B>
  RINGLET_DETAIL_INLINE Header parent_in([[maybe_unused]] Pool<B> pool) {
    if constexpr (detail::traits_of<B>().timeline) {
      return {is_in_event() ? events().name_child(id(pool).first) : 0};
    } else {
      return lasting_address();
    }
  }

  /// The header of a message M to this actor.
  template <class M>
  RINGLET_DETAIL_INLINE Header own() const {
    return {lasting_address().bits | detail::Accepted<A, M>::bits};
  }

  /// Orders this handler's buffer accesses before what follows, and pairs with the acquire in
  /// `view`. It runs before each send and when the handler returns, which is what makes the writes
  /// visible after a phase's Quiet. Reads count too, since the receiver may refill the buffer. A
  /// handler that opens no buffer compiles to no fence.
  RINGLET_DETAIL_INLINE void release_views() const {
    if (written_ == detail::Sharing::system) {
      detail::fence<detail::Scope::system>();
    } else if (written_ == detail::Sharing::node) {
      detail::fence<detail::Scope::node>();
    } else if (has_viewed_) {
      // A load that the block sees as done has its value.
      detail::fence_in_block();
    }
  }

  RINGLET_DETAIL_INLINE void fail_for(detail::Cause cause) {
    fault_ = cause;
    fail(-1, detail::failure_text(cause));
  }

  /// Runs when the handler returns: releases its views, and reports a bad view, a container's fault
  /// or a refused spawn whose null Ref it did not test.
  template <class Members>
  RINGLET_DETAIL_INLINE void leave(Members thread_group) {
    using detail::Cause;
    release_views();
    if constexpr (!detail::on_gpu || detail::may_use_containers<A>) {
      if (detail::u8& own = worker_.batch().own_fault(); own != 0) [[unlikely]] {
        fail_for(Cause{own});
        own = 0;
      }
    }
    // Each member of a team has its own context, but only the leader's decides how the handler
    // ends, so any member's fault must reach the leader.
    if constexpr (Members::parallel) {
      if (thread_group.any(fault_ != Cause::none)) [[unlikely]] {
        auto cause = static_cast<detail::u32>(Cause::remote_buffer);
        RINGLET_DETAIL_ROLLED
        while (!thread_group.any(fault_ == Cause{cause})) ++cause;
        fail_for(Cause{cause});
      }
    }
    if (fault_ != Cause::none && thread_group.leads()) node().note(fault_, site_.self);
    if (refusals_ == 0 || !detail::refusal_is_unchecked()) return;
    node().note(detail::Cause::pool, detail::signal_to(full_pool_, Signal::create), refusals_);
  }

  template <class To, class M>
  RINGLET_DETAIL_INLINE bool send(const To& to, detail::Form form, detail::u64 token,
                                  const M& message) {
    static_assert(detail::is_message<M>);
    release_views();
    return detail::send(worker_, detail::header_for<M>(to).with_form(form), token,
                        detail::key_of(to), message);
  }

  template <class M>
  RINGLET_DETAIL_INLINE void signal(Header header, const M& message) {
    release_views();
    worker_.out_of_line(
        [header, message](Worker& callee) { detail::notify(callee, header, message); });
  }

  template <class To>
  RINGLET_DETAIL_INLINE void signal_actor(const To& actor, Signal what, Header argument) {
    static_assert(!detail::traits_of<A>().timeline || !detail::names_timeline_actor<To>,
                  "actors on a timeline cannot stop or monitor each other; schedule an event");
    signal(detail::signal_to(detail::address_with_lifecycle(actor), what),
           detail::join(argument, detail::key_of(actor)));
  }

  template <class R>
  RINGLET_DETAIL_INLINE void send_answer(detail::u64 token, const R& value) {
    static_assert(detail::is_message<R>);
    if (token == 0) return;
    release_views();
    detail::answer(worker_, token, value);
  }

  template <class B, class Birth>
  RINGLET_DETAIL_INLINE Ref<B> spawn_with(Pool<B> pool, Signal create, const Birth& birth) {
    constexpr bool on_timeline = detail::traits_of<B>().timeline;
    if (on_timeline && (turn_ == nullptr || turn_->has_failed != 0)) return {};
    release_views();
    const Header born = worker_.out_of_line(
        [first = id(pool).first, create, birth = detail::held(birth)](Worker& callee) {
          return detail::spawn_into(callee, first, create, detail::bytes_of(*birth), sizeof(Birth));
        });
    if constexpr (on_timeline) {
      // Which of a window's spawns finds no room depends on timing, so any such fails the run.
      if (born.group() == detail::null_group)
        return events().fail(detail::EventFault::Kind::spawn, id(pool).first), Ref<B>{};
      if constexpr (detail::has_start_hook<B>) events().start_child(born);
    } else if (detail::cause_of_null(born) == detail::Cause::pool) [[unlikely]] {
      detail::refusal_is_unchecked() = true;
      full_pool_ = detail::group_of_null(born);
      ++refusals_;
    }
    return make<Ref<B>>(born);
  }

  RINGLET_DETAIL_INLINE detail::u64 after_now(Duration delay) const {
    return detail::later_by(node().clock.now(), detail::whole_nanoseconds(delay));
  }

  template <class M>
  RINGLET_DETAIL_INLINE Timer set_timer(detail::u64 due, detail::u64 period, const M& message) {
    return make<Timer>(open_timer<M>(due, period, false, message).bits);
  }

  template <class M, class Payload>
  RINGLET_DETAIL_INLINE detail::TimerToken open_timer(detail::u64 due, detail::u64 period,
                                                      bool is_request, const Payload& payload) {
    static_assert(detail::has_timers<A>);
    static_assert(sizeof(Payload) <= detail::max_timer_bytes && !detail::is_packed<Payload>,
                  "a timer's message or a request's tag has a fixed size of at most 32 bytes");
    detail::TimerPlan plan{due, period, {}};
    detail::copy_bytes(detail::writable_bytes_of(plan.payload), detail::bytes_of(payload),
                       detail::wire_size<Payload>());
    const Header owner{site_.self.bits | detail::Accepted<A, M>::bits};
    const detail::TimerToken token = node().timers.open(
        owner, plan, is_request, detail::timers_of<A>(node().groups, site_), ending_.spare);
    if (token.bits == 0) node().count_lost(detail::Cause::timers, owner);
    return token;
  }

  Worker& worker_;
  detail::ActorLocation site_;
  detail::GroupExtent group_;
  detail::HandlerEnding& ending_;
  detail::EventTurn* turn_;  ///< Null unless an event is being handled.
  bool has_viewed_ = false;
  /// The widest sharing among the buffers that this handler may have written to.
  detail::Sharing written_ = detail::Sharing::constant;
  detail::Cause fault_ = detail::Cause::none;
  detail::u32 refusals_ = 0;  ///< How many of this handler's spawns a full pool has refused.
  Header full_pool_;          ///< The last pool that refused one.
};

}  // namespace ringlet
