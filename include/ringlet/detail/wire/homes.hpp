// Which node each actor lives on. Every node has the same table, which changes only between leases.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

inline constexpr u32 max_nodes = 1024;
/// The most nodes that one process may have.
inline constexpr u32 max_local_nodes = 32;

/// The nodes of one process. The host has a lane to each of them, and each has egress rings.
struct LocalNodes {
  u32 first = 0;
  u32 count = 1;

  constexpr bool has(u32 node) const { return node - first < count; }
  /// Returns the place, among these nodes, of that node's *proxy*: the one that carries the
  /// messages between it and this process's host. Each of these nodes is its own proxy.
  constexpr u32 proxy_of(u32 node) const { return has(node) ? node - first : node % count; }
};

/// Where an actor lives: its node, and its slot in that node's arrays for the group. A node has
/// slots only for the positions that it holds.
struct alignas(8) Home {
  u32 node;
  u32 slot;
};

/// A range of positions or indices, from `first` up to but not including `end`.
struct alignas(8) Span {
  u32 first;
  u32 end;

  constexpr bool empty() const { return first >= end; }
};

/// The homes of one group's actors. A Homes of all zeros puts every actor on node 0.
struct alignas(32) Homes {
  const Home* chunks;  ///< One for each 2^`shift` positions. Null if all are on the node `only`.
  const Span* spans;   ///< For each node, the smallest span that covers its positions.
  u32 first;
  u32 position_mask;
  u32 count;
  u16 only;
  u8 shift;
  bool is_held = false;  ///< Whether new messages for the group go to the held queue.

  RINGLET_DETAIL_INLINE u32 position_of(u32 index) const { return (index - first) & position_mask; }

  RINGLET_DETAIL_INLINE Home of(u32 index) const {
    const u32 position = position_of(index);
    if (chunks == nullptr || position >= count) return {only, position};
    const Home chunk = read_table(chunks[position >> shift]);
    return {chunk.node, chunk.slot + (position & ((1U << shift) - 1))};
  }

  /// Narrows a range of indices to the part that may be on that node. The result may still cover
  /// actors that live elsewhere.
  RINGLET_DETAIL_INLINE Span narrowed(Span indices, u32 node) const {
    const u32 from = position_of(indices.first);
    if (chunks == nullptr || from >= count) return node == only ? indices : Span{};
    const u32 to = from + (indices.end - indices.first);
    const Span held = spans[node];
    const Span both{from > held.first ? from : held.first, to < held.end ? to : held.end};
    if (both.empty()) return {};
    return {indices.first + (both.first - from), indices.first + (both.end - from)};
  }
};

}  // namespace ringlet::detail
