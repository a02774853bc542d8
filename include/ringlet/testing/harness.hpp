/// @file
/// Runs one actor alone in a test, and keeps the messages that it sends.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ringlet/detail/host/capture.hpp>
#include <ringlet/testing/simulation.hpp>
#include <vector>

namespace ringlet {

/// A message that the actor in a Harness has sent, as `Harness::sent` gives it.
/// @tparam M The message's type.
template <class M>
class Sent {
 public:
  /// The message: an `M`, or a `Packed<M>` if `M` holds views.
  detail::Owned<M> message;
  /// The receiver. It is null if the message was sent to a key.
  AnyRef to;

  /// Returns the promise of a request, for `Harness::answer` or `Harness::refuse`.
  /// @tparam R The type of the request's answer.
  /// @return The promise, which is null if the message was told and not asked.
  /// @throws InvalidArgument if the message was asked, and `R` is not the type of its answer.
  template <class R = void>
  Promise<R> promise() const {
    if (promise_ != 0) detail::check_reply(reply_, typeid(R));
    return detail::Access::make<Promise<R>>(promise_);
  }

 private:
  friend struct detail::Access;
  explicit Sent(const detail::Captured& captured)
      : message(read(captured.message)),
        to(captured.key.empty() ? detail::Access::make<AnyRef>(captured.to) : AnyRef{}),
        promise_(captured.promise),
        reply_(captured.reply) {}

  static detail::Owned<M> read(const std::vector<std::byte>& bytes) {
    if constexpr (detail::is_packed<M>) {
      return Packed<M>{bytes};
    } else {
      return detail::filled_by<M>([&](std::span<std::byte> value) {
        std::copy_n(bytes.begin(), value.size(), value.begin());
      });
    }
  }

  detail::u64 promise_;
  std::type_index reply_;
};

/// Runs one actor's handlers in the calling thread, and keeps all the messages that they send.
///
/// A kept message is not delivered, even if the actor sent it to itself. The actor's hooks, timers
/// and subscriptions do run, and so do the handlers for the answers to its requests.
///
/// To give the actor someone to send to, make a `recipient` or some `stand_ins`. No handler or hook
/// of theirs runs, and stopping or monitoring them has no effect. The calls run on a Simulation,
/// and may throw what the System calls of the same names throw. See [Testing your
/// actors](docs/testing.md).
/// @code
/// ringlet::Harness<Counter> counter;
/// counter.tell(Watch{3, counter.recipient<Alert>()});
/// counter.tell(Add{5});
/// assert(counter.state().total == 5);
/// assert(counter.sent<Alert>().size() == 1);
/// @endcode
/// @tparam A The type of the actor under test.
/// @threads Only one thread may use it.
template <class A>
class Harness {
  static constexpr KeyKind key_kind = detail::traits_of<A>().key;
  static constexpr bool is_keyed = key_kind != KeyKind::none;
  using Key = std::conditional_t<key_kind == KeyKind::text, std::string_view, std::uint64_t>;

 public:
  /// Starts an actor that has no key, in a group whose other members are stand-ins.
  /// @param initial The initial state: an `A`, or a function that takes this Harness and returns
  ///   one. Use a function if the state holds the addresses of stand-ins.
  /// @param index The actor's index in its group.
  /// @param group_size The number of actors in the group.
  /// @throws InvalidArgument unless `index` is below `group_size`.
  template <class Initial = A>
  requires(!is_keyed) explicit Harness(const Initial& initial = {}, std::size_t index = 0,
                                       std::size_t group_size = 1)
      : actors_(stand_ins<A>(group_size, state_from(initial))), self_(actors_[index]) {
    if (!self_) throw InvalidArgument{"a Harness's index must be below its group's size"};
    start();
  }

  /// Prepares a keyed actor, which starts with its first message.
  /// @param key The actor's key: an integer or a text, as its traits say.
  /// @param initial The initial state: an `A`, or a function that takes this Harness and returns
  ///   one.
  template <class Initial = A>
  requires is_keyed explicit Harness(Key key, const Initial& initial = {})
      : actors_(keyed_stand_ins<A>(state_from(initial))), self_(actors_[key]) {
    start();
  }

  /// Returns the actor's address: a Ref, or a KeyRef for a keyed actor.
  const auto& self() const { return self_; }
  /// Returns the actor's Group, or its Keyed for a keyed actor.
  auto actors() const { return actors_; }

  /// Returns a copy of the actor's state.
  /// @throws InvalidArgument if the actor is keyed, and has had no message or has ended.
  A state() {
    if constexpr (is_keyed) {
      const std::vector<A> living = system().states(actors_);
      if (living.empty()) throw InvalidArgument{"the keyed actor has had no message, or has ended"};
      return living.front();
    } else {
      return system().states(actors_.slice(actors_.index_of(self_), 1)).front();
    }
  }

  /// Sends the actor a message, and returns once its handler has run.
  /// @param message A message that the actor accepts.
  template <class M>
  void tell(const M& message) {
    system().tell(self_, message);
    run_own_message();
  }

