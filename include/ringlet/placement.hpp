/// @file
/// `Placement`, which chooses the nodes that actors live on.
#pragma once

#include <cstdint>
#include <functional>
#include <ringlet/detail/wire/access.hpp>
#include <utility>

namespace ringlet {

/// The number of one of a system's nodes, from 0 to `System::node_count() - 1`.
using NodeIndex = std::uint32_t;

namespace detail {

/// The contents of a Placement. `node` is for `Kind::one`, and `choose` for `Kind::function`.
struct PlacementRule {
  /// Only the runtime uses `cyclic`, which deals out a few thousand chunks in turn.
  enum class Kind { blocks, hash, one, function, cyclic };

  Kind kind = Kind::blocks;
  NodeIndex node = 0;
  std::function<NodeIndex(std::uint32_t)> choose{};
};

}  // namespace detail

/// A rule for which of a system's nodes the actors of a group live on.
///
/// `System::spawn`, `System::pool`, `System::keyed` and `System::move` take one. They throw
/// `InvalidArgument` if it names a node that is drained or does not exist. See
/// [Several nodes](docs/nodes.md).
///
/// @code
/// auto auditor = system.spawn<Counter>(1, ringlet::Placement::on(0));
/// auto striped = system.spawn<Counter>(
///     1000, ringlet::Placement::by([](std::uint32_t index) { return index % 2; }));
/// @endcode
class Placement {
  using Kind = detail::PlacementRule::Kind;

 public:
  /// Gives each node that is not drained one stretch of neighbouring actors, all of about the same
  /// length. This is the default.
  static Placement blocks() { return Placement{{Kind::blocks}}; }
  /// Scatters the actors over the nodes that are not drained: singly, or in runs if the group has
  /// over 65,536.
  static Placement hash() { return Placement{{Kind::hash}}; }

  /// Puts all the actors on one node.
  ///
  /// @param node The node.
  static Placement on(NodeIndex node) { return Placement{{Kind::one, node}}; }

  /// Lets a function choose each actor's node.
  ///
  /// It is only for a `Group`, of up to 2^28 actors, and not for a `Pool` or a `Keyed`.
  ///
  /// @param choose Returns the node for an actor's index in the group, or in the slice that is
  ///   being moved. It is called on the thread that spawns or moves the actors.
  static Placement by(std::function<NodeIndex(std::uint32_t index)> choose) {
    return Placement{{Kind::function, 0, std::move(choose)}};
  }

 private:
  friend struct detail::Access;
  explicit Placement(detail::PlacementRule rule) : id_(std::move(rule)) {}

  detail::PlacementRule id_;
};

}  // namespace ringlet
