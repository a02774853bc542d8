// The words in flight that only a host can read. Call these between leases, through Hosts.
#pragma once

#include "runtime/hosts/host.hpp"

namespace ringlet::detail {

/// The messages in one lane, without its signals.
struct LaneWords {
  u32 node;
  std::vector<Word> words;

  RINGLET_FIELDS(node, words);
};

/// Reads each sender's lanes up to their tails at one moment.
std::vector<LaneWords> words_in_lanes(Host& host);

/// For each egress ring of each of the host's nodes, the words so far of a message whose rest is
/// still in the node.
std::vector<std::vector<Word>> unfinished_egress(Host& host);

}  // namespace ringlet::detail
