#pragma once

#include <deque>
#include <numeric>

#include "mailbox/common/status.hpp"
#include "mailbox/registry/ports.hpp"

namespace ringlet::detail {

/// The messages that an inbox or a service has yet to take, oldest first. Its owner locks it, but
/// any thread may read `count` and `full_text`.
class Backlog {
 public:
  /// A backlog is full when it reaches either limit.
  struct Capacity {
    std::size_t messages;
    std::size_t bytes;
    bool holds_back;  ///< Whether the host's senders wait while the backlog is over its capacity.
  };

  /// `owner` names the inbox or the service in errors.
  Backlog(Status& status, u32 message_size, Capacity capacity, const std::string& owner);
  ~Backlog();
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;

  std::size_t count() const { return source_.messages; }
  /// Counts the messages that have been taken or dropped.
  u64 offset() const { return offset_; }
  const std::string& full_text() const { return source_.full_text; }

  bool is_full() const { return count() >= capacity_.messages || bytes_.size() >= capacity_.bytes; }
  /// Gives how many more messages fit, if they have a fixed size.
  std::size_t room() const { return capacity_.messages - std::min(count(), capacity_.messages); }
  /// Whether the backlog has grown so far past its capacity that messages must be dropped.
  bool has_most_excess() const {
    return holding_back_ &&
           footprint() >= footprint_when_full_ +
                              most_excess(status_.options, status_.pending_columns.peak_bytes);
  }

  /// Appends one packed message, or any number of a fixed size.
  void push(Bytes messages, std::size_t count);

  /// From now on, the backlog does not hold back the calling thread. It needs no lock.
  void add_reader() { source_.add_reader(); }
  /// Removes the oldest `count` messages, after passing their bytes to `copy(first, last)`.
  template <class Copy>
  void take(std::size_t count, Copy copy) {
    add_reader();
    copy(bytes_.cbegin(), after(count));
    drop(count);
  }
  void drop(std::size_t count);

  PortCut cut() const;
  /// Puts the cut's messages before those that the backlog has.
  void resume(const PortCut& cut);

 private:
  bool is_packed() const { return message_size_ == variable_size; }
  /// The memory in use, counting a size or a token for each message.
  std::size_t footprint() const { return bytes_.size() + count() * sizeof(u64); }
  std::deque<std::byte>::const_iterator after(std::size_t count) const;
  void set_count(std::size_t count);

  Status& status_;
  u32 message_size_;
  Capacity capacity_;
  Backpressure::Source source_;

  std::deque<std::byte> bytes_;
  std::deque<std::size_t> sizes_;  ///< The messages' sizes, if they are packed.
  u64 offset_ = 0;
  bool holding_back_ = false;
  std::size_t footprint_when_full_ = 0;
};

}  // namespace ringlet::detail
