#include "mailbox/send/routing.hpp"

namespace ringlet::detail {

Routing::Routing(Topology topology)
    : topology_(std::move(topology)),
      routes_(has_routes() ? table_entries : 1),
      spreads_(table_entries) {}

Places Routing::places_for(GroupId actors) const {
  const LocalNodes local = topology_.local;
  const GroupRoute* route = route_of(actors.first).get();
  // The nodes remember where a stopped group was, and count its dead letters there.
  if (route == nullptr) return (u64{1} << local.count) - 1;
  if (route->is_moving) return {};
  Places places;
  for (u32 node = 0; node < topology_.node_count; ++node) {
    if (!route->homes.narrowed({actors.first.index(), actors.end()}, node).empty())
      places.set(local.proxy_of(node));
  }
  return places.any() ? places : Places{1};
}

void Routing::set_route(u32 first_id, u32 ids, const std::shared_ptr<GroupRoute>& route) {
  if (has_routes()) std::fill_n(&routes_[first_id], ids, route);
}

}  // namespace ringlet::detail
