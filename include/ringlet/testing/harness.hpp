#pragma once

#include <algorithm>
#include <cstddef>
#include <ringlet/detail/host/capture.hpp>
#include <ringlet/testing/simulation.hpp>
#include <vector>

namespace ringlet {

/// A message that the actor in a Harness has sent.
template <class M>
class Sent {
 public:
  /// An M, or a Packed<M> if M holds views.
  detail::Owned<M> message;
  /// Null if it went to a key.
  AnyRef to;

  /// For `Harness::answer`. False if the message was told and not asked. Throws InvalidArgument
  /// unless R is the type of its answer.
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

/// Runs the handlers of one actor, in the calling thread, and keeps all that they send, to the
/// actor itself too. Its hooks, timers, subscriptions and the answers to its requests do run.
template <class A>
class Harness {
  static constexpr KeyKind key_kind = detail::traits_of<A>().key;
  static constexpr bool is_keyed = key_kind != KeyKind::none;
  using Key = std::conditional_t<key_kind == KeyKind::text, std::string_view, std::uint64_t>;

 public:
  // `initial` is an A, or a function that takes this Harness and gives one.

  /// The actor has that index in a group of that size, whose others only stand in.
  template <class Initial = A>
  requires(!is_keyed) explicit Harness(const Initial& initial = {}, std::size_t index = 0,
                                       std::size_t group_size = 1)
      : actors_(stand_ins<A>(group_size, state_from(initial))), self_(actors_[index]) {
    if (!self_) throw InvalidArgument{"a Harness's index must be below its group's size"};
    start();
  }

  /// The actor with that key, which its first message makes.
  template <class Initial = A>
  requires is_keyed explicit Harness(Key key, const Initial& initial = {})
      : actors_(keyed_stand_ins<A>(state_from(initial))), self_(actors_[key]) {
    start();
  }

  /// A Ref, or a KeyRef.
  const auto& self() const { return self_; }
  /// Its Group, or its Keyed.
  auto actors() const { return actors_; }

  /// A copy. Throws InvalidArgument for a keyed actor that does not live.
  A state() {
    if constexpr (is_keyed) {
      const std::vector<A> living = system().states(actors_);
      if (living.empty()) throw InvalidArgument{"the keyed actor has had no message, or has ended"};
      return living.front();
    } else {
      return system().states(actors_.slice(actors_.index_of(self_), 1)).front();
    }
  }

  // Each of these returns once the handler has.

  template <class M>
  void tell(const M& message) {
    system().tell(self_, message);
    run_own_message();
  }

  template <class M>
  [[nodiscard]] auto ask(const M& message) {
    auto future = system().ask(self_, message);
    run_own_message();
    return future;
  }

  /// Answers one of the actor's requests.
  template <class R, class... Value>
  void answer(Promise<R> promise, const Value&... value) {
    system().answer(promise, value...);
    system().wait_idle();
  }

  /// Ends one of them with a failure.
  template <class R>
  void refuse(Promise<R> promise, std::int32_t code, std::string_view text) {
    system().refuse(promise, code, text);
    system().wait_idle();
  }

  /// Fires the timers that come due in that time.
  void run_for(Duration time) { system().run_for(time); }

  // Addresses to give the actor. What it sends to them is kept, and no handler or hook runs.

  template <class M, class R = void>
  Recipient<M, R> recipient() {
    return stand_ins<detail::Catcher<M, R>>(1)[0];
  }

  template <class B>
  Group<B> stand_ins(std::size_t count, const B& initial = {}) {
    return make<Group, B>(detail::plan_group(count, std::span{&initial, 1}, {}));
  }

  template <class B>
  Pool<B> pooled_stand_ins(std::size_t capacity, const B& initial = {}) {
    return make<Pool, B>(detail::plan_pool(capacity, initial, {}));
  }

  template <class B>
  Keyed<B> keyed_stand_ins(const B& initial = {}) {
    return make<Keyed, B>(detail::plan_keyed(1, initial, {}, forever));
  }

  /// Takes the messages of that type that have been kept, in the order sent.
  template <class M>
  std::vector<Sent<M>> sent() {
    return read<M>(capture_.take(typeid(M)));
  }

  /// The same, of those for one Ref, KeyRef or Recipient.
  template <class M, class To>
  std::vector<Sent<M>> sent(const To& to) {
    return read<M>(capture_.take(typeid(M), detail::not_null(detail::header_for<M>(to)),
                                 detail::wire_bytes(detail::key_of(to))));
  }

  /// For buffers, topics and the clock.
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
