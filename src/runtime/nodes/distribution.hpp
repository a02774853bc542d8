#pragma once

#include <algorithm>
#include <optional>
#include <ringlet/detail/wire/homes.hpp>
#include <ringlet/placement.hpp>
#include <span>
#include <vector>

namespace ringlet::detail {

/// The nodes that may be given actors.
struct OpenNodes {
  u32 total;
  std::vector<u32> open;
  u32 turn = 0;  ///< Among those, where a group that is too small for them all starts.
};

/// The node of each of a group's positions, and its slot there. It is kept for chunks of 2^n
/// positions, as long as can be.
class Distribution {
 public:
  static constexpr std::size_t most_chunks = std::size_t{1} << 28;

  static Distribution on(u32 node, u32 positions, u32 nodes);
  /// Throws InvalidArgument for a node that is not open.
  static Distribution of(const PlacementRule& rule, u32 positions, const OpenNodes& nodes);
  /// With those nodes for its chunks. Throws the same.
  static Distribution listed(u32 shift, const std::vector<u16>& chunks, u32 positions,
                             const OpenNodes& nodes);

  /// The same, but that `part` holds from the position `first` on.
  Distribution with(u32 first, const Distribution& part) const;
  /// The same, but that the open nodes share what that node had.
  Distribution without(u32 node, const OpenNodes& nodes) const;

  u32 shift() const { return shift_; }
  u32 positions() const { return positions_; }
  /// The node that has them all, if there is one.
  std::optional<u32> only() const {
    return chunks_.size() == 1 ? std::optional{chunks_.front().node} : std::nullopt;
  }
  u32 node_of(u32 position) const { return chunks_[u64{position} >> shift_].node; }
  u32 slots(u32 node) const { return slots_[node]; }
  std::span<const Home> chunks() const { return chunks_; }
  std::span<const Span> spans() const { return spans_; }
  bool operator==(const Distribution& other) const;

  /// The table for a group with that first address, pointing into this.
  Homes homes(Header first, u32 position_mask) const;
  /// The chunks, with each position as its own slot.
  std::vector<Home> unpacked_chunks() const;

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
  /// `node_at(position)` is asked for the first of each 2^`shift`.
  Distribution(u32 positions, u32 nodes, u32 shift, const std::function<u32(u32)>& node_at);

  u32 positions_;
  u32 shift_;
  std::vector<Home> chunks_;
  std::vector<u32> slots_;
  std::vector<Span> spans_;
};

}  // namespace ringlet::detail
