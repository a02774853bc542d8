#pragma once

#include <cstdint>
#include <ringlet/address.hpp>
#include <ringlet/buffer.hpp>
#include <ringlet/detail/node/life_requests.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/phase.hpp>
#include <ringlet/pool.hpp>
#include <ringlet/promise.hpp>
#include <ringlet/time.hpp>
#include <ringlet/topic.hpp>
#include <span>

namespace ringlet {

/// What a handler of A can do besides changing its own state. It lasts for the one call. No send
/// blocks: one that cannot be delivered becomes a counted dead letter.
template <class A>
class Context {
  using Header = detail::Header;
  using Worker = detail::Worker;
  using Signal = detail::Signal;

 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// This actor's address, which never names another.
  RINGLET_DETAIL_INLINE Ref<A> self() const { return make<Ref<A>>(lasting_address()); }

  /// This actor's place in its group. In a pool or a keyed group, one that no other living actor
  /// of its node has, below the capacity.
  RINGLET_DETAIL_INLINE std::uint32_t index() const {
    return detail::index_in_group(node(), site_);
  }

  /// All the actors that were spawned with this one. Null in a pool or a keyed group.
  RINGLET_DETAIL_INLINE Group<A> group() const {
    if (detail::traits_of<A>().lifecycle && site_.self.pooled()) return {};
    const detail::GroupEntry entry = node().groups.entry_of(site_.self);
    return make<Group<A>>(detail::GroupId{site_.self.with_index(entry.first), entry.count});
  }

  /// The pool that this actor lives in, or null.
  RINGLET_DETAIL_INLINE Pool<A> pool() const {
    static_assert(detail::has_lifecycle<A>);
    if (!site_.self.pooled() || details().buckets != nullptr) return {};
    return make<Pool<A>>(detail::GroupId{details().first, details().positions});
  }

  /// The keyed group that this actor lives in.
  RINGLET_DETAIL_INLINE Keyed<A> keyed() const {
    static_assert(detail::traits_of<A>().key != KeyKind::none, "this actor has no key");
    return make<Keyed<A>>(detail::GroupId{details().first, details().positions});
  }

  /// A `std::uint64_t` or a TextKey.
  RINGLET_DETAIL_INLINE const auto& key() const {
    static_assert(detail::traits_of<A>().key != KeyKind::none, "this actor has no key");
    return reinterpret_cast<const detail::KeyOf<A>*>(details().keys)[site_.index];
  }

  // Sending. `to` is a Ref, a KeyRef or a Recipient.

  template <class To, class M>
  RINGLET_DETAIL_INLINE void tell(const To& to, const M& message) {
    send(to, detail::Form::tell, 0, message);
  }

  /// Sends to each actor of a Group, or to each that now lives in a Pool or a Keyed. It does not
  /// reach one that is spawned on this node after it has begun.
  template <class Many, class M>
  RINGLET_DETAIL_INLINE void broadcast(Many actors, const M& message) {
    release_views();
    const detail::GroupId to = detail::headers_for<M>(actors);
    if (!actors) signal(Header{}.with_form(detail::Form::tell), detail::NoValue{});
    detail::broadcast(worker_, to.first, to.end(), message);
  }

  /// Exactly one `Answer<R, Tag>` comes back, with this tag. False if the request could not be
  /// sent for lack of memory; then none comes.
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

  template <class R>
  RINGLET_DETAIL_INLINE void answer(Promise<R> promise, const std::type_identity_t<R>& value) {
    send_answer(id(promise), value);
  }

  RINGLET_DETAIL_INLINE void answer(Promise<void> promise) {
    send_answer(id(promise), detail::NoValue{});
  }

  /// Ends an ask with an error. This actor has not failed.
  template <class R>
  RINGLET_DETAIL_INLINE void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    release_views();
    detail::end_ask(worker_, id(promise), detail::status_failed, Failure{code, text});
  }

  /// Asks `to` on behalf of whoever waits for the promise.
  template <class To, class M, class R>
  RINGLET_DETAIL_INLINE void forward(const To& to, const M& message, Promise<R> promise) {
    static_assert(
        sizeof(detail::Unless < std::is_void_v<R> || std::is_same_v<R, detail::ReplyOf<To, M>>,
               detail::ReceiverDoesNotAnswerMessageWith < To, M, R >>) != 0);
    if (send(to, detail::Form::ask, id(promise), message)) return;
    detail::end_ask(worker_, id(promise), detail::status_of(DeadLetterReason::out_of_memory),
                    detail::NoValue{});
  }

  // Lifecycle.

  /// A new actor on this node, with the pool's initial state. Null if the pool has no room here,
  /// which is a reported loss unless this handler tests the Ref.
  template <class B>
  RINGLET_DETAIL_INLINE Ref<B> spawn(Pool<B> pool) {
    return spawn_with<B>(pool, Signal::create_default, lasting_address());
  }