  /// Sends the actor a request, and returns once its handler has run.
  /// @param message A message that the actor accepts.
  /// @return A Future of the answer, which throws if the handler failed. It is not ready yet if the
  ///   handler kept its Promise.
  template <class M>
  [[nodiscard]] auto ask(const M& message) {
    auto future = system().ask(self_, message);
    run_own_message();
    return future;
  }

  /// Answers one of the actor's requests, and returns once the actor has handled the answer.
  /// @param promise The request's promise, from `Sent::promise`.
  /// @param value The answer. Leave it out if `R` is `void`.
  template <class R, class... Value>
  void answer(Promise<R> promise, const Value&... value) {
    system().answer(promise, value...);
    system().wait_idle();
  }

  /// Fails one of the actor's requests, and returns once the actor has handled the failure.
  /// @param promise The request's promise, from `Sent::promise`.
  /// @param code The code of the Failure that the actor gets.
  /// @param text The text of that Failure.
  template <class R>
  void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    system().refuse(promise, code, text);
    system().wait_idle();
  }

  /// Advances the virtual clock, and fires the timers and timeouts that come due.
  /// @param time How far to advance the clock.
  /// @throws InvalidArgument if `time` is a hundred years or more.
  void run_for(Duration time) { system().run_for(time); }

  /// Returns a new address to give the actor. The messages that are sent to it are kept.
  /// @tparam M The type of the messages that the address accepts.
  /// @tparam R The type of their answer.
  template <class M, class R = void>
  Recipient<M, R> recipient() {
    return stand_ins<detail::Catcher<M, R>>(1)[0];
  }

  /// Returns a new group of stand-ins. The messages that are sent to them are kept.
  /// @tparam B The actor type that they stand in for.
  /// @param count The number of stand-ins.
  /// @param initial The state of each.
  template <class B>
  Group<B> stand_ins(std::size_t count, const B& initial = {}) {
    return make<Group, B>(detail::plan_group(count, std::span{&initial, 1}, {}));
  }

  /// Returns a new pool of stand-ins. The messages that are sent to them are kept, but a broadcast
  /// is not.
  /// @tparam B The actor type that they stand in for.
  /// @param capacity The most actors in the pool.
  /// @param initial The pool's initial state.
  template <class B>
  Pool<B> pooled_stand_ins(std::size_t capacity, const B& initial = {}) {
    return make<Pool, B>(detail::plan_pool(capacity, initial, {}));
  }

  /// Returns new keyed stand-ins. The messages that are sent to any key are kept, but a broadcast
  /// is not.
  /// @tparam B The actor type that they stand in for.
  /// @param initial Their initial state.
  template <class B>
  Keyed<B> keyed_stand_ins(const B& initial = {}) {
    return make<Keyed, B>(detail::plan_keyed(1, initial, {}, forever));
  }

  /// Removes the kept messages of one type, and returns them in the order sent.
  /// @tparam M The type of the messages.
  template <class M>
  std::vector<Sent<M>> sent() {
    return read<M>(capture_.take(typeid(M)));
  }

  /// Removes the kept messages of one type for one receiver, and returns them in the order sent.
  /// @tparam M The type of the messages.
  /// @param to The receiver: a Ref, a KeyRef or a Recipient.
  /// @throws InvalidArgument if `to` is null.
  template <class M, class To>
  std::vector<Sent<M>> sent(const To& to) {
    return read<M>(capture_.take(typeid(M), detail::not_null(detail::header_for<M>(to)),
                                 detail::wire_bytes(detail::key_of(to))));
  }

  /// Returns the Simulation that runs the actor, for buffers, topics and the clock.
  Simulation& system() { return capture_.system(); }

 private:
  template <class Initial>
  A state_from(const Initial& initial) {
    if constexpr (std::is_same_v<Initial, A>) {
      return initial;
    } else {
      return initial(*this);
    }
  }

  template <template <class> class Many, class B>
  Many<B> make(const detail::GroupPlan& plan) {
    return detail::Access::make<Many<B>>(capture_.make<B>(plan));
  }

  template <class M>
  static std::vector<Sent<M>> read(const std::vector<detail::Captured>& captured) {
    std::vector<Sent<M>> messages;
    messages.reserve(captured.size());
    for (const auto& each : captured) messages.push_back(detail::Access::make<Sent<M>>(each));
    return messages;
  }

  void start() {
    capture_.choose(detail::not_null(detail::Access::id(self_)),
                    detail::wire_bytes(detail::key_of(self_)));
    system().wait_idle();
  }

  void run_own_message() {
    capture_.expect_from_host();
    system().wait_idle();
  }

  detail::Capture capture_;
  std::conditional_t<is_keyed, Keyed<A>, Group<A>> actors_;
  std::conditional_t<is_keyed, KeyRef<A, detail::KeyOf<A>>, Ref<A>> self_;
};

}  // namespace ringlet
