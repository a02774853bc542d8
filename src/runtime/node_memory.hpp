#pragma once

#include <ringlet/node.cuh>
#include <vector>

#include "backend/backend.hpp"
#include "mailbox/bodies.hpp"
#include "mailbox/outlets.hpp"
#include "runtime/holdings.hpp"

namespace ringlet::detail {

/// Owns what a Node points to, set up as an empty node.
class NodeMemory {
 public:
  /// It keeps references to `backend` and `options`.
  NodeMemory(NodeBackend& backend, const Options& options, const Outlets& outlets);

  const Node& node() const { return node_; }
  LeaseControl& control() const { return shared_->control; }
  /// Two leases may be queued, so there are two reports.
  LeaseReport& report_of(u32 lease_number) const { return shared_->reports[lease_number % 2]; }
  /// For stand-ins.
  LeaseReport& unread_report() const { return shared_->reports[2]; }

  // Only between leases.

  /// For `ids` ids from `first_id` on.
  void set_group(u32 first_id, u32 ids, const GroupEntry& entry, GroupDetails* details);
  void set_buffer(u32 place, const BufferEntry& entry);
  void set_seat(u32 number, Seat seat);
  void set_dead_letter_receiver(Header to) { revised().dead_letter_receiver = to; }
  /// For a reload. Stand-ins that were given the old code no longer run.
  void prepare_for_code(u32 largest_message);

  // Each of these allocates on its first call, which must be between leases too.
  void provide_timers();
  void provide_monitors();
  void provide_bodies(Bodies& bodies);

 private:
  struct Shared {
    alignas(128) LeaseControl control;
    alignas(128) LeaseReport reports[3];
  };

  Node& revised() {
    ++node_.revision;
    return node_;
  }

  void build_queues(const Options& options, const NodeShape& shape);
  void build_clerks(const NodeShape& shape);

  NodeBackend& backend_;
  const Options& options_;
  Holdings owned_;
  Memory shared_memory_;
  Node node_{};
  GroupEntry* groups_ = nullptr;
  GroupDetails** details_ = nullptr;
  BufferEntry* buffers_ = nullptr;
  Shared* shared_ = nullptr;
};

}  // namespace ringlet::detail
