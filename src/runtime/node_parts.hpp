#pragma once

#include "runtime/launch_thread.hpp"

namespace ringlet::detail {

/// The parts of a running system, for those who keep things in its nodes.
struct NodeParts {
  NodeSet& node_set;
  Mailbox& mailbox;
  LaunchThread& launch_thread;

  /// The gateway's.
  NodeBackend& backend() const { return node_set[gateway].backend(); }
};

}  // namespace ringlet::detail