  template <class B>
  RINGLET_DETAIL_INLINE Ref<B> spawn(Pool<B> pool, const std::type_identity_t<B>& initial) {
    static_assert(detail::can_be_born<B>,
                  "a state given to spawn has at most 8 KiB, aligned to at most 16 bytes");
    return spawn_with<B>(pool, Signal::create, detail::join(lasting_address(), initial));
  }

  /// This actor ends when the handler returns.
  RINGLET_DETAIL_INLINE void stop() {
    static_assert(detail::has_lifecycle<A>);
    ending_.stop = true;
  }

  /// That actor, a Ref or a KeyRef, ends once it has handled what this one sent it before.
  template <class To>
  RINGLET_DETAIL_INLINE void stop(const To& actor) {
    signal_actor(actor, Signal::stop, Header{});
  }

  /// When the handler returns, its asker gets this error in place of an answer, and the group's
  /// Supervision decides what becomes of the actor. The text is cut at 59 bytes.
  RINGLET_DETAIL_INLINE void fail(std::int32_t code, std::string_view text) {
    ending_.failed = true;
    ending_.failure = {code, text};
  }

  /// This actor gets an Ended when that one ends.
  template <class To>
  RINGLET_DETAIL_INLINE void monitor(const To& actor) {
    signal_actor(actor, Signal::monitor, own<Ended>());
  }

  template <class To>
  RINGLET_DETAIL_INLINE void demonitor(const To& actor) {
    signal_actor(actor, Signal::demonitor, own<Ended>());
  }

  // Timers. Each sends this actor a message of at most 32 bytes, and is null if there is no room.

  RINGLET_DETAIL_INLINE Time now() const {
    static_assert(detail::has_timers<A>);
    return Time{std::chrono::nanoseconds{static_cast<std::int64_t>(node().clock.now())}};
  }

  template <class M>
  RINGLET_DETAIL_INLINE Timer after(Duration delay, const M& message) {
    return set_timer(after_now(delay), 0, message);
  }

  template <class M>
  RINGLET_DETAIL_INLINE Timer at(Time time, const M& message) {
    const auto count = time.time_since_epoch().count();
    return set_timer(count > 0 ? static_cast<detail::u64>(count) : 0, 0, message);
  }

  /// Keeps to its beat, of a microsecond at least. Beats that the actor misses come as one.
  template <class M>
  RINGLET_DETAIL_INLINE Timer every(Duration period, const M& message) {
    const detail::u64 beat = detail::whole_nanoseconds(period);
    return set_timer(after_now(period), beat > 1000 ? beat : 1000, message);
  }

  /// Whether this actor's timer was still set. Its message never comes after this.
  RINGLET_DETAIL_INLINE bool cancel(Timer timer) {
    return worker_.out_of_line([site = site_, token = id(timer)](Worker& callee) {
      return callee.node().timers.close(site.self, {token},
                                        detail::timers_of<A>(callee.node().groups, site));
    });
  }

  // Topics and phases.

  template <class M>
  RINGLET_DETAIL_INLINE void publish(Topic<M> topic, const std::type_identity_t<M>& message) {
    tell(topic.recipient(), message);
  }

  template <class M>
  RINGLET_DETAIL_INLINE void subscribe(Topic<M> topic) {
    signal(detail::signal_to(id(topic), Signal::subscribe), own<M>());
    // The topic asks for this too, but that may come after this actor's end.
    if constexpr (detail::traits_of<A>().lifecycle) {
      worker_.out_of_line(
          [site = site_, watcher = detail::subscription_to(id(topic), own<M>())](Worker& callee) {
            detail::add_monitor(callee, site.self, detail::life_of(callee.node().groups, site),
                                watcher);
          });
    }
  }

  template <class M>
  RINGLET_DETAIL_INLINE void unsubscribe(Topic<M> topic) {
    signal(detail::signal_to(id(topic), Signal::unsubscribe), own<M>());
  }

  /// This actor gets a Quiet once the phase's groups have handled all that it has sent them, and
  /// all that followed from that among them.
  RINGLET_DETAIL_INLINE void when_quiet(Phase phase) {
    signal(detail::signal_to(id(phase), Signal::await_quiet), own<Quiet>());
  }

