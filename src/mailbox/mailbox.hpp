#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "mailbox/common/bodies.hpp"
#include "mailbox/common/names.hpp"
#include "mailbox/common/status.hpp"
#include "mailbox/losses/actor_log.hpp"
#include "mailbox/losses/dead_letter_log.hpp"
#include "mailbox/receive/egress_rings.hpp"
#include "mailbox/receive/ports.hpp"
#include "mailbox/receive/services.hpp"
#include "mailbox/reply/progress_thread.hpp"
#include "mailbox/reply/replies.hpp"
#include "mailbox/send/lanes.hpp"
#include "mailbox/send/relay.hpp"

namespace ringlet::detail {

/// What senders must know of the nodes.
struct Reach {
  u32 lanes;
  Shards shards;          ///< The gateway's.
  u32 most_parts;         ///< That any node splits a broadcast into.
  bool linked;            ///< There are several nodes, and they split broadcasts themselves.
  bool doorbell_pollers;  ///< The gateway may read doorbell replicas.
  bool simulated;
  bool remote;  ///< Some are in other processes, and cannot store to a reply cell.
};

/// The host's side of the nodes. Senders, futures and inboxes share it, so they may outlive the
/// System.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  /// `allocate` gives memory that the node can reach.
  Mailbox(const Options& options, const Allocator& allocate, Reach nodes);

  Status status;
  Lanes lanes;
  Bodies bodies;
  ReceiverNames receiver_names;
  ActorLog actor_log{status, receiver_names};
  CheckpointBarrier checkpoint_barrier;  ///< For feeds, spawns and stops.
  CheckpointBarrier job_barrier;         ///< For each callback, and each message of a service.
  Names names{checkpoint_barrier};
  Ports ports{receiver_names};
  DeadLetterLog dead_letters{status, receiver_names, ports};
  Relay relay;
  Replies replies;
  Services services;
  EgressRings egress_rings;
  ProgressThread progress_thread;

  const Reach reach;
  /// The host's copy of the placement table, for splitting broadcasts.
  std::vector<std::atomic<Spread>> spreads;
  std::atomic<u32> births = first_ticket;  ///< That the host has asked pools for.
  /// Unique in the process, and never zero.
  const u64 serial;

  std::shared_ptr<Status> shared_status() { return {shared_from_this(), &status}; }

  AnswerPath answer_path(Header to) const {
    // Whoever asks for a flush may stop waiting, and that is no dead letter.
    if (to.group() == flush_group) return AnswerPath::relayed;
    if (to.deferred() || to.group() == host_group) return AnswerPath::promise;
    return reach.remote ? AnswerPath::relayed : AnswerPath::cell;
  }

  /// For a broadcast that the host splits; see birth_order.hpp.
  BroadcastNumber number_broadcast(Header to) {
    if (!to.pooled()) return {};
    std::atomic<u32>& sent = pool_broadcasts_[to.group() / ids_per_pool];
    return BroadcastNumber::next(true, [&] { return first_ticket + sent++; });
  }

  /// The calling thread's lane, which it keeps until it ends.
  LaneFront& lane_of_this_thread();
  /// A lane that goes back with its last reference.
  std::shared_ptr<LaneFront> borrow_lane();
  /// The same for a dedicated block's lane, which no other sender may have.
  std::shared_ptr<LaneFront> borrow_dedicated_lane(u32 dedicated);

  /// Whether nothing is in flight anywhere, given a report of a node with nothing to do.
  bool idle_since(const LeaseReport& report);

 private:
  std::array<std::atomic<u32>, table_entries / ids_per_pool> pool_broadcasts_{};
};

}  // namespace ringlet::detail
