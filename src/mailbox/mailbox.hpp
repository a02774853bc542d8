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

/// The host's side of a node. Senders, futures and inboxes share it, so they may outlive the
/// System.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  /// `allocate` gives memory that the node can reach.
  Mailbox(const Options& options, const Allocator& allocate, u32 lane_count, Shards node_shards);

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

  /// The host's copy of the placement table, for splitting broadcasts.
  const Shards shards;
  std::vector<std::atomic<Spread>> spreads;
  /// Unique in the process, and never zero.
  const u64 serial;

  std::shared_ptr<Status> shared_status() { return {shared_from_this(), &status}; }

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
