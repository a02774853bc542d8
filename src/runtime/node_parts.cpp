#include "runtime/node_parts.hpp"

namespace ringlet::detail {

void NodeParts::provide_bodies() const {
  if (hosts.own().mailbox().send.bodies.to_node().capacity != 0) return;
  const auto units = static_cast<u32>(status.options.body_bytes / sizeof(BodyHeader));
  std::vector<BodyRing> outbound;
  for (Rank* rank : node_set.ranks())
    std::ranges::copy(rank->open_bodies(units), std::back_inserter(outbound));
  leases.for_each_node([&](u32 node) { node_set[node].provide_bodies(outbound[node]); });
  // This host comes last, since its ring says that all is done.
  for (u32 rank = hosts.size(); rank-- != 0;) hosts[rank].call<&Host::open_bodies>();
}

}  // namespace ringlet::detail
