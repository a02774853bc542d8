// This process's nodes, and the interface of the transport that links them to other processes.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>

#include "runtime/nodes/rank.hpp"

namespace ringlet::detail {

/// One end of a channel whose other end is in another process. The ring is in host memory.
struct RemoteChannel {
  RingBuffer ring;
  u32 from;
  u32 to;
  u32 channel;
};

/// Copies each ring that leaves this rank into the matching ring in the receiver's process.
class Transport {
 public:
  /// Once the destructor has returned, the transport touches no ring.
  virtual ~Transport() = default;

  virtual void connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels) = 0;
  /// Sets the ring for the bodies that arrive. The bodies that leave lie in the same allocation.
  virtual void open_bodies(BodyRing inbound) = 0;
  /// Drops everything in flight, and touches no ring while `reset` runs. Returns what
  /// `Rank::reset_links` does.
  virtual std::vector<u32> restart(const std::function<void()>& reset) = 0;
};

/// This process's own nodes, with the rings between them.
class LocalRank final : public Rank {
 public:
  LocalRank(std::vector<std::unique_ptr<LocalBackend>> backends, bool peer_access);

  /// If there are other ranks, call this before `connect_links`.
  void set_transport(std::unique_ptr<Transport> transport) { transport_ = std::move(transport); }

  u32 size() const override { return static_cast<u32>(backends_.size()); }
  LocalBackend& node(u32 place) override { return *backends_.at(place); }

  std::vector<NodeLinks> connect_links(const LinkPlan& plan) override;
  std::vector<BodyRing> open_bodies(u32 units) override;
  std::vector<u32> reset_links() override;
  void launch(std::span<const Node> nodes, const Lease& lease) override;
  LeaseReport await(u32 lease_number) override;
  void settle() noexcept override;
  void cut_short(u32 lease_number, bool at_once) override;

  /// Allocates memory that the host and all these nodes can load and store. The memory may outlive
  /// the rank.
  const Allocator& host_allocator() const { return allocate_host_; }
  /// Allocates memory that all these nodes can use, and that the first node's backend can copy.
  Memory allocate_common(std::size_t bytes, std::string_view purpose);
  /// Throws InvalidArgument unless all these nodes can use the memory.
  void check_common(std::span<const std::byte> memory);

  bool all_are_peers() const {
    return std::find(peers_.begin(), peers_.end(), false) == peers_.end();
  }
  /// The device ordinal of the first GPU node, if there is one.
  std::optional<int> first_gpu() const { return first_gpu_; }

  /// The pinned rings of bodies, end to end: the host's, each node's, and then the transport's.
  const Memory& bodies() const { return bodies_; }
  const LeaseControl& control() const { return shared().control; }
  /// Fallback launches write their reports here, where nobody reads them.
  LeaseReport& unread_report() const { return shared().unread; }

 private:
  struct Shared {
    alignas(128) LeaseControl control;
    alignas(128) LeaseReport unread;
    /// Each node has two, since two leases may be queued.
    LeaseReport reports[max_local_nodes][2];
  };

  /// The rings of one link, end to end.
  struct LinkMemory {
    Memory memory;
    NodeBackend* device;  ///< The node that owns the memory, or null for host memory.
  };

  struct Progress {
    u32 launched = first_ticket;
    u32 awaited = first_ticket;
  };

  Shared& shared() const { return *as<Shared>(shared_); }
  bool are_peers(u32 a, u32 b) const { return peers_[a * size() + b]; }
  RingBuffer ring_in(const Memory& link, u32 channel) const;
  void empty_rings();

  std::vector<std::unique_ptr<LocalBackend>> backends_;
  std::vector<bool> peers_;  ///< For each pair of nodes, whether each can use the other's memory.
  std::optional<int> first_gpu_;
  Allocator allocate_host_;
  Memory shared_;
  std::mutex control_mutex_;
  std::vector<Progress> progress_;

  std::vector<NodeLinks> node_links_;
  std::vector<LinkMemory> links_;
  /// An image of a link with empty rings. It is kept so that a move cannot run out of memory
  /// half-way.
  Memory empty_link_;
  std::vector<Memory> tables_;
  Memory bodies_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace ringlet::detail
