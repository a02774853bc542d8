#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "mailbox/bodies.hpp"
#include "mailbox/courier.hpp"
#include "mailbox/journal.hpp"
#include "mailbox/lanes.hpp"
#include "mailbox/names.hpp"
#include "mailbox/outlets.hpp"
#include "mailbox/ports.hpp"
#include "mailbox/relay.hpp"
#include "mailbox/replies.hpp"
#include "mailbox/services.hpp"
#include "mailbox/status.hpp"

namespace ringlet::detail {

/// What senders must know of the nodes.
struct Reach {
  u32 lanes;
  Shards shards;   ///< The gateway's.
  u32 most_parts;  ///< That any node splits a broadcast into.
  bool linked;     ///< There are several nodes, and they split broadcasts themselves.
  bool scouts;     ///< The gateway may read mirrors.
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
  Journal journal;
  Relay relay;
  Replies replies;
  Turnstile turnstile;
  Names names{turnstile};
  Ports ports;
  Services services;
  Outlets outlets;
  Courier courier;

  const Reach reach;
  /// The host's copy of the placement table, for splitting broadcasts.
  std::vector<std::atomic<Spread>> spreads;
  std::atomic<u32> births = first_ticket;  ///< That the host has asked pools for.
  /// Unique in the process, and never zero.
  const u64 serial;

  std::shared_ptr<Status> shared_status() { return {shared_from_this(), &status}; }

  AnswerPath answer_path(Header to) const {
    if (to.deferred() || to.group() == host_group) return AnswerPath::promise;
    return reach.remote ? AnswerPath::relayed : AnswerPath::cell;
  }

  /// The calling thread's lane, which it keeps until it ends.
  LaneFront& lane_of_this_thread();
  /// A lane that goes back with its last reference.
  std::shared_ptr<LaneFront> borrow_lane();
  /// The same for a seat's lane, which no other sender may have.
  std::shared_ptr<LaneFront> borrow_seat_lane(u32 seat);

  /// Whether nothing is in flight anywhere, given a report of a node with nothing to do.
  bool idle_since(const LeaseReport& report);
};

}  // namespace ringlet::detail
