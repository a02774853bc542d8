// The typed calls that send signals from the host. A signal is a message that the engine acts on
// itself, such as a stop or a subscription, and that no handler sees.
#pragma once

#include <ringlet/detail/host/message_calls.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/phase.hpp>
#include <ringlet/topic.hpp>

namespace ringlet::detail {

/// Returns the bytes of those states as they may be sent. Throws InvalidArgument unless their
/// containers are empty.
std::vector<std::byte> bytes_for_spawn(const ActorType& type, Bytes states);

template <class Actor>
struct OnlyAnEventsHandlerCanSpawnAnActorOnATimeline;

template <class A>
inline constexpr bool host_may_spawn =
    sizeof(Unless<!traits_of<A>().timeline, OnlyAnEventsHandlerCanSpawnAnActorOnATimeline<A>>) != 0;

/// The signal calls that System and Sender share. Each takes the same lane as a tell, and so comes
/// after what its caller has sent before. As in Sending, each public member's comment must stand
/// without this one.
template <class Self>
class Signalling : public Sending<Self> {
 public:
  /// Spawns one actor in a pool, with the pool's initial state.
  ///
  /// If the pool is full, the future gives a null `Ref`. That is reported as a
  /// [loss](docs/losses.md) unless the thread that gets the `Ref` tests it; see
  /// [Lifecycle](docs/lifecycle.md).
  ///
  /// @code
  /// ringlet::Pool<Task> tasks = system.pool<Task>();
  /// if (ringlet::Ref<Task> task = system.spawn(tasks).get()) system.tell(task, Work{5});
  /// @endcode
  ///
  /// @param pool The pool, from `System::pool`.
  /// @return A future for the new actor's address, which waits up to `Options::ask_timeout`.
  /// @throws InvalidArgument if `pool` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A>
  [[nodiscard]] Future<Ref<A>> spawn(Pool<A> pool) {
    static_assert(host_may_spawn<A>);
    return ask_engine<Ref<A>>(spawn_position(this->lanes(), Access::id(pool)),
                              Signal::spawn_default, Header{});
  }

  /// Spawns one actor in a pool, with a state of its own.
  ///
  /// If the pool is full, the future gives a null `Ref`. That is reported as a
  /// [loss](docs/losses.md) unless the thread that gets the `Ref` tests it.
  ///
  /// @param pool The pool, from `System::pool`.
  /// @param initial The new actor's state, of at most 8 KiB and aligned to at most 16 bytes. Its
  ///   [containers](docs/containers.md) must be empty, or else this throws `InvalidArgument`.
  /// @return A future for the new actor's address, which waits up to `Options::ask_timeout`.
  /// @throws InvalidArgument if `pool` is null, or the state is too large for
  ///   `Options::lane_bytes`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A>
  [[nodiscard]] Future<Ref<A>> spawn(Pool<A> pool, const std::type_identity_t<A>& initial) {
    static_assert(host_may_spawn<A>);
    return ask_engine<Ref<A>>(spawn_position(this->lanes(), Access::id(pool)), Signal::spawn,
                              birth_of(initial));
  }

  /// Spawns many actors in a pool, each with the pool's initial state, and waits for them.
  ///
  /// Those that a full pool has no room for get a null `Ref`, as from `spawn`.
  ///
  /// @code
  /// std::vector<ringlet::Ref<Task>> many = system.spawn_many(tasks, 1'000'000);
  /// @endcode
  ///
  /// @param pool The pool, from `System::pool`.
  /// @param count The number of actors.
  /// @return The new actors' addresses.
  /// @throws InvalidArgument if `pool` is null.
  /// @throws Undeliverable if the pool was stopped, or belongs to another system.
  /// @throws Timeout if the addresses do not come within `Options::ask_timeout`.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A>
  std::vector<Ref<A>> spawn_many(Pool<A> pool, std::size_t count) {
    static_assert(host_may_spawn<A>);
    const Header no_parent{};
    return await_spawns<A>(
        {Access::id(pool), Signal::spawn_default, bytes_of(no_parent), sizeof no_parent, 0, count});
  }

