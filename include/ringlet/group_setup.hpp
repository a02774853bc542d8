/// @file
/// `GroupSetup`, the last argument of the calls that make a group.
#pragma once

#include <memory>
#include <ringlet/placement.hpp>
#include <ringlet/traits.hpp>
#include <utility>

namespace ringlet {

/// Where a new group's actors live, and what [constants](docs/state.md#constants) they share.
///
/// Either of the two converts to it, so it is seldom named.
///
/// @code
/// auto here = system.spawn<Boid>(1000, ringlet::Placement::on(0));
/// auto slow = system.spawn<Boid>(1000, Boid::Constants{.speed = 2});
/// auto both = system.spawn<Boid>(1000, {Boid::Constants{.speed = 2}, ringlet::Placement::on(0)});
/// @endcode
///
/// @tparam A The actors' type.
template <class A>
class GroupSetup {
 public:
  /// Places the actors. Any constants are value-initialised.
  /// @param placement The nodes that the actors live on.
  GroupSetup(Placement placement) : id_{std::move(placement), nullptr} {}

  /// Gives the group its constants, which needs `Traits::constants`.
  /// @param constants The constants, which are copied.
  /// @param placement The nodes that the actors live on.
  template <class Constants>
  requires(detail::traits_of<A>().constants&& std::is_same_v<Constants, detail::ConstantsOf<A>>)
      GroupSetup(const Constants& constants, Placement placement = Placement::blocks())
      : id_{std::move(placement), std::make_shared<Constants>(constants)} {}

 private:
  friend struct detail::Access;

  struct {
    Placement placement;                                      ///< Where the actors live.
    std::shared_ptr<const detail::ConstantsOf<A>> constants;  ///< Null for the default ones.
  } id_;
};

namespace detail {

/// Keeps a GroupSetup parameter out of the deduction of A.
template <class A>
using SetupOf = std::type_identity_t<GroupSetup<A>>;

}  // namespace detail
}  // namespace ringlet
