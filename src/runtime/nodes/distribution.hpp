// The host's record of which node each of a group's actors lives on.
#pragma once

#include <algorithm>
#include <optional>
#include <ringlet/detail/wire/homes.hpp>
#include <ringlet/packed.hpp>
#include <ringlet/placement.hpp>
#include <span>
#include <vector>

namespace ringlet::detail {

/// The nodes that may be given actors.
struct OpenNodes {
  u32 total;
  std::vector<u32> open;
  u32 turn = 0;  ///< The index in `open` at which a group with fewer actors than nodes starts.
};

/// The node of each chunk of 2^`shift` positions of a group. Checkpoints hold it.
struct PlacementList {
  u32 shift = 0;
  std::vector<u16> nodes;

  RINGLET_FIELDS(shift, nodes);
};

/// Maps each of a group's positions to a node, and to a slot on that node. It has one entry for
/// each chunk of 2^`shift()` positions, and the chunks are as long as the placement allows.
class Distribution {
 public:
  static constexpr std::size_t most_chunks = std::size_t{1} << 28;

  /// Puts every position on `node`.
  static Distribution on(u32 node, u32 positions, u32 nodes);
  /// Applies a placement rule. Throws InvalidArgument if it names a node that is not open.
  static Distribution of(const PlacementRule& rule, u32 positions, const OpenNodes& nodes);
  /// Follows the list. Throws InvalidArgument if one of its nodes is not open.
  static Distribution listed(const PlacementList& list, u32 positions, const OpenNodes& nodes);
  PlacementList list() const;

  /// Returns a copy in which `part` places the positions from `first` on.
  Distribution with(u32 first, const Distribution& part) const;
  /// Returns a copy in which the open nodes share the positions that `node` had.
  Distribution without(u32 node, const OpenNodes& nodes) const;

  u32 shift() const { return shift_; }
  u32 positions() const { return positions_; }
  /// The node that has every position, if there is one.
  std::optional<u32> only() const {
    return chunks_.size() == 1 ? std::optional{chunks_.front().node} : std::nullopt;
  }
  u32 node_of(u32 position) const { return chunks_[u64{position} >> shift_].node; }
  u32 slots(u32 node) const { return slots_[node]; }
  std::span<const Home> chunks() const { return chunks_; }
  std::span<const Span> spans() const { return spans_; }
  bool operator==(const Distribution& other) const;

  /// Returns the Homes of the group that starts at `first`. They point into this object.
  Homes homes(Header first, u32 position_mask) const;
  /// Returns the chunks with each slot equal to its position, as a keyed group needs.
  std::vector<Home> unpacked_chunks() const;

  /// Returns the first position of each of that node's chunks, in the order of their slots.
  std::vector<u32> chunk_positions(u32 node) const;
  u32 position_at(Home home) const;

  /// Calls `visit(home, position, count)` for each chunk, in order.
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    for (u64 i = 0; i < chunks_.size(); ++i) {
      const u64 first = i << shift_;
      visit(chunks_[i], static_cast<u32>(first),
            static_cast<u32>(std::min(u64{1} << shift_, positions_ - first)));
    }
  }

 private:
  /// Calls `node_at(position)` for the first position of each chunk of 2^`shift`, in order.
  Distribution(u32 positions, u32 nodes, u32 shift, const std::function<u32(u32)>& node_at);

  u32 positions_;
  u32 shift_;
  std::vector<Home> chunks_;
  std::vector<u32> slots_;
  std::vector<Span> spans_;
};

}  // namespace ringlet::detail
