// What a mailbox needs of the other ranks' hosts, in a system that has a host on every rank.
//
// A node gives all its messages for ports and for hosts' asks to its own rank's host. That host
// forwards those that belong to another, and so do its threads' own sends to such a port. So each
// sender has one path to each port.
#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>

namespace ringlet::detail {

/// Describes the bytes of one message, or of a run of tells with the same header.
struct Forwarded {
  Header header;
  u64 token = 0;
  u32 run_count = 0;  ///< Zero for a single message.
  u32 run_words = 0;  ///< The slots that each message of a run took.
};

/// Any thread may call it.
class OtherHosts {
 public:
  virtual ~OtherHosts() = default;

  /// Queues the messages for that rank's host, and never waits.
  virtual void forward(u32 rank, const Forwarded& head, Bytes bytes) = 0;
  /// Whether so much is queued that whoever can wait should.
  virtual bool is_full() const = 0;

  /// Counts the calls of `forward`.
  virtual u64 forwarded() const = 0;
  /// Whether that many of the first calls' messages have all reached their ports and asks.
  virtual bool has_delivered(u64 count) const = 0;
  /// Changes whenever messages from another host have been delivered here.
  virtual u64 received() const = 0;
};

}  // namespace ringlet::detail
