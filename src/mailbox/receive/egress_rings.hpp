#pragma once

#include <array>
#include <mutex>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <vector>

#include "mailbox/common/bodies.hpp"
#include "mailbox/losses/actor_log.hpp"
#include "mailbox/receive/port_parts.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// The consumer's side of the rings out of the node. Whichever thread is waiting for something in
/// an egress ring drains it, and the progress thread drains them all, so that no egress ring stays
/// full.
class EgressRings {
 public:
  EgressRings(PortParts parts, const Bodies& bodies, ActorLog& actor_log,
              const Allocator& allocate);

  RingBuffer ring(u32 egress_ring) const { return rings_[egress_ring].ring; }

  /// Passes on what has arrived, and returns whether there was any. Unless `fully`, it leaves the
  /// job to a thread that is already at it.
  bool drain(u32 index, bool fully);
  bool drain_all(bool fully);

  /// The start of a message whose rest is still in the node.
  std::vector<Word> unfinished(u32 index);
  /// For a node whose queues start afresh: forgets that, too. No lease runs.
  void restart();

 private:
  struct alignas(64) EgressRing {
    RingBuffer ring;
    std::mutex mutex;
    Header header;  ///< Of the message that is being unpacked, which may be longer than the ring.
    u32 words = 0;
    std::vector<u32> parts;
    Header run_header;  ///< Messages in a row for one port are handed over together.
    u32 run_words = 0;
    std::size_t run_count = 0;
    std::vector<std::byte> run;
  };

  void take_word(EgressRing& egress_ring, Word word);
  /// Takes the words from `first` on that are one-word messages like the last, and counts them.
  static u32 extend_run(EgressRing& egress_ring, u32 first, u32 end);
  void pass_on(Header header, u64 token, Bytes message);
  void flush_run(EgressRing& egress_ring);

  PortParts parts_;
  const Bodies& bodies_;
  ActorLog& actor_log_;
  Memory memory_;
  std::array<EgressRing, egress_ring_count> rings_;
};

}  // namespace ringlet::detail
