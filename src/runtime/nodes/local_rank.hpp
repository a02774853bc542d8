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

/// Copies each ring that leaves a rank into its twin in the receiver's process.
class Transport {
 public:
  /// It no longer touches any ring once this has returned.
  virtual ~Transport() = default;

  virtual void connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels) = 0;
  /// The ring for bodies that arrive. Those that leave lie in the same memory.
  virtual void open_bodies(BodyRing inbound) = 0;
  /// Forgets all that is under way, and stands still while `reset` runs. See
  /// `Rank::reset_links`.
  virtual std::vector<u32> restart(const std::function<void()>& reset) = 0;
};

/// This process's own nodes, with the rings between them.
class LocalRank final : public Rank {
 public:
  LocalRank(std::vector<std::unique_ptr<LocalBackend>> backends, bool peer_access);

  /// Before `connect_links`, if there are other ranks.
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

  /// Memory that the host and all these nodes can load and store. It may outlive the rank.
  const Allocator& host_allocator() const { return allocate_host_; }
  /// Memory that all these nodes can use, and that the first one's backend can copy.
  Memory allocate_common(std::size_t bytes, std::string_view purpose);
  /// Throws InvalidArgument unless the memory is such.
  void check_common(std::span<const std::byte> memory);

  bool all_are_peers() const {
    return std::find(peers_.begin(), peers_.end(), false) == peers_.end();
  }
  /// The device of the first of these nodes that is on one.
  std::optional<int> first_gpu() const { return first_gpu_; }

  /// Starts with the host's own ring.
  const Memory& bodies() const { return bodies_; }
  const LeaseControl& control() const { return shared().control; }
  /// For fallback launches.
  LeaseReport& unread_report() const { return shared().unread; }

 private:
  struct Shared {
    alignas(128) LeaseControl control;
    alignas(128) LeaseReport unread;
    LeaseReport reports[max_local_nodes][2];  ///< Two leases may be queued.
  };

  /// The rings of one link, end to end.
  struct LinkMemory {
    Memory memory;
    NodeBackend* device;  ///< Null if it is host memory.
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
  std::vector<bool> peers_;  ///< For each pair: whether each can use the other's memory.
  std::optional<int> first_gpu_;
  Allocator allocate_host_;
  Memory shared_;
  std::mutex control_mutex_;
  std::vector<Progress> progress_;

  std::vector<NodeLinks> node_links_;
  std::vector<LinkMemory> links_;
  Memory empty_link_;  ///< Kept, since a move must not run out of memory half-way.
  std::vector<Memory> tables_;
  Memory bodies_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace ringlet::detail
