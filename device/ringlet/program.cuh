// The actor types of one ring kernel, numbered in the order given. GPU only.
#pragma once

#include <ringlet/dispatch.cuh>
#include <ringlet/needs.cuh>

namespace ringlet::detail {

template <class... Actors>
struct Program {
  static constexpr Needs needs = (Needs{} | ... | needs_of<Actors>());
  static constexpr bool has_teams = needs.warp_teams || needs.block_teams;

  /// Runs a message on a shard, or in a seat whose actor's state is at `seated`. Gives
  /// what `deliver` does.
  template <bool InSeat, class Members>
  RINGLET_DETAIL_INLINE static u32 start(Members crew, const Lease& lease, Worker& worker,
                                         Header header, const u32* body,
                                         std::byte* seated = nullptr) {
    return deliver(lease, worker, header, body, [&](u32 type, Delivery delivery) {
      if constexpr (InSeat) delivery.states = seated;
      u32 status = status_of(DeadLetterReason::no_receiver);
      u32 number = 0;
      static_cast<void>(
          ((type == number++ && (handle<Actors, InSeat>(crew, worker, delivery, status), true)) ||
           ...));
      return status;
    });
  }

  /// The same, to the end.
  template <bool InSeat, class Members>
  RINGLET_DETAIL_INLINE static void run(Members crew, const Lease& lease, Worker& worker,
                                        Header header, const u32* body,
                                        std::byte* seated = nullptr) {
    const u32 status = start<InSeat>(crew, lease, worker, header, body, seated);
    if (status != status_ok && crew.leads()) finish_delivery(worker, header, body, status);
  }

  /// Whether any handler of the type takes a team.
  RINGLET_DETAIL_INLINE static bool is_team_type(u32 type) {
    u32 number = 0;
    return ((type == number++ && team_of<Actors> != TeamSize::none) || ...);
  }

  /// Who runs this message's handler.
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

  template <class A, bool InSeat, class Members>
  RINGLET_DETAIL_INLINE static void handle(Members crew, Worker& worker, const Delivery& delivery,
                                           u32& status) {
    if constexpr ((team_of<A> == TeamSize::dedicated) == InSeat &&
                  (Members::size == 1 || Members::size == CrewOf<A>::size)) {
      status = handle_as<A>(crew, worker, delivery);
    }
  }

  template <class A, class... Messages>
  RINGLET_DETAIL_INLINE static bool takes_team(Declared<A, Messages...> /*declared*/,
                                               Header header) {
    u32 selector = 0;
    return ((header.selector() == selector++ << 8 && HandlerOf<A, Messages>::takes_team) || ...);
  }
};

}  // namespace ringlet::detail
