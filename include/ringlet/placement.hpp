#pragma once

#include <cstdint>
#include <functional>
#include <ringlet/detail/wire/access.hpp>
#include <utility>

namespace ringlet {

/// A node's place among a system's, from 0 to `System::node_count()` less one.
using NodeIndex = std::uint32_t;

namespace detail {

struct PlacementRule {
  enum class Kind { blocks, hash, one, function };

  Kind kind = Kind::blocks;
  NodeIndex node = 0;
  std::function<NodeIndex(std::uint32_t)> choose{};
};

}  // namespace detail

/// Which of a system's nodes the actors of a group live on.
class Placement {
  using Kind = detail::PlacementRule::Kind;

 public:
  /// A stretch of neighbours on each node that is not drained, all of about one length.
  static Placement blocks() { return Placement{{Kind::blocks}}; }
  /// Scattered over the nodes that are not drained: singly, or in runs in a group of over 65,536.
  static Placement hash() { return Placement{{Kind::hash}}; }
  static Placement on(NodeIndex node) { return Placement{{Kind::one, node}}; }
  /// `choose(i)` is called for each actor, on the thread that spawns or moves them.
  static Placement by(std::function<NodeIndex(std::uint32_t index)> choose) {
    return Placement{{Kind::function, 0, std::move(choose)}};
  }

 private:
  friend struct detail::Access;
  explicit Placement(detail::PlacementRule rule) : id_(std::move(rule)) {}

  detail::PlacementRule id_;
};

}  // namespace ringlet
