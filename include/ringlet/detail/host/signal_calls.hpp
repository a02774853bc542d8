#pragma once

#include <ringlet/detail/host/message_calls.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/phase.hpp>
#include <ringlet/topic.hpp>

namespace ringlet::detail {

/// The calls of System and Sender that go to the engine and not to a handler. Each takes the same
/// lane as a tell, and so comes after what its caller has sent before.
template <class Self>
class Signalling : public Sending<Self> {
 public:
  /// A new actor with the pool's initial state. The Ref is null if the pool was full, which is a
  /// reported loss unless the thread that gets it tests it.
  template <class A>
  [[nodiscard]] Future<Ref<A>> spawn(Pool<A> pool) {
    return ask_engine<Ref<A>>(spawn_position(this->lane(), Access::id(pool)), Signal::spawn_default,
                              Header{});
  }

  template <class A>
  [[nodiscard]] Future<Ref<A>> spawn(Pool<A> pool, const std::type_identity_t<A>& initial) {
    static_assert(can_be_born<A>,
                  "a state given to spawn has at most 8 KiB, aligned to at most 16 bytes");
    return ask_engine<Ref<A>>(spawn_position(this->lane(), Access::id(pool)), Signal::spawn,
                              join(Header{}, initial));
  }

  /// The actor ends. It does not wait for that.
  template <class A>
  void stop(Ref<A> actor) {
    signal(actor, Signal::stop, {});
  }
  template <class A, class K>
  void stop(const KeyRef<A, K>& actor) {
    signal(actor, Signal::stop, {});
  }

  /// The watcher gets an Ended when the actor, a Ref or a KeyRef, ends.
  template <class To>
  void monitor(const To& actor, Recipient<Ended> watcher) {
    signal(actor, Signal::monitor, not_null(Access::id(watcher)));
  }

  template <class To>
  void demonitor(const To& actor, Recipient<Ended> watcher) {
    signal(actor, Signal::demonitor, not_null(Access::id(watcher)));
  }

  template <class M, class T>
  void publish(Topic<M> topic, const T& message) {
    const auto& sent = as_sent(message);
    if constexpr (is_packed<M>) check_inline(sent.size(), "a topic");
    this->tell(topic.recipient(), sent);
  }

  /// Once the future has its answer, the subscriber gets what anyone publishes. Subscribing twice
  /// is the same as once.
  template <class M>
  Future<void> subscribe(Topic<M> topic, std::type_identity_t<Recipient<M>> subscriber) {
    return ask_engine<void>(Access::id(topic), Signal::subscribe, not_null(Access::id(subscriber)));
  }

  template <class M>
  Future<void> unsubscribe(Topic<M> topic, std::type_identity_t<Recipient<M>> subscriber) {
    return ask_engine<void>(Access::id(topic), Signal::unsubscribe,
                            not_null(Access::id(subscriber)));
  }

  /// Ends once the phase's groups have handled all that the caller has sent them, and all that
  /// followed from that among them. The future throws any loss that has not been thrown.
  [[nodiscard]] Future<void> when_quiet(Phase phase, std::optional<Duration> timeout = {}) {
    return ask_engine<void>(Access::id(phase), Signal::await_quiet, Header{}, timeout);
  }

 private:
  template <class To>
  void signal(const To& actor, Signal what, Header argument) {
    detail::tell(this->lane(), signal_to(mortal_address(actor), what),
                 wire_bytes(join(argument, key_of(actor))));
  }

  template <class R, class M>
  Future<R> ask_engine(Header to, Signal what, const M& message,
                       std::optional<Duration> timeout = {}) {
    return Access::make<Future<R>>(
        detail::ask_engine(this->lane(), to, what, wire_bytes(message), timeout));
  }
};

}  // namespace ringlet::detail
