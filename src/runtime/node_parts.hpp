#pragma once

#include "mailbox/common/bodies.hpp"
#include "mailbox/common/status.hpp"
#include "mailbox/receive/egress_rings.hpp"
#include "mailbox/send/lanes.hpp"
#include "runtime/leases.hpp"

namespace ringlet::detail {

/// What code needs in order to read or change the nodes' memory: the nodes, the leases that give
/// safe points, and the host's end of each kind of ring that it shares with them.
struct NodeParts {
  NodeSet& node_set;
  Leases& leases;
  Status& status;
  Lanes& lanes;
  EgressRings& egress_rings;
  Bodies& bodies;
  Routing& routing;

  /// The first node's backend.
  NodeBackend& backend() const { return node_set[0].backend(); }
};

}  // namespace ringlet::detail
