#pragma once

#include <ringlet/detail/node/lease.hpp>
#include <ringlet/device/links/link_receiver.cuh>
#include <vector>

namespace ringlet::detail {

/// One thread's share of all that enters and leaves its node in one lease: the lanes, the egress
/// rings and the channels.
class CpuLinkWorker {
 public:
  CpuLinkWorker(const Node& node, const Lease& lease, u32 shard);

  // Each does a bounded amount of work, and returns whether there was any.
  bool poll_inbound();
  bool poll_outbound();

  /// Saves what the next lease needs.
  void leave() const;

 private:
  struct EgressWorker {
    u32 queue;
    RingBuffer ring;
    QueueReader reader;
  };

  /// Moves `head` past what it takes.
  bool receive(const LinkReceiver& rules, const RingBuffer& ring, u32& head);
  /// Reads whole, plain messages into `batch_`.
  void read_batch(const LinkReceiver& rules, const RingBuffer& ring, u32 head);
  void write_batch();
  /// Any one message. Gives its words, or zero.
  u32 receive_one(const LinkReceiver& rules, const RingBuffer& ring, u32 head) const;
  bool forward(EgressWorker& egress) const;

  const Node& node_;
  const Lease& lease_;
  std::vector<u32> lanes_;
  std::vector<u32> channels_;
  std::vector<EgressWorker> egress_workers_;

  std::vector<RoutedHead> batch_;
  std::vector<u32> tallies_;  ///< By queue; zero between batches.
  std::vector<Claim> claims_;
};

}  // namespace ringlet::detail
