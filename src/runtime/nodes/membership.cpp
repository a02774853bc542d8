#include "runtime/nodes/membership.hpp"

#include <fmt/format.h>

#include <numeric>
#include <ringlet/error.hpp>

namespace ringlet::detail {

Membership::Membership(u32 nodes) : nodes_{nodes, std::vector<u32>(nodes)} {
  std::iota(nodes_.open.begin(), nodes_.open.end(), 0);
}

// A new pool or keyed group gets blocks even if the rule asks for a hash: blocks give each node the
// same capacity, and a key's bucket is a hash already.
Distribution Membership::place_new(GroupForm form, const PlacementRule& rule, u32 positions) {
  const bool blocks = form.kind != GroupKind::spawned && rule.kind == PlacementRule::Kind::hash;
  return place(form, blocks ? PlacementRule{} : rule, positions, max_nodes);
}

// A used pool is hashed even if the rule asks for blocks: its living actors are near its start, and
// each node should get some of its free positions.
Distribution Membership::place_again(GroupForm form, const PlacementRule& rule, u32 positions,
                                     u32 end) {
  const bool hashed = form.kind == GroupKind::pool && rule.kind == PlacementRule::Kind::blocks;
  return place(form, hashed ? PlacementRule{PlacementRule::Kind::hash} : rule, positions, end);
}

Distribution Membership::place(GroupForm form, const PlacementRule& rule, u32 positions, u32 end) {
  if (form.kind != GroupKind::spawned && rule.kind == PlacementRule::Kind::function) {
    throw InvalidArgument{
        "Placement::by is for a Group: the actors of a pool or a keyed group have no fixed index"};
  }
  // A pool that grows uses each node's first slots, which must have low positions to stay the first
  // after a move.
  const bool interleaves =
      form.kind == GroupKind::pool && form.grows && rule.kind != PlacementRule::Kind::one;
  OpenNodes nodes = nodes_;
  std::erase_if(nodes.open, [&](u32 node) { return node >= end; });
  if (nodes.open.empty()) throw InvalidArgument{"all the nodes that it may go to are drained"};
  nodes.turn = turn_.fetch_add(positions < nodes.open.size() ? positions : 0);
  return Distribution::of(interleaves ? PlacementRule{PlacementRule::Kind::cyclic} : rule,
                          positions, nodes);
}

void Membership::check(u32 node) const {
  if (node < nodes_.total) return;
  throw InvalidArgument{fmt::format("there is no node {}: the system has {}", node, nodes_.total)};
}

OpenNodes Membership::without(u32 node) const {
  check(node);
  OpenNodes rest{nodes_.total, nodes_.open};
  std::erase(rest.open, node);
  if (!rest.open.empty()) return rest;
  throw InvalidArgument{fmt::format("node {} is the only one that is not drained", node)};
}

void Membership::reopen(u32 node) {
  check(node);
  const auto place = std::lower_bound(nodes_.open.begin(), nodes_.open.end(), node);
  if (place == nodes_.open.end() || *place != node) nodes_.open.insert(place, node);
}

}  // namespace ringlet::detail
