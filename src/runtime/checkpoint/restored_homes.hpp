// Where a restore puts each group and each buffer.
//
// Actors can use only the buffers of their own rank, unless those are replicated. So whatever was
// on one rank with such a buffer stays on one rank. Within that rule, in order of preference:
// 1. Everything goes to the node that it was on.
// 2. The groups are placed anew, on rank 0 alone if there are such buffers.
// 3. If several ranks had such buffers, the new ranks take the old ones in turn.
#pragma once

#include "runtime/checkpoint/image.hpp"
#include "runtime/nodes/membership.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

class RestoredHomes {
 public:
  RestoredHomes(const Image& image, const NodeSet& node_set, Membership& membership);

  Distribution place(const StoredGroup& group) const;
  u32 node_of(const StoredBuffer& buffer) const {
    return new_nodes_.empty() ? 0 : new_nodes_[buffer.section.node];
  }

 private:
  Membership& membership_;
  std::vector<u32> new_nodes_;  ///< For each stored node. Empty if the groups are placed anew.
  u32 end_ = max_nodes;         ///< They then go to the nodes below this.
};

}  // namespace ringlet::detail
