#pragma once

#include <ringlet/landing.cuh>
#include <vector>

namespace ringlet::detail {

/// One thread's share of all that enters and leaves its node in one lease: the lanes, the outlets
/// and the strands.
class CpuFerry {
 public:
  CpuFerry(const Node& node, const Lease& lease, u32 shard);

  // Each does a bounded amount of work, and returns whether there was any.
  bool take_in();
  bool pass_out();

  /// Saves what the next lease needs.
  void leave() const;

 private:
  struct Pump {
    u32 queue;
    RingBuffer ring;
    QueueReader reader;
  };

  /// Moves `head` past what it takes.
  bool land(const Landing& rules, const RingBuffer& ring, u32& head);
  /// Reads whole, plain messages into `batch_`.
  void read_batch(const Landing& rules, const RingBuffer& ring, u32 head);
  void write_batch();
  /// Any one message. Gives its words, or zero.
  u32 land_one(const Landing& rules, const RingBuffer& ring, u32 head) const;
  bool pump(Pump& pump) const;

  const Node& node_;
  const Lease& lease_;
  std::vector<u32> lanes_;
  std::vector<u32> strands_;
  std::vector<Pump> pumps_;

  std::vector<Landed> batch_;
  std::vector<u32> tallies_;  ///< By queue; zero between batches.
  std::vector<Claim> claims_;
};

}  // namespace ringlet::detail
