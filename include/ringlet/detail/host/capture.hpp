// How a Harness keeps messages from their handlers.
#pragma once

#include <ringlet/detail/host/group_plan.hpp>
#include <ringlet/testing/simulation.hpp>
#include <typeindex>
#include <vector>

namespace ringlet::detail {

struct Captured {
  std::type_index type;
  Header to;
  std::vector<std::byte> key;
  std::vector<std::byte> message;
  u64 promise;
  std::type_index reply;
};

/// Throws InvalidArgument if they differ.
void check_reply(std::type_index asked, std::type_index given);

/// A simulation in which one actor runs, and the messages to all others are kept.
class Capture {
 public:
  Capture();
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  Simulation& system() { return *system_; }

  /// A group whose messages come here first.
  template <class A>
  GroupId make(const GroupPlan& plan) {
    static const ActorType intercepted = [] {
      ActorType type = actor_type<A>();
      type.handle = [](Worker& worker, const Delivery& delivery) {
        return intercept(actor_type<A>(), worker, delivery);
      };
      return type;
    }();
    return make({plan.kind, intercepted, plan.count, plan.initial, plan.supervision});
  }

  /// Before anything has run. `key` is empty unless it is keyed.
  void choose(Header actor, Bytes key);
  /// The chosen actor's next message is the host's, and so is not kept.
  void expect_from_host() { expecting_ = true; }

  /// Removes and gives those of that type; with a receiver, only those for it.
  std::vector<Captured> take(std::type_index type, Header to = {}, Bytes key = {});

 private:
  GroupId make(const GroupPlan& plan);
  static u32 intercept(const ActorType& type, Worker& worker, const Delivery& delivery);
  bool lets_through(const ActorType& type, Header header, Bytes key);

  std::unique_ptr<Simulation> system_;
  Header chosen_;
  std::vector<std::byte> chosen_key_;
  bool expecting_ = false;
  std::vector<Captured> captured_;
};

/// What stands behind `Harness::recipient`. Its handler is never called.
template <class M, class R>
struct Catcher {
  void on(const M& /*message*/, Promise<R> /*promise*/) const {}
  friend Declared<Catcher, M> ringlet_declaration(Tag<Catcher> /*type*/) { return {}; }
};

}  // namespace ringlet::detail
