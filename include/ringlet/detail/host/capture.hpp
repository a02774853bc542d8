// The machinery behind the test Harness: it runs one actor, and records the messages to all the
// others in place of handling them.
#pragma once

#include <ringlet/detail/host/group_plan.hpp>
#include <ringlet/testing/simulation.hpp>
#include <typeindex>
#include <vector>

namespace ringlet::detail {

/// A message that was recorded in place of being handled.
struct Captured {
  std::type_index type;  ///< The message's type.
  Header to;
  std::vector<std::byte> key;  ///< Empty unless the receiver is keyed.
  std::vector<std::byte> message;
  u64 promise;            ///< The asker's token, or zero for a tell.
  std::type_index reply;  ///< The type that the handler would have answered with.
};

/// Throws InvalidArgument unless `given` is the type of answer that the request waits for.
void check_reply(std::type_index asked, std::type_index given);

/// A simulation in which one chosen actor runs, and the messages to all others are recorded.
class Capture {
 public:
  Capture();
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  Simulation& system() { return *system_; }

  /// Makes a group whose messages go to `intercept` in place of the type's own dispatch function.
  template <class A>
  GroupId make(const GroupPlan& plan) {
    static const ActorType intercepted = [] {
      ActorType type = actor_type<A>();
      type.handle = [](auto... arguments) { return intercept(actor_type<A>(), arguments...); };
      return type;
    }();
    return make({plan.kind, intercepted, plan.count, plan.initial, plan.supervision});
  }

  /// Selects the one actor that runs. Call it before anything has run. `key` is empty unless the
  /// actor is keyed.
  void choose(Header actor, Bytes key);
  /// Marks the chosen actor's next message as the host's, so that it is handled and not recorded.
  void expect_from_host() { expecting_ = true; }

  /// Removes and returns the recorded messages of a type. With `to`, it takes only that receiver's.
  std::vector<Captured> take(std::type_index type, Header to = {}, Bytes key = {});

 private:
  GroupId make(const GroupPlan& plan);
  static Handled intercept(const ActorType& type, BlockPointer<Batch> batch, Cursor at,
                           Header header, Placement to, GroupExtent group, BlockPointer<u32> tally);
  bool lets_through(const ActorType& type, Header header, Bytes key);

  std::unique_ptr<Simulation> system_;
  Header chosen_;
  std::vector<std::byte> chosen_key_;
  bool expecting_ = false;
  std::vector<Captured> captured_;
};

/// The actor behind `Harness::recipient`. Its messages are recorded, so its handler never runs.
template <class M, class R>
struct Catcher {
  void on(const M& /*message*/, Promise<R> /*promise*/) const {}
  friend Declared<Catcher, M> ringlet_declaration(Tag<Catcher> /*type*/) { return {}; }
};

}  // namespace ringlet::detail