  /// Spawns one actor in a pool for each of the given states, and waits for them. It throws what
  /// the other form does, and what `spawn` does for a state.
  ///
  /// @param pool The pool, from `System::pool`.
  /// @param states The new actors' states, each as `spawn` takes it.
  /// @return The new actors' addresses, in the order of their states.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A>
  std::vector<Ref<A>> spawn_many(Pool<A> pool, std::type_identity_t<std::span<const A>> states) {
    static_assert(host_may_spawn<A>);
    if constexpr (std::is_empty_v<A>) {
      return spawn_many(pool, states.size());
    } else {
      using Birth = Joined<Header, BytesOf<A>>;
      const std::vector<std::byte> bytes = sendable(states);
      std::vector<Birth> births(states.size());
      for (std::size_t i = 0; i < births.size(); ++i)
        std::memcpy(births[i].second.bytes, &bytes[i * sizeof(A)], sizeof(A));
      return await_spawns<A>({Access::id(pool), Signal::spawn,
                              std::as_bytes(std::span{births}).data(), sizeof(Birth), sizeof(Birth),
                              births.size()});
    }
  }

  /// Ends one actor, once it has handled what the caller sent it before.
  ///
  /// The call does not wait for the actor to end; use `monitor` to learn when it has. Later
  /// messages to the actor are dead letters.
  ///
  /// @param actor The actor, whose type must have a [lifecycle](docs/lifecycle.md).
  /// @throws InvalidArgument if `actor` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A>
  void stop(Ref<A> actor) {
    signal(actor, Signal::stop, {});
  }

  /// Ends the actor of a key, if there is one, once it has handled what the caller sent it before.
  ///
  /// The call does not wait for the actor to end. The key's next message makes a new actor.
  ///
  /// @param actor The key's address, as in `accounts[4711]`.
  /// @throws InvalidArgument if `actor` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class A, class K>
  void stop(const KeyRef<A, K>& actor) {
    signal(actor, Signal::stop, {});
  }

  /// Has an `Ended` message sent to a watcher when an actor ends.
  ///
  /// If the actor has already ended, or the key has no actor, the watcher gets an `Ended` whose
  /// cause is `EndCause::absent`. A monitor past `Options::max_monitors` is a
  /// [loss](docs/losses.md).
  ///
  /// @code
  /// ringlet::Inbox<ringlet::Ended> endings{system};
  /// system.monitor(task, endings.recipient());
  /// system.stop(task);
  /// std::optional<ringlet::Ended> ended = endings.receive(std::chrono::seconds{1});
  /// @endcode
  ///
  /// @param actor A `Ref` or a `KeyRef`, whose type must have a [lifecycle](docs/lifecycle.md).
  /// @param watcher The inbox, service or actor that gets the `Ended`.
  /// @throws InvalidArgument if `actor` or `watcher` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To>
  void monitor(const To& actor, Recipient<Ended> watcher) {
    signal(actor, Signal::monitor, not_null(Access::id(watcher)));
  }

  /// Withdraws a monitor that `monitor` set. An `Ended` that is already on its way still arrives.
  ///
  /// @param actor The `Ref` or `KeyRef` that is being monitored.
  /// @param watcher The watcher that was given to `monitor`.
  /// @throws InvalidArgument if `actor` or `watcher` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class To>
  void demonitor(const To& actor, Recipient<Ended> watcher) {
    signal(actor, Signal::demonitor, not_null(Access::id(watcher)));
  }

  /// Sends a message to all the subscribers of a topic.
  ///
  /// All subscribers see a topic's messages in one order, which keeps each publisher's own. There
  /// is no order between a published message and a direct send. See [Topics](docs/topics.md).
  ///
  /// @code
  /// ringlet::Topic<Alert> topic = system.topic<Alert>();
  /// ringlet::Inbox<Alert> inbox{system};
  /// system.subscribe(topic, inbox.recipient()).get();
  /// system.publish(topic, Alert{42});
  /// @endcode
  ///
  /// @param topic The topic, from `System::topic`.
  /// @param message An `M` or a `Packed<M>`, of at most 8 KiB.
  /// @throws InvalidArgument if `topic` is null, or the message is too large.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws MalformedMessage if a `Packed` of a fixed-size type is given, and cannot be read.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class M, class T>
  void publish(Topic<M> topic, const T& message) {
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) check_inline(sent.size(), "a topic");
    this->tell(topic.recipient(), sent);
  }

  /// Adds a subscriber to a topic. Subscribing twice is the same as subscribing once.
  ///
  /// The subscriber gets what the caller publishes after this call, and what anyone publishes once
  /// the future has its answer.
  ///
  /// @param topic The topic, from `System::topic`.
  /// @param subscriber An actor, an inbox or a service that accepts `M`.
  /// @return A future that ends when the subscription is in place, and that may be dropped. It
  ///   throws `Undeliverable` if the topic has been stopped or is full. A full topic is also a
  ///   [loss](docs/losses.md).
  /// @throws InvalidArgument if `topic` or `subscriber` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class M>
  Future<void> subscribe(Topic<M> topic, std::type_identity_t<Recipient<M>> subscriber) {
    return ask_engine<void>(Access::id(topic), Signal::subscribe, not_null(Access::id(subscriber)));
  }

