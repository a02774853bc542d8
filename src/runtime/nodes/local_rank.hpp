// This process's nodes, and the interface of the transport that links them to other processes.
#pragma once

#include <algorithm>
#include <bitset>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "mailbox/receive/egress_rings.hpp"
#include "runtime/nodes/launch_thread.hpp"
#include "runtime/nodes/rank.hpp"

namespace ringlet::detail {

class PartCopy;

/// One end of a channel whose other end is in another process. The ring is in host memory.
struct RemoteChannel {
  RingBuffer ring;
  u32 from;
  u32 to;
  u32 channel;
};

/// One rank's end of a copy between the memories of nodes on two ranks.
struct MemoryTransfer {
  std::byte* data;
  std::size_t bytes;
  u32 place;
  u32 other_rank;
  u32 number;  ///< The same at both ends, and different for copies that are under way at once.
  bool sends;
};

/// Copies each ring that leaves this rank into the matching ring in the receiver's process.
class Transport {
 public:
  /// Once the destructor has returned, the transport touches no ring.
  virtual ~Transport() = default;

  /// `wake(node)` makes one of this rank's nodes run a lease. The transport calls it after it has
  /// written to a channel of that node, and after it has released a body that the node sent.
  virtual void connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels,
                       std::function<void(u32)> wake) = 0;
  /// Sets the ring for the bodies that arrive. The bodies that leave lie in the same allocation.
  virtual void open_bodies(BodyRing inbound) = 0;
  /// Drops everything in flight, and touches no ring while `reset` runs. Returns what
  /// `Rank::reset_links` does.
  virtual std::vector<u32> restart(const std::function<void()>& reset) = 0;
  /// Returns once this end of the copy is done.
  virtual void transfer(LocalBackend& node, const MemoryTransfer& transfer) = 0;
};

/// This process's own nodes, with the rings between them.
class LocalRank final : public Rank, private LaunchListener {
 public:
  LocalRank(std::vector<std::unique_ptr<LocalBackend>> backends, bool peer_access);
  ~LocalRank() override;

  /// In a simulation, call this before `start_leases`.
  void set_simulator(Simulator* simulator) { simulator_ = simulator; }

  /// If there are other ranks, call this before `connect_links`.
  void set_transport(std::unique_ptr<Transport> transport) { transport_ = std::move(transport); }

  /// If this process has a host, call this before `connect_links`.
  void set_egress_rings(const EgressRings& egress_rings) { egress_rings_ = &egress_rings; }

  Callee<LocalRank> callee() override { return Callee{*this}; }
  u32 size() const override { return static_cast<u32>(backends_.size()); }
  LocalBackend& node(u32 place) override { return *backends_.at(place); }

  std::vector<NodeLinks> connect_links(const LinkPlan& plan) override;
  std::vector<BodyRing> open_bodies(u32 units) override;
  std::vector<u32> reset_links() override;
  void start_leases(std::span<const Node> nodes, LeaseTerms terms,
                    LaunchListener& listener) override;
  void end_leases() override;
  u64 order(u32 place, const LaunchOrder& order) override { return threads_[place].order(order); }
  void revise(u32 place, const Node& node) override { threads_[place].revise(node); }
  void act(u32 place, LeaseAction action) { threads_[place].act(action); }
  const LaunchThread& launch_thread(u32 place) const { return threads_[place]; }

  /// Allocates memory near that node, which the host and all these nodes can load and store. The
  /// memory may outlive the rank.
  Allocator host_allocator(u32 place) const;
  Memory allocate_common(u32 place, std::size_t bytes, std::string_view purpose) override;
  /// Copies from one of these nodes to another.
  void copy(u32 to_place, std::byte* to, u32 from_place, const std::byte* from, std::size_t bytes);
  void transfer(MemoryTransfer transfer) { transport_->transfer(node(transfer.place), transfer); }
  /// Throws InvalidArgument unless all these nodes can use the memory.
  void check_common(std::span<const std::byte> memory);

  /// Whether the nodes at those places can use each other's memory.
  bool are_peers(u32 a, u32 b) const { return peers_[a * size() + b]; }
  bool all_are_peers() const {
    return std::find(peers_.begin(), peers_.end(), false) == peers_.end();
  }
  /// The device ordinal of the first GPU node, if there is one.
  std::optional<int> first_gpu() const { return first_gpu_; }

  /// The pinned rings of bodies, end to end: the host's, each node's, and then the transport's.
  const Memory& bodies() const { return bodies_; }
  const LeaseControl& control(u32 place) const { return shared().controls[place]; }
  /// Fallback launches write their reports here, where nobody reads them.
  LeaseReport& unread_report() const { return shared().unread; }

  /// This rank's part of the checkpoint that is being written, or null.
  std::shared_ptr<PartCopy>& checkpoint_part() { return checkpoint_part_; }

 private:
  struct Shared {
    alignas(128) LeaseControl controls[max_local_nodes];
    alignas(128) LeaseReport unread;
    /// Each node has two, since two leases may be queued.
    LeaseReport reports[max_local_nodes][2];
  };

  /// The rings of one link, end to end.
  struct LinkMemory {
    Memory memory;
    NodeBackend* device;  ///< The node that owns the memory, or null for host memory.
  };

  // The launch threads' calls pass through here, so that parked nodes know when others run.
  void receive(const NodeNews& news) override;
  void list_lanes(u32 place, Lease& lease) override { listener_->list_lanes(place, lease); }
  bool lanes_are_empty(u32 place, const LeaseReport& report) override {
    return listener_->lanes_are_empty(place, report);
  }
  bool try_park(u32 place, const LeaseReport& report) override {
    return listener_->try_park(place, report);
  }

  Shared& shared() const { return *as<Shared>(shared_); }
  RingBuffer ring_in(const Memory& link, u32 channel) const;
  void empty_rings();

  std::vector<std::unique_ptr<LocalBackend>> backends_;
  std::vector<bool> peers_;  ///< For each pair of nodes, whether each can use the other's memory.
  std::optional<int> first_gpu_;
  Allocator allocate_host_;
  Memory shared_;

  std::vector<NodeLinks> node_links_;
  std::vector<LinkMemory> links_;
  /// An image of a link with empty rings. It is kept so that a move cannot run out of memory
  /// half-way.
  Memory empty_link_;
  std::vector<Memory> tables_;
  Memory bodies_;
  const EgressRings* egress_rings_ = nullptr;
  std::shared_ptr<PartCopy> checkpoint_part_;

  Simulator* simulator_ = nullptr;
  LaunchListener* listener_ = nullptr;
  std::mutex running_mutex_;
  std::bitset<max_local_nodes> running_;
  std::deque<LaunchThread> threads_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace ringlet::detail
