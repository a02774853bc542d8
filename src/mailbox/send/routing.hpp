#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "mailbox/reply/replies.hpp"

namespace ringlet::detail {

/// What the host's senders must know of the nodes. It is fixed when the system starts.
struct Topology {
  u32 lanes;              ///< How many ordinary lanes the gateway reads.
  Shards shards;          ///< The gateway's shards.
  u32 most_parts;         ///< The most parts into which any node splits a broadcast.
  bool linked;            ///< There are several nodes, and they split broadcasts themselves.
  bool doorbells_polled;  ///< The gateway polls the lanes' doorbell replicas.
  bool remote;            ///< Some nodes are in other processes, and cannot store to a reply cell.
};

/// Decides where the host's broadcasts and spawns go, and how answers come back. Any thread may
/// call it.
class Routing {
 public:
  explicit Routing(Topology topology) : topology_(topology), spreads_(table_entries) {}

  const Topology& topology() const { return topology_; }

  AnswerPath answer_path(Header to) const {
    // Whoever asks for a flush may stop waiting, and that is no dead letter.
    if (to.group() == flush_group) return AnswerPath::relayed;
    if (to.deferred() || to.group() == host_group) return AnswerPath::promise;
    return topology_.remote ? AnswerPath::relayed : AnswerPath::cell;
  }

  /// How a group's actors lie on the gateway's shards, by which the host splits a broadcast.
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
    if (!topology_.linked) return pool.first;
    // Steps of the golden ratio cover the positions evenly, however they are placed.
    const u32 fraction = spawns_.fetch_add(1) * 0x9E3779B9U;
    return pool.at(fraction * pool.count >> 32);
  }

 private:
  const Topology topology_;
  std::vector<std::atomic<Spread>> spreads_;
  std::atomic<u32> spawns_ = first_ticket;
  std::array<std::atomic<u32>, table_entries / ids_per_pool> pool_broadcasts_{};
};

}  // namespace ringlet::detail