  /// Removes a subscriber from a topic, if it is subscribed.
  ///
  /// Unsubscribe an inbox before destroying it, or each message for it is a dead letter. An actor
  /// that ends is unsubscribed automatically.
  ///
  /// @param topic The topic, from `System::topic`.
  /// @param subscriber The subscriber that was given to `subscribe`.
  /// @return A future that ends when the subscription is gone, and that may be dropped. It throws
  ///   `Undeliverable` if the topic has been stopped.
  /// @throws InvalidArgument if `topic` or `subscriber` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  template <class M>
  Future<void> unsubscribe(Topic<M> topic, std::type_identity_t<Recipient<M>> subscriber) {
    return ask_engine<void>(Access::id(topic), Signal::unsubscribe,
                            not_null(Access::id(subscriber)));
  }

  /// Returns a future that ends when no actor of a phase has a message queued or is handling one.
  ///
  /// That moment comes after the phase's groups have handled all that the caller has sent them, and
  /// all that followed from it among them. Whatever their handlers wrote to buffers is visible once
  /// the phase is quiet.
  ///
  /// Other groups may stay busy. A timer that has not fired does not count, and nor does a message
  /// that is in a `DirectSender`'s lane or is passing through a topic, the host or an actor outside
  /// the phase. See [Topics and phases](docs/topics.md).
  ///
  /// @code
  /// ringlet::Phase phase = system.phase(cells);
  /// for (int step = 0; step < 100; ++step) {
  ///   system.broadcast(cells, Step{step});
  ///   system.when_quiet(phase).get();
  /// }
  /// @endcode
  ///
  /// @param phase The phase, from `System::phase`.
  /// @param timeout How long the future waits. The default is `Options::ask_timeout`.
  /// @return A future that also throws any [loss](docs/losses.md) that no call has thrown yet, as
  ///   `OutOfMemory` or `InvalidArgument`. It throws `Undeliverable` if the phase is stopped.
  /// @throws InvalidArgument if `phase` is null.
  /// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`.
  /// @throws Closed if the system has shut down or is shutting down.
  /// @throws DeviceFault if the backend has failed.
  /// @threads Any thread may call it on a `System`. A `Sender` is for one thread at a time.
  [[nodiscard]] Future<void> when_quiet(Phase phase, std::optional<Duration> timeout = {}) {
    return ask_engine<void>(Access::id(phase), Signal::await_quiet, Header{}, timeout);
  }

 private:
  template <class A>
  static std::vector<std::byte> sendable(std::span<const A> states) {
    static_assert(fits_in_spawn<A>,
                  "a state given to spawn has at most 8 KiB, aligned to at most 16 bytes");
    if constexpr (std::is_trivially_copyable_v<A>) {
      return bytes_for_spawn(actor_type<A>(), std::as_bytes(states));
    } else {
      // A copy of an empty container has no block.
      const std::vector<A> copies(states.begin(), states.end());
      return bytes_for_spawn(actor_type<A>(), std::as_bytes(std::span{copies}));
    }
  }

  /// The message of a `spawn` signal.
  template <class A>
  static auto birth_of(const A& state) {
    static_assert(fits_in_spawn<A>,
                  "a state given to spawn has at most 8 KiB, aligned to at most 16 bytes");
    if constexpr (std::is_trivially_copyable_v<A>) {
      return join(Header{}, state);
    } else {
      Joined<Header, BytesOf<A>> birth{};
      std::memcpy(birth.second.bytes, sendable<A>({&state, 1}).data(), sizeof(A));
      return birth;
    }
  }

  template <class A>
  std::vector<Ref<A>> await_spawns(const BulkSpawn& spawns) {
    std::vector<Ref<A>> born =
        Access::make<Future<Many<Ref<A>>>>(detail::spawn_many(this->lanes(), spawns)).get();
    for (const Ref<A>& actor : born) note_if_refused(this->lanes(), Access::id(actor));
    return born;
  }

  template <class To>
  void signal(const To& actor, Signal what, Header argument) {
    detail::tell(this->lanes(), signal_to(address_with_lifecycle(actor), what),
                 wire_bytes(join(argument, key_of(actor))));
  }

  template <class R, class M>
  Future<R> ask_engine(Header to, Signal what, const M& message,
                       std::optional<Duration> timeout = {}) {
    return Access::make<Future<R>>(
        detail::ask_engine(this->lanes(), to, what, wire_bytes(message), timeout));
  }
};

}  // namespace ringlet::detail
