// The host's end of the rings that carry messages out of the gateway node.
//
// One ring carries promises' answers, and the ports share the others. Each has one producer, an
// egress worker on the node. It has no fixed consumer: a thread that waits for something in a ring
// drains that ring itself, which saves a hand-over, and the progress thread drains them all, so
// that none stays full. Draining passes each message to its port, its promise or the actor log, and
// never waits for room or runs users' code.
//
// A word's lap bit says that it has arrived, so any thread can test a ring without a lock. Draining
// takes the ring's mutex. The races:
// - A thread finds the mutex taken, leaves the ring to its holder and goes to sleep. The holder
//   looks again after unlocking, and notifies the waiters if more has come.
// - A message has arrived only in part, or is longer than the ring. Its words so far are kept
//   beside the ring, for whichever thread drains next.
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

/// Any thread may call it.
class EgressRings {
 public:
  EgressRings(PortParts parts, const Bodies& bodies, ActorLog& actor_log,
              const Allocator& allocate);

  RingBuffer ring(u32 egress_ring) const { return rings_[egress_ring].ring; }

  /// Passes on what has arrived, and returns whether there was anything. If another thread is
  /// draining the ring, it returns at once, or with `fully` waits its turn.
  bool drain(u32 index, bool fully);
  bool drain_all(bool fully);

  /// Gives the words so far of a message whose rest is still in the node.
  std::vector<Word> unfinished(u32 index);
  /// Empties the rings and drops unfinished messages, for a node whose queues start afresh. No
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

  void take_word(EgressRing& egress_ring, Word word);
  /// Adds to the run the one-word messages from `first` on that have its header, and returns how
  /// many.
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
