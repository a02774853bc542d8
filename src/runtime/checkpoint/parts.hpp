// The part of a checkpoint that each rank writes by itself: its nodes' shares of the groups, and
// its buffers. A system of one node has no parts.
//
// 1. At the cut, each rank takes snapshots, within its nodes' memory if there is room.
// 2. Once the actors run again, each turns those into sections, and says how long they are.
// 3. Rank 0 opens the temporary file, and all ranks write their ranges of it at once. A rank that
//    cannot open the file sends its part to rank 0, a few megabytes at a time.
//
// Rank 0 renames the file only after every rank has synced its part.
#pragma once

#include "runtime/buffers.hpp"
#include "runtime/checkpoint/share_copy.hpp"
#include "support/files.hpp"

namespace ringlet::detail {

/// What a rank is to copy. Its sections will be in this order.
struct PartPlan {
  struct Share {
    u32 group;  ///< An index into `groups`.
    u32 place;
    ShareLocation location;
  };

  struct Buffer {
    u32 number;  ///< An index into `Image::buffers`.
    u32 place;
    Buffers::Entry entry;
  };

  std::vector<GroupOutline> groups;
  std::vector<ContainerLayout> layouts;  ///< One for each group.
  std::vector<Share> shares;
  std::vector<Buffer> buffers;
  std::vector<MonitorTable> monitors;  ///< For each of the rank's nodes.
  u64 cut = 0;

  RINGLET_FIELDS(groups, layouts, shares, buffers, monitors, cut);
};

/// Rank 0's handle to all the parts of one checkpoint. The ranks free them when it is destroyed.
class Parts {
 public:
  explicit Parts(NodeSet& node_set);
  ~Parts();
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  /// Call these two for each of the image's groups and buffers, in their order.
  void add_group(const GroupOutline& group, const Groups::Record& record);
  void add_buffer(const Buffers::Entry& entry);
  /// Takes the snapshots. Call it under a Hold.
  void copy(u64 cut);

  /// Has the sections made, and names them in the image.
  void lay_out(Image& image);
  /// The offset in the file past the last part.
  u64 end() const { return starts_.back(); }
  /// The file must have its header, and then has everything up to `end()`.
  void write(Replacement& file) const;

 private:
  NodeSet& node_set_;
  std::vector<PartPlan> plans_;  ///< By rank, as are the next two.
  std::vector<u64> starts_;      ///< It has one more element, for the end.
  std::vector<u64> sizes_;
  std::vector<GroupOutline> groups_;
  std::vector<ContainerLayout> layouts_;
  u32 buffers_ = 0;
};

}  // namespace ringlet::detail
