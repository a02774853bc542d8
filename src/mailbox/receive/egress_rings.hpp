// The host's end of the rings that carry messages out of the process's nodes.
//
// Each node has one ring for promises' answers, and the ports share its others. A ring has one
// producer, an egress worker on the node. It has no fixed consumer: a thread that waits for
// something in a ring drains that ring itself, which saves a hand-over, and the progress thread
// drains them all, so that none stays full. Draining passes each message to its port, its promise
// or the actor log, and never waits for room or runs users' code.
//
// A word's lap bit says that it has arrived, so any thread can test a ring without a lock. Draining
// takes the ring's mutex. The races:
// - A thread finds the mutex taken, leaves the ring to its holder and goes to sleep. The holder
//   looks again after unlocking, and notifies the waiters if more has come.
// - A message has arrived only in part, or is longer than the ring. Its words so far are kept
//   beside the ring, for whichever thread drains next.
#pragma once

#include <mutex>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <vector>

#include "mailbox/common/bodies.hpp"
#include "mailbox/common/topology.hpp"
#include "mailbox/losses/actor_log.hpp"
#include "mailbox/receive/port_parts.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// Any thread may call it.
class EgressRings {
 public:
  EgressRings(PortParts parts, const Bodies& bodies, ActorLog& actor_log, const Topology& topology);

  /// Gives the ring with that index of the node at that place.
  RingBuffer ring(u32 place, u32 index) const { return rings_[number_of(place, index)].ring; }

  /// Passes on what has arrived in each node's ring with that index, and returns whether there was
  /// anything. If another thread is draining a ring, it goes on at once, or with `fully` waits its
  /// turn.
  bool drain(u32 index, bool fully);
  bool drain_all(bool fully);

  /// Gives the words so far of a message whose rest is still in the node.
  std::vector<Word> unfinished(u32 place, u32 index);
  /// Passes on a message that a move or a restore has taken out of the nodes. A packed one comes
  /// without its PackedHead.
  void pass_on(Header header, u64 token, Bytes message);
  /// Passes on what another rank's host has forwarded. It may change the bytes.
  void pass_on(const Forwarded& head, std::span<std::byte> bytes);
  /// Empties the rings and drops unfinished messages, for nodes whose queues start afresh. No
  /// lease may be running.
  void restart();

 private:
  struct alignas(64) EgressRing {
    RingBuffer ring;
    std::mutex mutex;
    Header header;  ///< The header of the message that is being unpacked.
    u32 words = 0;
    std::vector<u32> parts;
    Header run_header;  ///< Consecutive tells for one port form a run, which is delivered at once.
    u32 run_words = 0;
    std::size_t run_count = 0;
    std::vector<std::byte> run;
  };

  static std::size_t number_of(u32 place, u32 index) { return place * egress_ring_count + index; }
  bool drain(EgressRing& egress_ring, bool fully);
  void take_word(EgressRing& egress_ring, Word word);
  /// Adds to the run the one-word messages from `first` on that have its header, and returns how
  /// many.
  static u32 extend_run(EgressRing& egress_ring, u32 first, u32 end);
  void flush_run(EgressRing& egress_ring);

  PortParts parts_;
  const Bodies& bodies_;
  ActorLog& actor_log_;
  std::vector<Memory> memory_;  ///< For each node.
  std::vector<EgressRing> rings_;
};

}  // namespace ringlet::detail
