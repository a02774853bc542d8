// Which node each of the host's messages goes to, and how its answer comes back.
//
// If the system has several nodes, the host keeps a GroupRoute for each group. A message goes into
// the lane to its receiver's node, or to that node's proxy if it is in another process. So each
// sender has one path to each receiver, until a move changes the route. A move therefore first
// marks the route as moving, which makes senders wait, and then has the lanes emptied; see
// moves/mover.hpp.
//
// Senders read the routes in a `LaneSet::Writing`, and they change only under a `Lanes::Exclusion`.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <shared_mutex>
#include <vector>

#include "mailbox/common/topology.hpp"
#include "mailbox/reply/replies.hpp"

namespace ringlet::detail {

/// Returns the `n`th of a sequence that covers a pool's positions evenly, however they are placed.
/// Its steps are the golden ratio.
constexpr Header spread_position(GroupId pool, u32 n) {
  const u32 fraction = n * 0x9E3779B9U;
  return pool.at(u64{fraction} * pool.count >> 32);
}

/// Where a group's actors live.
struct GroupRoute {
  Homes homes;                             ///< For the host to read.
  Homes on_first_node;                     ///< The same table in the first node's memory.
  Memory device_table;                     ///< What `on_first_node` points to.
  std::shared_ptr<const void> host_table;  ///< What `homes` points to.
  bool is_moving = false;
};

/// Some of the process's nodes, by their places.
using Places = std::bitset<max_local_nodes>;

/// Any thread may call it.
class Routing {
 public:
  /// Stands for a place while the receiver's group is being moved.
  static constexpr u32 moving = ~0U;

  explicit Routing(Topology topology);

  const Topology& topology() const { return topology_; }

  AnswerPath answer_path(Header to) const {
    // Whoever asks for a flush may stop waiting, and that is no dead letter.
    if (to.group() == flush_group) return AnswerPath::relayed;
    if (to.deferred() || to.group() == host_group) return AnswerPath::promise;
    return topology_.has_remote_nodes() ? AnswerPath::relayed : AnswerPath::cell;
  }

  /// Whether the system has several nodes, so that groups may move.
  bool has_routes() const { return topology_.is_linked(); }

  // Call these in a `LaneSet::Writing`.

  /// Gives null for a group that does not exist, and if there are no routes.
  const std::shared_ptr<GroupRoute>& route_of(Header to) const {
    return routes_[has_routes() ? to.group() : 0];
  }

  /// Gives the place of the node that takes the messages for that actor, or `moving`.
  u32 place_for(Header to) const {
    const GroupRoute* route = route_of(to).get();
    if (route == nullptr) return to.group() == system_actor_group ? place_for_system_actor(to) : 0;
    return route->is_moving ? moving : topology_.local.proxy_of(route->homes.of(to.index()).node);
  }

  /// Gives the nodes that take the messages for any of those actors. It gives none while they are
  /// being moved.
  Places places_for(GroupId actors) const;

  /// Sets the route of `ids` group ids from `first_id` on. Call it under a `Lanes::Exclusion`.
  void set_route(u32 first_id, u32 ids, const std::shared_ptr<GroupRoute>& route);

  /// A move holds this exclusively while routes are marked as moving. A send that must know its
  /// route before it writes, and so for longer than a Writing, holds it shared. So does a flush,
  /// which would not see the messages that a move holds.
  std::shared_timed_mutex& moves() { return moves_; }
  void set_moving(bool is_moving) { is_moving_ = is_moving; }
  bool is_moving() const { return is_moving_; }

  /// How a group's actors lie on the first node's shards, by which the host splits a broadcast.
  Spread spread_of(u32 group) const { return spreads_[group]; }
  void set_spread(u32 group, Spread spread) { spreads_[group] = spread; }

  /// Numbers a broadcast that the host splits, if it is for a pool; see spawn_order.hpp.
  BroadcastNumber number_broadcast(Header to) {
    if (!to.pooled()) return {};
    std::atomic<u32>& sent = pool_broadcasts_[to.group() / ids_per_pool];
    return BroadcastNumber::next(true, [&] { return first_ticket + sent++; });
  }

  /// Chooses the position whose node is to make a pool's next actor.
  Header spawn_position(GroupId pool) {
    return topology_.is_linked() ? spread_position(pool, spawns_.fetch_add(1)) : pool.first;
  }

 private:
  u32 place_for_system_actor(Header to) const {
    return topology_.local.proxy_of(to.index() / system_actors_per_node);
  }

  const Topology topology_;
  std::vector<std::shared_ptr<GroupRoute>> routes_;  ///< By group id.
  std::vector<std::atomic<Spread>> spreads_;
  std::shared_timed_mutex moves_;
  std::atomic<bool> is_moving_ = false;
  std::atomic<u32> spawns_ = first_ticket;
  std::array<std::atomic<u32>, table_entries / ids_per_pool> pool_broadcasts_{};
};

}  // namespace ringlet::detail
