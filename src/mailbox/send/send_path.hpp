#pragma once

#include "mailbox/common/bodies.hpp"
#include "mailbox/registry/ports.hpp"
#include "mailbox/send/lanes.hpp"
#include "mailbox/send/routing.hpp"

namespace ringlet::detail {

/// Everything that a send from the host may need. The public calls start from a LaneSet, which
/// leads here. Every ask reads the first cache line, which the alignment keeps apart from other
/// parts.
struct alignas(64) SendPath {
  SendPath(Status& shared, Ports& open_ports, Replies& reply_cells, const Topology& topology)
      : status(shared),
        ports(open_ports),
        replies(reply_cells),
        routing(topology),
        lanes(*this, shared, topology) {}

  Status& status;
  Ports& ports;      ///< A message for an inbox or a service goes straight there.
  Replies& replies;  ///< An ask takes its reply cells from here.
  Routing routing;
  Bodies bodies;
  Lanes lanes;
};

}  // namespace ringlet::detail
