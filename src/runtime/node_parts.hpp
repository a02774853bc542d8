#pragma once

#include "runtime/leases.hpp"

namespace ringlet::detail {

/// What code needs in order to read or change the nodes' memory: the nodes, the leases that give
/// safe points, and the hosts that share rings with them.
struct NodeParts {
  NodeSet& node_set;
  Leases& leases;
  Status& status;  ///< That of this process's host.
  Hosts& hosts;

  /// The first node's backend.
  NodeBackend& backend() const { return node_set[0].backend(); }
  /// The host that has lanes to that node, or to its proxy.
  const Callee<Host>& host_of(u32 node) const {
    return hosts[node_set[node].has_host() ? node_set.rank_of_node()[node] : 0];
  }

  /// Allocates the rings for long packed messages, unless they exist. Call it under a Hold.
  void provide_bodies() const;
};

}  // namespace ringlet::detail
