// The messages that actors have emitted, and that `ringlet run` has not printed yet.
//
// The threads that drain the egress rings push, and never wait. The printer reads the oldest
// messages in place, and pops them only once they are written. So a checkpoint, which copies the
// queue, has every message that was not printed, even if the printer is stalled in a write.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "mailbox/registry/ports.hpp"

namespace ringlet::cli {

class EmissionPort;

/// Any thread may call it, but only one may call `await_oldest` and `pop`.
class EmissionQueue {
 public:
  struct Emission {
    const EmissionPort* port;
    detail::Bytes bytes;  ///< Valid until the message is popped.
  };

  /// Appends `count` messages of equal size. Returns false, and keeps none, if the queue already
  /// takes `most_bytes` of memory.
  bool push(const EmissionPort& port, detail::Bytes messages, std::size_t count,
            std::size_t most_bytes);
  /// Waits for a message, and returns up to `most` of the oldest. Returns none after `close`.
  std::vector<Emission> await_oldest(std::size_t most);
  void pop(std::size_t count);
  void close();

  /// Returns whether the queue is short enough for more input, or became so within the timeout.
  bool await_room(Duration timeout);
  /// Returns whether that many messages have ever been popped, or were within the timeout.
  bool await_popped(std::size_t count, Duration timeout);

  /// How many messages have ever been pushed, and how many popped.
  std::size_t pushed() const { return pushed_; }
  std::size_t popped() const { return popped_; }

  /// Copies one port's messages for a checkpoint.
  detail::PortCut cut(const EmissionPort& port, bool packed) const;

 private:
  /// Above this, the input waits.
  static constexpr std::size_t full_bytes = std::size_t{16} << 20;

  /// The messages of one push.
  struct Run {
    const EmissionPort* port;
    std::vector<std::byte> bytes;
    std::size_t count;
    std::size_t popped = 0;

    detail::Bytes message(std::size_t i) const {
      const std::size_t size = bytes.size() / count;
      return detail::Bytes{bytes}.subspan(i * size, size);
    }
    std::size_t footprint() const { return sizeof(Run) + bytes.size(); }
  };

  mutable std::mutex mutex_;
  std::condition_variable grown_;
  std::condition_variable shrunk_;
  std::deque<Run> runs_;
  std::size_t footprint_ = 0;
  std::atomic<std::size_t> pushed_ = 0;
  std::atomic<std::size_t> popped_ = 0;
  bool closed_ = false;
};

}  // namespace ringlet::cli
