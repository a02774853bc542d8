// Measuring how much waits in a node's queues, and for which groups, without stopping the node.
#pragma once

#include <map>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// The backlog of one node's actor queues, in slots.
struct QueuedMessages {
  struct Part {
    double slots = 0;
    double overflow = 0;  ///< Scaled so that all add up to the node's, which may exceed `slots`.
  };

  u64 slots = 0;
  u64 deepest = 0;
  u64 overflow = 0;  ///< See `NodeMetrics::overflow_slots`.
  /// An estimate of each group's share, by the `first_id_of` its addresses. Slots that could not be
  /// read are left out.
  std::map<u32, Part> by_group;
};

/// The node may be running.
QueuedMessages read_backlog(WordSource& source, const Node& node);

}  // namespace ringlet::detail
