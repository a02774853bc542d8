// Turns the arguments of System's typed calls, such as spawn, pool and keyed, into the untyped
// descriptions that the runtime takes, and checks the actor's traits at compile time.
#pragma once

#include <algorithm>
#include <cstring>
#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/supervision.hpp>
#include <vector>

namespace ringlet::detail {

enum class GroupKind { spawned, pool, keyed };

/// Describes a group to be made. It refers to the caller's states, and so lasts only for the call.
struct GroupPlan {
  GroupKind kind;
  const ActorType& type;
  std::size_t count;  ///< The number of actors, or the capacity of a pool or a keyed group.
  Bytes initial;      ///< One state that every actor starts from, or one state for each actor.
  Supervision supervision;
  Duration expire_after = forever;
  Bytes constants{};  ///< Empty for the default ones.

  // The runtime sets these.
  bool grows = false;  ///< If so, `count` is the limit of its kind.
  u32 seed = 0;        ///< As in GroupId.
  u32 ordinal = 0;     ///< How many groups of actors the system had made before it.
};

template <class A, std::size_t Extent>
GroupPlan plan_group(std::size_t count, std::span<const A, Extent> initial,
                     const Supervision& supervision) {
  static_assert(traits_of<A>().key == KeyKind::none, "keyed actors are made by System::keyed");
  return {GroupKind::spawned, actor_type<A>(), count, std::as_bytes(initial), supervision};
}

template <class A>
GroupPlan plan_pool(std::size_t capacity, const A& initial, const Supervision& supervision) {
  static_assert(has_lifecycle<A>);
  static_assert(traits_of<A>().key == KeyKind::none, "keyed actors are made by System::keyed");
  static_assert(traits_of<A>().team != TeamSize::dedicated,
                "a dedicated actor cannot be in a pool");
  return {GroupKind::pool, actor_type<A>(), capacity, {bytes_of(initial), sizeof(A)}, supervision};
}

template <class A>
GroupPlan plan_keyed(std::size_t capacity, const A& initial, const Supervision& supervision,
                     Duration expire_after) {
  static_assert(traits_of<A>().key != KeyKind::none,
                "a keyed actor has .key = KeyKind::integer or KeyKind::text in its traits");
  return {GroupKind::keyed, actor_type<A>(), capacity, {bytes_of(initial), sizeof(A)},
          supervision,      expire_after};
}

template <template <class> class Many, class A>
GroupId phased_id(Many<A> group) {
  static_assert(has_phases<A>);
  return Access::id(group);
}

template <class T>
inline constexpr bool is_stoppable = std::is_same_v<T, Phase>;
template <class A>
inline constexpr bool is_stoppable<Group<A>> = true;
template <class A>
inline constexpr bool is_stoppable<Pool<A>> = true;
template <class A>
inline constexpr bool is_stoppable<Keyed<A>> = true;
template <class M>
inline constexpr bool is_stoppable<Topic<M>> = true;

/// A handle that `System::stop` ends as a whole.
template <class T>
concept Stoppable = is_stoppable<T>;

/// Returns the range of addresses to stop. A topic or a phase counts as a group of one.
constexpr GroupId whole(Header only) { return {only, 1}; }
constexpr GroupId whole(GroupId group) { return group; }

/// States that have been read from the nodes. Their containers are in the host's memory, and are
/// for the caller to take over.
struct StatesRead {
  std::vector<std::byte> states;
  std::vector<std::byte> keys{};  ///< For a keyed group, one for each state.
};

/// Puts the bytes of a state that has been read in the place of `to`.
template <class A>
void adopt_state(A& to, const std::byte* from) {
  to.~A();
  std::memcpy(static_cast<void*>(&to), from, sizeof(A));
}

template <class A>
std::vector<A> states_from(const StatesRead& read) {
  std::vector<A> states(read.states.size() / sizeof(A));
  for (std::size_t i = 0; i < states.size(); ++i)
    adopt_state(states[i], &read.states[i * sizeof(A)]);
  return states;
}

/// Sorts the states by their keys.
template <class A, class Key = KeyOf<A>>
std::vector<std::pair<Key, A>> states_by_key_from(const StatesRead& read) {
  std::vector<std::pair<Key, std::size_t>> order(read.keys.size() / sizeof(Key));
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::memcpy(&order[i].first, &read.keys[i * sizeof(Key)], sizeof(Key));
    order[i].second = i;
  }
  using Compared = std::conditional_t<std::is_integral_v<Key>, Key, std::string_view>;
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return Compared{a.first} < Compared{b.first}; });
  std::vector<std::pair<Key, A>> entries(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    entries[i].first = order[i].first;
    adopt_state(entries[i].second, &read.states[order[i].second * sizeof(A)]);
  }
  return entries;
}

}  // namespace ringlet::detail
