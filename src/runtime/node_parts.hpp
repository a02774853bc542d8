#pragma once

#include "mailbox/common/bodies.hpp"
#include "mailbox/common/status.hpp"
#include "mailbox/receive/egress_rings.hpp"
#include "mailbox/send/lanes.hpp"
#include "runtime/launch_thread.hpp"

namespace ringlet::detail {

/// What code needs in order to read or change the nodes' memory: the nodes, the thread that gives
/// safe points, and the host's end of each kind of ring that it shares with them.
struct NodeParts {
  NodeSet& node_set;
  LaunchThread& launch_thread;
  Status& status;
  Lanes& lanes;
  EgressRings& egress_rings;
  Bodies& bodies;

  /// The gateway's backend.
  NodeBackend& backend() const { return node_set[gateway].backend(); }
};

}  // namespace ringlet::detail