  /// Writes to the host's log, with fmt's `{}` for up to six numbers or texts.
  template <class... Arguments>
  RINGLET_DETAIL_INLINE void log(LogLevel level, std::string_view format,
                                 const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) <= detail::LogLine::max_arguments,
                  "ctx.log takes at most six arguments");
    worker_.out_of_line([=, site = detail::Site{site_.self, index()}](Worker& callee) {
      detail::LogLine line{site, detail::LineKind::log, level};
      if constexpr (detail::traits_of<A>().key != KeyKind::none) line.add_key(callee.node());
      line.format_size = static_cast<detail::u8>(line.append(format));
      (line.add(arguments), ...);
      detail::record(callee, line);
    });
  }

  template <class... Arguments>
  RINGLET_DETAIL_INLINE void log(std::string_view format, const Arguments&... arguments) {
    log(LogLevel::info, format, arguments...);
  }

  /// The buffer's elements, valid until the handler returns, and none if the buffer is null. If it
  /// was released or is in another process, the span is empty, the handler fails and the host is
  /// told. Open it once in a handler, not once for each element: on a GPU it costs a fence.
  template <class T>
  RINGLET_DETAIL_INLINE std::span<T> view(Buffer<T> buffer) {
    const detail::BufferId place = id(buffer);
    const detail::BufferEntry entry =
        node().buffers.entries[place.number() % detail::table_entries];
    if (entry.id != place.number() || place.offset() + place.bytes > entry.bytes) [[unlikely]] {
      if (place.number() == 0) return {};
      fail_for_view(entry.id == place.number() ? detail::Cause::remote_buffer
                                               : detail::Cause::released_buffer);
      return {};
    }
    // Acquires what the sender of this message released.
    fence_for_actors();
    has_viewed_ = true;
    if constexpr (!std::is_const_v<T>) may_have_written_ = true;
    return {reinterpret_cast<T*>(entry.data + place.offset()), buffer.size()};
  }

 private:
  friend struct detail::Access;
  RINGLET_DETAIL_INLINE Context(Worker& worker, detail::Site site, detail::Ending& ending)
      : worker_(worker), site_(site), ending_(ending) {}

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

  /// This actor's address, for whoever may keep it past its end. Null if there is none to spare.
  RINGLET_DETAIL_INLINE Header lasting_address() const {
    if constexpr (detail::traits_of<A>().key != KeyKind::none) {
      if (!detail::spend_address(node(), site_.self)) [[unlikely]] {
        node().note(detail::Cause::addresses, site_.self);
        return {};
      }
    }
    return site_.self;
  }

  /// The header of an M for this actor.
  template <class M>
  RINGLET_DETAIL_INLINE Header own() const {
    return {lasting_address().bits | detail::Accepted<A, M>::bits};
  }

  /// Runs before each send and when the handler returns. Reads count too, since the receiver may
  /// refill the buffer. A handler that opens no buffer compiles to no fence.
  RINGLET_DETAIL_INLINE void release_views() const {
    if (may_have_written_) {
      detail::fence<detail::Scope::system>();
    } else if (has_viewed_) {
      fence_for_actors();
    }
  }

  RINGLET_DETAIL_INLINE void fail_for_view(detail::Cause cause) {
    bad_view_ = cause;
    fail(-1, "it viewed a buffer that was released or is on rank 0");
  }

  template <class Members>
  RINGLET_DETAIL_INLINE void leave(Members thread_group) {
    using detail::Cause;
    release_views();
    // Each member of a team has its own context, and only the leader's ends the handler.
    if constexpr (Members::parallel) {
      if (thread_group.any(bad_view_ != Cause::none)) [[unlikely]] {
        const bool released = thread_group.any(bad_view_ == Cause::released_buffer);
        fail_for_view(released ? Cause::released_buffer : Cause::remote_buffer);
      }
    }
    if (bad_view_ != Cause::none && thread_group.leads()) node().note(bad_view_, site_.self);
    if (refusals_ == 0 || !detail::refusal_is_unchecked()) return;
    node().note(detail::Cause::pool, detail::signal_to(full_pool_, Signal::create), refusals_);
  }

  RINGLET_DETAIL_INLINE void fence_for_actors() const {
    node().linked() || node().buffers.any_pinned != 0 ? detail::fence<detail::Scope::system>()
                                                      : detail::fence<detail::Scope::node>();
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
    signal(detail::signal_to(detail::mortal_address(actor), what),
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
    release_views();
    const Header born = worker_.out_of_line(
        [first = id(pool).first, create, birth = detail::held(birth)](Worker& callee) {
          return detail::spawn_into(callee, first, create, detail::bytes_of(*birth), sizeof(Birth));
        });
    if (detail::cause_of_null(born) == detail::Cause::pool) [[unlikely]] {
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
    return worker_.out_of_line([site = site_, plan, is_request](Worker& callee) {
      const detail::Node& node = callee.node();
      const Header owner{site.self.bits | detail::Accepted<A, M>::bits};
      const detail::TimerToken token =
          node.timers.open(owner, plan, is_request, detail::timers_of<A>(node.groups, site));
      if (token.bits == 0) node.count_lost(detail::Cause::timers, owner);
      return token;
    });
  }

  Worker& worker_;
  detail::Site site_;
  detail::Ending& ending_;
  bool has_viewed_ = false;
  bool may_have_written_ = false;
  detail::Cause bad_view_ = detail::Cause::none;
  detail::u32 refusals_ = 0;  ///< Of this handler's spawns.
  Header full_pool_;          ///< The last that refused one.
};

}  // namespace ringlet
