// The actor types of one ring kernel, numbered in the order given. GPU only.
#pragma once

#include <ringlet/detail/dispatch/dispatch.hpp>
#include <ringlet/detail/dispatch/needs.hpp>
#include <ringlet/device/scheduler/fault_breadcrumb.cuh>

namespace ringlet::detail {

/// Which of a kernel's types some code is for.
enum class Part {
  light,  ///< Small types on the shards, which run inside the scheduler's loop.
  heavy,  ///< The other types on the shards, which would take that loop's registers.
  shards,
  dedicated_blocks,
};

template <class A, class... Messages>
constexpr bool is_light(Declared<A, Messages...> declared) {
  constexpr std::size_t most_bytes = 64;
  constexpr Traits traits = traits_of<A>();
  const Needs needs = needs_of(declared);
  return !traits.lifecycle && !traits.timers && traits.team == TeamSize::none && !needs.bodies &&
         sizeof(A) <= most_bytes && needs.largest_message <= most_bytes;
}

template <class A>
constexpr bool is_in(Part part) {
  if (traits_of<A>().team == TeamSize::dedicated) return part == Part::dedicated_blocks;
  return part == Part::shards || part == (is_light(DeclarationOf<A>{}) ? Part::light : Part::heavy);
}

template <class... Actors>
struct Program {
  /// Without light types, the heavy ones run in the loop.
  static constexpr Part in_loop = (is_in<Actors>(Part::light) || ...) ? Part::light : Part::heavy;
  static constexpr bool defers_heavy =
      in_loop == Part::light && (is_in<Actors>(Part::heavy) || ...);
  static constexpr u32 types = sizeof...(Actors);
  static constexpr Needs needs = (Needs{} | ... | needs_of<Actors>());
  static constexpr bool has_teams = needs.warp_teams || needs.block_teams;

  /// Runs a message on a shard, or in a dedicated block whose actor's state is at
  /// `dedicated_state`. Returns what `deliver` does.
  template <Part Of, class Members>
  RINGLET_DETAIL_INLINE static u32 start(Members thread_group, const Lease& lease, Worker& worker,
                                         Header header, const u32* body,
                                         std::byte* dedicated_state = nullptr) {
    return deliver(
        lease, worker, header, body, [&](u32 type, Delivery delivery) RINGLET_DETAIL_INLINE_LAMBDA {
          if constexpr (Of == Part::dedicated_blocks) delivery.states = dedicated_state;
          if constexpr (requires { thread_group.chain; }) {
            delivery.tally = thread_group.chain->first_tally;
          } else {
            delivery.tally = first_tally();
          }
#ifdef RINGLET_DETAIL_DEBUG
          const Node& node = worker.node();
          return with_breadcrumb(
              thread_group, node, {header, type, node.groups.entry_of(header).position_of(header)},
              [&] {
                return handle_among<Of, 0, sizeof...(Actors)>(type, thread_group, worker, delivery);
              });
#else
      return handle_among<Of, 0, sizeof...(Actors)>(type, thread_group, worker, delivery);
#endif
        });
  }

  /// Calls `start`, and then `finish_delivery` if that is needed.
  template <Part Of, class Members>
  RINGLET_DETAIL_INLINE static void run(Members thread_group, const Lease& lease, Worker& worker,
                                        Header header, const u32* body,
                                        std::byte* dedicated_state = nullptr) {
    const u32 status = start<Of>(thread_group, lease, worker, header, body, dedicated_state);
    if (status != status_ok && thread_group.leads()) finish_delivery(worker, header, body, status);
  }

  /// For each type, how many messages this block has handled in this lease.
  RINGLET_DETAIL_INLINE static auto& tallies() {
    __shared__ u32 handled[sizeof...(Actors)];
    return handled;
  }

  RINGLET_DETAIL_INLINE static Tally first_tally() {
    return {static_cast<u32>(__cvta_generic_to_shared(tallies()))};
  }

  RINGLET_DETAIL_INLINE static bool has_team_handler(u32 type) {
    u32 number = 0;
    return ((type == number++ && any_takes_team(DeclarationOf<Actors>{})) || ...);
  }

  /// The size of the team that runs this message's handler.
  RINGLET_DETAIL_INLINE static TeamSize team_for(u32 type, Header header) {
    TeamSize team = TeamSize::none;
    u32 number = 0;
    static_cast<void>(((type == number++ && takes_team(DeclarationOf<Actors>{}, header) &&
                        (team = team_of<Actors>, true)) ||
                       ...));
    return team;
  }

 private:
  template <class A>
  static constexpr TeamSize team_of = traits_of<A>().team;

  template <u32 Number, class First, class... Others>
  static auto nth() {
    if constexpr (Number == 0) {
      return static_cast<First*>(nullptr);
    } else {
      return nth<Number - 1, Others...>();
    }
  }

  /// Finds the handler's type by a binary search of the types from `First` up to `End`.
  template <Part Of, u32 First, u32 End, class Members>
  RINGLET_DETAIL_INLINE static u32 handle_among(u32 type, Members thread_group, Worker& worker,
                                                const Delivery& delivery) {
    if constexpr (End - First > 1) {
      constexpr u32 middle = (First + End) / 2;
      return type < middle ? handle_among<Of, First, middle>(type, thread_group, worker, delivery)
                           : handle_among<Of, middle, End>(type, thread_group, worker, delivery);
    } else {
      using A = std::remove_pointer_t<decltype(nth<First, Actors...>())>;
      if constexpr (Of == Part::light && is_in<A>(Part::heavy)) return status_heavy;
      if constexpr (Of == Part::heavy &&
                    (team_of<A> == TeamSize::warp || team_of<A> == TeamSize::block)) {
        if (type == First && takes_team(DeclarationOf<A>{}, delivery.header)) {
          return team_of<A> == TeamSize::warp ? status_for_warp : status_for_block;
        }
      }
      if constexpr (is_in<A>(Of) &&
                    (Members::size == 1 || Members::size == ThreadGroupOf<A>::size)) {
        Delivery typed = delivery;
        typed.tally = delivery.tally.of_type(First);
        if (End != sizeof...(Actors) || type == First) [[likely]]
          return worker.on_copy([&](Worker& own) RINGLET_DETAIL_INLINE_LAMBDA {
            return handle_as<A>(thread_group, own, typed);
          });
      }
      return status_of(DeadLetterReason::no_receiver);
    }
  }

  template <class A, class... Messages>
  static constexpr bool any_takes_team(Declared<A, Messages...> /*declared*/) {
    return (HandlerOf<A, Messages>::takes_team || ...);
  }

  template <class A, class... Messages>
  RINGLET_DETAIL_INLINE static bool takes_team(Declared<A, Messages...> /*declared*/,
                                               Header header) {
    u32 selector = 0;
    return ((header.selector() == selector++ << 8 && HandlerOf<A, Messages>::takes_team) || ...);
  }
};

}  // namespace ringlet::detail
